"""What unittest's names are on a command line, and in JUnit XML."""

from explorer.patterns import lazy
from explorer.runners.rerun import DOTTED_NAME
from explorer.scan.runner import Subject, Words

_PLAIN_NAME = lazy(r"(\w+) \((\w+\.[\w.]+)\)")
_NAME = lazy(r"([\w.]+)(?:(?<=\d) \(.*\)(?= \([\w.]+\)$))? \(([\w.]+)\)")
"""absl numbers a parameterised method, and prints its arguments before the class."""
_FIXTURES = ("setUpClass", "tearDownClass", "setUpModule", "tearDownModule")
_FAILED_IMPORT = "unittest.loader._FailedTest"


def test_key(name: str) -> str | None:
    found = name.endswith(")") and _PLAIN_NAME().fullmatch(name)
    return f"{found[2].removesuffix(f'.{found[1]}')}.{found[1]}" if found else None


def _parts(test: str) -> tuple[str, str | None] | None:
    """Split `test_a (mod.Class)` or `test_a (mod.Class.test_a)` into its owner and its method, if it has one."""
    found = _NAME().match(test)
    if not found:
        return None
    method, owner = found[1], found[2].removesuffix("." + found[1])
    if owner == _FAILED_IMPORT:
        return method, None
    return owner, None if method in _FIXTURES else method


def test_filter(test: str) -> str | None:
    if parts := _parts(test):
        owner, method = parts
        return ".".join(filter(None, (owner.rpartition(".")[2], method))) if "." in owner else None
    # absltest prints a parameterised test's arguments after its name, and they are not part of it.
    dotted = DOTTED_NAME.match(test)
    return dotted[0] if dotted else None


def rerun(subject: Subject) -> Words | None:
    test = subject.test or ""
    parts = _parts(test)
    path = ".".join(filter(None, parts)) if parts else test.partition("(")[0]
    if not DOTTED_NAME.fullmatch(path) or path.startswith("__main__"):  # a module that ran as a script has no name
        return None
    return ["python", "-m", "unittest", path] if parts else _nose(path.split("."))


def _nose(parts: list[str]) -> Words | None:
    """Only nose names a test by its dotted path alone."""
    cut = -2 if len(parts) > 2 and parts[-2][:1].isupper() else -1
    return ["nosetests", f"{'.'.join(parts[:cut])}:{'.'.join(parts[cut:])}"] if len(parts) > 1 else None

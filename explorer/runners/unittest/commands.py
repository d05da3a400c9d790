"""What unittest's names are on a command line, and in JUnit XML."""

from explorer.patterns import lazy
from explorer.runners.rerun import DOTTED_NAME
from explorer.scan.runner import Subject, Words

_PLAIN_NAME = lazy(r"(\w+) \((\w+\.[\w.]+)\)")
_NAME = lazy(r"(\w[^.\s]*(?: .*)?|[\w.]+) \(([A-Za-z_][\w.]*)\)")
_NUMBERED = lazy(r"(\S*?(\d+)) \(.*\)")
"""absl numbers a parameterised method, and prints its arguments after it. A named case may hold any character."""
_UNQUOTED = lazy(r"""[\s'"\\*\[\]]""")
"""absltest splits a filter as a shell does, and matches each part as a glob."""
_FIXTURES = ("setUpClass", "tearDownClass", "setUpModule", "tearDownModule")
_FAILED_IMPORT = "unittest.loader._FailedTest"


def test_key(name: str) -> str | None:
    found = name.endswith(")") and _PLAIN_NAME().fullmatch(name)
    return f"{found[2].removesuffix(f'.{found[1]}')}.{found[1]}" if found else None


def _parts(test: str) -> tuple[str, str | None] | None:
    """Split `test_a (mod.Class)` or `test_a (mod.Class.test_a)` into its owner and its method, if it has one."""
    found = _NAME().fullmatch(test)
    if not found:
        return None
    method, owner = found[1], found[2].removesuffix("." + found[1])
    if owner == _FAILED_IMPORT:
        return method, None
    return None if "." in method.partition(" ")[0] else (owner, None if method in _FIXTURES else method)


def _is_doctest(subject: Subject) -> bool:
    """`load_tests` adds these, so no name or filter selects one."""
    return "Doctest: " in subject.text[:2000] or "Failed doctest test for " in subject.text


def test_filter(subject: Subject) -> str | None:
    name = subject.test or ""
    if parts := _parts(name):
        owner, method = parts
        name = ".".join(filter(None, (owner.rpartition(".")[2], method))) if "." in owner else ""
    if _is_doctest(subject) or not DOTTED_NAME.match(name):
        return None
    if numbered := _NUMBERED().fullmatch(name):
        # A filter with no star selects every name that holds it, and `test_a10` holds `test_a1`.
        return ("" if numbered[2] == "0" else "*") + _UNQUOTED().sub("?", numbered[1])
    return _UNQUOTED().sub("?", name)


def rerun(subject: Subject) -> Words | None:
    test = subject.test or ""
    parts = _parts(test)
    path = ".".join(filter(None, parts)) if parts else test.partition("(")[0]
    if numbered := _NUMBERED().fullmatch(path):
        path = numbered[1]
    # A module that ran as a script has no name.
    if not DOTTED_NAME.match(path) or path.startswith("__main__") or _is_doctest(subject):
        return None
    if parts:
        return ["python", "-m", "unittest", path] if "." not in (parts[1] or "").partition(" (")[0] else None
    return _nose(path.split(".")) if DOTTED_NAME.fullmatch(path) else None


def _nose(parts: list[str]) -> Words | None:
    """Only nose names a test by its dotted path alone."""
    cut = -2 if len(parts) > 2 and parts[-2][:1].isupper() else -1
    return ["nosetests", f"{'.'.join(parts[:cut])}:{'.'.join(parts[cut:])}"] if len(parts) > 1 else None

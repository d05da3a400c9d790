"""The shell command that runs one failure again."""

import re
import shlex
from collections.abc import Callable

from explorer.model.runs import Failure

_UNITTEST_NAME = re.compile(r"([\w.]+)(?:(?<=\d) \(.*\)(?= \([\w.]+\)$))? \(([\w.]+)\)")
"""absl numbers a parameterised method, and prints its arguments before the class."""
_PRINTED = re.compile(
    r"from the base repo dir:\s+((?:PYTORCH_\w{1,80}=\w{1,80} ){0,9}python \w[\w./-]{0,500}\.py \w[\w.]{0,500})(?!\S)",
    re.ASCII,
)
_DOTTED_NAME = re.compile(r"\w[\w.]*")
_REGEX_SPECIAL = re.compile(r"[\\^$.\[\]()*+?|{}]")
_FIXTURES = ("setUpClass", "tearDownClass", "setUpModule", "tearDownModule")
_FAILED_IMPORT = "unittest.loader._FailedTest"


def rerun(failure: Failure, entry: str | None = None, *, from_stack: bool = False) -> str | None:
    """Return a command for a POSIX shell, or None when the log does not give enough.

    `entry` names the CTest entry that ran it. A pytest name `from_stack` lacks the class that the test may be in.
    """
    test, entry, attempt = _intact(failure.test), _intact(entry), failure.attempt
    words = None
    if attempt.target:
        words = _bazel(attempt.target, test, failure)
    elif test and failure.runner == "gtest" and attempt.runner == "ctest":
        # An entry made by gtest_discover_tests has a filter of its own, which overrules the variable.
        ctest = _COMMANDS["ctest"](entry) if entry else None
        words = [] if entry == test else ["env", f"GTEST_FILTER={_gtest_filter(test)}"]
        words += ctest or ["ctest", "--output-on-failure"]
    elif test and from_stack:
        path, _, function = test.rpartition("::")
        words = [*(_pytest(path) or ["pytest"]), "-k", function]
    elif test and failure.runner in _COMMANDS:
        words = _COMMANDS[failure.runner](test)
    return " ".join(map(_quoted, words)) if words else None


def printed_rerun(message: str) -> str | None:
    """Return the command that PyTorch's tests add to their messages. Only plain words are taken from the log."""
    found = _PRINTED.search(message)
    return " ".join(found[1].split()) if found else None


def _intact(name: str | None) -> str | None:
    """Drop a name whose real letters are lost: a filter that matches nothing would look like a pass."""
    return name if name and name.isprintable() and "\ufffd" not in name else None


def _quoted(word: str) -> str:
    """Quote only an option's value, as a person would."""
    option, equals, value = word.partition("=")
    if equals and option in ("--test_filter", "--filter", "GTEST_FILTER"):
        return f"{option}={shlex.quote(value)}"
    return shlex.quote(word)


def _bazel(target: str, test: str | None, failure: Failure) -> list[str] | None:
    if not target.startswith(("//", "@")) or not target.isprintable():
        return None
    if failure.status == "build_failed":
        return ["bazel", "build", target]
    chosen = _bazel_filter(test, failure.runner) if test else None
    return ["bazel", "test", target, *([f"--test_filter={chosen}"] if chosen else [])]


def _bazel_filter(test: str, runner: str) -> str | None:
    if runner == "gtest":
        return _gtest_filter(test)
    if runner == "pytest":
        dotted = _DOTTED_NAME.match(test.partition("[")[0].rpartition("::")[2]) if "::" in test else None
        return dotted[0] if dotted else None
    if runner not in ("absltest", "unittest"):
        return None
    if parts := _unittest_parts(test):
        owner, method = parts
        return ".".join(filter(None, (owner.rpartition(".")[2], method))) if "." in owner else None
    # absltest prints a parameterised test's arguments after its name, and they are not part of it.
    dotted = _DOTTED_NAME.match(test)
    return dotted[0] if dotted else None


def _gtest_filter(test: str) -> str:
    """GoogleTest has no escapes: `:` separates patterns and `-` negates them, so a wildcard stands in."""
    return re.sub(r"[-:*]", "?", test)


def _unittest_parts(test: str) -> tuple[str, str | None] | None:
    """Split `test_a (mod.Class)` or `test_a (mod.Class.test_a)` into its owner and its method, if it has one."""
    found = _UNITTEST_NAME.match(test)
    if not found:
        return None
    method, owner = found[1], found[2].removesuffix("." + found[1])
    if owner == _FAILED_IMPORT:
        return method, None
    return owner, None if method in _FIXTURES else method


def _python_path(test: str) -> str | None:
    """Return `mod.Class.test`, unless the module ran as a script and so has no name."""
    parts = _unittest_parts(test)
    path = ".".join(filter(None, parts)) if parts else test.partition("(")[0]
    return path if _DOTTED_NAME.fullmatch(path) and not path.startswith("__main__") else None


def _unittest(test: str) -> list[str] | None:
    if _unittest_parts(test) is None:  # Only nose names a test by its dotted path alone.
        return _nose(test)
    path = _python_path(test)
    return ["python", "-m", "unittest", path] if path else None


def _nose(test: str) -> list[str] | None:
    path = _python_path(test)
    if not path or "." not in path:
        return None
    parts = path.split(".")
    cut = -2 if len(parts) > 2 and parts[-2][:1].isupper() else -1
    return ["nosetests", f"{'.'.join(parts[:cut])}:{'.'.join(parts[cut:])}"]


def _pytest(test: str) -> list[str] | None:
    function = test.partition("[")[0]
    if "::" in function or function.endswith(".py"):
        # pytest reads `@name` as a file of arguments.
        return ["pytest", "./" + test if test.startswith(("-", "@")) else test]
    if _DOTTED_NAME.fullmatch(function):  # A report's title names the test but not its file.
        return ["pytest", "-k", " and ".join(filter(None, function.split(".")))]
    return None


def _exactly(name: str) -> str:
    return "^" + _REGEX_SPECIAL.sub(r"\\\g<0>", name) + "$"


_COMMANDS: dict[str, Callable[[str], list[str] | None]] = {
    "unittest": _unittest,
    "nose": _nose,
    "pytest": _pytest,
    "ctest": lambda test: ["ctest", "--output-on-failure", "-R", _exactly(test)],
    "lit": lambda test: ["lit", "-v", f"--filter={_exactly(test)}", "."],
}

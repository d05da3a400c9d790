"""pytest's terminal output, with xdist, reruns, subtests and PyTorch's dialect."""

from collections.abc import Sequence

from explorer.runners.ctest_tags import untag_pytest
from explorer.runners.pytest import bounds, reports
from explorer.runners.rerun import DOTTED_NAME
from explorer.scan.runner import Runner, Subject, Words

MOST_FILES = 8


def _test_key(name: str) -> str | None:
    if ".py::" not in name:
        return None
    node, bracket, parameters = name.partition("[")
    return node.replace(".py::", ".").replace("::", ".").replace("/", ".") + bracket + parameters


def _is_retry(same_status: bool, same_symptom: bool, repeats: bool) -> bool:
    """pytest reruns only some tests, and calls every try but the last a failure, whatever its phase."""
    return same_status or (repeats and same_symptom)


def _selecting(test: str) -> Words | None:
    function = test.partition("[")[0]
    if "::" in function or function.endswith(".py"):
        # pytest reads `@name` as a file of arguments.
        return ["pytest", "./" + test if test.startswith(("-", "@")) else test]
    if DOTTED_NAME.fullmatch(function):  # A report's title names the test but not its file.
        return ["pytest", "-k", " and ".join(filter(None, function.split(".")))]
    return None


def _rerun(subject: Subject) -> Words | None:
    path, _, function = (subject.test or "").partition("::")
    died = subject.status in ("crashed", "timeout") and function.isidentifier()
    if died and subject.text and f"::{function}" not in subject.text:
        # It was named from its stack, which lacks the class that it may be in.
        return [*(_selecting(path) or ["pytest"]), "-k", function]
    words = _selecting(subject.test or "")
    is_doctest = "_ [doctest] " in subject.text[:400] or (path.endswith(".py") and "." in function.partition("[")[0])
    # A text file that is named on the command line is collected with no flag.
    if words and is_doctest and (path.endswith(".py") or not function):
        words.insert(1, "--doctest-modules")
    return words


def _rerun_without(tests: Sequence[str], crashed: str) -> Words | None:
    """Where the files are too many to list, it is left to pytest to find them."""
    if not all("::" in test for test in (*tests, crashed)):
        return None
    files = dict.fromkeys(test.partition("::")[0] for test in (*tests, crashed))
    paths = ["./" + file if file.startswith(("-", "@")) else file for file in files if len(files) <= MOST_FILES]
    return ["pytest", *paths, f"--deselect={crashed}"]


def _filter(subject: Subject) -> str | None:
    test = subject.test or ""
    dotted = DOTTED_NAME.match(test.partition("[")[0].rpartition("::")[2]) if "::" in test else None
    return dotted[0] if dotted else None


RUNNER = Runner(
    "pytest",
    markers=bounds.MARKERS,
    until_seen=lambda: ((b".py::", reports.pasted_summary),),
    cut_at=(bounds.HEADER,),
    signs=(rb"test session starts|short test summary info", rb"\.py::[^\s\"]{1,200} (?:PASSED|FAILED)"),
    whole_lines=(
        rb"={2,80} [^=]{1,200} ={2,80}|_{2,80} [^ _][^ ]{0,300} _{2,80}|-{2,80} Captured [\w ]{1,30} -{2,80}",
    ),
    line_starts=(
        rb"(?<!FAILED )(?<!ERROR )[\w/.-]{1,200}\.py::|(?:FAILED|ERROR) [\w/.-]{1,200}\.py|(?<!\d: )E (?=[^ ])",
    ),
    unwrap=untag_pytest,
    has_subtests=True,
    test_key=_test_key,
    is_retry=_is_retry,
    errs_after_pass=True,
    rerun=_rerun,
    rerun_without=_rerun_without,
    test_filter=_filter,
)

"""What Markdown, HTML and JUnit reports all say, as plain text."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from explorer.analysis.digits import format_index, format_number, format_times
from explorer.analysis.elements import Element
from explorer.analysis.frames import is_library, short_path
from explorer.export.problem_wording import paths_word
from explorer.export.statuses import STATUS_ORDER, status_word
from explorer.model.evidence import Frame, Trace
from explorer.model.mismatch import Mismatch
from explorer.model.numbers import SHORT_DIGITS, shortened
from explorer.model.runs import Attempt, Failure, Group
from explorer.text import counted, one_line
from explorer.workspace.known import Known
from explorer.workspace.lists import picked
from explorer.workspace.views import Detail
from explorer.workspace.workspace import Workspace

MAX_FRAME_CHARS = 200
MAX_ERROR_CHARS = 100
MAX_WARNINGS = 10
MAX_SUBTESTS = 12

_RETRIES = {
    "identical": "Identical in all {count} attempts.",
    "values_differ": "The values differ between its {count} attempts, so it is nondeterministic.",
    "error_differs": "The error differs between its {count} attempts.",
    "flaky": "Flaky: it passed on another attempt.",
}
_CHANGES = {
    "new": "New: it did not fail in the baseline.",
    "changed": "It failed in the baseline too, in another way.",
    "same": "It failed the same way in the baseline.",
}
_LINKS = {
    "cause": "which caused ",
    "context": "while handling that, ",
    "member": "in the group, ",
    "origin": "thrown from ",
}


def dotted(*parts: str | None) -> str:
    return " · ".join(filter(None, parts))


def folded(failures: Sequence[Failure]) -> Sequence[Failure]:
    """Return the first of each case's attempts. An attempt with another symptom stays a row of its own."""
    first: dict[tuple[int, str], int] = {}
    places = enumerate(failures)
    return picked(
        failures, (at for at, f in places if f.alike == 1 or first.setdefault((f.case, f.group.id), at) == at)
    )


def by_group(rows: Sequence[Failure], known: Known) -> list[tuple[Group, Sequence[Failure]]]:
    """Return the rows of each group, the largest first and the known last."""
    places: dict[Group, list[int]] = {}
    for place, row in enumerate(rows):
        places.setdefault(row.group, []).append(place)
    groups = [(group, picked(rows, own)) for group, own in places.items()]
    return sorted(groups, key=lambda pair: (all(map(known.reason, pair[1])), -len(pair[1])))


def times(failure: Failure) -> str:
    """Return " ×3" for a failure that three attempts showed, or nothing."""
    return f" ×{failure.alike}" if failure.alike > 1 else ""


def shard_name(attempt: Attempt) -> str:
    shard = f"shard {attempt.shard}" + (f"/{attempt.shards}" if attempt.shards else "")
    return dotted(shard if attempt.shard else None, f"run {attempt.run}" if attempt.run else None)


def attempt_name(attempt: Attempt) -> str:
    """Return "shard 3/5 · attempt 1", with only the parts that the log has."""
    return dotted(shard_name(attempt), f"attempt {attempt.number}" if attempt.number and attempt.target else None)


def outcome(failure: Failure) -> str:
    seconds = None if failure.seconds is None else f"{failure.seconds:g} s"
    return dotted(status_word(failure.status), attempt_name(failure.attempt), seconds)


def verdicts(workspace: Workspace, detail: Detail) -> list[tuple[str, str]]:
    """Return how a failure compares with its other attempts and the baseline, and why it is known, under labels."""
    retries = _RETRIES.get(detail.retries, "").format(count=detail.failure.tries)
    change = _CHANGES.get(workspace.change(detail.failure) or "", "")
    known = one_line(workspace.known.reason(detail.failure) or "", MAX_FRAME_CHARS)
    said = [("Retries", retries), ("Baseline", change), ("Known", known)]
    if crash := workspace.problems.crash_of(detail.failure):
        said.append(("Report lost in", one_line(f"{crash.group.title}, during {crash.label} (--id {crash.id})")))
    return [(label, text) for label, text in said if text]


def reopen_command(workspace: Workspace, failure: Failure) -> str:
    return f"explore {paths_word(workspace, first=True)} --id {failure.id}"


def wrong_share(mismatch: Mismatch) -> str:
    """Return "3 of 252 wrong", or nothing where the log does not count them."""
    total = "" if mismatch.total is None else f" of {mismatch.total:,}"
    word = "NaN or inf" if mismatch.rule == "finite" else "wrong"
    return "" if mismatch.mismatched is None else f"{mismatch.mismatched:,}{total} {word}"


def tolerances(mismatch: Mismatch) -> str:
    named = (("rtol", mismatch.rtol), ("atol", mismatch.atol))
    return " ".join(f"{name} {format_number(value)}" for name, value in named if value is not None)


def maxima(mismatch: Mismatch) -> str:
    named = (("max abs", mismatch.max_abs), ("max rel", mismatch.max_rel))
    return dotted(*(f"{name} {format_number(value, SHORT_DIGITS)}" for name, value in named if value is not None))


def headline(mismatch: Mismatch) -> str:
    """Return "float32 [1,3,84,1] · 252 of 252 wrong · rtol 1e-4 atol 1e-4 · tensorflow"."""
    shape = None if mismatch.shape is None else f"[{','.join(map(str, mismatch.shape))}]"
    return dotted(
        " ".join(filter(None, (mismatch.dtype, shape))),
        wrong_share(mismatch),
        tolerances(mismatch),
        None if mismatch.complete or mismatch.unbounded else maxima(mismatch),
        None if mismatch.producer == "explore" else mismatch.producer,
    )


def element_titles(mismatch: Mismatch) -> list[str]:
    return ["index", mismatch.lhs_label, mismatch.rhs_label, "dif", "tol", "× tol"]


def failed_subtests(detail: Detail) -> str:
    """Return "2 failed: (i=1), (i=3)", or "" for a test without any."""
    count = len(detail.subtests)
    more = f" and {count - MAX_SUBTESTS:,} more" if count > MAX_SUBTESTS else ""
    return one_line(f"{count:,} failed: {', '.join(detail.subtests[:MAX_SUBTESTS])}", 1000) + more if count else ""


def element_cells(element: Element, digits: int = SHORT_DIGITS) -> list[str]:
    return [
        format_index(element.index),
        shortened(element.lhs_text or "?", element.rhs_text, digits),
        shortened(element.rhs_text or "?", element.lhs_text, digits),
        "?" if element.is_lost else format_number(element.dif, SHORT_DIGITS),
        format_number(element.tol, 3),
        format_times(element.ratio) if element.tol else "",
    ]


def elements_caption(mismatch: Mismatch, shown: int, printed: int) -> str:
    if mismatch.complete:
        whole = counted(printed, "wrong element")
        return f"The worst {shown:,} of {whole}:" if shown < printed else f"The {whole}, worst first:"
    whole = f"the {counted(printed, 'wrong element')} that are known"
    return f"The worst {shown:,} of {whole}:" if shown < printed else f"{whole.capitalize()}, worst first:"


def frame_place(frame: Frame) -> str:
    """Return "ops/conv_test.py:212 in test_grad"."""
    source = frame.file or frame.module
    place = short_path(source) + (f":{frame.line}" if frame.line else "") if source else ""
    return " in ".join(one_line(part, MAX_FRAME_CHARS) for part in (place, frame.function) if part) or "?"


def short_trace(trace: Trace, most: int) -> list[str]:
    """Return a title and at most `most` frames, innermost first, with each run of library frames on one line."""
    error = ": ".join(filter(None, (trace.error, (trace.message or "").strip().partition("\n")[0])))
    lines = [f"[{trace.kind}] {_LINKS.get(trace.link or '', '')}{one_line(error, MAX_ERROR_CHARS)}".rstrip()]
    own = not all(map(is_library, trace.frames))
    shown = seen = 0
    for library, run in groupby(trace.frames, lambda frame: own and is_library(frame)):
        frames = list(run)
        if shown >= most:
            break
        if library and len(frames) > 1:
            lines.append(f"  … {counted(len(frames), 'library frame')}")
            seen += len(frames)
            continue
        for frame in frames[: most - shown]:
            lines.append(f"  {frame_place(frame)}")
            if frame.code:
                lines.append(f"      {one_line(frame.code, MAX_FRAME_CHARS)}")
            shown, seen = shown + 1, seen + 1
    if seen < len(trace.frames):
        lines.append(f"  … {counted(len(trace.frames) - seen, 'outer frame')}")
    return lines


def _tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{counts[status]:,} {status_word(status)}" for status in STATUS_ORDER if counts.get(status))


def size_of(rows: Sequence[Failure], failures: Sequence[Failure]) -> str:
    return counted(len(rows), "failure") + (f", {len(failures):,} with retries" if len(failures) > len(rows) else "")


def overview(workspace: Workspace, groups: Sequence[tuple[Group, Sequence[Failure]]], *, whole_run: bool) -> list[str]:
    """Return the sentences that open a report of several failures."""
    whole = workspace.overview()
    lines = ["The logs were still being read, so this report is partial."] if whole.partial else []
    if known := sum(bool(workspace.known.reason(row)) for _, rows in groups for row in rows):
        lines.append(f"{counted(known, 'known failure')} among them, listed in {workspace.known.path}.")
    if whole_run:
        tallies = (("Targets", whole.all_targets), ("Tests", whole.all_tests))
        lines += [f"{noun}: {_tally(counts)}." for noun, counts in tallies if any(counts.values())]
        lines += [f"Warning: {warning}" for warning in whole.warnings[:MAX_WARNINGS]]
        if len(whole.warnings) > MAX_WARNINGS:
            lines.append(f"And {counted(len(whole.warnings) - MAX_WARNINGS, 'more warning')}.")
    if len(groups) == 1:
        group, rows = groups[0]
        # What a whole group shares would mislead beside only a part of it.
        lines += [group.reason, *(workspace.shared(group) if len(rows) == group.distinct else ())]
    return lines

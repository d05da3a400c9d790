"""Chooses the evidence that explains a failure, and reduces it to a symptom.

Indexing calls `sketch` for every failure, so it finds all markers in one pass and reads only what it chooses.
"""

import zlib
from bisect import bisect

from explorer.evidence import accuracy, assertions, filecheck, mismatches
from explorer.evidence.builds.quoted import build_evidence, compiler_evidence, is_from_bazel
from explorer.evidence.builds.search import first_error
from explorer.evidence.crashes import crash_evidence
from explorer.evidence.deaths import launcher_evidence, shell_evidence
from explorer.evidence.exceptions import exception_evidence
from explorer.evidence.markers import Finder, Hits
from explorer.evidence.messages import abridged, shortened, without_arrays
from explorer.evidence.reasons import stated_evidence
from explorer.evidence.traces import READERS, aborts, faulthandler, find_crashes, glog, pytest, python
from explorer.evidence.wording import DIGEST_LENGTH, Evidence, after, before, message_end, squeeze
from explorer.evidence.wrappers import last_cause
from explorer.model.evidence import Symptom

OPENERS = (
    python.HEADER,
    faulthandler.FATAL,
    "*** Received signal ",
    "*** SIG",
    "*** Check failure stack trace",
    glog.FAIL,
    "] " + aborts.CHECK,
    aborts.TERMINATE,
    ": Assertion `",
    "==ERROR: ",
    "WARNING: ThreadSanitizer: ",
    ": runtime error: ",
    " received signal SIG",
    " terminated with signal SIG",
    "Stack dump:",
)
"""Literals that begin a trace in a log with no runner."""
MOST_MISMATCHES = 200
"""How many mismatches of one failure go into its digest."""

_LEAD = 200
"""How far back from a marker the line that holds it may begin."""

_ROLES = {
    python.HEADER: "traceback",
    pytest.CAPTURED: "captured",
    **dict.fromkeys(READERS, "crash"),
    **dict.fromkeys(assertions.MARKERS, "assertion"),
    **dict.fromkeys(filecheck.MARKERS, "filecheck"),
    **dict.fromkeys(mismatches.MARKERS, "mismatch"),
}
_FINDER = Finder(_ROLES)
_REPORT_FINDER = Finder({marker: role for marker, role in _ROLES.items() if role not in ("crash", "captured")})
"""The fewer the markers, the faster they are found."""
_RULES = ("-" * 70, "_" * 3)
"""What unittest and pytest print just before the traceback that they report."""
_RULE_LINES = tuple(rule + space for rule in _RULES for space in "\n ")


def sketch(text: str, status: str) -> Symptom | None:
    """Return the symptom of a failure with this status, or None when its text holds no evidence."""
    found = _choose(text, status)
    return found.symptom if found else None


def sketch_report(text: str) -> Symptom | None:
    """Return the symptom of a runner's own report, if it holds what outranks anything that the test printed."""
    hits = _REPORT_FINDER.find(text)
    if tracebacks := hits.get("traceback"):
        at, end = tracebacks[0][0], len(text)
        found = (_compared(text, hits, at, end) or _first_chain(text, at, end)) if _is_reported(text, at) else None
    else:
        found = _compared(text, hits, 0, len(text)) if "mismatch" in hits else None
    return found.symptom if found else None


def sketch_crash(text: str) -> Symptom | None:
    """Return the symptom of a crash, and of nothing else."""
    found = crash_evidence(text, find_crashes(text), "crashed", warnings=True)
    return found.symptom if found else None


def read_message(text: str, status: str) -> str | None:
    """Return the whole message of the evidence that `sketch` chose, without its arrays."""
    # A lone error is read by its lines, which keep its notes apart from the output around it.
    lone = first_error(text) if status == "build_failed" and not is_from_bazel(text) else None
    found = lone or _choose(abridged(text), status)
    return (shortened(found.message()) or found.symptom.message) if found else None


def _choose(text: str, status: str) -> Evidence | None:
    if status == "build_failed":
        return _last_traceback(text, len(text)) or build_evidence(text)
    if status in ("crashed", "timeout"):
        crash = crash_evidence(text, find_crashes(text), status, warnings=status == "crashed")
        if crash or status == "timeout":
            return crash
        return _dying_words(text) or shell_evidence(text)
    hits = _FINDER.find(text)
    crashes = hits.get("crash", [])
    end = pytest.report_end(text) if "captured" in hits else len(text)
    return (
        _report(text, hits, end)
        or crash_evidence(text, crashes, status)
        or _unreported(text, hits, end)
        or crash_evidence(text, crashes, status, warnings=True)
        or compiler_evidence(text, built=False)
        or stated_evidence(text)
    )


def _report(text: str, hits: dict[str, Hits], end: int) -> Evidence | None:
    """Read the runner's own report, which outranks whatever the test logged."""
    for at, _ in hits.get("traceback", ()):
        if at < end and _is_reported(text, at):
            return _compared(text, hits, at, end) or _first_chain(text, at, end)
    for at, _ in hits.get("assertion", ()):
        if at < end and assertions.is_assertion(text, at):
            # A helper may log the details before the assertion that reports only `false`.
            return (
                _compared(text, hits, at, end) or _compared(text, hits, 0, end) or assertions.assertion_evidence(text)
            )
    if (start := pytest.report_start(text, end)) is not None:
        return _compared(text, hits, start, end) or _pytest_report(text, end)
    return None


def _is_reported(text: str, at: int) -> bool:
    if text.endswith(_RULE_LINES, 0, at):
        return True
    lead = before(text, at, 90).removesuffix(" + Exception Group")
    return lead.endswith(_RULES) or text.find(" -- Python ", max(0, at - _LEAD), at) >= 0


def _unreported(text: str, hits: dict[str, Hits], end: int) -> Evidence | None:
    if found := _compared(text, hits, 0, end):
        return found
    if "traceback" in hits and (raised := pytest.doctest_end(text, end)) and (found := _last_traceback(text, raised)):
        return found
    if "traceback" in hits and (found := launcher_evidence(text)):
        return found
    if pytest.has_signs(text) and (
        trace := pytest.one_line(text) or pytest.summary_line(text) or pytest.bare_report(text, end)
    ):
        return exception_evidence(trace)
    return _last_traceback(text, end)


def _dying_words(text: str) -> Evidence | None:
    """An exception explains a death only when nothing follows it."""
    raised = list(python.scan(text))
    return exception_evidence(python.trace(text, raised[-1], 1)) if raised and raised[-1].end == len(text) else None


def _compared(text: str, hits: dict[str, Hits], start: int, end: int) -> Evidence | None:
    """A mismatch, a FileCheck error or an accuracy check says more than the exception or assertion that carries it."""
    if found := _mismatches(text, hits, start, end):
        at, first = found[0]
        if len(found) > 1:
            first = first._replace(digest=zlib.crc32(b"".join(each.digest.to_bytes(4, "big") for _, each in found)))
        return Evidence(first, lambda: _mismatch_message(text, at))
    check = next((at for at, _ in hits.get("filecheck", ()) if start <= at < end), None)
    if check is not None:
        return filecheck.filecheck_evidence(text, max(start, check - _LEAD), end)
    return accuracy.accuracy_evidence(text, start, end)


def _mismatches(text: str, hits: dict[str, Hits], start: int, end: int) -> list[tuple[int, Symptom]]:
    """Sketch each report once. It holds several markers, so only its own, or a new exception or assertion, ends it."""
    found: list[tuple[int, Symptom]] = []
    opening, limit = "", start
    for at, marker in hits.get("mismatch", ()):
        if at < limit and marker != opening:
            continue
        if at >= end or len(found) >= MOST_MISMATCHES:
            break
        if symptom := mismatches.sketch_mismatch(text, at, marker):
            found.append((at, symptom))
            opening, limit = marker, end
            for role in ("traceback", "assertion"):
                later = hits.get(role, ())
                if later and later[-1][0] > at:
                    limit = min(limit, later[bisect(later, (at, ""))][0])
    return found


def _mismatch_message(text: str, at: int) -> str:
    """Return the message of the exception or assertion that holds the mismatch at `at`."""
    if holder := next((each for each in assertions.assertions(text) if each.start <= at < each.end), None):
        return assertions.placed(text, holder, without_arrays(text[holder.start : holder.end]))
    raised = next((each for each in python.scan(text) if each.start <= at < each.end), None)
    traces = [python.trace(text, raised, 1)] if raised else [t for t in pytest.read(text) if t.offset <= at]
    if not traces:
        return without_arrays(text[at : message_end(text, at + 1)])
    return without_arrays(exception_evidence(traces[-1]).message())


def _first_chain(text: str, start: int, end: int) -> Evidence | None:
    """Subtests give one test several reports. The first names the symptom, and all count for the digest."""
    found = list(python.scan(text, start, end))
    length = next((count for count, raised in enumerate(found) if count and not raised.link), len(found))
    later = (each for each in found[length:] if _is_reported(text, each.start))
    others = " ".join(after(text, each.message_start, DIGEST_LENGTH, each.end) for each in later)
    return _raised(text, found[:length], others)


def _last_traceback(text: str, end: int) -> Evidence | None:
    """Read the last chain."""
    found = [raised for raised in python.scan(text, 0, end) if not python.is_ignored(text, raised)]
    first = max((count for count, raised in enumerate(found) if not raised.link), default=0)
    return _raised(text, found[first:])


def _raised(text: str, chain: list[python.Raised], others: str = "") -> Evidence | None:
    """Of a chain the last exception that is no wrapper counts, and of a group its first member."""
    if not chain:
        return None
    members = (each for each in chain if each.link == "member" and not (each.error or "").endswith("Group"))
    last = last_cause(text[each.message_start : each.end] for each in chain) if len(chain) > 1 else 0
    return exception_evidence(python.trace(text, next(members, chain[last]), 1), others)


def _pytest_report(text: str, end: int) -> Evidence | None:
    # Read from flattened text, since only there is every `E` taken for the margin.
    traces = pytest.read(squeeze(text[:end]))
    length = next((count for count, trace in enumerate(traces) if count and not trace.link), len(traces))
    others = " ".join(trace.message or "" for trace in traces[length:])
    if not traces:
        return None
    last = last_cause(trace.message or "" for trace in traces[:length]) if length > 1 else 0
    found = exception_evidence(traces[last], others)
    return Evidence(found.symptom, lambda: exception_evidence((pytest.read(text) or traces)[: last + 1][-1]).message())

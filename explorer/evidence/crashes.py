"""The symptom of a crash or a hang: its signal or stated reason, and its first meaningful frame."""

from explorer.evidence.traces import read_crashes
from explorer.evidence.traces.native import Part, handler_depth, is_machinery, plain_name
from explorer.evidence.wording import Evidence, base_name, digest, symptom, template, without_numbers
from explorer.model.evidence import Trace
from explorer.patterns import lazy

_DEPTH = 6
"""Enough Python frames to get past `threading`, `subprocess` and the like."""
_LONGEST_NAME = 44

_STANDARD_LIBRARY = lazy(r"[/\\][Ll]ib(?:64)?[/\\](?:python[\d.t]+/)?(?!.*-packages)|^<")
_CHECK_VALUES = lazy(r" \((?:(?! \().)* vs\.? ")


def crash_evidence(text: str, hits: list[tuple[int, str]], status: str, *, warnings: bool = False) -> Evidence | None:
    """Describe the first crash. With `warnings`, a report after which the process may go on will do."""
    if not hits:
        return None
    parts = read_crashes(text, hits, _DEPTH)
    first = next((i for i, part in enumerate(parts) if part.role != "warning"), None)
    if first is None:
        first = next((i for i, part in enumerate(parts) if warnings and part.trace.error), None)
    if first is None:
        return None
    crash = [parts[first], *(part for part in parts[first + 1 : first + 2] if part.trace.link == "crash")]
    crash.sort(key=lambda part: part.trace.kind)
    error = next((part.trace.error for part in crash if part.trace.error), None)
    said = crash[0].trace.message or ""
    place = next(filter(None, (_place(part.trace) for part in crash)), "")
    kind = "crash"
    if crash[0].role == "reason":
        title, message = _stated_reason(said), said
        reason = "They aborted with the same message, apart from its values."
    else:
        if (status == "timeout" and error in (None, "SIGTERM", "SIGABRT")) or said.startswith("Timeout"):
            kind, error = "timeout", "Timed out"
        elif error == "Fatal Python error" or crash[0].role == "warning":
            error = f"{error}: {template(said).partition(': ')[0]}"
        title = f"{error or 'Crash'} in {_short(place)}" if place else error or "Crash"
        message = f"{error or 'Crash'} in {place}" if place else title
        reason = _REASONS[kind] if place else "They ended in the same way, and no frame of their stacks has a name."
        message = f"{message}: {said}" if crash[0].role == "warning" else message
    values = digest(said) if crash[0].role in ("reason", "warning") else 0
    found = symptom(kind, title, reason, message, values, "" if crash[0].role == "reason" else place)
    return Evidence(found, lambda: _message(message, crash))


_REASONS = {
    "crash": "They died of the same signal or error, with the same first frame outside handlers and runtimes.",
    "timeout": "They ran out of time in the same function.",
}


def _stated_reason(said: str) -> str:
    lead, _, rest = said.partition(": ")
    if lead == "Assertion failed":
        return without_numbers(said)
    if lead == "Check failed" or lead.startswith("CHECK_"):
        rest = _CHECK_VALUES().split(rest, 1)[0]
    return f"{lead}: {template(rest)}" if rest else template(said)


def _place(trace: Trace) -> str:
    """Name the first frame that is neither a handler's nor a runtime's."""
    if trace.kind == "python":
        frames = trace.frames or (trace.others[-1].frames if trace.others else ())
        if not frames:
            return ""
        own = next((frame for frame in frames if frame.file and not _STANDARD_LIBRARY().search(frame.file)), frames[0])
        return own.function if own.function and not own.function.startswith("<") else base_name(own.file or "")
    module = ""
    for frame in trace.frames[handler_depth(trace.frames) :]:
        if (module and not frame.function and not frame.file) or is_machinery(frame):
            continue
        if frame.function or frame.file:
            return plain_name(frame.function) if frame.function else base_name(frame.file or "")
        module = module or base_name(frame.module or "")
    return "" if trace.link == "crash" else module


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else "::".join(name.split("::")[-2:])


def _message(headline: str, crash: list[Part]) -> str:
    said = (part.trace.message for part in crash if part.trace.message)
    return "\n".join((headline, *(words for words in dict.fromkeys(said) if words not in headline)))

"""Tells from the start of a file whether it opens as a table, and as which kind."""

from collections import Counter

from explorer.errors import ExploreError
from explorer.patterns import lazy
from explorer.tables.datafile import CHUNK_BYTES, DataFile
from explorer.text import HEAD, decode, without_escapes

_GLANCE = 1024
_BANNERS = (
    "[ RUN ",
    "[==========]",
    "test session starts",
    "Test output for ",
    "Traceback (most recent",
    "Running tests under Python",
    "Executing tests from //",
    "INFO: Analyzed ",
    "Test project ",
    "-- Testing: ",
    "Fatal Python error",
    "short test summary info",
    "<testsuite",
    "TAP version 1",
)
_CLOSING_LINES = ("[  FAILED  ]", "FAILED (failures=", "FAILED (errors=", " FAILED in ", "Build did NOT complete")
_STATUS_CELL = lazy(
    r'(?i)[,;\t] ?"?(?:pass|fail|skip|crash|time|warn|flak|known|expec|unexp|miss|stat|res|ok|err|x[fp]|suc|not|outc)'
    r'|(?:status|result|outcome)"?[,;\t]'
)


def table_kind(file: DataFile) -> str | None:
    """Return one of `TABLE_KINDS`, or None for a log."""
    text = file.head
    glance, whole = text[:_GLANCE].lstrip(" \t\r\n"), file.size - file.start <= HEAD
    if not glance.startswith(("{", "[{", '["', "[\n", "[\r")) and _has_banner(glance):
        return None
    kind = _json_kind(text, whole) if "{" in glance or "[" in glance else None
    if not kind and _is_result_list(text, glance) and not _has_banner(text):
        kind = "results"
    if not kind and (': "' in text or ": '" in text) and not _has_banner(text) and _is_record_stream(text):
        kind = "records"
    return None if kind and not whole and _ends_as_log(file) else kind


def first_banner(file: DataFile) -> int | None:
    """Return the offset of the first test output past the head of a file that opens as data."""
    banners = [banner.encode(file.encoding) for banner in _BANNERS + _CLOSING_LINES]
    for at in range(file.start + HEAD, file.size, CHUNK_BYTES):
        chunk = file.read(at, CHUNK_BYTES + _GLANCE)
        if found := [place for place in map(chunk.find, banners) if place >= 0]:
            return at + min(found)
    return None


def _ends_as_log(file: DataFile) -> bool:
    """Say whether the end of a file holds test output that lies in no JSON string."""
    lines = decode(file.read((file.size - HEAD) & ~1, HEAD), file.encoding).splitlines()[1:]
    return any(_has_banner(line, _CLOSING_LINES) and not line.lstrip().startswith(('"', "{", "[{")) for line in lines)


def _has_banner(text: str, others: tuple[str, ...] = ()) -> bool:
    return any(banner in text for banner in _BANNERS + others)


def _is_result_list(text: str, glance: str) -> bool:
    if not ("#" in glance or "\n" not in glance.rstrip() or _STATUS_CELL().search(glance)):
        return False
    from explorer.tables.results import find_layout

    layout = find_layout(text)
    # pytest -v also prints a name, a space and a status.
    return layout is not None and not (layout.separator == " " and "::" in text)


def _json_kind(text: str, whole: bool) -> str | None:
    from explorer.tables.documents import MAX_TITLE_CHARS, closed_prefix, json_start, scan
    from explorer.tables.layers import find_layers

    start = json_start(text)
    if start is None:
        return None
    title = text[:start].strip()
    try:
        values, end, error = scan(text, start)
        cut = error is not None and not whole and (error.pos > len(text) - 32 or error.msg.startswith("Unterminated"))
        if (
            cut
            or end == len(text)
            or (whole and not error and len(text) - end < min(MAX_TITLE_CHARS, (end - start) / 4))
        ):
            if _has_banner(title) or (not cut and _has_banner(text[end:])):
                return None
            value = values[0] if len(values) == 1 else values or closed_prefix(text[start:])
            return "profile" if find_layers(value) else "json"
    except ExploreError:
        return None if _has_banner(text) else "json"
    # What remains is broken JSON, or a log that begins with something like JSON.
    if _has_banner(text):
        return None
    if values:
        lines = [line for line in text[start:].splitlines() if line.strip()]
        stray_bracket = len(values) == 1 and text[end] in ",]}"
        return "json" if stray_bracket or sum(line.startswith('{"') for line in lines) > 0.7 * len(lines) else None
    opened = text[start:].lstrip("[ \t\r\n")
    quoted_keys = opened.startswith("{") and '":' in opened[:500].replace('" :', '":')
    if title:
        return "json" if quoted_keys and text[start - 1] == "\n" else None
    return "json" if quoted_keys or (error is not None and error.pos - start > 40) else None


def _is_record_stream(text: str) -> bool:
    from explorer.tables.protos import find_records

    text = without_escapes(text)
    try:
        records = list(find_records(text))
    except ExploreError:
        return True
    openers = Counter(record.fields[0][0] for record in records)
    alike = max(openers.values(), default=0)
    covered = sum(record.end - record.start for record in records)
    return alike >= 2 and covered >= 0.3 * len(text)

"""Reads JSON and JSON Lines, also under a title, with NaN and Infinity."""

import json
from collections import Counter
from typing import Any, NamedTuple

from explorer.errors import ExploreError
from explorer.patterns import lazy
from explorer.tables.datafile import DataFile

MAX_JSON_BYTES = 128_000_000
MAX_DEPTH = 200
MAX_TITLE_CHARS = 400
MAX_TITLE_LINES = 4

_OPENING = lazy(
    r"""\{\s{0,200}(?:"|\})|\[\s{0,200}(?:[{"\]]|\[\s{0,200}[-\d\[{"\]NI]"""
    r"""|(?:-?\d[\d.eE+-]{0,30}|true|false|null|NaN|-?Infinity)\s{0,200}[,\]])"""
)
_SPACE = lazy(r"[\s\x1e]*")
_STRUCTURE = lazy(r'"[^"\\]*(?:\\.[^"\\]*)*"?|[\[\]{},]')


class Document(NamedTuple):
    value: Any
    """The values of JSON Lines make a list."""
    notes: list[str]
    """The text above and below it."""


def json_start(text: str) -> int | None:
    """Return where JSON begins in text that has at most a short title before it."""
    lead = _skip(text, 0)
    match = _OPENING().search(text, lead, lead + MAX_TITLE_CHARS + 500)
    if match is None or match.start() > lead + MAX_TITLE_CHARS:
        return None
    title = text[lead : match.start()]
    if len([line for line in title.splitlines() if line.strip()]) > MAX_TITLE_LINES or "{" in title:
        return None
    return match.start() if not title or title[-1].isspace() else None


def _skip(text: str, at: int) -> int:
    match = _SPACE().match(text, at)
    return match.end() if match else at


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Keep every value of a repeated key. Being Python, this also lets other threads run during a long parse."""
    found = dict(pairs)
    if len(found) < len(pairs):
        found, seen = {}, Counter[str]()
        for key, value in pairs:
            seen[key] += 1
            found[key if seen[key] == 1 else f"{key} ({seen[key]})"] = value
    return found


def scan(text: str, start: int) -> tuple[list[Any], int, json.JSONDecodeError | None]:
    """Return the values that follow one another from `start`, where they end, and the error that ended them."""
    values: list[Any] = []
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_object)
    at = start
    while at < len(text) and text[at] in "[{":
        try:
            value, end = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            return values, at, error
        except RecursionError:
            raise _too_deep() from None
        except ValueError:
            raise ExploreError("this JSON holds an integer with too many digits to read") from None
        values.append(value)
        at = _skip(text, end)
    return values, at, None


def closed_prefix(text: str) -> Any:
    """Return the value of the start of a JSON text, cut at its last comma, or None when that is not JSON."""
    closers: list[str] = []
    cut, ending = 0, ""
    for token in _STRUCTURE().finditer(text):
        mark = token[0]
        if mark in "[{":
            closers.append("]" if mark == "[" else "}")
        elif mark in "]}":
            del closers[-1:]
        elif mark == "," and len(closers) <= MAX_DEPTH:
            cut, ending = token.start(), "".join(reversed(closers))
    values, _, _ = scan(text[:cut] + ending, 0)
    return values[0] if values else None


def read_document(text: str, file: DataFile) -> Document:
    start = json_start(text)
    if start is None:
        raise ExploreError("no JSON object or array was found at the start of the file")
    values, end, error = scan(text, start)
    # JSON Lines whose writer was killed, or is still at work, ends inside its last line.
    cut = error is not None and len(values) > 1 and text[end - 1] == "\n" and "\n" not in text[end:]
    if not cut and (error or len(text) - end > MAX_TITLE_CHARS or text[end : end + 1] in tuple(',]}"')):
        at, reason = (
            (error.pos, error.msg.removesuffix(" at").removesuffix(" starting")) if error else (end, "Extra text")
        )
        offset, line = file.start + file.length(text[:at]), text.count("\n", 0, at) + 1
        raise ExploreError(f"broken JSON at byte offset {offset} (line {line}): {reason[0].lower()}{reason[1:]}")
    _check_depth(values)
    tail = f"(the last line is cut) {text[end : end + MAX_TITLE_CHARS]}" if cut else text[end:]
    notes = [line.strip() for line in f"{text[:start]}\n{tail}".splitlines() if line.strip()]
    return Document(values[0] if len(values) == 1 else values, notes)


def _check_depth(level: list[Any]) -> None:
    for _ in range(MAX_DEPTH):
        level = [
            child
            for value in level
            for child in (value.values() if isinstance(value, dict) else value)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return
    raise _too_deep()


def _too_deep() -> ExploreError:
    return ExploreError(f"this JSON is nested more than {MAX_DEPTH} levels deep, which is the limit")

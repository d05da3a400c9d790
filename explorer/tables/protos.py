"""Finds protocol buffer messages in text form, with any text between them, as TensorFlow logs its nodes."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from explorer.errors import ExploreError
from explorer.patterns import lazy

MAX_STREAM_BYTES = 128_000_000
MAX_DEPTH = 64

_STRING = r""""[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'"""
_WORD = r"(?:[-+]?(?:\.?\d[\w.+-]{0,40}|inf|nan)|true|false|[A-Z][A-Z0-9_]{0,80})(?![^\s},;\]#])"
_TOKEN = r"[\w.+-]{1,200}"
# A comment needs its line break, so that it cannot swallow a flattened file. `#12` is BuildKit's prefix.
_COMMENT = r"#(?!\d)[^\r\n]{0,2000}[\r\n]"
_GAP = rf"\s*(?:{_COMMENT}\s*)*"
_START = lazy(rf"""(?m)(?<![\w.:/"-])[a-z_]\w{{0,80}}(?:: ?["'\[]|:? \{{|: [-\dA-Z])|^[ \t]*({_COMMENT})""")
# Outside a block, any text may follow a record, so a field must look as protobuf prints it.
_FIELD = lazy(rf"{_GAP}([a-z_]\w{{0,80}})(?::? ?(?=\{{)|: ?(?={_STRING}|\[)|: (?={_WORD}))")
_INNER_FIELD = lazy(rf"{_GAP}([A-Za-z_]\w{{0,80}}|\[[\w./]{{1,200}}\])\s*(?::|(?=[{{<\[]))")
_VALUE = lazy(rf"{_GAP}(?:([{{<\[])|({_STRING})|({_TOKEN}))")
_NEXT_STRING = lazy(rf"{_GAP}({_STRING})")
_CLOSERS = {"{": lazy(rf"{_GAP}\}}"), "<": lazy(rf"{_GAP}>"), "[": lazy(rf"{_GAP}\]")}
_COMMA = lazy(rf"{_GAP},")

Fields = list[tuple[str, "str | Fields"]]
"""A message's fields in printed order. A scalar is its printed text, with any quotes."""


class Record(NamedTuple):
    fields: Fields
    start: int
    end: int
    outer: int
    """Where the name of a block such as `node { ... }` starts; otherwise the same as `start`."""


class _Broken(Exception):
    def __init__(self, at: int) -> None:
        self.at = at


def find_records(text: str) -> Iterator[Record]:
    """Yield each run of fields, and each block such as `node { ... }` that stands by itself."""
    at = 0
    while start := _START().search(text, at):
        fields: Fields = []
        at = end = start.start()
        if start[1]:
            at = start.end()
            continue
        try:
            while field := _FIELD().match(text, end):
                if fields and field[1] == fields[0][0] != fields[-1][0]:
                    break
                end = _add_field(text, field, fields, 0)
                if text[field.end()] == "{" and len(fields) == 1:
                    break
        except _Broken as broken:
            at = broken.at
        if len(fields) == 1 and isinstance(fields[0][1], list) and fields[0][1]:
            yield Record(fields[0][1], start.end() - 1, end, start.start())
        elif len(fields) > 1 and any(isinstance(value, list) or value[0] in "\"'" for _, value in fields):
            yield Record(fields, start.start(), end, start.start())
        at = max(at, end, start.start() + 1)


def _add_field(text: str, field: re.Match[str], fields: Fields, depth: int) -> int:
    """Append the field whose name is this match, and return where it ends."""
    values, end = _values(text, field.end(), depth)
    fields.extend((field[1], value) for value in values)
    return end + text.startswith((",", ";"), end)


def _values(text: str, at: int, depth: int, *, in_list: bool = False) -> tuple[list[str | Fields], int]:
    """Return the value at this place, or each value of a list, and where it ends."""
    value = _VALUE().match(text, at)
    if value is None or (in_list and value[1] == "["):
        raise _Broken(at)
    opening, string, at = value[1], value[2], value.end()
    if not opening:
        while string and depth and (more := _NEXT_STRING().match(text, at)):  # adjacent strings are one
            string, at = string[:-1] + more[1][1:-1] + string[0], more.end()
        return [string or value[3]], at
    if depth >= MAX_DEPTH:
        raise ExploreError(f"a record is nested more than {MAX_DEPTH} levels deep, which is the limit")
    closer = _CLOSERS[opening]()
    found: list[str | Fields] = []
    if opening == "[":
        while not closer.match(text, at):
            items, at = _values(text, at, depth, in_list=True)
            found += items
            at = comma.end() if (comma := _COMMA().match(text, at)) else at
    else:
        inner: Fields = []
        while child := _INNER_FIELD().match(text, at):
            at = _add_field(text, child, inner, depth + 1)
        found.append(inner)
    if not (close := closer.match(text, at)):
        raise _Broken(at)
    return found, close.end()


def scalar(text: str) -> str | int | float | bool:
    if text[0] in "\"'":
        if "\\" not in text:
            return text[1:-1]
        try:
            return codecs.decode(text[1:-1].encode(), "unicode_escape").encode("latin-1").decode()
        except (UnicodeError, DeprecationWarning):
            return text[1:-1]
    if text in ("true", "false"):
        return text == "true"
    if text[0] in "+-.0123456789" or text in ("inf", "nan"):
        for kind in (int, float):
            try:
                return kind(text)
            except ValueError:
                continue
    return text


def indented(fields: Fields, margin: str = "") -> Iterator[str]:
    """Yield a message's lines. A block that holds one short line stays on one."""
    for name, value in fields:
        if isinstance(value, str):
            yield f"{margin}{name}: {value}"
            continue
        lines = list(indented(value, margin + "  "))
        if len(lines) == 1 and len(lines[0]) < 60:
            yield f"{margin}{name} {{ {lines[0].lstrip()} }}"
        else:
            yield from (f"{margin}{name} {{", *lines, f"{margin}}}")

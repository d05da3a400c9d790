"""Finds protocol buffer messages in text form, with any text between them, as TensorFlow logs its nodes."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from explorer.errors import ExploreError
from explorer.patterns import lazy

MAX_STREAM_BYTES = 128_000_000
MAX_DEPTH = 64

_STRING = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"'
_WORD = r"(?:[-+]?(?:\.?\d[\w.+-]{0,40}|inf|nan)|true|false|[A-Z][A-Z0-9_]{0,80})(?![^\s},;\]])"
_SCALAR = rf"{_STRING}|{_WORD}"
_START = lazy(r'(?<![\w.:/"-])[a-z_]\w{0,80}(?:: ?"|:? \{|: [-\dA-Z])')
_FIELD = lazy(
    rf"\s*([a-z_]\w{{0,80}})(?::? ?(\{{)|: ?({_STRING})|: ({_WORD})|: ?(\[(?:\s?(?:{_SCALAR}),?){{0,10000}}\s?\]))[,;]?"
)
_INNER_FIELD = lazy(
    rf"\s*([A-Za-z_]\w{{0,80}}|\[[\w./]{{1,200}}\])"
    rf"(?::? ?(\{{)|: ?({_STRING})|: ?([\w.+-]{{1,200}})|: ?(\[(?:\s?(?:{_SCALAR}),?){{0,10000}}\s?\]))[,;]?"
)
_ITEM = lazy(_SCALAR)
_CLOSE = lazy(r"\s*\}[,;]?")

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
        try:
            while field := _FIELD().match(text, end):
                if fields and field[1] == fields[0][0] != fields[-1][0]:
                    break
                end = _add_field(text, field, fields, 0)
                if field[2] and len(fields) == 1:
                    break
        except _Broken as broken:
            at = broken.at
        if len(fields) == 1 and isinstance(fields[0][1], list) and fields[0][1]:
            yield Record(fields[0][1], text.index("{", start.start()), end, start.start())
        elif len(fields) > 1 and any(isinstance(value, list) or value[0] == '"' for _, value in fields):
            yield Record(fields, start.start(), end, start.start())
        at = max(at, end, start.start() + 1)


def _add_field(text: str, field: re.Match[str], fields: Fields, depth: int) -> int:
    """Append the field that begins with this match, and return where it ends."""
    name, at = field[1], field.end()
    if field[5]:
        fields.extend((name, item) for item in _ITEM().findall(field[5]))
    elif not field[2]:
        fields.append((name, field[3] or field[4]))
    else:
        if depth >= MAX_DEPTH:
            raise ExploreError(f"a record is nested more than {MAX_DEPTH} levels deep, which is the limit")
        inner: Fields = []
        while child := _INNER_FIELD().match(text, at):
            at = _add_field(text, child, inner, depth + 1)
        close = _CLOSE().match(text, at)
        if close is None:
            raise _Broken(at)
        fields.append((name, inner))
        at = close.end()
    return at


def scalar(text: str) -> str | int | float | bool:
    if text.startswith('"'):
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

"""Filters and sorts the rows of a table."""

import heapq
import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

from explorer.patterns import lazy
from explorer.tables.table import Column, Table, is_number, value_text

MAX_NATURAL_ROWS = 100_000
"""Up to here `cell_2` sorts before `cell_10`. Larger tables sort text by its letters, which is ten times faster."""
_RUN_ROWS = 20_000

_DIGITS = lazy(r"\d{1,18}")
_TERM = lazy(r'(?:"[^"]*"|[\[({][-\d, ]{1,500}[\])}]|(?<=\d,) (?=-?\d)|\S)+')
"""Quotes, and a list of numbers, keep their spaces."""
_BETWEEN_SIZES = r"(?:, ?| ?[x×] ?|[_ ])"
_SHAPE = lazy(rf"([\[({{] ?)?(-?\d{{1,18}}(?:{_BETWEEN_SIZES}-?\d{{1,18}}){{0,31}}),? ?([\])}}])?")
_SIZE = lazy(r"-?\d+")
_SPACED = lazy(r'"[^"]*"|(?<!\S)([^\s"]+) +(!=|<=|>=|=|<|>) *')
"""A comparison with spaces in it, or quoted text."""
_COMPARISON = lazy(r"(.+?)(!=|<=|>=|=|<|>)(.*)", re.S)
_RELATIONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}


def natural_key(value: Any) -> tuple[int, Any]:
    """Order any values: numbers, then text with its numbers in order, then lists."""
    if is_number(value) and value == value:
        return 0, value
    if isinstance(value, list):
        return 2, [natural_key(item) for item in value]
    return 1, _DIGITS().sub(lambda digits: digits[0].zfill(18), value_text(value).lower())


def _quick_key(value: Any) -> tuple[int, Any]:
    return (1, value.lower()) if isinstance(value, str) else natural_key(value)


def sorted_rows(rows: Sequence[int], values: Sequence[Any], descending: bool) -> list[int]:
    """Return the rows in order of their values, ties as they were, and those with no value or NaN last."""
    key = natural_key if len(values) <= MAX_NATURAL_ROWS else _quick_key
    given = [row for row in rows if values[row] is not None and values[row] == values[row]]
    missing = [row for row in rows if values[row] is None or values[row] != values[row]]

    all_numbers = {type(values[row]) for row in given} <= {int, float}
    row_key: Callable[[int], Any] = values.__getitem__ if all_numbers else lambda row: key(values[row])

    # One sort of everything would hold the interpreter, and so the screen, for seconds.
    runs = [
        sorted(given[at : at + _RUN_ROWS], key=row_key, reverse=descending) for at in range(0, len(given), _RUN_ROWS)
    ]
    return [*heapq.merge(*runs, key=row_key, reverse=descending), *missing]


def filtered_rows(table: Table, query: str) -> list[int]:
    """Return the rows that match every term: a word in any column, or a comparison such as `stride=2` or `time>50`."""
    rows = list(range(len(table)))
    query = _SPACED().sub(lambda found: found[1] + found[2] if found[1] and table.find(found[1]) else found[0], query)
    for term in _TERM().findall(query):
        term = term.replace('"', "")
        match = _COMPARISON().fullmatch(term)
        if match and (column := table.find(match[1])):
            if match[3]:
                holds = _comparison(column, match[2], match[3].lower())
                rows = [row for row in rows if holds(column.values[row])]
        else:
            rows = _with_word(table, rows, term.lower())
    return rows


def _sizes(text: str) -> list[str] | None:
    """Return the numbers of a shape, however it is spelled: `[96,11,3]`, `(96, 11, 3)` or `96x11x3`."""
    shape = _SHAPE().fullmatch(text)
    sizes = _SIZE().findall(shape[2]) if shape else []
    return sizes if shape and (len(sizes) > 1 or (shape[1] and shape[3])) else None


def _shape_pattern(word: str) -> re.Pattern[str] | None:
    """Match a shape in any spelling. Where it has a bracket, no further size may follow on that side."""
    if not (sizes := _sizes(word)):
        return None
    if len(sizes) == 1:
        return re.compile(rf"[\[({{]{sizes[0]},?[\])}}]")
    first = r"(?<!\d[,x×_])(?<!\d, )" * (word[0] in "[({")
    last = r"(?!(?:, ?|[x×_])-?\d)" * (word[-1] in "])}")
    return re.compile(rf"(?<![\d.]){first}{_BETWEEN_SIZES.join(sizes)}(?!\.?\d){last}")


def _with_word(table: Table, rows: list[int], word: str) -> list[int]:
    found, shape = bytearray(len(table)), _shape_pattern(word)
    for column in table.columns:
        if not column.derived:
            values = column.values
            for row in rows:
                if (value := values[row]) is not None:
                    text = (value if isinstance(value, str) else value_text(value)).lower()
                    if word in text or (shape and shape.search(text)):
                        found[row] = True
    return [row for row in rows if found[row]]


def _comparison(column: Column, relation: str, text: str) -> Callable[[Any], bool]:
    if relation == "!=":
        equal = _comparison(column, "=", text)
        return lambda value: not equal(value)
    number = _number(text)
    if number is not None and text.endswith("%") and column.role in ("share", "running"):
        number /= 100
    compare, sizes = _RELATIONS[relation], _sizes(text) if relation == "=" else None

    def holds(value: Any) -> bool:
        if number is not None and is_number(value):
            return compare(value, number)
        if value is None or (relation != "=" and (number is not None or is_number(value))):
            return False
        if sizes and _sizes(value_text(value).lower()) == sizes:
            return True
        return compare(value_text(value).lower().replace(", ", ","), text.replace(", ", ","))

    return holds


def _number(text: str) -> float | None:
    for kind in (int, float):
        try:
            return float(text.removesuffix("%")) if kind is float else int(text)
        except ValueError:
            continue
    return None

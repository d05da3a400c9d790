"""Names the cases of a problem by their parameters, in columns."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from explorer.analysis.subjects import function_of
from explorer.model.problems import Value
from explorer.tables.names import POSITIONAL
from explorer.tables.table import short_text
from explorer.ui import styles
from explorer.ui.names import Siblings, shorten

LONGEST_VALUE = 24
LEAST_FUNCTION, MOST_FUNCTION = 14, 44
_LETTERS = (LONGEST_VALUE, 6, 3, 2)
"""Where room is short, `input_size` becomes `inp_siz` and then `in_si`, before only the values are left."""
_GAP = "  "

Parameters = Mapping[str, Value]


class Column(NamedTuple):
    key: str
    width: int
    """That of its widest value."""


def caption_of(key: str, letters: int = LONGEST_VALUE) -> str:
    """Return "cols=", with so many letters of each word, or nothing for a value that has only a position."""
    short = "_".join(word[:letters] for word in short_text(key, LONGEST_VALUE).split("_"))
    return f"{short}=" if letters and not key.startswith(POSITIONAL) else ""


def value_cell(value: Value | None) -> str:
    return short_text(value, LONGEST_VALUE)


def varying(cases: Sequence[Parameters], ruled: Sequence[str] = ()) -> list[str]:
    """Return the parameters in which some cases differ, with those of a rule. Where none do, return all."""
    keys = list(dict.fromkeys(key for case in cases for key in case))
    return [key for key in keys if key in ruled or len({case.get(key) for case in cases}) > 1] or keys


class CaseNames:
    def __init__(self, cases: Mapping[str, Parameters], ruled: Sequence[str]) -> None:
        """`cases` are by the names of their tests, and `ruled` are the parameters of the problem's rule."""
        self._cases, self._ruled = cases, ruled
        by_function: dict[str, list[Parameters]] = {}
        for test, parameters in cases.items():
            by_function.setdefault(function_of(test), []).append(parameters)
        self._columns = {
            function: [
                Column(key, max(cell_len(value_cell(case.get(key))) for case in own)) for key in varying(own, ruled)
            ]
            for function, own in by_function.items()
            # Tests that have the same values are told apart only by their names.
            if len({tuple(map(value_cell, case.values())) for case in own}) == len(own) and all(own)
        }
        self._functions, self._short_functions = Siblings(by_function), cache(self._shorten_functions)
        self._width_with = cache(self._values_width)
        longest = max((cell_len(_own_name(function, self._functions)) for function in self._columns), default=0)
        self._function_width = min(longest, MOST_FUNCTION) if len(by_function) > 1 else 0

    def __contains__(self, test: str) -> bool:
        return test in self._cases and function_of(test) in self._columns

    def _values_width(self, letters: int) -> int:
        widths = (
            sum(column.width + len(caption_of(column.key, letters)) + len(_GAP) for column in columns) - len(_GAP)
            for columns in self._columns.values()
        )
        return max(widths, default=0)

    @property
    def wanted_width(self) -> int:
        return self._values_width(LONGEST_VALUE) + self._function_width + len(_GAP) * bool(self._function_width)

    def _shorten_functions(self, room: int) -> dict[str, str]:
        """Drop their classes, unless that makes two of them read the same."""
        short = {function: shorten(_own_name(function, self._functions), room) for function in self._columns}
        if len(set(short.values())) < len(short):
            short = {function: self._functions.shorten(function, room) for function in short}
        return {function: styles.fit(name, room) for function, name in short.items()}

    def name(self, test: str, width: int) -> Text | None:
        """Return None where not even the values fit."""
        least = self._function_width and min(self._function_width, LEAST_FUNCTION) + len(_GAP)
        letters = next((each for each in _LETTERS if self._width_with(each) + least <= width), 0)
        spare = width - self._width_with(letters)
        if spare < least:
            return None
        function, line = function_of(test), Text()
        if self._function_width:
            line.append(self._short_functions(min(self._function_width, spare - len(_GAP)))[function] + _GAP)
        for column in self._columns[function]:
            value = self._cases[test].get(column.key)
            caption = caption_of(column.key, letters)
            line.append(caption if value is not None else " " * len(caption), styles.style("muted"))
            cell = styles.fit(value_cell(value), column.width)
            line.append(cell, styles.style("title" if column.key in self._ruled else "text")).append(_GAP)
        line.rstrip()
        return line


def _own_name(function: str, others: Siblings) -> str:
    """Leave out a test's file or its GoogleTest instance, and the class that all have."""
    return short_text(function.removeprefix(others.start).rpartition("::")[2].rpartition("/")[2])

"""The conditions that a rule may be made of. Each knows the cases that meet it, as the bits of a number."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from explorer.model.problems import Case, Value
from explorer.patterns import lazy
from explorer.text import one_line

MOST_VALUES = 64
"""A parameter with more is not tried for equality."""
MOST_PAIRED, MOST_CELLS = 8, 20_000
"""So many parameters are compared with each other, where a grid of the two has at most so many cells."""
MOST_LISTED, MOST_LABELS = 3, 8
"""A condition may list so many values of a parameter that has at most so many, and is no number or shape."""
MOST_THRESHOLDS = 500
"""Of a number with more values, only so many are tried as a threshold, and those where failures or passes end."""
EXCEPTION = "exception"
"""The kind of `n ≠ 12`. 0 and 1 are special often enough to be none."""
_FLAG = {0, 1}
_LARGEST_POWER = 12
_SHAPE = lazy(r"[a-z0-9]{0,12}[(\[]\d{1,9}(?:, ?\d{1,9}){0,7},?[)\]]|\d{1,9}(?:[x_]\d{1,9}){1,7}")
_SIZE = lazy(r"\d+")

Column = dict[Value, int]
"""The cases that have each value."""


class Condition(NamedTuple):
    text: str
    parameters: tuple[str, ...]
    kind: str
    cost: int
    """Of two rules that fit equally, that with the lower sum is the simpler."""
    cases: int


def is_numbered(name: str, value: Value) -> bool:
    """Say whether a value is only such as `dtype0`, by which pytest numbers those that it cannot spell."""
    return isinstance(value, str) and value.startswith(name) and value[len(name) :].isdigit()


def _bits(places: list[int], count: int) -> int:
    digits = bytearray(b"0" * count)
    for place in places:
        digits[place] = ord("1")
    return int(digits[::-1], 2)


def columns_of(cases: Sequence[Case]) -> dict[str, Column]:
    places: dict[str, dict[Value, list[int]]] = {}
    for place, case in enumerate(cases):
        for name, value in case.parameters.items():
            places.setdefault(name, {}).setdefault(value, []).append(place)
    return {name: {value: _bits(own, len(cases)) for value, own in values.items()} for name, values in places.items()}


def _sizes(name: str, column: Column) -> dict[str, Column]:
    """Take shapes such as `8x31` and `(8, 31)` apart. Where ranks differ, only they and the last size compare."""
    if not all(isinstance(value, str) and _SHAPE().fullmatch(value) for value in column):
        return {}
    shapes = {value: _SIZE().findall(str(value).replace("(", "[").rpartition("[")[2]) for value in column}
    ranks = set(map(len, shapes.values()))
    found: dict[str, Column] = {}
    for value, shape in shapes.items():
        measures = {f"{name}[{axis}]": int(shape[axis]) for axis in (range(len(shape)) if len(ranks) == 1 else [-1])}
        for label, size in (measures | {f"len({name})": len(shape)}).items():
            sizes = found.setdefault(label, {})
            sizes[size] = sizes.get(size, 0) | column[value]
    return found


def _numeric(column: Column) -> dict[int | float, int]:
    """Return a column of numbers in order, or nothing. A `None` among them meets no condition on a number."""
    numbers = sorted(value for value in column if not isinstance(value, str))
    return {value: column[value] for value in numbers} if len(numbers) + ("None" in column) == len(column) else {}


def _on_one(label: str, name: str, column: Column, everyone: int, failed: int) -> Iterator[Condition]:
    numbers = _numeric(column)
    for value, cases in column.items() if len(column) <= MOST_VALUES else ():
        shown = one_line(str(value), 60)
        yield Condition(f"{label} = {shown}", (name,), "equal", 100, cases)
        # In place of one that says nothing, the other values are listed.
        cost = 160 if value in numbers or (is_numbered(name, value) and len(column) <= MOST_LISTED + 1) else 120
        kind = EXCEPTION if value in numbers and value not in _FLAG else "equal"
        yield Condition(f"{label} ≠ {shown}", (name,), kind, cost, everyone ^ cases)
    labels = [] if numbers or len(column) > MOST_LABELS or _sizes(name, column) else sorted(column, key=str)
    for some in (some for count in range(2, MOST_LISTED + 1) for some in combinations(labels, count)):
        *first, last = (one_line(str(value), 60) for value in some)
        cases = sum(column[value] for value in some)
        yield Condition(f"{label} is {', '.join(first)} or {last}", (name,), "equal", 125 + 10 * len(some), cases)
    yield from _on_size(label, name, numbers, failed)


def _thresholds(columns: list[int], failed: int) -> set[int]:
    """Return the places of the values, in order, after which a number is worth dividing."""
    places = set(range(0, len(columns), -(-len(columns) // MOST_THRESHOLDS)))
    for side in (failed, ~failed):
        if own := [place for place, cases in enumerate(columns) if cases & side]:
            places |= {own[0] - 1, own[-1]}
    return places - {len(columns) - 1}


def _on_size(label: str, name: str, numbers: dict[int | float, int], failed: int) -> Iterator[Condition]:
    if len(numbers) <= 2:
        return
    below, everyone, thresholds = 0, sum(numbers.values()), _thresholds(list(numbers.values()), failed)
    for place, value in enumerate(numbers):
        below |= numbers[value]
        if place in thresholds:
            yield Condition(f"{label} ≤ {value}", (name,), "threshold", 110, below)
            yield Condition(f"{label} > {value}", (name,), "threshold", 110, everyone ^ below)
    if all(isinstance(value, int) for value in numbers):
        # Of the powers that pick out the same cases, the largest tells what the passes have in common.
        powers = range(1, _LARGEST_POWER + 1)
        largest = {sum(numbers[value] for value in numbers if value % (1 << power)): power for power in powers}
        for ragged, power in largest.items():
            yield Condition(f"{label} % {1 << power} ≠ 0", (name,), "remainder", 115 + power, ragged)
            yield Condition(f"{label} % {1 << power} = 0", (name,), "remainder", 145 + power, everyone ^ ragged)
        yield Condition(f"{label} % 3 ≠ 0", (name,), "remainder", 155, sum(numbers[n] for n in numbers if n % 3))


def _on_two(labels: tuple[str, str], names: tuple[str, ...], one: Column, other: Column) -> Iterator[Condition]:
    a, b = labels
    cells = [(x, y, cases) for x, these in one.items() for y, those in other.items() if (cases := these & those)]
    if one.keys() & other.keys():
        yield Condition(f"{a} ≠ {b}", names, "pair", 130, sum(cases for x, y, cases in cells if x != y))
        yield Condition(f"{a} = {b}", names, "pair", 135, sum(cases for x, y, cases in cells if x == y))
    numbers = [(x, y, cases) for x, y, cases in cells if not isinstance(x, str) and not isinstance(y, str)]
    if not (_numeric(one) and _numeric(other)) or _FLAG in (one.keys(), other.keys()):
        return
    for left, right, pairs in ((a, b, numbers), (b, a, [(y, x, cases) for x, y, cases in numbers])):
        yield Condition(f"{left} > {right}", names, "pair", 140, sum(cases for x, y, cases in pairs if x > y))
        yield Condition(f"{left} ≥ {right}", names, "pair", 150, sum(cases for x, y, cases in pairs if x >= y))
        if all(isinstance(x, int) and isinstance(y, int) and y > 0 for x, y, _ in pairs):
            ragged = sum(cases for x, y, cases in pairs if x % y)
            yield Condition(f"{left} % {right} ≠ 0", names, "remainder", 138, ragged)


def conditions_on(columns: dict[str, Column], everyone: int, failed: int) -> list[Condition]:
    """Return the simplest condition for each set of cases that one can pick out. Every case has every column."""
    labelled = [
        (label, name, each)
        for name, column in columns.items()
        for label, each in {name: column, **_sizes(name, column)}.items()
        if len(each) > 1
    ]
    found = [each for label, name, column in labelled for each in _on_one(label, name, column, everyone, failed)]
    for (a, name, one), (b, other_name, other) in combinations(labelled[:MOST_PAIRED], 2):
        if len(one) * len(other) <= MOST_CELLS:
            found += _on_two((a, b), tuple(dict.fromkeys((name, other_name))), one, other)
    simplest: dict[int, Condition] = {}
    for condition in sorted(found, key=lambda condition: (condition.cost, condition.text)):
        if 0 < condition.cases < everyone:
            simplest.setdefault(condition.cases, condition)
    return list(simplest.values())

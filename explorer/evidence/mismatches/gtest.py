"""GoogleTest's EXPECT_NEAR and gmock's Pointwise."""

from typing import NamedTuple

from explorer.evidence.mismatches.report import (
    COUNT,
    GAP,
    REAL,
    Brief,
    Form,
    Report,
    ending_at,
    one_cell,
    real,
    shapes_differ,
)
from explorer.model.mismatch import PASSED, UNDECIDED, WRONG, Cells, Mismatch, Places, Rounding
from explorer.model.numbers import parse_number, shortened
from explorer.patterns import lazy
from explorer.text import one_line

MAX_EXPRESSION = 1000
"""Characters of the source text that a macro prints before each value."""
MAX_LABEL = 32
STREAMED = Rounding(relative=5e-6)
"""A C++ stream prints six digits."""

NEAR_OPENING = "The difference between "
_DIFFERENCE = lazy(rf" is ({REAL}), (?:where|which exceeds )")
_WHERE = lazy(r", where\s")
_EVALUATES = lazy(rf" evaluates to ({REAL})(?:, and|,|\.)?")
_MARGIN = lazy(GAP)
_CONTAINS = lazy(rf"contains ({COUNT}) values, \Z")
_CONTAINER = r"\{([^{}]{0,4000})\}"
_POINTWISE = lazy(
    rf"where each value and its corresponding value in {_CONTAINER} (?P<relation>.{{0,200}}?\S)"
    rf"{GAP}Actual: {_CONTAINER}"
    rf"(?: \(of type [^{{}}]{{1,300}}?\))?, (?:which contains (?P<size>{COUNT}) values|where the value pair "
    rf"\((?P<lhs>[^(),]{{1,80}}), (?P<rhs>[^(),]{{1,80}})\) at index #(?P<index>{COUNT}) don't match)"
)


class Near(NamedTuple):
    labels: tuple[str, str]
    values: tuple[str, str]
    difference: str
    bound: str
    end: int


def read_near(text: str, at: int) -> Near | None:
    """Read EXPECT_NEAR's sentence. It goes step by step, since the expressions in it are free text."""
    difference = _DIFFERENCE().search(text, at, at + 2 * MAX_EXPRESSION)
    if difference is None or text.find(NEAR_OPENING, at + 1, difference.start()) >= 0:
        return None
    where = _WHERE().search(text, difference.end(1), difference.end() + MAX_EXPRESSION)
    if where is None:
        return None
    labels, values, after = [], [], where.end() - 1
    for _ in range(3):
        value = _EVALUATES().search(text, after, after + MAX_EXPRESSION)
        margin = _MARGIN().match(text, after)
        if value is None or margin is None:
            return None
        labels.append(one_line(text[margin.end() : value.start()], MAX_LABEL) or "E")
        values.append(value[1].rstrip("."))
        after = value.end()
    return Near((labels[0], labels[1]), (values[0], values[1]), difference[1], values[2], after)


def _find_near(text: str, at: int) -> Report | None:
    near = read_near(text, at)
    if near is None:
        return None
    mismatch = Mismatch(
        "gtest",
        "absolute",
        *near.labels,
        shape=(),
        atol=real(near.bound),
        max_abs=parse_number(near.difference),
        complete=True,
        cells=one_cell((), *near.values),
        offset=at,
    )
    lhs, rhs = shortened(*near.values), shortened(*near.values[::-1])
    gap, bound = shortened(near.difference, near.bound), shortened(near.bound, near.difference)
    message = f"{lhs} and {rhs} differ by {gap}, over {bound}"
    return Brief(text, near.end, "EXPECT_NEAR mismatch", message, mismatch)


def _items(container: str) -> list[str]:
    """Return the printed items if all are numbers. Others can hold commas, which would shift the places."""
    items = [item.strip() for item in container.split(",") if item.strip() not in ("", "...")]
    return items if all(parse_number(item) is not None for item in items) else []


def _find_pointwise(text: str, at: int) -> Report | None:
    contains = ending_at(_CONTAINS(), text, at, 40)
    found = _POINTWISE().match(text, at) if contains else None
    if contains is None or found is None:
        return None
    labels, total = ("actual", "expected"), int(contains[1])
    if found["size"]:
        lhs_size, rhs_size = f"length {found['size']}", f"length {total}"
        return shapes_differ(text, (contains.start(), found.end()), "gtest", "Pointwise", labels, lhs_size, rhs_size)
    first = int(found["index"])
    pairs = list(zip(_items(found[3]), _items(found[1]), strict=False))[:total]
    positions = sorted({*range(len(pairs)), first})
    values = [(found["lhs"], found["rhs"]) if position == first else pairs[position] for position in positions]
    # The matcher stops at the first pair that fails, and does not print its tolerance.
    state = bytes(PASSED if position < first else WRONG if position == first else UNDECIDED for position in positions)
    shape = (max(total, first + 1),)
    mismatch = Mismatch(
        "gtest",
        "exact" if found["relation"] == "are an equal pair" else "unknown",
        *labels,
        shape=shape,
        total=total,
        cells=Cells(Places(shape, positions), [pair[0] for pair in values], [pair[1] for pair in values], state),
        notes=("Pointwise names only the first pair that fails.",),
        offset=contains.start(),
        rounding=STREAMED,
        first_wrong=(first,),
    )
    message = f"first wrong at [{first}] of {total:,}: actual {found['lhs']}, expected {found['rhs']}"
    return Brief(text, found.end(), "Pointwise mismatch", message, mismatch)


FORMS = (
    Form(NEAR_OPENING, _find_near),
    Form("where each value and its corresponding value in ", _find_pointwise, "where each value "),
)

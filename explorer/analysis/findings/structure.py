"""Findings in which the right values are in the wrong places: `repeated`, `shifted` and rearranged axes."""

from collections.abc import Callable, Iterator
from itertools import combinations, permutations
from statistics import median

from explorer.analysis.findings.sample import LHS, RHS, Layout, Pair, Sample, is_unlikely
from explorer.model.mismatch import Finding, Index, Number, bracketed, flat_position, index_at

MAX_SHIFT = 64
MAX_AXES = 8
"""Axes longer than one that are searched."""
MAX_REORDERED_AXES = 4
"""Up to this many, every order of the axes is tried; beyond it, only swaps of two."""
LEAST_COVERED = 0.3
"""The share of the wrong cells whose counterpart must be printed for a relation to be claimed."""
SUBSTANTIAL = 0.1
"""How much the other side must vary, as a share of the constant side's size, for that to be more than noise."""

Source = Callable[[int], int | None]
"""Gives the position in rhs that a position in lhs is thought to hold."""


def _long_axes(layout: Layout) -> list[int]:
    return [axis for axis, size in enumerate(layout.shape) if size > 1][:MAX_AXES]


def _chance(sample: Sample, width: float, distance: float, usual: float) -> float:
    """Return the chance that a value, wrong by `distance`, lands within `width` of a given one."""
    return min(0.5, max(usual, max(sample.step, 2 * width) / distance)) if distance > 0 else 1.0


def _gap(sample: Sample, one: Number, other: Number, tol: float) -> float | None:
    """Return how closely two values agree, or None if they differ by more than rounding and the tolerance."""
    blur, distance = sample.blur(one) + sample.blur(other), abs(one - other)
    return max(blur, distance) if distance <= blur + tol else None


def repeated(sample: Sample) -> Finding | None:
    layout = sample.layout
    if layout is None:
        return None
    for side in (LHS, RHS):
        values = {pair[side] for pair in sample.background}
        # A reference of one value, with noise around it, is the most ordinary failure there is.
        if len(values) == 1 and (side == RHS or sample.mismatch.producer == "tensorflow" or 0 in values):
            continue
        found = [(axis, steps) for axis in _long_axes(layout) if (steps := _constant(sample, layout, side, axis))]
        if found:
            axes = ("axis " if len(found) == 1 else "axes ") + " and ".join(str(axis) for axis, _ in found)
            steps = found[0][1]
            index = sample.mismatch.cells.index
            first, second = steps[0]
            own, other = ({row: sample.shown(each, row) for row in steps[0]} for each in (side, 1 - side))
            return Finding(
                "repeated",
                f"{sample.labels[side]} is constant along {axes} in all {len(steps):,} neighbouring pairs checked, and "
                f"{sample.labels[1 - side]} is not ({own[first]} at both {bracketed(index[first] or ())} and "
                f"{bracketed(index[second] or ())}, against {other[first]} and {other[second]}).",
            )
    return None


def _constant(sample: Sample, layout: Layout, side: int, axis: int) -> list[tuple[int, int]] | None:
    """Return the rows of neighbours along an axis, the most telling first, if only this side never changes."""
    stride, size = layout.stride(axis), layout.shape[axis]
    steps: list[tuple[float, int, int]] = []
    sizes = []
    for pair in sample.background:
        position = layout.position_of(pair.row)
        row = None if position is None or position // stride % size == size - 1 else layout.row_at(position + stride)
        own, other = sample.value(side, row), sample.value(1 - side, row)
        if row is None or own is None or other is None:
            continue
        if own != pair[side] and _gap(sample, own, pair[side], 0.0) is None:
            return None
        steps.append((abs(other - pair[1 - side]), pair.row, row))
        sizes.append(own)
    if not steps:
        return None
    middle = sum(sizes) / len(sizes)
    spread = median(abs(value - middle) for value in sizes) or abs(middle)
    # Along a long ramp each step is small, so the steps of a whole line are taken together.
    changes = sorted(step[0] for step in steps)
    reach = max(changes[len(changes) // 2], changes[len(changes) // 4] * _drift(sample, steps, side, size))
    if reach < SUBSTANTIAL * spread:
        return None
    usual = sample.coincidence(1 - side)
    chances = (_chance(sample, sample.blur(own), step[0], usual) for step, own in zip(steps, sizes, strict=True))
    if not is_unlikely(chances, tries=2 * len(layout.shape)):
        return None
    return [step[1:] for step in sorted(steps, key=lambda step: (not step[0], step[1]))]


def _drift(sample: Sample, steps: list[tuple[float, int, int]], side: int, size: int) -> int:
    """Return the steps in a line if the other side only rises or only falls along it, as noise does not; else 1."""
    rises = {
        (sample.value(1 - side, second) or 0).real > (sample.value(1 - side, first) or 0).real
        for _, first, second in steps
    }
    return size - 1 if len(rises) == 1 and is_unlikely([0.5] * len(steps), tries=2) else 1


def _relation(sample: Sample, layout: Layout, source: Source, tries: int) -> list[tuple[Pair, int]] | None:
    """Return the wrong cells and their rows in rhs, if every printed cell follows `source` beyond chance."""

    def follows(pairs: list[Pair]) -> list[tuple[Pair, int, float]] | None:
        matched = []
        for pair in pairs:
            position = layout.position_of(pair.row)
            origin = None if position is None else source(position)
            row = None if origin is None else layout.row_at(origin)
            if row is None or (value := sample.value(RHS, row)) is None:
                continue
            gap = _gap(sample, pair.lhs, value, sample.tolerance(row, pair.lhs, value) or 0.0)
            if gap is None:
                return None
            matched.append((pair, row, gap))
        return matched

    wrong = follows(sample.pairs)
    if not wrong or len(wrong) < LEAST_COVERED * len(sample.pairs) or follows(sample.background) is None:
        return None
    usual = sample.coincidence(RHS)
    chances = (_chance(sample, gap, pair.error, usual) for pair, _, gap in wrong)
    # One match alone may be a copied element rather than a rule.
    return [match[:2] for match in wrong] if len(wrong) > 1 and is_unlikely(chances, tries) else None


def _evidence(sample: Sample, matched: list[tuple[Pair, int]]) -> str:
    pair, row = matched[0]
    lhs, rhs = (
        f"{sample.labels[side]}{bracketed(sample.mismatch.cells.index[at] or ())}"
        for side, at in enumerate((pair.row, row))
    )
    return f"in {sample.scope(len(matched))} ({lhs} is {sample.shown(LHS, pair.row)}, as is {rhs})"


def shifted(sample: Sample) -> Finding | None:
    layout = sample.layout
    if layout is None:
        return None
    axes = _long_axes(layout)
    reach = {axis: min(MAX_SHIFT, layout.shape[axis] // 2) for axis in axes}
    for distance in range(1, max(reach.values(), default=0) + 1):
        # A short shift is tried before the long ones, so it has fewer rivals to allow for.
        tries = 2 * distance * distance * len(axes)
        for axis, by in ((axis, by) for axis in axes if distance <= reach[axis] for by in (distance, -distance)):
            matched = _relation(sample, layout, _shift(layout, axis, by, wrap=False), tries)
            around = None
            if sample.mismatch.shape is not None:
                around = _relation(sample, layout, _shift(layout, axis, by, wrap=True), tries)
            wraps = around is not None and len(around) > len(matched or ())
            if best := around if wraps else matched:
                lhs, rhs = sample.labels
                way = f"{distance} towards {'higher' if by > 0 else 'lower'} indices along axis {axis}"
                how = ", wrapping around," if wraps else ""
                return Finding("shifted", f"{lhs} is {rhs} moved {way}{how} {_evidence(sample, best)}.")
    return None


def _shift(layout: Layout, axis: int, by: int, *, wrap: bool) -> Source:
    stride, size = layout.stride(axis), layout.shape[axis]

    def source(position: int) -> int | None:
        own = position // stride % size
        return position + ((own - by) % size - own) * stride if wrap or 0 <= own - by < size else None

    return source


def rearranged(sample: Sample) -> Finding | None:
    layout = sample.layout
    if layout is None or sample.mismatch.shape is None:
        return None
    candidates = list(_rearrangements(layout))
    for how, source in candidates:
        if matched := _relation(sample, layout, source, len(candidates)):
            return Finding(
                "permuted", f"{sample.labels[LHS]} is {sample.labels[RHS]} {how} {_evidence(sample, matched)}."
            )
    return None


def _rearrangements(layout: Layout) -> Iterator[tuple[str, Source]]:
    shape, axes = layout.shape, _long_axes(layout)
    orders = [{first: second, second: first} for first, second in combinations(axes, 2)]
    if len(axes) <= MAX_REORDERED_AXES:
        moves = ({at: axis for at, axis in zip(axes, order, strict=True) if at != axis} for order in permutations(axes))
        orders += [move for move in moves if len(move) > 2]
    for move in orders:
        order = tuple(move.get(axis, axis) for axis in range(len(shape)))
        how = (
            f"axes {min(move)} and {max(move)} swapped"
            if len(move) == 2
            else f"its axes in the order {bracketed(order)}"
        )
        moved = tuple(shape[axis] for axis in order)
        back = tuple(order.index(axis) for axis in range(len(shape)))
        if moved == shape:
            yield f"with {how}", _transposed(shape, shape, back)
        else:
            yield f"with {how} and then reshaped to {bracketed(shape)},", _transposed(moved, shape, back)
            yield f"reshaped to {bracketed(moved)} and transposed back,", _transposed(shape, moved, order)
    for axis in axes:
        yield f"reversed along axis {axis}", _reversed(layout.stride(axis), shape[axis])


def _transposed(shape: Index, origin: Index, order: Index) -> Source:
    def source(position: int) -> int:
        index = index_at(position, shape)
        return flat_position(tuple(index[axis] for axis in order), origin)

    return source


def _reversed(stride: int, size: int) -> Source:
    return lambda position: position + (size - 1 - 2 * (position // stride % size)) * stride

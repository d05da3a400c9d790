"""The finding that both sides hold the same values, in an order that follows no simple rule."""

from itertools import groupby

from explorer.analysis.findings.sample import SAMPLED, Sample, is_unlikely
from explorer.model.arrays import np, quietly
from explorer.model.mismatch import Finding, Number

PROBES = 200
"""Values whose occurrences are counted when there are too many cells to sort."""
REPRINTED = 10
"""Values that numpy's listed rows may give with other digits than its arrays: five on each side."""
SLIGHT = 0.05
"""The share of the values' spread below which errors look like noise."""


def permuted(sample: Sample) -> Finding | None:
    if not sample.mismatch.complete or sample.wrong < 2:
        return None
    lhs, rhs = sample.labels
    if sample.wrong > SAMPLED:
        equal = _equally_common(sample)
        if equal is None:
            return None
        evidence = f"{equal:,} values sampled from the {sample.wrong:,} wrong elements occur equally often in both"
        return Finding("permuted", f"{lhs} seems to hold the values of {rhs} in another order: {evidence}.")
    if len(sample.pairs) < sample.wrong or not _sort_alike(sample):
        return None
    return Finding("permuted", f"{lhs} holds the values of {rhs} in another order, in {sample.scope(sample.wrong)}.")


def _key(value: Number) -> tuple[float, float]:
    return value.real, value.imag


def _sort_alike(sample: Sample) -> bool:
    left = sorted((pair.lhs for pair in sample.pairs), key=_key)
    right = sorted(sample.pairs, key=lambda pair: _key(pair.rhs))
    gaps = [abs(value - pair.rhs) for value, pair in zip(left, right, strict=True)]
    if any(gap > 2 * sample.blur(pair.rhs) + pair.tol for gap, pair in zip(gaps, right, strict=True)):
        return False
    # Any two large samples of one distribution sort alike. A match counts only as far as it is closer than
    # the values lie together.
    groups = [
        (value, max(gap for gap, _ in members), len(members))
        for value, group in groupby(zip(gaps, right, strict=True), key=lambda item: item[1].rhs)
        if (members := list(group))
    ]
    if len(groups) < 2:
        return False
    typical_error = sorted(pair.error for pair in right)[len(right) // 2]
    typical_gap = sorted(gaps)[len(gaps) * 3 // 4]
    chances = []
    for at, (value, gap, count) in enumerate(groups):
        neighbours = (groups[near][0] for near in (at - 1, at + 1) if 0 <= near < len(groups))
        spacing = min(typical_error, *(abs(value - neighbour) for neighbour in neighbours)) or sample.step
        width = max(sample.step, 2 * sample.blur(value), 8 * max(gap, typical_gap))
        # With values on a coarse grid, it is the equal counts that are a coincidence.
        chances.append(min(1.0 if gap else 0.5 / count**0.25, width / spacing))
    return is_unlikely(sorted(chances)[1:] if len(groups) > 2 else chances[:1])


@quietly
def _equally_common(sample: Sample) -> int | None:
    """Return how many probed values occur equally often on both sides, if they all do but for reprinted ones."""
    if not sample.pairs or not _may_sum_alike(sample):
        return None
    probes = np.unique([value for pair in sample.pairs[:: len(sample.pairs) // PROBES + 1] for value in pair[:2]])
    surplus = np.zeros(len(probes), np.int64)
    for cells in sample.elements.batches():
        for values, sign in ((cells.lhs, 1), (cells.rhs, -1)):
            ordered = np.sort(values).astype(probes.dtype)
            surplus += sign * (ordered.searchsorted(probes, "right") - ordered.searchsorted(probes))
    unequal = int(np.count_nonzero(surplus))
    equal = len(probes) - unequal
    if abs(surplus).sum() > REPRINTED or unequal * 10 > equal:
        return None
    return equal if is_unlikely([0.5] * equal) else None


def _may_sum_alike(sample: Sample) -> bool:
    """Rule most arrays out before any is sorted: errors that are slight beside the values, or that do not cancel."""
    values = np.array([pair.rhs for pair in sample.pairs])
    errors = np.array([pair.error for pair in sample.pairs], float)
    if sample.mismatch.cells.stored and np.median(errors) < SLIGHT * np.median(abs(values - values.mean())):
        return False
    net = 0j
    for cells in sample.elements.batches():
        net += np.subtract(cells.lhs, cells.rhs, dtype=np.result_type(cells.lhs, cells.rhs, float)).sum()
    return not abs(net) > REPRINTED * errors.mean()

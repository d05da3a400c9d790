"""Names the pattern in a mismatch, where the printed values support one and chance would not."""

from explorer.analysis.findings import arithmetic, direction, extremes, location, order, structure, tail
from explorer.analysis.findings.sample import Sample
from explorer.model.mismatch import Finding, Mismatch

__all__ = ["findings"]

# Each of these explains the values by itself, and the more specific comes first: a side of zeros is also scaled
# and repeated, and a rotated one is also permuted.
_EXPLANATIONS = (
    arithmetic.zeros,
    arithmetic.scaled_or_offset,
    structure.repeated,
    structure.shifted,
    structure.rearranged,
    order.permuted,
)


def findings(mismatch: Mismatch) -> list[Finding]:
    """Return at most one explanation of the values, with what else holds: where they are wrong, and by how much."""
    sample = Sample(mismatch)
    if mismatch.rule == "finite":  # One array alone has only the places of its NaNs to tell of.
        return list(filter(None, [location.localized(sample)]))
    explanation = (
        next(filter(None, (explain(sample) for explain in _EXPLANATIONS)), None) if sample.errors_show else None
    )
    wraps = direction.wraparound(sample)
    # Any explanation says more than the side that the errors are on.
    one_sided = direction.one_sided(sample) if sample.errors_show and not (explanation or wraps) else None
    places = tail.tail(sample), location.localized(sample)
    found = (extremes.nonfinite(sample), wraps, explanation, one_sided, *places, extremes.marginal(sample))
    return [finding for finding in found if finding]

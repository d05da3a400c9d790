"""Makes one table of the scalar checks that a loop failed, such as EXPECT_NEAR over a vector."""

from dataclasses import replace

from explorer.model.mismatch import WRONG, Cells, Mismatch
from explorer.model.numbers import magnitude


def join_loops(mismatches: list[Mismatch], *, ended: bool = True) -> list[Mismatch]:
    """Return the mismatches with each set of scalar checks on the same two expressions as one, in the first's place."""
    checks: dict[object, list[Mismatch]] = {}
    for number, mismatch in enumerate(mismatches):
        scalar = mismatch.producer == "gtest" and mismatch.shape == () and len(mismatch.cells) == 1
        checks.setdefault((mismatch.lhs_label, mismatch.rhs_label) if scalar else number, []).append(mismatch)
    return [same[0] if len(same) == 1 else _joined(same, ended) for same in checks.values()]


def _joined(checks: list[Mismatch], ended: bool) -> Mismatch:
    count, one_bound = len(checks), all(check.atol == checks[0].atol for check in checks)
    cells = Cells(
        [None] * count,
        [check.cells.lhs[0] for check in checks],
        [check.cells.rhs[0] for check in checks],
        bytes([WRONG]) * count,
        None if one_bound else [None if check.atol is None else repr(check.atol) for check in checks],
    )
    return replace(
        checks[0],
        shape=None,
        mismatched=count if ended else None,
        complete=ended,
        atol=checks[0].atol if one_bound else None,
        max_abs=max((check.max_abs or 0 for check in checks), key=magnitude) if ended else None,
        cells=cells,
        notes=(f"These are {'the first ' * (not ended)}{count:,} failed checks of the same two expressions.",),
    )

"""Builds mismatch records without going through a parser."""

from itertools import product

from explorer.model.mismatch import PASSED, WRONG, Cells, Mismatch
from explorer.model.numbers import parse_number, tolerance


def sparse(rows, **fields):
    """Return a mismatch of (index, lhs, rhs) rows, wrong unless a state follows."""
    index, lhs, rhs, state = zip(*((*row, WRONG)[:4] for row in rows), strict=True) if rows else ((),) * 4
    defaults = {"producer": "numpy", "rule": "sum", "lhs_label": "lhs", "rhs_label": "rhs", "rtol": 0.0, "atol": 0.1}
    defaults |= {"mismatched": state.count(WRONG), "complete": True}
    return Mismatch(cells=Cells(index, lhs, rhs, bytes(state), fields.pop("tol", None)), **defaults | fields)


def full(shape, lhs, rhs, *, rule="sum", rtol=0.0, atol=0.1, **fields):
    """Return a mismatch of two whole arrays, given flat."""
    rows = []
    for index, one, other in zip(product(*map(range, shape)), map(str, lhs), map(str, rhs), strict=True):
        left, right = parse_number(one), parse_number(other)
        passed = one == other or abs(left - right) <= tolerance(rule, rtol, atol, left, right) < float("inf")
        rows.append((index, one, other, PASSED if passed else WRONG))
    return sparse(rows, shape=shape, total=len(rows), rule=rule, rtol=rtol, atol=atol, **fields)

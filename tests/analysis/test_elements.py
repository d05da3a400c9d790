import math
import random
from dataclasses import replace

import pytest

from explorer.analysis.elements import SORT_KEYS, elements
from explorer.model.mismatch import WRONG
from explorer.model.numbers import tolerance
from tests.analysis.mismatch_records import full, sparse


def indices(mismatch):
    return [element.index for element in elements(mismatch).wrong]


def test_worst_is_by_times_over_tolerance_then_difference_then_index():
    assert indices(full((4,), [150, 3, 3, 1], [100, 1, 1, 1], rtol=0.1, atol=0.0)) == [(1,), (2,), (0,)]
    assert indices(full((3,), [2, 9, 2], [1, 1, 1], rule="exact")) == [(1,), (0,), (2,)]


def test_the_printed_tolerance_wins():
    found = elements(sparse([((0,), "3", "1"), ((1,), "2", "1")], tol=["1", "0.25"]))
    assert [(one.index, one.tol, one.ratio) for one in found.wrong] == [((1,), 0.25, 4.0), ((0,), 1.0, 2.0)]


def test_nan_and_inf_are_worst_and_unprinted_values_last():
    rows = [((0,), None, None), ((1,), "5", "1"), ((2,), "nan", "1"), ((3,), "1", "inf")]
    nan, inf, finite, unprinted = elements(sparse(rows, rtol=0.1)).wrong
    assert math.isnan(nan.dif) and inf.ratio == math.inf and finite.dif == 4
    assert (unprinted.index, unprinted.dif, unprinted.ratio) == ((0,), None, None)


def test_integers_stay_exact_and_other_values_are_kept():
    rows = [((0,), str(2**63 + 1), str(2**63)), ((1,), "1+2j", "4+6j"), (None, "'a'", "'b'"), ((3,), "9" * 400, "0.5")]
    found = {one.index: one for one in elements(sparse(rows, rule="exact")).wrong}
    assert found[0,].dif == 1 and found[1,].dif == 5 and found[3,].dif == math.inf
    assert (found[None].lhs_text, found[None].lhs, found[None].dif) == ("'a'", None, None)
    assert list(elements(sparse(rows[:1], rule="exact")).sample().difs) == [1]


@pytest.mark.parametrize("rule", ["sum", "sum_lhs", "either", "absolute", "below", "exact", "less", "unknown"])
@pytest.mark.parametrize(("rtol", "atol"), [(0.01, 0.5), (0.01, 0.0), (None, 0.5), (0.01, None), (None, None)])
@pytest.mark.parametrize("more", [["1e-05", "3."], ["nan", "inf", "-inf", "1.e-3"], ["1,2"]])
def test_the_columns_agree_with_plain_arithmetic(rule, rtol, atol, more):
    values = ["0.", "1.5", "-2", "1e30", str(2**60 + 1), str(2**60), str(2**70), *more]
    rows = [((n,), a, b) for n, (a, b) in enumerate((a, b) for a in values for b in values)]
    mismatch = sparse(rows, rule=rule, rtol=rtol, atol=atol)
    for one in elements(mismatch).wrong:
        if one.lhs is None or one.rhs is None:
            assert (one.dif, one.tol, one.ratio) == (None, None, None)
            continue
        assert one.tol == pytest.approx(tolerance(rule, rtol, atol, one.lhs, one.rhs))
        same = one.lhs_text == one.rhs_text
        assert one.dif == pytest.approx(0 if same else abs(one.lhs - one.rhs), nan_ok=True)


def test_a_mismatch_of_several_slices_is_ranked_as_one():
    rng = random.Random(4)
    lhs = [rng.randrange(1, 9000) for _ in range(20_000)]
    found = elements(full((len(lhs),), lhs, [0] * len(lhs)))
    assert [one.index[0] for one in found.wrong] == sorted(range(len(lhs)), key=lambda at: -lhs[at])


def test_every_key_sorts_both_ways():
    found = elements(full((3,), [5, -7, 2], [1, 2, 0.5], rtol=0.01))
    for key in SORT_KEYS:
        assert list(found.ranking(key, descending=True)) == list(found.ranking(key, descending=False))[::-1]
    assert list(found.ranking("lhs", descending=False)) == [1, 2, 0]


@pytest.mark.parametrize("rank", range(9))
def test_any_rank(rank):
    count = 2**rank
    found = elements(full((2,) * rank, [0] * (count - 1) + [1], [0] * count))
    assert found.wrong[0].index == (1,) * rank
    assert found.states[found.layout.find((1,) * rank)] == WRONG


def test_a_huge_or_unknown_shape_costs_only_its_cells():
    mismatch = sparse([((3, 999_999), "1", "2"), ((7, 0), "1", "3")], shape=(10**6, 10**6))
    layout = elements(mismatch).layout
    assert (layout.whole, layout.find((7, 0)), layout.find((7, 1))) == (True, 1, None)
    layout = elements(replace(mismatch, shape=None)).layout
    assert (layout.whole, layout.extent) == (False, (8, 10**6))

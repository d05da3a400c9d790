import random

import pytest

from explorer.analysis.elements import elements
from explorer.analysis.heatmap import Heat, heat_map
from explorer.analysis.histogram import MAX_BINS, error_histogram, histograms
from explorer.model.mismatch import PASSED, UNDECIDED, Bar, Histogram
from tests.analysis.mismatch_records import full, sparse


def test_each_state_has_its_own_heat():
    rows = [((0,), "nan", "1"), ((1,), "1", "inf"), ((2,), "1", "1", PASSED), ((3,), None, None), ((4,), "3", "1")]
    known = [Heat.NAN, Heat.INF, Heat.WITHIN, Heat.WRONG, Heat.HIGHEST]
    assert list(heat_map(elements(sparse(rows, shape=(6,))), 5, 10).rows[0]) == [*known, Heat.UNPRINTED]
    partial = sparse([*rows, ((5,), "1", None, UNDECIDED)], shape=(7,), complete=False)
    assert list(heat_map(elements(partial), 5, 10).rows[0]) == [*known, Heat.UNKNOWN, Heat.UNKNOWN]


def test_a_block_shows_its_worst_cell_and_is_unknown_if_any_cell_is():
    lhs = [0] * 64
    lhs[9], lhs[10], lhs[63] = 1, 50, 2
    found = heat_map(elements(full((8, 8), lhs, [0] * 64)), 2, 2)
    assert (found.steps, found.worst) == ((4, 4), {(0, 0): 10, (1, 1): 63})
    assert found.rows[0][0] > found.rows[1][1] > found.rows[0][1] == Heat.WITHIN
    passing = [((at,), "1", "1", PASSED) for at in range(3)]
    assert list(heat_map(elements(sparse(passing, shape=(4,), complete=False)), 1, 2).rows[0]) == [
        Heat.WITHIN,
        Heat.UNKNOWN,
    ]


@pytest.mark.parametrize("axes", [(0, 1), (2, 0), (None, 1)])
@pytest.mark.parametrize("through", [None, (1, 2, 3)])
def test_dense_and_listed_cells_give_the_same_map(axes, through):
    rng = random.Random(2)
    dense = full((3, 4, 5), [rng.choice([0, 0, rng.uniform(1, 9)]) for _ in range(60)], [0] * 60)
    cells = dense.cells
    rows = list(zip(cells.index, cells.lhs, cells.rhs, cells.state, strict=True))
    one, other = (heat_map(elements(mismatch), 2, 3, axes, through) for mismatch in (dense, sparse(rows)))
    assert one.worst and (one.rows, one.worst) == (other.rows, other.worst)


def test_a_huge_shape_with_five_cells():
    rows = [((at * 2000, 5, at * 2000), "9", "1") for at in range(5)]
    found = heat_map(elements(sparse(rows, shape=(10**4,) * 3, complete=False)), 10, 10, (0, 2))
    assert sorted(found.worst) == [(at * 2, at * 2) for at in range(5)]
    assert b"".join(found.rows).count(Heat.UNKNOWN) == 95


def test_no_map_without_places():
    assert heat_map(elements(sparse([], shape=(3, 3))), 5, 5) is None
    assert heat_map(elements(sparse([(None, "1", "2")])), 5, 5) is None


@pytest.mark.parametrize("lhs", [[1, 1], [1, 1.1, 7, 0, "nan"], [0.2, 1e5, 1e300], [1e-320, 1.7e308]])
@pytest.mark.parametrize("rule", ["sum", "exact"])
def test_a_histogram_counts_every_element_once(lhs, rule):
    bars = error_histogram(elements(full((len(lhs),), lhs, [0] * len(lhs), rule=rule))).bars
    assert sum(bar.count for bar in bars) == len(lhs)
    assert len(bars) <= MAX_BINS + 3


def test_bins_are_round_and_a_printed_histogram_leads_when_cells_are_missing():
    printed = Histogram("Relative error", (Bar("< 1", 7),))
    rows = [((0,), "3", "0"), ((1,), "25", "0"), ((2,), "40", "0")]
    first, second = histograms(elements(sparse(rows, atol=1.0, complete=False, histograms=(printed,))))
    assert first == printed and "printed elements only" in second.title
    assert second.bars == (Bar("2 to 5", 1), Bar("5 to 10", 0), Bar("10 to 20", 0), Bar("20 to 50", 2))

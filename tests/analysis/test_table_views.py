import math

import pytest

from explorer.analysis import selection
from explorer.analysis.grouping import Order, group_rows, rolled_up
from explorer.analysis.selection import filtered_rows, sorted_rows
from tests.tables.loading import sample, values


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("", 22),
        ("POOL fail", 2),
        ("stride=2", 6),
        ("stride!=2 conv", 6),
        ("input_size>=56", 8),
        ('"last window"', 8),
        ("no=such", 0),
    ],
)
def test_filters(query, count):
    assert len(filtered_rows(sample("npu-results.csv"), query)) == count


def test_a_share_is_filtered_by_per_cent():
    assert filtered_rows(sample("layer-profile.json"), "share>10%") == [0, 1]


@pytest.mark.parametrize("run", [2, 1000])
def test_mixed_values_sort_with_the_missing_last(run, monkeypatch):
    monkeypatch.setattr(selection, "_RUN_ROWS", run)
    cells = [None, "b10", 3, math.nan, "b2", [1], -1.5, 3]
    assert sorted_rows(range(8), cells, False) == [6, 2, 7, 4, 1, 5, 0, 3]
    assert sorted_rows(range(8), cells, True) == [5, 1, 4, 2, 7, 6, 0, 3]


@pytest.mark.parametrize(("column", "first"), [("module", "/head"), ("op", "Conv+Relu"), ("type", "layer")])
def test_a_roll_up_counts_every_layer_once(column, first):
    table = sample("layer-profile.json")
    summary = rolled_up(table, table.column(column), range(len(table)), 2)
    assert values(summary, column)[0] == first
    assert (sum(values(summary, "count")), sum(values(summary, "share"))) == (23, pytest.approx(1))


def test_a_roll_up_of_results_counts_failures():
    table = sample("npu-results.csv")
    summary = rolled_up(table, table.column("is_signed"), range(len(table)), 2)
    assert [values(summary, name) for name in ("is_signed", "count", "failed")] == [[0, 1], [11, 11], [0, 5]]


def test_a_module_tree_orders_each_level_by_its_sums():
    table = sample("layer-profile.json")
    top = group_rows(table.column("module"), range(len(table)), Order(table.column("time"), True))
    assert [group.value for group in top[:3]] == ["/body", "/head", "/stem"]
    assert [group.value for group in top[0].children] == ["/body/stage0", "/body/stage1", "/body/stage2"]
    assert values(table, "name")[top[3]] == "/pool/GlobalAveragePool"

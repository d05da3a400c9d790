import random
from itertools import product

from explorer.analysis.parameters import NO_PASSES, Parameters, Tally, shared_facts


def split(names, fails):
    return [name for name, key in names.items() if fails(*key)], [
        name for name, key in names.items() if not fails(*key)
    ]


NAMES = {
    f"t.py::test_dot[{size}-{dtype}]": (size, dtype)
    for size, dtype in product((1, 2, 4, 8, 16, 32), ("f16", "f32", "f64"))
}


def test_without_passes_a_shared_value_proves_no_cause():
    failing = [
        f"{suite}.Op/size_{size}_stride_{stride}_signed_0"
        for suite, strides in (("Add", (1, 2)), ("Pool", (2,)))
        for size in (1, 2, 3)
        for stride in strides
    ]
    assert shared_facts(failing, ["Other.Op/signed_1"]) == [
        "all 9 have signed=0",
        "all 3 Pool have stride=2",
        NO_PASSES,
    ]


def test_the_value_that_separates_comes_first():
    failing, passing = split(NAMES, lambda size, dtype: dtype == "f16")
    assert shared_facts(failing, passing) == [
        "t.py::test_dot fails when param_2 = f16: 6 of 6 such cases, and none of the other 12"
    ]
    best = Parameters.of(failing, passing).separators()[0]
    assert (best.condition, best.inside, best.outside, best.score) == ("param_2=f16", Tally(6, 0), Tally(0, 12), 1)


def test_numbers_separate_by_a_threshold():
    assert shared_facts(*split(NAMES, lambda size, dtype: size >= 8)) == [
        "t.py::test_dot fails when param_1 > 4: 9 of 9 such cases, and none of the other 9"
    ]


def test_a_value_that_the_passes_share_too_is_not_reported():
    assert shared_facts(["S.a/n_1", "S.b/n_1"], ["S.c/n_1"]) == []


def test_positions_of_different_functions_are_not_compared():
    assert shared_facts(["t.py::test_a[1]", "t.py::test_b[1]"], []) == []


def test_random_failures_are_seldom_given_a_separator():
    rng = random.Random(1)
    runs = [Parameters.of(*split(NAMES, lambda *_: rng.random() < 0.4)).separators() for _ in range(300)]
    assert sum(any(found.beyond_chance for found in run) for run in runs) <= 15


def test_a_grid_counts_each_pair():
    grid = Parameters.of(*split(NAMES, lambda size, dtype: size == 2 and dtype == "f32")).grid("param_1", "param_2")
    assert (len(grid), grid[2, "f32"], grid[2, "f16"]) == (18, Tally(1, 0), Tally(0, 1))

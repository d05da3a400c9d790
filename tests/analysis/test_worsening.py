import math

import numpy as np
import pytest

from explorer.analysis.worsening import got_worse, largest_error
from explorer.evidence.mismatches import read_mismatches
from tests.evidence.printers import numpy_default


def failing(value):
    return read_mismatches(numpy_default(np.array([0.5, value]), np.array([0.5, 1.0]), 0, 1e-3))


@pytest.mark.parametrize(
    ("old", "new", "worse"),
    [
        (1.0011, math.nan, True),
        (1.0011, math.inf, True),
        (1.25, 3.5, True),
        (1.25, 3.0, False),
        (9.0, 1.25, False),
        (math.nan, math.inf, False),
        (math.nan, 2.0, False),
    ],
)
def test_an_error_is_worse_when_it_grew_tenfold_or_turned_nonfinite(old, new, worse):
    assert got_worse(failing(old), failing(new)) is worse


def test_a_failure_without_numbers_has_no_error_and_is_never_worse():
    assert largest_error([]) is None
    assert not got_worse([], failing(math.nan)) and not got_worse(failing(2.0), [])


def test_the_error_of_a_failure_is_that_of_its_worst_mismatch():
    assert largest_error(failing(1.25) + failing(3.0)) == 2.0

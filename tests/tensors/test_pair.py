"""Stored arrays give the answers of printed ones, however few of their elements are held."""

import numpy as np
import pytest

from explorer.analysis import elements as elements_module
from explorer.analysis.contrast import contrast
from explorer.analysis.elements import Elements
from explorer.analysis.findings import findings
from explorer.analysis.heatmap import heat_map
from explorer.analysis.histogram import histograms
from explorer.analysis.limits import limits
from explorer.analysis.tolerance import try_tolerance
from explorer.tensors import pair
from explorer.workspace.tensors import Tensors
from tests.analysis.mismatch_records import full


@pytest.fixture(params=["all held", "few held"])
def stored(request, tmp_path, monkeypatch):
    if request.param == "few held":
        monkeypatch.setattr(pair, "BLOCK", 64)
        monkeypatch.setattr(pair, "PAGE", 16)
        monkeypatch.setattr(pair, "MAX_SAMPLED", 60)
        monkeypatch.setattr(elements_module, "MAX_LISTED", 20)

    def stored(lhs, rhs):
        np.savez(tmp_path / "new.npz", x=lhs)
        np.savez(tmp_path / "old.npz", x=rhs)
        return Tensors(str(tmp_path / "new.npz"), str(tmp_path / "old.npz"), rtol=0.01, atol=0.1).result(0).mismatch

    return stored


def noisy():
    rng = np.random.default_rng(2)
    rhs = rng.normal(size=(5, 12, 17))
    lhs = rhs + rng.normal(size=rhs.shape) * (rng.random(rhs.shape) < 0.4)
    lhs[1:3], lhs[4, 4, 4] = rhs[1:3], np.nan
    return lhs, rhs


def test_stored_and_printed_arrays_agree(stored):
    lhs, rhs = noisy()
    printed = Elements(full(rhs.shape, lhs.ravel(), rhs.ravel(), rtol=0.01, dtype="float64"))
    found = Elements(stored(lhs, rhs))
    assert repr(found.wrong[:20]) == repr(printed.wrong[:20])
    assert histograms(found) == histograms(printed)
    assert try_tolerance(found, 0.2, 0.05) == try_tolerance(printed, 0.2, 0.05)
    assert limits(found).atol == pytest.approx(limits(printed).atol)
    for options in ({}, {"through": (3, 0, 0)}, {"axes": (0, 2), "window": (range(2, 5), range(4, 12))}):
        assert heat_map(found, 4, 4, **options) == heat_map(printed, 4, 4, **options)
    for position in range(0, rhs.size, 7):
        assert repr(found.at(position)) == repr(printed.at(position))
        assert [found.next_wrong(position, way) for way in (1, -1)] == [
            printed.next_wrong(position, way) for way in (1, -1)
        ]


def test_a_window_of_the_map_holds_only_its_own_cells(stored):
    rhs = np.zeros((40, 40))
    lhs = rhs.copy()
    lhs[:10], lhs[21, 33] = 1, 5
    drawn = heat_map(Elements(stored(lhs, rhs)), 10, 10, window=(range(20, 30), range(30, 40)))
    assert (drawn.steps, drawn.worst, drawn.block((21, 33))) == ((1, 1), {(1, 3): 21 * 40 + 33}, (1, 3))


@pytest.mark.parametrize(
    ("kind", "fault"),
    [
        ("scaled", lambda rhs: 2 * rhs),
        ("shifted", lambda rhs: np.roll(rhs, 1, 1)),
        ("permuted", lambda rhs: rhs.T),
        ("localized", lambda rhs: rhs + (np.arange(30) % 4 == 1) * np.random.default_rng(0).uniform(-9, 9, rhs.shape)),
    ],
)
def test_patterns_are_named(stored, kind, fault):
    rhs = np.random.default_rng(3).uniform(1, 9, (30, 30))
    assert kind in {finding.kind for finding in findings(stored(fault(rhs), rhs))}


def test_one_wrong_element_outside_the_sample_unsays_a_location(stored):
    rhs = np.ones((300, 10))
    lhs = rhs + (np.arange(10) == 3)
    lhs[150, 9] = lhs[151, 0] = 5
    assert all("at index 3" not in finding.text for finding in findings(stored(lhs, rhs)))


def test_two_attempts_are_contrasted_by_their_wrong_elements(stored):
    rhs = np.zeros(500)
    one, other = (stored(rhs + (np.arange(500) == at), rhs) for at in (3, 400))
    assert [row[0] for row in contrast(one, other).listed] == [(3,), (400,)]

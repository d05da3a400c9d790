import numpy as np
import pytest

from explorer.analysis.findings import findings
from explorer.evidence.mismatches import read_mismatches
from tests.analysis import planted
from tests.evidence import printers
from tests.support import reference

RHS = np.random.default_rng(0).uniform(1, 9, (6, 6))
LARGE = np.random.default_rng(0).uniform(1, 9, (100, 60))
NOISE = np.random.default_rng(1).normal(size=LARGE.shape)


def of_text(text):
    (mismatch,) = read_mismatches(text)
    return {finding.kind: finding.text for finding in findings(mismatch)}


def found(lhs, rhs=RHS, printer=printers.numpy_whole, rtol=1e-4):
    return of_text(printer(lhs, rhs, rtol, 0))


@pytest.mark.parametrize(
    ("lhs", "kind", "words"),
    [
        (
            np.where(np.arange(36).reshape(6, 6) == 15, np.nan, RHS),
            "nonfinite",
            "ACTUAL is NaN or inf where DESIRED is finite",
        ),
        (np.where(RHS > 6, 0, RHS), "zeros", "ACTUAL is zero in all"),
        (RHS * 0.125, "scaled", "ACTUAL is 0.125 times DESIRED in all 36 wrong elements"),
        (-RHS, "scaled", "sign flipped"),
        (RHS * 1j, "scaled", "(0+1j) times"),
        (RHS - 2.5, "offset", "ACTUAL is DESIRED minus 2.5"),
        (RHS.T, "permuted", "axes 0 and 1 swapped"),
        (RHS[:, ::-1], "permuted", "reversed along axis 1"),
        (np.sort(RHS, axis=None).reshape(6, 6), "permuted", "in another order"),
        (np.roll(RHS, -2, 1), "shifted", "2 towards lower indices along axis 1, wrapping around"),
        (np.repeat(RHS[:1], 6, 0), "repeated", "ACTUAL is constant along axis 0"),
        (RHS + NOISE[:6, :6] * (np.arange(6) == 5), "localized", "at index 5, the last, of axis 1"),
        (RHS * (1 + 1e-4 * NOISE[:6, :6].clip(-2.45, 2.45)), "marginal", "within 2.5 times the tolerance"),
    ],
)
def test_each_kind_alone_with_its_sentence(lhs, kind, words):
    result = found(lhs)
    assert list(result) == [kind]
    assert words in result[kind]


@pytest.mark.parametrize(
    ("lhs", "kind", "words"),
    [
        (np.where(NOISE > -1, np.inf, LARGE), "nonfinite", f"all {(NOISE > -1).sum():,} wrong"),
        (LARGE * 2, "scaled", "the 2,000 checked of 6,000"),
        (np.sort(LARGE, axis=None).reshape(LARGE.shape), "permuted", "equally often"),
        (LARGE + NOISE * (np.arange(60) % 2), "localized", "1 + 2k of axis 1"),
        (LARGE * (1 + 1e-4 * NOISE.clip(-2.95, 2.95)) * (1 + 9e-5 * np.sign(NOISE)), "marginal", "within 3.9 times"),
    ],
)
def test_more_wrong_elements_than_are_sampled(lhs, kind, words):
    assert words in found(lhs, LARGE)[kind]


def test_one_element_outside_the_sample_stops_a_claim_about_all():
    lhs = LARGE * (1 + 2e-4 * np.sign(NOISE) * (np.arange(60) < 44))
    assert set(found(lhs, LARGE)) == {"marginal", "localized"}
    for row in range(0, 100, 20):
        spoiled = lhs.copy()
        spoiled[row, 59] = 100
        assert found(spoiled, LARGE) == {}


def test_a_layout_mix_up_is_named():
    rhs = LARGE.ravel()[:120].reshape(2, 3, 4, 5)
    assert "in the order [0,2,3,1]" in found(rhs.transpose(0, 2, 3, 1).reshape(rhs.shape), rhs)["permuted"]


def test_partial_data_is_called_partial():
    assert "the 5 printed of 6,000" in found(LARGE * 3, LARGE, printers.xla)["scaled"]
    lhs = LARGE + (np.arange(100) >= 70)[:, None] * NOISE
    assert "indices 70 to 99 of axis 0" in found(lhs, LARGE, printers.tensorflow)["localized"]


@pytest.mark.parametrize(
    ("lhs", "rhs"),
    [
        (np.array([1.0, 4.0]), np.array([1.0, 2.0])),
        (np.array([3, 0, 6, 7]), np.array([3, 0, 7, 6])),
        (np.full((4, 4), 2.0), np.ones((4, 4))),
        (NOISE * 1e-3, np.zeros_like(NOISE)),
        (NOISE * 1e-2 + np.arange(60), np.zeros_like(NOISE) + np.arange(60)),
        (LARGE[::-1] + NOISE * 0.05, LARGE[:, ::-1]),
    ],
    ids=["one element", "small integers", "one pair repeated", "residuals", "broadcast reference", "alike"],
)
def test_silence_where_chance_would_do(lhs, rhs):
    assert found(lhs, rhs, rtol=1e-6) == {}


def test_the_worst_rows_of_noise_are_not_a_factor():
    rhs = np.ones((300, 300), np.float32) + np.arange(300, dtype=np.float32)
    lhs = rhs * np.random.default_rng(0).uniform(1, 1.5, rhs.shape).astype(np.float32)
    assert found(lhs, rhs, printers.xla, 0.01) == {}


def test_figures_alone():
    text = "Tensor-likes are not close!\n\nMismatched elements: 3 / 10 (30.0%)\nGreatest absolute difference: {} at "
    text += "index (1,) (up to 0.01 allowed)\nGreatest relative difference: 9.0 at index (2,) (up to 0.001 allowed)\n"
    assert [list(of_text(text.format(worst))) for worst in ("0.02", "0.5", "nan")] == [["marginal"], [], ["nonfinite"]]


def test_an_infinite_tolerance_fits_nothing():
    text = printers.numpy_whole(RHS * 2, RHS, 0.5, 0).replace("rtol=0.5", "rtol=1e999")
    assert "offset" not in of_text(text)


def test_planted_faults_are_named_and_noise_is_not():
    table = planted.measure(360, planted.FULL_PRINTS)
    assert table["all faults"][0] >= 0.95 * 360
    assert table["noise"][0] <= 0.01 * 360


def test_reference_log():
    mismatches = read_mismatches(reference("002").read_text())
    claims = {(m.dtype, m.shape, finding.kind) for m in mismatches for finding in findings(m)}
    assert claims == {
        ("f32", (32, 2, 1, 1), "repeated"),
        ("f32", (2, 2, 1, 1), "repeated"),
        ("f16", (4, 256, 2, 2), "nonfinite"),
        ("f16", (1, 1, 1, 3), "nonfinite"),
    }


WIDE = np.random.default_rng(2).integers(-250, 250, 40)


@pytest.mark.parametrize(
    ("lhs", "rhs", "words"),
    [
        (
            WIDE.astype(np.int8),
            WIDE.clip(-128, 127).astype(np.int8),
            "ACTUAL wraps around where DESIRED saturates as int8",
        ),
        ((WIDE + 128).astype(np.uint8), (WIDE + 128).clip(0, 255).astype(np.uint8), "saturates as uint8"),
        (WIDE.astype(np.int8), WIDE, "it is DESIRED cut to int8"),
        (WIDE * 12345679, (WIDE * 12345679).astype(np.int32), "DESIRED wraps around: it is ACTUAL cut to int32"),
    ],
)
def test_integers_that_wrap_around(lhs, rhs, words):
    assert words in found(lhs, rhs, rtol=0)["wraparound"]


@pytest.mark.parametrize(
    ("lhs", "rhs"),
    [
        (WIDE.clip(-120, 120).astype(np.int8), WIDE.clip(-128, 127).astype(np.int8)),
        (WIDE[::-1].astype(np.int8), WIDE.astype(np.int8)),
        (np.where(WIDE > 0, 0, abs(WIDE)).astype(np.uint8), abs(WIDE).astype(np.uint8)),
        (np.zeros(4, int), np.array([256, 512, 1024, 2048])),
    ],
    ids=["clipped early", "unrelated", "lost output", "round numbers"],
)
def test_integers_that_do_not(lhs, rhs):
    assert "wraparound" not in found(lhs, rhs, rtol=0)


def test_errors_all_on_one_side():
    noise, signed = abs(NOISE[:6, :6]) + 0.1, RHS * np.sign(NOISE[:6, :6])
    assert "ACTUAL is above DESIRED in all 36" in found(RHS + noise)["one_sided"]
    assert "between DESIRED and zero" in found(np.trunc(signed), signed)["one_sided"]
    assert "one_sided" not in {*found(RHS + 2), *found(RHS + NOISE[:6, :6]), *found(RHS[0] + noise[0], RHS[0])}


@pytest.mark.parametrize(
    ("shape", "wrong", "words"),
    [
        ((100,), np.s_[96:], "the last 100 mod 16 = 4 of the array"),
        ((1000,), np.s_[960:], "the last 1,000 mod 64 = 40"),
        ((5, 37), np.s_[:, 32:], "the last 37 mod 16 = 5 along axis 1"),
        ((35, 8), np.s_[32:], "the last 35 mod 16 = 3 along axis 0"),
        ((10, 10), np.s_[9, 6:], "the last 100 mod 16 = 4 in flat order"),
        ((96,), np.s_[92:], None),
        ((100,), np.s_[90:], None),
        ((17,), np.s_[16:], None),
    ],
)
@pytest.mark.parametrize("printer", [printers.numpy_whole, printers.tensorflow])
def test_a_wrong_tail(shape, wrong, words, printer):
    rhs = LARGE.ravel()[: np.prod(shape)].reshape(shape)
    lhs = rhs.copy()
    lhs[wrong] += 1 + abs(NOISE.ravel()[: rhs.size].reshape(shape)[wrong])
    text = found(lhs, rhs, printer).get("tail")
    assert words in text if words else text is None

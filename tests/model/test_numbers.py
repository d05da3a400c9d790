import math

import numpy as np
import pytest

from explorer.model.arrays import nearest
from explorer.model.mismatch import Places, flat_position
from explorer.model.numbers import json_number, parse_number, resolution, shortened, tolerance


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1.", 1.0),
        ("1.e-12", 1e-12),
        ("-inf", -math.inf),
        ("18446744073709551615", 2**64 - 1),
        ("1.+2.j", 1 + 2j),
        ("(1-2.5j)", 1 - 2.5j),
        ("np.float32(1.5)", 1.5),
        ("Decimal('1.25')", 1.25),
        ("True", 1),
        ("'1.5'", None),
        ("j", None),
        ("", None),
        ("9" * 5000, None),
    ],
)
def test_parse_number(text, value):
    assert parse_number(text) == value
    assert type(parse_number(text)) is type(value)


def test_nan_with_a_payload():
    assert math.isnan(parse_number("-nan(0x400001)"))


@pytest.mark.parametrize(
    ("text", "half"), [("1.25", 0.005), ("3", 0.5), ("1.5e-3", 5e-5), ("np.float32(1.5)", 0.05), ("nan", 0)]
)
def test_resolution(text, half):
    assert resolution(text) == half


@pytest.mark.parametrize(
    ("rule", "allowed"),
    [("sum", 3), ("sum_lhs", 6), ("either", 2), ("absolute", 1), ("exact", 0), ("less", None), ("unknown", None)],
)
def test_each_rule_has_its_own_tolerance(rule, allowed):
    assert tolerance(rule, 0.5, 1, 10, -4) == allowed


def test_an_infinite_reference_excuses_nothing():
    assert tolerance("sum", 0.5, 1, 10, math.inf) == 1


def test_json_numbers():
    values = (math.nan, -math.inf, 1 - 2.5j, 2**70, 0.5)
    assert list(map(json_number, values)) == ["nan", "-inf", "1-2.5j", 2**70, 0.5]


def test_nearest_recovers_the_value_behind_a_short_print():
    assert nearest(np.array([0.663, 1e-7]), "float16").tolist() == [0.6630859375, 2.0**-23]
    assert nearest(np.array([1.414]), "bf16").tolist() == [1.4140625]


def test_places_are_row_major():
    places = Places((2, 3), range(5))
    assert list(places) == [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1)]
    assert (places[-1], list(places[3:4]), flat_position((1, 1), (2, 3))) == ((1, 1), [(1, 0)], 4)


@pytest.mark.parametrize(
    ("text", "other", "short"),
    [
        ("1.3931130170822144", "0.0", "1.393"),
        ("1.0000001192092896", "1.0", "1.00000012"),
        ("1.0000001192092896", None, "1.000"),
        ("-2.4999999999999998e-06", "1", "-2.500e-06"),
        ("51234.56789", "3", "51235."),
        ("0.123456789+1234.56789j", None, "0.1235+1235.j"),
        ("12345678901234567890", "1", "12345678901234567890"),
        ("0.25", "0.2500001", "0.25"),
        ("'v1.23456789'", None, "'v1.23456789'"),
    ],
)
def test_a_short_float_keeps_the_digits_that_differ(text, other, short):
    assert shortened(text, other) == short

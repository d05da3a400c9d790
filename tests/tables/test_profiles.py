import json

import pytest

from explorer.analysis.profile_diff import profile_changes
from explorer.errors import ExploreError
from explorer.tables.profile_table import read_layer_name
from tests.tables.loading import kind_of, sample, table_of, values

TIMES = {"/stem/Conv + /stem/Relu": 1.0, "/head/Gemm": 3.0}


def profile(times, key="mean"):
    return table_of(json.dumps({"layer_times": {name: {key: time} for name, time in times.items()}}))


@pytest.mark.parametrize(
    ("document", "unit"),
    [
        ([{"count": 2}, *({"name": n, "timeMs": 2 * t, "averageMs": t} for n, t in TIMES.items())], "ms"),
        ({"t_layers": {n: {"min": -1, "mean": t} for n, t in TIMES.items()}, "t_all": {"mean": 4}}, None),
        ({"run": {"ops": [{"op_name": n, "latency_us": t} for n, t in TIMES.items()]}}, "us"),
        ({"layer_times": {**TIMES, "Total": 4.0}, "unit": "cycles"}, "cycles"),
        ([{"layer": n, "avg_time": str(t)} for n, t in (*TIMES.items(), ("TOTAL", 4.0))], None),
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_profiles_of_any_harness_are_slowest_first_without_totals(document, unit, indent):
    table = table_of(json.dumps(document, indent=indent))
    assert values(table, "name") == ["/head/Gemm", "/stem/Conv + /stem/Relu"]
    assert (values(table, "time"), table.column("time").unit) == ([3, 1], unit)
    assert (values(table, "share"), values(table, "cumulative")) == ([0.75, 0.25], [0.75, 1])


def test_minus_one_is_not_measured_and_zero_is():
    table = profile({"/a/Conv": -1, "/b/Conv": 0, "/c/Conv": 2})
    assert (values(table, "time"), values(table, "share")) == ([2, 0, None], [1, 0, None])
    assert "Not measured: the time of 1 layer" in table.facts


def test_metadata_stays_on_top():
    assert sample("layer-profile.json").metadata == {"count": 200}


def test_statistics_of_weights_are_no_profile():
    assert kind_of('{"layers": {"conv1": {"mean": 0.1, "std": 1}, "conv2": {"mean": 0.2, "std": 1}}}') == "json"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("/a/b/Conv", ("layer", "Conv", "/a/b")),
        ("/a/b/Conv + /a/act/Relu_3", ("fused", "Conv+Relu", "/a/b")),
        ("PWN(PWN(/a/gate/Sigmoid), /a/Mul)", ("fused", "Sigmoid+Mul", "/a/gate")),
        ("Reformatting CopyNode for Input Tensor 0 to /a/Conv + /a/Relu", ("reformat", "Reformat", "/a")),
        ("{ForeignNode[/a/Cast.../b/Add]}", ("fused", "ForeignNode", "/a")),
        ("(Unnamed Layer* 3) [Shuffle]", ("layer", "Shuffle", None)),
        ("layer1.0.conv2", ("layer", "conv", "layer1.0")),
    ],
)
def test_layer_names(name, expected):
    assert read_layer_name(name)[:3] == expected


def test_changes_go_largest_first():
    old = profile({"/a/Conv": 2, "/b/Conv": 5, "/c/Conv": 1, "/e/Conv": -1})
    changes = profile_changes(old, profile({"/a/Conv": 6, "/b/Conv": 5, "/d/Conv": 3, "/e/Conv": 1}))
    assert list(zip(*(values(changes, name) for name in ("name", "change", "delta", "ratio")), strict=True)) == [
        ("/a/Conv", "changed", 4, 3),
        ("/d/Conv", "new", 3, None),
        ("/c/Conv", "gone", -1, None),
        ("/e/Conv", "changed", None, None),
        ("/b/Conv", "same", 0, 1),
    ]


def test_profiles_in_different_units_are_not_compared():
    with pytest.raises(ExploreError, match="in ms and the new one in us"):
        profile_changes(profile(TIMES, "mean_ms"), profile(TIMES, "mean_us"))


def test_trtexec_does_not_escape_names():
    text = '[\n { "count" : 1 }\n, { "name" : "a "b" \\c", "timeMs" : 2, "averageMs" : 2 }\n]'
    assert values(table_of(text), "name") == ['a "b" \\c']

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer.tables.names import MAX_PARAMETERS, parse_name, parse_names


@pytest.mark.parametrize(
    ("name", "suite", "parameters"),
    [
        ("Conv.Op/input_size_112_stride_2_padding_same_1", "Conv", {"input_size": 112, "stride": 2, "padding_same": 1}),
        ("A.B/scale_0.5_mode_reflect", "A", {"scale": 0.5, "mode": "reflect"}),
        ("X/Y.DoIt/dims_8x4x4_layout_3_0_1_2_out_f32", "X/Y", {"dims": "8x4x4", "layout": "3_0_1_2", "out": "f32"}),
        ("Sizes/TileTest.Divides/3", "Sizes/TileTest.Divides", {"param_1": 3}),
        ("AccumTest/1.HoldsSum", "AccumTest", {"type": 1}),
        ("ConvTest.testConv2D1x1Filter_data_format_NCHW", "ConvTest", {"data_format": "NCHW"}),
        ("a/b.py::test_x[16-float32]", "a/b.py::test_x", {"param_1": 16, "param_2": "float32"}),
        ("a.py::test_x[-1--2.5-1e-05]", "a.py::test_x", {"param_1": -1, "param_2": -2.5, "param_3": 1e-05}),
        ("a.py::test_x[007]", "a.py::test_x", {"param_1": "007"}),
        ("a.py::test_x[shape=f32[2,3]-axis=0]", "a.py", {"shape": "f32[2,3]", "axis": 0}),
        (
            "Lax.testDot_lhs_shape=f32[2,3]_rhs_shape=f32[3]_n=2",
            "Lax",
            {"lhs_shape": "f32[2,3]", "rhs_shape": "f32[3]", "n": 2},
        ),
        ("Scan.test_iota0 (2, 'a, b')", "Scan.test_iota", {"param_1": 2, "param_2": "a, b"}),
        ("test_conv_stride_2 (m.C) (i=3)", "m.C", {"stride": 2, "i": 3}),
        ("a.py::T::test_avg_ceil_cuda_float32", "a.py::T", {"device": "cuda", "dtype": "float32"}),
        ("a.py::test_conv_is_signed_1", "a.py", {"is_signed": 1}),
        ("a.py::test_batch_stats_3d", "a.py", {}),
        ("test_plain (m.C)", "m.C", {}),
        ("LOOM :: Fold/add-zero.mlir", "LOOM", {}),
    ],
)
def test_parameters_of_each_runner(name, suite, parameters):
    parsed = parse_name(name)
    assert (parsed.suite, parsed.parameters) == (suite, parameters)
    assert list(map(type, parsed.parameters.values())) == list(map(type, parameters.values()))


def test_columns_stay_aligned_and_bounded():
    parsed = parse_names(f"S.Op/key{number}_1" for number in range(100))
    assert len(parsed.parameters) == MAX_PARAMETERS
    assert parsed.parameters["key1"] == [None, 1, *[None] * 98]


PIECES = st.sampled_from([*"__/.[]-=(), ", "::", "_0", "_12", "_007", "_n", "_size", "_NCHW", "_f32", "test", "S.Op/n"])


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(PIECES, max_size=12).map("".join))
def test_parsing_by_pattern_changes_nothing(name):
    name = f"{name}_a_1_b_2"
    suites, cases, columns = parse_names([name])
    assert (suites[0], cases[0], {key: column[0] for key, column in columns.items()}) == parse_name(name)

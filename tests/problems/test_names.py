"""What a test's name and its report say of its subject and its parameters."""

import pytest

from explorer.analysis.cases import naming_of
from explorer.analysis.subjects import function_of, key_of, subject_of
from explorer.evidence.arguments import printed_arguments


@pytest.mark.parametrize(
    ("test", "subject"),
    [
        ("tests/test_kernels.py::test_softmax[1-13]", "softmax"),
        ("tests/test_softmax.py::test_matches_reference[4]", "softmax"),
        ("t.py::TestSoftmax::test_ragged_rows", "softmax"),
        ("t.py::test_log_softmax_large", "logsoftmax"),
        ("t.py::test_softmax_backward[2]", "softmaxgrad"),
        ("Shapes/Softmax.SumsToOne/3", "softmax"),
        ("SoftmaxTest/2.MaxIsSubtracted", "softmax"),
        ("Activations.Gelu", "gelu"),
        ("NormTest.LayerNorm", "layernorm"),
        ("test_layer_norm (tests.test_ops.KernelTest.test_layer_norm)", "layernorm"),
        ("Conv2DTest.testConv2D1x1Filter_data_format_NHWC", "conv2d"),
        ("Push.Op/rows_1_cols_3", "push"),
    ],
)
def test_the_subject(test, subject):
    assert key_of(subject_of(function_of(test)).name) == subject


def report(test, arguments):
    return printed_arguments(test, f"____ {test} ____\n\n{arguments}\n\n    @mark\n    def test(a = 1):\n>   x = 2\n")


@pytest.mark.parametrize(
    ("failing", "printed", "passing", "wanted"),
    [
        ("t[13-1]", "rows = 1, cols = 13", "t[8-2]", {"cols": 8, "rows": 2}),
        ("t[4--1]", "self = <T object at 0x7f>\nn = 4, axis = -1", "t[2--2]", {"n": 2, "axis": -2}),
        ("t[3-dtype1]", "n = 3, dtype = torch.float16", "t[4-dtype1]", {"n": 4, "dtype": "float16"}),
        ("t[3-dtype1]", "n = 3, dtype = torch.float16", "t[4-dtype0]", {"n": 4, "dtype": "dtype0"}),
        ("t[n16-k3]", "", "t[n32-k5]", {"n": 32, "k": 5}),
        ("t[16-f32]", "", "t[8-f16]", {"param_1": 8, "param_2": "f16"}),
        ("t[ragged]", "n = 17", "t[even]", {"param_1": "even"}),
        ("S.T/M4_N31", "", "S.T/M8_N2", {"M": 8, "N": 2}),
        ("S.T/F16", "", "S.T/F32", {"param_1": "F32"}),
        ("I/S.T/1", "", "I/S.T/0", {}),
    ],
)
def test_a_passing_case_takes_its_names_from_a_failing_one(failing, printed, passing, wanted):
    assert naming_of({failing: report(failing, printed)}, [passing]).parameters(passing, "") == wanted


@pytest.mark.parametrize(
    ("value", "wanted"),
    [
        ("17", {"param_1": 17}),
        ('(4, "same")', {"param_1": 4, "param_2": "same"}),
        ("{rows=4, cols=31}", {"rows": 4, "cols": 31}),
        ("8-byte object <01-00 00-00 02-00 00-00>", {}),
    ],
)
def test_what_googletest_prints_of_a_parameter(value, wanted):
    printed = printed_arguments("I/S.T/1", f"[  FAILED  ] I/S.T/1, where GetParam() = {value} (0 ms)\n")
    assert naming_of({"I/S.T/1": printed}, []).parameters("I/S.T/1", printed) == wanted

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
        ("ImageTest.test_blur13 (radius=1, channels=3)", "blur"),
        ("ImageTest.test_blur_k3_s2", "blur"),
        ("All/AllReduceTest.Sum/3", "allreduce"),
        ("t.py::test_small_reduce[2]", "reduce"),
        ("t.py::test_relu6[2]", "relu6"),
        ("a.test.js > gemm > rounds", "gemm"),
        ("blur.sh", "blur"),
        ("lumen:unit / blur", "blur"),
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
        ("T.test_conv_k3_s2", "", "T.test_conv_k5_s1", {"k": 5, "s": 1}),
        ("T.test_cast_float16_int8", "", "T.test_cast_float32_int8", {"dtype": "float32", "dtype_2": "int8"}),
        ("t[x86-64-32]", "n = 32, target = 'x86-64'", "t[arm-8]", {"target": "arm", "n": 8}),
    ],
)
def test_a_passing_case_takes_its_names_from_a_failing_one(failing, printed, passing, wanted):
    assert naming_of({failing: report(failing, printed)}, [passing]).parameters(passing, "") == wanted


@pytest.mark.parametrize("failing", range(4))
@pytest.mark.parametrize(
    "labels",
    [
        ["x86-64", "aarch64", "riscv64", "arm-v7-a"],
        ["cuda", "cuda-graph", "cpu", "no-graph"],
        ["gpt2-small", "gpt2-large", "bert-large", "bert-base"],
    ],
    ids=lambda labels: labels[0],
)
def test_a_value_may_hold_hyphens(labels, failing):
    grid = [{"opt": opt, "on": on, "n": n} for opt in ("O0", "O2") for on in labels for n in (-1, 8, 64)]
    cases = {f"t[{'-'.join(map(str, case.values()))}]": case for case in grid}
    reports = {
        test: report(test, ", ".join(f"{name} = {value!r}" for name, value in case.items()))
        for test, case in cases.items()
        if case["on"] == labels[failing] and case["n"] > 0
    }
    naming = naming_of(reports, cases.keys() - reports.keys())
    assert {test: naming.parameters(test, reports.get(test, "")) for test in cases} == cases


def test_an_id_of_its_own_does_not_join_the_values_of_the_others():
    naming = naming_of({"t[4-f32]": ""}, ["t[8-f16]", "t[empty]"])
    assert naming.parameters("t[8-f16]", "") == {"param_1": 8, "param_2": "f16"}


def test_a_typed_test_has_its_type_and_no_number():
    printed = printed_arguments("S/1.T", "[  FAILED  ] S/1.T, where TypeParam = unsigned char (0 ms)\n")
    naming = naming_of({"S/1.T": printed}, ["S/0.T"])
    assert naming.parameters("S/1.T", printed) == {"type": "unsigned char"}
    assert naming.parameters("S/0.T", "") == {"type": "type0"}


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


@pytest.mark.parametrize(("passing", "wanted"), [(["16", "64"], {"param_1": 16}), (["0", "1"], {})])
def test_a_case_that_is_named_for_its_value_gives_the_values_of_the_passes(passing, wanted):
    naming = naming_of({"I/S.T/2": "GetParam()=2"}, [f"I/S.T/{label}" for label in passing])
    assert naming.parameters(f"I/S.T/{passing[0]}", "") == wanted

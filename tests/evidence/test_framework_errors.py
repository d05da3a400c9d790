"""Errors whose reason comes after a stack or a long preamble of their framework's."""

import pytest

from explorer.analysis.frames import own_frame
from explorer.evidence.symptom import read_message, sketch
from explorer.evidence.traces import read_traces

HEAD = 'Traceback (most recent call last):\n  File "t.py", line 7, in test_a\n    f()\n'
LIBRARY = '  File "/v/site-packages/absl/app.py", line 410, in run\n\n' * 90


def node(reason, counter=8):
    return (
        f"{HEAD}tensorflow.errors.InvalidArgumentError: Graph execution error:\n\n"
        f'Detected at node Reshape defined at (most recent call last):\n{LIBRARY}  File "m.py", line 5, in f\n\n'
        f"{reason}\n\t [[{{{{node Reshape}}}}]] [Op:__inference_f_{counter}]\n"
    )


def autograph(reason):
    return (
        f'{HEAD}ValueError: in user code:\n\n    File "m.py", line 5, in f  *\n        return tf.matmul(x, x)\n\n'
        f"    ValueError: {reason}\n"
    )


@pytest.mark.parametrize("form", [str, lambda text: " ".join(text.split())], ids=["lines", "flat"])
@pytest.mark.parametrize(("error", "name"), [(node, "InvalidArgumentError"), (autograph, "ValueError")])
def test_a_graph_error_is_known_by_its_reason_and_its_place(form, error, name):
    text = form(error("Size must be non-negative"))
    assert sketch(text, "error").title.startswith(f"{name}: Size must be non-negative")
    assert read_message(text, "error").startswith(f"{name}: Size must be non-negative")
    frame = own_frame(read_traces(text))
    assert (frame.file, frame.line, frame.function) == ("m.py", 5, "f")


def test_the_number_of_a_traced_function_is_no_difference():
    assert sketch(node("Too long", 8), "error").digest == sketch(node("Too long", 44), "error").digest


@pytest.mark.parametrize(
    ("op", "place", "reason"),
    [
        ("MatMul", "matmul_helper.h:59 Compute", "MatMul dimension mismatch"),
        ("Reshape", "/src/reshape.h:91 ort::Helper::Helper(const ort::Shape&, bool)", "size == wanted was false"),
    ],
)
def test_an_onnx_runtime_error_is_known_by_its_op_and_reason(op, place, reason):
    status = f"[ONNXRuntimeError] : 1 : FAIL : Non-zero status code returned while running {op} node. Name:'n0'"
    text = f"{HEAD}onnxruntime.capi.Fail: {status} Status Message: {place} {reason}\n"
    assert sketch(text, "error").title == f"Fail: {op}: {reason}"

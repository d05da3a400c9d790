"""A pytest plugin that saves both sides of a failed array comparison, for `explore` to show.

    explore plugin > explore_plugin.py
    python -m pytest -p explore_plugin 2>&1 | tee recording/pytest.log
    explore recording

EXPLORE_RECORD_DIR names the folder (recording). EXPLORE_RECORD_LIMIT is the most megabytes that it may take (2000).
Each comparison becomes one safetensors file, which the failure's report then names.

It runs in the tests' own Python, so it imports only the standard library and pytest.
"""

from __future__ import annotations

import ast
import contextlib
import ctypes
import dis
import json
import linecache
import os
import re
import sys
import uuid
import zlib
from collections.abc import Generator
from types import FrameType, ModuleType, TracebackType
from typing import Any, NamedTuple

import pytest

FORMAT = "1"
FOLDER = os.path.abspath(os.path.join(os.environ.get("EXPLORE_RECORD_DIR") or "recording", "tensors"))
DEFAULT_LIMIT = 2000
_CODES = {"bool": "BOOL", "bfloat16": "BF16", "float8_e4m3fn": "F8_E4M3", "float8_e8m0fnu": "F8_E8M0"}
_PREFIXES = {"float8_": "F8_", "float": "F", "uint": "U", "int": "I", "complex": "C"}
_STORABLE = re.compile(r"BOOL|BF16|[IU](8|16|32|64)|F(16|32|64)|C(64|128)|F8_(E4M3|E5M2)(FNUZ)?|F8_E8M0")
_COMPARING = ("allclose", "array_equal", "equal")
# Calls that only convert or move an array, so that making them a second time changes nothing.
_CONVERSIONS = {
    *("cpu", "numpy", "detach", "float", "double", "half", "bfloat16", "to", "contiguous", "clone", "copy", "astype"),
    *("reshape", "view", "flatten", "ravel", "squeeze", "unsqueeze", "transpose", "permute", "t"),
    *("array", "asarray", "tensor", "as_tensor", "from_numpy", "zeros_like", "ones_like"),
}


class Comparison(NamedTuple):
    producer: str
    actual: Any
    expected: Any
    rule: str
    rtol: float | None = None
    atol: float | None = None
    equal_nan: bool = True
    labels: tuple[str, str] = ("actual", "expected")


class NotSaved(Exception):
    """Says why, in words that hold no full stop."""


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: Any, call: Any) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if not (report.failed and call.excinfo and isinstance(call.excinfo.value, AssertionError)):
        return
    try:
        comparison = _find(call.excinfo.value)
        name = _save(comparison, item.nodeid) if comparison else None
        line = name and f"saved both sides as {name}"
    except NotSaved as reason:
        line = f"The arrays were not saved: {reason}."
    except Exception as error:  # Saving must never fail a test.
        line = f"The arrays were not saved: {(getattr(error, 'strerror', None) or type(error).__name__)}."
    if line and hasattr(report.longrepr, "addsection"):
        report.longrepr.addsection("Captured tensors", f"explore: {line}")


def _find(error: BaseException | None) -> Comparison | None:
    """Return the comparison that raised an error, or else the one that caused it."""
    for _ in range(8):
        if error is None:
            break
        step, innermost = error.__traceback__, None
        while step:
            if found := _in_numpy(step.tb_frame) or _in_torch(step.tb_frame):
                return found
            innermost = innermost if "__unittest" in step.tb_frame.f_globals else step
            step = step.tb_next
        if innermost and (found := _in_assert(innermost)):
            return found
        error = error.__cause__ or error.__context__
    return None


def _in_numpy(frame: FrameType) -> Comparison | None:
    if not str(frame.f_globals.get("__name__")).startswith("numpy.testing"):
        return None
    function, names = frame.f_code.co_name, frame.f_locals
    sides = [names.get(new, names.get(old)) for new, old in (("actual", "x"), ("desired", "y"))]
    if function == "assert_allclose":
        return Comparison("numpy", sides[0], sides[1], "sum", names["rtol"], names["atol"], names["equal_nan"])
    if function == "assert_array_almost_equal":
        return Comparison("numpy", sides[0], sides[1], "below", None, 1.5 * 10.0 ** -names["decimal"])
    return Comparison("numpy", sides[0], sides[1], "exact") if function == "assert_array_equal" else None


def _in_torch(frame: FrameType) -> Comparison | None:
    if (frame.f_globals.get("__name__"), frame.f_code.co_name) != ("torch.testing._comparison", "assert_close"):
        return None
    names, torch = frame.f_locals, sys.modules["torch"]
    actual, expected = names["actual"], names["expected"]
    for key in names["error_metas"][0].id if names.get("error_metas") else ():  # the way into lists and mappings
        actual, expected = actual[key], expected[key]
    actual, expected = torch.as_tensor(actual), torch.as_tensor(expected)
    if actual.shape != expected.shape or not actual.dim():
        return None  # The report says all that there is to say.
    dtypes = (actual.dtype, expected.dtype)
    common = dtypes[0] if dtypes[0] == dtypes[1] else torch.promote_types(*dtypes)
    rtol, atol = frame.f_globals["get_tolerances"](common, common, rtol=names["rtol"], atol=names["atol"])
    if not (rtol or atol):
        return Comparison("torch", actual, expected, "exact", equal_nan=names["equal_nan"])
    return Comparison("torch", actual, expected, "sum", rtol, atol, names["equal_nan"])


def _in_assert(step: TracebackType) -> Comparison | None:
    """Read `assert allclose(a, b)`, its kin, and `self.assertTrue` of them."""
    found = _call_at(step)
    if found is None:
        return None
    call, statement = found
    nodes = [*call.args, *(keyword.value for keyword in call.keywords)]
    kept = _kept_by_pytest(step, len(nodes) + 1) if getattr(statement, "test", None) is call else None
    function, *values = kept or [_evaluated(node, step.tb_frame) for node in (call.func, *nodes)]
    settings = {"rtol": 1e-5, "atol": 1e-8, "equal_nan": False}
    named = dict(zip([keyword.arg or "" for keyword in call.keywords], values[len(call.args) :]))  # noqa: B905
    values, nodes = values[: len(call.args)], list(call.args)
    if isinstance(call.func, ast.Attribute) and hasattr(getattr(function, "__self__", None), "shape"):  # a.allclose(b)
        values, nodes = [function.__self__, *values], [call.func.value, *nodes]
    if len(values) < 2:
        return None
    settings.update(zip(list(settings), values[2:]), **named)  # noqa: B905
    producer = "torch" if _is_torch(values[0]) else "numpy"
    labels = ast.unparse(nodes[0])[:60], ast.unparse(nodes[1])[:60]
    exact = Comparison(producer, values[0], values[1], "exact", None, None, bool(settings["equal_nan"]), labels)
    if _name_of(call) != "allclose":
        return exact
    return exact._replace(rule="sum", rtol=settings["rtol"], atol=settings["atol"])


def _name_of(call: ast.Call) -> str:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", "")


def _call_at(step: TracebackType) -> tuple[ast.Call, ast.stmt] | None:
    """Return the comparing call in the statement that failed, and that statement."""
    source = "".join(linecache.getlines(step.tb_frame.f_code.co_filename))
    if not any(name in source for name in _COMPARING):
        return None
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, (ast.Assert, ast.Expr)) and node.lineno <= step.tb_lineno <= (node.end_lineno or 0):
            test = node.test if isinstance(node, ast.Assert) else node.value
            if isinstance(test, ast.Call) and _name_of(test) == "assertTrue" and test.args:
                test = test.args[0]
            if isinstance(test, ast.BoolOp):  # as after a check of the shapes
                test = test.values[-1]
            if isinstance(test, ast.Call) and _name_of(test) in _COMPARING:
                return test, node
    return None


def _kept_by_pytest(step: TracebackType, count: int) -> list[Any] | None:
    """Return the function and the arguments of an asserted call, without evaluating any again.

    pytest rewrites the assert so that each is first put in a variable, as is the result, which is the last of them.
    """
    frame = step.tb_frame
    names = {**frame.f_globals, **frame.f_locals}
    numbers = [int(name[10:]) for name, value in names.items() if name.startswith("@py_assert") and value is not None]
    if not numbers:
        return None
    loaded: list[str] = []
    before_result: list[str] = []
    for instruction in dis.get_instructions(frame.f_code):
        if instruction.offset > step.tb_lasti:
            break
        # From Python 3.13 on, one instruction may load or store two variables.
        variables = instruction.argval if isinstance(instruction.argval, tuple) else (instruction.argval,)
        actions = re.findall("(LOAD|STORE)_(?:FAST|GLOBAL|DEREF|NAME)", instruction.opname)
        for action, variable in zip(actions, variables):  # noqa: B905
            if action == "LOAD":
                loaded.append(variable)
            elif variable == f"@py_assert{max(numbers)}":
                before_result = loaded[-count:]
    values = [names.get(name) for name in before_result]
    return values if len(values) == count and callable(values[0]) else None


def _evaluated(node: ast.expr, frame: FrameType) -> Any:
    for part in ast.walk(node):
        if isinstance(part, ast.NamedExpr) or (isinstance(part, ast.Call) and _name_of(part) not in _CONVERSIONS):
            raise NotSaved("they are results of calls, which only a plain assert in a test module keeps")
    return eval(compile(ast.Expression(node), "<assert>", "eval"), frame.f_globals, dict(frame.f_locals))


def _is_torch(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def _on_one_shape(actual: Any, expected: Any) -> list[Any] | None:
    """Return both sides as torch's or as numpy's arrays, broadcast together, or None if they cannot be."""
    if _is_torch(actual) and _is_torch(expected):
        library: ModuleType = sys.modules["torch"]
        sides = [side.detach() for side in (actual, expected)]
        sides = [side.dequantize() if side.is_quantized else side for side in sides]
        sides = [side if side.layout == library.strided else side.to_dense() for side in sides]
        broadcast = library.broadcast_tensors
    else:
        library = sys.modules["numpy"]
        if any(hasattr(side, "mask") and isinstance(side, library.ndarray) for side in (actual, expected)):
            raise NotSaved("they are masked")
        sides = [library.asarray(side.detach().cpu() if _is_torch(side) else side) for side in (actual, expected)]
        broadcast = library.broadcast_arrays
    try:
        return list(broadcast(*sides))
    except (ValueError, RuntimeError):
        return None


def _code(array: Any) -> str | None:
    """Return safetensors' name for an array's type."""
    name = getattr(array.dtype, "name", None) or str(array.dtype).rpartition(".")[2]
    codes = (short + name[len(long) :].upper() for long, short in _PREFIXES.items() if name.startswith(long))
    code = _CODES.get(name) or next(codes, "")
    return code if _STORABLE.fullmatch(code) else None


def _size(array: Any) -> int:
    return int(array.numel() * array.element_size() if _is_torch(array) else array.size * array.itemsize)


def _write(array: Any, file: Any) -> None:
    if _is_torch(array):  # Its bytes are taken directly, since numpy may be missing and has no bfloat16.
        array = array.cpu().resolve_conj().resolve_neg().contiguous()
        if not array.data_ptr():
            raise NotSaved("they have no storage of their own")
        file.write((ctypes.c_char * _size(array)).from_address(array.data_ptr()))
    else:
        dtype = array.dtype if array.dtype.isnative else array.dtype.newbyteorder()
        file.write(array.astype(dtype, order="C", copy=False).reshape(-1).view("u1").data)


def _save(comparison: Comparison, test: str) -> str | None:
    """Write a comparison and return its file's name, or None when it is not one of two numeric arrays."""
    sides = _on_one_shape(comparison.actual, comparison.expected)
    if sides is None or not all(_code(side) and _size(side) for side in sides):
        return None
    os.makedirs(FOLDER, exist_ok=True)
    limit = float(os.environ.get("EXPLORE_RECORD_LIMIT") or DEFAULT_LIMIT)
    if sum(map(_size, sides)) + sum(entry.stat().st_size for entry in os.scandir(FOLDER)) > limit * 1e6:
        raise NotSaved(f"they would take the recording past its limit of {limit:,.0f} MB")
    about = {"explore": FORMAT, "test": test, "producer": comparison.producer, "rule": comparison.rule}
    about.update(actual=comparison.labels[0], expected=comparison.labels[1], equal_nan=str(bool(comparison.equal_nan)))
    for bound, value in (("rtol", comparison.rtol), ("atol", comparison.atol)):
        if value is not None:
            about[bound] = repr(float(value))
    header: dict[str, Any] = {"__metadata__": about}
    start = 0
    for name, side in (("actual", sides[0]), ("expected", sides[1])):
        header[name] = {"dtype": _code(side), "shape": list(side.shape), "data_offsets": [start, start + _size(side)]}
        start += _size(side)
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    # The checksum finds the file by its test, where the options of pytest leave the report out.
    short = re.sub(r"[^A-Za-z0-9_]+", "-", test.rpartition("::")[2])[:60].strip("-")
    name = f"{short}.{zlib.crc32(test.encode(errors='replace')):08x}.{uuid.uuid4().hex[:8]}.safetensors"
    path = os.path.join(FOLDER, name)
    try:
        with open(path, "wb") as file:
            file.write(len(text).to_bytes(8, "little") + text)
            for side in sides:
                _write(side, file)
    except BaseException:
        with contextlib.suppress(OSError):
            os.remove(path)
        raise
    return f"tensors/{name}"

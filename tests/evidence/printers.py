"""Prints failed comparisons as their producers do. numpy and pytest are the real ones; the others are imitated."""

import sys
import textwrap

import numpy as np
import pytest

XLA_TYPES = {"float16": "f16", "float32": "f32", "float64": "f64"}


def flattened(text):
    return " ".join(text.split())


def behind_pytest(text):
    return textwrap.indent(text, "E       ", lambda _: True)


def in_group(text):
    return textwrap.indent(text, "    | ", lambda _: True)


WRAPPERS = {
    "plain": lambda text: text,
    "flat": flattened,
    "pytest": behind_pytest,
    "flat pytest": lambda text: flattened(behind_pytest(text)),
    "group": in_group,
    "flat group": lambda text: flattened(in_group(text)),
}


def failure_of(assertion, *args, **kwargs):
    """Return the exception as a traceback ends with it, or None if the assertion holds."""
    try:
        assertion(*args, **kwargs)
    except AssertionError as error:
        return f"AssertionError: {error}\n"
    return None


def numpy_default(lhs, rhs, rtol, atol):
    return failure_of(np.testing.assert_allclose, lhs, rhs, rtol=rtol, atol=atol)


def numpy_whole(lhs, rhs, rtol, atol):
    """numpy's message with nothing elided or cut."""
    text = numpy_default(lhs, rhs, rtol, atol)
    if text is None:
        return None
    with np.printoptions(threshold=sys.maxsize, precision=6):
        return f"{text.partition(' ACTUAL: ')[0]} ACTUAL: {lhs!r}\n DESIRED: {rhs!r}\n"


def tensorflow_lists(lhs, rhs, rtol, atol):
    with np.errstate(invalid="ignore"):
        where = np.where((np.abs(lhs - rhs) > atol + rtol * np.abs(rhs)) | (np.isnan(lhs) != np.isnan(rhs)))
        left, right = lhs[where], rhs[where]
        lists = {"where": where, "lhs": left, "rhs": right, "dif": abs(left - right), "tol": atol + rtol * abs(right)}
    lines = [f"not close {name} = {values}" for name, values in lists.items()]
    return "\n".join([*lines, f"dtype = {lhs.dtype}, shape = {lhs.shape}"])


def tensorflow(lhs, rhs, rtol, atol):
    message = f"Mismatched value: a is different from b. \n{tensorflow_lists(lhs, rhs, rtol, atol)}"
    return failure_of(np.testing.assert_allclose, lhs, rhs, rtol=rtol, atol=atol, err_msg=message)


def xla_literal(values, dtype):
    def number(value):
        if dtype in ("f16", "bf16"):
            return f"{value:.{5 if dtype == 'f16' else 4}g}"
        short, full = (f"{value:.{digits}g}" for digits in ((6, 9) if dtype == "f32" else (15, 17)))
        return short if values.dtype.type(short) == value else full

    def nested(part, depth):
        if part.ndim == 1:
            return f"{{ {', '.join(map(number, part))} }}"
        notes = [f" /*i{depth}={at}*/" if values.ndim > 3 and part.ndim > 2 else "" for at in range(len(part))]
        rows = ["{" + note + nested(row, depth + 1)[1:] for note, row in zip(notes, part, strict=True)]
        return "{\n" + ",\n".join(rows) + "\n}"

    return f"{dtype}[{','.join(map(str, values.shape))}] {nested(values, 0)}"


def xla(lhs, rhs, rtol, atol, dtype=None):
    dtype = dtype or XLA_TYPES[lhs.dtype.name]
    with np.errstate(all="ignore"):
        gap = np.nan_to_num(np.abs(lhs.astype(float) - rhs), nan=np.inf, posinf=np.inf)
        relative = np.where(gap == 0, 0, gap / np.abs(rhs))
    wrong = np.argwhere((gap > atol) & (relative > rtol))
    if not len(wrong):
        return None
    digits = {"f64": 17, "f32": 9, "f16": 5, "bf16": 4}[dtype]
    rows = [
        f"  actual {lhs[at]:20.{digits}g}, expected {rhs[at]:20.{digits}g}, index {{{','.join(map(str, at))}}}, "
        f"rel error {relative[at]:8.3g}, abs error {gap[at]:8.3g}\n"
        for at in sorted(map(tuple, wrong), key=lambda at: -relative[at])[:5]
    ]
    expected, actual = (
        xla_literal(side, dtype) if side.size < 1000 else "[TRUNCATED, Literal with more than 1000 values]"
        for side in (rhs, lhs)
    )
    return (
        f"  Actual: false (\nMismatch count {len(wrong)} ({100 * len(wrong) / lhs.size:.4f}%) in shape "
        f"{dtype}[{','.join(map(str, lhs.shape))}] ({lhs.size} elements), abs bound {atol:g}, rel bound {rtol:g}\n"
        f"Top relative error mismatches:\n{''.join(rows)}\n\n"
        f"Expected literal:\n{expected}\n\nActual literal:\n{actual})\nExpected: true\n"
    )


def approx(lhs, rhs, rtol=None, atol=None):
    """The explanation that `pytest -vv` prints under the assert line."""
    expected = pytest.approx(rhs, rel=rtol, abs=atol)
    with np.errstate(all="ignore"):
        return None if lhs == expected else "\n".join(expected._repr_compare(lhs)) + "\n"

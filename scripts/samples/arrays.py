"""Failed array comparisons, as TensorFlow, XLA and torch print them."""

from itertools import pairwise

import numpy as np

XLA_TRUNCATES_FROM = 1000
XLA_HISTOGRAMS_FROM = 64
XLA_ROWS = 5
_BOUNDS = (0.0001, 0.001, 0.01, 0.1, 1)


def tensorflow_all_close(a: np.ndarray, b: np.ndarray, rtol: float, atol: float) -> str:
    """Return the message of `assertAllClose`, which hands its own lines to the real numpy.testing."""
    wrong = (np.abs(a - b) > atol + rtol * np.abs(b)) | (np.isnan(a) != np.isnan(b))
    x, y = a[wrong], b[wrong]
    lines = [
        "Mismatched value: a is different from b. ",
        f"not close where = {np.where(wrong)}",
        f"not close lhs = {x}",
        f"not close rhs = {y}",
        f"not close dif = {np.abs(x - y)}",
        f"not close tol = {atol + rtol * np.abs(y)}",
        f"dtype = {a.dtype}, shape = {a.shape}",
    ]
    try:
        np.testing.assert_allclose(a, b, rtol=rtol, atol=atol, err_msg="\n".join(lines))
    except AssertionError as error:
        return str(error)
    raise ValueError("the arrays are close")


def xla_shape(array: np.ndarray) -> str:
    return f"f32[{','.join(map(str, array.shape))}]"


def xla_literal(array: np.ndarray, *, whole: bool = False) -> str:
    if array.size >= XLA_TRUNCATES_FROM and not whole:
        return "[TRUNCATED, Literal with more than 1000 values]"
    return f"{xla_shape(array)} {_braces(array, 0)}"


def _braces(array: np.ndarray, axis: int, at: int = 0) -> str:
    if array.ndim == 1:
        values = ", ".join(str(value).removesuffix(".0") for value in array)
        return f"  {{ {values} }}" if axis else f"{{{values}}}"
    comment = f" /*i{axis - 1}={at}*/" if axis and axis + array.ndim >= 4 else ""
    return f"{{{comment}\n" + ",\n".join(_braces(part, axis + 1, i) for i, part in enumerate(array)) + "\n}"


def xla_near(
    expected: np.ndarray, actual: np.ndarray, abs_bound: float, rel_bound: float, *, whole: bool = False
) -> str:
    """Return the message of `LiteralTestUtil::Near` for float32 arrays. `whole` prints literals of any size."""
    nans = np.isnan(actual) != np.isnan(expected)
    with np.errstate(divide="ignore", invalid="ignore"):
        absolute = np.where(nans, np.inf, np.abs(actual - expected))
        relative = np.where(absolute == 0, 0, absolute / np.abs(expected))
    over_abs, over_rel = absolute > abs_bound, relative > rel_bound
    wrong = over_abs & over_rel
    count, total = int(wrong.sum()), expected.size
    lines = [
        f"Mismatch count {count} ({count / total:.4%}) in shape {xla_shape(expected)} ({total} elements), "
        f"abs bound {abs_bound:g}, rel bound {rel_bound:g}",
        *([f"nan mismatches {nans.sum()}"] if nans.any() else []),
        "Top relative error mismatches:",
    ]
    for index in sorted(map(tuple, np.argwhere(wrong)), key=lambda at: -relative[at])[:XLA_ROWS]:
        lines.append(
            f"  actual {float(actual[index]):16.9g}, expected {float(expected[index]):16.9g}, "
            f"index {{{','.join(map(str, index))}}}, rel error {relative[index]:8.3g}, abs error {absolute[index]:8.3g}"
        )
    if total >= XLA_HISTOGRAMS_FROM:
        lines.append("Absolute magnitude breakdown of actual values:")
        for low, high in pairwise((0, *_BOUNDS, np.inf)):
            inside = (low <= np.abs(actual)) & (np.abs(actual) < high)
            mismatches = f", mismatches {(inside & wrong).sum()}" if (inside & wrong).any() else ""
            lines.append(f"  {low:<6g} <= x < {high:<6g} : {inside.sum():7} ({inside.sum() / total:9.4%}){mismatches}")
        lines += _breakdown("abs", abs_bound, "Relative", relative[over_abs], total)
        lines += _breakdown("rel", rel_bound, "Absolute", absolute[over_rel], total)
    wanted, got = (xla_literal(array, whole=whole) for array in (expected, actual))
    literals = f"Expected literal:\n{wanted}\n\nActual literal:\n{got}"
    return "\n" + "\n".join(lines) + "\n\n\n" + literals


def _breakdown(kind: str, bound: float, other: str, errors: np.ndarray, total: int) -> list[str]:
    rows = [(f"<  {_BOUNDS[0]:<6g}", errors < _BOUNDS[0]), *((f">= {edge:<6g}", errors >= edge) for edge in _BOUNDS)]
    return [
        f"Elements exceeding {kind} error bound {bound:g}: {errors.size} ({errors.size / total:.4%})",
        f"{other} error breakdown of elements exceeding {kind} error bound:",
        *(f"  {label} : {held.sum():7} ({held.sum() / errors.size:.4%})" for label, held in rows),
    ]


def torch_assert_close(actual: np.ndarray, expected: np.ndarray, rtol: float, atol: float) -> str:
    """Return the message of `torch.testing.assert_close`."""
    absolute = np.abs(actual - expected)
    wrong = absolute > atol + rtol * np.abs(expected)
    count = int(wrong.sum())
    lines = [
        "Tensor-likes are not close!",
        "",
        f"Mismatched elements: {count} / {wrong.size} ({count / wrong.size:.1%})",
    ]
    for word, errors, allowed in (("absolute", absolute, atol), ("relative", absolute / np.abs(expected), rtol)):
        index = tuple(map(int, np.unravel_index(np.argmax(errors * wrong), wrong.shape)))
        lines.append(f"Greatest {word} difference: {float(errors[index])} at index {index} (up to {allowed} allowed)")
    return "\n".join(lines)

"""Numbers as logs print them: their values, their precision and their tolerances."""

import math
import re
import struct
from array import array
from collections.abc import Sequence
from contextlib import suppress
from typing import cast

from explorer.model.mismatch import Number

MAX_NUMBER_LENGTH = 400
"""Room for any double written out in full. Longer text is not taken for a number."""

_WORDS: dict[str, Number] = {"True": 1, "true": 1, "False": 0, "false": 0}
_WRAPPED = re.compile(r"[A-Za-z_][\w.]*\('?([^()',]+)'?\)")
_NAN_WITH_PAYLOAD = re.compile(r"[-+]?nan\(\w*\)")
_DECIMAL = re.compile(r"\d+(?:\.(\d*))?(?:[eE]([-+]?\d{1,4}))?")
_EPSILON = {
    name: 2.0**-bits
    for bits, names in (
        (2, "f8e5m2 float8_e5m2"),
        (3, "f8e4m3 f8e4m3fn float8_e4m3fn"),
        (7, "bf16 bfloat16"),
        (10, "f16 float16"),
        (23, "f32 float32 c64 complex64"),
        (52, "f64 float64 c128 complex128"),
    )
    for name in names.split()
}
MANY_VALUES = 256
"""Fewer are parsed one by one."""


def parse_number(text: str) -> Number | None:
    """Return the value of `1.`, `-inf`, `1.+2.j`, `np.float32(1.5)` or `True`. Integers stay exact."""
    if len(text) > MAX_NUMBER_LENGTH:
        return None
    try:
        return int(text) if text.lstrip("+-").isdecimal() else float(text)
    except ValueError:
        pass
    if text in _WORDS:
        return _WORDS[text]
    if _NAN_WITH_PAYLOAD.fullmatch(text):
        return math.nan
    if wrapped := _WRAPPED.fullmatch(text):
        return parse_number(wrapped[1])
    try:
        return complex(text.replace(" ", "")) if text.rstrip(")").endswith("j") and len(text) > 1 else None
    except ValueError:
        return None


def parse_reals(texts: Sequence[str | None]) -> list[float]:
    """Parse many values at once. Raises TypeError for a missing one, and ValueError for one that is no real number."""
    printed = cast("Sequence[str]", texts)
    if len(printed) >= MANY_VALUES:
        import orjson

        # A JSON parser is four times as fast as `float`, and numpy's "1." is nearly JSON.
        joined = f"[{','.join(printed)}]".replace(".,", ".0,").encode(errors="replace")
        if joined.translate(None, b"0123456789.e+-,") == b"[]":
            with suppress(orjson.JSONDecodeError):
                values: list[float] = orjson.loads(joined.replace(b".]", b".0]"))
                if len(values) == len(printed):
                    return values
    return list(map(float, printed))


def resolution(text: str) -> float:
    """Return half a unit of the last printed digit, of the coarser part if complex, or 0 when there is no digit."""
    parts = _DECIMAL.findall(text[:MAX_NUMBER_LENGTH].rpartition("(")[2])
    return max((float(f"5e{int(power or 0) - len(decimals) - 1}") for decimals, power in parts), default=0.0)


def magnitude(value: Number) -> float:
    """Return |value| as a float, which is inf when no float holds it."""
    try:
        return float(abs(value))
    except OverflowError:
        return math.inf


def is_finite(value: Number) -> bool:
    return math.isfinite(magnitude(value))


def difference(lhs: Number, rhs: Number) -> int | float:
    """Return |lhs - rhs|, exact for integers."""
    try:
        return abs(lhs - rhs)
    except OverflowError:
        return math.inf


def tolerance(rule: str, rtol: float | None, atol: float | None, lhs: Number, rhs: Number) -> float | None:
    """Return the largest difference that `Mismatch.rule` allows this pair, or None when the log does not say."""
    if rule == "exact":
        return 0.0
    if rule in ("absolute", "below"):
        return atol
    if rule not in ("sum", "sum_lhs", "either") or (rtol is None and atol is None):
        return None
    scale = magnitude(lhs if rule == "sum_lhs" else rhs)
    # No producer lets an infinite reference excuse a finite value.
    relative = rtol * scale if rtol and math.isfinite(scale) else 0.0
    return max(atol or 0.0, relative) if rule == "either" else (atol or 0.0) + relative


def json_number(value: Number | None) -> int | float | str | None:
    """Return a value that JSON can hold: non-finite and complex numbers become `"nan"`, `"-inf"`, `"1-2.5j"`."""
    if isinstance(value, complex):
        real, imaginary = (repr(part).removesuffix(".0") for part in (value.real, value.imag))
        return f"{real}{'' if imaginary.startswith('-') else '+'}{imaginary}j"
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value)
    return value


def epsilon(dtype: str | None) -> float | None:
    """Return the gap between 1 and the next value of a floating-point type, under numpy's or XLA's name."""
    return _EPSILON.get(dtype or "")


def stored(values: Sequence[float], dtype: str | None) -> Sequence[float]:
    """Return the nearest values that a 16-bit or 32-bit type holds. The shortest print of a value is not the value."""
    try:
        if dtype in ("f16", "float16"):
            return struct.unpack(f"{len(values)}e", struct.pack(f"{len(values)}e", *values))
        if dtype in ("f32", "float32"):
            return array("f", values)
        if dtype in ("bf16", "bfloat16"):
            bits = array("I", array("f", values).tobytes())
            return array("f", array("I", [(word + 0x8000) & 0xFFFF0000 for word in bits]).tobytes())
    except (OverflowError, struct.error):
        pass
    return values

"""Numbers as logs print them: their values, their precision and their tolerances."""

import math
import re
from functools import lru_cache

Number = int | float | complex

MAX_NUMBER_LENGTH = 400
"""Room for any double written out in full. Longer text is not taken for a number."""

SHORT_DIGITS = 4
"""Significant digits of a float on a screen, unless more are needed to show a difference."""
REPORT_DIGITS = 8
"""Those of a compared value in a report, whose reader cannot ask for more."""

_FLOAT = re.compile(r"(?<![\w.])(\d+\.\d*)(?:[eE][-+]?\d{1,3})?")
_WORDS: dict[str, Number] = {"True": 1, "true": 1, "False": 0, "false": 0}
_WRAPPED = re.compile(r"[A-Za-z_][\w.]*\('?([^()',]+)'?\)")
_NAN_WITH_PAYLOAD = re.compile(r"[-+]?nan\(\w*\)")
_DECIMAL = re.compile(r"\d+(?:\.(\d*))?(?:[eE]([-+]?\d{1,4}))?")
# Stored fraction bits, and the exponent of the smallest normal number.
_FORMATS = {
    "f16": (10, -14),
    "bf16": (7, -126),
    "f32": (23, -126),
    "f64": (52, -1022),
    "f8e3m4": (4, -2),
    "f8e4m3": (3, -6),
    "f8e4m3fn": (3, -6),
    "f8e4m3fnuz": (3, -7),
    "f8e4m3b11fnuz": (3, -10),
    "f8e5m2": (2, -14),
    "f8e5m2fnuz": (2, -15),
}
_ALIASES = {"half": "f16", "f": "f32", "single": "f32", "double": "f64", "c64": "f32", "c128": "f64"}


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


def resolution(text: str) -> float:
    """Return half a unit of the last printed digit, of the coarser part if complex, or 0 when there is no digit."""
    parts = _DECIMAL.findall(text[:MAX_NUMBER_LENGTH].rpartition("(")[2])
    return max((float(f"5e{int(power or 0) - len(decimals) - 1}") for decimals, power in parts), default=0.0)


def shortened(text: str, other: str | None = None, digits: int = SHORT_DIGITS) -> str:
    """Round a printed float to some digits, or to two past the first in which it differs from `other`."""
    if len(text) <= digits + 1 or (value := parse_number(text)) is None:
        return text
    rival = parse_number(other or "")
    if rival is not None and 0 < (apart := difference(value, rival)) < math.inf:
        digits = max(digits, math.ceil(math.log10(max(magnitude(value), magnitude(rival)) / apart)) + 2)

    def rounded(number: re.Match[str]) -> str:
        whole = len(number[1].partition(".")[0]) if "e" not in number[0].lower() else 1
        short = f"{float(number[0]):#.{max(digits, whole if whole < 8 else 0)}g}"
        return short if len(short) < len(number[0]) else number[0]

    return _FLOAT.sub(rounded, text)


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


@lru_cache(64)
def float_format(dtype: str | None) -> tuple[int, int] | None:
    """Return the fraction bits and least exponent of a numpy, torch or XLA type. None when it is no known float."""
    name = re.sub(r"^.*\.|_", "", (dtype or "")[:40].lower()).replace("float", "f").replace("complex", "c")
    return _FORMATS.get(_ALIASES.get(name, name))


def epsilon(dtype: str | None) -> float | None:
    """Return the gap between 1 and the next value of a floating-point type."""
    layout = float_format(dtype)
    return None if layout is None else 2.0 ** -layout[0]


def log_ways(among: int, chosen: int) -> float:
    """Return the logarithm of a binomial coefficient."""
    return math.lgamma(among + 1) - math.lgamma(chosen + 1) - math.lgamma(among - chosen + 1)

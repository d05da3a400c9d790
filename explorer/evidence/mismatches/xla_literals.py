"""Reads XLA's printed literals: a shape and nested braces, or a tuple of them."""

import math
from typing import NamedTuple

from explorer.evidence.mismatches.printed import SLICE, pieces
from explorer.evidence.mismatches.report import DIMENSIONS, GAP, MAX_RANK, REAL, integers
from explorer.model.mismatch import Index
from explorer.patterns import lazy

SHAPE = rf"(?P<dtype>[a-z]\w{{1,15}})\[(?P<sizes>{DIMENSIONS})\](?:\{{[^{{}}\s]{{0,200}}\}})?"
COMPLEX_TYPES = ("c64", "c128")
MAX_TUPLE_TOKENS = 1000
"""Brackets and leaves that are walked to reach one leaf of a tuple."""
MAX_LAYOUTS = 64
"""Layouts such as `{1,0:T(8)}` in one literal. They hold its only colons."""
WALKED = 64
"""Characters that are looked at one by one to find a closing brace."""

_LEAF = lazy(rf"{GAP}{SHAPE}(?:\([\d,]{{1,200}}\))?\s+")
_SCALAR = lazy(rf"\({REAL}, {REAL}\)|{REAL}|true|false")
_TUPLE_MARK = lazy(rf"{GAP}(?:([(),])|/\*index=\d{{1,9}}\*/)")
_TRUNCATED = lazy(rf"{GAP}\[TRUNCATED[^\]]{{0,80}}\]")
_COMMENT = lazy(r"/\*[^*]{0,24}\*/")
_PAIR = lazy(rf"\(({REAL}), ({REAL})\)")
_SEPARATORS = str.maketrans("{},E|", "     ")


class Leaf(NamedTuple):
    dtype: str
    shape: Index
    start: int
    end: int


def complex_text(real: str, imaginary: str) -> str:
    return f"{real}{'' if imaginary.startswith('-') else '+'}{imaginary}j"


def label_after(text: str, at: int, label: str) -> int | None:
    """Return the end of `label`, which ends in a colon, if it is the first thing after the literal at `at`."""
    for _ in range(MAX_LAYOUTS):
        at = text.find(":", at) + 1
        if at and text.endswith(label, 0, at):
            return at
        if not at or not text[at - 2].isdigit() or not text[at : at + 1].isupper():
            break
    return None


def _leaf_at(text: str, at: int) -> Leaf | None:
    head = _LEAF().match(text, at)
    if head is None:
        return None
    shape, start = integers(head["sizes"]), head.end()
    if not shape:
        scalar = _SCALAR().match(text, start)
        return Leaf(head["dtype"], shape, start, scalar.end()) if scalar else None
    if len(shape) > MAX_RANK or not text.startswith("{", start):
        return None
    # Whatever follows a literal soon has a colon, which bounds the search in one that never closes.
    colon = text.find(":", start)
    end = _closing_brace(text, start, colon if colon >= 0 else len(text))
    return Leaf(head["dtype"], shape, start, end) if end else None


def _closing_brace(text: str, start: int, stop: int) -> int | None:
    """Return the end of the braces that open at `start`."""
    depth, at, step = 0, start, WALKED
    while at < stop:
        # Braces are counted in growing stretches. Only the short one that closes them, or that reaches the
        # next literal's shape, is walked.
        ahead = min(stop, at + step)
        after = depth + text.count("{", at, ahead) - text.count("}", at, ahead)
        if after <= 0 or text.find("[", at, ahead) >= 0:
            if step > WALKED:
                step = max(WALKED, step // 8)
                continue
            for offset in range(at, ahead):
                depth += (text[offset] == "{") - (text[offset] == "}")
                if depth == 0:
                    return offset + 1
            return None
        depth, at, step = after, ahead, min(step * 2, SLICE)
    return None


def find_leaf(text: str, at: int, path: Index = ()) -> Leaf | None:
    """Return the array at a shape index of the literal at `at`, unless it is truncated or malformed."""
    return _walk(text, at, path)[0]


def end_of_literal(text: str, at: int) -> int:
    truncated = _TRUNCATED().match(text, at)
    return truncated.end() if truncated else _walk(text, at, None)[1]


def _walk(text: str, at: int, path: Index | None) -> tuple[Leaf | None, int]:
    place: list[int] = []
    for _ in range(MAX_TUPLE_TOKENS):
        if leaf := _leaf_at(text, at):
            at = leaf.end
            if tuple(place) == path:
                return leaf, at
        elif (mark := _TUPLE_MARK().match(text, at)) and (place or mark[1] == "("):
            at = mark.end()
            if mark[1] == "(":
                place.append(0)
            elif mark[1] == ")":
                place.pop()
            elif mark[1] == ",":
                place[-1] += 1
        else:
            break
        if not place:
            break
    return None, at


def read_leaf(text: str, leaf: Leaf) -> list[str | None] | None:
    """Return a leaf's values in row-major order, or None if they do not fill its shape."""
    values: list[str | None] = []
    is_complex = leaf.dtype in COMPLEX_TYPES
    for piece in pieces(text, leaf.start, leaf.end, ")" if is_complex else ","):
        values += leaf_values(piece, is_complex=is_complex)
    return values if len(values) == math.prod(leaf.shape) else None


def leaf_values(piece: str, *, is_complex: bool) -> list[str]:
    """Return the values in a stretch of a literal that is cut between two of them."""
    if is_complex:
        return [complex_text(*parts) for parts in _PAIR().findall(piece)]
    return (_COMMENT().sub("", piece) if "/" in piece else piece).translate(_SEPARATORS).split()

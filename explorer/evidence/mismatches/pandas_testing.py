"""pandas.testing: both sides as lists, cut after a hundred values, with the share that differs and no tolerance."""

from explorer.evidence.mismatches.report import (
    COUNT,
    DIMENSIONS,
    GAP,
    Brief,
    Form,
    Report,
    ending_at,
    headline,
    shapes_differ,
)
from explorer.model.mismatch import PASSED, UNDECIDED, WRONG, Cells, Mismatch, Places
from explorer.model.numbers import parse_number
from explorer.patterns import lazy

_LEFT = "[left]:"
_LONGEST_LIST = 20_000
_LABELS = ("left", "right")
_NO_VALUE = ("<NA>", "None")

_LIST = rf"\s+(?:\w{{0,20}}Index\(|<\w{{1,30}}Array>{GAP})?\[([^\[\]]{{1,{_LONGEST_LIST}}})\]"
_SIDES = lazy(
    rf"\[left\]:{_LIST}[^\[\]]{{0,200}}\[right\]:{_LIST}"
    rf"(?:[^\[\]]{{0,200}}?At positional index ({COUNT}), first diff: (\S{{1,400}}) != (\S{{1,400}}))?"
)
_SHARE_WORDS = "values are different ("
_SHARE = lazy(
    rf"values are different \(([\d.e-]{{1,20}}) %\){GAP}(?:\[index\]:\s[^\n]{{0,{_LONGEST_LIST}}}?\]{GAP})?\Z"
)
_COLUMN = lazy(r'\(column name="([^"]{0,100})"\) \Z')
_SIZES_DIFFER = lazy(rf"(?:shape mismatch|(?:length|shapes) are different){GAP}\Z")
_SIZE = rf"\s+(\({DIMENSIONS}\)|{COUNT})"
_SIZES = lazy(rf"\[left\]:{_SIZE}(?s:.{{0,2000}}?)\[right\]:{_SIZE}")
_SEPARATOR = lazy(rf",{GAP}")
_NO_TOLERANCE = "pandas does not print its tolerance."
_CUT = "pandas prints only the first values, and not how many there are."


def _find(text: str, at: int) -> Report | None:
    if ending_at(_SIZES_DIFFER(), text, at, 80) and (sizes := _SIZES().match(text, at)):
        return shapes_differ(text, sizes.span(), "pandas", "pandas", _LABELS, sizes[1], sizes[2])
    start = text.rfind(_SHARE_WORDS, max(0, at - _LONGEST_LIST), at)
    share = _SHARE().match(text, start, at) if start >= 0 else None
    if not share or not (sides := _SIDES().match(text, at)):
        return None
    lhs, rhs = (_SEPARATOR().split(side.strip()) for side in sides.group(1, 2))
    whole = lhs[-1] != "..."
    lhs, rhs = (lhs, rhs) if whole else (lhs[:-1], rhs[:-1])
    if len(lhs) != len(rhs) or any(parse_number(value) is None and value not in _NO_VALUE for value in lhs + rhs):
        return None
    count = max(1, round(float(share[1]) * len(lhs) / 100)) if whole else None
    first = int(sides[3]) if sides[3] else None
    state = _states(lhs, rhs, count, first)
    mismatch = Mismatch(
        "pandas",
        "unknown",
        *_LABELS,
        shape=(len(lhs),) if whole else None,
        mismatched=count,
        total=len(lhs) if whole else None,
        cells=Cells(Places((len(lhs),), range(len(lhs))), lhs, rhs, state),
        complete=state.count(WRONG) == count,
        first_wrong=None if first is None else (first,),
        notes=(_NO_TOLERANCE,) if whole else (_NO_TOLERANCE, _CUT),
        offset=at,
    )
    message = headline(str(count), str(len(lhs)), None, None) if whole else f"{float(share[1]):.3g}% wrong"
    column = ending_at(_COLUMN(), text, start, 120)
    return Brief(text, sides.end(), "pandas values differ", message + (f" in {column[1]}" if column else ""), mismatch)


def _states(lhs: list[str], rhs: list[str], count: int | None, first: int | None) -> bytes:
    """Values that print differently may be within the tolerance, so they are wrong only if the count needs them all."""
    differing = [at for at, pair in enumerate(zip(lhs, rhs, strict=True)) if pair[0] != pair[1] and at >= (first or 0)]
    state = bytearray([PASSED]) * len(lhs)
    for at in differing:
        state[at] = WRONG if len(differing) == count or at == first else UNDECIDED
    return bytes(state.replace(bytes([UNDECIDED]), bytes([PASSED])) if state.count(WRONG) == count else state)


FORMS = (Form(_LEFT, _find),)

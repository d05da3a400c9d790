"""Fills a failure's mismatches in from the arrays that the pytest plugin saved."""

import math
from collections.abc import Callable
from dataclasses import replace

from explorer.errors import ExploreError
from explorer.model.mismatch import Mismatch, Rounding
from explorer.patterns import lazy
from explorer.source.reader import Source
from explorer.tensors.compare import compare
from explorer.tensors.safetensors import read_safetensors

MARKER = "explore: "
FORMAT = "1"
MAX_RECORDINGS = 64
_SAVED = lazy(
    rf"{MARKER}(?:saved both sides as (\S{{1,300}}\.safetensors)|(The arrays were not saved: [^.]{{1,200}}\.))"
)
_RULES = ("sum", "exact", "below")


def named_recordings(text: str) -> list[tuple[int, str | None, str | None]]:
    """Return where the plugin wrote to a report, each time with a file's name or else why there is none."""
    return [(line.start(), line[1], line[2]) for line in _SAVED().finditer(text)][:MAX_RECORDINGS]


def with_recordings(
    mismatches: list[Mismatch],
    named: list[tuple[int, str | None, str | None]],
    find: Callable[[str], Source | None],
) -> tuple[list[Mismatch], list[str]]:
    """Return the mismatches with their arrays, and notes on recordings that no mismatch could take."""
    filled, notes, previous = list(mismatches), [], -1
    for offset, name, excuse in named:
        # The plugin saves the comparison that ended the test, which is the last one printed before its line.
        own = [at for at, one in enumerate(mismatches) if previous < one.offset < offset and one.producer != "pytest"]
        previous, printed = offset, mismatches[own[-1]] if own else None
        try:
            if name is None:
                raise ExploreError((excuse or "").removesuffix("."))
            whole = _read(name, find, printed, offset)
        except ExploreError as error:
            if printed is None:
                notes.append(f"{error}.")
                continue
            whole = replace(printed, notes=(*printed.notes, f"{error}."))
        if own:
            filled[own[-1]] = whole
        else:
            filled.append(whole)
    return filled, notes


def _read(name: str, find: Callable[[str], Source | None], printed: Mismatch | None, offset: int) -> Mismatch:
    source = find(name)
    if source is None:
        raise ExploreError(f"The arrays were saved, but {name} is not among the files that were opened")
    tensors, about = read_safetensors(name, lambda: source)
    if about.get("explore") != FORMAT:
        raise ExploreError(f"{name} was recorded by a newer explore")
    try:
        sides = {tensor.name: tensor for tensor in tensors}
        lhs, rhs, rule = sides["actual"], sides["expected"], _RULES[_RULES.index(about["rule"])]
        rtol, atol = (float(about[bound]) if bound in about else None for bound in ("rtol", "atol"))
        labels = str(about["actual"]), str(about["expected"])
        if not all(bound is None or 0 <= bound <= math.inf for bound in (rtol, atol)):
            raise ValueError
    except (KeyError, ValueError, TypeError):
        raise ExploreError(f"{name} is damaged") from None
    base = printed or Mismatch(str(about.get("producer")), rule, *labels, offset=offset)
    notes = tuple(note for note in base.notes if note.startswith(("This is item", "JAX multiplied")))
    base = replace(base, rule=rule, rtol=rtol, atol=atol, dtype=None, notes=notes, rounding=Rounding(), unbounded=None)
    arithmetic = rhs.dtype if lhs.dtype == rhs.dtype and (base.producer == "torch" or rhs.dtype == "float16") else None
    equal_nan = about.get("equal_nan") == "True"
    whole = compare(lhs, rhs, base, equal_nan=equal_nan, arithmetic=arithmetic if rule == "sum" else None).mismatch
    if not whole.mismatched or (printed and printed.total not in (None, whole.total)):
        raise ExploreError(f"{name} does not show this failure, so it is not used")
    if printed and printed.mismatched not in (None, whole.mismatched):
        note = f"The log counts {printed.mismatched:,} wrong elements. The others lie at the edge of the tolerance."
        return replace(whole, notes=(*whole.notes, note))
    return whole

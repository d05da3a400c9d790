"""What one test's results over many runs say: broken, fixed, flaky, always or only.

A test's results are its cells, one byte for each run.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from explorer.model.runs import STATUS_CODES
from explorer.text import abridged

ABSENT = b"\0"
PASSED = STATUS_CODES["passed"]
PRESUMED = b"P"
"""Passed, as far as a log shows that counts its passes and does not name them."""
FLAKY = b"k"
"""Failed and also passed, in one run."""
CUT = b"u"
"""The log ends in it: it crashed without a word, or the log was cut."""
FAILURE_CODES = {"failed": b"f", "error": b"e", "timeout": b"t", "crashed": b"c", "build_failed": b"b"}
"""From the least grave to the gravest."""
STATUS_OF = {code[0]: status for status, code in (STATUS_CODES | FAILURE_CODES).items()} | {
    PRESUMED[0]: "passed",
    FLAKY[0]: "flaky",
    CUT[0]: "crashed",
}
FAILS = b"".join(FAILURE_CODES.values()) + CUT
PASSES = PASSED + PRESUMED + STATUS_CODES["xpassed"]


class Verdict(NamedTuple):
    name: str | None
    """None for a test with no story: it passes wherever it ran."""
    since: int | None
    """The first run after the change."""
    failed: tuple[int, ...]
    """The runs in which it failed, if only until a retry."""
    ran: tuple[int, ...]
    """The runs that count."""


def _counted(cells: bytes) -> tuple[tuple[int, ...], tuple[int, ...]]:
    ran = tuple(at for at, cell in enumerate(cells) if cell in FAILS or cell in PASSES or cell in FLAKY)
    return tuple(at for at in ran if cells[at] not in PASSES), ran


@lru_cache(4096)
def over_time(cells: bytes, *, is_build: bool = False) -> Verdict:
    """Judge runs that follow one another. A build breaks and is mended, so only its last change counts."""
    if cells.count(CUT) == 1 and any(cell in FAILS + PASSES + FLAKY for cell in cells.partition(CUT)[2]):
        cells = cells.replace(CUT, ABSENT)  # A log is cut in whichever test happens to be running.
    failed, ran = _counted(cells)
    fails = set(failed)
    changes = [at for before, at in pairwise(ran) if (before in fails) != (at in fails)]
    if FLAKY in cells or (len(changes) > 1 and not is_build):
        return Verdict("flaky", None, failed, ran)
    if changes:
        return Verdict("broken" if changes[-1] in fails else "fixed", changes[-1], failed, ran)
    return Verdict("always" if failed else None, None, failed, ran)


@lru_cache(4096)
def over_configurations(cells: bytes) -> Verdict:
    """Judge runs that are in no order."""
    failed, ran = _counted(cells)
    lasting = tuple(at for at in failed if cells[at] in FAILS)
    if not lasting:
        return Verdict("flaky" if failed else None, None, failed, ran)
    return Verdict("always" if lasting == ran else "only", None, lasting, ran)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:\.\d+)*", name)


def _telling_words(chosen: Sequence[str], others: Sequence[str]) -> list[str]:
    """Return the fewest words that all the chosen names hold, and none of the others does."""
    chosen_words, other_words = ([set(_words(name)) for name in names] for names in (chosen, others))
    shared = [word for word in dict.fromkeys(_words(chosen[0])) if all(word in words for words in chosen_words)]
    telling: list[str] = []
    while other_words and shared:
        best = min(shared, key=lambda word: sum(word in words for words in other_words))
        shared.remove(best)
        telling.append(best)
        other_words = [words for words in other_words if best in words]
    return [] if other_words else telling


def where_it_fails(failing: Sequence[str], others: Sequence[str]) -> str:
    """Say what the names of the failing configurations share: "only on clang-neon", "only with avx2"."""
    if len(failing) > 1:
        if words := _telling_words(failing, others):
            return f"only with {' and '.join(words)}"
        if len(others) > 1 and (words := _telling_words(others, failing)):
            return f"except with {' and '.join(words)}"
        if len(others) < len(failing):
            return f"except on {abridged(others)}"
    return f"only on {abridged(failing)}"

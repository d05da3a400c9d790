"""Tells the hyphens inside a value, as in `[O2-x86-64-16]`, from those that pytest puts between values."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise

from explorer.model.problems import Value
from explorer.tables.names import listed_values

MOST_WORDS, MOST_ROUNDS = 64, 4
_INSIDE = "\N{NON-BREAKING HYPHEN}"


def protected(test: str, words: Iterable[str]) -> str:
    """Return a test's name with another character for the hyphens of these words."""
    function, _, label = test.partition("[")
    bounded = f"-{label[:-1]}-"
    for word in words:
        while (whole := f"-{word}-") in bounded:
            bounded = bounded.replace(whole, f"-{word.replace('-', _INSIDE)}-")
    return f"{function}[{bounded[1:-1]}]" if _INSIDE in bounded else test


def restored(value: Value) -> Value:
    return value.replace(_INSIDE, "-") if isinstance(value, str) else value


def _pieces(label: str) -> tuple[Value, ...]:
    return tuple(listed_values(label, "-").values())


def _inseparable(ids: Collection[Sequence[Value]], printed: Collection[Value]) -> set[str]:
    """Find pieces that occur only in ids with too many, and always beside the same neighbour. Each id gives one."""
    width = min(map(len, ids))
    whole = {piece for pieces in ids if len(pieces) == width for piece in pieces}.union(printed)
    longer = [pieces for pieces in ids if len(pieces) > width]
    pairs = {pair for pieces in longer for pair in pairwise(("[", *pieces, "]"))}
    followers, leaders = Counter(left for left, _ in pairs), Counter(right for _, right in pairs)
    joined: dict[tuple[Value, Value], str] = {
        (left, right): f"{left}-{right}"
        for left, right in pairs
        if isinstance(left, str)
        if (left not in whole and followers[left] == 1) or (right not in whole and leaders[right] == 1)
    }
    return {next(filter(None, map(joined.get, pairwise(pieces))), "") for pieces in longer} - {""}


def hyphenated(tests: Collection[str], printed: Collection[Value]) -> tuple[str, ...]:
    """Return the values with hyphens in the ids of one function, given the values that its reports print."""
    words = [value for value in printed if isinstance(value, str) and len(_pieces(value)) > 1]
    words = sorted(words, key=lambda word: (-len(word), word))[:MOST_WORDS]
    tests = [test for test in tests if test.endswith("]")]
    for _ in range(MOST_ROUNDS if words or len({test.count("-") for test in tests}) > 1 else 0):
        ids = {_pieces(protected(test, words).partition("[")[2][:-1]) for test in tests}
        if not ids or not (fresh := sorted(_inseparable(ids, printed).difference(words))):
            break
        words = [*words, *fresh][:MOST_WORDS]
    return tuple(words)

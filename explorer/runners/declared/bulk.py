"""Takes a declared runner's passes in bulk: lines like the last one, each perhaps after the line that starts it."""

import re
from collections.abc import Callable

from explorer.model.runs import FAILING, STATUS_CODES
from explorer.runners.declared.grammar import Grammar, Rule
from explorer.runners.declared.scope import Declared
from explorer.runners.declared.templates import COUNTS, Piece, pattern_of
from explorer.scan.cursor import series_of
from explorer.scan.events import milliseconds
from explorer.scan.scopes import Scan

_NAMES = (("free", "name"), ("fixed", "name"))


class Bulk:
    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar
        self._codes = {
            word.encode(): STATUS_CODES[status] for word, status in grammar.statuses if status not in FAILING
        }
        self._series: dict[tuple[int, int], Callable[[], re.Pattern[bytes]] | None] = {}

    def take(self, scan: Scan, scope: Declared, start: Rule | None, result: Rule, at: int) -> int:
        """Return where the lines that were taken end."""
        if (key := (id(start), id(result))) not in self._series:
            self._series[key] = self._pattern(start, result)
        if not (pattern := self._series[key]) or not (found := scan.series(pattern, at))[0]:
            return at
        columns = {group.rpartition("_")[2]: found[0][number - 1] for group, number in _fields(pattern()).items()}
        names, end = columns["name"], found[1]
        if b"  " in (joined := b"\n".join(names)) or b"\t" in joined:
            names = [b" ".join(name.split()) for name in names]
        if start:
            scope.settle(scan)
            scope.latest = names[-1]
        for name in scope.running.keys() & names if scope.running else ():
            del scope.running[name]
        said = columns.get("seconds") or columns.get("ms") or ()
        unit = 1 if "seconds" in columns else 1000
        times = {time: milliseconds(float(time) / unit) if time else b"" for time in set(said)}
        codes = b"".join(map(self._codes.__getitem__, columns.get("status", ())))
        scan.add_all(
            scope, names, list(map(times.__getitem__, said)), codes or STATUS_CODES[result.status] * len(names)
        )
        scope.read_to = scope.run.last = scan.raw(end)
        return end

    def _pattern(self, start: Rule | None, result: Rule) -> Callable[[], re.Pattern[bytes]] | None:
        if not _is_plain(result) or (start and not _is_plain(start)):
            return None
        if not start:
            return series_of(self._alone(result, result.pieces, "r"))
        first = self._alone(start, start.pieces, "s")
        name = next(group for group in _fields(re.compile(first)) if group.endswith("_name"))
        same = tuple(Piece("again", name) if piece[:2] in _NAMES else piece for piece in result.pieces)
        return series_of(first + self._alone(result, same, "r"))

    def _alone(self, rule: Rule, pieces: tuple[Piece, ...], group: str) -> bytes:
        """Return the pattern of a whole line of a test that did not fail, which no earlier rule would take."""
        rules, options = self._grammar.rules, self._grammar.options
        earlier = [other for other in rules[: rules.index(rule)] if other.only != "closing"]
        others = [
            pattern_of(_unanchored(other.pieces), options(other), group=f"x{group}{at}y")
            for at, other in enumerate(earlier)
        ]
        own = pattern_of(
            _unanchored(pieces), options(rule)._replace(statuses=tuple(map(bytes.decode, self._codes))), group=group
        )
        margin = b"" if rule.flush else rb"[ \t]{0,400}(?![ \t])"
        return rb"\n%b%b%b(?=\n)" % (margin, b"".join(b"(?!%b)" % other for other in others), own)


def _fields(pattern: re.Pattern[bytes]) -> dict[str, int]:
    return {group: number for group, number in pattern.groupindex.items() if "_" in group and group[0] != "x"}


def _unanchored(pieces: tuple[Piece, ...]) -> tuple[Piece, ...]:
    return pieces[1:] if pieces[0].kind == "^" else pieces


def _is_plain(rule: Rule) -> bool:
    counts = any(piece.kind == "fixed" and piece.value in (*COUNTS, "counts") for piece in rule.pieces)
    return (
        rule.pieces[0].kind == "^"
        and [piece.kind for piece in rule.pieces if piece[:2] in _NAMES] == ["free"]
        and not (rule.retry or counts)
    )

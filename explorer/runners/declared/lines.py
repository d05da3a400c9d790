"""What each kind of a declared runner's lines does to its run."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from explorer.model.runs import FAILING
from explorer.runners.declared.bulk import Bulk
from explorer.runners.declared.grammar import Grammar, Line, Rule, matcher_of
from explorer.runners.declared.scope import Declared
from explorer.runners.declared.templates import COUNTS, count_pattern
from explorer.scan import fallbacks
from explorer.scan.cursor import LOOK_BACK
from explorer.scan.scopes import Markers, Scan
from explorer.scan.waiting import ByName

_INDENT = 2
_REPEATED = re.compile(rb"(\S[^\n]{0,40}?\s{1,2})\1\1")


class _Said(NamedTuple):
    """A line's meaning, with raw offsets."""

    line: Line
    start: int
    end: int
    name: bytes
    status: str

    @property
    def test(self) -> str:
        return self.name.decode(errors="replace")


class Reader:
    """The handler of all of one runner's markers. It is pickled with a scope, as its grammar alone."""

    def __init__(self, grammar: Grammar) -> None:
        self.grammar, self._matcher = grammar, matcher_of(grammar)
        self._bulk = Bulk(grammar)
        self._last_start: Rule | None = None
        """Only a hint at which lines to try in bulk, so no result depends on it."""
        literals = dict.fromkeys(marker for rule in grammar.rules for marker in rule.markers)
        self._bare = {marker.strip() for marker in literals}
        self.inside: Markers = tuple((marker, self) for marker in literals)
        self.announce: Markers = tuple((literal, self._announced_by(literal)) for literal in grammar.announce)

    def __reduce__(self) -> tuple[Callable[[Grammar], "Reader"], tuple[Grammar]]:
        return reader_of, (self.grammar,)

    def __repr__(self) -> str:
        return self.grammar.name

    def _announced_by(self, literal: bytes) -> Callable[[Scan, int], int]:
        if any(marker in literal for rule in self.grammar.rules if rule.announces for marker in rule.markers):
            return lambda scan, at: self(scan, at + len(literal) - len(literal.lstrip()))
        return self._open_bare

    def _open_bare(self, scan: Scan, at: int) -> int:
        """A literal that is in none of the templates opens a run by itself."""
        scope = scan.live(Declared)
        if not scan.quoted() and (not scope or (scope.listens and self.grammar.name != scope.NAME)):
            self._open(scan, scan.raw(at))
        return 0

    def _open(self, scan: Scan, start: int) -> Declared:
        return scan.open(Declared(start, self.grammar, self.inside))

    def __call__(self, scan: Scan, at: int) -> int:
        grammar, scope = self.grammar, scan.live(Declared)
        if scope and grammar.name != scope.NAME:
            if not scope.listens or (scope.grammar.nests and "end" in scope.grammar.kinds):
                return 0
            scope = None
        if not scope and scan.quoted():
            return 0
        if (repeated := _REPEATED.match(scan.text, at)) and repeated[1].strip() in self._bare:
            return 0  # a marker that only more of itself follows says nothing
        flat, skip = scan.is_flat(at), "running" if scope and scope.closing else "closing"
        low = scan.clean(scope.read_to) if scope else 0
        line = self._matcher.line_at(scan.text, at, low, flat=flat, skip=skip)
        if not line or not (scope or line.rule.announces) or not (said := self._read(scan, scope, line, flat)):
            return 0
        kind, floor = line.rule.kind, scan.floor
        if kind == "ignore":
            return line.end
        if scope and scope.closing and kind in ("result", "start", "group") and grammar.echoes:
            kind = "stop"
        if not scope or kind == "begin" or (scope.closing and kind in ("closing", "result", "start", "group")):
            scope = self._open(scan, said.start)
            scope.read_to = min(said.start, max(floor, said.start - LOOK_BACK))
        started, self._last_start = said.name in scope.running, line.rule if kind == "start" else self._last_start
        self._count(scan, scope, line)
        _ACTIONS[kind](scan, scope, said)
        scope.read_to = scope.run.last = said.end
        if kind == "result" and said.name and said.status not in FAILING and not (flat or grammar.indented):
            return self._bulk.take(scan, scope, self._last_start if started else None, line.rule, line.end)
        return line.end

    def _read(self, scan: Scan, scope: Declared | None, line: Line, flat: bool) -> _Said | None:
        name, status = b" ".join(_field(scan, line, "name").split()), line.rule.status
        if "status" in line.fields:
            status = self._matcher.statuses[_field(scan, line, "status")]
        if line.rule.kind == "result" and not name and not (scope and scope.latest in scope.running):
            return None
        if line.rule.kind == "result" and self.grammar.indented:
            if flat or (titles := _titles(scan, scope, line.start)) is None:
                return None
            name = self.grammar.separator.encode().join((*titles, name))
        return _Said(line, scan.raw(line.start), scan.raw(line.end), name, status)

    def _count(self, scan: Scan, scope: Declared, line: Line) -> None:
        counted = [(field, _field(scan, line, field)) for field in line.fields if field in COUNTS]
        if "counts" in line.fields:
            words = {word: word for word in COUNTS} | dict(self.grammar.counts)
            listed = re.findall(rb"\([^()]*\)|" + count_pattern(words), _field(scan, line, "counts"))
            counted += [(words[word.decode()], count) for count, word in listed if word.decode() in words]
        for field, count in counted:
            scope.totals[field] = scope.totals.get(field, 0) + int(count)


@cache
def reader_of(grammar: Grammar) -> Reader:
    return Reader(grammar)


def _field(scan: Scan, line: Line, field: str) -> bytes:
    start, end = line.fields.get(field, (0, 0))
    return scan.text[start:end]


def _titles(scan: Scan, scope: Declared | None, at: int) -> tuple[bytes, ...] | None:
    """Return the titles above a test of a tree, each one step further out. None if it does not stand in a tree."""
    *lines, margin = scan.before(scan.raw(at), scope.read_to if scope else 0).split(b"\n")
    depth = len(margin) // _INDENT - 1
    if depth < (0 if scope else 1) or margin.strip(b" ") or len(margin) % _INDENT:
        return None
    found: list[bytes] = []
    for text in reversed(lines):
        if depth and len(text) - len(text.lstrip(b" ")) == depth * _INDENT and text.strip():
            found.insert(0, b" ".join(text.split()))
            depth -= 1
    titles = (*(scope.titles[:depth] if scope else ()), *found)
    if not scope and depth:
        return None
    if scope:
        scope.titles = titles
    return titles


def _start(scan: Scan, scope: Declared, said: _Said) -> None:
    judged = scope.settle(scan) if said.name != scope.latest else None
    if said.name not in scope.running:
        scope.running[said.name] = scope.test(scan, said.name, said.status)
    scope.latest = said.name
    before = said.line.rule.output_before and (scope.owner is None or scope.owner is judged)
    scope.give_text(scan, scope.running[said.name], scope.read_to if before else said.start)


def _result(scan: Scan, scope: Declared, said: _Said) -> None:
    if not said.name:
        draft = scope.running[scope.latest]
        if draft.status not in FAILING or said.line.rule.retry:
            draft.status = said.status
        if scope.owner is not draft:
            scope.give_text(scan, draft, said.start)
        return
    if said.status in FAILING and (number := scope.unjudged.first(said.test)) is not None:
        scope.unjudged.drop_first(said.test)
        scope.give_report(scan, number, said.start)
        return
    draft = scope.running.pop(said.name) if said.name in scope.running else scope.test(scan, said.name, "")
    draft.status, scope.run.repeats = said.status, scope.run.repeats or said.line.rule.retry
    if scope.grammar.indented and not scope.titles:
        _titles(scan, scope, said.line.start)
    if time := _field(scan, said.line, "seconds") or _field(scan, said.line, "ms"):
        draft.seconds = float(time) / (1 if "seconds" in said.line.fields else 1000)
    owner, before = draft if draft.status in FAILING else None, said.line.rule.output_before
    scope.give_text(scan, owner, scope.read_to if before else said.start)
    scope.judge(scan, said.name, draft)
    if before:
        scope.give_text(scan, None, said.end)


def _report(scan: Scan, scope: Declared, said: _Said) -> None:
    """Reports of one name are joined to its failures in turn, and further ones to the last."""
    scope.settle(scan)
    if (number := scope.tallies.waiting.in_turn(scope.failed, said.test)) is None:
        scope.judge(scan, said.name, scope.test(scan, said.name, said.status if said.status in FAILING else "failed"))
        number = scope.failed.first(said.test)
        assert number is not None
        scope.unjudged.add(said.test, number)
    scope.tallies.waiting[number].reported = True
    if scope.grammar.shares_reports and scope.is_reporting() and not scan.before(said.start, scope.read_to).strip():
        scope.sharers.append(number)
    else:
        scope.give_report(scan, number, said.start)


def _fault(scan: Scan, scope: Declared, said: _Said) -> None:
    draft = scope.test(scan, None, said.status or "error")
    scope.give_text(scan, draft, said.start)
    scope.wait(draft)


def _crash(scan: Scan, scope: Declared, said: _Said) -> None:
    # A runner may judge a test and then die of it, but a time limit only ends one that is running.
    if scope.owner and (said.status != "timeout" or scope.owner in scope.running.values()):
        scope.owner.status = said.status or "crashed"
    else:
        _fault(scan, scope, said._replace(status=said.status or "crashed"))


def _stop(scan: Scan, scope: Declared, said: _Said) -> None:
    scope.running.pop(said.name, None)
    scope.give_text(scan, None, said.start)


def _group(scan: Scan, scope: Declared, said: _Said) -> None:
    scope.give_text(scan, None, said.start)
    scope.failed, scope.unjudged, scope.titles = ByName(), ByName(), ()


def _closing(scan: Scan, scope: Declared, said: _Said) -> None:
    scope.give_text(scan, None, said.start)
    scope.settle(scan)
    scope.closing = scope.listens = True


def _end(scan: Scan, scope: Declared, said: _Said) -> None:
    failed = said.status in FAILING
    scope.finish(scan, said.start, "died" if failed else "finished")
    if failed and not scope.tallies.counts.get("failed") and not scope.run.failures:
        scan.fail(scope, scan.draft(scope, None, "error", scope.read_to, said.end, fallbacks.RUN_FAILED))
    scope.ended, scope.quoting = True, False


_ACTIONS: dict[str, Callable[[Scan, Declared, _Said], None]] = {
    **dict.fromkeys(("begin", "totals", "stop"), _stop),
    "start": _start,
    "result": _result,
    "report": _report,
    "fault": _fault,
    "crash": _crash,
    "group": _group,
    "closing": _closing,
    "end": _end,
}

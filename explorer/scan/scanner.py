"""Finds literal markers in clean text and hands each to the runners that know it."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

from explorer.scan.events import Records
from explorer.scan.runner import Runner
from explorer.scan.scopes import CleanText, Handler, Markers, Scan, State

FIRST_SLICE, LARGEST_SLICE = 4 << 10, 128 << 10
"""Text is searched a slice at a time, so that what a runner takes in bulk is not searched at all."""
LONGEST_MARKER = 128


@cache
def _automaton(*groups: Markers) -> tuple[BytesAhoCorasick, list[Handler]]:
    handlers: dict[bytes, list[Handler]] = {}
    for markers in groups:
        for marker, handler in markers:
            handlers.setdefault(marker, []).append(handler)
    ordered = sorted(handlers, key=len, reverse=True)
    # Only the longest marker at a place is reported, so it also stands for those that it begins with.
    tried = [[each for other in ordered if marker.startswith(other) for each in handlers[other]] for marker in ordered]
    return BytesAhoCorasick(ordered, MatchKind.LeftmostFirst, Implementation.DFA), [_in_turn(*own) for own in tried]


def _in_turn(first: Handler, *others: Handler) -> Handler:
    if not others:
        return first
    rest = _in_turn(*others)
    return lambda scan, at: first(scan, at) or rest(scan, at)


class Scanner:
    """Reads consecutive windows of one log into `records`."""

    def __init__(self, state: State, runners: Sequence[Runner], *, bulk: bool = True) -> None:
        self._runners = runners
        self._always = tuple(pair for runner in runners for pair in runner.markers)
        self._known: dict[tuple[object, ...], tuple[BytesAhoCorasick, list[Handler]]] = {}
        self.records = Records()
        self.scan = Scan(state, self.records, bulk=bulk)
        self._chosen: tuple[BytesAhoCorasick, list[Handler]]

    def feed(self, window: CleanText) -> None:
        scan, text, end = self.scan, window.text, window.end
        scan.window, scan.text, scan.raw, scan.clean = window, text, window.to_raw, window.to_clean
        view, (starts, tags) = memoryview(text), window.streams
        stream, next_change = "", 0
        at, size = max(window.begin, window.to_clean(scan.state.resume)), FIRST_SLICE
        self._choose()
        while at < end:
            automaton, handlers = self._chosen
            base, stop, size = at, min(at + size, end), min(size * 2, LARGEST_SLICE)
            edge = min(stop, next_change)
            for marker, start, finish in automaton.find_matches_as_indexes(view[base : stop + LONGEST_MARKER]):
                start += base
                if start < at:
                    if at >= stop:
                        break
                    if finish + base <= at:
                        continue
                    stop, size = at, FIRST_SLICE  # this stale hit may hide a marker that overlaps it
                    break
                if start >= edge:
                    if start >= stop:
                        break
                    if start >= next_change:
                        line = bisect_right(starts, start)
                        stream = tags[line - 1]
                        while line < len(tags) and tags[line] == stream:
                            line += 1
                        next_change = starts[line]
                    scan.enter(stream)
                    scan.limit, edge = min(next_change, end), min(next_change, stop)
                scan.at = start
                at = finish + base
                try:
                    if (used := handlers[marker](scan, start)) > at:
                        at = used
                except Exception as error:
                    scan.note("unread", f"one record could not be read ({error!r:.80})", scan.raw(start))
                if scan.changed and self._choose():
                    stop, size = at, FIRST_SLICE
                    break
            if at > stop + FIRST_SLICE:  # a runner took much in bulk, and may well do so again
                size = FIRST_SLICE
            at = max(at, stop)
        scan.state.resume = max(scan.state.resume, window.to_raw(min(at, len(text))))
        scan.at = end

    def finish(self, size: int, *, running: bool) -> None:
        """End the log. Call it after feeding the last window."""
        self.scan.enter("")
        self.scan.close_all(size, "running" if running else "cut")

    def split(self, at: int) -> bool:
        """Give up the scope that began at `at`, if it is the only state: a fresh scan from there reads the same."""
        scopes = [scope for stack in self.scan.state.stacks.values() for scope in stack]
        if len(scopes) != 1 or scopes[0].run.start != scopes[0].start or scopes[0].run.rows or scopes[0].stream:
            return False
        if self.scan.opened_at != at or self.scan.state.streamed or self.records.events[-1:] != [scopes[0].run]:
            return False
        self.records.forget(scopes[0].run)
        return True

    def _choose(self) -> bool:
        """Pick the markers that matter now, and say whether they changed."""
        state, before = self.scan.state, getattr(self, "_chosen", None)
        inside = {scope.INSIDE: None for stack in state.stacks.values() for scope in stack if scope.INSIDE}
        if (key := (state.runner_seen, *inside)) not in self._known:
            idle = () if state.runner_seen else (runner.until_seen() for runner in self._runners)
            self._known[key] = _automaton(self._always, *inside, *idle)
        self._chosen, self.scan.changed = self._known[key], False
        return self._chosen is not before

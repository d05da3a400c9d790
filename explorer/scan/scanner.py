"""Finds literal markers in clean text and hands each to the runners that know it."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from explorer.scan.events import Records
from explorer.scan.markers import Hit, MarkerSet, marker_set
from explorer.scan.runner import Runner
from explorer.scan.scopes import CleanText, Handler, Markers, Scan, State, in_cases

FIRST_SLICE, LARGEST_SLICE = 4 << 10, 128 << 10
"""Text is searched a slice at a time, so that what a runner takes in bulk is not searched at all."""


class _Chosen(NamedTuple):
    main: MarkerSet
    in_run: MarkerSet
    between_runs: MarkerSet
    """These two have no length: the markers of scopes that are `APART`, and between runs the announcements as well."""


@cache
def _announcements(*groups: Markers) -> Markers:
    """The main stream decides whether they are looked for, but a tagged one may have a runner of its own."""

    def between_runs(handler: Handler) -> Handler:
        return lambda scan, at: 0 if in_cases(scan.scopes) else handler(scan, at)

    return tuple((marker, between_runs(handler)) for markers in groups for marker, handler in markers)


class Scanner:
    """Reads consecutive windows of one log into `records`."""

    def __init__(self, state: State, runners: Sequence[Runner], *, bulk: bool = True) -> None:
        self._runners = runners
        self._always = tuple(pair for runner in runners for pair in runner.markers)
        self._announcing = _announcements(*(runner.announce for runner in runners))
        self._known: dict[tuple[object, ...], _Chosen] = {}
        self.records = Records()
        self.scan = Scan(state, self.records, bulk=bulk)
        self._chosen: _Chosen

    def feed(self, window: CleanText) -> None:
        scan, text, end = self.scan, window.text, window.end
        scan.window, scan.text, scan.raw, scan.clean = window, text, window.to_raw, window.to_clean
        view, (starts, tags) = memoryview(text), window.streams
        stream, next_change = "", 0
        at, size = max(window.begin, window.to_clean(scan.state.resume)), FIRST_SLICE
        self._choose()
        while at < end:
            base, stop, size = at, min(at + size, end), min(size * 2, LARGEST_SLICE)
            edge = min(stop, next_change)
            for handler, start, finish in self._hits(view, base, stop):
                if start < at:
                    if at >= stop:
                        break
                    if finish <= at:
                        continue
                    stop, size = at, FIRST_SLICE  # this stale hit may hide a marker that overlaps it
                    break
                if start >= edge:
                    if start >= next_change:
                        line = bisect_right(starts, start)
                        stream = tags[line - 1]
                        while line < len(tags) and tags[line] == stream:
                            line += 1
                        next_change = starts[line]
                    scan.enter(stream)
                    scan.limit, edge = min(next_change, end), min(next_change, stop)
                scan.at, at = start, finish if finish > start else at
                try:
                    if (used := handler(scan, start)) > at:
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

    def _hits(self, text: memoryview, base: int, stop: int) -> Iterator[Hit]:
        """Yield the markers that begin in a slice. Before each come those of no length that it would hide."""
        scopes, (main, in_run, between_runs) = self.scan.state.stacks[""], self._chosen
        for hit in main.find(text, base, stop):
            if hit[1] >= stop:
                break
            apart = in_run if in_cases(scopes) else between_runs
            if apart.automata and hit[2] > base:
                yield from apart.find_apart(text, base, hit[2])
            yield hit
            base = max(base, hit[2])
        yield from (in_run if in_cases(scopes) else between_runs).find_apart(text, base, stop)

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
        inside = {scope.INSIDE: scope.APART for stack in state.stacks.values() for scope in stack if scope.INSIDE}
        if (key := (state.runner_seen, *inside)) not in self._known:
            idle = () if state.runner_seen else (runner.until_seen() for runner in self._runners)
            joined, apart = ([markers for markers in inside if inside[markers] is flag] for flag in (False, True))
            self._known[key] = _Chosen(
                marker_set(self._always, *joined, *idle), marker_set(*apart), marker_set(*apart, self._announcing)
            )
        self._chosen, self.scan.changed = self._known[key], False
        return self._chosen is not before

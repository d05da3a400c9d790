"""Finds literal markers in clean text and hands each to the runners that know it."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from explorer.scan.events import Records
from explorer.scan.markers import LONGEST_MARKER, MarkerSet, marker_set
from explorer.scan.runner import Runner
from explorer.scan.scopes import CleanText, Handler, Markers, Scan, State, in_cases

FIRST_SLICE, LARGEST_SLICE = 4 << 10, 128 << 10
"""Text is searched a slice at a time, so that what a runner takes in bulk is not searched at all."""


class _Chosen(NamedTuple):
    main: MarkerSet
    in_run: MarkerSet
    between_runs: MarkerSet
    """These two hide no other: the markers of scopes that are `APART`, and between runs the announcements as well."""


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
        self._next_stream = 0
        """Where the lines of the stream at hand end."""

    def feed(self, window: CleanText) -> None:
        scan, text, end = self.scan, window.text, window.end
        scan.window, scan.text, scan.raw, scan.clean = window, text, window.to_raw, window.to_clean
        view, self._next_stream = memoryview(text), 0
        at, size = max(window.begin, window.to_clean(scan.state.resume)), FIRST_SLICE
        self._choose()
        while at < end:
            stop = min(at + size, end)
            at, whole = self._read_slice(view, at, stop)
            # A slice that was broken off, or that a runner took much more than in bulk, may well be so again.
            size = min(size * 2, LARGEST_SLICE) if whole and at <= stop + FIRST_SLICE else FIRST_SLICE
        scan.state.resume = max(scan.state.resume, window.to_raw(min(at, len(text))))
        scan.at = end

    def _read_slice(self, view: memoryview, base: int, stop: int) -> tuple[int, bool]:
        """Handle the markers that begin in a slice. Return where to go on, and whether it was read to its end."""
        scan, chosen, at = self.scan, self._chosen, base
        (main, in_run, between_runs), scopes = chosen, scan.state.stacks[""]
        handlers, handle = main.handlers, self._handle
        for marker, start, finish in (*main.find(view[base : stop + LONGEST_MARKER]), (-1, stop - base, 0)):
            start += base
            finish += base
            if start < at:
                if finish <= at < stop:
                    continue
                return at, at >= stop  # this stale hit may hide a marker that overlaps it
            if start >= stop:
                finish = stop
            # Before a marker come those apart, up to its end, since it would hide them.
            apart = in_run if in_cases(scopes) else between_runs
            if apart.handlers and (hits := apart.find(view[at : finish + LONGEST_MARKER])):
                used = self._read_apart(apart.overlapping(view[at:], hits), at, finish)
                if used > start or self._chosen is not chosen:
                    return used, False
            if start >= stop:
                break
            if (at := handle(handlers[marker], start)) < finish:
                at = finish
            if scan.changed and self._choose():
                return at, False
        return max(at, stop), True

    def _read_apart(self, hits: Iterator[tuple[Handler, int]], base: int, stop: int) -> int:
        """Handle markers that hide no other. Return the end of what they used, or `base`."""
        at = base
        for handler, start in hits:
            if at <= base + start < stop:
                at = max(at, self._handle(handler, base + start))
                if (self.scan.changed and self._choose()) or at >= stop:
                    break
        return at

    def _handle(self, handler: Handler, at: int) -> int:
        scan = self.scan
        if at >= self._next_stream:
            self._enter_stream(at)
        scan.at = at
        try:
            return handler(scan, at)
        except Exception as error:
            scan.note("unread", f"one record could not be read ({error!r:.80})", scan.raw(at))
            return 0

    def _enter_stream(self, at: int) -> None:
        scan, (starts, tags) = self.scan, self.scan.window.streams
        line = bisect_right(starts, at)
        stream = tags[line - 1]
        while line < len(tags) and tags[line] == stream:
            line += 1
        scan.enter(stream)
        scan.limit, self._next_stream = min(starts[line], scan.window.end), starts[line]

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

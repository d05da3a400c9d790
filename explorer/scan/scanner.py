"""Finds literal markers in clean text and hands each to the runners that know it."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from explorer.scan.cursor import CleanText
from explorer.scan.events import Records
from explorer.scan.markers import LONGEST_MARKER, MarkerSet, marker_set
from explorer.scan.runner import Runner
from explorer.scan.scopes import Handler, Markers, Scan, Scope, State, running_cases

FIRST_SLICE, LARGEST_SLICE = 4 << 10, 128 << 10
"""Text is searched a slice at a time, so that what a runner takes in bulk is not searched at all."""
_AHEAD = 256
"""The few markers between two runs lie close together, so one search for announcements serves them all."""


class _Chosen(NamedTuple):
    main: MarkerSet
    in_run: MarkerSet
    between_runs: MarkerSet
    """These two hide no other: the markers of scopes that are `APART`, and between runs the announcements as well."""


@cache
def _announcements(*groups: Markers) -> Markers:
    """The main stream decides whether they are looked for, but a tagged one may have a runner of its own."""

    def between_runs(handler: Handler) -> Handler:
        return lambda scan, at: 0 if running_cases(scan.scopes) else handler(scan, at)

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
        scan.at = at
        while at < end:
            stop = min(at + size, end)
            try:
                at, whole = self._read_slice(view, at, stop)
            except Exception as error:
                scan.note("unread", f"one record could not be read ({error!r:.80})", scan.raw(scan.at))
                at, whole = max(at, scan.at) + 1, False
                self._choose()
            # A slice that was broken off, or that a runner took much more than in bulk, may well be so again.
            size = min(size * 2, LARGEST_SLICE) if whole and at <= stop + FIRST_SLICE else FIRST_SLICE
        scan.state.resume = max(scan.state.resume, window.to_raw(min(at, len(text))))
        scan.at = end

    def _read_slice(self, view: memoryview, base: int, stop: int) -> tuple[int, bool]:
        """Handle the markers that begin in a slice. Return where to go on, and whether it was read to its end."""
        scan, chosen, at = self.scan, self._chosen, base
        (main, in_run, between_runs), scopes = chosen, scan.state.stacks[""]
        handlers, running = main.handlers, None
        clear = 0  # no marker that is apart begins before this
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
            if not running or running.ended or running.listens:
                running = running_cases(scopes)
            if finish > clear and (apart := in_run if running else between_runs).handlers:
                hits = apart.find(view[at : finish + _AHEAD + LONGEST_MARKER])
                if hits and at + hits[0][1] < finish:
                    used = self._read_apart(apart.overlapping(view[at:], hits), at, finish, running)
                    if used > start or self._chosen is not chosen or (running and not running_cases(scopes)):
                        return used, False
                elif not running:
                    clear = min(finish + _AHEAD, at + hits[0][1]) if hits else finish + _AHEAD
            if start >= stop:
                break
            if start >= self._next_stream:
                self._enter_stream(start)
            scan.at = start
            if (at := handlers[marker](scan, start)) < finish:
                at = finish
            if scan.changed and self._choose():
                return at, False
        return max(at, stop), True

    def _read_apart(self, hits: Iterator[tuple[Handler, int]], base: int, stop: int, running: Scope | None) -> int:
        """Handle markers that hide no other, until others matter. Return the end of what they used, or `base`."""
        scan, at = self.scan, base
        for handler, start in hits:
            if at <= base + start < stop:
                scan.at = base + start
                if scan.at >= self._next_stream:
                    self._enter_stream(scan.at)
                at = max(at, handler(scan, scan.at))
                has_ended = running and not running_cases(scan.state.stacks[""])
                if (scan.changed and self._choose()) or at >= stop or has_ended:
                    break
        return at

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
        scopes = self.scan.state.scopes()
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

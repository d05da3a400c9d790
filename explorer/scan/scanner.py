"""Finds literal markers in clean text and hands each to the runners that know it."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from explorer.scan.events import Records
from explorer.scan.markers import MarkerSet, marker_set
from explorer.scan.runner import Runner
from explorer.scan.scopes import CleanText, Handler, Scan, State, in_cases

FIRST_SLICE, LARGEST_SLICE = 4 << 10, 128 << 10
"""Text is searched a slice at a time, so that what a runner takes in bulk is not searched at all."""


class Scanner:
    """Reads consecutive windows of one log into `records`."""

    def __init__(self, state: State, runners: Sequence[Runner], *, bulk: bool = True) -> None:
        self._runners = runners
        self._always = tuple(pair for runner in runners for pair in runner.markers)
        self._announcing = marker_set(*(runner.announce for runner in runners))
        self._known: dict[tuple[object, ...], MarkerSet] = {}
        self.records = Records()
        self.scan = Scan(state, self.records, bulk=bulk)
        self._chosen: MarkerSet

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
                if finish == start and in_cases(scan.scopes):  # an announcement, in a stream with a runner of its own
                    continue
                scan.at, at = start, finish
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

    def _hits(self, text: memoryview, base: int, stop: int) -> Iterator[tuple[Handler, int, int]]:
        """Yield the markers of a slice. An announcement is given no length, so that it hides no other marker."""
        main, announcing = self.scan.state.stacks[""], self._announcing
        for hit in (*self._chosen.find(text, base, stop), None):
            start = hit[1] if hit and hit[1] < stop else stop
            if base <= start and announcing.automata and not in_cases(main):
                yield from ((handler, at, at) for handler, at, _ in announcing.find(text, base, start) if at <= start)
            if hit:
                yield hit
            base = start + 1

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
            self._known[key] = marker_set(self._always, *inside, *idle)
        self._chosen, self.scan.changed = self._known[key], False
        return self._chosen is not before

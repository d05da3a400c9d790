"""Turns the events in a file's batches into attempts, failures, targets and warnings."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from sys import intern
from typing import TYPE_CHECKING, Any

from explorer.index import batch
from explorer.index.builds import NO_BEGINNING, Build, Suspect
from explorer.index.cut_head import CutHead
from explorer.index.ids import short_hash
from explorer.index.indexer import IndexedFile
from explorer.index.ledger import NO_CASE, Block, Cases, IndexedAttempt
from explorer.index.store import Part
from explorer.model.runs import Failure, Group, LogFile, Span, packed, spelled
from explorer.scan.events import (
    FAILED_TRIES,
    FORKED_ROWS,
    ORPHAN,
    ORPHAN_RETRIED,
    STOPPED,
    STREAMED,
    Hint,
    Keep,
    Verdict,
)
from explorer.text import counted

if TYPE_CHECKING:
    from explorer.index.catalog import Catalog

WARNINGS_FOR_A_FILE = 20
EVENTS_IN_STEP = 200
"""They take a millisecond or two, which is how long a key may have to wait for the records."""
_STATUS_OF_ENDING = {"finished": "passed", "timeout": "timeout", "unfinished": "no_status", "running": "running"}
_IN_SEVERAL_BATCHES = ("junit", "results")
"""These runs know their end from the start."""
_SUSPECT, _LOOSE = int(Keep.SUSPECT), int(Keep.LOOSE)


Event = tuple[Any, ...]
_Entered = tuple[IndexedAttempt, Build | None, Cases]


class FileReading:
    """Enters the batches of one file, in order."""

    def __init__(self, catalog: "Catalog", file: LogFile, indexed: IndexedFile) -> None:
        self.catalog, self.file, self.indexed = catalog, file, indexed
        self.console: Build | None = None
        self.bazel_spoke = self.streamed = self.stopped = False
        self.open: dict[Event, _Entered] = {}
        """The attempts that a later batch may go on with, by their start, stream and runner."""
        self.loose: set[IndexedAttempt] = set()
        self.bare_failures = 0
        self.outside: list[int] = []
        self.left_out = 0
        self.rows_before: dict[IndexedAttempt, int] = {}
        """For an attempt that spans several batches, its rows before the latest."""

    def take(self, part: Part) -> Iterator[None]:
        """Enter a batch in short steps, between which the records may be read."""
        events: list[Any] = batch.events_of(part.head())
        catalog, pause = self.catalog, EVENTS_IN_STEP
        # Failures refer to their run and symptom by position, so those events are replaced by what they became.
        for number, event in enumerate(events):
            tag = event[0]
            if tag == batch.FAILURE:
                self._failure(event, events[event[1]], events[event[4]])
                if number >= pause:  # never just after a run, which looks passed until its first failure
                    pause = number + EVENTS_IN_STEP
                    yield
            elif tag == batch.RUN:
                events[number] = self._run(event, part)
            elif tag == batch.SYMPTOM:
                events[number] = catalog.group(*event[1:])
            elif tag == batch.NOTE:
                self._note(*event[1:])
            elif tag == batch.EXIT:
                if self.indexed.place and (found := catalog.tree_attempts.get(self.indexed.place[:5])):
                    found[0].note_exit(found[1], event[1] or self.indexed.place.retried, event[2])
            elif tag == batch.BUILD_END:
                self.bazel_spoke = True
                self._end_build(event[1], expected=True)
                self.streamed &= not event[1]
            else:
                self._bazel(event, events, part)

    def _is(self, kind: str) -> None:
        """The first runner names the file's kind, and shows that the traces before it were not all there is."""
        if self.file.kind in (None, "text"):
            self.file.kind = kind
        if self.loose and kind != "text":
            self.outside += [failure.spans[0][0] for attempt in self.loose for failure in attempt.failures]
            self.catalog.drop(self.loose)
            self.loose = set()

    def _console(self) -> Build:
        if self.console is None:
            self._is("bazel")
            self.bazel_spoke = True
            self.console = Build(self.catalog, self.file, on_disk=False)
            self.catalog.consoles.append(self.console)
        return self.console

    def _begin(self, place: Event, span: Span) -> _Entered:
        _, _, runner, target, shard, shards, run, on_disk = place
        catalog, file, build, number = self.catalog, self.file, None, None
        if self.loose:
            if runner == "text":  # the streams of one log are one build
                return self._enter(IndexedAttempt(file, catalog.builds, runner, span)), None, {}
            catalog.builds -= 1
        self._is(runner)
        if not target:
            slot = (shard, shards, run, None)
            if self.streamed:
                self._end_summarised()
                console = self._console()
                console.streamed.append(IndexedAttempt(file, console.number, "bazel", span, target, slot))
                return self._enter(console.streamed[-1]), None, {}
            return self._enter(IndexedAttempt(file, catalog.next_build(), runner, span, target, slot)), None, {}
        if on_disk:
            tree = self.indexed.place
            root = tree.root(target) if tree else file.path
            if (build := catalog.trees.get(root)) is None:
                build = catalog.trees[root] = Build(catalog, file, on_disk=True)
            if tree and not file.attempts:
                shard, shards, run, number = tree.shard, tree.shards, tree.run, tree.attempt
        else:
            self._end_summarised()
            build = self._console()
        attempt = IndexedAttempt(file, build.number, runner, span, target, (shard, shards, run, number))
        build.add(attempt)
        if number and tree:
            catalog.tree_attempts[tree[:5]] = (build, attempt)
            if tree.retried:
                build.exits[attempt] = True
        return self._enter(attempt), build, build.cases

    def _enter(self, attempt: IndexedAttempt) -> IndexedAttempt:
        self.catalog.attempts.append(attempt)
        self.file.attempts.append(attempt)
        if attempt.runner == "text":
            self.loose.add(attempt)
        return attempt

    def _run(self, event: Event, part: Part) -> _Entered:
        _, place, end, ending, repeats, counts, totals, unlisted, rows = event
        catalog, start = self.catalog, place[0]
        span = (start, end if end > start else self.file.size)
        for status in counts:
            catalog.tests[status] += counts[status]
        if self.open and (held := self.open.pop(place[:3], None)):
            attempt = held[0]
            attempt.span = span
            if attempt.counts:
                self.rows_before[attempt] = sum(attempt.counts.values())
                counts = dict(Counter(attempt.counts) + Counter(counts))
        else:
            held = self._begin(place, span)
            attempt = held[0]
        if ending == "running" or attempt.runner in _IN_SEVERAL_BATCHES:
            self.open[place[:3]] = held
        if unlisted:
            catalog.unlisted.update(unlisted)
            catalog.unlisted.subtract(attempt.unlisted or {})
        attempt.counts, attempt.totals, attempt.unlisted = counts, totals, unlisted
        attempt.ending, attempt.repeats = ending, repeats
        if not attempt.failures or ending == "timeout":
            attempt.status = _STATUS_OF_ENDING[ending]
        if rows:
            attempt.add_block(part, rows)
        return held

    def _record(self, event: Event, attempt: IndexedAttempt, group: Group) -> Failure:
        identity, test, status, runner, stream, message, seconds, numbers = event[6]
        if self.indexed.place:  # two attempts may begin with the very same bytes
            identity = short_hash(f"{spelled(identity)} {attempt.shard} {attempt.run} {attempt.number}".encode())
        seconds = self.catalog.durations.setdefault(seconds, seconds)
        failure = Failure(identity, test, status, attempt, runner, stream, message, seconds, numbers, group, NO_CASE)
        if event[5]:
            ordinal = failure.ordinal + self.rows_before.get(attempt, 0) - FORKED_ROWS
            failure.numbers = packed(failure.spans, failure.digest, ordinal)
        return failure

    def _failure(self, event: Event, entered: _Entered, group: Group) -> None:
        attempt, build, cases = entered
        if event[2] == _SUSPECT and build:
            strong = event[3] and (attempt.ending != "finished" or event[6][2] == "crashed")
            failure = self._record(event, attempt, group) if strong else None
            build.suspects[attempt] = Suspect(partial(self._record, event, attempt, group), failure)
            if not failure:
                return
        else:
            failure = self._record(event, attempt, group)
        if build is None and event[2] != _LOOSE:
            self.bare_failures += 1
        self.catalog.add(failure, None if attempt.runner == "results" else cases, event[7])
        if attempt.status != "timeout":
            attempt.status = "failed"

    def _end_summarised(self) -> None:
        """Only its totals follow a build's summary, so anything else begins another build."""
        if self.console and self.console.summarised:
            self._end_build(None)

    def _bazel(self, event: Event, events: list[Any], part: Part) -> None:
        if self.loose:
            self.catalog.builds -= 1
        if event[0] in (batch.HINT, batch.BUILD_ERROR):
            self._end_summarised()
        build = self._console()
        if event[0] in (batch.TARGETS, batch.VERDICT):
            self.catalog.summaries.setdefault(
                build.number, (self.file, self.file.attempts[-1].span[0] if self.file.attempts else 0)
            )
        if event[0] == batch.TARGETS:
            build.passed.append(Block(part, *event[1]))
            self.catalog.passed_targets.append((build.passed[-1], build.number))
        elif event[0] == batch.VERDICT:
            build.add_verdict(Verdict(intern(event[1]), *event[2:]))
        elif event[0] == batch.HINT:
            build.hints.setdefault(event[1], []).append(Hint._make(event[1:]))
        else:
            target = event[1] if "//" in event[1] else None
            attempt = IndexedAttempt(self.file, build.number, "bazel", (0, 0), target)
            error = self._record(event[2], attempt, events[event[2][4]])
            attempt.span, attempt.status = error.spans[0], "failed"
            build.errors.append((event[1], error))

    def _end_build(self, totals: dict[str, int] | None, *, expected: bool = False) -> None:
        build = self._console() if totals else self.console
        if build:
            build.bare_failures, build.stopped = self.bare_failures, self.stopped
            for warning in build.settle(totals):
                self._note("totals", warning, -1)
            if not totals and (build.attempts or build.summarised) and not (self.indexed.live and not expected):
                self._note("cut", "a Bazel build has no closing totals: the log was cut, or the build was stopped", -1)
        self.console, self.bare_failures, self.stopped = None, 0, False

    def _begins_in_attempt(self, offset: int, *, retried: bool) -> None:
        """All so far was the end of an attempt, so it is part of the build that follows."""
        catalog, attempts = self.catalog, self.file.attempts
        orphan = attempts[0] if len(attempts) == 1 else None
        assert orphan is None or isinstance(orphan, IndexedAttempt)
        if orphan and orphan.build == catalog.builds:
            catalog.builds -= 1
        self.file.kind, self.loose, self.bare_failures = "bazel", set(), 0
        build = self._console()
        build.cut = CutHead(orphan, retried)
        if orphan:
            orphan.build, orphan.runner = build.number, "bazel"
        self._note("cut", NO_BEGINNING, offset)

    def _note(self, kind: str, text: str, offset: int) -> None:
        if kind == STOPPED:
            self.stopped = True
            return
        if kind == STREAMED:
            self.catalog.builds -= bool(self.loose)
            self.streamed = self.bazel_spoke = True
            self._is("bazel")
            return
        if kind == FAILED_TRIES:
            count, target = text.split(" ", 1)
            self._console().failed_tries[target] = int(count)
            return
        if kind in (ORPHAN, ORPHAN_RETRIED):
            if not self.bazel_spoke:
                self._begins_in_attempt(offset, retried=kind == ORPHAN_RETRIED)
            return
        if kind == "outside":
            self.outside.append(offset)
            return
        self.catalog.incomplete |= kind != "remark"
        if len(self.file.warnings) < WARNINGS_FOR_A_FILE:
            self.file.warnings.append(text if offset < 0 else f"{text} (byte {offset:,})")
        else:
            self.left_out += 1

    def end(self) -> None:
        file, indexed = self.file, self.indexed
        if self.console:
            self._end_build(None)
        if self.loose and not any(attempt.failures for attempt in self.loose):
            self.catalog.drop(self.loose)
            self.catalog.builds -= 1
        if indexed.error and not indexed.parts:
            file.skipped, self.catalog.incomplete = f"unreadable: {indexed.error}", True
        elif indexed.error:
            self._note("unread", f"only its start was read: {indexed.error}", -1)
        elif indexed.kind == "echo":
            file.skipped = "repeats the log beside it"
        if not file.skipped:
            file.kind = indexed.kind or file.kind or "text"
        if self.outside:
            where = f"the first at byte {min(self.outside):,}"
            file.warnings.append(f"{counted(len(self.outside), 'trace')} outside any test run not counted ({where})")
        if self.left_out:
            file.warnings.append(f"and {counted(self.left_out, 'more warning')}")

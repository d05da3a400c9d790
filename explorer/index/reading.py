"""Turns the events in a file's batches into attempts, failures, targets and warnings."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from sys import intern
from typing import TYPE_CHECKING, Any

from explorer.formats.records import FAILED_TRIES, FORKED_ROWS, ORPHAN, ORPHAN_RETRIED, Hint, Keep, Verdict
from explorer.index import batch
from explorer.index.builds import NO_BEGINNING, Build, Suspect
from explorer.index.cut_head import CutHead
from explorer.index.ids import short_hash
from explorer.index.indexer import IndexedFile
from explorer.index.ledger import Block, Cases, IndexedAttempt
from explorer.index.store import Part
from explorer.model.runs import Case, Failure, Group, LogFile
from explorer.text import counted

if TYPE_CHECKING:
    from explorer.index.catalog import Catalog

WARNINGS_FOR_A_FILE = 20
EVENTS_IN_STEP = 200
"""They take a millisecond or two, which is how long a key may have to wait for the records."""
_STATUS_OF_ENDING = {"finished": "passed", "timeout": "timeout", "unfinished": "no_status", "running": "running"}
_SUSPECT, _LOOSE = int(Keep.SUSPECT), int(Keep.LOOSE)


def _record(
    event: list[Any],
    attempt: IndexedAttempt,
    group: Group,
    catalog: "Catalog",
    in_tree: bool,
    rows_before: dict[IndexedAttempt, int],
) -> Failure:
    _, _, _, _, _, identity, message, digest, (test, status, runner, spans, stream, seconds, ordinal) = event
    if in_tree:  # two attempts may begin with the very same bytes
        identity = short_hash(f"{identity} {attempt.shard} {attempt.run} {attempt.number}".encode())
    if ordinal >= FORKED_ROWS:
        ordinal += rows_before.get(attempt, 0) - FORKED_ROWS
    test, status, runner, message = test and intern(test), intern(status), intern(runner), intern(message)
    seconds = catalog.durations.setdefault(seconds, seconds)
    return Failure(
        identity, test, status, attempt, runner, spans, stream, message, seconds, digest, group, Case([]), ordinal
    )


class FileReading:
    """Enters the batches of one file, in order."""

    def __init__(self, catalog: "Catalog", file: LogFile, indexed: IndexedFile) -> None:
        self.catalog, self.file, self.indexed = catalog, file, indexed
        self.console: Build | None = None
        self.bazel_spoke = False
        self.open: dict[tuple[int, str, str], tuple[IndexedAttempt, Build | None, Cases]] = {}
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
                self._failure(event, events)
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
                    found[0].exits[found[1]] = event[1] or self.indexed.place.retried
            elif tag == batch.BUILD_END:
                self.bazel_spoke = True
                self._end_build(event[1], expected=True)
            else:
                self._bazel(event, events, part)
        self.open = {
            key: held
            for key, held in self.open.items()
            if held[0].ending == "running" or held[0].runner in ("junit", "results")
        }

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

    def _begin(self, place: list[Any]) -> tuple[IndexedAttempt, Build | None, Cases]:
        start, _, runner, target, shard, shards, run, on_disk = place
        catalog, tree, build, number = self.catalog, self.indexed.place, None, None
        if self.loose and runner == "text":  # the streams of one log are one build
            return self._enter(IndexedAttempt(self.file, catalog.builds, runner, (start, start))), None, {}
        if self.loose:
            catalog.builds -= 1
        self._is(runner)
        if target and on_disk:
            root = tree.root(target) if tree else self.file.path
            if root not in catalog.trees:
                catalog.trees[root] = Build(catalog, self.file, on_disk=True)
            build = catalog.trees[root]
            if tree and not self.file.attempts:
                shard, shards, run, number = tree.shard, tree.shards, tree.run, tree.attempt
        elif target:
            if self.console and self.console.summarised:
                self._end_build(None)
            build = self._console()
        label, build_number = target and intern(target), build.number if build else catalog.next_build()
        attempt = IndexedAttempt(
            self.file, build_number, intern(runner), (start, start), label, shard, shards, run, number
        )
        if build:
            build.add(attempt)
        if build and tree and number:
            catalog.tree_attempts[tree[:5]] = (build, attempt)
            if tree.retried:
                build.exits[attempt] = True
        return self._enter(attempt), build, build.cases if build else {}

    def _enter(self, attempt: IndexedAttempt) -> IndexedAttempt:
        self.catalog.attempts.append(attempt)
        self.file.attempts.append(attempt)
        if attempt.runner == "text":
            self.loose.add(attempt)
        return attempt

    def _run(self, event: list[Any], part: Part) -> tuple[IndexedAttempt, Build | None, Cases]:
        _, place, end, ending, repeats, counts, totals, unlisted, rows = event
        catalog, key = self.catalog, (place[0], place[1], place[2])
        held = self.open.get(key)
        if held is None:
            held = self.open[key] = self._begin(place)
        attempt = held[0]
        for status, count in counts.items():
            catalog.tests[status] += count
        if attempt.counts:
            self.rows_before[attempt] = sum(attempt.counts.values())
            counts = Counter(attempt.counts) + Counter(counts)
        if unlisted:
            catalog.unlisted.update(unlisted)
            catalog.unlisted.subtract(attempt.unlisted or {})
        attempt.counts, attempt.ending, attempt.repeats = catalog.shared(counts), intern(ending), repeats
        attempt.totals, attempt.unlisted = totals and catalog.shared(totals), unlisted or None
        attempt.span = (place[0], end if end > place[0] else self.file.size)
        if not attempt.failures or ending == "timeout":
            attempt.status = _STATUS_OF_ENDING[ending]
        if rows:
            attempt.add_block(part, *rows)
        return held

    def _failure(self, event: list[Any], events: list[Any]) -> None:
        attempt, build, cases = events[event[1]]
        given = (event, attempt, events[event[4]], self.catalog, bool(self.indexed.place), self.rows_before)
        if event[2] == _SUSPECT and build:
            strong = event[3] and (attempt.ending != "finished" or event[8][1] == "crashed")
            failure = _record(*given) if strong else None
            build.suspects[attempt] = Suspect(partial(_record, *given), failure)
            if not failure:
                return
        else:
            failure = _record(*given)
        self.bare_failures += build is None and event[2] != _LOOSE
        self.catalog.add(failure, None if attempt.runner == "results" else cases)
        if attempt.status != "timeout":
            attempt.status = "failed"

    def _bazel(self, event: list[Any], events: list[Any], part: Part) -> None:
        if self.loose:
            self.catalog.builds -= 1
        if event[0] in (batch.HINT, batch.BUILD_ERROR) and self.console and self.console.summarised:
            self._end_build(None)
        build = self._console()
        if event[0] in (batch.TARGETS, batch.VERDICT):
            self.catalog.summaries.setdefault(
                build.number, (self.file, self.file.attempts[-1].span[0] if self.file.attempts else 0)
            )
        if event[0] == batch.TARGETS:
            build.passed.append(Block(part, *event[1]))
            self.catalog.passed_targets.append((build.passed[-1], build.number))
        elif event[0] == batch.VERDICT:
            build.add_verdict(Verdict(intern(event[1]), intern(event[2]), event[3], tuple(event[4])))
        elif event[0] == batch.HINT:
            build.hints.setdefault(event[1], []).append(Hint._make((*event[1:6], tuple(event[6]), event[7])))
        else:
            span = tuple(event[2][8][3][0])
            target = event[1] if "//" in event[1] else None
            attempt = IndexedAttempt(self.file, build.number, "bazel", span, target, status="failed")
            error = _record(event[2], attempt, events[event[2][4]], self.catalog, bool(self.indexed.place), {})
            build.errors.append((event[1], error))

    def _end_build(self, totals: dict[str, int] | None, *, expected: bool = False) -> None:
        build = self._console() if totals else self.console
        if build:
            build.bare_failures = self.bare_failures
            for warning in build.settle(totals):
                self._note("totals", warning, -1)
            if not totals and (build.attempts or build.summarised) and not (self.indexed.live and not expected):
                self._note("cut", "a Bazel build has no closing totals: the log was cut, or the build was stopped", -1)
        self.console, self.bare_failures = None, 0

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

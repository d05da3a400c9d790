"""A Bazel build: numbers its attempts, and settles each target once all that Bazel said of it is known."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from explorer.index.batch import columns_of
from explorer.index.cut_head import NEAR_START, CutHead, lost_before, unprinted
from explorer.index.ids import short_hash
from explorer.index.ledger import NO_CASE, NO_SLOT, Block, Cases, IndexedAttempt, Ledger
from explorer.index.streamed import gather, owners
from explorer.model.runs import Failure, LogFile, Span, Target, packed
from explorer.scan import fallbacks
from explorer.scan.events import Hint, Verdict
from explorer.text import counted

_WORST_FIRST = ("failed", "timeout", "no_status", "flaky", "passed")
_FAILED = ("failed", "timeout", "flaky")
_Slice = tuple[int | None, int | None]
MOST_ERRORS = 5
"""How many of a package's build errors are shown with one target."""
NO_BEGINNING = "a Bazel build has no beginning: the log was cut, so attempts may be missing or misnumbered"


class Suspect(NamedTuple):
    """An attempt in which no test failed. It is a failure if its target says so."""

    make: Callable[[], Failure]
    """Most suspects turn out to have passed, and never need a record."""
    entered: Failure | None
    """One that shows a trace or a crash is entered at once."""


class Build:
    def __init__(self, ledger: Ledger, file: LogFile, *, on_disk: bool) -> None:
        self.ledger, self.file, self.on_disk = ledger, file, on_disk
        self.number = ledger.next_build()
        self.attempts: dict[str, list[IndexedAttempt]] = {}
        self.cases: Cases = {}
        self.suspects: dict[IndexedAttempt, Suspect] = {}
        self.verdicts: dict[str, Verdict] = {}
        self.hints: dict[str, list[Hint]] = {}
        self.errors: list[tuple[str, Failure]] = []
        self.passed: list[Block] = []
        self.exits: dict[IndexedAttempt, bool] = {}
        """On disk: whether an attempt is known to have failed, or to have passed."""
        self.recorded: dict[IndexedAttempt, str] = {}
        """On disk: Bazel's own verdict on the last attempt of a shard."""
        self.streamed: list[IndexedAttempt] = []
        """The runs that were printed with no banner."""
        self.unnamed_passes = 0
        """Targets that passed, which the totals count but the summary does not list."""
        self.bare_failures = 0
        """Failures printed with no banner, as --test_output=streamed does."""
        self.stopped = False
        """Bazel said that the build did not complete."""
        self.cut: CutHead | None = None
        self.failed_tries: dict[str, int] = {}
        """By target, how many attempts failed, where its verdict says."""
        self.targets: list[Target] = []
        self.silent: list[Failure] = []
        self._shards: dict[tuple[str, int | None], list[IndexedAttempt]] = {}
        self._tries: dict[tuple[str, int | None, int | None], int] = {}

    @property
    def summarised(self) -> bool:
        return bool(self.verdicts or self.passed)

    def add(self, attempt: IndexedAttempt) -> None:
        target = attempt.target
        assert target
        siblings = self._shards.get((target, attempt.shard))
        if siblings is None:
            siblings = self._shards[target, attempt.shard] = []
            self.attempts.setdefault(target, [])
        if attempt.number is None:
            slot = (target, attempt.shard, attempt.run)
            attempt.number = self._tries[slot] = self._tries.get(slot, 0) + 1
        attempt.siblings = siblings
        siblings.append(attempt)
        self.attempts[target].append(attempt)
        self.ledger.target_attempts += 1

    def note_exit(self, attempt: IndexedAttempt, failed: bool, verdict: str | None) -> None:
        if verdict:
            self.recorded[attempt] = verdict
        if verdict or attempt not in self.recorded:
            self.exits[attempt] = failed

    def mixed_targets(self) -> list[str]:
        """Return the targets whose logs are divided in two ways. Bazel leaves the folders of an earlier division."""
        return [
            target
            for target, attempts in self.attempts.items()
            if len(attempts) > 1 and len({(attempt.shards, attempt.run is None) for attempt in attempts}) > 1
        ]

    def passed_names(self) -> set[str]:
        return {name for b in self.passed for name in columns_of(b.part.body()[b.start : b.end]).names}

    def settle(self, totals: dict[str, int] | None) -> list[str]:
        """Give every target its status and its failures. Return warnings."""
        if self.bare_failures and not self.attempts:
            self._adopt_streamed()
        shortened = not self.on_disk and self._mend_head()
        passed = self._passed_targets(totals)
        used: set[Failure] = set()
        for target in dict.fromkeys((*self.attempts, *self.verdicts, *self.hints)):
            attempts, hints, verdict = (
                self.attempts.get(target, []),
                self.hints.get(target, []),
                self.verdicts.get(target),
            )
            status = verdict.status if verdict else "passed" if target in passed else None
            self._judge_attempts(attempts, hints, status)
            if status is None:
                status = self._derived(attempts, hints)
                self._enter(Target(target, status, self.number))
            for attempt in attempts:
                attempt.verdict = status
            if verdict and status == "build_failed":
                used.update(self._not_built(verdict))
            elif status in ("failed", "timeout"):
                self._without_output(target, status, attempts, verdict)
        for _, error in self.errors:
            if error not in used:
                self.ledger.add(error, None)
        warnings = self._check(totals) if totals else []
        if shortened and not self.cut:
            warnings.insert(0, NO_BEGINNING)
        self.cases, self.suspects, self.hints, self.errors, self.exits, self._tries = {}, {}, {}, [], {}, {}
        self._shards, self.failed_tries, self.recorded = {}, {}, {}
        return warnings

    def _passed_targets(self, totals: dict[str, int] | None) -> set[str]:
        """Return those that printed something and passed. A summary may list no passes, or no targets at all."""
        doubtful = unjudged = (self.attempts.keys() | self.hints.keys()) - self.verdicts.keys()
        if totals and unjudged:
            doubtful = unjudged & self.hints.keys()
            if totals["failed"] and not self.verdicts:
                doubtful |= {t for t in unjudged if any(attempt.failures for attempt in self.attempts.get(t, ()))}
        if doubtful:  # Reading the names of the passes is slow.
            doubtful = doubtful - self.passed_names()
        return unjudged - doubtful

    def _mend_head(self) -> bool:
        """Count in the attempts that were cut from the start of the log. Return whether its first target lost any."""
        first = next(iter(self.attempts.values()))[0] if self.attempts else None
        cut = self.cut or CutHead(None, retried=bool(first and first.span[0] < NEAR_START))
        orphan = cut.orphan if cut.orphan and cut.orphan.failures else None
        if first and first.target and cut.retried:
            attempts, tries = self.attempts[first.target], self.failed_tries.get(first.target, 0)
            missing = unprinted(attempts, tries)
            lost = lost_before(first, attempts, missing) or int(bool(self.cut) and missing > 0)
            for attempt in first.siblings:
                attempt.number = (attempt.number or 1) + (lost if attempt.run == first.run else 0)
            if lost and orphan:
                orphan.shard, orphan.shards, orphan.run = first.shard, first.shards, first.run
                self._adopt_orphan(orphan, first.target, lost)
            if missing > 0:
                return True
        if orphan:
            failed = (target for target, verdict in self.verdicts.items() if verdict.status in _FAILED)
            short = [t for t in failed if unprinted(self.attempts.get(t, []), self.failed_tries.get(t, 1)) > 0]
            # With more failed attempts, nothing tells retries from shards.
            if len(short) == 1 and self.failed_tries.get(short[0], 1) == 1:
                self._adopt_orphan(orphan, short[0], 1)
        return False

    def _adopt_orphan(self, orphan: IndexedAttempt, target: str, number: int) -> None:
        """Make it the first attempt of its shard, and fold its failures with those of the later ones."""
        orphan.target, orphan.number = target, number
        self.add(orphan)
        for attempts in (self.attempts[target], self._shards[target, orphan.shard]):
            attempts.insert(0, attempts.pop())
        self._fold(orphan.siblings)

    def _fold(self, attempts: Iterable[IndexedAttempt]) -> None:
        """Enter the failures of attempts anew, now that their targets are known."""
        order = list(self.ledger.failures.values())
        failures = [failure for attempt in attempts for failure in attempt.failures]
        self.ledger.retract(failures)
        for failure in failures:
            failure.case = NO_CASE
            assert isinstance(failure.attempt, IndexedAttempt)
            self.ledger.add(failure, self.cases, failure.attempt.repeats)
        self.ledger.failures = {failure.key: failure for failure in order}

    def _adopt_streamed(self) -> None:
        """Give each failed run that has no banner to the target that Bazel next says has failed."""
        hints = (hint for own in self.hints.values() for hint in own)
        adopted = owners(self.file.attempts, self.bare_failures, hints, known=bool(self.streamed))
        for runs, hint in adopted:
            attempt = runs[-1]
            attempt.target, attempt.run, attempt.build = hint.target, hint.run, self.number
            self.bare_failures -= sum(len(run.failures) for run in runs)
            self.add(attempt)
            if len(runs) > 1:
                gather(self.ledger, runs)
        if any(len(runs[-1].siblings) > 1 for runs, _ in adopted):
            self._fold(runs[-1] for runs, _ in adopted)

    def add_verdict(self, verdict: Verdict) -> None:
        if verdict.target not in self.verdicts:
            self.verdicts[verdict.target] = verdict
            self._enter(Target(verdict.target, verdict.status, self.number, verdict.seconds))

    def _enter(self, target: Target) -> None:
        self.targets.append(target)
        self.ledger.targets.append(target)

    def _judge_attempts(self, attempts: list[IndexedAttempt], hints: list[Hint], status: str | None) -> None:
        if not self.suspects.keys().isdisjoint(attempts):
            self._judge_suspects(attempts, hints, status)
        for attempt in attempts:
            if status == "timeout" or (self.recorded and self.recorded.get(attempt) == "timeout"):
                self._stopped_by_timeout(attempt)
            if attempt.failures:
                attempt.status = "failed"
                for failure in attempt.failures:
                    if failure.status == "timeout":
                        attempt.status = "timeout"

    def _judge_suspects(self, attempts: list[IndexedAttempt], hints: list[Hint], status: str | None) -> None:
        last: dict[_Slice, IndexedAttempt] = {}
        named: dict[_Slice, int] = {}
        explained = False
        for attempt in attempts:
            last[attempt.shard, attempt.run], explained = attempt, explained or bool(attempt.failures)
        for hint in hints:
            if not hint.whole:
                named[hint.shard, hint.run] = named.get((hint.shard, hint.run), 0) + 1
        for attempt in attempts:
            if not (suspect := self.suspects.get(attempt)):
                continue
            slot, failed = (attempt.shard, attempt.run), self.exits.get(attempt)
            if status == "passed":  # a cached target's shards are replayed under one name, like retries
                failed = False
            elif last[slot] is not attempt or named.get(slot, 0) >= (attempt.number or 1):
                failed = True
            elif status == "flaky" or (named and status == "failed"):
                failed = False
            elif status in _FAILED:
                failed = bool(suspect.entered) or not explained or attempt.ending != "finished"
            if suspect.entered and failed is False:
                if not self.on_disk or attempt in self.recorded or suspect.entered.status != "crashed":
                    self.ledger.retract([suspect.entered])
            elif failed and not suspect.entered:
                self.ledger.add(suspect.make(), self.cases)
            if not attempt.failures:
                attempt.status = "passed" if failed is False or attempt.ending == "finished" else "no_status"

    def _stopped_by_timeout(self, attempt: IndexedAttempt) -> None:
        """Where the log itself does not say so, a test that stops without a stack in a target that timed out did."""
        stackless = (self.ledger.group_of(fallbacks.CRASHED), self.ledger.group_of(fallbacks.NO_TEST_FAILED))
        for failure in [failure for failure in attempt.failures if failure.group in stackless]:
            self.ledger.retract([failure])
            failure.status, failure.message = "timeout", fallbacks.TIMED_OUT.message
            failure.group = self.ledger.group_of(fallbacks.TIMED_OUT)
            self.ledger.add(failure, None)

    def _derived(self, attempts: list[IndexedAttempt], hints: list[Hint]) -> str:
        """Work out a status that Bazel did not print: the worst of the slices, each judged by its last attempt."""
        slices: dict[_Slice, str] = {}
        for hint in reversed(hints):
            if hint.whole:
                return hint.status
            slices.setdefault((hint.shard, hint.run), hint.status)
        for attempt in attempts:
            slot = (attempt.shard, attempt.run)
            status = self.recorded.get(attempt) or ("no_status" if attempt.status == "running" else attempt.status)
            slices[slot] = "flaky" if status == "passed" and (attempt.number or 1) > 1 else status
        return min(slices.values(), key=_WORST_FIRST.index)

    def _without_output(
        self, target: str, status: str, attempts: list[IndexedAttempt], verdict: Verdict | None
    ) -> None:
        printed = {(attempt.shard, attempt.run) for attempt in attempts}
        hints = self.hints.get(target, [])
        missing = {(h.shard, h.run): h for h in hints if not h.whole and (h.shard, h.run) not in printed}
        if self.bare_failures:
            return
        for hint in missing.values():
            self._silent(target, hint.status, [hint.span], hint)
        if not missing and not any(attempt.failures for attempt in attempts):
            self._silent(target, status, [verdict.span if verdict else hints[-1].span])

    def _silent(
        self, target: str, status: str, spans: list[Span], hint: Hint | None = None, like: Failure | None = None
    ) -> None:
        symptom = fallbacks.NOT_BUILT if status == "build_failed" else fallbacks.NO_OUTPUT
        slot = (hint.shard, hint.shards, hint.run, None) if hint else NO_SLOT
        attempt = IndexedAttempt(self.file, self.number, "bazel", spans[-1], target, slot)
        attempt.status, attempt.verdict = "failed", status
        identity, stream = short_hash(f"{target} {spans[-1][0]}".encode(errors="replace")), like.stream if like else ""
        message, digest, group = (
            (like.message, like.digest, like.group) if like else (symptom.message, 0, self.ledger.group_of(symptom))
        )
        numbers = packed(spans, digest)
        failure = Failure(identity, None, status, attempt, "bazel", stream, message, None, numbers, group, NO_CASE)
        self.silent.append(failure)
        self.ledger.silent.append(attempt)
        self.ledger.add(failure, None)

    def _not_built(self, verdict: Verdict) -> Iterable[Failure]:
        """Join a target to the errors that name it, else to those of its package, else to the build's only one.

        In its package, those that name another target come last.
        """
        package = "/" + verdict.target.partition("//")[2].partition(":")[0]
        own = [error for place, error in self.errors if place == verdict.target]
        near = [(at, error) for at, error in self.errors if ("/" + at.partition(":")[0]).endswith(package)]
        own = own or [error for place, error in near if "//" not in place] or [error for _, error in near]
        own = (own or [error for _, error in self.errors if len(self.errors) == 1])[:MOST_ERRORS]
        spans = [span for error in own for span in error.spans]
        self._silent(verdict.target, "build_failed", [*spans, verdict.span], like=own[0] if own else None)
        return own

    def _check(self, totals: dict[str, int]) -> list[str]:
        read = Counter(target.status for target in self.targets)
        listed = sum(block.rows for block in self.passed)
        counts = {"failed": read["failed"] + read["timeout"], "build_failed": read["build_failed"]}
        if listed:
            counts["passed"] = listed + read["flaky"]
        else:  # --test_summary=terse lists no passes
            self.unnamed_passes = max(0, totals["passed"] - read["flaky"] - read["passed"])
            self.ledger.unnamed_passes += self.unnamed_passes
        words = {"failed": "failed", "build_failed": "not built", "passed": "passed"}
        warnings = [
            f"Bazel counts {counted(totals[status], 'target')} {words[status]}, but the log names {count:,}"
            for status, count in counts.items()
            if count != totals[status]
        ]
        if (read["no_status"] or self.stopped) and not (totals["failed"] or totals["build_failed"] or self.errors):
            left = f", with no result for {counted(totals['skipped'], 'target')}" * bool(totals["skipped"])
            warnings.append(f"Bazel stopped early{left}")
        return warnings

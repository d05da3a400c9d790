"""Judges Bazel's targets from all that is known of them. A target may be judged again whenever more becomes known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter

from explorer.model.runs import Span
from explorer.resolve.ids import group_of, short_hash
from explorer.resolve.retries import fold_held, fold_targets
from explorer.resolve.tables import Tables, own_status, recount
from explorer.resolve.unwritten import Held
from explorer.scan import fallbacks
from explorer.store.database import ANY_OF, AT_ONCE, padded
from explorer.store.passes import passes_of
from explorer.store.rows import (
    DERIVED,
    ON_DISK,
    STAND_IN,
    SUSPECT,
    WEAK_SUSPECT,
    AttemptRow,
    FailureRow,
    HintRow,
    TargetRow,
    pack_spans,
    unpack_spans,
)

MOST_ERRORS = 5
"""How many of a package's build errors are shown with one target."""
FAILED = ("failed", "timeout", "flaky")
STACKLESS_GROUPS = {group_of(symptom).id for symptom in (fallbacks.CRASHED, fallbacks.NO_TEST_FAILED)}
_WORST_FIRST = ("failed", "timeout", "no_status", "flaky", "passed")
_IN_DOUBT = f"role AND attempt IN (SELECT id FROM attempts WHERE build = ? AND target {ANY_OF})"
_JUDGED = attrgetter("number", "status", "verdict", "id")
_SAVE_JUDGED = "UPDATE attempts SET number = ?, status = ?, verdict = ? WHERE id = ?"
_Slice = tuple[int | None, int | None]


@dataclass(slots=True)
class _Target:
    name: str
    attempts: list[AttemptRow] = field(default_factory=list)
    hints: list[HintRow] = field(default_factory=list)
    verdict: TargetRow | None = None
    doubts: dict[int, list[FailureRow]] = field(default_factory=dict)
    """By attempt, the failures that depend on the verdict."""
    held: Held | None = None
    """Set when none of its attempts is in the tables yet."""


def number_attempts(attempts: Sequence[AttemptRow]) -> None:
    """Number those of a target's attempts that only their order numbers."""
    last: dict[_Slice, int] = {}
    for attempt in attempts:
        slot = (attempt.shard, attempt.run)
        attempt.number = last[slot] = attempt.number or last.get(slot, 0) + 1


def passed_names(tables: Tables, build: int) -> set[str]:
    packed = tables.store.rows(TargetRow, "build = ? AND name ISNULL", build)
    return {name for row in packed for rows in passes_of(tables.store, row.id, row.blocks) for name in rows.names}


@dataclass
class Judge:
    tables: Tables
    build: int
    held: dict[str, Held] = field(default_factory=dict)
    totals: dict[str, int] | None = None
    errors: Sequence[tuple[str, FailureRow]] = ()
    """Bazel's errors, each with the label or folder that it names."""
    unowned_failures: bool = False
    """Failures were printed with no banner, and may be the output of any target."""
    used_errors: set[int] = field(default_factory=set)

    def every_target(self) -> list[str]:
        """Return the targets with attempts, then those with a verdict, then those with only a progress line."""
        store, names = self.tables.store, dict[str, None]()
        held = {own.attempts[0].id: name for name, own in self.held.items()}
        for table, name, where, unwritten in (
            ("attempts", "target", f"origin != {STAND_IN}", held),
            ("targets", "name", "printed", {}),
            ("hints", "target", "1", {}),
        ):
            query = f"SELECT min(id) AS id FROM {table} WHERE build = ? AND {name} NOTNULL AND {where} GROUP BY {name}"
            firsts = sorted([*store.numbers(query, self.build), *unwritten], key=store.order if store.ranks else None)
            for some in (firsts[start : start + AT_ONCE] for start in range(0, len(firsts), AT_ONCE)):
                stored = dict(store.query(f"SELECT id, {name} FROM {table} WHERE id {ANY_OF}", *padded(some)))
                names.update((stored.get(first) or unwritten[first], None) for first in some)
        return list(names)

    def judge(self, names: Sequence[str], changed: Mapping[str, bool] | None = None) -> None:
        """Give targets their statuses and failures. One whose attempts have not `changed` may need no new folding."""
        store = self.tables.store
        for start in range(0, len(names), AT_ONCE):
            to_fold: dict[str, list[AttemptRow]] = {}
            changes: list[tuple[object, ...]] = []
            for target in self._load(names[start : start + AT_ONCE]):
                before = [] if target.held else list(map(_JUDGED, target.attempts))
                self._judge(target)
                if target.held:
                    fold_held(self.tables, target.held)
                    target.held.write(store)
                    continue
                # One with doubts may have been saved on the way, with a status that was not yet its last.
                judged = zip(before, target.attempts, strict=True)
                news = [_JUDGED(each) for was, each in judged if _JUDGED(each) != was or each.id in target.doubts]
                changes += news
                if news or target.doubts or changed is None or changed.get(target.name):
                    to_fold[target.name] = target.attempts
            store.execute_many(_SAVE_JUDGED, changes)
            fold_targets(self.tables, self.build, to_fold)
            self.tables.pause()

    def _load(self, names: Sequence[str]) -> list[_Target]:
        """Read the facts of some targets, and take back what an earlier turn concluded from them."""
        store, build, targets = self.tables.store, self.build, {name: _Target(name) for name in names}
        for attempt in store.among(AttemptRow, f"build = ? AND target {ANY_OF}", build, choices=names):
            if attempt.origin == STAND_IN:
                self.tables.drop(attempt.id)
            else:
                targets[attempt.target or ""].attempts.append(attempt)
        for name, target in targets.items():
            if held := self.held.pop(name, None):
                if target.attempts:  # then all are folded from the tables
                    held.write(store)
                else:
                    target.held = held
                    for failure in (each for own in held.failures.values() for each in own if each.role):
                        target.doubts.setdefault(failure.attempt, []).append(failure)
                target.attempts += held.attempts
            if not target.held:
                target.attempts.sort(key=lambda each: store.order(each.id))
        owners = {attempt.id: target for target in targets.values() if not target.held for attempt in target.attempts}
        for hint in store.among(HintRow, f"build = ? AND target {ANY_OF} ORDER BY id", build, choices=names):
            targets[hint.target].hints.append(hint)
        for row in store.among(TargetRow, f"build = ? AND name {ANY_OF} ORDER BY id", build, choices=names):
            target = targets[row.name or ""]
            if row.printed and not target.verdict:
                target.verdict = row
            else:  # it was derived, or is printed twice
                store.delete("targets", "id = ?", row.id)
        for failure in store.among(FailureRow, _IN_DOUBT, build, choices=names):
            target = owners[failure.attempt]
            doubts = target.doubts.setdefault(failure.attempt, [])
            if failure.role == DERIVED:
                store.delete("failures", "id = ?", failure.id)
            else:
                doubts.append(failure)
                self._count(target, failure, counted=failure.role != WEAK_SUSPECT)
        return [target for target in targets.values() if target.attempts or target.hints or target.verdict]

    def _judge(self, target: _Target) -> None:
        attempts, verdict = target.attempts, target.verdict
        number_attempts(attempts)
        for attempt in attempts:
            doubts = not target.held and target.doubts.get(attempt.id)
            if doubts and (attempt.failures or any(each.counted for each in doubts)):
                self.tables.recount(attempt)
            attempt.status = own_status(attempt)
        status = verdict.status if verdict else "passed" if self._passed(target) else None
        if target.doubts:
            self._judge_suspects(target, status)
        for attempt in attempts:
            if target.doubts and "timeout" in (status, attempt.recorded):
                self._stopped_by_timeout(target, attempt)
            if attempt.failures:
                attempt.status = "timeout" if attempt.timeouts else "failed"
        if status is None:
            status = _derived(target)
            self.tables.store.save(TargetRow(self.tables.new_id(), self.build, target.name, status))
        for attempt in attempts:
            attempt.verdict = status
        if verdict and status == "build_failed":
            self._not_built(target.name, (verdict.start, verdict.stop))
        elif status in ("failed", "timeout") and not self.unowned_failures:
            self._without_output(target, status)

    def _passed(self, target: _Target) -> bool:
        """Say whether a target with no verdict line passed. A summary may list no passes, or no targets at all."""
        if self.totals and not target.hints:
            failed = any(attempt.failures for attempt in target.attempts)
            if not (failed and self.totals["failed"] and not self._has_verdicts):
                return True
        return target.name in self._passed_names

    @cached_property
    def _has_verdicts(self) -> bool:
        query = "SELECT 1 FROM targets WHERE build = ? AND printed AND name NOTNULL LIMIT 1"
        return bool(self.tables.store.value(query, self.build))

    @cached_property
    def _passed_names(self) -> set[str]:
        return passed_names(self.tables, self.build)

    def _judge_suspects(self, target: _Target, status: str | None) -> None:
        """An attempt in which no test failed is a failure if its target says so."""
        last = {(attempt.shard, attempt.run): attempt for attempt in target.attempts}
        explained = any(attempt.failures for attempt in target.attempts)
        named: dict[_Slice, int] = {}
        for hint in target.hints:
            if not hint.whole:
                named[hint.shard, hint.run] = named.get((hint.shard, hint.run), 0) + 1
        for attempt in target.attempts:
            doubts = target.doubts.get(attempt.id, [])
            if not (suspect := next((each for each in doubts if each.role in (SUSPECT, WEAK_SUSPECT)), None)):
                continue
            slot, failed = (attempt.shard, attempt.run), attempt.exit_failed
            if status == "passed":  # a cached target's shards are replayed under one name, like retries
                failed = False
            elif last[slot] is not attempt or named.get(slot, 0) >= (attempt.number or 1):
                failed = True
            elif status == "flaky" or (named and status == "failed"):
                failed = False
            elif status in FAILED:
                failed = suspect.counted or not explained or attempt.ending != "finished"
            passed = failed is not None and not failed
            if suspect.counted and passed:
                if attempt.origin != ON_DISK or attempt.recorded or suspect.status != "crashed":
                    self._count(target, suspect, counted=False)
                    self._recount(target, attempt)
            elif failed and not suspect.counted:
                doubts.append(self._derive(target.held, suspect))
                self._recount(target, attempt)
            if not attempt.failures:
                attempt.status = "passed" if passed or attempt.ending == "finished" else "no_status"

    def _stopped_by_timeout(self, target: _Target, attempt: AttemptRow) -> None:
        """Where the log itself does not say so, a test that stops without a stack in a target that timed out did."""
        for failure in target.doubts.get(attempt.id, ()):
            if failure.counted and failure.group_id in STACKLESS_GROUPS:
                self._count(target, failure, counted=False)
                self.tables.store.save(group := group_of(fallbacks.TIMED_OUT))
                timed_out = replace(failure, status="timeout", message=fallbacks.TIMED_OUT.message)
                self._derive(target.held, replace(timed_out, group_id=group.id, strand=None))
                self._recount(target, attempt)

    # A target's failures change where they are: in the tables, or held.

    def _count(self, target: _Target, failure: FailureRow, *, counted: bool) -> None:
        if failure.counted != counted and not target.held:
            self.tables.store.execute("UPDATE failures SET counted = ? WHERE id = ?", counted, failure.id)
            self.tables.store.removals += 1
        failure.counted = counted

    def _recount(self, target: _Target, attempt: AttemptRow) -> None:
        if target.held:
            own = target.held.failures[attempt.id]
            recount(attempt, ((each.status, each.test is not None, 1) for each in own if each.counted))
        else:
            self.tables.recount(attempt)

    def _derive(self, held: Held | None, failure: FailureRow) -> FailureRow:
        derived = replace(failure, id=self.tables.new_id(), role=DERIVED, counted=True)
        if held:
            held.failures[derived.attempt].append(derived)
        else:
            self.tables.store.save(derived)
        return derived

    def _without_output(self, target: _Target, status: str) -> None:
        printed = {(attempt.shard, attempt.run) for attempt in target.attempts}
        missing = {(h.shard, h.run): h for h in target.hints if not h.whole and (h.shard, h.run) not in printed}
        for hint in missing.values():
            self._silent(target.name, hint.status, [(hint.start, hint.stop)], hint=hint)
        said = target.verdict or next(reversed(target.hints), None)
        if said and not missing and not any(attempt.failures for attempt in target.attempts):
            self._silent(target.name, status, [(said.start, said.stop)])

    def _not_built(self, target: str, span: Span) -> None:
        """Join a target to the errors that name it, else to those of its package, else to the build's only one.

        In its package, those that name another target come last.
        """
        package = "/" + target.partition("//")[2].partition(":")[0]
        own = [error for place, error in self.errors if place == target]
        near = [(at, error) for at, error in self.errors if ("/" + at.partition(":")[0]).endswith(package)]
        own = own or [error for place, error in near if "//" not in place] or [error for _, error in near]
        own = (own or [error for _, error in self.errors if len(self.errors) == 1])[:MOST_ERRORS]
        self.used_errors.update(error.id for error in own)
        spans = [span for error in own for span in unpack_spans(error.spans)]
        self._silent(target, "build_failed", [*spans, span], like=own[0] if own else None)

    def _silent(
        self, target: str, status: str, spans: list[Span], hint: HintRow | None = None, like: FailureRow | None = None
    ) -> None:
        """Enter a target that failed with no output of its own."""
        if hint:
            like = FailureRow(0, 0, 0, True, 0, None, status, "bazel", "", hint.message, None, b"", 0, hint.group_id)
        elif like is None:
            symptom = fallbacks.NOT_BUILT if status == "build_failed" else fallbacks.NO_OUTPUT
            self.tables.store.save(group := group_of(symptom))
            like = FailureRow(0, 0, 0, True, 0, None, status, "bazel", "", symptom.message, None, b"", 0, group.id)
        key = short_hash(f"{target} {spans[-1][0]}".encode(errors="replace"))
        self.stand_in(replace(like, key=key, status=status, spans=pack_spans(spans)), target, status, hint)

    def stand_in(self, failure: FailureRow, target: str | None, verdict: str | None, hint: HintRow | None) -> None:
        """Enter a failure that lies in no attempt."""
        span, slot = unpack_spans(failure.spans)[-1], (hint.shard, hint.shards, hint.run) if hint else (None,) * 3
        attempt = AttemptRow(self.tables.new_id(), self.build, "bazel", *span, target, *slot, None, STAND_IN)
        attempt.status, attempt.verdict, attempt.failures = "failed", verdict, 1
        self.tables.store.save(attempt)
        self._derive(None, replace(failure, attempt=attempt.id))


def _derived(target: _Target) -> str:
    """Work out a status that Bazel did not print: the worst of the slices, each judged by its last attempt."""
    slices: dict[_Slice, str] = {}
    for hint in reversed(target.hints):
        if hint.whole:
            return hint.status
        slices.setdefault((hint.shard, hint.run), hint.status)
    for attempt in target.attempts:
        status = attempt.recorded or ("no_status" if attempt.status == "running" else attempt.status)
        slices[attempt.shard, attempt.run] = "flaky" if status == "passed" and (attempt.number or 1) > 1 else status
    return min(slices.values(), key=_WORST_FIRST.index)

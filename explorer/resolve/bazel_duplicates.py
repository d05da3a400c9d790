"""Makes a console log and the bazel-testlogs tree of the same build count once."""

from collections.abc import Callable
from functools import cached_property

from explorer.model.grouped import grouped
from explorer.resolve.retries import fold_targets
from explorer.resolve.tables import Tables
from explorer.resolve.targets import passed_names
from explorer.store.database import AT_ONCE
from explorer.store.rows import STAND_IN, AttemptRow, BuildRow, TargetRow

RECENT_BUILDS = 500
"""How many of the last console builds are compared with a tree."""
COMPARED_ATTEMPTS = 20
COMPARED_CHARACTERS = 20_000

ReadEnd = Callable[[AttemptRow], str]
"""Gives the end of an attempt's text."""
_Slot = tuple[str | None, int | None, int | None, int | None]


class _Build:
    def __init__(self, tables: Tables, row: BuildRow) -> None:
        self.tables, self.row = tables, row
        self.attempts = tables.store.rows(AttemptRow, "build = ? ORDER BY id", row.id)
        printed = (each for each in self.attempts if each.target and each.origin != STAND_IN)
        self.slots: dict[_Slot, AttemptRow] = {(a.target, a.shard, a.run, a.number): a for a in printed}
        self.names = {slot[0] for slot in self.slots}

    @cached_property
    def targets(self) -> list[TargetRow]:
        return self.tables.store.rows(TargetRow, "build = ? AND name NOTNULL", self.row.id)

    @cached_property
    def unnamed_passes(self) -> list[TargetRow]:
        return self.tables.store.rows(
            TargetRow, "build = ? AND NOT printed AND name ISNULL AND status = 'passed'", self.row.id
        )

    def said(self, *, derived: bool) -> dict[str | None, str]:
        passed: dict[str | None, str] = dict.fromkeys(passed_names(self.tables, self.row.id), "passed")
        return passed | {target.name: target.status for target in self.targets if target.printed or derived}

    def failed_tests(self, slot: _Slot) -> set[str]:
        query = "SELECT test FROM failures WHERE attempt = ? AND counted AND test NOTNULL"
        return {" ".join(test.split()) for (test,) in self.tables.store.query(query, self.slots[slot].id)}

    def fold(self) -> None:
        attempts = self.tables.store.rows(AttemptRow, "build = ? AND origin != ?", self.row.id, STAND_IN)
        targets = list(grouped(attempts, lambda attempt: attempt.target or "").items())
        for start in range(0, len(targets), AT_ONCE):
            fold_targets(self.tables, self.row.id, dict(targets[start : start + AT_ONCE]))


def merge_duplicates(tables: Tables, read: ReadEnd) -> None:
    store = tables.store
    trees = store.rows(BuildRow, "id < 0")
    last_first = store.ids("builds", "console")[: -RECENT_BUILDS - 1 : -1] if trees else []
    for row in trees if last_first else ():
        tree = _Build(tables, row)
        for console in (_Build(tables, store.rows(BuildRow, "id = ?", build)[0]) for build in last_first):
            if (not console.names or console.names & tree.names) and _same_build(console, tree, read):
                _merge(tables, console, tree)
                break


def _same_text(printed: AttemptRow, on_disk: AttemptRow, read: ReadEnd) -> bool | None:
    """The console's copy has a banner where the file has its head, and may have lost its line breaks.

    None means that Bazel withheld the copy.
    """
    copy, original = ("".join(read(attempt).split()) for attempt in (printed, on_disk))
    if "Testoutputfor" in copy[:200]:
        copy = copy.partition(str(printed.target))[2].partition(":")[2]
    return None if copy.startswith("Testlogtoolarge(") else original.endswith(copy[-COMPARED_CHARACTERS:])


def _agrees(said: str, target: TargetRow, tree: _Build) -> bool:
    if said == "flaky" and target.status in ("failed", "timeout"):  # as under --runs_per_test_detects_flakes
        return any(each.run and each.status == "passed" for each in tree.tables.attempts_of(tree.row.id, target.name))
    return target.status in (said, "no_status")


def _same_build(console: _Build, tree: _Build, read: ReadEnd) -> bool:
    printed, on_disk = console.slots, tree.slots
    both = [slot for slot in printed if slot in on_disk][:COMPARED_ATTEMPTS]
    if console.row.streamed:  # Nothing shows where a streamed attempt begins, so its text cannot be compared.
        if any(console.failed_tests(slot) != tree.failed_tests(slot) for slot in both):
            return False
    elif printed and set(same := [_same_text(printed[slot], on_disk[slot], read) for slot in both]) != {None}:
        return same.count(True) > same.count(False)
    said = console.said(derived=True)
    judged = [target for target in tree.targets if said.get(target.name) in ("passed", "failed", "timeout", "flaky")]
    if not judged:  # a summary that names none of them, and only counts the passes
        unnamed = sum(row.weight for row in console.unnamed_passes)
        return 0 < unnamed == len(tree.targets) == sum(target.status == "passed" for target in tree.targets)
    return all(_agrees(said[target.name], target, tree) for target in judged)


def _merge(tables: Tables, console: _Build, tree: _Build) -> None:
    """Keep the tree's attempts, which include those that passed, and the console's verdicts."""
    store, said = tables.store, console.said(derived=False)
    for slot, printed in console.slots.items():
        # The console's copy stays where only that is known to have failed.
        if original := tree.slots.get(slot):
            tables.drop(original.id if printed.failures and not original.failures else printed.id)
    # A script's log may show nothing wrong, and then the console's verdict is all that says it failed.
    explained = {attempt.target for attempt in tree.attempts if attempt.failures}
    for attempt in console.attempts:
        if attempt.origin == STAND_IN:
            if attempt.verdict in ("failed", "timeout") and attempt.target in explained:
                tables.drop(attempt.id)
        elif attempt.target is None and console.row.streamed:
            tables.drop(attempt.id)
    echoes = [target for target in tree.targets if target.name in said] + console.unnamed_passes
    echoes += [target for target in console.targets if target.name not in said and target.name in tree.names]
    for target in echoes:
        store.delete("targets", "id = ?", target.id)
    verdicts = [
        (said[each.target], each.id) for each in tree.attempts if said.get(each.target, each.verdict) != each.verdict
    ]
    store.execute_many("UPDATE attempts SET verdict = ? WHERE id = ?", verdicts)
    store.save(tree.row._replace(twin=console.row.id))
    tree.fold()
    console.fold()

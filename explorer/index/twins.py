"""Makes a console log and the bazel-testlogs tree of the same build count once."""

from collections.abc import Callable

from explorer.index.builds import Build
from explorer.index.ledger import IndexedAttempt, Ledger
from explorer.model.runs import Attempt, Target

COMPARED_ATTEMPTS = 20
COMPARED_CHARACTERS = 20_000

ReadEnd = Callable[[Attempt], str]
_Slot = tuple[str | None, int | None, int | None, int | None]


def _slots(build: Build) -> dict[_Slot, IndexedAttempt]:
    return {(a.target, a.shard, a.run, a.number): a for attempts in build.attempts.values() for a in attempts}


def _same_text(printed: Attempt, on_disk: Attempt, read: ReadEnd) -> bool | None:
    """The console's copy has a banner where the file has its head, and may have lost its line breaks.

    None means that Bazel withheld the copy.
    """
    copy, original = ("".join(read(attempt).split()) for attempt in (printed, on_disk))
    if "Testoutputfor" in copy[:200]:
        copy = copy.partition(str(printed.target))[2].partition(":")[2]
    return None if copy.startswith("Testlogtoolarge(") else original.endswith(copy[-COMPARED_CHARACTERS:])


def _agrees(said: str, target: Target, tree: Build) -> bool:
    if said == "flaky" and target.status in ("failed", "timeout"):  # as under --runs_per_test_detects_flakes
        return any(attempt.run and attempt.status == "passed" for attempt in tree.attempts[target.name])
    return target.status in (said, "no_status")


def _failed_tests(attempt: Attempt) -> set[str]:
    return {" ".join(failure.test.split()) for failure in attempt.failures if failure.test}


def _same_build(console: Build, tree: Build, read: ReadEnd) -> bool:
    printed, on_disk = _slots(console), _slots(tree)
    both = [slot for slot in printed if slot in on_disk][:COMPARED_ATTEMPTS]
    if console.streamed:  # Nothing shows where a streamed attempt begins, so its text cannot be compared.
        if any(_failed_tests(printed[slot]) != _failed_tests(on_disk[slot]) for slot in both):
            return False
    elif printed and set(same := [_same_text(printed[slot], on_disk[slot], read) for slot in both]) != {None}:
        return same.count(True) > same.count(False)
    said = dict.fromkeys(console.passed_names(), "passed") | {t.name: t.status for t in console.targets}
    judged = [target for target in tree.targets if said.get(target.name) in ("passed", "failed", "timeout", "flaky")]
    if not judged:  # a summary that names none of them, and only counts the passes
        return 0 < console.unnamed_passes == len(tree.targets) == sum(t.status == "passed" for t in tree.targets)
    return all(_agrees(said[target.name], target, tree) for target in judged)


def _copies(console: Build, on_disk: dict[_Slot, IndexedAttempt]) -> set[IndexedAttempt]:
    """Return one of each attempt that both hold: the console's, unless only that is known to have failed."""
    copies = {run for run in console.streamed if run.target is None}
    for slot, printed in _slots(console).items():
        if original := on_disk.get(slot):
            copies.add(original if printed.failures and not original.failures else printed)
    return copies


def merge_twins(ledger: Ledger, builds: list[Build], read: ReadEnd) -> None:
    """Keep the tree's attempts, which include those that passed, and the console's verdicts."""
    consoles = [build for build in builds if not build.on_disk]
    renumbered: dict[int, int] = {}
    for tree in (build for build in builds if build.on_disk and consoles):
        shared = (build for build in reversed(consoles) if not build.attempts or build.attempts.keys() & tree.attempts)
        console = next((build for build in shared if _same_build(build, tree, read)), None)
        if console is None:
            continue
        on_disk = _slots(tree)
        ledger.drop(_copies(console, on_disk))
        ledger.unnamed_passes -= console.unnamed_passes
        console.unnamed_passes = 0
        # A script's log may show nothing wrong, and then the console's verdict is all that says it failed.
        explained = {attempt.target for attempt in on_disk.values() if attempt.failures}
        ledger.retract([f for f in console.silent if f.status != "build_failed" and f.attempt.target in explained])
        said = dict.fromkeys(console.passed_names(), "passed") | {v.target: v.status for v in console.verdicts.values()}
        echoes = {t for t in tree.targets if t.name in said} | {
            t for t in console.targets if t.name not in said and t.name in tree.attempts
        }
        ledger.targets = [target for target in ledger.targets if target not in echoes]
        for attempt in on_disk.values():
            attempt.verdict = said.get(attempt.target or "", attempt.verdict)
        renumbered[tree.number] = console.number
    if renumbered:
        _renumber(ledger, renumbered)


def _renumber(ledger: Ledger, merged: dict[int, int]) -> None:
    kept = {old: new for new, old in enumerate((n for n in range(1, ledger.builds + 1) if n not in merged), 1)}
    numbers = kept | {tree: kept[console] for tree, console in merged.items()}
    for attempt in {*ledger.attempts, *(failure.attempt for failure in ledger.failures.values())}:
        attempt.build = numbers[attempt.build]
    ledger.targets = [target._replace(build=numbers[target.build]) for target in ledger.targets]
    ledger.passed_targets = [(block, numbers[build]) for block, build in ledger.passed_targets]
    ledger.summaries = {numbers[build]: place for build, place in ledger.summaries.items()}
    ledger.builds = len(kept)

"""Makes a console log and the bazel-testlogs tree of the same build count once."""

from collections.abc import Callable

from explorer.index.builds import Build
from explorer.index.ledger import IndexedAttempt, Ledger
from explorer.model.runs import Attempt

COMPARED_ATTEMPTS = 20
COMPARED_CHARACTERS = 20_000

ReadEnd = Callable[[Attempt], str]
_Slot = tuple[str | None, int | None, int | None, int | None]


def _slots(build: Build) -> dict[_Slot, IndexedAttempt]:
    return {(a.target, a.shard, a.run, a.number): a for attempts in build.attempts.values() for a in attempts}


def _same_text(printed: Attempt, on_disk: Attempt, read: ReadEnd) -> bool:
    """The console's copy has a banner where the file has its head, and may have lost its line breaks."""
    copy, original = ("".join(read(attempt).split()) for attempt in (printed, on_disk))
    if "Testoutputfor" in copy[:200]:
        copy = copy.partition(str(printed.target))[2].partition(":")[2]
    return original.endswith(copy[-COMPARED_CHARACTERS:])


def _same_build(console: Build, tree: Build, read: ReadEnd) -> bool:
    printed, on_disk = _slots(console), _slots(tree)
    if printed:
        both = [slot for slot in printed if slot in on_disk][:COMPARED_ATTEMPTS]
        return 2 * sum(_same_text(printed[slot], on_disk[slot], read) for slot in both) > len(both)
    said = dict.fromkeys(console.passed_names(), "passed") | {t.name: t.status for t in console.targets}
    judged = [target for target in tree.targets if said.get(target.name) in ("passed", "failed", "timeout", "flaky")]
    return bool(judged) and all(target.status in (said[target.name], "no_status") for target in judged)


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
        ledger.drop({attempt for slot, attempt in _slots(console).items() if slot in on_disk})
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

"""What is new, fixed, changed, the same or gone between two sets of logs. Tests are matched by target and name."""

from collections.abc import Collection
from typing import NamedTuple

from explorer.model.runs import Failure
from explorer.resolve.retries import UNREPORTED
from explorer.runners.registry import test_key
from explorer.store.database import Store
from explorer.store.passes import passed_targets, passes_of

ORDER = ("new", "changed", "fixed", "gone", "same")
Key = tuple[str | None, str | None, int]
"""A target and a test. A failure with neither is known only by its group."""


class Change(NamedTuple):
    change: str
    note: str | None
    group: int
    old: int | None
    new: int | None
    """The rows of its first failure in the old logs and in the new."""
    strand: int = 0
    """That of the row in the new."""


class _Try(NamedTuple):
    row: int
    group: int
    digest: int
    made_good: bool
    strand: int


def _key(target: str | None, test: str | None, group: int) -> Key:
    return target, test and test_key(test), 0 if target or test else group


def key_of(failure: Failure) -> Key:
    return _key(failure.attempt.target, failure.test, int(failure.group.id, 16))


def _failing(store: Store) -> dict[Key, list[_Try]]:
    columns = "target, test, failures.id, group_id, digest, made_good, coalesce(strand, group_id)"
    rows = store.query(f"SELECT {columns} FROM failures JOIN attempts ON attempts.id = attempt WHERE counted")
    found: dict[Key, list[_Try]] = {}
    for target, test, *rest in sorted(rows, key=lambda row: store.order(row[2])):
        found.setdefault(_key(target, test, rest[1]), []).append(_Try(*rest))
    return found


def _outcomes(store: Store, wanted: Collection[Key]) -> tuple[dict[Key, str], set[str | None], set[str | None]]:
    """Return the wanted tests' statuses, the targets that passed, and the targets whose tests are named."""
    targets = {target for target, _, _ in wanted}
    statuses: dict[Key, str] = {}
    named: set[str | None] = set()
    for attempt, target, blocks in store.query("SELECT id, target, blocks FROM attempts WHERE passes"):
        for rows in passes_of(store, attempt, blocks) if target in targets else ():
            named.add(target)
            for row, name in enumerate(rows.names):
                if (key := _key(target, name, 0)) in wanted and statuses.get(key) != "passed":
                    statuses[key] = rows.status(row)
    passed = targets.intersection(passed_targets(store) if targets - {None} else ())
    return statuses, passed, named


def _compared(earlier: list[_Try], later: list[_Try], old: Store, new: Store) -> tuple[str, str | None]:
    was_flaky, is_flaky = (all(each.made_good for each in tries) for tries in (earlier, later))
    if was_flaky != is_flaky:
        return ("new", "a retry passed before") if was_flaky else ("changed", "a retry passes now")
    earlier, later = ([each for each in tries if each.group not in UNREPORTED] or tries for tries in (earlier, later))
    symptoms, title = {each.group for each in earlier}, "SELECT title FROM groups WHERE id = ?"
    if added := [each for each in later if each.group not in symptoms]:
        if len(added) == len(later):
            return "changed", f"was: {old.value(title, earlier[0].group)}"
        return "changed", f"also: {new.value(title, added[0].group)}"
    if not {each.digest for each in later} & {each.digest for each in earlier}:
        return "changed", "the values differ"
    return "same", None


def differences(old: Store, new: Store) -> dict[Key, Change]:
    """Return the changes, the most important first."""
    before, after = _failing(old), _failing(new)
    known_groups = {each.group for tries in before.values() for each in tries}
    changes: dict[Key, Change] = {}
    for key, tries in after.items():
        earlier, now = before.pop(key, None), tries[0]
        if earlier:
            change, note = _compared(earlier, tries, old, new)
        else:
            change, note = "new", None if now.group in known_groups else "a new symptom"
        changes[key] = Change(change, note, now.group, earlier[0].row if earlier else None, now.row, now.strand)
    statuses, passed, named = _outcomes(new, before) if before else ({}, set(), set())
    for key, (first, *_) in before.items():
        target, status = key[0], statuses.get(key)
        if status in ("passed", "xpassed"):
            change, note = "fixed", None
        elif status:
            change, note = "gone", f"now {status}"
        elif target in passed and (key[1] is None or target not in named):
            change, note = "fixed", "its target passed"
        else:
            change, note = "gone", "the new logs do not name it"
        changes[key] = Change(change, note, first.group, first.row, None)
    return dict(
        sorted(changes.items(), key=lambda pair: (ORDER.index(pair[1].change), pair[1].note != "a new symptom"))
    )

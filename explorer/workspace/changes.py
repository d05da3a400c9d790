"""What is new, fixed, changed, the same or gone between two sets of logs. Tests are matched by target and name."""

from collections.abc import Sequence
from typing import NamedTuple

from explorer.index.catalog import Catalog
from explorer.model.runs import Failure
from explorer.patterns import lazy
from explorer.workspace.lists import columns
from explorer.workspace.retries import made_good, reported

ORDER = ("new", "changed", "fixed", "gone", "same")
_UNITTEST = lazy(r"(\w+) \((\w+\.[\w.]+)\)")
Key = tuple[str | None, str | None, str]


class Change(NamedTuple):
    change: str
    test: str | None
    target: str | None
    failure: Failure | None
    """In the new logs."""
    note: str | None
    either: Failure
    """In the new logs if it fails there, else in the old."""


def _plain(name: str) -> str:
    """Return a test's name as JUnit XML gives it, so that a log and a report can be compared."""
    name = " ".join(name.split()) if " " in name else name
    if ".py::" in name:
        node, bracket, parameters = name.partition("[")
        return node.replace(".py::", ".").replace("::", ".").replace("/", ".") + bracket + parameters
    if name.endswith(")") and (found := _UNITTEST().fullmatch(name)):
        return f"{found[2].removesuffix(f'.{found[1]}')}.{found[1]}"
    return name


def key_of(failure: Failure) -> Key:
    """A failure with neither a test nor a target is known only by its symptom."""
    target, test = failure.attempt.target, failure.test and _plain(failure.test)
    return target, test, "" if target or test else failure.group.id


def _failing(catalog: Catalog) -> dict[Key, list[Failure]]:
    found: dict[Key, list[Failure]] = {}
    for failure in catalog.failures.values():
        found.setdefault(key_of(failure), []).append(failure)
    return found


def _outcomes(catalog: Catalog, wanted: set[Key]) -> tuple[dict[Key, str], set[str], set[str | None]]:
    """Return the wanted tests' statuses, the targets that passed, and the targets whose tests are named."""
    targets = {target for target, _, _ in wanted}
    statuses: dict[Key, str] = {}
    named: set[str | None] = set()
    for attempt in catalog.attempts:
        for block in attempt.blocks if attempt.target in targets else ():
            rows = columns(block)
            named.add(attempt.target)
            for row, name in enumerate(rows.names):
                key = (attempt.target, _plain(name), "")
                if key in wanted and statuses.get(key) != "passed":
                    statuses[key] = rows.status(row)
    passed = {target.name for target in catalog.targets if target.status == "passed"}
    if targets - {None}:
        passed.update(
            name for block, _ in catalog.passed_targets for name in targets.intersection(columns(block).names) if name
        )
    return statuses, passed, named


def _compared(earlier: Sequence[Failure], later: Sequence[Failure]) -> tuple[str, str | None]:
    was_flaky, is_flaky = (all(map(made_good, failures)) for failures in (earlier, later))
    if was_flaky != is_flaky:
        return ("new", "a retry passed before") if was_flaky else ("changed", "a retry passes now")
    earlier, later = reported(earlier), reported(later)
    symptoms = {failure.group.id for failure in earlier}
    if added := [failure for failure in later if failure.group.id not in symptoms]:
        whole = len(added) == len(later)
        return "changed", f"was: {earlier[0].group.title}" if whole else f"also: {added[0].group.title}"
    if not {f.digest for f in later} & {f.digest for f in earlier}:
        return "changed", "the values differ"
    return "same", None


def differences(old: Catalog, new: Catalog) -> list[Change]:
    before, after = _failing(old), _failing(new)
    known_groups = {failure.group.id for failure in old.failures.values()}
    changes = []
    for key, failures in after.items():
        earlier, now = before.get(key, []), failures[0]
        if not earlier:
            change, note = "new", None if now.group.id in known_groups else "a new symptom"
        else:
            change, note = _compared(earlier, failures)
        changes.append(Change(change, now.test, key[0], now, note, now))
    missing = {key: failures[0] for key, failures in before.items() if key not in after}
    statuses, passed, named = _outcomes(new, set(missing)) if missing else ({}, set(), set())
    for key, failure in missing.items():
        target, status = key[0], statuses.get(key)
        if status in ("passed", "xpassed"):
            change, note = "fixed", None
        elif status:
            change, note = "gone", f"now {status}"
        elif target in passed and (key[1] is None or target not in named):
            change, note = "fixed", "its target passed"
        else:
            change, note = "gone", "the new logs do not name it"
        changes.append(Change(change, failure.test, target, None, note, failure))
    return sorted(changes, key=lambda change: (ORDER.index(change.change), change.note != "a new symptom"))

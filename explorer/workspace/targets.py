"""A catalog's targets by status. It takes in only what is new, so that it stays quick while a large log loads."""

from itertools import chain

from explorer.index.catalog import Catalog
from explorer.model.runs import TARGET_STATUSES, Target
from explorer.workspace.lists import Targets


class TargetIndex:
    def __init__(self, catalog: Catalog) -> None:
        self._targets, self._passed = catalog.targets, catalog.passed_targets
        self._by_status: dict[str, list[Target]] = {status: [] for status in TARGET_STATUSES}
        self._taken = self._taken_passed = self._packed = 0

    def covers(self, catalog: Catalog) -> bool:
        """Say whether the catalog's targets have only grown since. Any other change replaces its lists."""
        return catalog.targets is self._targets and catalog.passed_targets is self._passed

    def caught_up(self) -> "TargetIndex":
        for target in self._targets[self._taken :]:
            self._by_status[target.status].append(target)
        self._packed += sum(block.rows for block, _ in self._passed[self._taken_passed :])
        self._taken, self._taken_passed = len(self._targets), len(self._passed)
        return self

    def counts(self) -> dict[str, int]:
        counts = {status: len(targets) for status, targets in self._by_status.items()}
        counts["passed"] += self._packed
        return {status: count for status, count in counts.items() if count}

    def listed(self, failing_only: bool) -> Targets:
        hidden = ("passed", "skipped") if failing_only else ()
        first = chain.from_iterable(targets for status, targets in self._by_status.items() if status not in hidden)
        return Targets(list(first), [] if failing_only else self._passed)

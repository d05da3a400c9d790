"""Reports the failures that wait for their reports: for good when their run ends, and for now in a followed log."""

from collections.abc import Callable
from dataclasses import replace

from explorer.scan.events import Draft, Failures, ShownEarly, Withdrawn
from explorer.scan.pages import Pages
from explorer.scan.scopes import Scan, Scope
from explorer.scan.waiting import Waiting


def fail_waiting(scan: Scan, scope: Scope, why: str, stands: Callable[[Draft], bool] = bool) -> None:
    """`why` is as for `Scope.fallback_of`. `stands` has a last look at each, and says whether it is a failure."""
    waiting, run = scope.tallies.waiting, scope.run
    if waiting.shown_as is not None and (waiting.outdated or why != "running"):
        scan.records.events.append(Withdrawn(waiting.withdraw()))
    if not waiting:
        return
    scope.tallies.waiting, failures = Waiting(), Failures(run, Pages())
    for draft in filter(stands, waiting.drain(skipped_pages=waiting.shown_pages)):
        draft.fallback, draft.repeats = scope.fallback_of(draft, why), run.repeats
        failures.drafts.append(draft)
        scan.count_failure(scope, draft)
    run.failures += len(failures.drafts)
    scan.records.add_failures(failures)


def show_waiting(scan: Scan) -> None:
    """At a followed log's checkpoint, report them as they stand, so that no later change has to."""
    for scope in scan.state.scopes():
        waiting, run = scope.tallies.waiting, scope.run
        if scope.is_reporting():  # then they would be withdrawn at once
            continue
        if waiting.outdated:
            scan.records.events.append(Withdrawn(waiting.withdraw()))
        copies = (
            replace(draft, fallback=scope.fallback_of(draft, "running"), repeats=run.repeats)
            for draft in waiting.show_more()
        )
        if drafts := Pages(copies):
            waiting.shown_as = scope.start if waiting.shown_as is None else waiting.shown_as
            scan.records.add_failures(Failures(run, drafts))
            scan.records.events.append(ShownEarly(waiting.shown_as, len(drafts)))

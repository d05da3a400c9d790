"""Draws one row of the navigator."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rich.text import Text

from explorer.export.wording import shard_name
from explorer.model.problems import Problem
from explorer.model.runs import FAILING, Attempt, Failure, Group, LogFile, Target, Test
from explorer.text import byte_size, one_line
from explorer.ui import styles
from explorer.ui.navigator.nodes import Fixed, Node, Shard, Suite, own_failure, shards_of, status_of
from explorer.ui.phrases import duration, tally
from explorer.workspace.views import Contents
from explorer.workspace.workspace import Workspace

MAX_STRIP = 12
"""More shards than this are counted by verdict instead of drawn one by one."""


class Label(NamedTuple):
    mark: Text
    name: str
    note: Text
    """Drawn at the right edge."""


def shard_strip(attempts: Sequence[Attempt]) -> Text:
    """Return each shard's verdict in order, with a dot for one whose output the log does not hold."""
    statuses = {(shard.attempts[0].shard, shard.attempts[0].run): shard.status for shard in shards_of(attempts)}
    places = list(statuses)
    if (total := attempts[0].shards or 0) <= MAX_STRIP and all(shard and not run for shard, run in places):
        places = sorted({*places, *((shard, None) for shard in range(1, total + 1))}, key=lambda place: place[0] or 0)
    if len(places) > MAX_STRIP:
        return tally(Counter(statuses.values()), brief=True)
    return Text().join(
        styles.status_mark(statuses[at]) if at in statuses else styles.muted(styles.glyph("dot")) for at in places
    )


def _badge(change: str | None) -> Text:
    return Text.assemble((f"{change} ", styles.style("key"))) if change in ("new", "changed") else Text()


def _size(workspace: Workspace, node: Problem | Group) -> Text:
    """Return a count of failures, after how many of them are new or known."""
    is_new, new, known = False, 0, workspace.known.count_in(node)
    if workspace.baseline and isinstance(node, Problem):
        is_new, new = workspace.problems.is_new(node), workspace.problems.new_failures(node)
    elif workspace.baseline and isinstance(node, Group):
        is_new, new = workspace.is_new(node), workspace.new_failures(node)
    if known >= node.distinct:
        note = styles.muted("known ")
    elif is_new or new:
        note = _badge("new") if is_new else styles.styled(f"{new:,} new of ", "key")
    else:
        note = styles.muted(f"{known:,} known of " if known else "")
    return note + f"{node.distinct:,}"


def is_known(workspace: Workspace, node: Node) -> bool:
    if isinstance(node, Problem | Group):
        return workspace.known.covers(node)
    return bool((failure := own_failure(node)) and workspace.known.reason(failure))


def _failure_badge(workspace: Workspace, failure: Failure | None) -> Text:
    if failure is None:
        return Text()
    return styles.muted("known ") if workspace.known.reason(failure) else _badge(workspace.change(failure))


def _counts(tests: Mapping[str, int]) -> Text:
    counts = Counter(tests)
    failed, total = sum(counts[status] for status in FAILING), counts.total()
    return styles.muted(f"{failed:,} of {total:,}" if failed else f"{total:,}" if total else "")


def _target(workspace: Workspace, target: Target) -> Text:
    attempts = workspace.attempts(target)
    if any(attempt.shard or attempt.run for attempt in attempts):
        return shard_strip(attempts)
    if target.status in ("passed", "failed"):
        return styles.muted(duration(target.seconds))
    return styles.muted(styles.status_word(target.status))


def _file_name(workspace: Workspace, file: LogFile) -> str:
    """Leave out the folder that was opened, which every path would repeat."""
    return file.path.removeprefix(workspace.paths[0].rstrip("/") + "/") if len(workspace.paths) == 1 else file.path


def _file(file: LogFile, name: str, contents: Contents) -> Label:
    if file.skipped:
        return Label(styles.status_mark("skipped"), name, styles.muted(f"skipped: {one_line(file.skipped, 28)}"))
    mark = styles.status_mark(contents.status) if contents.attempts else styles.muted(styles.glyph("dot"))
    note = Text.assemble((f"{styles.glyph('warning')} " if file.warnings else "", styles.style("warn")))
    return Label(mark, name, note + styles.muted(f"{file.kind or 'reading'} {byte_size(file.size):>8}"))


def label(workspace: Workspace, node: Node) -> Label:
    if isinstance(node, LogFile):
        return _file(node, _file_name(workspace, node), workspace.contents(node))
    mark = styles.status_mark(status_of(workspace, node))
    match node:
        case Problem() | Group():
            return Label(mark, node.title, _size(workspace, node))
        case Failure():
            times = node.tries
            note = _failure_badge(workspace, node) + styles.muted(f"×{times}" if times > 1 else "")
            return Label(mark, node.label, note)
        case Fixed():
            return Label(mark, node.failure.label, styles.muted("" if node.passes else "not run"))
        case Test():
            badge = _failure_badge(workspace, node.failure)
            return Label(mark, node.name, badge + styles.muted(duration(node.seconds)))
        case Target():
            return Label(mark, node.name, _target(workspace, node))
        case Shard():
            tries = Text().join(styles.status_mark(attempt.status) for attempt in node.attempts[:MAX_STRIP])
            note = tries if len(node.attempts) > 1 else _counts(node.attempts[0].counts)
            return Label(mark, shard_name(node.attempts[0]) or "unsharded", note)
        case Suite():
            contents = workspace.contents(node.file, loose=True)
            return Label(
                mark, _file_name(workspace, node.file), _counts(contents.tests if contents.attempts == 1 else {})
            )
    name = f"attempt {node.number or 1}" if node.target else f"{node.runner}, build {node.build}"
    return Label(mark, name, _counts(node.counts))

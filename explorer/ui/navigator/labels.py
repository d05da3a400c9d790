"""Draws one row of the navigator."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from explorer.model.runs import FAILING, Attempt, Failure, Group, LogFile, Target, Test
from explorer.text import byte_size, one_line
from explorer.ui import styles
from explorer.ui.names import shorten, shorten_apart, shorten_title
from explorer.ui.navigator.nodes import Node, Shard, Suite, shards_of, status_of
from explorer.ui.phrases import duration, shard_name, tally
from explorer.workspace.views import Contents
from explorer.workspace.workspace import Workspace

MAX_STRIP = 12
"""More shards than this are counted by verdict instead of drawn one by one."""
MIN_TARGET = 20
"""A failure's row names its target when it has this much room to spare."""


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


def _group_badge(workspace: Workspace, group: Group) -> Text:
    if not workspace.baseline:
        return Text()
    if workspace.is_new(group):
        return _badge("new")
    new = workspace.new_failures(group)
    return Text.assemble((f"{new:,} new of " if new else "", styles.style("key")))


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
        case Group():
            return Label(mark, node.title, _group_badge(workspace, node) + f"{node.distinct:,}")
        case Failure():
            times = node.tries
            note = _badge(workspace.change(node)) + styles.muted(f"×{times}" if times > 1 else "")
            return Label(mark, node.label, note)
        case Test():
            badge = _badge(workspace.change(node.failure) if node.failure else None)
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


def _name(workspace: Workspace, node: Node) -> str:
    """Return a row's name without working out its note, where that can be done."""
    if isinstance(node, Target | Test):
        return node.name
    return node.label if isinstance(node, Failure) else label(workspace, node).name


def draw(
    workspace: Workspace, node: Node, neighbours: Iterable[Node], *, depth: int, fold: str, marked: bool, width: int
) -> Text:
    """`fold` is the arrow, a space to line up with rows that have one, or empty in a flat list."""
    mark, name, note = label(workspace, node)
    line = Text.assemble((styles.glyph("mark") if marked else " ", styles.style("accent")), "  " * depth)
    line.append(f"{fold} " if fold else "", styles.style("muted"))
    line += mark + " "
    room = width - line.cell_len - note.cell_len - (2 if note else 1)
    if isinstance(node, Group):
        name = shorten_title(name, room)
    else:
        names = (_name(workspace, other) for other in neighbours) if len(name) > room else ()
        name = shorten_apart(name, names, room)
    line.append(name)
    target = node.attempt.target if isinstance(node, Failure) and node.test else None
    if target and (spare := room - cell_len(name) - 2) >= MIN_TARGET:
        # Tests of one name often fail in several targets.
        note = styles.muted(shorten(target.rpartition(":")[2], spare) + " " * bool(note)) + note
    line.pad_right(max(0, width - line.cell_len - note.cell_len - 1))
    return line + note

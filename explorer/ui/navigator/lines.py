"""Draws the rows of the navigator, each with regard to those listed beside it."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from rich.cells import cell_len
from rich.text import Text

from explorer.model.problems import Problem
from explorer.model.runs import Failure, Group, Target, Test
from explorer.text import one_line
from explorer.ui import styles
from explorer.ui.names import MAX_NAME, Siblings, shorten_title
from explorer.ui.navigator.cases import CaseNames
from explorer.ui.navigator.labels import is_known, label
from explorer.ui.navigator.nodes import Fixed, Node
from explorer.workspace.workspace import Workspace

BLOCK = 50
"""So many siblings are compared with each other. Blocks are fixed, so a row reads the same wherever it is scrolled."""
TARGET_WIDTH = 20
"""A row names its target in this much room, where it can spare that or nothing else tells it from another."""
MOST_SUBJECT = 24
_MARGINS = 12
"""What a problem's row needs besides its subject and its detail."""
USUAL_NOTE = 8
"""The room for a count or a duration, with the margins around it."""


def _target_of(node: Node) -> str:
    failure = node.failure if isinstance(node, Fixed) else node
    holder = failure.attempt.target if isinstance(failure, Failure) and failure.test else None
    return (holder or "").rpartition(":")[2]


class Block:
    """Some siblings in a row."""

    def __init__(self, workspace: Workspace, parent: Node | None, nodes: Sequence[Node]) -> None:
        self._workspace, self._parent, self._nodes = workspace, parent, nodes

    def _name(self, node: Node) -> str:
        """Return a row's name without working out its note, where that can be done."""
        if isinstance(node, Target | Test):
            return node.name
        return node.label if isinstance(node, Failure) else label(self._workspace, node).name

    @cached_property
    def _uses(self) -> Counter[str]:
        return Counter(map(self._name, self._nodes))

    @cached_property
    def _names(self) -> Siblings:
        return Siblings(self._uses)

    @cached_property
    def _targets(self) -> Siblings:
        return Siblings(map(_target_of, self._nodes))

    @cached_property
    def _cases(self) -> CaseNames:
        if not isinstance(problem := self._parent, Problem):
            return CaseNames({}, ())
        parameters = self._workspace.problems.parameters
        cases = {node.test: parameters(node) for node in self._nodes if isinstance(node, Failure) and node.test}
        return CaseNames(cases, problem.rule.parameters if problem.rule else ())

    @cached_property
    def _subject_width(self) -> int:
        subjects = (node.subject for node in self._nodes if isinstance(node, Problem))
        return min(max(map(cell_len, subjects), default=0), MOST_SUBJECT)

    @cached_property
    def _detail_width(self) -> int:
        return max(cell_len(node.detail) for node in self._nodes if isinstance(node, Problem) and node.subject)

    def _whole_width(self, node: Node) -> int:
        if isinstance(node, Problem | Group):
            words = node.title if isinstance(node, Group) else node.detail
            subject = self._subject_width + 2 if isinstance(node, Problem) and node.subject else 0
            return subject + cell_len(words[:MAX_NAME]) + label(self._workspace, node).note.cell_len + 3
        if (name := self._name(node)) in self._cases:
            return self._cases.wanted_width + USUAL_NOTE
        return cell_len(name[:MAX_NAME]) - len(self._names.start) + USUAL_NOTE

    @cached_property
    def wanted_width(self) -> int:
        """What its rows need after their marks, if they lose only the start that they share."""
        return max(map(self._whole_width, self._nodes), default=0) + TARGET_WIDTH * (len(self._targets) > 1)

    def _title(self, problem: Problem, room: int, width: int) -> Text:
        if not problem.subject:
            return Text(shorten_title(problem.detail, room))
        # A long subject steps out of the column, so that it does not cost every other row its room.
        column = max(min(self._subject_width, width // 4), min(cell_len(problem.subject), MOST_SUBJECT, room // 2))
        if self._subject_width + self._detail_width + _MARGINS <= width:
            column = self._subject_width
        subject = styles.fit(one_line(problem.subject), column) + "  "
        detail, room = styles.plain(one_line(problem.detail)), room - column - 2
        if cell_len(detail) > room and problem.rule:  # of all that it says, the rule is the last to go
            phrase = styles.plain(one_line(problem.rule.phrase))
            detail = phrase if cell_len(phrase) <= room else phrase.removeprefix("fails ")
        return styles.styled(subject, "title") + styles.fit(detail, room).rstrip()

    def _short_name(self, node: Node, name: str, room: int, width: int) -> Text:
        if isinstance(node, Problem):
            return self._title(node, room, width)
        if isinstance(node, Group):
            return Text(shorten_title(name, room))
        if name in self._cases and (by_values := self._cases.name(name, room)):
            return by_values
        short = self._names.shorten(name, room)
        shared = self._names.start if short.startswith(self._names.start) else ""
        return Text.assemble((shared, styles.style("muted")), short[len(shared) :])

    def line(self, node: Node, lead: Text, width: int) -> Text:
        mark, name, note = label(self._workspace, node)
        line = Text.assemble(lead, mark, " ")
        room = width - line.cell_len - note.cell_len - (2 if note else 1)
        column = min(TARGET_WIDTH, width // 4)
        target = self._targets.shorten(_target_of(node), column) if len(self._targets) > 1 else ""
        kept = column + 2 if target and len(self._uses) < len(self._nodes) else 0
        line += (short := self._short_name(node, name, room - kept, width))
        if target and short.cell_len + cell_len(target) + 2 <= room:
            note = styles.muted(target + " " * bool(note)) + note
        line.pad_right(max(0, width - line.cell_len - note.cell_len - 1))
        line += note
        if is_known(self._workspace, node):
            line.stylize(styles.style("muted"), lead.cell_len)
        return line

"""The navigator: one cursor in each view, kept on its row while records arrive."""

from dataclasses import dataclass
from typing import ClassVar

from rich.text import Text
from textual import events, work
from textual.binding import Binding, BindingType
from textual.message import Message

from explorer.errors import ExploreError
from explorer.model.runs import Failure, Target
from explorer.ui import styles
from explorer.ui.background import in_thread
from explorer.ui.keys import HoldKeys
from explorer.ui.navigator.lines import BLOCK, Block
from explorer.ui.navigator.nodes import Node, key_of, own_failure
from explorer.ui.navigator.outline import Branch, Outline, Path
from explorer.ui.navigator.views import FIXED, OF_FAILURES, VIEWS, Place, Views
from explorer.ui.widgets.bars import Hint
from explorer.ui.widgets.rows import Rows
from explorer.workspace.views import Hit
from explorer.workspace.workspace import Workspace

MAX_BLOCKS = 32


class Navigator(Rows):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("l,right", "unfold", "Unfold"),
        Binding("h,left", "fold", "Fold, or go to the parent"),
        Binding("space", "toggle_fold", "Fold or unfold"),
        Binding("s", "sort", "Sort tests by duration"),
    ]

    @dataclass
    class Selected(Message):
        node: Node | None
        failure: Failure | None = None
        """One attempt in particular, where the row stands for several."""
        moved: bool = True
        """False when only the records changed."""

    class Entered(Message):
        """The user asked to go from the row into its details."""

    class Unfolded(Message):
        """Rows came into view that may need more room."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.views = Views(workspace)
        self.view = VIEWS[0]
        self.node: Node | None = None
        self.marks: dict[str, Failure] = {}
        self.by_duration = False
        self._outlines = {view: Outline(Branch(), self.views.children) for view in self.views.names}
        self._blocks: dict[Path, Block] = {}
        """By the path of their first row."""
        self._places: dict[str, Place] = {}
        self._complete = False
        """The rows were listed after the reading ended, so an empty list is an answer."""

    @property
    def outline(self) -> Outline:
        return self._outlines[self.view]

    @property
    def note(self) -> str:
        """How the view is filtered and sorted."""
        notes = ["failures"] if self.views.failing_only and self.view not in OF_FAILURES else []
        if self.by_duration and self.view == "Tests":
            notes.append("sorting" if self.views.slowest is None else "slowest")
        if self.marks:
            notes.append(f"{styles.glyph('mark')} {len(self.marks):,}")
        return ", ".join(notes)

    def hints(self) -> list[Hint]:
        hints = [("/", "find"), ("e", "next"), ("v", "view")]
        if self.view == FIXED:
            return hints
        if self.view == "Tests":
            hints.append(("s", "sort"))
        if self.view not in OF_FAILURES:
            hints.append(("f", "all" if self.views.failing_only else "failures"))
        if self.view == "Files":
            return [*hints, ("z", "zoom")]
        sharing = [("x", "export"), ("y", "copy")]
        if self.view == "Problems":
            return [*hints[:2], ("p", "parameters"), *sharing, *hints[2:], ("a", "attempt"), ("m", "mark")]
        return [*hints, *sharing, ("a", "attempt"), ("m", "mark"), ("p", "parameters")]

    def reload(self, *, to_top: bool = False) -> None:
        """Take the workspace's present records. The cursor stays on its row, unless `to_top`."""
        if to_top:
            self._places.pop(self.view, None)
        row = self._rebuild()
        at_top = self.scroll_offset.y == 0 and row < self.page_height
        self.set_count(self.outline.root.height(), row, hold=not at_top)
        self._announce(moved=False)

    def _rebuild(self) -> int:
        self._complete = self.workspace.is_compared if self.view == FIXED else self.workspace.progress.finished
        self._blocks = {}
        self.outline.replace(self.views.root(self.view))
        path = self.outline.follow(*self._places.get(self.view, ([], ())))
        return self.outline.row_of(path) if path else 0

    def _announce(self, failure: Failure | None = None, *, moved: bool = True) -> None:
        self.node = None
        if self.count:
            path = self.outline.path_at(self.cursor)
            nodes = self.outline.nodes(path)
            self.node, self._places[self.view] = nodes[-1], ([key_of(node) for node in nodes], path)
        self.post_message(self.Selected(self.node, failure, moved))

    def cursor_moved(self) -> None:
        self._announce()

    def show_view(
        self, view: str, place: Place | None = None, failure: Failure | None = None, *, moved: bool = True
    ) -> None:
        self.view = view
        if place is not None:
            self._places[view] = place
        row = self._rebuild()
        self.set_count(self.outline.root.height(), row)
        self._announce(failure, moved=moved)

    def reveal(self, failure: Failure) -> None:
        view = self.view if self.view in OF_FAILURES else VIEWS[0]
        self.show_view(view, self.views.place_of(failure, view), failure)

    def reveal_id(self, prefix: str) -> None:
        """Go to the failure whose id begins with a prefix or, if there is none, to such a problem."""
        try:
            self.reveal(self.workspace.failure(prefix))
        except ExploreError as error:
            problems = self.workspace.problems
            try:
                problem = problems.get(prefix)
            except ExploreError:
                raise error from None
            self.show_view(VIEWS[0], ([key_of(problem)], (problems.place_of(problem),)))

    def reveal_hit(self, hit: Hit) -> None:
        if hit.kind != "target" and hit.failure is not None:
            self.reveal(hit.failure)
            return
        self.views.failing_only = False
        if hit.kind != "target":
            self.by_duration, self.views.slowest = False, None
            tests, at = self.workspace.tests(), hit.position or 0
            self.show_view("Tests", ([key_of(tests[at]) if at < len(tests) else None], (at,)))
        elif hit.failure is not None:
            self.show_view("Targets", ([(hit.name, hit.failure.attempt.build)], (0,)))
        else:
            targets, at = self.workspace.targets(), hit.position or 0
            target = targets[at] if at < len(targets) else Target(hit.name, hit.status, 1)
            self.show_view("Targets", ([(hit.name, target.build)], (at + len(self.views.suites()[0]),)))

    @work(exclusive=True, group="step", description="next failure")
    async def step_to_failure(self, step: int, shown: Failure | None) -> None:
        if self.view in ("Files", FIXED):
            self.show_view(VIEWS[0])
        view, root = self.view, self.outline.root
        start = self.outline.path_at(self.cursor) if self.count else ()
        place = await in_thread(lambda cancelled: self.views.next_failure(root, start, step, shown, cancelled))
        if view != self.view:
            return
        if place is None:
            self.notify(f"No failure {'after' if step > 0 else 'before'} this one.")
            return
        here = self.outline.path_at(self.cursor)
        if self.count and key_of(self.outline.root.node(here[0])) != place[0][0]:
            self.outline.close(here[:1])
        self.show_view(view, place)

    def toggle_mark(self, failure: Failure) -> None:
        if self.marks.pop(failure.id, None) is None:
            self.marks[failure.id] = failure
        self.refresh()

    def toggle_failing_only(self) -> None:
        self.views.failing_only = not self.views.failing_only
        self.views.slowest = None
        self.app.post_message(HoldKeys(self.resort()))
        self.show_view(self.view)

    def action_sort(self) -> None:
        self.by_duration = not self.by_duration or self.view != "Tests"
        self.views.slowest = None
        self.app.post_message(HoldKeys(self.resort()))
        self.show_view("Tests", ([], ()))

    @work(exclusive=True, group="sort")
    async def resort(self) -> None:
        if not self.by_duration:
            return
        slowest = await in_thread(self.views.by_duration)
        first, self.views.slowest = self.views.slowest is None, slowest
        if self.view == "Tests":
            self.reload(to_top=first)

    def _set_open(self, path: Path, unfold: bool) -> None:
        (self.outline.open if unfold else self.outline.close)(path)
        self.set_count(self.outline.root.height())
        if unfold:
            self.post_message(self.Unfolded())
        if unfold and self.cursor >= self.scroll_offset.y + self.page_height - 2:
            self.scroll_top(self.cursor - self.page_height // 2)

    def activate(self) -> None:
        if self.node is not None and self.views.can_open(self.node):
            self.action_toggle_fold()
        else:
            self.post_message(self.Entered())

    def action_toggle_fold(self) -> None:
        if self.node is not None and self.views.can_open(self.node):
            path = self.outline.path_at(self.cursor)
            self._set_open(path, not self.outline.is_open(path))

    def action_unfold(self) -> None:
        if self.node is None:
            return
        if self.outline.is_open(self.outline.path_at(self.cursor)):
            self.action_move(1)
        else:
            self.activate()

    def action_fold(self) -> None:
        if self.node is None:
            return
        path = self.outline.path_at(self.cursor)
        if self.outline.is_open(path):
            self._set_open(path, False)
        elif len(path) > 1:
            self.move_to(self.outline.row_of(path[:-1]))

    def on_click(self, event: events.Click) -> None:
        # A click on the arrow folds at once; anywhere else, Rows moves the cursor first.
        row = self.scroll_offset.y + event.y
        if 0 <= row < self.count and event.x <= 2 * len(self.outline.path_at(row)) and self._has_arrows:
            event.prevent_default()
            self.move_to(row)
            self.action_toggle_fold()

    @property
    def _has_arrows(self) -> bool:
        return self.view in (*OF_FAILURES, "Targets")

    def render_row(self, index: int, width: int) -> Text:
        path = self.outline.path_at(index)
        node = self.outline.nodes(path)[-1]
        fold = " "
        if self._has_arrows and self.views.can_open(node):
            fold = styles.glyph("unfolded" if self.outline.is_open(path) else "folded")
        failure = own_failure(node)
        marked = failure is not None and any(each.case == failure.case for each in self.marks.values())
        lead = Text.assemble((styles.glyph("mark") if marked else " ", styles.style("accent")), "  " * (len(path) - 1))
        lead.append(f"{fold} " if self._has_arrows else "", styles.style("muted"))
        return self._block(path).line(node, lead, width)

    def _block(self, path: Path) -> Block:
        first = (*path[:-1], path[-1] - path[-1] % BLOCK)
        if first not in self._blocks:
            if len(self._blocks) >= MAX_BLOCKS:
                del self._blocks[next(iter(self._blocks))]
            parent = self.outline.nodes(path)[-2] if len(path) > 1 else None
            self._blocks[first] = Block(self.workspace, parent, self.outline.siblings(first, BLOCK))
        return self._blocks[first]

    @property
    def wanted_width(self) -> int:
        """How wide it has to be for the rows around the cursor and those that it has unfolded."""
        if not self.count:
            return 0
        path = self.outline.path_at(self.cursor)
        if self.outline.is_open(path) and self.outline.open(path).size:
            path = (*path, 0)
        marks = 5 if self._has_arrows else 3
        return max(marks + 2 * depth + self._block(path[: depth + 1]).wanted_width for depth in range(len(path)))

    def render_empty(self) -> Text:
        if not self._complete:
            words = "Reading… No failure so far." if self.view in OF_FAILURES else "Reading…"
        elif self.view in OF_FAILURES:
            words = "No failures."
        elif self.view == FIXED:
            words = "Nothing that failed in the baseline is fixed."
        else:
            words = f"No {'failing ' * self.views.failing_only}{self.view.lower()}."
        return styles.muted(f" {words}")

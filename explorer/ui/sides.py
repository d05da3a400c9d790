"""The navigator and the details beside each other: which of them show, which has the focus, and its hints."""

from pathlib import Path

from textual import events
from textual.app import ComposeResult

from explorer.errors import ExploreError
from explorer.model.problems import Problem
from explorer.model.runs import Failure
from explorer.ui.details import Details
from explorer.ui.keys import HoldKeys
from explorer.ui.navigator.nodes import failure_of
from explorer.ui.navigator.pane import Navigator
from explorer.ui.panes import make_panes
from explorer.ui.widgets.bars import Footer, Hint, Tab, Tabs
from explorer.ui.widgets.drawn import Clear, Divider
from explorer.ui.widgets.headline import Headline
from explorer.workspace.workspace import Workspace

WIDE = 100
"""Below this many columns one side shows at a time."""
DETAILS_WIDTH = 80
"""On a wide screen the navigator may have all but this, and on another `LEFT_SHARE` of it."""
LEFT_SHARE = 0.5
SHARE_BESIDE_DATA = 0.4
"""Arrays, stacks and the log need the width more than a page of words does."""
LEAST_GAIN = 10
"""Moving the divider draws both sides anew, which is not worth it to give the details fewer columns than this."""
NOTE_WIDTH = 10
"""The room beside the tabs of the views, which say how the list is filtered."""
ROOMY = 30
"""From this many lines a blank one follows the tabs."""
LOW = 16
"""Below this many lines the headline is left out."""
HOLD_SECONDS = 0.5
_LEAVING_KEYS = frozenset((*"123456789vVzq", "escape", "tab", "question_mark", "ctrl+p"))
"""These need nothing from the pane, so they do not wait for it to be filled."""
_FAILURE_HINTS = [("e", "next"), ("x", "export"), ("y", "copy"), ("a", "attempt"), ("c", "compare")]


class Sides(Clear):
    def __init__(self, workspace: Workspace, source_roots: list[Path], footer: Footer) -> None:
        super().__init__()
        self.workspace, self.source_roots, self._footer = workspace, source_roots, footer
        self.view_tabs, self.headline = Tabs(), Headline()
        self.navigator = Navigator(workspace)
        self.left = Clear(self.view_tabs, self.navigator, Divider(), id="left")
        self.details = Details(workspace, make_panes(workspace, source_roots))
        self.zoomed = self.inside = False
        self._needed, self._left_width, self._fitted_for = 0, 0, ("", 0)
        self.touched = False
        """The user has taken over, so nothing moves by itself any more."""

    def compose(self) -> ComposeResult:
        yield from (self.left, self.details)

    def selected_failure(self) -> Failure:
        if self.details.wanted.failure is None:
            raise ExploreError("Select a failure first; e goes to the next one.")
        return self.details.wanted.failure

    def show_view(self, view: str) -> None:
        self.navigator.show_view(view)
        self.go_inside(False)

    async def show_pane(self, digit: str) -> None:
        await self.details.choose(digit)
        self.enter_details()

    def enter_details(self) -> None:
        """Go inside, and have the next keys wait until the pane shows the selection."""
        self.go_inside(True)
        if self.details.reading is not None and self.details.behind:
            self.app.post_message(HoldKeys(self.details.reading, HOLD_SECONDS, _LEAVING_KEYS))

    def go_inside(self, inside: bool) -> None:
        """Move the focus to the details, or back to the navigator."""
        self.inside = inside
        self.left.display = self.details.display = True
        if inside:
            self.details.focus_pane()
        else:
            self.screen.set_focus(self.navigator, scroll_visible=False)
        self.lay_out()

    def show_headline(self, sentences: str) -> None:
        if sentences != self.headline.sentences:
            self.headline.say(sentences)
            self.lay_out()

    def lay_out(self) -> None:
        single = self.zoomed or self.app.size.width < WIDE
        self.set_class(single, "-single")
        self.set_class(self.app.size.height >= ROOMY, "-roomy")
        self.left.display = not (single and self.inside)
        self.details.display = not single or self.inside
        self.headline.display = bool(self.headline.sentences) and self.left.display and self.app.size.height >= LOW
        self._share_width()
        self.draw_bars()

    def _share_width(self) -> None:
        """Give the navigator what its rows need. Within one view that only grows, so the divider seldom moves."""
        whole, view = self.app.size.width, self.navigator.view
        if self.has_class("-single"):
            self.left.styles.width = None
            return
        if (view, whole) != self._fitted_for:
            self._needed, self._left_width = 0, self._left_width * (whole == self._fitted_for[1])
        self._fitted_for = view, whole
        self._needed = max(self._needed, self.navigator.wanted_width + 2)  # with the scrollbar and the divider
        least = sum(len(name) + 2 for name in self.navigator.views.names) + NOTE_WIDTH
        most = max(int(whole * LEFT_SHARE), whole - DETAILS_WIDTH)
        if self.details.pane is not self.details.panes[0]:
            most = max(least, int(whole * SHARE_BESIDE_DATA))
        width = min(max(least, self._needed), most)
        if not 0 <= self._left_width - width < LEAST_GAIN:
            self._left_width = width
        self.left.styles.width = self._left_width

    def draw_bars(self) -> None:
        views = [Tab(view, view) for view in self.navigator.views.names]
        self.view_tabs.show(views, self.navigator.view, lit=not self.inside, note=self.navigator.note)
        self.details.draw_tabs(lit=self.inside)
        self._footer.show_hints(self._hints())

    def _hints(self) -> list[Hint]:
        if self.inside:
            own = self.details.pane.hints()
            taken = {key for keys, _ in own for key in keys.split()}
            general = [hint for hint in _FAILURE_HINTS if hint[0] not in taken] if self.details.wanted.failure else []
            return [("Esc", "back"), *own, *general]
        if self.details.display:
            return self.navigator.hints()
        # With one side on screen, nothing else shows that a problem has a page.
        ways_in = (
            [("1", "summary"), ("Enter", "cases")] if isinstance(self.navigator.node, Problem) else [("Enter", "open")]
        )
        return [*ways_in, *self.navigator.hints()]

    def on_mount(self) -> None:
        self.lay_out()

    def on_key(self, event: events.Key) -> None:
        if not self.inside and event.key in self.details.pane.OUTSIDE_KEYS:
            event.stop()
            self.go_inside(True)
            self.app.simulate_key(event.key)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if event.widget is self.screen.focused:
            self.inside = event.widget is not self.navigator
            self.draw_bars()

    def on_navigator_selected(self, event: Navigator.Selected) -> None:
        node, shown = event.node, self.details.wanted.failure
        failure = event.failure or (None if node is None else failure_of(self.workspace, node))
        if not event.moved and failure and shown and failure.id != shown.id and failure.tries > 1:
            failure = next((each for each in self.workspace.tries(failure) if each.id == shown.id), failure)
        self.touched |= event.moved
        self.details.select(node, failure, moved=event.moved)
        self._share_width()
        self.draw_bars()

    def on_navigator_unfolded(self) -> None:
        self._share_width()

    def on_navigator_entered(self) -> None:
        self.enter_details()

    def on_pane_changed(self) -> None:
        if self.inside and self.screen.focused is None:
            self.details.focus_pane()
        self._share_width()
        self.draw_bars()

    async def on_tabs_chosen(self, event: Tabs.Chosen) -> None:
        if event.tabs is self.view_tabs:
            self.show_view(event.value)
        else:
            await self.show_pane(event.value)

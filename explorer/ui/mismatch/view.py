"""What the pane needs of a view, and the plain scrolling page."""

from collections.abc import Callable

from rich.text import Text

from explorer.ui import styles
from explorer.ui.styles import muted

WHEEL_LINES = 3
FAR = 1 << 200
"""A move that reaches the end of any axis."""


class View:
    name = ""
    least = 3
    """The fewest lines in which it is worth showing beside another view."""
    captioned = False
    """Its first line can share the rule that sets it off from the view above."""

    def wanted(self, width: int) -> int:
        """Return the height that would show all of it."""
        raise NotImplementedError

    def draw(self, width: int, height: int) -> list[Text]:
        raise NotImplementedError

    def move(self, down: int, across: int) -> None:
        raise NotImplementedError

    def page(self, step: int) -> None:
        raise NotImplementedError

    def click(self, x: int, y: int) -> None:
        """Move the cursor to a place in the last drawing."""


class Page(View):
    """Lines without a cursor. `compose(width)` gives them all, or None while they are being worked out."""

    least = 8

    def __init__(self, name: str, compose: Callable[[int], list[Text] | None], *, captioned: bool = False) -> None:
        self.name, self.captioned = name, captioned
        self._compose = compose
        self._top = self._height = 0

    def wanted(self, width: int) -> int:
        return len(self._compose(width) or ())

    def draw(self, width: int, height: int) -> list[Text]:
        lines = self._compose(width)
        if lines is None:
            return [working()]
        self._height = height = height if len(lines) <= height else max(height - 1, 1)
        self._top = top = max(0, min(self._top, len(lines) - height))
        if len(lines) <= height:
            return lines
        below = len(lines) - top - height
        more = f"{styles.glyph('down')} {below:,} more" if below else f"{styles.glyph('up')} {top:,} more"
        return [*lines[top : top + height], muted(more)]

    def move(self, down: int, across: int) -> None:
        self._top = max(0, self._top + down)

    def page(self, step: int) -> None:
        self.move(step * self._height, 0)


def follow(first: int, at: int, visible: int, count: int) -> int:
    """Return the first place to show so that `at` is visible. Half a page at a time keeps a held key cheap."""
    if not first <= at < first + visible:
        first = at - visible // 2
    return max(0, min(first, count - visible))


def working() -> Text:
    return muted("Working…")


def padded(line: Text, width: int) -> Text:
    line = line.copy()
    line.truncate(width, overflow="ellipsis", pad=True)
    return line

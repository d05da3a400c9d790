"""A few lines of text that take only the height they need."""

from collections.abc import Callable

from rich.text import Text
from textual.geometry import Size

from explorer.ui.widgets.drawn import Drawn


class Lines(Drawn):
    DEFAULT_CSS = "Lines { height: auto; }"

    def __init__(self, write: Callable[[int], list[Text]]) -> None:
        """`write` returns the lines for a width."""
        super().__init__()
        self._write = write
        self._written: dict[int, list[Text]] = {}

    def lines(self, width: int) -> list[Text]:
        if width not in self._written:
            self._written = {width: self._write(max(width - 2, 10))}
        return self._written[width]

    def update(self) -> None:
        self._written = {}
        self.refresh(layout=len(self.lines(self.size.width)) != self.size.height)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._written = {}

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.lines(width))

    def draw_line(self, y: int, width: int) -> Text:
        return Text.assemble(" ", *self.lines(width)[y : y + 1])

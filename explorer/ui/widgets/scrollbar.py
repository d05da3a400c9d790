"""A thin scrollbar in place of Textual's."""

from rich.color import Color as RichColor
from rich.segment import Segment, Segments
from rich.style import Style
from textual.scrollbar import ScrollBarRender

from explorer.ui import styles


class ThinScrollBar(ScrollBarRender):
    """A line instead of a block of colour: quieter, and still there without colour."""

    @classmethod
    def render_bar(
        cls,
        size: int = 25,
        virtual_size: float = 50,
        window_size: float = 20,
        position: float = 0,
        thickness: int = 1,
        vertical: bool = True,
        back_color: RichColor | None = None,
        bar_color: RichColor | None = None,
    ) -> Segments:
        length = start = 0
        if 0 < window_size < virtual_size:
            length = max(1, round(size * window_size / virtual_size))
            start = round((size - length) * min(1, position / (virtual_size - window_size)))
        parts = (
            (" ", start, "scroll_up"),
            (styles.glyph("thumb") if vertical else "━", length, "grab"),
            (" ", size - start - length, "scroll_down"),
        )
        cells = []
        for glyph, count, action in parts:
            style = Style(color=bar_color, bgcolor=back_color, meta={"@mouse.down": action})
            cells += [Segment(glyph * (thickness if vertical else 1), style)] * count
        return Segments(cells, new_lines=True) if vertical else Segments([*cells, Segment.line()] * thickness)

"""The base of every widget that draws its own lines."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.style import Style
from rich.text import Text
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from explorer.ui import styles

if TYPE_CHECKING:
    from typing_extensions import Self


class Clear(Widget):
    """A container that leaves its gaps to the screen. Textual would draw all of it under its children in each frame."""

    def render_lines(self, crop: Region) -> list[Strip]:
        return []


class Drawn(Widget):
    """Subclasses implement `draw_line`.

    Textual's general path looks up sizes and styles again for every line, which is most of the time that a key takes.
    """

    ALLOW_SELECT = False
    styled_by_focus = False
    """A CSS rule depends on its focus. Restyling sends every line again, so the others skip it."""

    _kept: dict[int, Strip]
    _kept_for: object = None

    def draw_line(self, y: int, width: int) -> Text:
        """Return one line of printable text. It is cut or padded to `width` afterwards."""
        raise NotImplementedError

    def line_style(self, y: int) -> Style | None:
        """Return a style to lay over a whole line, such as a cursor's."""
        return None

    def render_line(self, y: int) -> Strip:
        width = self.scrollable_content_region.width
        return styles.strip(self.draw_line(y, width), width, self.rich_style, self.line_style(y))

    def render_lines(self, crop: Region) -> list[Strip]:
        if any(self.styles.gutter):
            return super().render_lines(crop)
        size, filters = self.scrollable_content_region.size, self.get_line_filters()
        if (conditions := (size, self.app.theme, filters)) != self._kept_for:
            self._kept, self._kept_for = {}, conditions
        kept, width = self._kept, size.width
        if missing := [y for y in crop.line_range if y not in kept]:
            base, background = self.rich_style, self.background_colors[1]
            for y in missing:
                strip = styles.strip(self.draw_line(y, width), width, base, self.line_style(y))
                for line_filter in filters:
                    strip = strip.apply_filter(line_filter, background)
                kept[y] = strip
        strips = [kept[y] for y in crop.line_range]
        if crop.column_span == (0, width):
            return strips
        base = self.rich_style
        return [strip.crop_extend(*crop.column_span, base) for strip in strips]

    def notify_style_update(self) -> None:
        self._kept_for = None
        super().notify_style_update()

    def refresh(self, *regions: Region, repaint: bool = True, layout: bool = False, recompose: bool = False) -> Self:
        if regions and self._kept_for is not None:
            self._kept = {y: strip for y, strip in self._kept.items() if not any(y in r.line_range for r in regions)}
        elif repaint:
            self._kept_for = None
        return super().refresh(*regions, repaint=repaint, layout=layout, recompose=recompose)

    def watch_has_focus(self, _has_focus: bool) -> None:
        if self.styled_by_focus:
            super().watch_has_focus(_has_focus)


class Divider(Drawn):
    """A vertical line. As a container's border, it would have the whole container drawn in each frame."""

    def draw_line(self, y: int, width: int) -> Text:
        return Text("│")

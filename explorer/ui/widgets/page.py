"""Read-only text that is laid out again for each width and theme."""

from collections.abc import Callable, Iterable

from rich.text import Text
from textual.geometry import Size

from explorer.text import printable
from explorer.ui import styles
from explorer.ui.widgets.rows import Rows

LABEL_WIDTH = 10


class Sheet:
    """Collects the wrapped lines of a page."""

    def __init__(self, width: int, height: int = 0) -> None:
        self.height = height
        self.width = max(width, 10)
        self.lines: list[Text] = []

    def add(self, text: Text | str, style: str = "text", *, lead: Text | str = "") -> None:
        """Add a paragraph. `lead` goes before its first line, and the other lines hang under it."""
        if isinstance(text, str):
            text = Text.assemble((styles.plain(printable(text)), styles.style(style)))
        lead = Text.assemble(lead)
        for number, line in enumerate(styles.wrap(text, self.width - lead.cell_len)):
            self.lines.append(Text.assemble(" " * lead.cell_len if number else lead, line))

    def field(self, label: str, paragraphs: Iterable[Text | str], style: str = "text") -> None:
        for paragraph in paragraphs:
            self.add(paragraph, style, lead=Text(label.ljust(LABEL_WIDTH), styles.style("muted")))
            label = ""

    def excerpt(self, text: str, most: int) -> tuple[list[Text], bool]:
        """Wrap text for a field in at most `most` lines, and say whether some was left out."""
        whole = Sheet(self.width - LABEL_WIDTH)
        whole.add(text)
        lines = [line for line in whole.lines if line.plain.strip()]
        if len(lines) <= most:
            return lines, False
        last, more = lines[most - 1], styles.muted(" …")
        last.truncate(whole.width - more.cell_len)
        last.rstrip()
        return [*lines[: most - 1], last + more], True

    def gap(self) -> None:
        if self.lines and self.lines[-1]:
            self.lines.append(Text())

    def heading(self, title: str) -> None:
        self.gap()
        rule = styles.glyph("rule") * (self.width - len(title) - 1)
        self.lines.append(Text.assemble((title, styles.style("header")), " ", (rule, styles.style("border"))))


class Page(Rows):
    show_cursor = False
    MARGIN = 1

    def __init__(self, write: Callable[[Sheet], None] | None = None) -> None:
        super().__init__()
        self._write = write
        self.lines: list[Text] = []
        self._room = Size(0, 0)
        """Its size when last on screen. A hidden page is laid out for that, so it is right when it comes back."""

    def write(self, write: Callable[[Sheet], None]) -> None:
        self._write = write
        self.lay_out()
        self.scroll_top(0)

    def lay_out(self) -> None:
        if self._write is None or not self._room.width:
            return
        # The scrollbar's column is always left free, so that its coming and going never rewraps the text.
        sheet = Sheet(self._room.width - self.MARGIN - 2, self._room.height)
        self._write(sheet)
        self.lines = sheet.lines
        self.set_count(len(self.lines))

    def on_resize(self) -> None:
        if self.size.width and self.size != self._room:
            self._room = self.size
            self.lay_out()

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.lay_out())

    def render_row(self, index: int, width: int) -> Text:
        return Text.assemble(" " * self.MARGIN, self.lines[index])

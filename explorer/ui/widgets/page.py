"""Read-only text that is laid out again for each width and theme."""

import re
from collections.abc import Callable, Iterable

from rich.cells import cell_len
from rich.text import Text
from textual.geometry import Size

from explorer.text import printable
from explorer.ui import styles
from explorer.ui.widgets.rows import Rows

LABEL_WIDTH = 10
_SHELL_WORD = re.compile(r"""(?:'[^']*'|"[^"]*"|\\.|\S)+""")
_CONTINUED = " \\"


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
            self.add(paragraph, style, lead=Text(f"{label} ".ljust(LABEL_WIDTH), styles.style("muted")))
            label = ""

    def filled(self, pieces: Iterable[str], indent: int = LABEL_WIDTH) -> list[str]:
        """Join pieces into the lines of a field. Only one that is wider than a line is left to be broken."""
        lines = [""]
        for piece in map(styles.plain, pieces):
            if lines[-1] and cell_len(lines[-1] + piece.rstrip()) > self.width - indent:
                lines.append("")
            lines[-1] += piece
        return [line.rstrip() for line in lines if line]

    def command(self, label: str, command: str) -> bool:
        """Add a shell command, broken only between its words, and say whether all of it is shown.

        Its lines can be selected and pasted as they are. A word that is wider than the page loses its end.
        """
        words = _SHELL_WORD.findall(printable(command))
        widest = max(map(cell_len, words), default=0) + len(_CONTINUED)
        beside = not self.width - LABEL_WIDTH < widest <= self.width  # else the label gets a line to itself
        room = self.width - LABEL_WIDTH * beside
        lines: list[str] = []
        for left, word in zip(range(len(words), 0, -1), words, strict=True):
            limit = room - len(_CONTINUED) * (left > 1)
            if lines and cell_len(f"{lines[-1]} {word}") <= limit:
                lines[-1] += f" {word}"
            else:
                lines.append(styles.fit(word, limit).rstrip())
        if not beside:
            self.lines.append(styles.muted(label))
        for left, line in zip(range(len(lines), 0, -1), lines, strict=True):
            lead = styles.muted(label.ljust(LABEL_WIDTH) * beside)
            self.lines.append(Text.assemble(lead, (line, styles.style("code")), styles.muted(_CONTINUED * (left > 1))))
            label = ""
        return " ".join(lines) == " ".join(words)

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

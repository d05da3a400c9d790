"""The sentences on the whole run, under the header."""

from rich.text import Text

from explorer.text import one_line
from explorer.ui import styles
from explorer.ui.widgets.lines import Lines

MAX_LINES = 3


class Headline(Lines):
    DEFAULT_CSS = "Headline { background: $surface; }"

    def __init__(self) -> None:
        super().__init__(self._lines)
        self.sentences = ""
        self.display = False

    def say(self, sentences: str) -> None:
        self.sentences = sentences
        self.update()

    def _lines(self, width: int) -> list[Text]:
        return styles.wrap(styles.styled(one_line(self.sentences, 600), "title"), width)[:MAX_LINES]

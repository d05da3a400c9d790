"""A widget that shows the lines a function draws, and sends only those that changed."""

from collections.abc import Callable, Hashable, Iterable
from itertools import takewhile
from typing import Any, TypeVar, cast

from rich.segment import Segment
from rich.text import Text
from textual.geometry import Region
from textual.strip import Strip

from explorer.errors import ExploreError
from explorer.ui import styles
from explorer.ui.background import explain, in_thread
from explorer.ui.widgets.drawn import Drawn

T = TypeVar("T")


class Canvas(Drawn):
    """`draw(width, height)` returns the visible lines. It asks `fetch` for whatever is slow to work out."""

    DEFAULT_CSS = "Canvas { width: 1fr; height: 1fr; background: $background; }"

    def __init__(self, draw: Callable[[int, int], list[Text]]) -> None:
        super().__init__()
        self._draw = draw
        self._lines: list[Text] | None = None
        self._drawn_size = self.size
        self._results: dict[str, tuple[Hashable, Any]] = {}
        self.busy = False

    def fetch(self, slot: str, key: Hashable, work: Callable[[], T], *, quick: bool = False) -> T | None:
        """Return what `work` gives for `key`, or None while a thread is at it; the canvas is then drawn again.

        A slot keeps one result. One thread runs at a time, so a held key cannot pile up work, and the keys share the
        interpreter with that thread alone. `quick` work needs none.
        """
        if slot not in self._results or self._results[slot][0] != key:
            if not quick:
                if not self.busy:
                    self.busy = True
                    self.run_worker(self._fetch_on_thread(slot, key, work), group=slot)
                return None
            self._results[slot] = key, _attempt(work)
        result = self._results[slot][1]
        if isinstance(result, ExploreError):
            raise result.with_traceback(None)
        return cast(T, result)

    async def _fetch_on_thread(self, slot: str, key: Hashable, work: Callable[[], object]) -> None:
        self._results[slot] = key, await in_thread(lambda _: _attempt(work))
        self.busy = False
        self.redraw()

    def redraw(self) -> None:
        before, self._lines = self._lines, None
        if before is None or self.size != self._drawn_size:
            self.refresh()
            return
        width, base = self.size.width, self.rich_style
        for y, (old, new) in enumerate(zip(before, self.lines, strict=True)):
            if old != new:
                start, end = _changed(*(styles.strip(line, width, base) for line in (old, new)))
                self.refresh(Region(start, y, end - start, 1))

    @property
    def lines(self) -> list[Text]:
        if self._lines is None or self.size != self._drawn_size:
            width, height = self._drawn_size = self.size
            try:
                lines = self._draw(width, height)[:height] if width and height else []
            except ExploreError as error:
                lines = styles.wrap(Text(str(error)), width)[:height]
            self._lines = lines + [Text()] * (height - len(lines))
        return self._lines

    def draw_line(self, y: int, width: int) -> Text:
        lines = self.lines
        return lines[y] if y < len(lines) else Text()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._lines = None


def _changed(old: Strip, new: Strip) -> tuple[int, int]:
    """Return the columns outside which two lines of one width are the same."""

    def alike(ours: Iterable[Segment], theirs: Iterable[Segment]) -> int:
        pairs = takewhile(lambda pair: pair[0] == pair[1], zip(ours, theirs, strict=False))
        return sum(segment.cell_length for segment, _ in pairs)

    start = alike(old, new)
    return start, max(new.cell_length - alike(reversed(old), reversed(new)), start)


def _attempt(work: Callable[[], T]) -> T | ExploreError:
    try:
        return work()
    except Exception as error:  # one odd record must not end the app
        return ExploreError(f"This could not be shown ({explain(error)}). Log has its text.")

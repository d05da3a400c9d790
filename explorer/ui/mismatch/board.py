"""Lays out one mismatch: the header, the chosen view, and as many others as there is room for."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.style import Style
from rich.text import Text
from textual.geometry import Region

from explorer.analysis.histogram import histograms
from explorer.analysis.tolerance import advice, describe_trial, try_tolerance
from explorer.model.evidence import Frame
from explorer.model.mismatch import Finding
from explorer.text import one_line
from explorer.ui import styles
from explorer.ui.mismatch import facts
from explorer.ui.mismatch.arrays import Arrays
from explorer.ui.mismatch.bars import histogram_lines
from explorer.ui.mismatch.heat import Map
from explorer.ui.mismatch.state import Study
from explorer.ui.mismatch.table import Table
from explorer.ui.mismatch.view import Page, View, padded
from explorer.ui.styles import muted, ruled, styled

_COMPANIONS = {
    "Table": ("Map", "Arrays", "Histogram", "Details"),
    "Arrays": ("Map", "Table"),
    "Map": ("Table", "Arrays"),
    "Histogram": ("Map", "Table"),
    "Details": (),
}
_MAIN_SHARE = {"Table": 0.35}
_OTHER_SHARE = 0.65
_MAIN_LINES = 7
_HEADER_SHARE = {"Table": 0.4}
_OTHER_HEADER_SHARE = 0.22
_HISTOGRAM_WIDTH = 40
_GAP = 3
_FEW = 6
"""Fewer errors than this are read faster in the table than in a histogram."""
_UNDERLINE = Style(underline=True)


class _Placed(NamedTuple):
    view: View
    region: Region


class Board:
    def __init__(self, study: Study, findings: Callable[[], Sequence[Finding]], frame: Frame | None) -> None:
        self.study = study
        self.trial: tuple[float, float] | None = None
        """The rtol and atol being tried."""
        self._findings, self._frame = findings, frame
        self._table, self.map = Table(study), Map(study)
        self._placed: list[_Placed] = []
        self._drawn: dict[View, tuple[Region, list[Text]]] = {}
        self._tabs: list[tuple[Region, str]] = []
        elements, layout, cells = study.elements, study.layout, study.mismatch.cells
        placed = len(layout.placed)
        valued = any(cells.lhs) or any(cells.rhs)
        sized = not study.is_alone and (elements.sample().difs > 0).any()
        offered: list[tuple[View, object]] = [
            (self._table, len(study.ranking)),
            (Arrays(study), placed and valued),
            (self.map, placed and math.prod(study.extent) > 1),
            (
                Page("Histogram", self._histogram, captioned=True),
                (sized and len(elements) > 1) or study.mismatch.histograms,
            ),
            (Page("Details", self._details), True),
        ]
        self.views = {view.name: view for view, useful in offered if useful}
        grid_first = study.is_alone or not elements.wrong_count
        self.first = "Arrays" if "Arrays" in self.views and grid_first else next(iter(self.views))
        """The view that tells most at first sight."""
        self._dull = {"Map"} if not layout.whole or (cells.stored and not elements.wrong_count) else set()
        """Views that are not worth their room unless asked for."""
        if not study.extent or not (study.mismatch.complete or layout.dense or placed > elements.wrong_count):
            self._dull.add("Arrays")
        if elements.wrong_count < _FEW and not study.mismatch.histograms:
            self._dull.add("Histogram")
        if not elements.wrong_count:
            self._dull.add("Table")
        if valued:
            self._dull.add("Details")
        self._main = self.first

    def show_digits(self, *, all_digits: bool) -> None:
        if all_digits != self.study.all_digits:
            self.study.all_digits = all_digits
            self._table = Table(self.study)  # Their columns only ever grow.
            self.views |= {view.name: view for view in (self._table, Arrays(self.study)) if view.name in self.views}

    def draw(self, name: str, width: int, height: int, *, hurried: bool = False) -> list[Text]:
        """When `hurried`, only the chosen view follows the cursor, which keeps a held key cheap on a slow link."""
        self._main = name
        self.study.settle()
        lines = self._header(name, width, height)
        lines.append(self._tab_line(name, width, len(lines)))
        footer = [facts.cursor_line(self.study, width)] if len(self.study.elements) and name != "Details" else []
        bottom = height - len(footer)
        self._placed = []
        stack = self._stack(name, width, bottom - len(lines))
        for number, (view, size) in enumerate(stack):
            if number and not view.captioned:
                lines.append(ruled(styled(view.name, "header"), width))
            region = Region(0, len(lines), width, size)
            self._placed.append(_Placed(view, region))
            if not (hurried and number and self._drawn.get(view, (None,))[0] == region):
                self._drawn[view] = region, view.draw(width, size)[:size]
            drawn = list(self._drawn[view][1])
            if number and view.captioned and drawn:
                drawn[0] = ruled(styled(view.name, "header") + Text("  ") + drawn[0], width)
            if view.name == name == "Table" and self._beside(width):
                drawn = self._with_histogram(drawn, region)
            lines += drawn + [Text()] * (size - len(drawn))
        return (lines + [Text()] * (bottom - len(lines)))[:bottom] + footer

    def view_at(self, x: int, y: int) -> tuple[View, int, int] | None:
        """Return the view under a point, and the point within it."""
        for view, region in reversed(self._placed):
            if region.contains(x, y):
                return view, x - region.x, y - region.y
        return None

    def tab_at(self, x: int, y: int) -> str | None:
        return next((name for region, name in self._tabs if region.contains(x, y)), None)

    def _header(self, name: str, width: int, height: int) -> list[Text]:
        lines = styles.wrap(facts.headline(self.study.mismatch, width), width)
        lines += [line for line in (facts.calling_line(self._frame, width),) if line]
        room = max(round(height * _HEADER_SHARE.get(name, _OTHER_HEADER_SHARE)) - len(lines), 1)
        sentences = self._sentences(width) if name != "Details" else []
        wrapped = [styles.wrap(sentence, width) for sentence in sentences]
        if sum(map(len, wrapped)) <= room:
            return lines + [line for sentence in wrapped for line in sentence]
        # Too long: each sentence gets one line, and the first ones get what is left. Details has them whole.
        spare = room - len(sentences)
        for sentence, parts in list(zip(sentences, wrapped, strict=True))[:room]:
            whole = len(parts) - 1 <= spare
            lines += parts if whole else [sentence]
            spare -= (len(parts) - 1) * whole
        if len(sentences) > room:
            more = muted(f" +{len(sentences) - room} in Details")
            lines[-1] = padded(lines[-1], max(min(lines[-1].cell_len, width - more.cell_len), 1)) + more
        return lines

    def _sentences(self, width: int) -> list[Text]:
        study, trial = self.study, self.trial
        sentences = []
        if trial is not None:
            tried = study.fetch("trial", trial, lambda: try_tolerance(study.elements, *trial))
            words = "Counting…" if tried is None else describe_trial(tried, study.mismatch)
            sentences.append(styled(words, "good" if tried and tried.most == 0 else "key"))
        findings = study.fetch("findings", None, self._findings) or ()
        sentences += [styled(f"{styles.glyph('bullet')} {one_line(one.text)}", "warn") for one in findings]
        sentences += map(muted, facts.gaps(study))
        found = study.fetch("advice", None, lambda: advice(study.elements))
        if found is None:
            sentences.append(muted("Working out the tolerance that would pass…"))
        elif found:
            together = styles.plain(" ".join(found))
            sentences += [styled(one_line(part), "text") for part in ([together] if len(together) <= width else found)]
        return sentences

    def _tab_line(self, name: str, width: int, y: int) -> Text:
        tabs, self._tabs = Text(), []
        for other in self.views:
            tabs.append("  " * bool(tabs))
            self._tabs.append((Region(tabs.cell_len + 2, y, len(other), 1), other))
            tabs.append(
                other,
                styles.style("key") + styles.style("tab") + _UNDERLINE if other == name else styles.style("muted"),
            )
        study = self.study
        row = f"{study.row + 1:,} of " if study.row is not None else ""
        end = muted(f"{row}{study.elements.wrong_count:,}") if study.elements.wrong_count else None
        return ruled(tabs, width, end)

    def _beside(self, width: int) -> bool:
        """There is room for the histogram to the right of the table."""
        useful = "Histogram" in self.views and "Histogram" not in self._dull
        return useful and width - self._table.natural_width() - _GAP >= _HISTOGRAM_WIDTH

    def _with_histogram(self, table: list[Text], region: Region) -> list[Text]:
        left = self._table.natural_width() + _GAP
        view = self.views["Histogram"]
        self._placed.append(_Placed(view, Region(left, region.y, region.width - left, region.height)))
        bars = view.draw(region.width - left, region.height)
        table += [Text()] * (len(bars) - len(table))
        return [padded(line, left) + bars[y] if y < len(bars) else line for y, line in enumerate(table)]

    def _stack(self, name: str, width: int, height: int) -> list[tuple[View, int]]:
        """Share the height: the chosen view first, then its companions. What they leave goes back to it."""
        main = self.views[name]
        wanted = main.wanted(width)
        names = [other for other in _COMPANIONS[name] if other in self.views and other not in self._dull]
        if name == "Table" and self._beside(width):
            names.remove("Histogram")
            wanted = max(wanted, self.views["Histogram"].wanted(width - self._table.natural_width() - _GAP))
        if self.study.mismatch.histograms and not self.study.mismatch.complete:
            names.sort(key=lambda other: other != "Histogram")
        sizes = {name: min(wanted, height, max(_MAIN_LINES, int(height * _MAIN_SHARE.get(name, _OTHER_SHARE))))}
        wants = {name: wanted} | {other: self.views[other].wanted(width) for other in names}
        spare = height - sizes[name]
        for other in names:
            least = min(self.views[other].least, wants[other])
            needed = least + (not self.views[other].captioned)
            if least and needed <= spare:
                sizes[other] = least
                spare -= needed
        while spare > 0 and (short := [other for other in sizes if sizes[other] < wants[other]]):
            sizes[min(short, key=sizes.__getitem__)] += 1
            spare -= 1
        return [(self.views[other], max(size, 1)) for other, size in sizes.items()]

    def _details(self, width: int) -> list[Text]:
        return facts.detail_lines(self.study, self._sentences(width) if self._main == "Details" else (), width)

    def _histogram(self, width: int) -> list[Text] | None:
        found = self.study.fetch("histogram", None, lambda: histograms(self.study.elements))
        return None if found is None else histogram_lines(found, width)

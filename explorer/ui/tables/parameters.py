"""Failures by the parameters in their names: what they share, each value's count, and a grid of two parameters."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar, NamedTuple

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.screen import Screen

from explorer.analysis.parameters import NO_PASSES, Parameters, Tally
from explorer.model.problems import Rule
from explorer.tables.names import Value, parse_name
from explorer.tables.table import short_text
from explorer.text import counted, one_line
from explorer.ui import styles
from explorer.ui.background import explain, in_thread
from explorer.ui.keys import HoldKeys
from explorer.ui.names import shorten
from explorer.ui.phrases import verdict_cell
from explorer.ui.screens.dialog import Reading
from explorer.ui.widgets.bars import Footer
from explorer.ui.widgets.lines import Lines
from explorer.ui.widgets.page import Sheet
from explorer.ui.widgets.rows import Rows

MAX_RANKED = 5
MAX_MATES = 8
MAX_VALUE_WIDTH = 18

_LEGEND = (
    "Where passing tests are known, 3/6 means that three of six tests fail, and a full bar that all do. Otherwise the "
    "numbers are failures, and a full bar is all of them. A dot marks a pair that no test has. Only the passing tests "
    "of suites with a failure are counted."
)


class Study(NamedTuple):
    parameters: Parameters
    shared: list[str]
    ranked: list[str]
    keys: list[str]
    """The parameters that vary, those that separate best first, and then those that do not vary."""
    is_explained: bool


def _opening_suite(whole: Parameters, test: str | None) -> str | None:
    """Choose the selected test's suite; else all of them, if their parameters have names; else the largest."""
    if len(whole.failures) < 2:
        return None
    if test is not None and (suite := parse_name(test).suite) in whole.failures:
        return suite
    return None if whole.comparable() else whole.failures.most_common(1)[0][0]


def _study_of(parameters: Parameters, rule: Rule | None) -> Study:
    separators = parameters.separators()
    ranked = [found.sentence() + " (could be chance)" * (not found.beyond_chance) for found in separators[:MAX_RANKED]]
    order = [found.key for found in separators]
    shared = parameters.shared()
    if rule and parameters.tallies.keys() >= set(rule.parameters):
        shared, ranked, order = [f"It {rule.phrase}: {rule.evidence}."], [], [*rule.parameters, *order]
    else:
        rule = None
    keys = sorted(
        parameters.comparable(),
        key=lambda key: (len(parameters.tallies[key]) == 1, order.index(key) if key in order else len(order)),
    )
    # The first two make the opening grid, so some test must have both.
    if mate := next((key for key in keys[1:MAX_MATES] if parameters.grid(keys[0], key)), None):
        keys.insert(1, keys.pop(keys.index(mate)))
    return Study(parameters, shared, ranked, keys, bool(rule or ranked))


def _title(name: str) -> Text:
    return Text.assemble(("Parameters  ", styles.style("key")), (name, styles.style("title")))


def _count(tally: Tally, passes_known: bool) -> str:
    return f"{tally.failed:,}/{sum(tally):,}" if passes_known else f"{tally.failed:,}"


class Values(Rows):
    """Each parameter, and under it each of its values with a bar for its failures."""

    DEFAULT_CSS = "Values { width: 40%; min-width: 30; max-width: 56; }"

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[tuple[str, Value | None]] = []
        self._study: Study | None = None
        self._widths = (0, 0)

    def show(self, study: Study) -> None:
        tallies, known = study.parameters.tallies, bool(study.parameters.passes)
        self._study = study
        self.lines = [(key, value) for key in study.keys for value in (None, *tallies[key])]
        sample = [(value, tallies[key][value]) for key, value in self.lines[:2000] if value is not None]
        self._widths = (
            min(max((len(short_text(value)) for value, _ in sample), default=0), MAX_VALUE_WIDTH),
            max((len(_count(tally, known)) for _, tally in sample), default=0),
        )
        self.set_count(len(self.lines), 0)

    def render_row(self, index: int, width: int) -> Text:
        key, value = self.lines[index]
        if value is None or self._study is None:
            return Text(f" {one_line(key)}", styles.style("title"))
        parameters = self._study.parameters
        tally, known = parameters.tallies[key][value], bool(parameters.passes)
        share = tally.failed / (sum(tally) if known else parameters.failures.total())
        label = styles.fit(short_text(value), self._widths[0], right=not isinstance(value, str))
        lead = f"   {label}  {_count(tally, known):>{self._widths[1]}} "
        style = styles.style("text" if tally.failed else "muted")
        return Text.assemble((lead, style), (styles.bar(share, width - len(lead) - 1), styles.style("bad")))


class Pairs(Rows):
    """Failures for each pair of values of two parameters."""

    DEFAULT_CSS = "Pairs { width: 1fr; padding-left: 1; border-left: solid $border-blurred; }"
    show_cursor = False

    def __init__(self) -> None:
        super().__init__()
        self._keys = ("", "")
        self._down: list[Value] = []
        self._across: list[Value] = []
        self._cells: dict[tuple[Value, Value], Tally] = {}
        self._known = self._is_single = False
        self._most = self._cell_width = self._label_width = 1
        self._skipped = 0

    def show(self, parameters: Parameters, down: str, across: str, cells: dict[tuple[Value, Value], Tally]) -> None:
        rows, columns = {row for row, _ in cells}, {column for _, column in cells}
        self._keys, self._cells, self._known = (down, across), cells, bool(parameters.passes)
        self._down = [value for value in parameters.tallies.get(down, ()) if value in rows]
        self._across = [value for value in parameters.tallies.get(across, ()) if value in columns]
        self._most = max((tally.failed for tally in cells.values()), default=1)
        widest = Tally(self._most, max((tally.passed for tally in cells.values()), default=0))
        titles = min(max((len(short_text(value)) for value in self._across[:200]), default=0), MAX_VALUE_WIDTH)
        self._is_single = self._known and all(sum(tally) == 1 for tally in cells.values())
        self._cell_width = max(titles, 1 if self._is_single else len(_count(widest, self._known)) + 2) + 2
        self._label_width = min(
            max((len(short_text(value)) for value in self._down[:2000]), default=0), MAX_VALUE_WIDTH
        )
        self._skipped = 0
        self.header_lines = 2 if across else 0
        self.set_count(len(self._down), 0)

    def shift(self, step: int) -> None:
        self._skipped = max(0, min(self._skipped + step, len(self._across) - 1))
        self.refresh()

    def _visible(self, width: int) -> list[Value]:
        return self._across[self._skipped :][: max(1, (width - self._label_width - 2) // self._cell_width)]

    def render_empty(self) -> Text:
        reason = "No test has both." if self._keys[1] else "A grid needs two parameters." if self._keys[0] else ""
        return Text(reason, styles.style("muted"))

    def render_header(self, line: int, width: int) -> Text:
        visible = self._visible(width)
        if line == 0:
            down, across = (one_line(key, 40) for key in self._keys)
            return Text(f"{down} {styles.glyph('down')}  {across} {styles.glyph('right')}", styles.style("key"))
        titles = "".join("  " + styles.fit(short_text(value), self._cell_width - 2, right=True) for value in visible)
        before = styles.fit("<" * bool(self._skipped), self._label_width)
        after = " >" * (self._skipped + len(visible) < len(self._across))
        return Text.assemble(
            (before, styles.style("key")), (titles, styles.style("header")), (after, styles.style("key"))
        )

    def render_row(self, index: int, width: int) -> Text:
        row = self._down[index]
        text = Text()
        text.append(
            styles.fit(short_text(row), self._label_width, right=not isinstance(row, str)), styles.style("header")
        )
        for column in self._visible(width):
            tally = self._cells.get((row, column))
            if self._is_single:
                mark = verdict_cell(tally)
                text.append(" " * (self._cell_width - mark.cell_len)).append_text(mark)
                continue
            if tally is None or not tally.failed:
                cell = _count(tally, self._known) if tally else styles.glyph("dot")
                text.append(cell.rjust(self._cell_width), styles.style("good" if tally else "border"))
                continue
            share = tally.failed / (sum(tally) if self._known else self._most)
            glyph, style = styles.heat(1 + int(share * 3.999))
            text.append(f"{glyph} {_count(tally, self._known)}".rjust(self._cell_width), style)
        return text


class ParametersScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,p", "dismiss", "Go back"),
        Binding("l,right", "across(1)", "Next parameter across the grid"),
        Binding("h,left", "across(-1)", "Previous parameter across the grid"),
        Binding("n", "down(1)", "Next parameter down the grid"),
        Binding("N", "down(-1)", "Previous parameter down the grid"),
        Binding("s", "suite", "One suite at a time"),
        Binding("greater_than_sign", "shift(1)", "Scroll the grid right"),
        Binding("less_than_sign", "shift(-1)", "Scroll the grid left"),
        Binding("question_mark", "help", "Help"),
        Binding("q", "app.quit", "Quit"),
    ]
    HINTS: ClassVar[list[tuple[str, str]]] = [
        ("n N", "grid rows"),
        ("h l", "grid columns"),
        ("s", "suite"),
        ("Esc", "back"),
    ]

    def __init__(
        self,
        title: str,
        failing: Sequence[str] = (),
        passing: Sequence[str] = (),
        *,
        read: Callable[[], Parameters] | None = None,
        test: str | None = None,
        rule: Rule | None = None,
    ) -> None:
        """`read` replaces the two lists for a caller that has parsed the names already. `test` is the selected one.

        A `rule` is said in place of the conditions on single values, and its parameters make the opening grid.
        """
        super().__init__()
        self._subject, self._test, self._rule = title, test, rule
        self._parse = read or partial(Parameters.of, failing, passing)
        self._whole: Parameters | None = None
        self._study: Study | None = None
        self._suite: str | None = None
        self._axes = ("", "")
        self._state = "Reading the names…"
        self.facts, self.values, self.pairs = Lines(self._fact_lines), Values(), Pairs()

    def compose(self) -> ComposeResult:
        footer = Footer()
        footer.show_hints(self.HINTS)
        yield from (self.facts, Horizontal(self.values, self.pairs), footer)

    def on_mount(self) -> None:
        self.app.post_message(HoldKeys(self._load()))

    @work(exclusive=True, group="parameters")
    async def _load(self) -> None:
        try:
            if self._whole is None:
                self._whole = await in_thread(lambda _: self._parse())
                self._suite = _opening_suite(self._whole, self._test)
            whole, suite = self._whole, self._suite
            self._study = await in_thread(
                lambda _: _study_of(whole if suite is None else whole.within(suite), self._rule)
            )
        except Exception as error:
            self._state = explain(error)
        else:
            self.values.show(self._study)
            self._set_axes(*[*self._study.keys, "", ""][:2])
        self.facts.update()

    def _fact_lines(self, width: int) -> list[Text]:
        study = self._study
        if study is None:
            return [_title(one_line(self._subject)), styles.muted(self._state)]
        parameters = study.parameters
        counts = [
            counted(parameters.failures.total(), "failing test"),
            f"{parameters.passes:,} passing" * bool(parameters.passes),
        ]
        if self._suite is not None and self._whole:
            counts.append(f"{self._whole.failures.total() - parameters.failures.total():,} in other suites (s)")
        sizes = "  " + ", ".join(filter(None, counts))
        name = shorten(self._suite or self._subject, max(width - len(sizes) - 12, 18))
        title = _title(name).append(sizes, styles.style("muted"))
        notes = [(styles.glyph("bullet"), fact, "text") for fact in study.shared]
        notes += [(f"{rank}.", sentence, "text") for rank, sentence in enumerate(study.ranked, 1)]
        if not parameters.failures:
            last = "Nothing failed"
        elif not study.keys:
            last = "These tests share no parameter; s shows one suite at a time"
            last = last if parameters.tallies else "These names hold no parameters"
        elif not parameters.passes:
            last = NO_PASSES
        else:
            last = "No value separates the failing tests from the passing" * (not study.is_explained)
        lines = [
            Text.assemble((styles.fit(lead * (not number), 3), styles.style("accent")), line)
            for lead, sentence, style in notes
            for number, line in enumerate(styles.wrap(styles.styled(sentence, style), width - 3))
        ][: max(3, self.app.size.height // 3)]
        if last:
            lines += styles.wrap(Text(f"{last}.", styles.style("warn")), width)
        caption = "failed/all by value" if parameters.passes else "failures by value"
        return [title, *lines, styles.ruled(styles.styled(caption, "accent"), width)]

    def _set_axes(self, down: str, across: str) -> None:
        if self._study is not None:
            self._axes = (down, across)
            self._count_pairs(self._study.parameters, down, across)

    @work(exclusive=True, group="pairs")
    async def _count_pairs(self, parameters: Parameters, down: str, across: str) -> None:
        cells = await in_thread(lambda _: parameters.grid(down, across)) if across else {}
        self.pairs.show(parameters, down, across, cells)

    def on_rows_moved(self) -> None:
        key, (down, across) = self.values.lines[self.values.cursor][0], self._axes
        if key != down:
            self._set_axes(key, down if key == across else across)

    def action_across(self, step: int) -> None:
        down, across = self._axes
        if self._study and across:
            keys = [key for key in self._study.keys if key != down]
            self._set_axes(down, keys[(keys.index(across) + step) % len(keys)])

    def action_down(self, step: int) -> None:
        if self._study and (keys := self._study.keys):
            key = keys[(keys.index(self._axes[0]) + step) % len(keys)]
            line = self.values.lines.index((key, None))
            self.values.scroll_top(line)
            self.values.move_to(line)

    def action_help(self) -> None:
        def write(sheet: Sheet) -> None:
            for binding in Binding.make_bindings(self.BINDINGS):
                key = styles.plain(self.app.get_key_display(binding))
                if binding.key not in ("left", "right", "p"):
                    sheet.add(binding.description, lead=Text(key.ljust(6), styles.style("key")))
            sheet.gap()
            sheet.add(_LEGEND, "muted")

        self.app.push_screen(Reading("Parameters", write))

    def action_shift(self, step: int) -> None:
        self.pairs.shift(step)

    def action_suite(self) -> None:
        if self._whole and len(self._whole.failures) > 1:
            cycle = [None, *(suite for suite, _ in self._whole.failures.most_common())]
            self._suite = cycle[(cycle.index(self._suite) + 1) % len(cycle)]
            self.app.post_message(HoldKeys(self._load()))

"""Every command, read from the widgets' own bindings, so that the help and the palette cannot fall behind them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.dom import DOMNode
from textual.keys import format_key

from explorer.ui import styles
from explorer.ui.navigator.pane import Navigator
from explorer.ui.pane import Pane
from explorer.ui.widgets.page import Sheet
from explorer.ui.widgets.rows import Rows

ANYWHERE, MOVING, NAVIGATOR = "Anywhere", "Moving", "Navigator"
KEY_WIDTH = 12
TWO_COLUMNS = 108
_KEY_NAMES = {"up": "↑", "down": "↓", "left": "←", "right": "→", "escape": "Esc", "pageup": "PgUp", "pagedown": "PgDn"}
_MOVING_KEYS = ("j", "k", "g", "G", "pagedown", "pageup")
_STATUSES = ("failed", "error", "crashed", "timeout", "build_failed", "flaky", "passed", "skipped", "xfailed")
_STATUSES_LESS_SEEN = ("xpassed", "running", "no_status")


class Command(NamedTuple):
    section: str
    key: str
    """Textual's name for the first of its keys."""
    shown: str
    description: str
    pane: Pane[Any] | None = None


def _key_name(key: str) -> str:
    shown = _KEY_NAMES.get(key) or format_key(key)
    return shown if len(shown) == 1 and key not in ("enter", "backspace") else _KEY_NAMES.get(key) or key.title()


def commands_of(section: str, bindings: Sequence[BindingType], pane: Pane[Any] | None = None) -> list[Command]:
    found = []
    for entry in bindings:
        binding = entry if isinstance(entry, Binding) else Binding(*entry)
        keys = [key.strip() for key in binding.key.split(",")]
        if binding.description and (section == MOVING) == (keys[0] in _MOVING_KEYS):
            names = " ".join(map(_key_name, keys))
            shown = names if len(names) < KEY_WIDTH else names.split()[0]
            found.append(Command(section, keys[0], shown, binding.description, pane))
    return found


def all_commands(general: Sequence[DOMNode], panes: Sequence[Pane[Any]]) -> list[Command]:
    """The keys of the `general` nodes work in every pane."""
    found = []
    for digit in dict.fromkeys(pane.DIGIT for pane in panes):
        titles = " or ".join(pane.TITLE for pane in panes if digit == pane.DIGIT)
        found.append(Command(ANYWHERE, digit, digit, f"{titles} pane"))
    found += [command for node in general for command in commands_of(ANYWHERE, node.BINDINGS)]
    found += commands_of(MOVING, Rows.BINDINGS) + commands_of(NAVIGATOR, Navigator.BINDINGS)
    # A pane lists only the keys of its own class, since those that it inherits are under Moving.
    own = [pane for pane in panes if pane.BINDINGS is not Rows.BINDINGS]
    return found + [command for pane in own for command in commands_of(pane.TITLE, pane.BINDINGS, pane)]


def write_sections(sheet: Sheet, commands: list[Command]) -> None:
    section = None
    for command in commands:
        if command.section != section:
            sheet.heading(section := command.section)
        sheet.add(command.description, lead=Text(styles.plain(command.shown).ljust(KEY_WIDTH), styles.style("key")))


def _write_legend(sheet: Sheet) -> None:
    sheet.heading("Marks")
    entries = [
        styles.status_mark(status) + " " + styles.status_word(status) for status in (*_STATUSES, *_STATUSES_LESS_SEEN)
    ]
    entries.append(Text.assemble((styles.glyph("mark"), styles.style("accent")), " marked"))
    for start in range(0, len(entries), across := max(1, sheet.width // 14)):
        line = Text()
        for entry in entries[start : start + across]:
            line.append_text(entry).pad_right(14 - entry.cell_len)
        sheet.lines.append(line)
    sheet.add("×3 means that it failed in three attempts. A group is one symptom, not a proven cause.", "muted")


def write_help(sheet: Sheet, commands: list[Command], first: str) -> None:
    """`first` is the pane that has the focus. Its keys come before those of the others."""
    general = [command for command in commands if command.section in (ANYWHERE, MOVING)]
    panes = sorted((each for each in commands if each not in general), key=lambda each: each.section != first)
    if sheet.width < TWO_COLUMNS:
        ahead = [each for each in panes if each.section == first != NAVIGATOR]
        write_sections(sheet, [*ahead, *general, *panes[len(ahead) :]])
        _write_legend(sheet)
        return
    left, right = Sheet(sheet.width // 2 - 1), Sheet(sheet.width // 2 - 2)
    write_sections(left, general)
    _write_legend(left)
    write_sections(right, panes)
    for at in range(max(len(left.lines), len(right.lines))):
        line = Text.assemble(*left.lines[at : at + 1])
        line.truncate(left.width + 3, pad=True)
        sheet.lines.append(Text.assemble(line, *right.lines[at : at + 1]))

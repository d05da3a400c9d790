"""Writes a report to a file or sends it to the clipboard, and says how that went."""

import os
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NamedTuple

from textual.message import Message
from textual.widget import Widget

from explorer.errors import ExploreError
from explorer.export.files import Inputs, save
from explorer.text import byte_size, one_line
from explorer.ui.background import in_thread
from explorer.ui.clipboard import copy_text
from explorer.ui.keys import HoldKeys


@dataclass
class Written(Message):
    """Asks the app to name a file again once the screen is gone."""

    path: Path


class Report(NamedTuple):
    inputs: Inputs
    what: str
    """Such as "12 rows"."""
    render: Callable[[], Iterable[str]]
    """It is called on a thread."""


def export(
    widget: Widget, report: Report, path: Path, ask_again: Callable[[], Awaitable[None]], *, overwrite: bool = False
) -> None:
    """`ask_again` lets the user correct a name that was refused. Otherwise the correction would run as commands."""

    def write(_cancelled: object) -> Path:
        # A folder that the user named is never swapped for another.
        return save(report.inputs, report.render(), path, overwrite=overwrite, fall_back=path.parent == Path())

    def answered(agreed: bool | None) -> None:
        if agreed:
            export(widget, report, path, ask_again, overwrite=True)
        else:
            widget.notify("Nothing was written.")

    async def work() -> None:
        widget.notify(f"Writing {path}…")
        try:
            saved = await in_thread(write)
        except FileExistsError:
            from explorer.ui.screens.dialog import Confirm  # The first frame need not wait for dialogs.

            widget.notify("")
            await widget.app.push_screen(Confirm(f"{one_line(str(path))} exists."), answered)
        except ExploreError as error:
            if widget.screen.is_active:
                await ask_again()
            widget.notify(str(error), severity="error")
        else:
            moved = " (the current folder cannot be written to)" if saved.resolve() != path.resolve() else ""
            widget.app.post_message(Written(saved.absolute()))
            widget.notify(f"Wrote {report.what} to {saved.absolute()}{moved}")

    # The next key may be the answer to a question that the writing asks.
    widget.app.post_message(HoldKeys(widget.run_worker(work, group="export")))


def _save_beside(inputs: Inputs, text: str, stem: str) -> Path:
    """Write to the first free name, unless a file of an earlier copy already holds this text."""
    data = text.encode(errors="replace")
    for number in count(1):
        path = Path(f"{stem}.md" if number == 1 else f"{stem}-{number}.md")
        if os.path.isfile(path) and path.stat().st_size == len(data) and path.read_bytes() == data:
            break
        try:
            return save(inputs, [text], path, overwrite=False, fall_back=True)
        except FileExistsError:
            continue
    return path


async def copy(widget: Widget, report: Report, stem: str) -> None:
    """Unless the copy is confirmed, the text is also saved under a name that begins with `stem`."""
    app = widget.app
    text = await in_thread(lambda _: "".join(report.render()))
    copied = await in_thread(lambda _: copy_text(app, text))
    if copied.certain:
        widget.notify(f"Copied {report.what} as Markdown ({byte_size(len(text.encode(errors='replace')))}).")
        return
    outcome = f"Sent {report.what} to the clipboard, unconfirmed" if copied.sent else "Too large for the clipboard"
    try:
        saved = await in_thread(lambda _: _save_beside(report.inputs, text, stem))
    except (ExploreError, OSError) as error:
        widget.notify(f"{outcome}. No file was written: {error}", severity="warning")
    else:
        app.post_message(Written(saved.absolute()))
        widget.notify(f"{outcome}; saved as {saved.absolute()}")

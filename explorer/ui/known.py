"""`K`: asks for a reason, and adds failures to the list of known ones."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace

from textual.app import ComposeResult
from textual.widget import Widget

from explorer.errors import ExploreError
from explorer.text import counted, one_line
from explorer.ui.background import in_thread
from explorer.ui.keys import HoldKeys
from explorer.ui.screens.dialog import Dialog
from explorer.ui.widgets.page import Page
from explorer.ui.widgets.prompt import Prompt
from explorer.workspace.known_file import Entry, KnownFile, add_known

MOST_ADDED = 1000


class ReasonDialog(Dialog[str]):
    DEFAULT_CSS = "ReasonDialog Page { height: 3; }"

    def __init__(self, question: str) -> None:
        super().__init__()
        self._question = question
        self.prompt = Prompt("Reason", hint="such as a bug's number", permanent=True)

    def compose(self) -> ComposeResult:
        page = Page(lambda sheet: sheet.add(self._question))
        page.can_focus = False
        yield self.box("Known failure", [("Enter", "add"), ("Esc", "cancel")], page, self.prompt, size="small")

    def on_prompt_submitted(self, event: Prompt.Submitted) -> None:
        if event.value.strip():
            self.finish(event.value.strip())
        else:
            self.notify("Give a reason, so that others know why it is excused.", severity="warning")


async def ask_to_add(
    widget: Widget, known: KnownFile, entries: Iterable[Entry], added: Callable[[KnownFile], Awaitable[None]]
) -> None:
    """`added` is given the whole list once it is written."""
    new = await in_thread(lambda _: list({(each.test, each.target, each.message): each for each in entries}.values()))
    if known.is_result_list:
        raise ExploreError(f"{known.path} is a result list, and K adds only to a TOML file.")
    if not new:
        raise ExploreError("Nothing here fails and is not yet known.")
    if len(new) > MOST_ADDED:
        raise ExploreError(f"Over {MOST_ADDED:,} tests are too many to list. Write one entry with a * in {known.path}.")
    what = counted(len(new), "test") if len(new) > 1 else one_line(new[0].name, 120)

    async def write(reason: str) -> None:
        reasoned = [replace(entry, reason=reason) for entry in new]
        await added(await in_thread(lambda _: add_known(known.path, reasoned)))
        widget.notify(f"Added {what} to {known.path}.")

    def answered(reason: str | None) -> None:
        if reason:
            widget.app.post_message(HoldKeys(widget.run_worker(write(reason), group="add known", exit_on_error=False)))

    await widget.app.push_screen(ReasonDialog(f"Add {what} to {one_line(known.path)}?"), answered)

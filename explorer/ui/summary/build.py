"""Writes the message of a build error, a fault of the machine or a failed step. It is all that its page has to say."""

from rich.text import Text

from explorer.analysis.frames import short_path
from explorer.model.runs import Failure
from explorer.patterns import lazy
from explorer.text import printable
from explorer.ui import styles
from explorer.ui.widgets.page import Sheet

KINDS = ("build", "machine", "step")
_LONG_PATH = lazy(r"(?<![\w./:+-])/[\w./+-]{40,}")
_EXCERPT = lazy(r"\s*(?:\d+|\+\+\+)? \|")
_UNDERLINE = lazy(r"[\s|~-]*\^")
_NOTE = lazy(r".{0,500}?: note[: ]|\s*(?:= )?(?:note|help): |…")


def write_cause(sheet: Sheet, failure: Failure, message: str) -> None:
    """Use the page's whole width. Quoted source is cut and not wrapped, so that its caret stays under it."""
    lines = printable(message).split("\n")
    if failure.group.kind == "machine":
        sheet.add(lines.pop(0), "warn")
    elif failure.group.kind == "step":  # its last line says that it is a guess
        sheet.add(lines.pop(), "warn")
    sheet.gap()
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        if _EXCERPT().match(line) or _UNDERLINE().match(line) or _UNDERLINE().match(following):
            style = "bad" if _UNDERLINE().match(line) else "code"
            sheet.lines.append(Text(styles.fit(styles.plain(line), sheet.width).rstrip(), styles.style(style)))
        elif line:
            is_error = not number and failure.group.kind == "build"
            style = "title" if is_error else "muted" if _NOTE().match(line) else "text"
            words = _LONG_PATH().sub(lambda path: from_workspace(path[0]), line.lstrip())
            sheet.add(words, style, lead=" " * min(len(line) - len(line.lstrip()), sheet.width // 4))
        else:
            sheet.gap()
    sheet.gap()


def from_workspace(path: str) -> str:
    short = short_path(path)
    return short if short == path else "…/" + short.removeprefix("…/")

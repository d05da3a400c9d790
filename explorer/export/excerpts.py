"""The whole log text of each failure."""

from collections.abc import Iterator, Sequence

from explorer.export import wording
from explorer.model.marks import EXPORT_MARKS
from explorer.model.runs import Failure
from explorer.text import one_line, printable
from explorer.workspace.workspace import Workspace


def excerpts(workspace: Workspace, failures: Sequence[Failure], whole_run: bool) -> Iterator[str]:
    if not failures:
        yield EXPORT_MARKS["text"] + "no failures\n"
    for number, failure in enumerate(failures):
        target = failure.attempt.target if failure.test else None
        title = wording.dotted(failure.label, target, wording.outcome(failure))
        reason = workspace.known.reason(failure)
        source = wording.dotted(failure.attempt.file.path, f"id {failure.id}", reason and f"known: {reason}")
        yield "\n" * bool(number) + f"{EXPORT_MARKS['text']}{one_line(title)}\n#### {one_line(source)}\n"
        last = "\n"
        for piece in filter(None, map(printable, workspace.excerpt(failure))):
            yield piece
            last = piece
        if not last.endswith("\n"):
            yield "\n"

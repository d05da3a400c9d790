"""The export formats, by name."""

from collections.abc import Callable, Iterator, Sequence
from importlib import import_module

from explorer.errors import ExploreError
from explorer.model.runs import Failure
from explorer.workspace.workspace import Workspace

# The suffix, module and function of each. A module is imported only when its format is asked for.
_WRITERS = {
    "md": (".md", "markdown", "markdown"),
    "json": (".json", "records", "json_lines"),
    "text": (".txt", "excerpts", "excerpts"),
    "csv": (".csv", "spreadsheet", "spreadsheet"),
    "html": (".html", "page", "page"),
    "junit": (".xml", "junit", "junit"),
}
FORMATS = tuple(_WRITERS)
SUFFIXES = {format: suffix for format, (suffix, _, _) in _WRITERS.items()}

FOLDING = ("md", "html")
"""These show the attempts of one failure as one. The others have a record for each execution."""


def format_of(name: str) -> str | None:
    """Return the format that a file's name asks for."""
    return next((format for format, suffix in SUFFIXES.items() if name.lower().endswith(suffix)), None)


def render(workspace: Workspace, failures: Sequence[Failure], format: str, *, whole_run: bool = False) -> Iterator[str]:
    """Return an export in pieces. `whole_run` adds the run's totals or, for JUnit, its other tests."""
    if format not in _WRITERS:
        raise ExploreError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    _, module, function = _WRITERS[format]
    write: Callable[..., Iterator[str]] = getattr(import_module(f"explorer.export.{module}"), function)
    return write(workspace, failures, whole_run)

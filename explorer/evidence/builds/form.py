"""The record that says how one kind of tool prints an error."""

from typing import NamedTuple

from explorer.patterns import Pattern, lazy

FILE = (
    r"(?P<file>(?:[A-Za-z]:[\\/]|\.{0,2}/)[^:\"'`|<>*?\t]{1,500}?"  # a whole path may hold spaces and brackets
    r"|[^\s:\"'`|()\[\]=*?,;]{1,500})"
)
LINE = r"(?P<line>\d{1,9})"
SAID = r"(?P<said>\S.*)"
TOOL = r"(?:[^\s\"'`|]{0,500}[\\/])?"
"""The folder before a program's name."""

NOTHING = lazy(r"(?!)")
ANY_TEXT = lazy(r"\s+(?P<said>\S.*)")
"""For a tool that may give the error itself on the next line."""
INDENTED = lazy(r"\s+\S")


class Form(NamedTuple):
    """Each pattern matches from the start of a line, less the margin that a wrapping tool gave it."""

    markers: tuple[str, ...]
    """Literals of which the error's own line holds one. With none, it counts only in a step that failed."""
    head: Pattern
    """The error's own line. It may have the groups `file`, `line` and `said`."""
    body: Pattern = INDENTED
    """A line after it that belongs to it."""
    lead: Pattern = NOTHING
    """A line before it that belongs to it."""
    rest: Pattern = NOTHING
    """A line of the body that has those groups which the head lacks."""
    needs_rest: bool = False
    """The head alone is too common to be an error."""
    needs_lead: bool = False
    """It is an error only under its lead, or under others of its kind that are."""
    blanks: int = 0
    """How many blank lines in a row the body may hold."""
    echoes: Pattern = NOTHING
    """After such a line the head only repeats an error."""

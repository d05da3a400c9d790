"""Finds the lines of one build error: its own, those that lead up to it, its source excerpt and its notes."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from explorer.evidence.builds import build_systems, compilers, installers, linkers
from explorer.evidence.builds.form import Form
from explorer.evidence.builds.form_table import FormTable
from explorer.patterns import lazy

FORMS = (*linkers.FORMS, *build_systems.FORMS, *installers.FORMS, *compilers.FORMS)
"""The registry. The first whose head matches a line has it."""
TABLE = FormTable(FORMS)
LONGEST_LINE = 2000
"""How much of a line is matched."""
MOST_LINES = 60
"""How many lines on either side of an error may belong to it."""

_UNMARKED = [form for form in FORMS if not form.markers]
# What pip, Ant, MSBuild, npm, cargo and rustc put before the lines of a tool that they ran.
_MARGIN = lazy(
    r"\s*(?:(?:\[(?:javac|exec|error|ERROR|INFO|stderr)\] |\d{1,4}>|npm (?:ERR!|error) |= note: |cargo:warning=)\s*)?"
)
_RELAYS = lazy(r".{0,100}\bfailed(?: with (?:\w+ ){0,2}\w+)?:? -?\d+\.?")
_JEST_CONSOLE = lazy(r"  console\.\w{3,5}$")
"""Jest prints a test's output under this, before any line that shows that it is running."""
_UNDERLINE = lazy(r"[\s~]*\^[\s~^-]*$")
_EXCERPT = lazy(r"\s*(?:\d+|\+\+\+)? \|")
_INCLUDED = lazy(r"In file included from |\s+from \S+[:,]$")


class Diagnostic(NamedTuple):
    first: int
    head: int
    stop: int
    """The indexes of its first line, its own line and the line after its last."""
    lead: list[str]
    line: str
    body: list[str]
    """The lines before its own, that line and those after it, each without its margin."""
    said: str
    place: tuple[str, int] | None
    certain: bool
    """It is an error whether or not its step is known to have failed."""

    @property
    def relays(self) -> bool:
        """A build script only passes on that its own command failed."""
        return self.line.startswith("CMake Error") and bool(_RELAYS().fullmatch(self.said))


class _Head(NamedTuple):
    form: Form
    found: re.Match[str]
    margin: str


def _heads(line: str, unmarked: Sequence[Form] = ()) -> Iterator[_Head]:
    """Yield the forms that a line may begin. Those with no marker are tried only when they are given."""
    line = line[:LONGEST_LINE].rstrip()
    if forms := [*TABLE.forms_for(line), *unmarked]:
        margin = _MARGIN().match(line)
        assert margin
        for width in dict.fromkeys((margin.end(), len(line) - len(line.lstrip()))):
            for form in forms:
                if found := form.head().match(line, width):
                    yield _Head(form, found, line[:width])


def may_be_error(line: str) -> bool:
    """Say whether the lines around this one are worth reading."""
    return any(_heads(line))


def error_at(lines: Sequence[str], at: int, *, failed: bool = False) -> Diagnostic | None:
    """Read the error whose own line this is. `failed` says that the step did, so a linter's bare line is one too."""
    for head in _heads(lines[at], _UNMARKED if failed else ()):
        if found := _read(lines, at, head):
            return found
    return None


def errors(lines: Sequence[str], *, failed: bool = False) -> Iterator[Diagnostic]:
    stop = 0
    for at in range(len(lines)):
        if at >= stop and (found := error_at(lines, at, failed=failed)):
            stop = found.stop
            if not found.relays:
                yield found


def _read(lines: Sequence[str], at: int, head: _Head) -> Diagnostic | None:
    form = head.form
    if any(form.echoes().match(line) or _JEST_CONSOLE().match(line) for line in lines[max(0, at - 2) : at]):
        return None
    lead, body = _lead(lines, at, head), _body(lines, at, head)
    rest = next(filter(None, map(form.rest().match, body[:1] if form.needs_rest else body)), None)
    if (form.needs_rest and not rest) or (form.needs_lead and not _is_listed(lines, at, head)):
        return None
    parts = {}
    for found in (*map(form.lead().match, lead[:1]), rest, head.found):
        parts.update({name: value for name, value in found.groupdict().items() if value} if found else {})
    line = lines[at][len(head.margin) :].rstrip()
    place = (parts["file"], int(parts["line"])) if "file" in parts and "line" in parts else None
    said = parts.get("said", line)
    if said.endswith(" to:"):  # CMake sets the name apart, in the middle of its sentence
        said = " ".join([said, *[each.strip() for each in body if each.strip() not in ("", said)][:2]])
    return Diagnostic(at - len(lead), at, at + 1 + len(body), lead, line, body, said, place, bool(form.markers))


def _is_listed(lines: Sequence[str], at: int, head: _Head) -> bool:
    """Say whether only errors of the same form lie between a line and a lead."""
    form = head.form
    above = ((_inside(raw, head.margin) or "")[:LONGEST_LINE] for raw in reversed(lines[max(0, at - MOST_LINES) : at]))
    first = next((line for line in above if not (form.head().match(line) or form.body().match(line))), "")
    return bool(form.lead().match(first))


def _inside(line: str, margin: str) -> str | None:
    """Return a line without the margin, or None if it lacks it."""
    line = line.rstrip()
    if not margin or line.startswith(margin):
        return line[len(margin) :]
    if margin.endswith("= note: "):  # rustc indents the lines that follow to match
        return _inside(line, " " * len(margin))
    return "" if margin.startswith(line) else None


def _lead(lines: Sequence[str], at: int, head: _Head) -> list[str]:
    """An excerpt above an error is another diagnostic's, unless a line that leads in comes before it."""
    seen: list[str] = []
    kept = 0
    for raw in reversed(lines[max(0, at - MOST_LINES) : at]):
        if (line := _inside(raw, head.margin)) is None:
            break
        seen.append(line)
        if head.form.lead().match(line[:LONGEST_LINE]):
            kept = len(seen)
        elif len(seen) - kept > 5 or not (_EXCERPT().match(line) or (not line and head.form.blanks)):
            break
    return seen[:kept][::-1]


def _body(lines: Sequence[str], at: int, head: _Head) -> list[str]:
    """Blank lines and include chains belong to an error only if more of it follows."""
    form, following = head.form, lines[at + 1 : at + 2 + MOST_LINES]
    seen: list[str] = []
    kept = 0
    for number, raw in enumerate(following[:MOST_LINES]):
        if (line := _inside(raw, head.margin)) is None:
            break
        seen.append(line)
        if not line:
            if len(seen) - kept > form.blanks:
                break
        elif _INCLUDED().match(line):
            continue
        elif _is_another(raw, form) or (form.lead().match(line[:LONGEST_LINE]) and not form.body().match(line)):
            break
        elif form.body().match(line[:LONGEST_LINE]) or _is_source(line, following[number + 1 : number + 2], head):
            kept = len(seen)
        else:
            break
    return seen[:kept]


def _is_another(line: str, form: Form) -> bool:
    return any(head.form is not installers.PIP for head in _heads(line, () if form.markers else (form,)))


def _is_source(line: str, following: Sequence[str], head: _Head) -> bool:
    """Clang and javac quote a line as it is written, and put a caret under it."""
    return any(_UNDERLINE().match(each) for each in (line, *(_inside(each, head.margin) or "" for each in following)))

"""Gives a build error its symptom, the place in the user's own code, and a message that begins with the cause."""

from collections.abc import Iterator

from explorer.evidence.builds import machine
from explorer.evidence.builds.diagnostics import Diagnostic
from explorer.evidence.messages import shortened
from explorer.evidence.wording import MASK, Evidence, base_name, digest, squeeze, symptom, template
from explorer.model.evidence import Symptom
from explorer.patterns import lazy

REASON = "Their first error has the same wording, apart from values, paths and quoted names."
MOST_NOTES = 4
_WORDING = 400

_QUOTES = str.maketrans("‘’`", "'''")
# Here the name is the fault: two missing symbols, headers or packages are two groups.
_NAMED = (
    (lazy(r"(undefined (?:reference to|symbol:)|multiple definition of|duplicate symbol:) '?([\w:~]+)"), "{} {}"),
    (lazy(r"(?:cannot find )?(\S+): No such file|'(\S+)' file not found"), "{} not found"),
    (lazy(r"[Cc]annot open (?:include|source) file:? ['\"](\S+?)['\"]"), "{} not found"),
    (lazy(r"unresolved external symbol \"?(?:[^\"(]{0,200} )?([\w:~]+)(?=\(| referenced|$)"), "undefined symbol: {}"),
    (lazy(r"By not providing \"Find(\S+)\.cmake|Could NOT find (\w+)"), "package {} not found"),
    (lazy(r"Could not find a (?:package )?configuration file \w+ \w+ \"(\S+)\""), "package {} not found"),
    (lazy(r"(Dependency|Program) ['\"](\S+)['\"] not found"), "{} {} not found"),
    (lazy(r"(?:Could not find a version .*?|No matching distribution found for) (\S+)(?: \(|$)"), "no package {}"),
    (lazy(r"No rule to make target '(?:\S*/)?(\S+?)'"), "no rule to make {}"),
)
RULE_CODE = lazy(r"[A-Z]{1,5}\d{3,4}:? ")
"""A linter's. Its rule names the group, whatever it is broken by."""
_FIRST_NAME = lazy(r"""[A-Za-z :-]*((?<!\w)['"][^'"/\\]{1,40}['"])""")
_TRAILER = lazy(r" \[-W| +\[[\w:\\/ .-]+\]$| \d+ \| | \^| --> ")
"""A warning's flag, mypy's code, MSBuild's project, and the excerpt where the log has no line breaks."""
_LIBRARY = lazy(
    r"^/(?:usr|opt|nix|Library|Applications)/(?!src/)|[\\/](?:site-packages|dist-packages|Program Files[^\\/]*)[\\/]"
    r"|(?:^|[\\/])(?:_deps|third_party|external|vendor|include[\\/]c\+\+|targets[\\/][\w-]+[\\/]include)[\\/]"
    r"|/share/cmake"
)
_CALLER = lazy(
    r"^(?P<file>\S.{0,500}?)(?::|\()(?P<line>\d{1,9})(?:[:,]\d+)?\)? ?: +(?:(?:recursively )?required (?:from|by)"
    r"|in 'constexpr' expansion|(?:note|message) ?: (?:in instantiation|in expansion|see reference|while substituting))"
    r"|\bat line (?P<at>\d{1,9}) of (?P<of>\S{1,500})$|^  (?P<script>\S.{0,500}?):(?P<call>\d{1,9}) \(\w+\)$"
)
_NOTE = lazy(r"\S.{0,500}?: (?:note|message)(?: #\S+)? ?: |In file included from ")
_CHAIN = lazy(r"In file included|\s+(?:inlined )?from |.*: (?:In |Assembler messages)|# ")
_FUNCTION = lazy(r": [Ii]n (?:\w+ ){0,2}function ")


def wording(said: str, *, named: bool = False) -> str:
    """Return what names the group of an error. With `named`, the first name that it quotes is part of that."""
    plain = _TRAILER().split(said[:_WORDING].translate(_QUOTES), 1)[0]
    for pattern, title in _NAMED:
        if found := pattern().match(plain):
            return title.format(*filter(None, found.groups()))
    masked = template(plain)
    name = _FIRST_NAME().match(plain) if named and not RULE_CODE().match(plain) else None
    return masked.replace(MASK, name[1], 1) if name else masked


def evidence(error: Diagnostic) -> Evidence:
    said = squeeze(error.said[:_WORDING])
    own = [error.line, *error.lead[-1:]] if error.place else [error.line, *error.lead, *error.body]
    for line in own:
        if (fault := machine.fault(line[:_WORDING])) and not (
            error.place and fault.startswith(("no command", machine.NETWORK))
        ):
            return _fault(machine.fault_symptom(fault, shortened(message(error)), line))
    place = own_place(error)
    brief = f"{base_name(place[0])}:{place[1]}: {said}" if place else said
    found = symptom("build", f"Build error: {wording(said, named=True)}", REASON, brief, digest(said))
    return Evidence(found._replace(location=place), lambda: message(error))


def _fault(found: Symptom) -> Evidence:
    return Evidence(found, lambda: found.message)


def _callers(error: Diagnostic) -> Iterator[tuple[tuple[str, int], str]]:
    """Yield the places that instantiated, expanded or called the faulty code, innermost first, each with its line."""
    for line in (*error.lead, *error.body):
        if found := _CALLER().search(line.translate(_QUOTES)):
            file, number = (
                found["file"] or found["of"] or found["script"],
                found["line"] or found["at"] or found["call"],
            )
            yield (file, int(number)), line


def _own_caller(error: Diagnostic) -> tuple[tuple[str, int], str] | None:
    if not error.place or not _LIBRARY().search(error.place[0]):
        return None
    return next((caller for caller in _callers(error) if not _LIBRARY().search(caller[0][0])), None)


def own_place(error: Diagnostic) -> tuple[str, int] | None:
    """An error inside a library's template, macro or CMake module is placed at the line that used it."""
    caller = _own_caller(error)
    return caller[0] if caller else error.place


def message(error: Diagnostic) -> str:
    """Return the error and its excerpt, then the user's line, then the first notes. Chains stay in the log."""
    parts: list[list[str]] = [[error.line]]
    for line in error.body:
        if _NOTE().match(line):
            parts.append([])
        parts[-1].append(line)
    lines, notes = parts[0], [part for part in parts[1:] if not part[0].startswith("In file")]
    caller = _own_caller(error)
    if caller and caller[1] not in lines:
        lines += next((part for part in notes if part[0] == caller[1]), [caller[1]])
        notes = [part for part in notes if part[0] != caller[1]]
    elif not caller:
        lines += [line for line in error.lead if _FUNCTION().search(line) or not _CHAIN().match(line)]
    lines += [line for part in notes[:MOST_NOTES] for line in part]
    if len(notes) > MOST_NOTES:
        lines.append("… (the log has more notes)")
    return "\n".join(lines)

"""The first error of a compiler, a linker or Bazel itself."""

from explorer.evidence.markers import any_of
from explorer.evidence.wording import Evidence, after, base_name, before, digest, message_end, symptom, template
from explorer.patterns import lazy

_WORDING = 400
_LONGEST_PATH = 500
_has_signs = any_of(" error", "undefined reference")
"""Most failures that come this far hold no error at all, and these rule it out quickly."""

_ERROR = lazy(
    r"(?:(?<=[\d)]):|(?<=ld):|(?<=lld):|(?<=\.obj) :|(?<=cc1plus):) (?:fatal )?error(?: [A-Z]{1,3}\d{3,5})?: "
    r"|(?<!\S)error\[E\d+\]: |(?=undefined reference to |multiple definition of |cannot find -l|Undefined symbols for)"
)
_DRIVER = lazy(r": (?:fatal |internal compiler )?error: ")
_BAZEL = lazy(r"ERROR: (?:\S{1,500}:\d+:\d+: |(?=no such |Skipping '|Analysis of target ))")
# What follows a diagnostic: the quoted source, a caret, another diagnostic, or the build tool.
_NEXT = lazy(
    r" (?:\d+ \| |\^|--> |>>> |\[-W|\S+:\d+(?::\d+)?: |\S+: (?:In |error|note|warning)|\S+\(\d+\): |\S*ld: |\S+:\(\."
    r"|compilation terminated|\d+ errors? generated|In file included|\[[\d,]+ / [\d,]+\]|Target //|INFO: |ERROR: "
    r"|Use --|make(?:\[\d+\])?: |ninja: )"
)
_NAMED = lazy(
    r"(undefined (?:reference to|symbol:)|multiple definition of) [`']?([\w:~]+)"
    r"|(\S+): No such file|'(\S+)' file not found"
)
_QUOTES = str.maketrans("‘’`", "'''")
_COMMAND = lazy(r": (?:\(\w+ ?\d*\)|\w+ failed: error executing)")


def compiler_evidence(text: str, *, built: bool) -> Evidence | None:
    """`built` says that the failure is a build's, so that a tool's or Bazel's own line will do."""
    if not built and not _has_signs(text):
        return None
    found = _ERROR().search(text) or (built and (_DRIVER().search(text) or _BAZEL().search(text)))
    if not found:
        return None
    said = _NEXT().split(after(text, found.end(), _WORDING, message_end(text, found.end())), 1)[0]
    plain = said.translate(_QUOTES)
    if named := _NAMED().match(plain):
        wording = f"{named[1]} {named[2]}" if named[1] else f"{named[3] or named[4]} not found"
    else:
        wording = template(_COMMAND().split(plain, 1)[0])
    located = found[0].startswith(":")
    place = before(text, found.start(), _LONGEST_PATH).rpartition(" ")[2] if located else ""
    message = f"{base_name(place)}: {said}" if place else said
    title = f"{'Build error' if built else 'Error'}: {wording}"
    reason = "Their first error has the same wording, apart from values, paths and quoted names."
    start = found.start() - len(place)
    return Evidence(
        symptom("build", title, reason, message, digest(said)), lambda: text[start : message_end(text, found.end())]
    )

"""The first error of a compiler or a linker in the output of a test or of a Bazel action, or else Bazel's own."""

from explorer.evidence.builds import describe, machine
from explorer.evidence.builds.search import first_error
from explorer.evidence.markers import any_of
from explorer.evidence.wording import Evidence, after, base_name, before, digest, message_end, symptom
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
_COMMAND = lazy(r": (?:\(\w+ ?\d*\)|\w+ failed: error executing)")


def is_from_bazel(text: str) -> bool:
    return bool(_BAZEL().match(text))


def build_evidence(text: str) -> Evidence | None:
    """Read what Bazel printed of a target that it could not build."""
    found = first_error(text) if is_from_bazel(text) else None
    if not found:
        return compiler_evidence(text, built=True)
    if found.symptom.kind == machine.KIND or not _ERROR().search(text):
        return found
    # This reading does not depend on line breaks, so a flattened console has the same groups.
    same = compiler_evidence(text, built=True) or found
    return same._replace(symptom=same.symptom._replace(location=found.symptom.location))


def compiler_evidence(text: str, *, built: bool) -> Evidence | None:
    """`built` says that the failure is a build's, so that a tool's or Bazel's own line will do."""
    if not built and not _has_signs(text):
        return None
    found = _ERROR().search(text) or (built and (_DRIVER().search(text) or _BAZEL().search(text)))
    if not found:
        return None
    said = _NEXT().split(after(text, found.end(), _WORDING, message_end(text, found.end())), 1)[0]
    wording = describe.wording(_COMMAND().split(said, 1)[0])
    located = found[0].startswith(":")
    place = before(text, found.start(), _LONGEST_PATH).rpartition(" ")[2] if located else ""
    message = f"{base_name(place)}: {said}" if place else said
    title = f"{'Build error' if built else 'Error'}: {wording}"
    start = found.start() - len(place)
    return Evidence(
        symptom("build", title, describe.REASON, message, digest(said)),
        lambda: text[start : message_end(text, found.end())],
    )

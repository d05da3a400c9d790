"""Accuracy checks that print a norm, a bound or one element, which is too little for a mismatch.

Each gives a symptom that leads with its numbers, and its two sides where it prints them.
"""

from collections.abc import Iterator
from typing import NamedTuple

from explorer.evidence.markers import Finder
from explorer.evidence.wording import Evidence, after, before, digest, symptom
from explorer.model.evidence import Comparison
from explorer.patterns import Pattern, lazy

_BEFORE, _AFTER = 300, 8000
MOST_CHECKS = 200
_REASON = "The same accuracy check failed, whatever its values."
_MARGIN = lazy(r" E(?= )")
"""pytest's, once white space is squeezed."""


class _Form(NamedTuple):
    producer: str
    markers: tuple[str, ...]
    pattern: Pattern
    """It is matched at the marker, in squeezed text. The groups `lhs` and `rhs` are the two sides."""
    title: str
    message: str
    """Both are filled in from the groups."""
    lead: Pattern = lazy(r"$")
    """What the text before the marker ends with."""
    labels: tuple[str, str] = ("actual", "expected")


_IN_OUTPUT = r"(?:(?!Comparing Output|PASSED \|).)*?"
_FORMS = (
    _Form(
        "ggml",
        ("] ERR = ", "] NMSE = ", "] MAA = "),
        lazy(r"\] (?P<said>\w+ = \S+ > \S+)"),
        "{op}: error above the limit",
        "{op}: {said}",
        lazy(r"\[(?P<op>[A-Z][A-Z_\d]{1,60})$"),
    ),
    _Form(
        "ggml",
        ("] NaN at index ", "] inf mismatch: ", "] nonfinite gradient "),
        lazy(r"\] (?P<said>(?:NaN|nonfinite gradient) at index \d+ \([^()]{1,200}\)|inf mismatch: \S+=\S+ \S+=\S+)"),
        "{op}: NaN or infinity",
        "{op}: {said}",
        lazy(r"\[(?P<op>[A-Z][A-Z_\d]{1,60})$"),
    ),
    _Form(
        "polygraphy",
        ("Comparing Output: '",),
        lazy(
            r"Comparing Output: (?P<name>'[^']*') \(dtype=(?P<dtype>\S+), shape=(?P<shape>\([^()]*\))"
            rf"{_IN_OUTPUT}Minimum Required Tolerance: (?P<needed>[^|]* \| \[abs=\S+\] OR \[rel=\S+\])"
            rf"{_IN_OUTPUT}Difference exceeds tolerance (?P<bounds>\([^()]*\))"
        ),
        "Polygraphy: difference exceeds tolerance",
        "Output: {name} | Difference exceeds tolerance {bounds} in {dtype} {shape}. Minimum required: {needed}",
    ),
    _Form(
        "polygraphy",
        ("Comparing Output: '",),
        lazy(
            rf"Comparing Output: (?P<name>'[^']*'){_IN_OUTPUT}"
            r"(?:(?P<said>Difference exceeds tolerance \([^()]*\)|Will not compare outputs of different shapes"
            r"(?:\. Note: Output shapes are \([^()]*\) and \([^()]*\))?))"
        ),
        "Polygraphy: outputs do not match",
        "Output: {name} | {said}",
    ),
    _Form(
        "iree",
        ("[FAILED] result[",),
        lazy(
            r"\[FAILED\] (?P<said>result\[\d+\]: element at index \d+ \(\S+\) does not match the expected \(\S+\))"
            r"(?:.{0,200}? expected: (?P<rhs>\S*=.*?) actual: (?P<lhs>\S*=(?:[-+\d.E\[\] ]|NAN|INF)*[\d\]NF]))?"
        ),
        "IREE: an element does not match",
        "{said}",
    ),
    _Form(
        "iree",
        ("[FAILED] result[",),
        lazy(r"\[FAILED\] (?P<said>result\[\d+\]: .{1,300}?)(?:; expected that the view is equal|$| expected:)"),
        "IREE: a result does not match",
        "{said}",
    ),
    _Form(
        "openvino",
        ("calculated_abs_threshold: ",),
        lazy(r"calculated_abs_threshold: (?P<bound>\S+)"),
        "OpenVINO: comparison failed",
        "At {at}: Expected: {rhs} Actual: {lhs}, which differ by {gap} where {bound} is allowed",
        lazy(r"Expected: (?P<rhs>\S+) Actual: (?P<lhs>\S+) Coordinate: (?P<at>\d+) Diff: (?P<gap>\S+)$"),
    ),
    _Form(
        "openvino",
        ("COMPARATION IS FAILED",),
        lazy(r"(?P<said>COMPARATION IS FAILED(?:!.{1,80}? shapes| due to MVN .{1,80}? value is [\d.]+)?)"),
        "OpenVINO: comparison failed",
        "{said}",
    ),
    _Form(
        "inductor",
        ("RMSE (res-fp64): ",),
        lazy(r"(?P<said>RMSE \(res-fp64\): \S+ \(ref-fp64\): \S+(?: and shape=torch\.Size\(\[[\d, ]*\]\))?)"),
        "Inductor: less accurate than eager",
        "{said}",
    ),
    _Form(
        "inductor",
        (", expected=",),
        lazy(r", expected=(?P<rhs>\w+)"),
        "Inductor: {what} is not as expected",
        "{model}{word}: {what}={lhs}, expected={rhs}",
        lazy(
            r"(?P<model>\S+ |)(?P<word>\b(?:FAIL|IMPROVED|MISSING_\w+)): (?P<what>accuracy|graph_breaks)=(?P<lhs>\w+)$"
        ),
    ),
    _Form(
        "xarray",
        ("Left and right ",),
        lazy(
            r"Left and right (?P<what>\w+) objects are not (?P<how>close|equal|identical)"
            r"(?P<details> Differing [a-z ]{5,20}: L (?P<lhs>.{1,3000}?) R "
            r"(?P<rhs>array\([^()]*\)|\S+ \([^()]*\) \w+(?: \d+\w?B)?(?: (?:[-+\d.e]+|nan))*))?"
        ),
        "xarray: {what} objects are not {how}",
        "Left and right {what} objects are not {how}{details}",
        labels=("left", "right"),
    ),
)
MARKERS = tuple(dict.fromkeys(marker for form in _FORMS for marker in form.markers))
_FINDER = Finder(dict.fromkeys(MARKERS, "check"))


class _Found(NamedTuple):
    form: _Form
    parts: dict[str, str]


def _checks(text: str, begin: int = 0, end: int | None = None) -> Iterator[_Found]:
    for at, marker in _FINDER.find(text, begin, end).get("check", [])[:MOST_CHECKS]:
        lead, rest = before(text, at, _BEFORE), ""
        for form in _FORMS:
            if marker in form.markers and (start := form.lead().search(lead)):
                rest = rest or _MARGIN().sub("", after(text, at, _AFTER))
                if found := form.pattern().match(rest):
                    yield _Found(form, start.groupdict("") | found.groupdict(""))
                    break


def accuracy_evidence(text: str, start: int, end: int) -> Evidence | None:
    """Describe the first check that failed between two offsets. The message has the text's other checks too."""
    if not (found := next(_checks(text, start, end), None)):
        return None

    def whole() -> str:
        others = (form.message.format_map(parts) for form, parts in _checks(text))
        return "\n".join(dict.fromkeys((message, *others)))

    title, message = (each.format_map(found.parts) for each in (found.form.title, found.form.message))
    sides = found.parts.get("lhs", "") + found.parts.get("rhs", "")
    return Evidence(symptom("assertion", title, _REASON, message, digest(message + sides)), whole)


def accuracy_comparisons(text: str) -> Iterator[Comparison]:
    for form, parts in _checks(text):
        if parts.get("lhs") and parts.get("rhs"):
            yield Comparison(form.producer, *form.labels, parts["lhs"].strip(), parts["rhs"].strip())

"""The symptom of a Python exception: its class and wording, or the line that raised it when the wording says little."""

from functools import lru_cache

from explorer.evidence.traces.quoted import AUTOGRAPH, GRAPH_NODE, quoted_trace
from explorer.evidence.wording import (
    DIGEST_LENGTH,
    MASK,
    RECALLED,
    Evidence,
    after,
    base_name,
    digest,
    symptom,
    template,
    without_numbers,
    word_count,
)
from explorer.evidence.wrappers import inner_reason
from explorer.model.evidence import Frame, Trace
from explorer.patterns import lazy

_WORDING = 400
_LONGEST_CODE = 200
_SAME_LINE = "The same assertion failed in one file, whatever its values."

# Here the quoted name is the symptom, not a value: two missing modules are two faults.
_MISSING = lazy(
    r"cannot import name '([\w.]+)'|No module named '?([\w.]+)|name '(\w+)' is not defined|has no attribute '(\w+)'"
    r"|undefined symbol: (\w+)|^(\S+): cannot open shared object|^fixture '(\w+)' not found"
)
_NAMING = ("ImportError", "ModuleNotFoundError", "NameError", "AttributeError", "")
_PREAMBLE = lazy(r"\{\{[^{}]*\}\} ?|^Graph execution error: | \[Op:__inference_\S*")
_GRAPH_NODE = lazy(r"Node: '[^']*' ")
_ONNX_STATUS = lazy(
    r"\[ONNXRuntimeError\] : \d+ : \w+ : (?:Non-zero status code returned while running (\w+) node\. "
    r"Name:'[^']{0,500}' Status Message: )?(?:\S{1,500}:\d+ "
    r"(?:[\w:<>*&~, ]{1,300}\([^()]{0,500}\)(?: const)?(?: \[with [^\]]{0,300}\])? |\w+ ))?"
)
"""Its code, node, place and C++ function would use up all the words that make a group."""
_CHECKING = lazy(r"(?:\w+\.)*assert")
_COMPARED = lazy(
    r"^assert |^\w+ differ: |^(?:False|True|None) is |^unexpectedly |^Items in the "
    r"|(?:[\d'\")\]}>]|None|True|False) (?:[!=]=|not (?:found in|less|greater|an instance)|is not|unexpectedly found) "
)
_ATTRIBUTE = lazy(r"The values for attribute '([\w()]{1,40})' do not match")
_EXAMPLE = lazy(
    r"(?:^| )(?:Falsifying (?:explicit )?example:|Failing (?:test case|explicit example):|To execute this test,) "
)
_OPERATOR = lazy(r" [!=]= ")
_DIFF = lazy(
    r" (?:- |\+ (?!where |and )|At index \d|(?:Left|Right) contains |Differing items:|Omitting \d|Extra items in "
    r"|First differing |Full diff:|Use -v )"
)
_OWN_MESSAGE = lazy(r""", \(? ?f?(?:"[^"]*"|'[^']*')(?: ?%.*|\.format.*| \))?$|, \($""")


@lru_cache(RECALLED)
def exception_evidence(trace: Trace, others: str = "") -> Evidence:
    """`others` is the squeezed text of further failures in the same test, which the digest also covers."""
    name = (trace.error or "").rpartition(".")[2]
    flat = after(trace.message or "", 0, DIGEST_LENGTH)
    lead = "" if not name or flat.startswith("assert ") else f"{name}: " if flat else name
    if reason := inner_reason(flat):
        cause = exception_evidence(trace._replace(message=reason), others)
        return Evidence(cause.symptom, lambda: f"{cause.message()}\n\n{trace.message}")
    if inner := quoted_trace(flat):
        cause = exception_evidence(inner._replace(error=inner.error or trace.error), others)
        # TensorFlow's own frames would fill the message, and leave no room for the reason after them.
        brief = AUTOGRAPH in flat or GRAPH_NODE in flat
        return cause if brief else Evidence(cause.symptom, lambda: lead + (trace.message or ""))
    frame = trace.frames[0] if trace.frames else None
    kind = "assertion" if name == "AssertionError" else "exception"
    title, reason = _title(name, flat, frame)
    # A line such as `assert got == want` means something else in every file.
    file = base_name(frame.file or "") if frame and reason is _SAME_LINE else ""
    found = symptom(kind, title, reason, lead + flat[:_WORDING] or title, digest(flat + others), file)
    return Evidence(found, lambda: lead + (trace.message or "") or title)


def _title(name: str, flat: str, frame: Frame | None) -> tuple[str, str]:
    if name in _NAMING and (missing := _MISSING().search(flat, 0, _WORDING)):
        return f"{name or 'Fixture not found'}: {missing[missing.lastindex or 0]}", "They miss the same name."
    if attribute := _ATTRIBUTE().match(flat):
        return f"Tensors differ in {attribute[1]}", "torch.testing found that the same attribute differs."
    if "defined at" in flat[:_WORDING] and (node := _GRAPH_NODE().search(flat)):
        flat = flat[node.end() :]
    if flat.startswith("[ONNX") and (status := _ONNX_STATUS().match(flat)):
        flat = f"{status[1]}: " * bool(status[1]) + flat[status.end() :]
    wording = template(_PREAMBLE().sub("", _without_examples(name, flat[:_WORDING])))
    if name == "KeyError" and wording.startswith(MASK):
        wording = ""
    says_little = word_count(wording) < 1
    code = frame.code if frame else None
    if name == "AssertionError" and code and _CHECKING().match(code) and (says_little or _is_comparison(code, flat)):
        check = _OWN_MESSAGE().sub("", code[:_LONGEST_CODE]) if code.startswith("assert ") else code[:_LONGEST_CODE]
        return without_numbers(check.removeprefix("self.")), _SAME_LINE
    if says_little and frame:
        function = frame.function or "<"
        place = base_name(frame.file or "") if function.startswith(("<", "test")) else function
        return f"{name or 'Traceback'} in {place}", "The same class of exception was raised in the same place."
    title = f"{name}: {wording}" if name and not says_little else name or wording or "Traceback"
    return title, "The same class of exception has the same wording, apart from values, paths and quoted names."


def _without_examples(name: str, flat: str) -> str:
    """Drop what differs from test to test after a message: the notes of Hypothesis and PyTorch, and a diff."""
    flat = _EXAMPLE().split(flat, 1)[0]
    operator = _OPERATOR().search(flat) if name == "AssertionError" else None
    diff = operator and _DIFF().search(flat, operator.end())
    return flat[: diff.start()] if diff else flat


def _is_comparison(code: str, flat: str) -> bool:
    return code.startswith("assert ") or bool(_COMPARED().search(flat, 0, _WORDING))

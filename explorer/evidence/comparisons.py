"""Pairs of values that are not arrays: EXPECT_EQ, assertEqual, `assert a == b`, CHECK_EQ, FileCheck and doctest."""

from collections.abc import Iterator
from itertools import islice

from explorer.evidence.accuracy import accuracy_comparisons
from explorer.evidence.assertions import assertions
from explorer.evidence.filecheck import filecheck_comparisons
from explorer.evidence.messages import abridged
from explorer.evidence.traces import read_traces
from explorer.evidence.wording import after, before, squeeze
from explorer.model.evidence import Comparison, Trace
from explorer.patterns import lazy

MOST_COMPARISONS = 50
LONGEST_VALUES = 20_000

_TOKEN = lazy(r"""(?<!\w)[bru]?(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|[(\[{]|[)\]}]|<(?=\w)|(?<=[\w'")])>| """)
_EQUALITY = "Expected equality of these values:"
_WHICH = " Which is: "
_OPERATORS = frozenset(("+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "&&", "||", "==", "!=", "<", ">", "?", ":"))
_BYTES = lazy(r"\d+-byte object <[^>]*>")
_MATCHER = lazy(
    r"Value of: (.+?) Expected: (?:is equal to )?(.+?) Actual: (.+?)(?: \(of type .*|, wh(?:ose|ich|ere) .*)?$"
)
_ORDER = lazy(r"Expected: \((.+?)\) (?:[<>]=?|!=) \((.+?)\), actual: (.+?) vs (.+)")
_CHECK = lazy(r"Check failed: (.{1,300}?) (?:[=!<>]=|[<>]) (.{1,2300}?) vs\.? (.{1,2000}?)\)(?= |$)")
_DIFFER = lazy(r"^\w+ differ: ")
_ASSERT = lazy(r"(?:^| )assert ")
_EXPLANATION = lazy(
    r" (?:First differing|First list|Second list|At index|Omitting|Differing items|Use -v|\+ where|Diff is)"
)
_DOCTEST = lazy(r" ((?:Expected|Got)(?::| nothing))")
_CLOSE = lazy(
    r"\+ where False = <(?:function|built-in method) (allclose|array_equal|equal) (?:of type object )?at 0x\w+>\("
)
_CALL = lazy(r"assert\w*Equals?\((.*)\)$")


def read_comparisons(text: str) -> list[Comparison]:
    return list(islice(_comparisons(abridged(text)), MOST_COMPARISONS))


def _comparisons(text: str) -> Iterator[Comparison]:
    yield from filecheck_comparisons(text)
    yield from accuracy_comparisons(text)
    if (end := text.find(": DocTestFailure")) >= 0 and (example := _doctest(before(text, end, LONGEST_VALUES))):
        yield example
    for each in assertions(text):
        if found := _googletest(after(text, each.start, LONGEST_VALUES, each.end)):
            yield found
    for trace in read_traces(text):
        flat = after(trace.message or "", 0, LONGEST_VALUES)
        if check := _check(flat):
            yield check
        elif trace.error == "AssertionError" and (found := _python(trace, flat)):
            yield found


def _check(flat: str) -> Comparison | None:
    """Read `a == b (1 vs. 2)`. The values begin at the bracket that is still open at `vs.`."""
    if not (found := _CHECK().search(flat)):
        return None
    opened = _words(found[2])[-1]
    cut = len(found[2]) - len(opened) - 1 if opened.startswith("(") else found[2].find(" (")
    return Comparison("check", found[1], found[2][:cut], found[2][cut + 2 :], found[3]) if cut > 0 else None


def _words(flat: str) -> list[str]:
    """Split at the spaces outside quotes and brackets."""
    words, depth, start = [], 0, 0
    for token in _TOKEN().finditer(flat):
        if token[0] in "([{<":
            depth += 1
        elif token[0] in ")]}>":
            depth = max(0, depth - 1)
        elif token[0] == " " and not depth:
            words.append(flat[start : token.start()])
            start = token.end()
    return [*words, flat[start:]]


def _value(flat: str) -> tuple[str, str]:
    """Split off one printed value or expression. Nothing but its syntax says where it ends."""
    if raw := _BYTES().match(flat):
        return raw[0], flat[raw.end() + 1 :]
    words, count = _words(flat), 1
    while count + 1 < len(words) and words[count] in _OPERATORS:
        count += 2
    # A character is printed with its code, as in 'a' (97, 0x61).
    count += count < len(words) and words[0].startswith("'") and words[count].startswith("(")
    return " ".join(words[:count]), " ".join(words[count:])


def _googletest(flat: str) -> Comparison | None:
    if order := _ORDER().match(flat):
        return Comparison("googletest", order[1], order[2], order[3], _value(order[4])[0])
    if flat.startswith("Value of: ") and " Actual: false" not in flat and (matcher := _MATCHER().match(flat)):
        # Pointwise is a mismatch, which has a view of its own.
        pointwise = "the value pair" in flat
        return None if pointwise else Comparison("googletest", matcher[1], "expected", matcher[3], matcher[2])
    if not flat.startswith(_EQUALITY):
        return None
    rest, sides = flat[len(_EQUALITY) + 1 :], []
    for last in (False, True):
        label, following = _value(rest)
        # The first side is a literal when one expression is not followed by its value.
        if _WHICH in rest and (last or rest.count(_WHICH) > 1 or f" {following}".startswith(_WHICH)):
            label, _, following = rest.partition(_WHICH)
            value, following = _value(following)
        else:
            value = label
        sides.append((label, value))
        rest = following
    (lhs_label, lhs), (rhs_label, rhs) = sides
    return Comparison("googletest", lhs_label, rhs_label, lhs, rhs) if lhs and rhs else None


def _doctest(flat: str) -> Comparison | None:
    """Read pytest's report of an example, up to the place that ends it."""
    _, prompt, example = flat.rpartition(" ")[0].rpartition(" >>> ")
    parts = _DOCTEST().split(example)
    if not prompt or len(parts) != 5 or not parts[1].startswith("Expected") or not parts[3].startswith("Got"):
        return None
    return Comparison("doctest", parts[0], "expected", parts[4].strip(), parts[2].strip())


def _python(trace: Trace, flat: str) -> Comparison | None:
    code = (trace.frames[0].code if trace.frames else None) or ""
    if called := _CLOSE().search(flat):
        return _closeness(called[1], flat[called.end() :], code)
    if rewritten := _ASSERT().search(flat):
        values = _operands(flat[rewritten.end() :], "==")
        if not values or "approx(" in code + values[1] or " ± " in flat:
            return None
        labels = _split(_split(code.removeprefix("assert "), ",")[0], "==")
        left, right = labels if code.startswith("assert ") and len(labels) == 2 else ("left", "right")
        return Comparison("pytest", left, right, *values)
    values = _operands(_DIFFER().sub("", flat), "!=")
    if not values or ", first diff: " in flat:  # pandas, whose sides are a mismatch
        return None
    call = _CALL().search(code)
    arguments = _split(call[1], ",") if call else []
    first, second = arguments[:2] if len(arguments) > 1 else ("first", "second")
    return Comparison("unittest", first, second, *values)


def _closeness(function: str, arguments: str, code: str) -> Comparison | None:
    """Read `assert np.allclose(a, b)`, which says only False. pytest prints the arguments on one line."""
    values = _split(_words(f"({arguments}".replace("\\n", ""))[0][1:-1], ",")
    names = _split(_words(code[code.find(f"{function}(") + len(function) :])[0][1:-1], ",") if function in code else []
    if len(values) < 2:
        return None
    return Comparison(function, *(names[:2] if len(names) > 1 else ("left", "right")), *map(squeeze, values[:2]))


def _split(flat: str, separator: str) -> list[str]:
    """Split after each word that ends in the separator, outside quotes and brackets."""
    parts: list[list[str]] = [[]]
    for word in _words(flat):
        parts[-1].append(word.removesuffix(separator))
        if word.endswith(separator):
            parts.append([])
    return [" ".join(part).strip() for part in parts]


def _operands(flat: str, operator: str) -> tuple[str, str] | None:
    """Read `VALUE == VALUE` from the start of a message."""
    words = _words(flat)
    if len(words) > 2 and words[1] == operator:
        return words[0], words[2]
    # A value that was shortened may leave a bracket or a quote open.
    lhs, found, rest = flat.partition(f" {operator} ")
    if found and ("..." in lhs or " chars]" in lhs) and not _EXPLANATION().search(lhs):
        return lhs, _words(_EXPLANATION().split(rest, 1)[0])[0]
    return None

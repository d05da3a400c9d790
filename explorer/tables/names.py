"""Reads the parameters that test runners write into test names."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from explorer.patterns import lazy

MAX_NAME_CHARS = 2000
"""A longer name is taken to have no parameters."""
MAX_PARAMETERS = 64
POSITIONAL = "param_"
"""Begins the key of a value that the name gives no key for, such as the 16 of `[16-float32]`."""

Value = str | int | float

_DTYPE = (
    r"(?:(?:bfloat|float|u?int|complex|q?u?int)\d{1,3}(?:_e\dm\d[a-z]{0,4})?|(?:bf|fp|[fsuic])(?:8|16|32|64|128)|bool)"
)
_NUMBER = lazy(r"-?(?:0|[1-9]\d{0,17})(\.\d{1,17})?([eE][-+]?\d{1,2})?")
_WHOLE_NUMBER = lazy(r"(?<=_)([0-9]+)(?![^_])")
_MAX_PATTERNS = 4096
_IS_DTYPE = lazy(_DTYPE)
# Lower-case words, then a value: numbers (`3_0_1_2`), a word that starts with a digit or a capital, a type or a device.
_PAIR = lazy(
    r"(?<![^_])((?:[a-z][a-z0-9]{0,40}_){0,8}?)"
    rf"(-?\d[^_]*(?:_\d+(?![^_]))*|[A-Z][^_]*|{_DTYPE}|true|false|cpu|cuda|xpu|mps)(?![^_])"
)
_UNITTEST = lazy(r"(\w+) \(([\w.]+)\)")
_KEY = lazy(r"[A-Za-z]\w{0,60}")
_TYPED = lazy(r"(.+)/(\d+)\.(\w+)")
_DEVICES = ("cpu", "cuda", "xpu", "mps")
_NOUNS = (
    "size",
    "format",
    "channels",
    "dim",
    "dims",
    "type",
    "dtype",
    "shape",
    "layout",
    "rate",
    "len",
    "length",
    "mode",
)
_QUALIFIERS = ("is", "has", "use", "num", "max", "min")
_CLOSERS = {"[": "]", "(": ")", "{": "}", "<": ">"}


class Name(NamedTuple):
    suite: str
    """The tests whose parameters can be compared: a class, or one function where the values have no keys."""
    case: str
    """What is left of the name without its suite and parameters."""
    parameters: dict[str, Value]


class Parsed(NamedTuple):
    suites: list[str]
    cases: list[str]
    parameters: dict[str, list[Value | None]]


def parse_names(names: Iterable[str]) -> Parsed:
    """Return the names' parts as columns. Keys after the first `MAX_PARAMETERS` stay in the names alone."""
    parsed = Parsed([], [], {})
    texts: dict[str, str] = {}
    for row, (suite, case, parameters) in enumerate(_parse_all(names)):
        parsed.suites.append(texts.setdefault(suite, suite))
        parsed.cases.append(texts.setdefault(case, case) if parameters else case)
        for key, value in parameters:
            column = parsed.parameters.get(key)
            if column is None:
                if len(parsed.parameters) >= MAX_PARAMETERS:
                    continue
                column = parsed.parameters[key] = []
            if len(column) < row:
                column.extend([None] * (row - len(column)))
            column.append(value)
    for column in parsed.parameters.values():
        column.extend([None] * (len(parsed.suites) - len(column)))
    return parsed


def _parse_all(names: Iterable[str]) -> Iterator[tuple[str, str, list[tuple[str, Value]]]]:
    """Parse names, at half the cost for those that differ from an earlier one only in their numbers."""
    split = _WHOLE_NUMBER().split
    patterns: dict[tuple[str, ...], Name | None] = {}
    for name in names:
        pieces = split(name)
        words, numbers = tuple(pieces[::2]), pieces[1::2]
        if len(numbers) > 1 and words not in patterns and len(patterns) < _MAX_PATTERNS:
            patterns[words] = _pattern(words)
        if (pattern := patterns.get(words)) and len(name) <= MAX_NAME_CHARS:
            yield pattern.suite, pattern.case, list(zip(pattern.parameters, map(value_of, numbers), strict=True))
        else:
            suite, case, parameters = parse_name(name)
            yield suite, case, list(parameters.items())


def _pattern(words: tuple[str, ...]) -> Name | None:
    """Parse the words with stand-ins for their numbers. It is a pattern when the parameters are just those."""
    stand_ins = list(range(7_000_000, 7_000_000 + len(words) - 1))
    name = parse_name("".join(f"{word}{number}" for word, number in zip(words, [*stand_ins, ""], strict=True)))
    return name if list(name.parameters.values()) == stand_ins and "700000" not in name.suite + name.case else None


def parse_name(name: str) -> Name:
    if len(name) > MAX_NAME_CHARS:
        return Name("", name, {})
    owner = ""
    if " (" in name and (match := _UNITTEST().match(name)) and not match[2].isdigit():
        owner, name = match[2].removesuffix("." + match[1]), match[1] + name[match.end() :]
    stem, listed = _bracketed(name)
    suite, case, tail = _split(stem)
    suite = owner or suite
    if tail:
        found = _keyed(tail) if "=" in tail else _worded(tail, labelled=True)[1]
        found = found or _positional(_pieces(tail, "_"))
    elif "=" in case:
        case, found = _keyed_case(case)
    else:
        case, found = _worded(case, labelled=False)
    found |= listed
    if found and any(key.startswith(POSITIONAL) for key in found):
        # The first value of one function has nothing to do with the first of another.
        case = case.rstrip("0123456789") if listed and name.endswith(")") else case
        suite, case = f"{suite}{'::' if '::' in stem else '.'}{case}" if suite else case, ""
    return Name(suite, case, found)


def _bracketed(name: str) -> tuple[str, dict[str, Value]]:
    """Split off pytest's `[16-float32]`, or the ` (2, 'float32')` of absltest and of subtests."""
    for opener, closer, separator in (("[", "]", "-"), ("(", ")", ",")):
        stem, found, inside = name.partition(opener)
        if found and stem and name.endswith(closer) and "=" not in stem and "(" not in stem:
            pieces = _pieces(inside[:-1], separator)
            if len(pieces) == 1 and inside.count("=") > 1:
                return stem.rstrip(), _keyed(inside[:-1])
            return stem.rstrip(), _positional(pieces)
    return name, {}


def _split(stem: str) -> tuple[str, str, str]:
    """Return the suite, the test, and the label that GoogleTest writes after the last `/`."""
    if "::" in stem:
        suite, _, case = stem.rpartition("::")
        return suite.strip(), case.strip(), ""
    slash = stem.find("/", stem.find(".") + 1)
    head = stem[:slash] if slash > 0 else ""
    if "." in head and "=" not in head and "/" not in stem[slash + 1 :]:
        suite, _, case = head.rpartition(".")
        return suite, case, stem[slash + 1 :]
    if match := _TYPED().fullmatch(stem):
        return match[1], match[3], f"type={match[2]}"
    plain = re.split(r"[=\[(]", stem, maxsplit=1)[0]
    cut = max(plain.rfind("@"), plain.rfind("/"), plain.rfind("."))
    while cut > 0 and plain[cut - 1 : cut + 2].replace(".", "").isdigit():
        cut = plain.rfind(".", 0, cut)
    return stem[: max(cut, 0)], stem[cut + 1 :], ""


def _worded(text: str, *, labelled: bool) -> tuple[str, dict[str, Value]]:
    """Read `input_size_112_stride_2`. Unless the text is all label, the test's own name comes first."""
    pairs = _PAIR().findall(text)
    found: dict[str, Value] = {}
    case = None
    for words, value in pairs:
        key = words[:-1]
        if value in _DEVICES and not key.endswith("device"):
            key = "device"
        elif value[0] > "Z" and not (key.endswith("type") or (labelled and key)) and _IS_DTYPE().fullmatch(value):
            key = "dtype"
        elif not key or (not labelled and (key == "test" or value[1:] in ("d", "D"))):
            continue
        elif not labelled and not found and text.startswith(words) and words.startswith("test"):
            last = key.split("_")[1:] or [key]
            key = "_".join(last[-2:] if _is_one_key(last) else last[-1:])
        if case is None and not labelled:
            case = text[: text.find(words + value) + len(words)].removesuffix(key + "_").rstrip("_")
        found[key if key not in found else f"{key}_{len(found) + 1}"] = value_of(value)
    if found and not text.endswith(pairs[-1][1]):
        key, _, value = text.rpartition(pairs[-1][1] + "_")[2].rpartition("_")
        if key and labelled:
            found.setdefault(key, value)
    return case or text, found


def _is_one_key(words: list[str]) -> bool:
    """Say whether the last two words of a test's name read as one key, as `input_size` and `is_signed` do."""
    return words[-1] in _NOUNS or "".join(words[-2:-1]) in _QUALIFIERS


def _keyed_case(text: str) -> tuple[str, dict[str, Value]]:
    """Read JAX's `testDot_lhs_shape=f32[2,3]_axis=1`."""
    words = re.split(r"[_ -]", text.partition("=")[0])
    own = len(words) - (2 if len(words) > 2 + (words[0] == "test") and _is_one_key(words) else 1)
    start = len("_".join(words[:own]))
    return text[:start] or text, _keyed(text[start:].lstrip("_ -"))


def _keyed(text: str) -> dict[str, Value]:
    first, *rest = _pieces(text, "=")
    found: dict[str, Value] = {}
    key = first
    for number, piece in enumerate(rest, 1):
        value, following = piece, ""
        if number < len(rest):
            for separator in ",; -_":
                parts = _pieces(piece, separator)
                if len(parts) > 1 and _KEY().fullmatch(parts[-1].strip()):
                    # Between underscores, the next key is taken to start at the first word after the value's first.
                    words = (at for at in range(1, len(parts)) if _KEY().fullmatch(separator.join(parts[at:]).strip()))
                    cut = next(words)
                    value, following = separator.join(parts[:cut]), separator.join(parts[cut:])
                    break
        if _KEY().fullmatch(key := key.strip()):
            found[key] = value_of(value)
        key = following
    return found


def listed_values(text: str, separator: str) -> dict[str, Value]:
    return _positional(_pieces(text, separator))


def _positional(pieces: list[str]) -> dict[str, Value]:
    found = {}
    for number, piece in enumerate(pieces, 1):
        key, equals, value = piece.strip().partition("=")
        if equals and _KEY().fullmatch(key):
            found[key] = value_of(value)
        elif piece.strip():
            found[f"{POSITIONAL}{number}"] = value_of(piece)
    return found


def _pieces(text: str, separator: str) -> list[str]:
    """Split outside brackets and quotes. A minus sign, or a dash between spaces, is no separator."""
    pieces, start = [], 0
    closers: list[str] = []
    for at, char in enumerate(text):
        if closers and char == closers[-1]:
            closers.pop()
        elif closers and closers[-1] in "'\"":
            continue
        elif char in _CLOSERS or char in "'\"":
            if (closer := _CLOSERS.get(char, char)) in text[at + 1 :]:
                closers.append(closer)
        elif char == separator and not closers:
            before = text[start:at]
            exponent = before[-1:] in ("e", "E") and before[:-1].lstrip("-").replace(".", "").isdigit()
            if separator != "-" or not (before[-1:] in ("", " ", "=") or exponent):
                pieces.append(before)
                start = at + 1
    return [*pieces, text[start:]]


@lru_cache(4096)
def value_of(text: str) -> Value:
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text[1:-1]
    if match := _NUMBER().fullmatch(text):
        return float(text) if match[1] or match[2] else int(text)
    return text

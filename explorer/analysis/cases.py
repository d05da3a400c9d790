"""Gives the parameters of a test's cases their real names. A name that one report gives holds for its siblings too."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from explorer.analysis.conditions import is_numbered
from explorer.analysis.hyphens import hyphenated, protected, restored
from explorer.analysis.subjects import NUMBERED_TAIL, TYPE_NUMBER
from explorer.evidence.arguments import GET_PARAM, TYPE_PARAM
from explorer.model.problems import Value
from explorer.patterns import lazy
from explorer.tables.names import MAX_NAME_CHARS, POSITIONAL, listed_values, parse_name, value_of

_NUMBERED = lazy(r"([A-Za-z][A-Za-z_]{0,40}?)_?(\d{1,18})")
_RUN_TOGETHER = lazy(r"(?:[A-Za-z]{1,20}\d{1,18}(?:_|x(?=[A-Z]))?){1,12}")
_TYPES = lazy(r"(?i)b?float|u?int|complex|bf|fp|[fsui]|sm|avx|sse")
_MODULES = lazy(r"^(?:torch|np|numpy|jnp|tf)\.(?=\w+$)|^<class '(?:\w+\.)*(?=\w+'>$)|'>$|^dtype\('(?=\w+'\)$)|'\)$")
_FIELD = lazy(r"\b([A-Za-z_]\w{0,40}) ?[=:] ?")
_TYPE = "type"
"""The parameter of a typed test."""
_TYPE_BITS = (8, 16, 32, 64, 128)

Values = dict[str, Value]


def _printed_value(text: str) -> Value:
    """Read `torch.float16` and `<class 'numpy.float16'>` as float16."""
    is_wrapped = text.startswith(("<class", "dtype(")) or not text.endswith(("'>", "')"))
    return value_of(_MODULES().sub("", text) if is_wrapped else text)


def _printed(arguments: str) -> Values:
    pairs = (line.partition("=") for line in arguments.splitlines())
    return {name: _printed_value(value) for name, _, value in pairs}


def _get_param(text: str) -> Values:
    """Read a tuple by position, and what a struct's own printer wrote by its field names."""
    inside = text[1:-1] if text[:1] in "({" and text[-1:] in ")}" else text
    _, *fields = _FIELD().split(inside)
    if fields and '"' not in inside[:1]:
        return {name: value_of(value.strip(" ,;})")) for name, value in zip(fields[::2], fields[1::2], strict=True)}
    return listed_values(inside, ",")


@lru_cache(1024)
def in_name(test: str) -> Values:
    """GoogleTest's `/3` only numbers a case or a type, and `/M4_N31` gives names."""
    label = test.rpartition("/")[2] if "/" in test and not test.endswith(("]", ")")) and "::" not in test else ""
    if label.isdigit():
        return {}
    if _RUN_TOGETHER().fullmatch(label):
        pairs = _NUMBERED().findall(label.replace("_", " "))
        if not any(_is_type(name, number) and (len(name) > 1 or len(pairs) == 1) for name, number in pairs):
            return {name[1:] if name[0] == "x" and name[1:2].isupper() else name: int(n) for name, n in pairs}
    parameters = parse_name(test).parameters
    if (typed := TYPE_NUMBER().search(test)) and parameters == {_TYPE: int(typed[1][:18])}:
        return {_TYPE: _TYPE + typed[1]}
    if not parameters and (tail := NUMBERED_TAIL().search(test[:MAX_NAME_CHARS])):
        return {name: int(number) for name, number in _NUMBERED().findall(tail[0].replace("_", " "))}
    return parameters


def _in_id(test: str, words: Sequence[str]) -> Values:
    pieces = in_name(protected(test, words) if words else test)
    return {key: restored(piece) for key, piece in pieces.items()} if words else pieces


def _is_type(name: str, number: str) -> bool:
    return bool(_TYPES().fullmatch(name)) and int(number) in _TYPE_BITS


def _stands_for(piece: Value, name: str, value: Value) -> bool:
    """Say whether a piece of an id is a value, or pytest's `dtype2` for one that it cannot spell, or `n16`."""
    if piece == value or str(piece) == str(value):
        return True
    numbered = _NUMBERED().fullmatch(str(piece))
    return bool(numbered and numbered[1] == name) or is_numbered(name, piece)


def _names_of_positions(ids: Sequence[Values], reports: Sequence[Values]) -> dict[str, str]:
    """Match each position with the one argument that has its value in every report."""
    choices: dict[str, list[str]] = {}
    for pieces, printed in zip(ids, reports, strict=True):
        for key, piece in pieces.items():
            if key.startswith(POSITIONAL):
                known = choices.get(key, printed)
                choices[key] = [name for name in known if name in printed and _stands_for(piece, name, printed[name])]
    names: dict[str, str] = {}
    # Arguments that are equal in every report can only be told apart by their order, which is mostly that of the id.
    for key in sorted(choices, key=lambda key: len(choices[key])):
        if name := next((name for name in choices[key] if name not in names.values()), None):
            names[key] = name
    return names


def _self_named(pieces: set[Value]) -> tuple[str, dict[Value, Value]] | None:
    """Return the name in a position that always holds such as `n16`, and the numbers, unless those only count."""
    found = [_NUMBERED().fullmatch(str(piece)) for piece in pieces]
    matches = [match for match in found if match]
    if len(matches) < len(found) or len({match[1] for match in matches}) != 1:
        return None
    if all(_is_type(match[1], match[2]) for match in matches) and matches[0][1] not in ("s", "i"):
        return None
    counts = {int(match[2]) for match in matches} == set(range(len(matches)))
    return matches[0][1], {} if counts else {match[0]: int(match[2]) for match in matches}


class Naming(NamedTuple):
    """How the ids of one test function are read."""

    names: dict[str, str]
    """By position."""
    meanings: dict[str, dict[Value, Value]]
    """By position, the values that pieces such as `dtype2` stand for."""
    words: Sequence[str] = ()
    """Values with hyphens in them."""
    ends_in_value: bool = False
    """GoogleTest's `/256` is the parameter itself, and not the number of a case."""

    def parameters(self, test: str, arguments: str) -> Values:
        """`arguments` are those that the test's report printed, if it has one."""
        if self.ends_in_value:
            return listed_values(test.rpartition("/")[2], ",")
        pieces = _in_id(test, self.words).items()
        values = {self.names.get(key, key): self.meanings.get(key, {}).get(piece, piece) for key, piece in pieces}
        if arguments.startswith(GET_PARAM):
            return values or _get_param(arguments.partition("=")[2])
        if arguments.startswith(TYPE_PARAM):
            return values
        if arguments and any(key.startswith(POSITIONAL) for key in values):  # an id such as `ragged` hides its values
            values |= {name: value for name, value in _printed(arguments).items() if name not in values}
        return values


def naming_of(arguments: Mapping[str, str], others: Iterable[str]) -> Naming:
    """Learn from what the reports of a function's failing tests printed, and from the names of its other tests."""
    reports = {test: _printed(printed) for test, printed in sorted(arguments.items()) if printed}
    tests = [*arguments, *others]
    if reports and all(printed == f"{GET_PARAM}={test.rpartition('/')[2]}" for test, printed in arguments.items()):
        labels = {test.rpartition("/")[2] for test in tests}
        return Naming({}, {}, ends_in_value=not labels.issuperset(("0", "1")))
    types = {in_name(test).get(_TYPE, ""): said[TYPE_PARAM] for test, said in reports.items() if TYPE_PARAM in said}
    if types or not any(key.startswith(POSITIONAL) for test in arguments for key in in_name(test)):
        return Naming({}, {_TYPE: types})
    words = hyphenated(tests, {value for said in reports.values() for value in said.values()})
    ids = {test: _in_id(test, words) for test in tests}
    names = _names_of_positions([ids[test] for test in reports], list(reports.values()))
    meanings: dict[str, dict[Value, Value]] = {}
    for key in sorted({key for pieces in ids.values() for key in pieces if key.startswith(POSITIONAL)}):
        own = _self_named({pieces[key] for pieces in ids.values() if key in pieces})
        if key in names:
            said = {ids[test][key]: printed[names[key]] for test, printed in reports.items() if key in ids[test]}
            spelled = own[1] if own and all(own[1].get(piece) == value for piece, value in said.items()) else {}
            meanings[key] = spelled | {piece: value for piece, value in said.items() if piece != value}
        elif own and own[0] not in names.values():
            names[key], meanings[key] = own
    return Naming(names, meanings, words)

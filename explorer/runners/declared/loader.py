"""Makes a runner's record from a TOML file. A mistake is reported with the file and the key."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import tomli

from explorer.errors import ExploreError
from explorer.model.runs import TEST_STATUSES
from explorer.runners.declared.commands import command_of, context_before, rerun
from explorer.runners.declared.grammar import KINDS, Command, Grammar, Rule
from explorer.runners.declared.lines import reader_of
from explorer.runners.declared.messages import explain
from explorer.runners.declared.templates import ANCHOR, COUNTS, anchors, parse
from explorer.scan.markers import LONGEST_MARKER, MOST_MARKERS
from explorer.scan.runner import Runner
from explorer.scan.scopes import Level

FORMAT = 1
T = TypeVar("T")
_STATUSES = tuple(status for status in TEST_STATUSES if status != "running")
_FLAGS = (
    "indented",
    "reason_last",
    "echoes",
    "quotes",
    "nests",
    "may_stop",
    "names_passes",
    "reports_decide",
    "strict",
    "shares_reports",
)
_KEYS = (
    "format",
    "name",
    "announce",
    "status",
    "counts",
    "reason",
    "context",
    "rerun",
    "sample",
    "separator",
    "after_names",
    *KINDS,
    *_FLAGS,
)
_LINE_FLAGS = ("flush", "retry", "output_before")
_TYPES = {str: "text in quotes", bool: "true or false", list: "a list", dict: "a table"}
_NEEDS = {"start": "name", "report": "name", "reason": "message", "context": "context"}
_HERE = r"\{\w+:here\}"
_SHORTEST_ANNOUNCEMENT, _MOST_ANNOUNCEMENTS = 3, 8


class _MistakeError(Exception):
    pass


@contextmanager
def _under(key: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise _MistakeError(f"{key}: {error}") from None


def load(data: bytes, file: str, *, check_samples: bool) -> Runner:
    try:
        table = tomli.loads(data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"))
        runner = _runner(_grammar(table))
        for key, sample in _each(table, "sample") if check_samples else ():
            from explorer.runners.declared.samples import check_sample

            with _under(key):
                _known(_typed(sample, dict), ("text", *_STATUSES))
                wanted = {status: _texts(names) for status, names in sample.items() if status != "text"}
                check_sample(runner, _typed(sample.get("text"), str, "text"), wanted)
    except (_MistakeError, ValueError, RecursionError) as error:
        raise ExploreError(f"{file}: {error}") from None
    return runner


def _runner(grammar: Grammar) -> Runner:
    uses_context = any("{context" in word for command in grammar.rerun for word in command.words)
    return Runner(
        grammar.name,
        Level.ENTRY if grammar.nests else Level.CASES,
        announce=reader_of(grammar).announce,
        explain=partial(explain, grammar),
        rerun=partial(rerun, grammar),
        context_before=partial(context_before, grammar) if uses_context else None,
    )


def _typed(value: object, kind: type[T], what: str = "it") -> T:
    if not isinstance(value, kind):
        raise ValueError(f"{what} {'is missing; it is' if value is None else 'must be'} {_TYPES[kind]}")
    return value


def _texts(value: object) -> list[str]:
    return [_typed(each, str, "each item") for each in ([value] if isinstance(value, str) else _typed(value, list))]


def _one_of(value: object, allowed: tuple[str, ...]) -> str:
    if value not in allowed:
        raise ValueError(f"{value!r} is not one of {', '.join(filter(None, allowed))}")
    return str(value)


def _known(table: dict[str, Any], keys: tuple[str, ...]) -> None:
    for key in table:
        if key not in keys:
            raise ValueError(f"{key}: no such key; there are {', '.join(keys)}")


def _each(table: dict[str, Any], key: str) -> list[tuple[str, Any]]:
    """Return the items of a key that may hold one or a list, each with the words that point to it."""
    value = table.get(key, [])
    return [(f"{key} {at}", each) for at, each in enumerate(value, 1)] if isinstance(value, list) else [(key, value)]


def _words(table: dict[str, Any], key: str, meanings: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    with _under(key):
        words = _typed(table.get(key, {}), dict)
        if len(words) > MOST_MARKERS or not all(0 < len(word.strip().encode()) <= LONGEST_MARKER for word in words):
            raise ValueError(f"it has at most {MOST_MARKERS} words, each of 1 to {LONGEST_MARKER} bytes")
        return tuple((word, _one_of(meaning, meanings)) for word, meaning in words.items())


def _grammar(table: dict[str, Any]) -> Grammar:
    with _under("format"):
        if table.get("format") != FORMAT:
            raise ValueError(f"this version of explore reads `format = {FORMAT}`")
    _known(table, _KEYS)
    with _under("name"):
        if not re.fullmatch(r"[A-Za-z][\w.+-]{0,39}", name := _typed(table.get("name"), str)):
            raise ValueError("it is one word, such as `cargo`")
    with _under("announce"):
        announce = _texts(table.get("announce"))
        sizes = [len(literal.encode()) if literal.strip() else 0 for literal in announce]
        if (
            not 0 < len(sizes) <= _MOST_ANNOUNCEMENTS
            or min(sizes) < _SHORTEST_ANNOUNCEMENT
            or max(sizes) > LONGEST_MARKER
        ):
            raise ValueError(
                f"it has 1 to {_MOST_ANNOUNCEMENTS} texts of {_SHORTEST_ANNOUNCEMENT} to {LONGEST_MARKER} bytes"
            )
    statuses, rules, settings = _words(table, "status", _STATUSES), [], {}
    for kind in (*KINDS, "reason", "context"):
        for key, given in _each(table, kind):
            with _under(key):
                rules.append(_rule(kind, given, announce if kind in KINDS else [], [word for word, _ in statuses]))
    if len(rules) > MOST_MARKERS or not {"result", "report", "start"}.intersection(rule.kind for rule in rules):
        raise ValueError(f"result: a runner has a `result`, `report` or `start` line, and at most {MOST_MARKERS} lines")
    if "sample" not in table:
        raise ValueError('sample: it is missing; give one such as { text = "…", failed = ["…"] }')
    for key, default in {**dict.fromkeys(_FLAGS, False), "separator": " " if table.get("indented") else ""}.items():
        with _under(key):
            settings[key] = _typed(table.get(key, default), type(default))
    with _under("after_names"):
        after_names = tuple(filter(str.strip, _texts(table.get("after_names", []))))
    return Grammar(
        name,
        tuple(literal.encode() for literal in announce),
        tuple(rule for rule in rules if rule.kind in KINDS),
        tuple(rule for rule in rules if rule.kind == "reason"),
        tuple(rule for rule in rules if rule.kind == "context"),
        statuses,
        _words(table, "counts", COUNTS),
        tuple(_commands(table)),
        after_names,
        **settings,  # type: ignore[arg-type]
    )


def _rule(kind: str, given: object, announce: list[str], words: list[str]) -> Rule:
    options = {"line": given} if isinstance(given, str) else given
    if not isinstance(options, dict):
        raise ValueError("it must be a template in quotes, or a table with a `line`")
    _known(options, ("line", "marker", "status", "only", *_LINE_FLAGS))
    template = _typed(options.get("line"), str, "line")
    marker = _typed(options.get("marker", ""), str, "marker").lstrip()
    announced = "" if kind in ("ignore", "stop") else _announcing_part(template, announce, words)
    marker = announced or marker
    place = re.search(f"(?:{_HERE})*".join(map(re.escape, marker)), template)
    if not place or len(marker.encode()) > LONGEST_MARKER:
        raise ValueError(f"its marker must be a part of its line, of at most {LONGEST_MARKER} bytes")
    pieces = parse(f"{template[: place.start()]}{ANCHOR}{template[place.start() :]}" if marker else template)
    fields = {piece.value for piece in pieces if piece.kind in ("free", "fixed")}
    status = _one_of(options.get("status", ""), ("", *_STATUSES))
    if kind in _NEEDS and _NEEDS[kind] not in fields:
        raise ValueError(f"its line needs {{{_NEEDS[kind]}}}")
    if ("status" in fields and not words) or (kind == "result" and not status and "status" not in fields):
        raise ValueError("it needs {status} in its line and a `status` table, or a `status` of its own")
    found = {at: words if pieces[at].kind == "fixed" else [pieces[at].value] for at in anchors(pieces)}
    chosen = [at for at in found if pieces[at].extent == ANCHOR] if marker else list(found)
    anchor = max(chosen, key=lambda at: min(len(literal.encode()) for literal in found[at]), default=-1)
    literals = [] if anchor < 0 else [marker] if marker and pieces[anchor].kind == "text" else found[anchor]
    if not literals or min(len(literal.encode()) for literal in literals) < 2:
        raise ValueError(
            "it needs two characters in a row to search for, outside any optional part and before {counts}"
        )
    flush, retry, output_before = (_typed(options.get(flag, False), bool, flag) for flag in _LINE_FLAGS)
    markers = tuple(literal.encode()[:LONGEST_MARKER] for literal in literals)
    only = _one_of(options.get("only", ""), ("", "running", "closing"))
    return Rule(kind, pieces, anchor, markers, status, only, flush, retry, output_before, bool(announced))


def _announcing_part(template: str, announce: list[str], words: list[str]) -> str:
    """Return the part of a template that one of the announcing texts shows, by which the line may then open a run."""
    plain = re.sub(_HERE, "", template)
    literal_text = re.sub(r"\s+", " ", " " + re.sub(r"\{\w+(?::\w+)?\}", "\0", plain.strip("^$")) + " ")
    for literal in announce:
        if re.sub(r"\s+", " ", literal) in literal_text and literal.strip() in plain:
            return literal.strip()
        if literal.split()[0] in words and "{status}" in template:
            return "{status}"
    return ""


def _commands(table: dict[str, Any]) -> Iterator[Command]:
    given = table.get("rerun", [])
    several = isinstance(given, list) and all(isinstance(each, dict) for each in given)
    for key, each in _each(table, "rerun") if several else [("rerun", {"command": given})]:
        with _under(key):
            _known(each, ("name", "command"))
            words = _texts(_typed(each.get("command"), list, "the command"))
            yield command_of(_typed(each.get("name", ""), str, "name"), words)

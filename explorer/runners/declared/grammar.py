"""A runner's declaration once it is checked, and the matching of its lines around a marker."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from explorer.runners.declared.templates import REACH, Options, Piece, beginnings, pattern_of, with_guessed_end

KINDS = ("ignore", "end", "closing", "totals", "begin", "group", "stop", "fault", "report", "crash", "result", "start")
"""What a line can mean, in the order in which they are tried."""
_LONGEST_LINE, _FLAT_LINE = 2000, 200


class Rule(NamedTuple):
    kind: str
    pieces: tuple[Piece, ...]
    anchor: int
    """The piece that is searched for. What precedes it is matched backwards, so that the nearest beginning counts."""
    markers: tuple[bytes, ...]
    status: str = ""
    """What it means when it has no `{status}`."""
    only: str = ""
    """`running` or `closing`, if it counts in just that part of a run."""
    flush: bool = False
    retry: bool = False
    output_before: bool = False
    announces: bool = False


class Command(NamedTuple):
    name: str
    """A pattern that takes a test's name apart."""
    words: tuple[str, ...]


class Line(NamedTuple):
    rule: Rule
    start: int
    end: int
    fields: dict[str, tuple[int, int]]
    """A field that is given twice runs from the first to the last."""


@dataclass(frozen=True, repr=False)
class Grammar:
    """It holds only plain values, since a scope takes it along to other processes."""

    name: str
    announce: tuple[bytes, ...]
    rules: tuple[Rule, ...]
    reasons: tuple[Rule, ...]
    contexts: tuple[Rule, ...]
    """These two are not searched for in a scan, but only around a failure."""
    statuses: tuple[tuple[str, str], ...]
    counts: tuple[tuple[str, str], ...]
    rerun: tuple[Command, ...]
    after_names: tuple[str, ...]
    separator: str
    indented: bool
    reason_last: bool
    echoes: bool
    quotes: bool
    nests: bool
    may_stop: bool
    names_passes: bool
    reports_decide: bool
    strict: bool
    shares_reports: bool

    def __repr__(self) -> str:
        return self.name

    @cached_property
    def kinds(self) -> tuple[str, ...]:
        return tuple(sorted({rule.kind for rule in self.rules}))

    @cached_property
    def holds_failures(self) -> bool:
        """Say whether more may be said of a failure later: its report, or in the totals that it was expected."""
        return "report" in self.kinds or "xfailed" in dict(self.counts).values()

    def options(self, rule: Rule, *, flat: bool = False) -> Options:
        return Options(tuple(dict(self.statuses)), tuple(dict(self.counts)), rule.flush, flat)


class Matcher:
    """Compiles each of a grammar's patterns when it is first needed."""

    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self.statuses = {word.encode(): status for word, status in grammar.statuses}
        self._compiled: dict[tuple[int, bool], tuple[re.Pattern[bytes], list[re.Pattern[bytes]]]] = {}
        self._searched = [(marker, rule) for rule in grammar.rules for marker in rule.markers]

    def line_at(self, text: bytes, at: int, low: int, *, flat: bool, skip: str) -> Line | None:
        """Return the first rule's line that holds `at` and begins from `low` on. `skip` is the other part of a run."""
        stop = at + _FLAT_LINE if flat else text.find(b"\n", at, at + _LONGEST_LINE)
        stop = at + _LONGEST_LINE if stop < 0 else stop
        for marker, rule in self._searched:
            if (found := text.find(marker, at, stop + len(marker))) >= 0 and rule.only != skip:
                line = self.match(rule, text, found, flat=flat)
                if line and low <= line.start <= at:
                    return line
        return None

    def match(self, rule: Rule, text: bytes, at: int, *, flat: bool) -> Line | None:
        lead, rests = self._compiled.get((id(rule), flat)) or self._compile(rule, flat)
        before = lead.match(text[max(0, at - REACH) : at][::-1])
        rest = before and (rests[0].match(text, at) or (len(rests) > 1 and rests[1].match(text, at)))
        if not rest or not before:
            return None
        spans = [(group, at - before.end(group), at - before.start(group)) for group in _fields(before)]
        fields: dict[str, tuple[int, int]] = {}
        for group, start, end in (*spans[::-1], *((group, *rest.span(group)) for group in _fields(rest))):
            field = group.partition("_")[2]
            fields[field] = (fields[field][0] if field in fields else start, end)
        start = at - before.end()
        while text[start] in b" \t":
            start += 1
        return Line(rule, start, rest.end(), fields)

    def _compile(self, rule: Rule, flat: bool) -> tuple[re.Pattern[bytes], list[re.Pattern[bytes]]]:
        grammar, lead, rest = self.grammar, rule.pieces[: rule.anchor], rule.pieces[rule.anchor :]
        options = grammar.options(rule, flat=flat)
        forms = dict.fromkeys((with_guessed_end(rest), rest) if flat else (rest,))
        if flat:
            known = ((other.pieces, grammar.options(other)) for other in (*grammar.rules, *grammar.reasons))
            literals = (re.escape(literal.encode()) for literal in grammar.after_names)
            options = options._replace(next_line=b"|".join([*beginnings(known), *literals]) or b"(?!)")
        in_word = rb"(?!\w)" if not lead and rule.markers[0][:1].isalnum() else b""
        self._compiled[id(rule), flat] = (
            re.compile(in_word + pattern_of(lead, options, backward=True)),
            [re.compile(pattern_of(form, options)) for form in forms],
        )
        return self._compiled[id(rule), flat]


def _fields(match: re.Match[bytes]) -> list[str]:
    return [group for group, value in match.groupdict().items() if value is not None and "_" in group]


matcher_of = cache(Matcher)

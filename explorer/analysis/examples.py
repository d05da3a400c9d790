"""Reads a few of a problem's failures in full, for the pattern in their numbers and the symbols that they name."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from explorer.analysis.problem_facts import Pattern
from explorer.evidence.filecheck import filecheck_comparisons
from explorer.patterns import lazy

MOST_MISMATCHES = 64
_REACH = 2000
_SYMBOL = lazy(r"(?<![\w/.-])(?=\w*(?:_|::|[a-z][A-Z]))[A-Za-z_][\w:]{3,100}\w")
_ONE_ELEMENT = lazy(r" \((?:[^()]|\([^()]*\))*\)(?=\.$)")
_PHRASES = {
    "wraparound": "integers wrap around",
    "tail": "only the tail is wrong",
    "zeros": "one side is zero",
    "scaled": "off by a constant factor",
    "offset": "off by a constant",
    "repeated": "one value repeats",
    "shifted": "values are shifted",
    "permuted": "values in the wrong order",
    "one_sided": "errors all on one side",
    "marginal": "just over the tolerance",
}
"""By the kind of a finding, the most telling first."""


class Example(NamedTuple):
    findings: dict[str, str] | None
    """Their sentences, by kind. None when the log prints no values."""
    symbols: tuple[str, ...] = ()


def numbers_in(text: str) -> Example:
    from explorer.analysis.findings import findings
    from explorer.analysis.loops import join_loops
    from explorer.evidence.mismatches import read_first

    mismatches, unread = read_first(text, MOST_MISMATCHES)
    first = next(iter(join_loops(mismatches, ended=not unread)), None)
    found = {finding.kind: finding.text for finding in findings(first)} if first else {}
    return Example(found if found or (first and len(first.cells) > 2) else None)


def symbols_in(message: str, text: str) -> Example:
    """Look at its message, and at what FileCheck wanted and found."""
    sides = [side[:_REACH] for each in islice(filecheck_comparisons(text), 1) for side in (each.lhs, each.rhs)]
    return Example(None, tuple(dict.fromkeys(_SYMBOL().findall(" ".join([message, *sides])))))


def shared_pattern(examples: Sequence[tuple[str, Example]]) -> Pattern | None:
    """Return the finding that most of the examples with values show. Each comes with its test's name."""
    printed = [(test, example.findings) for test, example in examples if example.findings is not None]
    for kind, phrase in _PHRASES.items():
        showing = [(test, findings[kind]) for test, findings in printed if kind in findings]
        # That one is marginal says nothing of those whose errors are too large for any finding.
        if len(showing) * 2 > len(printed) and (kind != "marginal" or len(showing) == len(examples)):
            test, sentence = showing[0]
            where = f"In {test.rpartition('::')[2]}: " * (len(examples) > 1)
            return Pattern(phrase, where + _ONE_ELEMENT().sub("", sentence))
    return None

"""What is said of a problem: its title, and short sentences on what its cases and numbers show."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from explorer.analysis.problems import Part, grouped
from explorer.analysis.subjects import subject_of
from explorer.model.problems import Case, Rule, Value
from explorer.text import counted, one_line

NAMED = 3
LEAST_GROWTH, LEAST_CONCORD, GROWTH_CHANCE = 3.0, 0.9, 0.01
_MOST_IN_SERIES = 30
_MANNERS = {"nonfinite": "NaN or inf", "shape": "wrong shape or type"}


class Pattern(NamedTuple):
    """A finding that holds in each of a problem's examples."""

    phrase: str
    sentence: str


class Account(NamedTuple):
    """What the index stores of a problem, besides its counts."""

    subject: str
    detail: str
    rule: Rule | None = None
    facts: tuple[str, ...] = ()


def listed(names: Sequence[str], most: int = NAMED) -> str:
    """Return "a", "a and b" or "a, b, c and 4 more"."""
    shown = [*names[:most], *[f"{len(names) - most:,} more"] * (len(names) > most)]
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def _series(cases: Sequence[Case], errors: Mapping[int, float], name: str) -> list[list[tuple[float, float]]]:
    """Return the runs of cases that differ in this parameter alone, as its values and their errors."""
    numeric = [case for case in cases if not isinstance(case.parameters.get(name, ""), str)]
    runs = grouped(numeric, lambda case: (case.function, *(v for key, v in case.parameters.items() if key != name)))
    series = (sorted({float(case.parameters[name]): errors[case.row] for case in run}.items()) for run in runs.values())
    return [each[:: math.ceil(len(each) / _MOST_IN_SERIES)] for each in series if len(each) > 1]


def trend(cases: Sequence[Case], errors: Mapping[int, float]) -> Pattern | None:
    """Say with which parameter the error grows or shrinks, the others being equal. This is Kendall's test."""
    cases = [case for case in cases if case.row in errors]
    names = list(dict.fromkeys(name for case in cases for name in case.parameters))
    found = []
    for name in names if len(cases) > 3 else ():
        series = _series(cases, errors, name)
        steps = [(b > a) - (b < a) for each in series for (_, a), (_, b) in combinations(each, 2)]
        variance = sum(len(each) * (len(each) - 1) * (2 * len(each) + 5) / 18 for each in series)
        if not steps or abs(sum(steps)) < LEAST_CONCORD * len(steps):
            continue
        chance = math.erfc(abs(sum(steps)) / math.sqrt(2 * variance)) / 2
        widest = max(series, key=len)
        (low, first), (high, last) = widest[0], widest[-1]
        if chance * len(names) <= GROWTH_CHANCE * 2 and max(first / last, last / first) >= LEAST_GROWTH:
            verb = "grows with" if sum(steps) > 0 else "shrinks with"
            figures = f"from {first:.2g} at {name} = {low:g} to {last:.2g} at {name} = {high:g}"
            found.append((chance, Pattern(f"error {verb} {name}", f"The error {verb} {name}: {figures}.")))
    return min(found)[1] if found else None


def _shared(cases: Sequence[Case]) -> dict[str, Value]:
    first = cases[0].parameters
    return {name: value for name, value in first.items() if all(case.parameters.get(name) == value for case in cases)}


def _without_rule(part: Part) -> str | None:
    """Say why there is no rule, and with no passes, what the failures share."""
    failing = [case for case in part.failing if case.parameters]
    if len(failing) < 2:
        return None
    names = dict.fromkeys(name for case in failing for name in case.parameters)
    passing = [case for case in part.cases if not case.failed]
    if comparable := [case for case in passing if names.keys() & case.parameters.keys()]:
        counts = f"{len(failing):,} of {len(failing) + len(comparable):,} cases fail"
        return f"{counts}, and no condition on {listed(list(names), 4)} explains which better than chance."
    if passing:
        return f"The log does not give the parameters of the {counted(len(passing), 'case')} that passed."
    shared = [f"{name} = {one_line(str(value), 60)}" for name, value in _shared(failing).items()]
    return "No case of it is known to pass." + f" All that fail have {listed(shared, 6)}." * bool(shared)


def _spread(noun: str, names: Sequence[str]) -> str | None:
    counts = sorted(Counter(names).items(), key=lambda pair: (-pair[1], pair[0]))
    named = listed([f"{one_line(name, 120)} ({count:,})" for name, count in counts])
    return f"In {len(counts):,} {noun}s: {named}." if len(counts) > 1 else None


def _subject(part: Part) -> str:
    if part.strands[0].subject:
        return part.subject
    subjects = {subject_of(function).name for function in part.functions[:50]}
    return subjects.pop() if len(subjects) == 1 else ""


def account_of(part: Part, title: str, kind: str, patterns: Sequence[Pattern], *, sampled: bool) -> Account:
    """`title` and `kind` are those of its main group."""
    rule, manner = part.found.rule if part.found else None, _MANNERS.get(part.strands[0].manner)
    subject, phrases = _subject(part), [pattern.phrase for pattern in patterns[:1]]
    if kind == "mismatch" and part.strands[0].subject:
        what = [manner] if manner else phrases
        detail = "; ".join([rule.phrase, *what] if rule and rule.exact else [*what, *([rule.phrase] if rule else [])])
    elif rule and part.strands[0].subject and kind in ("assertion", "unknown"):
        detail = rule.phrase
    else:
        detail = f"{title}; {rule.phrase}" if rule else title
    facts = [
        *(pattern.sentence for pattern in patterns),
        None if rule else _without_rule(part),
        _spread("test", [case.function for case in part.failing]),
        "Its cases are so many that an even sample of them was compared." if sampled else None,
    ]
    return Account(subject, detail or title, rule, tuple(filter(None, facts)))

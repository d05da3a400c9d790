"""What is said of a problem: its title, and short sentences on what its cases and numbers show."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from statistics import median_low
from typing import NamedTuple

from explorer.analysis.conditions import is_numbered
from explorer.analysis.problems import Part
from explorer.analysis.rules import find_rule
from explorer.analysis.subjects import key_of, subject_of
from explorer.model.grouped import grouped
from explorer.model.problems import Case, Rule
from explorer.patterns import lazy
from explorer.tables.names import POSITIONAL
from explorer.text import counted, listed, one_line

NAMED, FEW_CASES = 3, 12
LEAST_GROWTH, LEAST_CONCORD, GROWTH_CHANCE = 3.0, 0.9, 0.01
_MOST_IN_SERIES = 30
_LONG_ERROR = 80
"""An error with more characters would push a rule after it off its row."""
_FOLDERS = lazy(r"^.*[:/]")
_EXPLAINED = lazy(r"(?<!False)(?<!True) \+ where .*")
"""What pytest adds to an assertion that is clear without it."""
_SHARES: dict[int | None, str] = {0: "a few ", 2: "nearly all "}
_MANNERS = {"nonfinite": "NaN or inf", "shape": "wrong shape or type"}


class Pattern(NamedTuple):
    """A finding that holds in each of a problem's examples."""

    phrase: str
    sentence: str


class Seen(NamedTuple):
    """What the index and the logs show of a problem, besides its cases."""

    title: str
    kind: str
    """These two are of its main group."""
    finding: Pattern | None
    errors: Mapping[int, float]
    """The greatest of each failure, by its row."""
    targets: Mapping[str, int]
    sampled: bool
    is_large: bool
    """It is among the few that are worth a longer search for a rule."""
    all_strands: bool
    all_cases: bool
    """Whether none of its strands, and none of their failing cases, were left out of what was compared."""


class Account(NamedTuple):
    """What the index stores of a problem, besides its counts."""

    subject: str
    detail: str
    rule: Rule | None = None
    facts: tuple[str, ...] = ()


def _short(error: float) -> str:
    return f"{error:,.0f}" if 99 <= error < 1e6 else f"{error:.2g}"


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
    if len({case.function for case in cases}) > 1:  # a position means something else in each
        names = [name for name in names if not name.startswith(POSITIONAL)]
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
        growth = median_low(max(each[0][1] / each[-1][1], each[-1][1] / each[0][1]) for each in series)
        if chance * len(names) <= GROWTH_CHANCE * 2 and growth >= LEAST_GROWTH:
            verb = "grows with" if sum(steps) > 0 else "shrinks with"
            figures = f"from {_short(first)} at {name} = {low:.10g} to {_short(last)} at {name} = {high:.10g}"
            found.append((chance, Pattern(f"error {verb} {name}", f"The error {verb} {name}: {figures}.")))
    return min(found)[1] if found else None


def _shared(cases: Sequence[Case], names: Iterable[str]) -> list[str]:
    """Return the values of some parameters that are the same in all the cases, as `n = 4`."""
    first = cases[0].parameters
    alike = (name for name in names if all(case.parameters.get(name) == first.get(name) for case in cases))
    return [f"{name} = {one_line(str(first[name]), 60)}" for name in alike]


def shared_values(part: Part) -> list[str]:
    """Return what all its failures have, unless there are passes to compare them with."""
    has_passes = len(part.cases) > len(part.failing)
    return [] if has_passes or not part.failing else _shared(part.failing, part.failing[0].parameters)


def _is_hidden(name: str, failing: Sequence[Case], passing: Sequence[Case]) -> bool:
    """Say whether only the reports of failures give a parameter's values, as with ids such as `ragged` or `shape3`."""
    if not any(name in case.parameters for case in passing):
        return True
    is_spelled = not any(is_numbered(name, case.parameters.get(name, "")) for case in failing)
    return is_spelled and all(is_numbered(name, case.parameters.get(name, "")) for case in passing)


def _without_rule(part: Part) -> str | None:
    """Say why there is no rule, and what the failures share where that cannot be compared with passes."""
    failing = [case for case in part.failing if case.parameters]
    if len(failing) < 2:
        return None
    names = list(dict.fromkeys(name for case in failing for name in case.parameters))
    passing = [case for case in part.cases if not case.failed]
    hidden = [name for name in names if _is_hidden(name, failing, passing)]
    if not hidden:
        counts = f"{len(failing):,} of {len(failing) + len(passing):,} cases fail"
        if len(failing) + len(passing) <= FEW_CASES:
            return f"{counts}, which is too few to tell a condition from chance."
        named = "their parameters" if any(name.startswith(POSITIONAL) for name in names) else listed(names, 4)
        return f"{counts}, and no simple condition on {named} says which."
    lack = "names no passing case of the same test"
    if passing:
        known = [name for name in hidden if not name.startswith(POSITIONAL)]
        what = f"the values of {listed(known, 4)}" if known and hidden != names else "the parameters"
        lack = f"does not give {what} in the {counted(len(passing), 'case')} that passed"
    shared = _shared(failing, hidden)
    return f"All have {listed(shared, 6)}, but the log {lack}." if shared else f"The log {lack}."


def _left_out(part: Part, rule: Rule) -> str | None:
    """A rule's counts leave out the failures that lack its parameters, which may be another bug."""
    count = len(part.failing) - rule.failing - rule.failing_elsewhere
    return f"The rule says nothing of {counted(count, 'other failure')}, with other parameters." if count else None


def _spread(noun: str, counts: Mapping[str, int], *, whole: bool) -> str | None:
    """Unless the counts are `whole`, they are those of a sample, and are not shown."""
    names = sorted(counts, key=lambda name: (-counts[name], name))
    short = {_FOLDERS().sub("", name): name for name in names[:NAMED]}
    shown = short if len(short) == len(names[:NAMED]) else {name: name for name in names[:NAMED]}
    named = [one_line(label, 80) + f" ({counts[name]:,})" * whole for label, name in shown.items()]
    if len(names) > (NAMED if whole else 1):
        return f"In {'' if whole else 'at least '}{len(names):,} {noun}s, such as {listed(named[:2])}."
    return f"In {len(names)} {noun}s: {listed(named)}." if len(names) > 1 else None


def _extent(part: Part, errors: Mapping[int, float]) -> str:
    """Say how wrong the numbers are, when nothing better is known."""
    spreads = {strand.spread for strand in part.strands}
    differ = f"{_SHARES.get(next(iter(spreads)), '') if len(spreads) == 1 else ''}values differ"
    # A report that does not count the wrong elements has not given the greatest of their errors either.
    if None in spreads or not errors or len(errors) < len(part.failing):
        return differ
    return f"{differ}, by up to {_short(max(errors.values()))}"


def _subject(part: Part, title: str) -> str:
    if part.strands[0].subject:
        return part.subject
    subjects = {subject_of(function).name for function in part.functions[:50]}
    subject = subjects.pop() if len(subjects) == 1 else ""
    return "" if key_of(subject) in key_of(title) else subject


def _detail(part: Part, seen: Seen, rule: Rule | None, pattern: Pattern | None) -> str:
    title, kind, errors, strand = seen.title, seen.kind, seen.errors, part.strands[0]
    if strand.subject and kind == "mismatch":
        what = _MANNERS.get(strand.manner) or (pattern.phrase if pattern else "" if rule else _extent(part, errors))
    else:
        what = "" if rule and strand.subject and kind in ("assertion", "unknown") else _EXPLAINED().sub("", title)
    if not rule:
        return what
    rule_leads = rule.exact and (strand.subject or len(what) > _LONG_ERROR)
    return "; ".join(filter(None, (rule.phrase, what) if rule_leads else (what, rule.phrase)))


def account_of(part: Part, seen: Seen) -> Account:
    either = find_rule(part.cases, either=True) if seen.is_large and not part.exact else None
    rule = found.rule if (found := either or part.found) else None
    patterns = [pattern for pattern in (seen.finding, trend(part.failing, seen.errors)) if pattern]
    functions = Counter(case.function for case in part.failing)
    facts = [
        *(pattern.sentence for pattern in patterns),
        "Either condition is enough, so it may be two bugs." if either else None,
        _left_out(part, rule) if rule else _without_rule(part),
        _spread("target", seen.targets, whole=seen.all_strands) or _spread("test", functions, whole=seen.all_cases),
        "Its cases are so many that an even sample of them was compared." if seen.sampled else None,
    ]
    detail = _detail(part, seen, rule, next(iter(patterns), None))
    return Account(_subject(part, seen.title), detail, rule, tuple(filter(None, facts)))

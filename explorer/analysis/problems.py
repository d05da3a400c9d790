"""Joins strands into problems, where the cases of a run show that they belong together. When in doubt, it splits."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise, takewhile
from typing import NamedTuple

from explorer.analysis.rules import Found, find_rule
from explorer.analysis.strands import problem_id
from explorer.analysis.subjects import is_operator, key_of
from explorer.model.grouped import grouped
from explorer.model.problems import Case, Strand
from explorer.tables.names import POSITIONAL

CLEAR_GAP = 3
"""Errors whose powers of ten are this far apart, with none between, are clearly different."""
UNRELATED_SUBJECTS = 3
"""So many subjects with one and the same rule are taken to share its cause. Two often do not."""
NUMBERED_CASES = 3
"""So many subjects that differ only in a closing number are cases of one test. `log2` and `log10` are not."""
_NUMBER = "0123456789_"
MOST_COMPARED = 12
"""Of the functions of one subject. Those with fewer failures simply join the largest."""


class Evidence:
    """The cases of a run, as far as they were read."""

    def __init__(self, failing: Mapping[int, Sequence[Case]], passing: Mapping[str, Sequence[Case]]) -> None:
        self.failing, self.passing = failing, passing
        """By strand, and by function."""


class Part:
    """Some strands that are one problem so far."""

    def __init__(self, strands: Sequence[Strand], evidence: Evidence, key: int | None = None) -> None:
        self.strands, self.evidence = strands, evidence
        self.id = strands[0].home if key is None else key

    @cached_property
    def failing(self) -> list[Case]:
        found = {case.test: case for strand in self.strands for case in self.evidence.failing.get(strand.id, ())}
        return [found[test] for test in sorted(found)]

    @cached_property
    def functions(self) -> list[str]:
        return sorted({case.function for case in self.failing})

    @cached_property
    def cases(self) -> list[Case]:
        """The failures of the same tests that belong to other problems are left out."""
        return self.failing + [case for function in self.functions for case in self.evidence.passing.get(function, ())]

    @cached_property
    def found(self) -> Found | None:
        return find_rule(self.cases) if len(self.failing) > 1 else None

    @property
    def exact(self) -> Found | None:
        return self.found if self.found and self.found.rule.exact else None

    @property
    def decades(self) -> list[int]:
        return sorted({strand.decade for strand in self.strands if strand.decade is not None})

    @property
    def subject(self) -> str:
        """Where several were joined, the words that they all begin with, else the first few."""
        subjects = sorted({key_of(strand.subject): strand.subject for strand in self.strands}.values())
        columns = zip(*(subject.split("_") for subject in subjects), strict=False)
        common = "_".join(words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns))
        return common or ", ".join(subjects[:UNRELATED_SUBJECTS]) + ", …" * (len(subjects) > UNRELATED_SUBJECTS)

    def joined(self, other: "Part") -> "Part":
        return Part([*self.strands, *other.strands], self.evidence, self.id)


# Within one test function


def _are_told_apart(one: Part, other: Part) -> bool:
    """Say whether the parameters decide in which of two ways a case fails."""
    found = find_rule(one.failing + [case._replace(failed=False) for case in other.failing])
    found = found or find_rule(other.failing + [case._replace(failed=False) for case in one.failing])
    return bool(found and found.rule.exact)


def _have_own_rules(one: Part, other: Part) -> bool:
    """The halves of a single bug's cases have rules too, but on the same parameters, and their errors shade over."""
    if not (one.exact and other.exact):
        return False
    spreads = [{strand.spread for strand in part.strands} for part in (one, other)]
    return spreads in ([{0}, {2}], [{2}, {0}]) or set(one.exact.rule.parameters).isdisjoint(other.exact.rule.parameters)


class _Cut(NamedTuple):
    """A way in which some of a function's failures differ from the rest."""

    name: str
    is_clear: bool
    apart: list[Strand]


def _cuts(part: Part) -> Iterator[_Cut]:
    strands, decades = part.strands, part.decades
    for manner in ("crash", "timeout", "shape", "nonfinite"):
        yield _Cut(manner, True, [strand for strand in strands if strand.manner == manner])
    for low, high in sorted(pairwise(decades), key=lambda pair: pair[0] - pair[1]):
        if high - low > 1:
            small = [strand for strand in strands if strand.decade in range(decades[0], high)]
            yield _Cut("small", high - low >= CLEAR_GAP, small)
    for spread in (0, 2):
        yield _Cut(f"spread {spread}", False, [strand for strand in strands if strand.spread == spread])
    for group in sorted({strand.group_id for strand in strands})[1:3]:
        yield _Cut(f"group {group}", False, [strand for strand in strands if strand.group_id == group])


def _ways(part: Part) -> list[Part]:
    """Split one function's failures where they fail in different ways."""
    for name, is_clear, strands in _cuts(part) if len(part.strands) > 1 else ():
        if not 0 < len(strands) < len(part.strands):
            continue
        rest = Part([strand for strand in part.strands if strand not in strands], part.evidence)
        apart = Part(strands, part.evidence)
        if not rest.failing or not apart.failing:  # it has only later tries of the other's cases
            continue
        if is_clear and name == "small":  # the errors of a race are of any size
            is_clear = bool(rest.exact or apart.exact) or _are_told_apart(rest, apart)
        if is_clear:
            # One bug that reads stray memory gives NaN here and a number there, all under one rule.
            is_split = not part.exact or _are_told_apart(rest, apart)
        else:
            is_split = not part.exact and _have_own_rules(rest, apart)
        if is_split:
            if not apart.strands[0].manner:
                rest.id, apart.id = part.id, problem_id(part.id, name)
            return _ways(rest) + _ways(apart)
    return [part]


# Between the functions of one subject


def _agree(one: Part, other: Part) -> bool:
    """Say whether one exact rule covers the failures of both."""
    if not (one.exact or other.exact):
        return False
    both = one.joined(other)
    return bool(both.exact and both.exact.rule.failing == len(both.failing))


def _conflict(one: Part, other: Part) -> bool:
    if one.strands[0].manner != other.strands[0].manner or set(one.functions) & set(other.functions):
        return True
    if one.exact and other.exact and not one.exact.kinds & other.exact.kinds:
        return True
    for ruled, rest in ((one, other), (other, one)):
        names = set(ruled.exact.rule.parameters) if ruled.exact else set()
        if names and not any(name.startswith(POSITIONAL) for name in names):
            has_them = {case.failed for case in rest.cases if names <= case.parameters.keys()}
            # It has the rule's parameters, and `_agree` found that it does not follow the rule.
            if len(has_them) == 2 and not _nearly_agree(ruled, rest):
                return True
    ours, theirs = one.decades, other.decades
    return bool(ours and theirs) and max(ours[0] - theirs[-1], theirs[0] - ours[-1]) > CLEAR_GAP


def _nearly_agree(one: Part, other: Part) -> bool:
    found = one.joined(other).found
    return bool(found and not found.rule.failing_elsewhere and one.exact and found.rule.text == one.exact.rule.text)


def _of_subject(strands: Sequence[Strand], evidence: Evidence) -> list[Part]:
    functions = [Part(own, evidence) for own in grouped(strands, lambda strand: strand.function).values()]
    functions.sort(key=lambda part: (-len(part.failing), part.strands[0].function))
    joined: list[Part] = []
    for part in (way for function in functions[:MOST_COMPARED] for way in _ways(function)):
        apart = [at for at, each in enumerate(joined) if not set(each.functions) & set(part.functions)]
        at = next((at for at in apart if _agree(joined[at], part)), None)
        if at is None:
            at = next((at for at in apart if not _conflict(joined[at], part)), None)
        if at is not None:
            joined[at] = joined[at].joined(part)
            continue
        if any(each.id == part.id for each in joined):
            part.id = problem_id(part.id, part.strands[0].function)
        joined.append(part)
    rest = [strand for function in functions[MOST_COMPARED:] for strand in function.strands]
    for home, own in grouped(rest, lambda strand: strand.home).items():
        at = next((at for at, each in enumerate(joined) if each.id == home), len(joined))
        joined[at : at + 1] = [joined[at].joined(Part(own, evidence)) if joined[at:] else Part(own, evidence)]
    return joined


# Between subjects


def _by_subject(strands: Sequence[Strand]) -> dict[str, list[Strand]]:
    """`Swizzle.KeepsOrder` is about swizzle, once another test is known to be.

    `blur1`, `blur4` and `blur7` are about blur, since absltest numbers its cases, and pytest prints no more of them.
    """
    subjects = {key_of(strand.subject): strand.subject for strand in strands}
    stems = Counter(subject.rstrip(_NUMBER) for subject in subjects.values())
    subjects |= {key_of(stem): stem for stem, count in stems.items() if stem and count >= NUMBERED_CASES}

    def adopted(strand: Strand) -> Strand:
        words = strand.subject.split("_")
        wider = [] if is_operator(words[0]) else [key_of(strand.holder)]
        if not is_operator(strand.subject):  # `log_softmax` is no variant of `log`
            wider += ["".join(words[:end]) for end in range(1, len(words))]
        if stems[stem := strand.subject.rstrip(_NUMBER)] >= NUMBERED_CASES and stem != strand.subject:
            wider.append(key_of(stem))
        key = next((key for key in wider if key in subjects), None)
        if key is None or words[-1] == "grad":
            return strand
        return strand._replace(subject=subjects[key], home=problem_id(key, strand.manner))

    return grouped(map(adopted, strands), lambda strand: key_of(strand.subject))


def _with_one_rule(parts: Sequence[Part]) -> Iterator[Part]:
    """Join the subjects that fail under the very same condition, where their names are akin or they are many."""

    def condition(part: Part) -> object:
        named = part.exact and POSITIONAL not in part.exact.rule.text
        return (part.exact.rule.text, part.strands[0].manner) if part.exact and named else part

    for alike in grouped(parts, condition).values():
        many = len(alike) >= UNRELATED_SUBJECTS
        joined: list[Part] = []
        for part in sorted(alike, key=lambda part: (len(part.subject), part.subject)):
            at = next((at for at, each in enumerate(joined) if many or _are_akin(each.subject, part.subject)), None)
            if at is None:
                joined.append(part)
            else:
                joined[at] = joined[at].joined(part)
        yield from joined


def _are_akin(shorter: str, longer: str) -> bool:
    return key_of(shorter) in key_of(longer) or shorter.split("_")[0] == longer.split("_")[0]


def join(strands: Sequence[Strand], evidence: Evidence, pause: Callable[[], None]) -> list[Part]:
    """Return the problems that some strands make. The result does not depend on their order."""
    strands = sorted(strands, key=lambda strand: (strand.function, strand.manner, strand.id))
    parts = []
    for own in _by_subject([strand for strand in strands if strand.subject]).values():
        parts += _of_subject(own, evidence)
        pause()
    return [*_with_one_rule(parts), *(Part([strand], evidence) for strand in strands if not strand.subject)]

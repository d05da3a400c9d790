"""What the parameters in test names say about which tests fail."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from explorer.analysis.rules import find_rule
from explorer.analysis.selection import natural_key
from explorer.model.problems import Case
from explorer.model.runs import FAILING
from explorer.tables.names import POSITIONAL, Value, parse_names
from explorer.tables.table import Table
from explorer.text import one_line

MAX_SUITE_FACTS = 6
MAX_RULE_CASES = 8000
MIN_SUITE_FAILURES = 3
MIN_SEPARATION = 0.3
MAX_CHANCE = 0.05
NO_PASSES = "No passing tests are known, so a shared value proves no cause"

_TAIL_TERMS = 1000


class Tally(NamedTuple):
    failed: int
    passed: int


def _log_ways(among: int, chosen: int) -> float:
    return math.lgamma(among + 1) - math.lgamma(chosen + 1) - math.lgamma(among - chosen + 1)


class Separator(NamedTuple):
    """A condition under which tests fail more often than otherwise."""

    key: str
    condition: str
    inside: Tally
    outside: Tally
    score: float
    """The phi coefficient: 1 when the condition holds for every failure and for no pass."""
    rivals: int = 1
    """How many values were tried."""

    @property
    def beyond_chance(self) -> bool:
        """Fisher's exact test, with Bonferroni's correction for the values tried."""
        size, failed = sum(self.inside), self.inside.failed + self.outside.failed
        everyone = size + sum(self.outside)
        counts = range(self.inside.failed, min(size, failed) + 1)
        terms = (
            _log_ways(failed, count) + _log_ways(everyone - failed, size - count) for count in counts[:_TAIL_TERMS]
        )
        chance = sum(math.exp(term - _log_ways(everyone, size)) for term in terms)
        return self.score >= MIN_SEPARATION and chance * self.rivals <= MAX_CHANCE

    def sentence(self) -> str:
        inside, outside = (f"{tally.failed:,} of {sum(tally):,}" for tally in (self.inside, self.outside))
        return f"{self.condition}: {inside} fail, against {outside} otherwise"


class Parameters:
    """The parameters of failing tests, and of the passing tests in the same suites."""

    def __init__(
        self, suites: Sequence[str], columns: dict[str, list[Value | None]], failed: Sequence[bool | None]
    ) -> None:
        """`failed` is None for a test that neither failed nor passed."""
        self.failures = Counter(compress(suites, failed))
        kept = [verdict is not None and suite in self.failures for suite, verdict in zip(suites, failed, strict=True)]
        self._suites = list(compress(suites, kept))
        self._failed = [bool(verdict) for verdict in compress(failed, kept)]
        self._columns = {key: list(compress(values, kept)) for key, values in columns.items()}
        self.passes = len(self._failed) - self.failures.total()
        self.tallies = {key: tallies for key in self._columns if (tallies := self._tally(key))}
        """For each parameter, its values in order."""

    @classmethod
    def of(cls, failing: Sequence[str], passing: Sequence[str]) -> "Parameters":
        """A name in both lists counts as failing."""
        verdicts = dict.fromkeys(failing, True)
        for name in passing:
            verdicts.setdefault(name, False)
        parsed = parse_names(verdicts)
        return cls(parsed.suites, parsed.parameters, list(verdicts.values()))

    @classmethod
    def of_table(cls, table: Table, rows: Sequence[int]) -> "Parameters":
        """Use some rows of a result list, whose names are already parsed."""
        statuses = table.column("status").values
        failed: list[bool | None] = [None] * len(table)
        for row in rows:
            failed[row] = True if statuses[row] in FAILING else False if statuses[row] == "passed" else None
        columns = {column.name: column.values for column in table.columns if column.role == "parameter"}
        return cls(table.column("suite").values, columns, failed)

    def within(self, suite: str) -> "Parameters":
        failed = [verdict if name == suite else None for name, verdict in zip(self._suites, self._failed, strict=True)]
        return Parameters(self._suites, self._columns, failed)

    def _tally(self, key: str) -> dict[Value, Tally]:
        counts = Counter(pair for pair in zip(self._columns[key], self._failed, strict=True))
        values = sorted({value for value, _ in counts if value is not None}, key=natural_key)
        return {value: Tally(counts[value, True], counts[value, False]) for value in values}

    def grid(self, down: str, across: str) -> dict[tuple[Value, Value], Tally]:
        counts = Counter(cell for cell in zip(self._columns[down], self._columns[across], self._failed, strict=True))
        pairs = [(row, column) for row, column, _ in counts if row is not None and column is not None]
        return {(row, column): Tally(counts[row, column, True], counts[row, column, False]) for row, column in pairs}

    def comparable(self) -> list[str]:
        """The first value of one test has nothing to do with the first of another, so only names join suites."""
        return [key for key in self.tallies if len(self.failures) == 1 or not key.startswith(POSITIONAL)]

    def _shared(self) -> dict[str, Value]:
        everyone = self.failures.total()
        return {
            key: value
            for key in self.comparable()
            for value, tally in self.tallies[key].items()
            if tally.failed == everyone > 1
        }

    def _largest_suites(self) -> list[tuple[str, "Parameters"]]:
        if len(self.failures) < 2 or not self.tallies:
            return []
        largest = self.failures.most_common(MAX_SUITE_FACTS)
        return [(suite, self.within(suite)) for suite, count in largest if suite and count >= MIN_SUITE_FAILURES]

    def shared(self) -> list[str]:
        """Return what all the failures share, then what those of each large suite share besides."""
        common = self._shared()
        facts = self._shared_sentences("", common)
        for suite, part in self._largest_suites():
            own = {key: value for key, value in part._shared().items() if key not in common}
            facts += part._shared_sentences(f" {one_line(suite, 80)}", own)
        return facts

    def _shared_sentences(self, suite: str, shared: dict[str, Value]) -> list[str]:
        opening = f"all {self.failures.total():,}{suite} have"
        if not self.passes:
            return [f"{opening} {', '.join(_condition(key, '=', value) for key, value in shared.items())}"] * bool(
                shared
            )
        # A value that every passing test has too says nothing about the failures.
        return [
            f"{opening} {_condition(key, '=', value)}, against {passed:,} of the {self.passes:,} that pass"
            for key, value in shared.items()
            if (passed := self.tallies[key][value].passed) < self.passes
        ]

    def separators(self) -> list[Separator]:
        """Return each parameter's conditions that go with failure, strongest first."""
        found = [separator for key in self.comparable() for separator in _separators(key, self.tallies[key])]
        rivals = sum(len(self.tallies[key]) for key in self.comparable())
        found = [separator._replace(rivals=rivals) for separator in found]
        if self.passes and any(key.startswith(POSITIONAL) for key in self.tallies):
            found += [
                separator._replace(condition=f"{separator.condition} in {one_line(suite, 80)}")
                for suite, part in self._largest_suites()
                for separator in part.separators()
                if separator.key.startswith(POSITIONAL)
            ]
        return sorted(found, key=lambda separator: -separator.score)

    def rules(self) -> list[str]:
        """Return a sentence for each large suite whose failures follow a rule."""
        sentences = []
        for suite, _ in self.failures.most_common(MAX_SUITE_FACTS):
            rows = [row for row, name in enumerate(self._suites) if name == suite]
            if is_sample := len(rows) > MAX_RULE_CASES:
                rows = random.Random(0).sample(rows, MAX_RULE_CASES)
            cases = [Case("", suite, self._values(row), self._failed[row]) for row in rows]
            if found := find_rule(cases):
                phrase = f"{one_line(suite, 80) or 'a test'} {found.rule.phrase}"
                sentences.append(f"{phrase}: {found.rule.evidence}" + ", in a sample" * is_sample)
        return sentences

    def _values(self, row: int) -> dict[str, Value]:
        return {key: value for key, values in self._columns.items() if (value := values[row]) is not None}

    def facts(self) -> list[str]:
        facts = self.shared()
        if not self.passes:
            return [*facts, NO_PASSES] if facts else []
        if rules := self.rules():
            return rules
        strong = [separator for separator in self.separators()[:20] if separator.beyond_chance]
        said = " ".join(facts)
        return facts + [separator.sentence() for separator in strong[:3] if f" {separator.condition}," not in said]


def _condition(key: str, relation: str, value: Value) -> str:
    return f"{key}{relation}{one_line(str(value), 60)}"


def _separators(key: str, tallies: dict[Value, Tally]) -> list[Separator]:
    whole = Tally(sum(tally.failed for tally in tallies.values()), sum(tally.passed for tally in tallies.values()))

    def split(condition: str, inside: Tally) -> Separator:
        outside = Tally(whole.failed - inside.failed, whole.passed - inside.passed)
        spread = math.sqrt(sum(inside) * sum(outside) * whole.failed * whole.passed)
        agreement = inside.failed * outside.passed - inside.passed * outside.failed
        return Separator(key, condition, inside, outside, agreement / spread if spread else 0.0)

    found = [split(_condition(key, "=", value), tally) for value, tally in tallies.items() if tally.failed]
    if len(tallies) > 2 and not any(isinstance(value, str) for value in tallies):
        ranges = []
        for relation, values in (("≤", list(tallies)), ("≥", list(tallies)[::-1])):
            so_far = tallies[values[0]]
            for value in values[1:-1]:
                so_far = Tally(so_far.failed + tallies[value].failed, so_far.passed + tallies[value].passed)
                ranges.append(split(_condition(key, relation, value), so_far))
        best = max(ranges, key=lambda separator: separator.score)
        if all(best.score > separator.score for separator in found):
            found = [best]
    return [separator for separator in found if separator.score > 0]


def shared_facts(failing: Sequence[str], passing: Sequence[str]) -> list[str]:
    """Return sentences on the values that the failing names share, and on those that part them from the passing."""
    parsed = parse_names(failing)
    if not parsed.parameters:
        return []
    # Only the same suites are compared, and this spares parsing the names of all the others.
    words = {suite.rpartition(".")[0] or suite for suite in parsed.suites}
    if len(words) <= 20:
        passing = [name for name in passing if any(word in name for word in words)]
    return Parameters.of(failing, passing).facts()

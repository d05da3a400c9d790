"""What the members of a group have in common."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from explorer.analysis.parameters import shared_facts
from explorer.text import abridged, counted

MOST_PASSES = 2000
"""So many passing tests are looked at for one from another suite."""


class Member(NamedTuple):
    test: str | None
    target: str | None
    file: str


def _suite(test: str) -> str | None:
    if "::" in test:
        return test.partition("[")[0].rpartition("::")[0].strip() or None
    name, _, holder = test.partition(" (")
    if "." not in name and holder:
        return holder.partition(")")[0].removesuffix("." + name)
    return name.rpartition(".")[0].partition("/")[0] or None


def _spread(noun: str, values: Sequence[str | None]) -> list[str]:
    counts = Counter(value for value in values if value)
    if not counts:
        return []
    if counts.total() == len(values) and len(counts) == 1:
        return [f"All are in {noun} {values[0]}"]
    named = abridged([f"{value} ({count:,})" for value, count in counts.most_common()])
    return [f"In {counted(len(counts), noun)}: {named}"]


def common_facts(rows: Sequence[Member], passing: Sequence[str]) -> list[str]:
    """Return sentences on the parameters, targets and suites that the rows share, the most telling first."""
    if len(rows) < 2:
        return []
    names = list(dict.fromkeys(row.test for row in rows if row.test))
    facts = shared_facts(names, passing) if len(names) > 1 else []
    files = [row.file for row in rows]
    facts += _spread("target", [row.target for row in rows]) or _spread("file", files) * (len(set(files)) > 1)
    suites = [row.test and _suite(row.test) for row in rows]
    # One suite says nothing where every test is in it.
    if len(set(suites)) > 1 or any(_suite(name) != suites[0] for name in passing[:MOST_PASSES]):
        facts += _spread("suite", suites)
    return facts

"""What the members of a group have in common."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from explorer.analysis.parameters import shared_facts

NAMED = 3
"""How many targets or suites are named before the rest are only counted."""


class Member(NamedTuple):
    test: str | None
    target: str | None
    file: str
    message: int
    """A hash of it."""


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
    named = ", ".join(f"{value} ({count:,})" for value, count in counts.most_common(NAMED))
    more = f" and {len(counts) - NAMED:,} more" if len(counts) > NAMED else ""
    return [f"In {len(counts):,} {noun}{'s' if len(counts) > 1 else ''}: {named}{more}"]


def common_facts(rows: Sequence[Member], passing: Sequence[str]) -> list[str]:
    """Return sentences on the targets, suites, message and parameters that the rows share."""
    if len(rows) < 2:
        return []
    facts = _spread("target", [row.target for row in rows]) or _spread("file", [row.file for row in rows])
    facts += _spread("suite", [row.test and _suite(row.test) for row in rows])
    if all(row.message == rows[0].message for row in rows):
        facts.append("All have the same message")
    names = list(dict.fromkeys(row.test for row in rows if row.test))
    return facts + (shared_facts(names, passing) if len(names) > 1 else [])

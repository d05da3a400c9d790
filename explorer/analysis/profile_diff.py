"""Compares two layer profiles, layer by layer."""

from collections import Counter
from typing import Any

from explorer.errors import ExploreError
from explorer.tables.table import Column, Table, is_finite, total


def _times(profile: Table) -> dict[tuple[str, int], Any]:
    """Return the times by name. Layers of one name are matched slowest to slowest."""
    seen = Counter[str]()
    times = {}
    for name, time in zip(profile.column("name").values, profile.column("time").values, strict=True):
        seen[name] += 1
        times[name, seen[name]] = time
    return times


def profile_changes(old: Table, new: Table) -> Table:
    """Return a row for each layer of either profile, with the largest change in time first."""
    old_unit, new_unit = old.column("time").unit, new.column("time").unit
    if old_unit and new_unit and old_unit != new_unit:
        raise ExploreError(
            f"the old profile is in {old_unit} and the new one in {new_unit}, so they cannot be compared"
        )
    before, after = _times(old), _times(new)
    rows = []
    for key in after | before:
        was, now = before.get(key), after.get(key)
        change = "new" if key not in before else "gone" if key not in after else "same" if was == now else "changed"
        ends = (before.get(key, 0), after.get(key, 0))
        delta = ends[1] - ends[0] if all(map(is_finite, ends)) else None
        ratio = round(now / was, 4) if is_finite(was) and is_finite(now) and was and now is not None else None
        rows.append((key[0], change, was, now, delta, ratio))
    rows.sort(key=lambda row: (row[1] == "same", -abs(row[4] or 0)))

    unit = old_unit if old_unit == new_unit else None
    columns = [Column("name", []), Column("change", [])]
    columns += [Column(name, [], "amount", unit) for name in ("old", "new", "delta")] + [Column("ratio", [])]
    for place, column in enumerate(columns):
        column.values = [row[place] for row in rows]
    table = Table("summary", "layer", columns, list(columns))
    counts = Counter(columns[1].values)
    table.facts.append(
        ", ".join(f"{counts[word]:,} {word}" for word in ("changed", "new", "gone", "same") if counts[word])
    )
    old_total, new_total = total(before.values()), total(after.values())
    if old_total and new_total is not None:
        stated = f" {unit}" if unit else ""
        table.facts.append(f"Total {old_total:.6g} to {new_total:.6g}{stated} ({new_total / old_total - 1:+.1%})")
    if old_unit != new_unit:
        table.facts.append(
            f"Only one profile states its unit ({old_unit or new_unit}), so the times may not be comparable"
        )
    return table

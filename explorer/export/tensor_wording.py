"""What the terminal, the app and the reports all say of a list of tensors."""

import math
from collections import Counter
from collections.abc import Sequence

from explorer.analysis.digits import format_number
from explorer.export.wording import dotted
from explorer.tensors.compare import Statistics
from explorer.text import counted, one_line
from explorer.workspace.tensors import CHANGES, Entry, Outcome, Tensors

PLOT_TITLE = "log scale"


def headline(tensors: Tensors) -> str:
    """Return "12 tensors: 9 changed · 3 same. The first to diverge is layers.3.out." """
    known = [outcome for outcome in tensors.outcomes if outcome]
    count, first = counted(len(tensors.entries), "tensor"), tensors.first_bad
    name = "" if first is None else one_line(tensors.entries[first].name)
    if tensors.old is None:
        bad = sum(outcome.is_bad for outcome in known)
        if not bad:
            return f"{count}, with no NaN or inf." if len(known) == len(tensors.entries) else f"{count}."
        return f"{count}, {bad:,} with NaN or inf." + (f" The first is {name}." if len(tensors.entries) > 1 else "")
    changes = Counter(outcome.change for outcome in known)
    tally = dotted(*(f"{changes[change]:,} {change}" for change in CHANGES if changes[change]))
    diverges = changes["changed"] and len(tensors.entries) > 1
    return (f"{count}: {tally}." if tally else f"{count}.") + (f" The first to diverge is {name}." if diverges else "")


def titles(tensors: Tensors) -> list[str]:
    if tensors.old is None:
        return ["tensor", "type", "NaN, inf", "min", "max", "mean", "std"]
    return ["tensor", "type", "wrong", "max abs", "relative"]


def cells(entry: Entry, outcome: Outcome | None) -> list[str]:
    """Return a row under `titles`. It is shorter where there is less to say."""
    tensor = entry.either
    row = [one_line(entry.name), f"{tensor.dtype} [{','.join(map(str, tensor.shape))}]"]
    if outcome is None:
        return row
    if outcome.change is None and outcome.statistics:
        return [*row, f"{outcome.wrong:,}", *(format_number(value, 4) for value in outcome.statistics[:4])]
    if outcome.change in ("new", "gone") or outcome.wrong is None:
        return [*row, "shape" if outcome.change == "changed" else outcome.change or ""]
    sizes = ["NaN, inf", ""] if outcome.largest == math.inf else [format_number(size, 3) for size in outcome[2:4]]
    return [*row, f"{outcome.wrong:,}", *sizes]


def plot(outcomes: Sequence[Outcome | None]) -> list[float]:
    """Return each entry's bar, from 0 to 1: its relative error, on a logarithmic scale over those of all."""
    errors = [(outcome and outcome.relative) or 0.0 for outcome in outcomes]
    powers = [math.log10(error) for error in errors if 0 < error < math.inf]
    low, high = min(powers, default=0) - 1, max(powers, default=0)
    return [min((math.log10(error) - low) / (high - low), 1.0) if error else 0.0 for error in errors]


def statistics_sentence(statistics: Statistics) -> str:
    named = zip(("min", "max", "mean", "std"), statistics[:4], strict=True)
    counts = (("zero", statistics.zeros), ("NaN", statistics.nans), ("inf", statistics.infinities))
    return dotted(
        *(f"{name} {format_number(value, 4)}" for name, value in named if value is not None),
        *(f"{count:,} {name}" for name, count in counts if count),
    )

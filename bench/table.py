"""The results, as a Markdown table."""

from typing import NamedTuple

HEAD = "| Measure | Result | Target | Verdict |\n|---|---|---|---|"
_VERDICTS = {True: "met", False: "**missed**", None: ""}


class Row(NamedTuple):
    measure: str
    result: str
    target: str = ""
    met: bool | None = None
    """None for a figure that has no target."""

    def __str__(self) -> str:
        cells = (self.measure, self.result, self.target, _VERDICTS[self.met])
        return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


def at_most(measure: str, value: float, limit: float, unit: str, more: str = "") -> Row:
    digits = 0 if value >= 100 or unit in (" MB", " ms", " B") else 2 if unit == " s" else 1
    result = f"{value:,.{digits}f}{unit}" + (f" ({more})" if more else "")
    return Row(measure, result, f"at most {limit:,g}{unit}", value <= limit)

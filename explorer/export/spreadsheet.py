"""The wrong elements of failures as CSV, worst first within each mismatch."""

from collections.abc import Iterator, Sequence

from explorer.analysis.elements import Element, elements
from explorer.export.escaping import csv_lines, csv_text
from explorer.model.marks import CSV_COLUMNS
from explorer.model.runs import Failure
from explorer.workspace.workspace import Workspace


def _derived(value: float | None) -> str:
    """Ten digits hide the noise of binary subtraction, such as 0.30000000000000004."""
    return "" if value is None else str(value) if isinstance(value, int) else f"{value:.10g}"


def element_fields(element: Element) -> list[str]:
    # Without brackets a spreadsheet reads the index 1,234 as a number.
    index = "" if element.index is None else f"[{','.join(map(str, element.index))}]"
    printed = (csv_text(text or "") for text in (element.lhs_text, element.rhs_text))
    return [index, *printed, *map(_derived, (element.dif, element.tol, element.ratio))]


def spreadsheet(workspace: Workspace, failures: Sequence[Failure], whole_run: bool) -> Iterator[str]:
    yield ",".join(CSV_COLUMNS) + "\n"
    for failure in failures:
        for number, mismatch in enumerate(workspace.detail(failure).every_mismatch(), 1):
            owner = [failure.id, csv_text(failure.label), str(number)]
            yield from csv_lines(owner + element_fields(element) for element in elements(mismatch).wrong)

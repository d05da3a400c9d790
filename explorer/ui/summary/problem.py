"""Writes a problem on the Summary page: what fails and when, the evidence for that, and how to run it again."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.text import Text

from explorer.analysis.digits import format_number, format_times
from explorer.analysis.selection import natural_key
from explorer.analysis.subjects import function_of
from explorer.export.wording import dotted
from explorer.model.mismatch import Number
from explorer.model.problems import Problem
from explorer.tables.names import POSITIONAL
from explorer.text import one_line
from explorer.ui import styles
from explorer.ui.names import Siblings
from explorer.ui.navigator.cases import value_cell, varying
from explorer.ui.phrases import group_size
from explorer.ui.summary.facts import Facts
from explorer.ui.summary.failure import TALL, write_rerun
from explorer.ui.summary.grid import write_grid
from explorer.ui.widgets.page import Sheet
from explorer.workspace.problem_details import Sibling
from explorer.workspace.workspace import Workspace

MAX_FACTS = 6
MIN_NAME = 16


def write_problem(sheet: Sheet, workspace: Workspace, problem: Problem, facts: Facts) -> None:
    _write_title(sheet, workspace, problem)
    if facts.grid:
        write_grid(sheet, facts.grid)
    sheet.gap()
    for fact in problem.facts[:MAX_FACTS]:
        sheet.add(one_line(fact, 600), lead=styles.muted(f"{styles.glyph('bullet')} "))
    sheet.gap()
    write_rerun(sheet, facts.rerun, "Get them" if problem.lost else "Rerun")
    if len(facts.siblings) > 1:
        _write_siblings(sheet, problem, facts.siblings)


def _write_title(sheet: Sheet, workspace: Workspace, problem: Problem) -> None:
    rule, problems = problem.rule, workspace.problems
    title = problem.title
    if rule:
        title = f"{problem.subject or problem.detail.replace(rule.phrase, '').strip(';: ')} {rule.phrase}".strip()
        title = title.replace("fails when", "fails exactly when")
    sheet.add(one_line(title, 600), "title", lead=styles.status_mark(problem.status) + " ")
    size = rule.evidence if rule else group_size(problem)
    new = "new since the baseline" if problems.is_new(problem) else None
    if not new and (count := problems.new_failures(problem)):
        new = f"{count:,} new since the baseline"
    sheet.add(dotted(size + ("" if workspace.progress.finished else " so far"), new), "muted", lead="  ")
    # The facts below tell in full what else its row says.
    if rule and problem.subject and not problem.facts and (rest := problem.detail.replace(rule.phrase, "").strip("; ")):
        sheet.add(one_line(rest[0].upper() + rest[1:], 300) + ".", "warn", lead="  ")


def _figure(value: Number | None) -> str:
    return format_times(value) if isinstance(value, int | float) else format_number(value, 3)


def _spread(siblings: Sequence[Sibling], most: int) -> list[Sibling]:
    """Return some from the whole range, with both its ends."""
    if len(siblings) <= most:
        return list(siblings)
    return [siblings[round(step * (len(siblings) - 1) / (most - 1))] for step in range(most)]


def _write_siblings(sheet: Sheet, problem: Problem, siblings: Sequence[Sibling]) -> None:
    """Compare the cases that have the rule's parameters, in order of those."""
    ruled = problem.rule.parameters if problem.rule else ()
    # A test that fails alike in several targets has one row.
    siblings = list({(each.failure.label, each.wrong, repr(each.max_abs)): each for each in siblings}.values())
    fitting = [each for each in siblings if each.parameters.keys() >= set(ruled)]
    siblings = sorted(fitting or siblings, key=lambda each: [natural_key(each.parameters.get(key)) for key in ruled])
    shown = _spread(siblings, 12 if sheet.height >= TALL else 6)
    figures = {
        "wrong": [
            f"{each.wrong:,}" + (f" of {each.total:,}" if each.total else "") if each.wrong else "" for each in shown
        ],
        "max abs": [_figure(each.max_abs) for each in shown],
        "max rel": [_figure(each.max_rel) for each in shown],
    }
    figures = {title: cells for title, cells in figures.items() if any(cells)}
    if not figures:
        return
    while len(figures) > 1 and sheet.width - _width(figures) < MIN_NAME + 2:
        figures.popitem()
    room = sheet.width - _width(figures)
    keys = varying([each.parameters for each in shown], ruled)
    names = {key: [value_cell(each.parameters.get(key)) for each in shown] for key in keys}
    is_one_test = len({function_of(each.failure.label) for each in shown}) == 1
    if not (names and is_one_test and _width(names) <= room) or any(key.startswith(POSITIONAL) for key in keys):
        tests = Siblings(each.failure.label for each in shown)
        names = {"test": [tests.shorten(each.failure.label, max(room - 2, MIN_NAME)) for each in shown]}
    sheet.heading("Its cases" if len(shown) == problem.distinct else "Some of its cases")
    lines = [Text() for _ in range(len(shown) + 1)]
    for title, cells in (*names.items(), *figures.items()):
        width, right = _width({title: cells}) - 2, title != "test"
        lines[0].append(styles.fit(value_cell(title), width, right=right) + "  ", styles.style("muted"))
        for line, cell in zip(lines[1:], cells, strict=True):
            line.append(
                styles.fit(cell, width, right=right) + "  ", styles.style("title" if title in ruled else "text")
            )
    sheet.lines += lines


def _width(columns: dict[str, list[str]]) -> int:
    return sum(max(map(cell_len, [value_cell(title), *cells])) + 2 for title, cells in columns.items())

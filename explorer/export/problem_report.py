"""One problem as a report: its rule, its cases side by side, and one example in full."""

from collections.abc import Iterator
from itertools import islice

from explorer.analysis.digits import format_number
from explorer.export import markdown, page
from explorer.export.escaping import markdown_block, markdown_code, markdown_prose, markdown_row, tag_text
from explorer.export.figures import bullets
from explorer.export.problem_wording import novelty, rule_counts, size_of
from explorer.export.render import render
from explorer.model.marks import EXPORT_MARKS
from explorer.model.problems import Problem
from explorer.text import counted, one_line
from explorer.workspace.problem_details import Sibling, rerun, siblings
from explorer.workspace.workspace import Workspace

MOST_ROWS, MOST_COLUMNS, LONGEST_CELL = 20, 8, 100
_REST = "To get the lost reports, run the tests without the one that crashed:"


def _sentences(workspace: Workspace, problem: Problem) -> list[str]:
    new = novelty(workspace, problem)
    size = size_of(problem.distinct, problem.count) + f", {new} since the baseline" * bool(new)
    partial = ["The logs were still being read, so this report is partial."] * workspace.overview().partial
    known = f", of which {count:,} known" if (count := workspace.known.count_in(problem)) else ""
    return [*partial, f"{size}{known}.", *rule_counts(problem), *problem.facts]


def _figure(value: object) -> str:
    return format_number(value, 3) if isinstance(value, int | float | complex) else ""


def _wrong(sibling: Sibling | None) -> str:
    return f"{sibling.wrong:,} of {sibling.total:,}" if sibling and sibling.wrong and sibling.total else ""


def _table(workspace: Workspace, problem: Problem) -> list[list[str]]:
    """Return a row of titles, and the first failures. Only the parameters that differ among them have a column."""
    problems = workspace.problems
    rows = list(islice(problems.rows(problem), MOST_ROWS))
    values = [problems.parameters(row) for row in rows]
    names = dict.fromkeys(name for own in values for name in own)
    varied = [name for name in names if len({own[name] for own in values if name in own}) > 1][:MOST_COLUMNS]
    columns = {"test": [row.label.rpartition("::")[2] for row in rows]}
    if len({row.attempt.target for row in rows if row.test}) > 1:
        columns["target"] = [row.attempt.target or "" for row in rows]
    figures = {each.failure.row: each for each in siblings(workspace, problem, most=MOST_ROWS)}
    found = [figures.get(row.row) for row in rows]
    cells = [
        *columns.items(),
        # A position means nothing without its test, whose name shows the value anyway.
        *((name, [str(own.get(name, "")) for own in values]) for name in varied if not name.startswith("param_")),
        ("wrong", list(map(_wrong, found))),
        ("max abs", [_figure(each and each.max_abs) for each in found]),
        ("max rel", [_figure(each and each.max_rel) for each in found]),
    ]
    shown = ([one_line(cell, LONGEST_CELL) for cell in (title, *column)] for title, column in cells if any(column))
    return list(map(list, zip(*shown, strict=True))) if len(rows) > 1 else []


def _left_out(problem: Problem) -> str:
    return f"And {counted(problem.distinct - MOST_ROWS, 'more failure')}." if problem.distinct > MOST_ROWS else ""


def _markdown(workspace: Workspace, problem: Problem) -> Iterator[str]:
    yield f"{EXPORT_MARKS['md']}# {markdown_code(one_line(problem.title, 300))}\n\n"
    yield from (f"- {markdown_prose(sentence)}\n" for sentence in _sentences(workspace, problem))
    if problem.lost and (command := rerun(workspace, problem)):
        yield f"\n{_REST}\n{markdown_block(command, 'sh')}\n"
    if table := _table(workspace, problem):
        titles, *rows = (markdown_row(map(markdown_prose, row)) for row in table)
        yield "".join(["\n", titles, "|---" * len(table[0]), "|\n", *rows])
        yield "\n" + f"{_left_out(problem)} One example follows.\n".lstrip()
    yield "\n" + markdown.failure_report(workspace, workspace.problems.first(problem))


def _page(workspace: Workspace, problem: Problem) -> Iterator[str]:
    yield f"{page.page_start(problem.title)}<h1>{tag_text(one_line(problem.title))}</h1>\n"
    yield bullets(_sentences(workspace, problem))
    if problem.lost and (command := rerun(workspace, problem)):
        yield f"<p>{_REST}</p>\n<pre>{tag_text(command)}</pre>\n"
    if table := _table(workspace, problem):
        yield '<table class="numbers">\n'
        for row in table:
            tag = "th" if row is table[0] else "td"
            yield f"<tr>{''.join(f'<{tag}>{tag_text(cell)}</{tag}>' for cell in row)}</tr>\n"
        yield f'</table>\n<p class="quiet">{_left_out(problem)}</p>\n<h2>One example</h2>\n'
    yield from page.failure_html(workspace, workspace.problems.first(problem), unfolded=True)
    yield "</body>\n</html>\n"


def render_problem(workspace: Workspace, problem: Problem, format: str) -> Iterator[str]:
    """The formats that hold records, and no prose, have one for each of its failures."""
    if format in ("md", "html"):
        return (_markdown if format == "md" else _page)(workspace, problem)
    return render(workspace, workspace.problems.members(problem), format)

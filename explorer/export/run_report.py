"""A whole run in Markdown that is short enough for a pull request, whatever the run holds."""

from collections.abc import Iterator

from explorer.export.escaping import markdown_block, markdown_cell_code, markdown_prose, markdown_row
from explorer.export.problem_wording import novelty, report_command, rule_counts, run_size, since_baseline
from explorer.model.marks import EXPORT_MARKS
from explorer.model.problems import Problem
from explorer.text import counted
from explorer.workspace.problem_details import rerun
from explorer.workspace.workspace import Workspace

MAX_BYTES = 7900
MOST_WARNINGS, MOST_FACTS, COMMAND_BYTES = 3, 2, 600
_LAST_LINE_BYTES = 60


def _row(workspace: Workspace, problem: Problem) -> str:
    new = "known" if workspace.known.covers(problem) else novelty(workspace, problem)
    subject = f"{markdown_cell_code(problem.subject, 100)} " if problem.subject else ""
    title = f"**{new}** " * bool(new) + subject + markdown_prose(problem.detail, 300)
    facts = " ".join(markdown_prose(fact, 250) for fact in [*rule_counts(problem), *problem.facts][:MOST_FACTS])
    example = markdown_cell_code(workspace.problems.first(problem).label, 100)
    return markdown_row((f"{problem.distinct:,}", title, facts, example, problem.id))


def _opening(workspace: Workspace) -> Iterator[str]:
    whole = workspace.overview()
    yield f"{EXPORT_MARKS['md']}## {run_size(workspace)}\n"
    if len(workspace.problems.all) > 1:
        yield f"\n{markdown_prose(workspace.problems.headline, 600)}\n"
    passes = (("test", whole.all_tests["passed"]), ("target", whole.all_targets["passed"]))
    passed = " and ".join(counted(count, noun) for noun, count in passes if count)
    changes = since_baseline(workspace)
    lines = [f"Since the baseline: {changes}."] * bool(changes) + [f"{passed} passed."] * bool(passed)
    lines += [f"{markdown_prose(workspace.known.sentence, 300)}."] * bool(workspace.known.sentence)
    lines += [f"Warning: {markdown_prose(warning, 250)}" for warning in whole.warnings[:MOST_WARNINGS]]
    if len(whole.warnings) > MOST_WARNINGS:
        lines.append(f"And {counted(len(whole.warnings) - MOST_WARNINGS, 'more warning')}.")
    yield "\n" * bool(lines) + "".join(f"- {line}\n" for line in lines)


def _closing(workspace: Workspace, first: Problem) -> Iterator[str]:
    if (command := rerun(workspace, first)) and len(command.encode(errors="replace")) <= COMMAND_BYTES:
        lead = "To get the reports that the crash lost" if first.lost else "To run the first example again"
        yield f"\n{lead}:\n{markdown_block(command, 'sh')}\n"
    yield f"\nFor the report of one problem:\n{markdown_block(report_command(workspace, first.id), 'sh')}\n"


def run_report(workspace: Workspace) -> str:
    problems, text = workspace.problems.all, "".join(_opening(workspace))
    if not problems:
        return text
    text += "\n| Failures | Problem | Evidence | Example | Id |\n|--:|---|---|---|---|\n"
    closing = "".join(_closing(workspace, problems[0]))
    room = MAX_BYTES - _LAST_LINE_BYTES - len((text + closing).encode())
    for shown, problem in enumerate(problems):
        row = _row(workspace, problem)
        if (room := room - len(row.encode())) < 0:
            return f"{text}\nAnd {counted(len(problems) - shown, 'more problem')}.\n{closing}"
        text += row
    return text + closing

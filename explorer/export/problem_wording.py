"""What the text summary and the reports say of a run's problems, as plain text."""

import shlex

from explorer.model.problems import Problem
from explorer.text import counted
from explorer.workspace.workspace import Workspace

MAX_PATH_BYTES = 400
"""Of the paths in a command that a report gives. Longer ones are left for the reader to fill in."""


def size_of(distinct: int, count: int) -> str:
    return counted(distinct, "failure") + f" ({count:,} with retries)" * (count != distinct)


def run_size(workspace: Workspace) -> str:
    """Return "97 failures in 7 problems", or what is to be said of a run with none."""
    whole = workspace.overview()
    if whole.failures:
        return f"{size_of(whole.distinct, whole.failures)} in {counted(len(workspace.problems.all), 'problem')}"
    if not (whole.all_tests or whole.all_targets):
        return "No test results were found"
    unnamed = whole.unlisted.get("failed") or whole.unlisted.get("error") or whole.unnamed_targets.get("build_failed")
    if unnamed:
        return "Something failed, but the log does not name it"
    return "The log is incomplete, and shows no failure" if whole.incomplete else "No failures"


def since_baseline(workspace: Workspace) -> str | None:
    """Return "3 new, 0 fixed", and the other changes where there are any."""
    counts = workspace.change_counts()
    others = [f"{counts[change]:,} {change}" for change in ("changed", "gone") if counts[change]]
    return ", ".join([f"{counts['new']:,} new", f"{counts['fixed']:,} fixed", *others]) if workspace.baseline else None


def novelty(workspace: Workspace, problem: Problem) -> str:
    """Return "new", "3 new" or ""."""
    if workspace.problems.is_new(problem):
        return "new"
    return f"{count:,} new" if (count := workspace.problems.new_failures(problem)) else ""


def rule_counts(problem: Problem) -> list[str]:
    return [f"{problem.rule.evidence.replace('cases', 'cases fail', 1)}."] if problem.rule else []


def paths_word(workspace: Workspace, *, first: bool = False) -> str:
    """Return the PATHs for a command. A leading dash could be taken for an option, and a `first` word for a command."""
    paths = shlex.join("./" * (path.startswith("-") or (first and path.isalpha())) + path for path in workspace.paths)
    usable = "-" not in workspace.paths and paths.isprintable() and len(paths.encode()) <= MAX_PATH_BYTES
    return paths if usable else "LOG"


def report_command(workspace: Workspace, problem_id: str) -> str:
    return f"explore export {paths_word(workspace)} --problem {problem_id}"

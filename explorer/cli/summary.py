"""`explore summary`: the first screen, as text, JSON or Markdown."""

import argparse
from collections import Counter
from typing import Any

from explorer.cli.check import exit_status
from explorer.cli.opening import loaded
from explorer.cli.output import json_lines, line, write_utf8
from explorer.export.problem_wording import novelty, report_command, rule_counts, run_size, since_baseline
from explorer.export.statuses import status_word
from explorer.model.problems import Problem
from explorer.model.runs import FAILING, TABLE_KINDS, TEST_STATUSES, Failure
from explorer.text import byte_size, counted, one_line
from explorer.workspace.workspace import Workspace

SCHEMA = 1
MOST_PROBLEMS, MOST_IN_FULL, MOST_FACTS, MOST_FILES = 40, 10, 3, 10


def _tally(counts: dict[str, int]) -> str:
    return " · ".join(f"{count:,} {status_word(status)}" for status, count in counts.items())


def _problem_record(workspace: Workspace, problem: Problem) -> dict[str, Any]:
    record = {name: getattr(problem, name) for name in ("id", "title", "count", "distinct", "groups")}
    record |= {"rule": problem.rule and problem.rule._asdict(), "subject": problem.subject or None}
    record |= {"facts": problem.facts, "lost": problem.lost, "known": workspace.known.count_in(problem)}
    return record | ({"new": workspace.problems.is_new(problem)} if workspace.baseline else {})


def _record(workspace: Workspace) -> dict[str, Any]:
    overview = workspace.overview()
    groups = [
        {"id": group.id, "title": group.title, "count": group.count, "distinct": group.distinct, "reason": group.reason}
        | {"known": workspace.known.count_in(group)}
        | ({"new": workspace.is_new(group)} if workspace.baseline else {})
        for group in workspace.groups()
    ]
    return {
        "schema": SCHEMA,
        "files": [{"path": file.path, "kind": file.kind, "skipped": file.skipped} for file in workspace.files()],
        "targets": [
            {"name": target.name, "status": target.status, "build": target.build} for target in workspace.targets()
        ],
        "builds": overview.builds,
        "attempts": overview.attempts,
        "tests": dict.fromkeys(TEST_STATUSES, 0) | overview.tests,
        "unlisted": overview.unlisted,
        "unlisted_targets": overview.unnamed_targets.get("passed", 0),
        "unlisted_unbuilt": overview.unnamed_targets.get("build_failed", 0),
        "groups": groups,
        "headline": workspace.problems.headline or f"{run_size(workspace)}.",
        "problems": [_problem_record(workspace, problem) for problem in workspace.problems.all],
        "known": workspace.known.distinct,
        "warnings": overview.warnings,
    }


def _own_words(failure: Failure, problem: Problem) -> list[str]:
    """An error's title leaves out the values and names that differ from case to case."""
    says_more = problem.kind == "step" or ("…" in problem.detail and problem.kind != "mismatch")
    return [failure.message] if says_more and failure.message not in problem.detail else []


def _problem(workspace: Workspace, problem: Problem, width: int, *, in_full: bool) -> None:
    new, known = novelty(workspace, problem), workspace.known.count_in(problem)
    mark = "KNOWN " if workspace.known.covers(problem) else "NEW " * (new == "new")
    parts = [] if mark == "KNOWN " else [new * (new != "new"), f"{known:,} known" * bool(known)]
    notes = "".join(f" ({note})" for note in parts if note)
    line(f"  {problem.id}  {problem.distinct:>{width},}  {mark}{one_line(problem.title, 200)}{notes}")
    first = workspace.problems.first(problem)
    example = one_line(first.label, 200) + f" and {problem.distinct - 1:,} more" * (problem.distinct > 1)
    facts = [*rule_counts(problem), *_own_words(first, problem), *problem.facts][: MOST_FACTS * in_full]
    for text in (*(one_line(fact, 200) for fact in facts), example):
        line(f"  {'':{len(problem.id)}}  {'':{width}}    {text}")


def _files(workspace: Workspace) -> None:
    notable = [file for file in workspace.files() if file.kind in TABLE_KINDS or file.skipped]
    reasons = Counter(file.skipped for file in notable if file.skipped)
    for file in [file for file in notable if not file.skipped][:MOST_FILES]:
        line(f"{file.kind:9}{one_line(file.path)} (see `explore table`)")
    for reason, count in reasons.most_common(MOST_FILES):
        first = next(file.path for file in notable if file.skipped == reason)
        line(f"skipped  {one_line(first)}{f' and {count - 1:,} more' if count > 1 else ''}: {one_line(reason or '')}")


def _tallies(workspace: Workspace) -> None:
    """Failing tests are left to the one count of failures."""
    overview, retries = workspace.overview(), workspace.retry_counts()
    unsteady = {verdict: count for verdict, count in retries.items() if verdict not in ("single", "identical")}
    unnamed = _tally(overview.unlisted)
    lines = {
        "baseline": since_baseline(workspace),
        "known": workspace.known.sentence,
        "tests": _tally({status: count for status, count in overview.tests.items() if status not in FAILING}),
        "unnamed": unnamed and f"{unnamed} (counted by the runner, not named in the log)",
        "targets": _tally(overview.all_targets),
        "retries": _tally(unsteady),
    }
    for title, text in lines.items():
        if text:
            line(f"{title:9}{one_line(text)}")


def _problems(workspace: Workspace) -> None:
    problems = workspace.problems.all
    if len(problems) > 1:
        line(f"\n{one_line(workspace.problems.headline)}")
    line()
    shown = problems[:MOST_PROBLEMS]
    width = len(f"{max(problem.distinct for problem in shown):,}")
    for place, problem in enumerate(shown):
        _problem(workspace, problem, width, in_full=place < MOST_IN_FULL)
    if len(problems) > MOST_PROBLEMS:
        line(f"  and {counted(len(problems) - MOST_PROBLEMS, 'more problem')}; --json lists them all")
    line()
    if crashed := next((problem for problem in shown if problem.lost), None):
        from explorer.workspace.problem_details import rerun

        if command := rerun(workspace, crashed):
            line(f"Without the crashing test: {command}")
    line(f"For a report: {report_command(workspace, shown[0].id)}")


def _print(workspace: Workspace, *, as_json: bool, as_markdown: bool = False) -> None:
    if as_json:
        json_lines([_record(workspace)])
        return
    if as_markdown:
        from explorer.export.run_report import run_report

        write_utf8([run_report(workspace)])
        return
    overview, files = workspace.overview(), workspace.files()
    size = byte_size(sum(file.size for file in files if not file.skipped))
    builds = f", {counted(overview.builds, 'build')}" if overview.builds > 1 else ""
    line(f"{one_line(' '.join(workspace.paths))}: {counted(len(files), 'file')}, {size}{builds}")
    line(f"{run_size(workspace)}.")
    _tallies(workspace)
    _files(workspace)
    if overview.failures:
        _problems(workspace)


def summary(args: argparse.Namespace) -> int:
    with loaded(args, warnings_only=True) as workspace:
        _print(workspace, as_json=args.json, as_markdown=args.md)
        return exit_status(args, workspace)

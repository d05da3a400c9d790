"""Writes the Summary page for any row of the navigator."""

from collections import Counter
from collections.abc import Sequence

from rich.text import Text

from explorer.export.wording import dotted, shard_name
from explorer.model.problems import Problem
from explorer.model.runs import FAILING, FAILING_TARGETS, Attempt, Failure, Group, LogFile, Target, Test
from explorer.text import byte_size, counted, one_line
from explorer.ui import styles
from explorer.ui.names import shorten
from explorer.ui.navigator.labels import label, shard_strip
from explorer.ui.navigator.nodes import Fixed, Shard, Suite, attempts_of, shards_of, status_of
from explorer.ui.phrases import duration, group_size, tally
from explorer.ui.summary.facts import Facts
from explorer.ui.summary.failure import write_failure
from explorer.ui.summary.problem import write_problem
from explorer.ui.widgets.page import Sheet
from explorer.workspace.workspace import Workspace

MAX_WARNINGS = 20
MAX_FACTS = 6
MAX_WORD = 44


def write_summary(sheet: Sheet, workspace: Workspace, facts: Facts) -> None:
    node, failure = facts.selection.node, facts.selection.failure
    cut: list[str] = []
    if failure is None and not isinstance(node, LogFile | Fixed):
        _write_outcome(sheet, workspace, alone=node is None)
    if isinstance(node, Problem | Group) and node.distinct == 1 and failure is not None:
        node = failure  # Nothing was joined, so the failure says it all.
    if isinstance(node, Problem):
        write_problem(sheet, workspace, node, facts)
    elif isinstance(node, Group):
        cut = _write_group(sheet, workspace, node, facts.shared)
    elif isinstance(node, Fixed):
        _write_fixed(sheet, node)
    elif isinstance(node, LogFile):
        _write_file(sheet, node, workspace.attempts_in(node), facts.counts)
    elif isinstance(node, Target | Shard | Suite | Attempt):
        _write_container(sheet, workspace, node, facts.counts)
    elif isinstance(node, Test) and failure is None:
        _write_test(sheet, node)
    if failure is not None:
        if not isinstance(node, Failure | Test):
            sheet.heading("Example" if isinstance(node, Problem) else "First failure")
        write_failure(sheet, workspace, facts, failure, said_above=isinstance(node, Problem))
    if isinstance(node, Problem):
        sheet.gap()
        sheet.field("Problem", [node.id], "muted")
    if isinstance(node, Group):
        sheet.heading("Why these are one group")
        sheet.add(node.reason)
        for fact in cut:
            sheet.add(fact, lead=f"{styles.glyph('bullet')} ")


def _write_outcome(sheet: Sheet, workspace: Workspace, *, alone: bool) -> None:
    """Say so when the whole run has no failure."""
    overview = workspace.overview()
    if overview.partial:
        if alone:
            sheet.add("Reading… Failures appear as they are found.", "muted")
        return
    counts = overview.all_tests + overview.all_targets
    if overview.failures or any(counts[status] for status in (*FAILING, *FAILING_TARGETS)):
        return
    if counts["running"] or workspace.follow:
        sheet.add("No failures so far. Pane 4 shows the log.", "good" if counts else "muted")
    elif not counts:
        sheet.add("No test results were found. Files lists what was read.", "muted")
    elif overview.warnings or counts["no_status"] or not counts["passed"]:
        sheet.add("No failure was found" + (", but there are warnings (!)." if overview.warnings else "."), "warn")
    else:
        skipped = " that ran" if counts["skipped"] else ""
        sheet.add(Text(f"All{skipped} passed.", styles.style("good") + styles.style("title")))
    sheet.gap()


def _write_title(sheet: Sheet, mark: Text, name: str, *facts: str | None) -> None:
    sheet.add(one_line(name), "title", lead=mark + " ")
    sheet.add(one_line(dotted(*facts)), "muted", lead="  ")


def _write_group(sheet: Sheet, workspace: Workspace, group: Group, shared: list[str]) -> list[str]:
    """Return the shared facts that were cut short or left out, to leave room for the first failure."""
    new = "new since the baseline" if workspace.baseline and workspace.is_new(group) else None
    size = group_size(group) + ("" if workspace.progress.finished else " so far")
    _write_title(sheet, styles.status_mark(group.status), group.title, size, new)
    shared = [fact[:1].upper() + fact[1:] for fact in shared]
    lines, abridged = [], []
    for fact in shared[:MAX_FACTS]:
        brief = " ".join(shorten(word, MAX_WORD) if "=" not in word else word for word in fact.split())
        excerpt, cut = sheet.excerpt(brief, 2)
        lines += excerpt
        abridged += [fact] * cut
    sheet.field("Shared", lines)
    return abridged + shared[MAX_FACTS:]


def _write_file(sheet: Sheet, file: LogFile, attempts: Sequence[Attempt], counts: Counter[str]) -> None:
    kind = "skipped" if file.skipped else file.kind or "not read yet"
    _write_title(sheet, Text(styles.glyph("bullet")), file.path, kind, byte_size(file.size))
    sheet.gap()
    sheet.field("Skipped", filter(None, [file.skipped]), "warn")
    _write_counts(sheet, attempts, counts)
    if file.kind == "text" and not attempts:
        sheet.add("It holds no test results that explore knows. Pane 4 shows its text.", "muted")
    sheet.field("Warnings", file.warnings[:MAX_WARNINGS], "warn")


def _write_counts(sheet: Sheet, attempts: Sequence[Attempt], rows: Counter[str]) -> None:
    sheet.field("Tests", filter(None, [tally(rows)]))
    totals = attempts[0].totals if len(attempts) == 1 else None
    if totals and +Counter(totals) != +rows:
        sheet.field("Totals", [tally(totals).append(" by the runner's own count", styles.style("muted"))])


def _write_container(
    sheet: Sheet, workspace: Workspace, node: Target | Shard | Suite | Attempt, counts: Counter[str]
) -> None:
    attempts = attempts_of(workspace, node)
    ran = attempts if isinstance(node, Suite) else [each for each in attempts if each.number or not each.target]
    mark, name, _ = label(workspace, node)
    facts = [styles.status_word(status_of(workspace, node)), counted(len(ran), "attempt") if len(ran) > 1 else None]
    if isinstance(node, Target):
        facts += [duration(node.seconds), f"build {node.build}" if workspace.overview().builds > 1 else None]
    elif not isinstance(node, Suite):
        facts += [attempts[0].target, shard_name(attempts[0]) if isinstance(node, Attempt) else None]
    _write_title(sheet, mark, name, *facts)
    if not isinstance(node, Suite) and len(shards_of(attempts)) > 1:
        sheet.field("Shards", [shard_strip(attempts)])
    _write_counts(sheet, attempts, counts)
    if not ran:
        sheet.add("The log holds its verdict, but no test output.", "muted", lead="  ")


def _write_test(sheet: Sheet, test: Test) -> None:
    attempt = test.attempt
    number = f"attempt {attempt.number}" if attempt.number else None
    facts = (styles.status_word(test.status), attempt.target, shard_name(attempt), number, duration(test.seconds))
    _write_title(sheet, styles.status_mark(test.status), test.name, *facts)
    sheet.gap()
    sheet.field("Log", [one_line(attempt.file.path)], "muted")


def _write_fixed(sheet: Sheet, fixed: Fixed) -> None:
    old = fixed.failure
    verdict = "fixed since the baseline" if fixed.passes else "not known to be fixed"
    target = old.attempt.target if old.test else None
    _write_title(sheet, styles.status_mark(fixed.status), old.label, verdict, fixed.note, target)
    sheet.heading("In the baseline")
    sheet.field("Message", [old.message or old.group.title])
    sheet.field("Log", [one_line(old.attempt.file.path)], "muted")
    sheet.field("Id", [old.id], "muted")

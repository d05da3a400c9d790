"""A failure as a bug report that is ready to paste."""

import textwrap
from collections.abc import Iterator, Sequence

from explorer.analysis.elements import elements
from explorer.analysis.tolerance import advice
from explorer.export import wording
from explorer.export.escaping import markdown_block, markdown_code, markdown_text
from explorer.model.evidence import Comparison
from explorer.model.marks import EXPORT_MARKS
from explorer.model.mismatch import Finding, Mismatch
from explorer.model.numbers import REPORT_DIGITS
from explorer.model.runs import Failure
from explorer.text import counted, one_line, printable
from explorer.workspace.views import Detail
from explorer.workspace.workspace import Workspace

MAX_REPORT_BYTES = 7900
"""One failure's report, which leaves room under 8 kB for the mark that begins a file."""
FOOTER_BYTES = 1300
NAME_BYTES = 300
SENTENCE_BYTES = 400
CELL_BYTES = 48
MESSAGE_BYTES = 1800
VALUE_BYTES = 500
TRACE_BYTES = 1500
RERUN_BYTES = 1000
MAX_ELEMENTS = 10
MAX_FRAMES = 8
MAX_EACH = 3
"""Mismatches, comparisons and traces in one report."""
MAX_GROUPS = 50
WRAP_COLUMNS = 110


def _clip(text: str, most: int) -> str:
    data = text.encode()
    return text if len(data) <= most else data[: most - 3].decode(errors="ignore") + "…"


def _code(text: str) -> str:
    return markdown_code(_clip(one_line(text), NAME_BYTES))


def _prose(text: str, most: int = SENTENCE_BYTES) -> str:
    return markdown_text(_clip(one_line(text), most))


def _wrapped(message: str) -> str:
    """A code block does not wrap, and a flattened log's message is one line."""
    if "\n" in message:
        return message
    return textwrap.fill(message, WRAP_COLUMNS, break_long_words=False, break_on_hyphens=False)


class _Report:
    """Takes sections while they fit, and remembers what did not."""

    def __init__(self) -> None:
        self.sections: list[str] = []
        self.left_out: dict[str, None] = {}
        self._room = MAX_REPORT_BYTES - FOOTER_BYTES

    def reserve(self, section: str, what: str) -> str:
        """Return the section if there is room for it, else nothing."""
        size = len(section.encode()) + 2
        if size > self._room:
            self.left_out[what] = None
            return ""
        self._room -= size
        return section

    def add(self, section: str, what: str) -> None:
        self.sections.append(self.reserve(section, what))

    def block(self, text: str, most: int, what: str) -> str:
        whole = printable(text).strip("\n")
        if (clipped := _clip(whole, most)) != whole:
            self.left_out[f"the end of {what}"] = None
        return markdown_block(clipped)

    def surplus(self, count: int, noun: str, plural: str | None = None) -> None:
        if count > MAX_EACH:
            self.left_out[counted(count - MAX_EACH, f"more {noun}", plural and f"more {plural}")] = None


def _facts(workspace: Workspace, detail: Detail) -> list[str]:
    failure, frame = detail.failure, detail.frame
    facts = [
        ("Target", _code(failure.attempt.target) if failure.attempt.target and failure.test else ""),
        ("Result", wording.outcome(failure)),
        ("Subtests", _prose(wording.failed_subtests(detail))),
        ("Where", _code(wording.frame_place(frame)) if frame else ""),
        ("Line", _code(frame.code) if frame and frame.code else ""),
        *((label, _prose(text)) for label, text in wording.verdicts(workspace, detail)),
        *(("Note", _prose(note)) for note in detail.notes[:MAX_EACH]),
    ]
    return [f"- **{label}:** {text}" for label, text in facts if text]


def _mismatch(report: _Report, mismatch: Mismatch, findings: list[Finding]) -> None:
    found = elements(mismatch)
    sentences = [*(finding.text for finding in findings), *advice(found), *mismatch.notes]
    lines = [f"- {_prose(sentence)}" for sentence in sentences]
    report.add("\n".join([f"**Mismatch:** {_prose(wording.headline(mismatch))}", *lines]), "a mismatch's findings")
    if worst := found.wrong[:MAX_ELEMENTS]:
        rows = [wording.element_titles(mismatch), ["--:"] * 6]
        rows += (wording.element_cells(element, REPORT_DIGITS) for element in worst)
        table = "\n".join("| " + " | ".join(_prose(cell, CELL_BYTES) for cell in row) + " |" for row in rows)
        caption = wording.elements_caption(mismatch, len(worst), found.wrong_count)
        report.add(f"{caption}\n\n{table}", "a table of elements")
        if len(worst) < len(found.wrong):
            report.left_out["the other wrong elements"] = None


def _comparison(report: _Report, comparison: Comparison) -> None:
    sides = ((comparison.lhs_label, comparison.lhs), (comparison.rhs_label, comparison.rhs))
    blocks = (f"{_code(label)}:\n{report.block(value, VALUE_BYTES, 'a compared value')}" for label, value in sides)
    report.add("\n\n".join(blocks), "two compared values")


def failure_report(workspace: Workspace, failure: Failure) -> str:
    """Return at most `MAX_REPORT_BYTES`, whatever the failure holds."""
    detail, report = workspace.detail(failure), _Report()
    report.add(f"## {_code(failure.label)}{wording.times(failure)}", "the name")
    report.add("\n".join(filter(None, (report.reserve(line, "some facts") for line in _facts(workspace, detail)))), "")
    rerun = ""
    if detail.rerun and len(detail.rerun.encode(errors="replace")) > RERUN_BYTES:
        report.left_out["the rerun command"] = None  # Part of a command would be worse than none.
    elif detail.rerun:
        rerun = report.reserve(f"**Rerun:**\n{markdown_block(detail.rerun, 'sh')}", "the rerun command")
    message = _wrapped((detail.message or failure.group.title)[: 2 * MESSAGE_BYTES])
    report.add(report.block(message, MESSAGE_BYTES, "the message"), "the message")

    # Traces take their room before the numbers do, since there may be any number of those.
    lines = [line for trace in detail.traces[-MAX_EACH:] for line in wording.short_trace(trace, MAX_FRAMES)]
    traces = ""
    if lines:
        block = report.block("\n".join(lines), TRACE_BYTES * min(len(detail.traces), 2), "the trace")
        traces = report.reserve(f"**Trace**, innermost first:\n{block}", "the trace")
    for mismatch, findings in zip(detail.mismatches[:MAX_EACH], detail.findings, strict=False):
        _mismatch(report, mismatch, findings)
    for comparison in detail.comparisons[:MAX_EACH]:
        _comparison(report, comparison)
    if detail.unread:
        report.left_out[f"about {detail.unread + len(detail.mismatches[MAX_EACH:]):,} more mismatches"] = None
    report.surplus(0 if detail.unread else len(detail.mismatches), "mismatch", "mismatches")
    report.surplus(len(detail.comparisons), "comparison")
    report.surplus(len(detail.traces), "trace")
    report.surplus(len(detail.notes), "note")
    if failure.tries > 1:
        report.left_out[counted(failure.tries - 1, "other attempt")] = None

    left_out = _clip(", ".join([*filter(None, report.left_out), "the rest of the log"]), SENTENCE_BYTES)
    command = wording.reopen_command(workspace, failure)
    if "`" in command:
        command = f"explore LOG --id {failure.id}"
    source = _clip(one_line(failure.attempt.file.path), NAME_BYTES).replace("`", "'")
    footer = f"From {markdown_code(source)}. Left out: {left_out}. To see it all: {markdown_code(command)}"
    return "\n\n".join(filter(None, [*report.sections, traces, rerun, footer])) + "\n"


def markdown(workspace: Workspace, failures: Sequence[Failure], whole_run: bool) -> Iterator[str]:
    rows = wording.folded(failures)
    groups = wording.by_group(rows, workspace.known)
    yield EXPORT_MARKS["md"]
    opened = whole_run or len(rows) != 1
    if opened:
        title = f": {_code(groups[0][0].title)}" if len(groups) == 1 else ""
        yield f"# {wording.size_of(rows, failures)}{title}\n\n"
        for line in wording.overview(workspace, groups, whole_run=whole_run):
            yield f"- {_prose(line)}\n"
    if len(groups) > 1:
        yield "\n| Failures | Symptom | Group |\n|--:|---|---|\n"
        for group, members in groups[:MAX_GROUPS]:
            yield f"| {len(members):,} | {_prose(group.title)} | {group.id} |\n"
        if len(groups) > MAX_GROUPS:
            yield f"\nAnd {counted(len(groups) - MAX_GROUPS, 'smaller group')}.\n"
    for _, members in groups:
        for failure in members:
            yield "\n" * opened + failure_report(workspace, failure)

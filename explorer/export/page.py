"""One self-contained web page for a failure, a group or a run. It has no script and loads nothing."""

from collections.abc import Iterator, Sequence
from importlib.resources import files

from explorer.analysis.word_diff import differing_words
from explorer.export import wording
from explorer.export.escaping import tag_text
from explorer.export.figures import bullets, marked, mismatch_html
from explorer.model.evidence import Comparison
from explorer.model.marks import EXPORT_MARKS
from explorer.model.runs import Failure
from explorer.text import counted, one_line, printable
from explorer.workspace.lists import picked
from explorer.workspace.workspace import Workspace

MAX_DETAILED = 600
"""Failures shown in full, shared among the groups. The others get one line each, so that a browser copes."""
MAX_EACH = 10
"""Mismatches, comparisons and traces of one failure."""
MAX_FRAMES = 40
MAX_VALUE_CHARS = 4000
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def _name(failure: Failure) -> str:
    target = failure.attempt.target if failure.test else None
    return tag_text(one_line(failure.label) + wording.times(failure)) + (
        f" <small>{tag_text(one_line(target))}</small>" if target else ""
    )


def _comparison(comparison: Comparison) -> str:
    whole = printable(comparison.lhs), printable(comparison.rhs)
    lhs, rhs = (text if len(text) <= MAX_VALUE_CHARS else text[:MAX_VALUE_CHARS] + "…" for text in whole)
    sides = zip((comparison.lhs_label, comparison.rhs_label), (lhs, rhs), differing_words(lhs, rhs), strict=True)
    figures = (
        f"<figure><figcaption>{tag_text(one_line(label))}</figcaption><pre>{marked(text, marks)}</pre></figure>"
        for label, text, marks in sides
    )
    return f'<div class="pair">{"".join(figures)}</div>\n'


def failure_html(workspace: Workspace, failure: Failure, *, unfolded: bool) -> Iterator[str]:
    detail = workspace.detail(failure)
    frame = detail.frame
    facts = [
        ("Result", wording.outcome(failure), "span"),
        ("Subtests", wording.failed_subtests(detail), "span"),
        ("Where", wording.frame_place(frame) if frame else None, "code"),
        ("Line", frame.code if frame else None, "code"),
        *((label, text, "span") for label, text in wording.verdicts(workspace, detail)),
        ("Rerun", detail.rerun, "code"),
        ("Log", failure.attempt.file.path, "code"),
    ]
    yield f'<details id="f-{failure.id}"{" open" * unfolded}><summary>{_name(failure)}</summary>\n<dl>'
    yield "".join(f"<dt>{label}</dt><dd><{tag}>{tag_text(text)}</{tag}></dd>" for label, text, tag in facts if text)
    yield f"</dl>\n<pre>{tag_text(detail.message or failure.group.title)}</pre>\n{bullets(detail.notes)}"
    for mismatch, findings in zip(detail.mismatches[:MAX_EACH], detail.findings, strict=False):
        yield from mismatch_html(mismatch, findings)
    yield from map(_comparison, detail.comparisons[:MAX_EACH])
    if lines := [line for trace in detail.traces[-MAX_EACH:] for line in wording.short_trace(trace, MAX_FRAMES)]:
        yield "<h3>Trace, innermost first</h3>\n<pre>" + tag_text("\n".join(lines)) + "</pre>\n"
    lists = (("mismatches", detail.mismatches), ("comparisons", detail.comparisons), ("traces", detail.traces))
    left_out = [f"{len(items) - MAX_EACH:,} of its {noun}" for noun, items in lists if len(items) > MAX_EACH]
    left_out += [f"about {detail.unread:,} later mismatches"] * bool(detail.unread)
    if failure.tries > 1:
        left_out.append(counted(failure.tries - 1, "other attempt"))
    command = tag_text(wording.reopen_command(workspace, failure))
    yield f'<p class="quiet">Left out: {", ".join([*left_out, "the rest of the log"])}. '
    yield f"To see it all: <code>{command}</code></p>\n</details>\n"


def _brief(rows: Sequence[Failure]) -> Iterator[str]:
    yield f'<p class="quiet">{counted(len(rows), "more failure")} in brief. Open one with <code>--id</code>.</p>\n<ul>'
    for row in rows:
        yield f"<li><code>{row.id}</code> {_name(row)}: {tag_text(one_line(row.message))}</li>\n"
    yield "</ul>\n"


def page_start(title: str) -> str:
    style = files("explorer.export").joinpath("page.css").read_text(encoding="utf-8")
    return (
        f'{EXPORT_MARKS["html"]}<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{tag_text(one_line(title))}</title>\n<style>\n{style}</style>\n</head>\n<body>\n"
    )


def page(workspace: Workspace, failures: Sequence[Failure], whole_run: bool) -> Iterator[str]:
    rows = wording.folded(failures)
    groups = wording.by_group(rows, workspace.known)
    alone = len(rows) == 1 and not whole_run
    title = rows[0].label if alone else wording.size_of(rows, failures)
    yield page_start(title)
    yield (f"<h1>{tag_text(one_line(rows[0].group.title if alone else title))}</h1>\n")
    if not alone:
        yield bullets(wording.overview(workspace, groups, whole_run=whole_run))
    if len(groups) > 1:
        yield '<table>\n<tr><th class="count">Failures</th><th>Symptom</th></tr>\n'
        for group, members in groups:
            link = f'<a href="#g-{group.id}">{tag_text(one_line(group.title))}</a>'
            yield f'<tr><td class="count">{len(members):,}</td><td>{link}</td></tr>\n'
        yield "</table>\n"
    room = MAX_DETAILED
    for done, (group, members) in enumerate(groups):
        if not alone:
            yield f'<h2 id="g-{group.id}">{tag_text(one_line(group.title))}</h2>\n'
        if len(groups) > 1:
            yield f'<p class="quiet">{tag_text(group.reason)}</p>\n'
        share = len(members) if len(rows) <= MAX_DETAILED else -(-room // (len(groups) - done))
        room -= len(members[:share])
        for failure in members[:share]:
            yield from failure_html(workspace, failure, unfolded=failure == groups[0][1][0])
        if len(members) > share:
            yield from _brief(picked(members, range(share, len(members))))
    yield "</body>\n</html>\n"

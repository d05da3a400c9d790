"""A failure as the JSON object that `failures --json` and JSON exports print."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from explorer.model.evidence import Frame, Trace
from explorer.model.mismatch import Mismatch, Number
from explorer.model.runs import Attempt, Failure, Test
from explorer.workspace.workspace import Workspace

# JSON allows these bare, but a terminal obeys them and some readers split lines at them.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def json_line(record: dict[str, Any]) -> str:
    """Return one line of JSON, with its line feed."""
    try:
        line = orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE).decode()
    except orjson.JSONEncodeError:  # An integer past 64 bits, or a file name that is not UTF-8.
        line = json.dumps(record, separators=(",", ":")) + "\n"
    if line.isascii() and "\x7f" not in line:
        return line
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", line)


def mismatch_record(mismatch: Mismatch, most: int | None = None) -> dict[str, Any]:
    """List the `most` worst elements, or all that are at hand."""
    # Commands that only need `json_line` should not pay for these.
    from explorer.analysis.elements import elements
    from explorer.analysis.findings import findings
    from explorer.analysis.limits import limits
    from explorer.analysis.rounding import is_beyond_rounding
    from explorer.analysis.tolerance import advice
    from explorer.model.numbers import json_number

    def number(value: Number | None) -> Any:
        return None if value is None else json_number(value)

    found = elements(mismatch)
    passing, worst = limits(found), found.wrong[:most]

    def bound(least: float | None, enough: float | None) -> dict[str, Any]:
        mendable = enough == math.inf or not (passing.nonfinite or mismatch.nonfinite)
        return {"least": number(least), "enough": number(enough) if mendable else None}

    return {
        "producer": mismatch.producer,
        "lhs_label": mismatch.lhs_label,
        "rhs_label": mismatch.rhs_label,
        "dtype": mismatch.dtype,
        "shape": mismatch.shape,
        "mismatched": mismatch.mismatched,
        "total": mismatch.total,
        "rtol": number(mismatch.rtol),
        "atol": number(mismatch.atol),
        "max_abs": number(mismatch.max_abs),
        "complete": mismatch.complete and len(worst) == found.wrong_count,
        "elements": [
            {"index": one.index, "lhs": number(one.lhs), "rhs": number(one.rhs), "tol": number(one.tol)}
            for one in worst
        ],
        "findings": [{"kind": finding.kind, "text": finding.text} for finding in findings(mismatch)],
        "rule": mismatch.rule,
        "max_rel": number(mismatch.max_rel),
        "passing_atol": bound(*passing.atol),
        "passing_rtol": bound(*passing.rtol),
        "nonfinite": passing.nonfinite,
        "ulps": passing.ulps,
        "beyond_rounding": is_beyond_rounding(found),
        "advice": advice(found),
        "histograms": [
            {"title": histogram.title, "bars": [{"label": bar.label, "count": bar.count} for bar in histogram.bars]}
            for histogram in mismatch.histograms
        ],
        "notes": mismatch.notes,
    }


def _frames(frames: Sequence[Frame]) -> list[dict[str, Any]]:
    return [
        {"file": one.file, "line": one.line, "function": one.function, "code": one.code, "module": one.module}
        for one in frames
    ]


def _trace(trace: Trace) -> dict[str, Any]:
    return {
        "kind": trace.kind,
        "error": trace.error,
        "message": trace.message,
        "frames": _frames(trace.frames),
        "link": trace.link,
        "others": [{"title": stack.title, "frames": _frames(stack.frames)} for stack in trace.others],
    }


def place_fields(attempt: Attempt) -> dict[str, Any]:
    return {
        "file": attempt.file.path,
        "build": attempt.build,
        "target": attempt.target,
        "shard": attempt.shard,
        "shards": attempt.shards,
        "run": attempt.run,
        "attempt": attempt.number,
    }


def test_record(test: Test) -> dict[str, Any]:
    name, status, seconds, attempt, failure = test
    return {"name": name, "status": status, **place_fields(attempt), "seconds": seconds, "id": failure and failure.id}


def failure_fields(workspace: Workspace, failure: Failure, *, read_text: bool = True) -> dict[str, Any]:
    """Return the fields that are also SQL columns. A folder scan knows an export by the first four keys."""
    detail = workspace.detail(failure) if read_text else None
    return {
        "id": failure.id,
        "test": failure.test,
        "status": failure.status,
        **place_fields(failure.attempt),
        "message": detail and detail.message,
        "group": failure.group.id,
        "retries": failure.retries,
        "rerun": detail and detail.rerun,
        "runner": failure.runner,
        "seconds": failure.seconds,
        "change": workspace.change(failure),
        "problem": workspace.problems.id_of(failure),
        "known": workspace.known.reason(failure),
    }


def failure_record(workspace: Workspace, failure: Failure) -> dict[str, Any]:
    detail = workspace.detail(failure)
    return {
        **failure_fields(workspace, failure),
        "spans": failure.spans,
        "location": failure.location and dict(zip(("file", "line"), failure.location, strict=True)),
        "mismatches": list(map(mismatch_record, detail.every_mismatch())),
        "traces": [_trace(trace) for trace in detail.traces],
        "comparisons": [
            {key: getattr(comparison, key) for key in ("producer", "lhs_label", "rhs_label", "lhs", "rhs")}
            for comparison in detail.comparisons
        ],
        "notes": detail.notes,
        "subtests": list(detail.subtests),
        "parameters": workspace.problems.parameters(failure),
        "lost_in": crash.id if (crash := workspace.problems.crash_of(failure)) else None,
    }


def json_lines(workspace: Workspace, failures: Sequence[Failure], whole_run: bool) -> Iterator[str]:
    return (json_line(failure_record(workspace, failure)) for failure in failures)

"""Reads logs through a workspace, for tests."""

import re
from collections import Counter
from contextlib import contextmanager
from dataclasses import astuple

from explorer.export.records import failure_record
from explorer.workspace.workspace import Workspace
from tests.support import CASES

ALL_CASES = sorted(found.parent for found in CASES.rglob("expected.json"))
RECORDED = [case for case in ALL_CASES if case.parent.name == "recorded"]


@contextmanager
def loaded(*paths, **options):
    with Workspace([str(path) for path in paths], **options) as workspace:
        workspace.read_once()
        yield workspace


def flatten(data):
    return b" ".join(data.split())


def rewrite(folder, change, into):
    """Copy a folder of logs, passing each log through `change`."""
    for path in folder.rglob("*"):
        if path.is_file():
            copy = into / path.relative_to(folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(change(path.read_bytes()) if path.suffix in (".log", ".txt") else path.read_bytes())
    return into


def statuses(workspace):
    return [(test.name, test.status) for test in workspace.tests()]


def everything(workspace):
    """Return all that the index knows, for comparing two readings of the same bytes."""
    return {
        "overview": workspace.overview(),
        "files": [(file.kind, file.skipped) for file in workspace.files()],
        "groups": [(group.id, group.count, group.distinct) for group in workspace.groups()],
        "headline": workspace.problems.headline,
        "problems": list(map(astuple, workspace.problems.all)),
        "targets": list(workspace.targets()),
        "tests": [
            (t.name, t.status, t.seconds, t.attempt.build, t.attempt.span, t.attempt.status) for t in workspace.tests()
        ],
        "failures": [
            (
                f.id,
                f.test,
                f.status,
                f.spans,
                f.stream,
                f.message,
                f.digest,
                f.group.id,
                f.attempt.number,
                f.retries,
                (f.made_good, f.tries, f.is_row, f.location, f.attempt.build, f.attempt.target),
                (workspace.problems.id_of(f), workspace.problems.parameters(f)),
            )
            for f in workspace.failures()
        ],
    }


def meaning(workspace):
    """Return what must survive a wrapper or flattening: all but spans, failure ids and white space."""

    def squeezed(text):
        return text and re.sub(r"\s+", " ", text).strip()

    failures = []
    for record in (failure_record(workspace, failure) for failure in workspace.failures()):
        plain = [record[key] for key in ("status", "build", "target", "shard", "attempt", "group", "retries")]
        plain += [record["problem"], record["parameters"]]
        mismatches = [
            [m[key] for key in ("producer", "shape", "mismatched", "complete", "elements")]
            for m in record["mismatches"]
        ]
        traces = [(t["error"], [(f["file"], f["line"]) for f in t["frames"]]) for t in record["traces"]]
        failures.append((squeezed(record["test"]), plain, mismatches, traces))
    return {
        "targets": list(workspace.targets()),
        "tests": Counter((squeezed(t.name), t.status, t.seconds) for t in workspace.tests()),
        "failures": failures,
    }

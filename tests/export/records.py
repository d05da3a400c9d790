"""Failures built from their parts, for tests that need no log."""

from types import SimpleNamespace

from explorer.export.render import render
from explorer.model.mismatch import WRONG, Cells, Mismatch
from explorer.model.runs import Attempt, Failure, Group, LogFile
from explorer.workspace.known import Known
from explorer.workspace.views import Detail
from explorer.workspace.workspace import Workspace


def failure(
    test="Suite.Case",
    runner="gtest",
    *,
    target=None,
    status="failed",
    outer=None,
    id="abc123",
    path="a.log",
    skipped=None,
):
    attempt = Attempt(
        LogFile(path, 100, skipped=skipped), 1, outer or ("bazel" if target else runner), (0, 100), target, number=1
    )
    group = Group("g1", "A symptom", "assertion", "They share a symptom.", count=1, distinct=1)
    return Failure(id, test, status, attempt, runner, group, ((0, 100),), "It broke", seconds=0.5, case=hash(id))


class OneFailure:
    """Stands in for a workspace whose one failure has the given evidence."""

    baseline = None
    known = Known()
    problems = SimpleNamespace(id_of=lambda _: "p1", parameters=lambda _: {}, crash_of=lambda _: None)

    def __init__(self, failure, text="", paths=("a.log",), **evidence):
        empty = {"mismatches": [], "traces": [], "comparisons": [], "frame": None, "rerun": None, "notes": []}
        findings = [[] for _ in evidence.get("mismatches", ())]
        defaults = {**empty, "message": failure.message, "findings": findings, "retries": "single"}
        defaults["every_mismatch"] = lambda: evidence.get("mismatches", [])
        self.failure, self.text, self.paths = failure, text, list(paths)
        self._detail = Detail(failure, **{**defaults, **evidence})

    def detail(self, failure):
        return self._detail

    def excerpt(self, failure):
        return iter([self.text])

    def change(self, failure):
        return None

    def files(self):
        return [self.failure.attempt.file]

    input_paths = Workspace.input_paths

    def render(self, format):
        return "".join(render(self, [self.failure], format))


def mismatch(lhs, rhs, *, label="lhs", notes=()):
    """Return an exact comparison of two lists of printed values, all wrong."""
    cells = Cells([(at,) for at in range(len(lhs))], lhs, rhs, bytes([WRONG]) * len(lhs))
    counts = {"shape": (len(lhs),), "mismatched": len(lhs), "total": len(lhs)}
    return Mismatch("numpy", "exact", label, "rhs", **counts, complete=True, cells=cells, notes=notes)

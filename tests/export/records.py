"""Failures built from their parts, for tests that need no log."""

from explorer.model.runs import Attempt, Case, Failure, Group, LogFile


def failure(test="Suite.Case", runner="gtest", *, target=None, status="failed", outer=None, id="abc123", path="a.log"):
    attempt = Attempt(LogFile(path, 100), 1, outer or ("bazel" if target else runner), (0, 100), target, number=1)
    group = Group("g1", "A symptom", "assertion", "They share a symptom.", count=1)
    made = Failure(id, test, status, attempt, runner, ((0, 100),), "", "It broke", 0.5, 0, group, Case([]))
    for holder in (made.case.failures, group.rows, attempt.failures):
        holder.append(made)
    return made

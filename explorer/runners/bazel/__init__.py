"""Bazel: its console, and the files of a bazel-testlogs tree."""

from explorer.runners.bazel import attempts, cut, streamed, summary
from explorer.scan.runner import Runner, Subject, Words
from explorer.scan.scopes import Level


def _rerun(subject: Subject, inner: Runner) -> Words | None:
    target = subject.target
    if not target or not target.startswith(("//", "@")) or not target.isprintable():
        return None
    if subject.status == "build_failed":
        return ["bazel", "build", target]
    chosen = inner.test_filter(subject) if subject.test else None
    return ["bazel", "test", target, *([f"--test_filter={chosen}"] if chosen else [])]


RUNNER = Runner(
    "bazel",
    Level.ATTEMPT,
    markers=(*attempts.MARKERS, *summary.MARKERS, *streamed.MARKERS, *cut.MARKERS),
    cut_at=(attempts.BANNER,),
    signs=(rb"Test output for ",),
    whole_lines=(rb"={20} Test output for [^ ]{1,500}(?: \([^()]{1,60}\))?:", rb"={80}"),
    line_starts=(
        rb"//[\w/.+-]{1,300}:[^ ]{1,200} (?:\(cached\) )?(?:PASSED|FAILED|FLAKY|TIMEOUT|NO STATUS|SKIPPED)",
        rb"/[^ ]{1,1000}/(?:test|attempt_\d{1,3})\.log(?!\))|Executed \d+ out of|Stats over \d",
    ),
    rerun_inner=_rerun,
)

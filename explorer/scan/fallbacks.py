"""Symptoms that follow from a runner's verdict alone, for failures whose text holds no evidence."""

from explorer.model.evidence import Symptom


def symptom(kind: str, title: str, reason: str, message: str = "") -> Symptom:
    return Symptom(kind, f"runner:{title}", title, reason, message or title, 0)


def ctest_result(kind: str, words: str) -> Symptom:
    return symptom(kind, f"CTest: {words}", "CTest gave them this result.")


NO_MESSAGE = symptom(
    "unknown", "Failed, no known message", "Their text holds no trace, mismatch or assertion in a known form."
)
REPORT_LOST = symptom(
    "unknown",
    "Failed, report lost in a crash",
    "Their process ended before it printed their reports.",
    "The test failed, but the log ends or its process died before the report was printed.",
)
RERUN = symptom(
    "unknown",
    "Failed and rerun, no report",
    "pytest ran them again, and printed no report of this try.",
    "This try failed and was rerun. pytest printed no report of it.",
)
REPORT_AWAITED = symptom("unknown", "Failed, report not printed yet", "Their runner prints its reports when it ends.")
CRASHED = symptom(
    "crash",
    "Crashed without a stack",
    "They were running when their process ended, and no stack was printed.",
    "The test was running when its process ended.",
)
CUT = symptom(
    "crash",
    "Running when the log ends",
    "They were running at the end of their log.",
    "The log ends in this test: its process died, or the log was cut.",
)
TIMED_OUT = symptom("timeout", "Timed out", "They ran out of time, and no stack was printed.")
NO_TEST_FAILED = symptom(
    "unknown",
    "Failed outside any test",
    "Their target failed, but the output shows no failed test and no trace.",
    "The target failed, but its output shows no failed test and no trace.",
)
RUN_FAILED = symptom(
    "unknown",
    "Run failed outside any test",
    "Their runner says that they failed, but names no failed test.",
    "The runner says that the run failed, but names no failed test.",
)
NO_OUTPUT = symptom(
    "unknown",
    "Failed, output not in the log",
    "Bazel says that they failed, but the log does not hold their output.",
    "The log does not hold this target's output. Open bazel-testlogs, or run with --test_output=errors.",
)
ONLY_LISTED = symptom(
    "unknown",
    "Failed, output cut from the log",
    "Only their runner's closing list names them.",
    "Only the closing list names this test. The start of the log is missing.",
)
NOT_BUILT = symptom(
    "build",
    "Failed to build",
    "Bazel could not build them, and the log does not hold a compiler's message for them.",
    "The target failed to build. No compiler message in the log names it or its package.",
)
INNER_FAILED = symptom(
    "unknown",
    "Entries with failed cases",
    "Each is a CTest or lit entry whose failed cases are listed on their own.",
    "Cases inside this entry failed. They are listed on their own.",
)

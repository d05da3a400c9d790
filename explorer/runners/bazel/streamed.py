"""--test_output=streamed. No banner names a test's output: only the `FAIL:` line after it says whose it was."""

from explorer.patterns import lazy
from explorer.runners.bazel.attempts import TIMED_OUT, Attempt, seen
from explorer.scan import fallbacks
from explorer.scan.cursor import LOOK_AHEAD
from explorer.scan.events import Draft, Run, StreamingBegan
from explorer.scan.scopes import TAIL, Markers, Scan

_REQUESTED = b" test output requested"
_NEXT = lazy(
    rb"(?:FAIL|FAILED|TIMEOUT|FLAKY): [/@]|INFO: (?:Found \d|Elapsed time)|Running (?:main\(\)|tests under)"
    rb"|\[={10}\] Running |={1,80} test session starts|-- Test timed out"
)


def _begin(scan: Scan, at: int) -> int:
    if not scan.text.endswith(b"WARNING: Streamed", 0, at) or scan.find(Attempt) or scan.quoted():
        return 0
    seen(scan, at)
    scan.state.streamed, scan.state.floor = True, scan.raw(at + len(_REQUESTED))
    scan.records.events.append(StreamingBegan())
    return at + len(_REQUESTED)


def end_output(scan: Scan, end: int, status: str) -> None:
    """End the output of a target that failed. Unless a runner explains that, all since the last run is the failure."""
    start, why = max(scan.floor, end - TAIL), "timeout" if status == "timeout" else "died"
    explained = any(scope.run.failures or not scope.ended for scope in scan.scopes)
    scan.close_all(end if explained else start, why)
    if not explained:
        run = Run("bazel", start, scan.stream, end=end, ending="timeout" if why == "timeout" else "unfinished")
        status, fallback = ("timeout", fallbacks.TIMED_OUT) if why == "timeout" else ("error", fallbacks.NO_TEST_FAILED)
        scan.records.add_failure(Draft(run, "bazel", None, status, [(start, end)], scan.stream, fallback))


def _timed_out(scan: Scan, at: int) -> int:
    """No line of Bazel's follows an attempt that timed out, and its test may go on to print a stack."""
    text = scan.text
    if not scan.state.streamed or scan.find(Attempt) or not text.endswith(b"--", 0, at):
        return 0
    reach = min(at + LOOK_AHEAD, len(text))
    following = _NEXT().search(text, at + len(TIMED_OUT), reach)
    end = following.start() if following else reach
    end_output(scan, scan.raw(end), "timeout")
    scan.state.floor = scan.raw(end)
    return end


MARKERS: Markers = ((_REQUESTED, _begin), (TIMED_OUT, _timed_out))

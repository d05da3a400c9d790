"""Takes passing tests in bulk where the lines of several programs, such as the ranks of a job, alternate."""

from bisect import bisect_left
from collections import defaultdict
from itertools import repeat
from typing import NamedTuple

from explorer.patterns import lazy
from explorer.runners.gtest.scope import NAME, GTest
from explorer.scan.cursor import series_of
from explorer.scan.scopes import Scan

_TESTS = series_of(rb"\[ RUN {1,6}\] (?!\[)" + NAME + rb"(?:\n\[ {1,7}OK \] \1 \((\d{1,12}) ms\)(?:\n|\Z)|\Z)")
_WORTH_A_TRY = lazy(rb"(?:\n\[ [^\n]{1,2000}){16}")
_FIRST_STEP, _LARGEST_STEP = 1 << 11, 1 << 18
_EARLIER = -1
"""The number of a RUN line that was read before."""


class _Program(NamedTuple):
    scope: GTest
    lines: list[int]
    """The numbers of its lines: a RUN and an OK for each name, and then any others."""
    names: list[bytes]
    times: list[bytes]


def take_passes(scan: Scan, at: int) -> int:
    """Read tagged lines that begin a test or pass it, whatever their streams. Return where they end."""
    if not _WORTH_A_TRY().match(scan.text, at):
        return at
    starts, own, step = scan.window.streams[0], scan.stream, _FIRST_STEP
    # The steps grow, so that little is matched that is not used.
    while starts[first := bisect_left(starts, at + 1)] == at + 1:
        stop = scan.text.rfind(b"\n", at, min(at + step, scan.window.end))
        if stop <= at or (at := _take(scan, first, scan.text[at + 1 : stop].split(b"\n"), at)) < stop:
            break
        step = min(step * 4, _LARGEST_STEP)
    scan.enter(own)
    return at


def _take(scan: Scan, first: int, lines: list[bytes], at: int) -> int:
    """Take lines up to the first that is of another kind. They begin with line `first` of the window."""
    starts, tags = scan.window.streams
    by_stream: defaultdict[str, list[int]] = defaultdict(list)
    for number, stream in enumerate(tags[first : first + len(lines)]):
        by_stream[stream].append(number)
    programs, taken = [], len(lines)
    for stream, numbers in by_stream.items():
        if numbers[0] < taken and (scope := _scope_of(scan, stream)):
            programs.append(program := _read(scope, numbers, lines))
            numbers = [number for number in program.lines[2 * len(program.names) :][:2] if number != _EARLIER]
        taken = min([taken, *numbers[:1]])
    shared: list[tuple[int, GTest, bytes, bytes]] = []
    for scope, numbers, names, times in programs:
        count = bisect_left(numbers, taken)
        if not count or (last := numbers[count - 1]) == _EARLIER:
            continue
        passed, in_test = divmod(count, 2)
        if not scope.owns_run:
            shared += zip(numbers[1:count:2], repeat(scope), names, times)
        elif passed:
            scan.add_all(scope, names[:passed], times[:passed])
        start, end = starts[first + last], starts[first + last] + len(lines[last])
        place = scan.raw(start if in_test else end)
        scope.test = (names[passed], b"", place) if in_test else None
        scope.tagged, scope.run.last, at = True, max(place, scope.run.last), max(at, end)
    for _, scope, name, time in sorted(shared):  # the rows of a shared run keep their order
        scan.add(scope, name, "passed", time)
    return at


def _scope_of(scan: Scan, stream: str) -> GTest | None:
    """Return a stream's program, unless it has something under way that such lines would end."""
    scan.enter(stream)
    scope = scan.find(GTest)
    if not (stream and scope and scope.stream == stream and scope.headed):
        return None
    return None if scope.ended or scope.quoting or scope.report is not None else scope


def _read(scope: GTest, numbers: list[int], lines: list[bytes]) -> _Program:
    own = [lines[number] for number in numbers]
    if scope.test:
        numbers, own = [_EARLIER, *numbers], [b"[ RUN ] " + scope.test[0], *own]
    parts = _TESTS().split(b"\n".join(own))  # unlike `findall`, this makes no object for each test
    if parts[1:] and parts[-2]:
        del parts[-4:]
    return _Program(scope, numbers, parts[1::4], parts[2::4])

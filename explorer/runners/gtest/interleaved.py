"""Takes passing tests in bulk where the lines of several programs, such as the ranks of a job, alternate."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

from explorer.runners.gtest.scope import NAME, GTest
from explorer.scan.scopes import Scan, series_of

_LINES = series_of(rb"\n\[ (?:RUN {1,6}\] (?!\[)" + NAME + rb"| {0,6}OK \] " + NAME + rb" \((\d{1,12}) ms\))(?![^\n])")
_FIRST_STEP, _LARGEST_STEP = 1 << 10, 1 << 18


@dataclass(slots=True)
class _Program:
    scope: GTest
    test: bytes | None
    last_line: int = -1
    names: list[bytes] = field(default_factory=list)
    times: list[bytes] = field(default_factory=list)


def take_passes(scan: Scan, at: int) -> int:
    """Read tagged lines that begin a test or pass it, whatever their streams. Return where they end."""
    starts, tags = scan.window.streams
    first, own = bisect_left(starts, at + 1), scan.stream
    if starts[first] != at + 1:
        return at
    programs: dict[str, _Program] = {}
    for line, (begun, passed, time) in enumerate(chain.from_iterable(_lines(scan.text, at, scan.window.end)), first):
        program = programs.get(tags[line]) or _enter(scan, tags[line], programs)
        if not program or passed != program.test:  # a test began inside another, or this is not its verdict
            break
        program.test, program.last_line = begun, line
        if passed and program.scope.owns_run:
            program.names.append(passed)
            program.times.append(time)
        elif passed:  # the rows of a shared run keep their order
            scan.add(program.scope, passed, "passed", time)
    for program in programs.values():
        if program.last_line >= 0:
            at = max(at, _leave(scan, program, starts[program.last_line]))
    scan.enter(own)
    return at


def _lines(text: bytes, at: int, end: int) -> Iterator[Iterator[tuple[bytes | None, bytes | None, bytes]]]:
    """Yield the groups of consecutive lines in growing steps, so that little is matched that is not used."""
    step = _FIRST_STEP
    while (stop := text.rfind(b"\n", at, min(at + step, end))) > at:
        parts = _LINES().split(text[at:stop])  # unlike `findall`, this makes no object for each line
        if missed := parts[-2]:
            del parts[-5:]
        yield zip(parts[1::5], parts[2::5], parts[3::5], strict=True)
        if missed:
            return
        at, step = stop, min(step * 4, _LARGEST_STEP)


def _enter(scan: Scan, stream: str, programs: dict[str, _Program]) -> _Program | None:
    """Meet a stream's program, unless it has something under way that such lines would end."""
    scan.enter(stream)
    scope = scan.find(GTest)
    if not (stream and scope and scope.stream == stream and scope.headed):
        return None
    if scope.ended or scope.quoting or scope.report is not None:
        return None
    return programs.setdefault(stream, _Program(scope, scope.test[0] if scope.test else None))


def _leave(scan: Scan, program: _Program, start: int) -> int:
    """Put a scope in the state that its last line leaves. Return where that line ends."""
    scope, end = program.scope, scan.text.index(b"\n", start)
    if program.names:
        scan.add_all(scope, program.names, program.times)
    last = scan.raw(start if program.test else end)
    scope.test = (program.test, b"", last) if program.test else None
    scope.tagged, scope.run.last = True, max(last, scope.run.last)
    return end

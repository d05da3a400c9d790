"""Long runs of lit, CTest and pytest-xdist, with skips, failures and tests that end out of order."""

import random
from collections.abc import Iterator

PASSED, SKIPPED, FAILED = range(3)
WORKERS = 8


def _schedule(count: int) -> Iterator[tuple[int, int | None]]:
    """Yield each test's number twice: with None when it starts, and with its result when it ends."""
    rng, running = random.Random(count), []
    for number in range(1, count + WORKERS):
        if number <= count:
            running.append(number)
            yield number, None
        if number >= WORKERS and running:
            ended = running.pop(rng.randrange(len(running)) if number % 50 == 0 else -1)
            yield ended, result_of(ended)


def result_of(number: int) -> int:
    return FAILED if number % 500 == 250 else SKIPPED if number % 13 == 0 else PASSED


def _totals(count: int) -> list[int]:
    results = list(map(result_of, range(1, count + 1)))
    return [results.count(result) for result in (PASSED, SKIPPED, FAILED)]


def lit(count: int) -> Iterator[str]:
    yield f"-- Testing: {count} tests, {WORKERS} workers --\n"
    for number in range(1, count + 1):
        name, result = f"Lumen Tools :: Fold/fold-{number}.mlir", result_of(number)
        yield f"{('PASS', 'UNSUPPORTED', 'FAIL')[result]}: {name} ({number} of {count})\n"
        if result == FAILED:
            yield f"{'*' * 20} TEST '{name}' FAILED {'*' * 20}\nExit Code: 1\n\n{'*' * 20}\n"
    yield "\nTesting Time: 99.00s\n  Passed: {}\n  Unsupported: {}\n  Failed: {}\n".format(*_totals(count))


def ctest(count: int) -> Iterator[str]:
    yield "Test project /home/ci/build\n"
    for number, result in _schedule(count):
        name = f"Blur::edges of {number}" if number % 7 == 0 else f"Blur.Case{number}"
        if result is None:
            yield f"        Start {number:6}: {name}\n"
            continue
        word = ("   Passed ", "***Skipped ", "***Failed ")[result]
        yield f"{number:6}/{count} Test {f'#{number}':>7}: {name} ..........{word}   0.0{number % 9} sec\n"
        if result == FAILED:
            yield "[==========] Running 1 test from 1 test suite.\n[ RUN      ] Blur.Inner\n"
            yield "blur.cc:3: Failure\nFailed\n"
            yield "[  FAILED  ] Blur.Inner (1 ms)\n[==========] 1 test from 1 test suite ran. (1 ms total)\n"
    yield f"\n99% tests passed, {_totals(count)[FAILED]} tests failed out of {count}\n"


def xdist(count: int) -> Iterator[str]:
    yield f"=== test session starts ===\ncreated: {WORKERS}/{WORKERS} workers\n\n"
    for number, result in _schedule(count):
        lead = "" if result is None else f"[gw{number % WORKERS}] [ 50%] {('PASSED', 'SKIPPED', 'FAILED')[result]} "
        yield f"{lead}tests/test_blur.py::test_edges{f'[f32 {number}]' if number % 3 else number} \n"
    yield "\n=== {} passed, {} skipped, {} failed in 12.34s ===\n".format(*_totals(count))

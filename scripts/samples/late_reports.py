"""Long runs in which every test fails, by the runners that print their reports after the last test.

Each writer is given the numbers of the tests, and the same in the order of their reports. With None for those, the run
has not come to its reports.
"""

from collections.abc import Iterator, Sequence

Numbers = Sequence[int]
_RULE, _LINE = "=" * 20, "_" * 20


def pytest_run(tests: Numbers, reports: Numbers | None) -> Iterator[str]:
    yield f"{_RULE} test session starts {_RULE}\n\n"
    yield from (f"test_tile.py::test_case[c{number}_] FAILED [ 50%]\n" for number in tests)
    if reports is None:
        return
    yield f"{_RULE} FAILURES {_RULE}\n"
    for number in reports:
        error = f">   check(tile)\nE   ValueError: got {number}!\n\ntest_tile.py:3: ValueError\n"
        yield f"{_LINE} test_case[c{number}_] {_LINE}\n\n{error}"
    yield f"{_RULE} short test summary info {_RULE}\n"
    yield from (f"FAILED test_tile.py::test_case[c{number}_] - ValueError\n" for number in reports)
    yield f"{_RULE} {len(tests)} failed in 1.00s {_RULE}\n"


def _unittest_reports(headers: dict[int, str]) -> Iterator[str]:
    for number, header in headers.items():
        frame = '  File "tile.py", line 3, in check\n    assert tile\n'
        trace = f"Traceback (most recent call last):\n{frame}AssertionError: got {number}!\n"
        yield f"\n{'=' * 70}\nFAIL: {header}\n{'-' * 70}\n{trace}"
    yield f"\n{'-' * 70}\nRan {len(headers)} tests in 1.0s\n\nFAILED (failures={len(headers)})\n"


def unittest_run(tests: Numbers, reports: Numbers | None) -> Iterator[str]:
    yield from (f"test_c{number}_ (tile.Tile) ... FAIL\n" for number in tests)
    if reports is not None:
        yield from _unittest_reports({number: f"test_c{number}_ (tile.Tile)" for number in reports})


def absltest_run(tests: Numbers, reports: Numbers | None) -> Iterator[str]:
    """All its classes have the same method."""
    yield "Running tests under Python 3.11.7: python\n"
    for number in tests:
        yield f"[ RUN      ] Tc{number}_.test_tile\n[  FAILED  ] Tc{number}_.test_tile\n"
    if reports is not None:
        yield from _unittest_reports({n: f"test_tile (__main__.Tc{n}_)\nTc{n}_.test_tile" for n in reports})


def cargo_run(tests: Numbers, reports: Numbers | None) -> Iterator[str]:
    yield f"     Running unittests src/lib.rs (target/debug/deps/tile-1)\n\nrunning {len(tests)} tests\n"
    yield from (f"test tile::c{number}_ ... FAILED\n" for number in tests)
    if reports is None:
        return
    yield "\nfailures:\n\n"
    for number in reports:
        name = f"tile::c{number}_"
        yield f"---- {name} stdout ----\nthread '{name}' panicked at src/lib.rs:3:5:\ngot {number}!\n\n"
    yield f"\ntest result: FAILED. 0 passed; {len(tests)} failed; 0 ignored; 0 measured; 0 filtered out\n"


WRITERS = (pytest_run, unittest_run, absltest_run, cargo_run)

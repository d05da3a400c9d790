"""Writes the benchmark's inputs. Each function returns the number of passing tests that it wrote."""

import random
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

from scripts.samples import faults, harnesses, late_reports
from scripts.samples.arrays import xla_near
from scripts.samples.bazel import banner, log_head
from scripts.samples.project import nightly
from scripts.samples.runners import Result, ci_stamped, flattened, gtest, pytest_verbose

_OPS = ("Blur", "Warp", "Resize", "Dither", "Sobel", "Median", "Rotate", "Quantize", "Mosaic", "Tonemap", "Crop")
_COPY = "COPYNUMBER"
CHATTER_LINES = 64
"""Logger lines added to each attempt of the flat log. They thin it to about 100 failures a megabyte."""


def _repeat(path: Path, size: int, template: str, passed: int) -> int:
    """Write copies of the template, each with its own number, until the file has `size` bytes."""
    data = template.encode()
    with open(path, "wb") as file:
        for copy in count(1):
            file.write(data.replace(_COPY.encode(), b"%d" % copy))
            if file.tell() >= size:
                break
    return copy * passed


def flat(path: Path, size: int) -> int:
    """The sample Bazel build over and over, with other labels and paths each time, on one line."""
    text, known = nightly(1)
    rng = random.Random(1)
    chatter = "".join(
        f"2026-03-04 02:11:{line % 60:02}.{rng.randrange(10**6):06}: I lumen/runtime/device.cc:{rng.randrange(400)}] "
        f"Placed {rng.choice(_OPS)} kernel on device {rng.getrandbits(44):#x} with {rng.randrange(9999)} tiles\n"
        for line in range(CHATTER_LINES)
    )
    lines = (line + chatter if line.startswith("=" * 20 + " Test output") else line for line in text.splitlines(True))
    template = flattened("".join(lines)).replace("lumen/", f"lumen{_COPY}/")
    return _repeat(path, size, template + " ", known.tests["passed"])


def _cases(suite: str, number: int, failing: int | None) -> list[Result]:
    results = [Result(f"{suite}.{_OPS[at % 11]}{_OPS[at * 3 % 7]}/{at}", ms=at % 9) for at in range(number)]
    if failing is not None:
        results[failing] = results[failing]._replace(status="failed", report=faults.wrong_layout("ops/op_test.cc:31"))
    return results


def dense(path: Path, size: int) -> int:
    """GoogleTest shards of 1,000 short cases, one of which fails."""
    output = gtest(_cases(f"KernelTest{_COPY}", 1000, 617)).text
    return _repeat(path, size, banner(f"//lumen/ops:op{_COPY}_test", output), 999)


def ci(path: Path, size: int) -> int:
    """Verbose pytest runs of 1,000 passing tests, with a timestamp on each line."""
    names = (
        f"tests/test_op{_COPY}.py::Test{_OPS[at % 11]}::test_{_OPS[at % 7].lower()}[uint8-{at}]" for at in range(1000)
    )
    return _repeat(path, size, ci_stamped(pytest_verbose([Result(name, ms=3) for name in names]).text), 1000)


def _long_run(write: Callable[[int], Iterator[str]], path: Path, size: int) -> int:
    """One run with skips and failures among its passes, at about 120 bytes a test."""
    tests = max(size // 120, harnesses.WORKERS)
    with open(path, "w") as file:
        file.writelines(write(tests))
    return sum(harnesses.result_of(number + 1) == harnesses.PASSED for number in range(tests))


def ranks(path: Path, size: int) -> int:
    """One GoogleTest program on each of 8 ranks, whose tagged lines alternate. One test in 500 fails."""
    tests = [
        Result(f"Ring.Case/{number}", "failed", _near(number)) if number % 500 == 250 else Result(f"Ring.Case/{number}")
        for number in range(max(size // (85 * harnesses.WORKERS), 1))
    ]
    with open(path, "w") as file:
        for line in gtest(tests).text.splitlines():
            file.writelines(f"[rank{rank}]:{line}\n" for rank in range(harnesses.WORKERS))
    return harnesses.WORKERS * sum(test.status == "passed" for test in tests)


def blank(path: Path, size: int) -> int:
    """One line with no markers. A word to look for lies far from the start, and another one ends it."""
    rng = random.Random(2)
    filler = " ".join(f"{rng.choice(_OPS).lower()}{rng.randrange(999)}" for _ in range(10_000)).encode() + b" "
    with open(path, "wb") as file:
        for word, share in ((b"firstword ", 0), (b"soughtword ", 0.75), (b"lastword", 1)):
            while file.tell() < size * share:
                file.write(filler)
            file.write(word)
    return 0


def folder(path: Path, files: int) -> int:
    """A bazel-testlogs tree of small logs, one in 50 with a failure."""
    passed = 0
    for number in range(files):
        package, target = f"pkg{number // 100}", f"op{number}_test"
        run = gtest(_cases(f"OpTest{number}", 12, 5 if number % 50 == 0 else None))
        (path / package / target).mkdir(parents=True)
        (path / package / target / "test.log").write_text(log_head(f"//{package}:{target}") + run.text)
        passed += len(run.results) - run.failures
    return passed


def pair(path: Path, size: int) -> int:
    """One failure that prints two whole arrays of about `size` elements, a tenth of them wrong."""
    rng = np.random.default_rng(3)
    expected = rng.uniform(1, 9, (max(size // 1000, 1), 1000)).astype(np.float32)
    actual = (expected + rng.normal(0, 0.5, expected.shape) * (rng.random(expected.shape) < 0.1)).astype(np.float32)
    message = xla_near(expected, actual, 0.0001, 0.001, whole=True)
    report = f"blur_test.cc:60: Failure\nValue of: Near(expected, actual)\n  Actual: false ({message})\nExpected: true"
    path.write_text(gtest([Result("BlurTest.Huge", "failed", report)]).text)
    return 0


def nights(path: Path, tests: int) -> int:
    """A hundred nights of one GoogleTest suite with noisy times. Each 1,000 tests tell four stories."""
    rng, passed = np.random.default_rng(4), 0
    names = [result.name for result in _cases("KernelTest", max(tests // 1000, 1) * 1000, None)]
    usual, report = rng.lognormal(3, 2, len(names)), faults.wrong_layout("ops/op_test.cc:31")
    usual[3::1000] = 900
    path.mkdir()
    for night in range(1, 101):
        took = usual * rng.uniform(0.8, 1.25, len(names))
        took[3::1000] *= 3 if night > 60 else 1
        failing = (True, night > 80, night % 9 == 4, *[False] * 997)
        results = [
            Result(name, "failed", report, ms) if failing[at % 1000] else Result(name, ms=ms)
            for at, (name, ms) in enumerate(zip(names, took.astype(int).tolist(), strict=True))
        ]
        (path / f"night-{night}.log").write_text((run := gtest(results)).text)
        passed += len(results) - run.failures
    return passed


def _near(number: int) -> str:
    return (
        f"tile_test.cc:{10 + number % 20}: Failure\nThe difference between got and want is 0.5, which exceeds 0.001, "
        f"where\ngot evaluates to {number}.5,\nwant evaluates to {number}, and\n0.001 evaluates to 0.001."
    )


def failing(path: Path, tests: int) -> int:
    """One GoogleTest run in which every test fails."""
    path.write_text(gtest([Result(f"Tile.Case/{number}", "failed", _near(number)) for number in range(tests)]).text)
    return 0


def failing_targets(path: Path, tests: int) -> int:
    """One Bazel build in which every target fails its one test."""
    with open(path, "w") as file:
        for number in range(tests):
            file.write(banner(f"//tile:t{number}_test", gtest([Result("Tile.Case", "failed", _near(number))]).text))
        file.writelines(f"//tile:t{number}_test  FAILED in 0.1s\n" for number in range(tests))
        file.write(f"Executed {tests} out of {tests} tests: {tests} fail locally.\n")
    return 0


def _late_reports(write: Callable[[range, range | None], Iterator[str]], path: Path, tests: int) -> int:
    with open(path, "w") as file:
        file.writelines(write(range(tests), range(tests)))
    return 0


def running_pytest(path: Path, tests: int) -> int:
    """A pytest session that has not come to its reports. Every test is rerun, and one in ten fails again."""
    with open(path, "w") as file:
        file.write(f"{'=' * 20} test session starts {'=' * 20}\n\n")
        for number in range(tests):
            words = ("RERUN", "PASSED" if number % 10 else "FAILED")
            file.writelines(f"test_tile.py::test_case[{number}] {word} [ 50%]\n" for word in words)
    return tests - -(-tests // 10)


def streamed(path: Path, targets: int) -> int:
    """A Bazel build with --test_output=streamed, in which every other target fails one of its ten tests."""
    with open(path, "w") as file:
        file.write("WARNING: Streamed test output requested. All tests will be run locally\n")
        for number in range(targets):
            file.write(gtest(_cases(f"OpTest{number}", 10, 3 if number % 2 else None)).text)
            file.write(f"FAIL: //tile:t{number}_test (see /logs/tile/t{number}_test/test.log)\n" * (number % 2))
    return targets * 10 - targets // 2


def repeated(path: Path, tries: int) -> int:
    """One test that fails in every iteration."""
    runs = (gtest([Result("Tile.Case", "failed", _near(number))]).text for number in range(tries))
    path.write_text("".join(f"\nRepeating all tests (iteration {n}) . . .\n\n{run}" for n, run in enumerate(runs, 1)))
    return 0


def rerun(path: Path, tests: int) -> int:
    """A pytest run in which one test in 2,000 passes on its rerun."""
    lines = [f"{'=' * 29} test session starts {'=' * 30}"]
    for number in range(tests):
        lines += [
            f"test_io.py::test_block[{number}] {word} [ 50%]" for word in ("RERUN", "PASSED")[number % 2000 > 0 :]
        ]
    path.write_text("\n".join([*lines, f"{'=' * 20} {tests} passed, {-(-tests // 2000)} rerun in 9.00s {'=' * 20}\n"]))
    return tests


def loop(path: Path, checks: int) -> int:
    """One test whose loop prints a mismatch at every turn."""
    path.write_text(gtest([Result("Tile.Loop", "failed", "\n".join(map(_near, range(checks))))]).text)
    return 0


def results(path: Path, rows: int) -> int:
    """A result list in which one row in 100 fails."""
    with open(path, "w") as file:
        file.writelines(
            f"Conv.Op/size_{row}_stride_{row % 4},{'Pass' if row % 100 else 'Fail'}\n" for row in range(rows)
        )
    return rows - -(-rows // 100)


WRITERS: dict[str, Callable[[Path, int], int]] = {
    **{write.__name__: write for write in (flat, dense, ci, blank, folder, pair, nights)},
    **{write.__name__: write for write in (failing, failing_targets, repeated, rerun, loop, results)},
    **{write.__name__: write for write in (running_pytest, streamed)},
    **{write.__name__: partial(_late_reports, write) for write in late_reports.WRITERS},
    **{write.__name__: partial(_long_run, write) for write in (harnesses.lit, harnesses.ctest, harnesses.xdist)},
    "ranks": ranks,
}

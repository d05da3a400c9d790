"""A week of Lumen's nightly pytest job, with one story of each kind that `explore history` tells."""

import random
from collections.abc import Iterator

import numpy as np

from scripts.samples.arrays import torch_assert_close
from scripts.samples.faults import values
from scripts.samples.runners import Result, pytest_verbose

NIGHTS = ("2026-02-25", "2026-02-26", "2026-02-27", "2026-02-28", "2026-03-01", "2026-03-02", "2026-03-03")
CUT_NIGHT = 1
WIDTHS = (8, 13, 16, 21, 24, 30, 32, 40, 45, 48, 64, 67, 100, 128, 250, 256)
_FILE = "tests/test_filters.py"


def _failed(name: str, arguments: str, line: int, call: str, message: str) -> Result:
    function, kind = name.partition("[")[0], message.partition(":")[0]
    report = [
        *[f"{arguments}\n"] * bool(arguments),
        f"    def {function}({arguments.partition(' ')[0]}):",
        f">       {call}",
        *(f"E       {part}" for part in message.split("\n")),
        f"\n{_FILE}:{line}: {kind}",
    ]
    return Result(f"{_FILE}::{name}", "failed", "\n".join(report), 30)


def _differs(name: str, arguments: str, line: int, got: np.ndarray, want: np.ndarray) -> Result:
    operator = name.partition("[")[0].removeprefix("test_")
    call = f"torch.testing.assert_close(lumen.{operator}(image), reference(image))"
    return _failed(name, arguments, line, call, "AssertionError: " + torch_assert_close(got, want, 1.3e-06, 1e-05))


def _results(seed: int, night: int) -> Iterator[Result]:
    # Inputs are the same each night. Times are not.
    inputs, clock = random.Random(seed), random.Random(seed * 100 + night)

    def passed(name: str, ms: float = 40) -> Result:
        return Result(f"{_FILE}::{name}", ms=round(ms * clock.uniform(0.85, 1.2)))

    for name in ("test_crop", "test_flip", "test_gamma", "test_histogram", "test_pad", "test_threshold"):
        yield passed(name)
    yield passed("test_pyramid", 2400 if night >= 3 else 600)
    want = values(inputs, 8, 8)
    yield _differs("test_tonemap", "", 31, want + (0.5 if night >= 5 else 2**-8), want)
    for width in WIDTHS:
        want = values(inputs, 4, width)
        got = np.where(np.arange(width) < width - width % 8, want, 0).astype(np.float32)
        name = f"test_sobel[{width}]"
        yield _differs(name, f"width = {width}", 48, got, want) if night >= 4 and width % 8 else passed(name)
    timed_out = _failed(
        "test_decode_async", "", 60, "pool.decode(path).result(timeout=5)", "TimeoutError: no frame in 5 s"
    )
    yield timed_out if night in (2, 5) else passed("test_decode_async", 300)
    mirror = _failed("test_mirror_edges", "", 72, 'lumen.resize(image, (9, 9), edge="mirror")', "KeyError: 'mirror'")
    yield mirror if night < 3 else passed("test_mirror_edges")
    yield _failed("test_exif_rotation", "", 85, "lumen.load(SIDEWAYS)", "NotImplementedError: EXIF orientation 6")


def week(seed: int) -> dict[str, str]:
    """Return each night's log by its file's name."""
    logs = {}
    for night, name in enumerate(NIGHTS):
        text = pytest_verbose(list(_results(seed, night)), durations=5).text
        logs[f"{name}.log"] = text[: text.index(f"{_FILE}::test_tonemap")] if night == CUT_NIGHT else text
    return logs

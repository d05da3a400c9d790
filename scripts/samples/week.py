"""A week of Lumen's nightly pytest job, with one story of each kind that `explore history` tells."""

import random
from collections.abc import Iterator

import numpy as np

from scripts.samples.arrays import tensorflow_all_close, torch_assert_close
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


def _tonemap_differs(got: np.ndarray, want: np.ndarray) -> Result:
    call = "torch.testing.assert_close(lumen.tonemap(image), reference(image))"
    return _failed("test_tonemap", "", 31, call, "AssertionError: " + torch_assert_close(got, want, 1.3e-06, 1e-05))


def _sobel_differs(width: int, got: np.ndarray, want: np.ndarray) -> Result:
    """TensorFlow prints every wrong element, so the log alone gives a heat map."""
    call = "check.assertAllClose(lumen.sobel(image), reference(image))"
    message = "AssertionError: " + tensorflow_all_close(got, want, 1e-06, 1e-06)
    return _failed(f"test_sobel[{width}]", f"width = {width}", 48, call, message)


def _results(seed: int, night: int) -> Iterator[Result]:
    # Inputs are the same each night. Times are not.
    inputs, clock = random.Random(seed), random.Random(seed * 100 + night)

    def passed(name: str, ms: float = 40) -> Result:
        return Result(f"{_FILE}::{name}", ms=round(ms * clock.uniform(0.85, 1.2)))

    for name in ("test_crop", "test_flip", "test_gamma", "test_histogram", "test_pad", "test_threshold"):
        yield passed(name)
    yield passed("test_pyramid", 2400 if night >= 3 else 600)
    want = values(inputs, 8, 8)
    yield _tonemap_differs(want + (0.5 if night >= 5 else 2**-8), want)
    for width in WIDTHS:
        want = values(inputs, 12, width)
        got = np.where(np.arange(width) < width - width % 8, want, 0).astype(np.float32)
        yield _sobel_differs(width, got, want) if night >= 4 and width % 8 else passed(f"test_sobel[{width}]")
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

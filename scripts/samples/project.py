"""The two logs of Lumen's night: a Bazel build, and a pytest job in CI."""

import random
from collections.abc import Callable, Sequence
from itertools import product

import numpy as np

from scripts.samples import faults
from scripts.samples.arrays import torch_assert_close
from scripts.samples.bazel import Build, Known
from scripts.samples.faults import values
from scripts.samples.runners import Result, Run, absltest, ci_stamped, gtest, pytest_verbose

ATTEMPTS = 3
_PACKAGES = ("color", "compiler", "filters", "geometry", "io", "kernels", "ops", "runtime")
_SUBJECTS = (
    *("affine", "alpha", "bilateral", "buffer", "canny", "crop", "dither", "exif", "flip", "gamma", "gradient"),
    *("histogram", "jpeg", "lanczos", "lut", "median", "morphology", "mosaic", "pad", "palette", "png", "pyramid"),
    *("quantize", "rotate", "sharpen", "sobel", "threshold", "tonemap"),
)
_CASES = ("Empty", "SinglePixel", "OddWidth", "Batched", "Strided", "Grayscale", "LargeImage", "Unaligned")


class _Nightly:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.build = Build(self.rng)

    def passing(self, suite: str, cases: Sequence[str]) -> list[Result]:
        return [Result(suite + case, ms=round(self.rng.lognormvariate(3, 1.2))) for case in cases]

    def failing(self, name: str, report: str, status: str = "failed") -> Result:
        return Result(name, status, report, self.rng.randrange(40, 900))

    def target(self, name: str, *shards: Callable[[int], Run]) -> None:
        """Run each shard until it passes or its attempts are used up."""
        played = []
        for shard in shards:
            runs = [shard(1)]
            while runs[-1].failures and len(runs) < ATTEMPTS:
                runs.append(shard(len(runs) + 1))
            played.append(runs)
        self.build.tests("//lumen/" + name.replace("/", ":"), played)

    def convolution(self) -> None:
        """A transposed gradient, a missing factor, and an edge bug that only stride 2 reaches."""
        target, suite = "ops/depthwise_conv_test", "DepthwiseConvTest.test"
        square, flat = values(self.rng, 6, 6), values(self.rng, 2, 3, 4)

        def wrong(case: str, line: int, got: np.ndarray, want: np.ndarray) -> Result:
            return self.failing(suite + case, faults.all_close(target, suite + case, line, got, want))

        gradients = [wrong("FilterGradNCHW", 212, square.T, square), wrong("InputGradAveraged", 240, flat * 4, flat)]
        forward = []
        for size, stride, padding in product((3, 5), (1, 2), ("SAME", "VALID")):
            case, want = f"Forward_kernel_{size}_stride_{stride}_padding_{padding}", values(self.rng, 8, 6)
            got = want.copy()
            got[:, -1] = values(self.rng, 8)
            forward += (
                [wrong(case, 131, got, want)] if (stride, padding) == (2, "SAME") else self.passing(suite, [case])
            )
        self.target(
            target,
            lambda _: absltest([*self.passing(suite, _CASES[:3]), *gradients]),
            lambda _: absltest(forward),
            lambda _: absltest(self.passing(suite, _CASES[3:])),
        )

    def resizing(self) -> None:
        """NaN in a few pixels, and an exception that is no assertion."""
        target, suite = "ops/resize_test", "ResizeTest.test"
        want = values(self.rng, 5, 7)
        got = want.copy()
        got[[0, 2, 3], [4, 1, 5]] = np.nan
        nan, mirror = suite + "LanczosZeroWeight", suite + "MirrorEdges"
        results = [
            *self.passing(suite, _CASES[:4]),
            Result(suite + "HalfPrecisionOnGpu", "skipped"),
            self.failing(nan, faults.all_close(target, nan, 97, got, want)),
            self.failing(mirror, faults.bad_padding(target, mirror), "error"),
        ]
        self.target(target, lambda _: absltest(results))

    def reduction(self) -> None:
        """A race: other numbers are wrong each time, in no pattern."""
        target, name = "ops/reduce_test", "ReduceTest.testParallelSum"
        want = values(self.rng, 4, 12, low=40, high=60)

        def attempt(_: int) -> Run:
            got = want + values(self.rng, 4, 12, low=-6, high=6)
            report = faults.all_close(target, name, 58, got, want)
            return absltest([*self.passing("ReduceTest.test", _CASES[:5]), self.failing(name, report)])

        self.target(target, attempt)

    def kernels(self) -> None:
        """XLA literals: patches for the heat map, a transpose, a flipped sign, a shift, and one too large to print."""
        image, tile, cube = values(self.rng, 16, 40, low=50), values(self.rng, 7, 7), values(self.rng, 2, 2, 3, 3)
        row, large = values(self.rng, 3, 12), values(self.rng, 4, 32, 32)
        spoiled = large.copy()
        spoiled[3, 24:] = values(self.rng, 8, 32)
        pairs = {
            1: {"BlurTest.GaussianSeparable": (image, faults.ringing(image)), "BlurTest.BoxTiled": (tile, tile.T)},
            3: {"BlurTest.LaplacianBatched": (cube, -cube), "BlurTest.MotionHorizontal": (row, np.roll(row, 1, 1))},
            4: {"BlurTest.GaussianLargeBatch": (large, spoiled)},
        }

        def shard(number: int) -> Callable[[int], Run]:
            def attempt(_: int) -> Run:
                wrong = [
                    self.failing(name, faults.near(self.rng, f"kernels/blur_test.cc:{60 * number + 23 * at}", *pair))
                    for at, (name, pair) in enumerate(pairs.get(number, {}).items())
                ]
                return gtest([*self.passing("BlurTest.", _CASES[number - 1 :: 4]), *wrong], (number, 4))

            return attempt

        self.target("kernels/blur_test", *map(shard, (1, 2, 3, 4)))

    def others(self) -> None:
        """FileCheck, a crash, import errors, a flaky test, a timeout and a build error."""
        rng, crash = self.rng, "WarpTest.testPerspectiveOutsideImage"

        def ending(suite: str, name: str, report: str, status: str = "failed") -> list[Result]:
            return [*self.passing(suite, _CASES[:3]), self.failing(name, report, status)]

        def tiling(attempt: int) -> Run:
            results = ending("TileTest.", "TileTest.LayoutCache", faults.wrong_layout("runtime/tile_test.cc:77"))
            return gtest(results if attempt == 1 else [Result(result.name) for result in results])

        def hang(attempt: int) -> Run:
            report = f"-- Test timed out at 2026-03-04 02:{35 + 5 * attempt}:07 UTC --"
            return gtest(ending("PoolTest.", "PoolTest.ShutdownWhileBusy", report, "timeout"))

        self.target(
            "compiler/dot_test", lambda _: gtest(ending("DotTest.", "DotTest.UsesTiles", faults.filecheck(rng)))
        )
        self.target(
            "ops/warp_test",
            lambda _: absltest(ending("WarpTest.test", crash, faults.segfault(rng, "ops/warp_test", crash), "crashed")),
        )
        self.target("io/decode_test", lambda _: Run(faults.import_error("io/decode_test"), []))
        self.target("io/encode_test", lambda _: Run(faults.import_error("io/encode_test"), []))
        self.target("runtime/tile_test", tiling)
        self.target("runtime/pool_test", hang)
        self.build.fails_to_build("//lumen/compiler:vectorize_test", faults.COMPILE_ERROR)


def nightly(seed: int) -> tuple[str, Known]:
    night = _Nightly(seed)
    for part in (night.convolution, night.kernels, night.resizing, night.reduction, night.others):
        part()
    for package, subject, kind in product(_PACKAGES, _SUBJECTS, ("test", "test_cpu")):
        if night.rng.random() < 0.9:
            night.build.passes(f"//lumen/{package}:{subject}_{kind}")
    return night.build.text(), night.build.known


def pytest_job(seed: int) -> tuple[str, Known]:
    """Attention that loses precision in float16 once the sequence is long."""
    rng, results = random.Random(seed), []
    for function, length, dtype in product(("layer_norm", "attention"), (16, 64, 256), ("float16", "float32")):
        name, ms = f"tests/test_torch_ops.py::test_{function}[{length}-{dtype}]", rng.randrange(20, 700)
        if function == "attention" and dtype == "float16" and length > 16:
            want = values(rng, length, 8)
            got = want + values(rng, length, 8, low=-1, high=1) * length / 2000
            message = "AssertionError: " + torch_assert_close(got, want, 0.001, 1e-05)
            report = [
                f"length = {length}, dtype = torch.{dtype}\n",
                "    def test_attention(length, dtype):",
                "        q, k, v = inputs(length, dtype)",
                ">       torch.testing.assert_close(lumen.attention(q, k, v), reference(q, k, v))",
                *(f"E       {line}" for line in message.split("\n")),
                "\ntests/test_torch_ops.py:44: AssertionError",
            ]
            results.append(Result(name, "failed", "\n".join(report), ms))
        else:
            results.append(Result(name, ms=ms))
    results.append(Result("tests/test_torch_ops.py::test_cuda_graphs", "skipped", "no GPU"))
    run, known = pytest_verbose(results), Known()
    known.count(run)
    text = f"##[group]Run pytest -v\npytest -v\n##[endgroup]\n{run.text}##[error]Process completed with exit code 1.\n"
    return ci_stamped(text), known

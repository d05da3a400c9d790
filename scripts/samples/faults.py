"""The bugs of Lumen, an invented library of image kernels. Each function returns one failure's report."""

import random

import numpy as np

from scripts.samples.arrays import tensorflow_all_close, xla_literal, xla_near, xla_shape
from scripts.samples.bazel import OUTPUT
from scripts.samples.runners import Frame, python_traceback

_SITE = "/opt/venv/lib/python3.10/site-packages"
_TEST_UTIL = f"{_SITE}/tensorflow/python/framework/test_util.py"
_NUMPY = f"{_SITE}/numpy/testing/_private/utils.py"
_ALL_CLOSE: list[Frame] = [
    (_TEST_UTIL, 3210, "assertAllClose", "self._assertAllCloseRecursive(a, b, rtol=rtol, atol=atol, msg=msg)"),
    (_TEST_UTIL, 3166, "_assertAllCloseRecursive", "self._assertArrayLikeAllClose("),
    (_TEST_UTIL, 3103, "_assertArrayLikeAllClose", "np.testing.assert_allclose("),
    (_NUMPY, 1715, "assert_allclose", "assert_array_compare(compare, actual, desired, err_msg=str(err_msg),"),
    (_NUMPY, 921, "assert_array_compare", "raise AssertionError(msg)"),
]


def values(rng: random.Random, *shape: int, low: float = 1, high: float = 99) -> np.ndarray:
    """Draw from Python's generator, whose stream does not change with numpy's version.

    Eighths are exact in float32, so every printer shows them with few digits.
    """
    drawn = [round(rng.uniform(low, high) * 8) / 8 for _ in range(int(np.prod(shape)))]
    return np.array(drawn, dtype=np.float32).reshape(shape)


def runfile(target: str, path: str) -> str:
    return f"{OUTPUT}/bin/lumen/{target}.runfiles/lumen/lumen/{path}"


def _logged(rng: random.Random, where: str, text: str) -> str:
    return f"2026-03-04 02:{rng.randrange(10, 40)}:{rng.uniform(10, 59):.6f}: {where}] {text}"


def all_close(target: str, test: str, line: int, got: np.ndarray, want: np.ndarray, tol: float = 1e-4) -> str:
    call = f"self.assertAllClose(result, reference, rtol={tol:g}, atol={tol:g})"
    frames = [(runfile(target, target + ".py"), line, test.partition(".")[2], call), *_ALL_CLOSE]
    return python_traceback(frames, "AssertionError: " + tensorflow_all_close(got, want, tol, tol))


def near(rng: random.Random, where: str, expected: np.ndarray, actual: np.ndarray) -> str:
    copies = [
        _logged(rng, f"I xla/tests/literal_test_util.cc:{line}", f"{word} {xla_shape(array)} {xla_literal(array)}")
        for line, word, array in ((55, "expected:", expected), (57, "actual:  ", actual))
    ]
    return "\n".join(
        [
            *copies,
            f"lumen/{where}: Failure",
            "Value of: LiteralTestUtil::Near(expected, actual, error)",
            f"  Actual: false ({xla_near(expected, actual, 0.0001, 0.001)})",
            "Expected: true",
        ]
    )


def ringing(image: np.ndarray) -> np.ndarray:
    """Spoil two round patches, most at their centres, which a heat map shows at a glance."""
    rows, columns = np.indices(image.shape)
    error = np.zeros(image.shape)
    for row, column, radius, peak in ((7, 11, 6.5, 30), (10, 30, 4.5, 9)):
        distance = np.hypot(rows - row, (columns - column) / 1.6) / radius
        error += np.where(distance < 1, peak * 50.0**-distance, 0)
    return (image + (error * 8).round() / 8 * np.where((rows + columns) % 2, 1, -1)).astype(np.float32)


def filecheck(rng: random.Random) -> str:
    check = f"/build/tmp/tempfile-{rng.getrandbits(48):012x}"
    module = [
        "; ModuleID = '__compute_module'",
        "define void @entry(ptr %buffers) {",
        "  call void @__lumen_runtime_ScalarMatMulF32(ptr %buffers)",
        "  ret void",
        "}",
    ]
    notes = {1: "X" + "~" * len(module[0]) + " error: no match found"}
    dump = []
    for number, line in enumerate(module, 1):
        dump += [f"{number:>12}: {line}", f"check:1'0     {notes.get(number, '~' * (len(line) + 1))}"]
        dump += ["check:1'1       ?" + " " * len(line) + "possible intended match"] * (number == 3)
    return "\n".join(
        [
            _logged(rng, "E xla/tests/filecheck.cc:75", "FileCheck stderr:"),
            f"{check}:1:8: error: CHECK: expected string not found in input",
            "CHECK: call void @__lumen_runtime_TiledMatMulF32\n       ^",
            f"<stdin>:1:1: note: scanning from here\n{module[0]}\n^",
            f"<stdin>:3:3: note: possible intended match here\n{module[2]}\n  ^",
            f"\nInput file: <stdin>\nCheck file: {check}\n\n-dump-input=help explains the following input dump.\n",
            "Input was:\n<<<<<<",
            *dump,
            ">>>>>>\n",
            "lumen/compiler/codegen_test_base.cc:48: Failure",
            "Value of: filecheck_result.value()\n  Actual: false\nExpected: true",
        ]
    )


def segfault(rng: random.Random, target: str, test: str) -> str:
    python = [
        (f"{_SITE}/tensorflow/python/eager/execute.py", 53, "quick_execute"),
        (runfile(target, "ops/warp.py"), 88, "warp_perspective"),
        (runfile(target, target + ".py"), 141, test.partition(".")[2]),
        ("/usr/lib/python3.10/unittest/case.py", 549, "_callTestMethod"),
        ("/usr/lib/python3.10/unittest/case.py", 591, "run"),
        (f"{_SITE}/absl/testing/absltest.py", 2131, "main"),
        (runfile(target, target + ".py"), 203, "<module>"),
    ]
    framework, kernels = f"{_SITE}/tensorflow/libtensorflow_framework.so.2", runfile(target, "ops/libkernels.so")
    native = [
        (framework, "_ZN3tsl17CurrentStackTraceB5cxx11Ev", "tsl::CurrentStackTrace[abi:cxx11]()"),
        ("/lib/x86_64-linux-gnu/libc.so.6", "", ""),
        ("/lib/x86_64-linux-gnu/libc.so.6", "gsignal", "gsignal"),
        (kernels, "_ZN5lumen14SampleBilinearEPKfiiff", "lumen::SampleBilinear(float const*, int, int, float, float)"),
        (kernels, "_ZN5lumen10WarpKernel7RunTileEii", "lumen::WarpKernel::RunTile(int, int)"),
        (kernels, "_ZN5lumen10WarpKernel7ComputeEv", "lumen::WarpKernel::Compute()"),
        ("/lib/x86_64-linux-gnu/libc.so.6", "clone", "clone"),
    ]
    base = 0x7F0000000000 + (rng.getrandbits(24) << 12)
    return "\n".join(
        [
            "Fatal Python error: Segmentation fault\n",
            f"Current thread {base:#018x} (most recent call first):",
            *(f'  File "{file}", line {line} in {function}' for file, line, function in python),
            "*** Received signal 11 ***\n*** BEGIN MANGLED STACK TRACE ***",
            *(
                f"{path}({symbol}+{0x4C + 0x31 * depth:#x})[{base + 0x9D3C4 * depth:#x}]"
                for depth, (path, symbol, _) in enumerate(native, 1)
            ),
            "*** END MANGLED STACK TRACE ***\n\n*** Begin stack trace ***",
            *(f"\t{name}" for _, _, name in native),
            "*** End stack trace ***",
        ]
    )


def import_error(target: str) -> str:
    frames = [
        (runfile(target, target + ".py"), 12, "<module>", "from lumen.io import codecs"),
        (runfile(target, "io/codecs.py"), 9, "<module>", "from lumen.color.profiles import SRGB_TO_LINEAR"),
    ]
    error = "ImportError: cannot import name 'SRGB_TO_LINEAR' from 'lumen.color.profiles'"
    return python_traceback(frames, f"{error} ({runfile(target, 'color/profiles.py')})") + "\n"


def bad_padding(target: str, test: str) -> str:
    frames = [
        (runfile(target, target + ".py"), 174, test.partition(".")[2], 'result = resize(image, (9, 9), edge="mirror")'),
        (runfile(target, "ops/resize.py"), 61, "resize", "padding = _EDGE_MODES[edge]"),
    ]
    return python_traceback(frames, "KeyError: 'mirror'")


def wrong_layout(where: str) -> str:
    return "\n".join(
        [
            f"lumen/{where}: Failure\nExpected equality of these values:",
            '  tile.DebugString()\n    Which is: "f32[64,32] row major, 2 planes"',
            '  "f32[64,32] column major, 2 planes"',
        ]
    )


COMPILE_ERROR = """\
ERROR: /build/lumen/lumen/compiler/BUILD:41:8: Compiling lumen/compiler/vectorize_test.cc failed: (Exit 1): \
gcc failed: error executing command /usr/bin/gcc -O2 -std=c++17 -c lumen/compiler/vectorize_test.cc
lumen/compiler/vectorize_test.cc: In member function 'virtual void VectorizeTest_Tail_Test::TestBody()':
lumen/compiler/vectorize_test.cc:58:21: error: 'class lumen::LoopNest' has no member named 'lane_count'
   58 |   EXPECT_EQ(8, nest.lane_count());
      |                     ^~~~~~~~~~"""

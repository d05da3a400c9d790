"""Times fuzzy search over many names. It runs as a process of its own, so that its memory can be told."""

import json
import random
import sys
import time
from collections.abc import Iterator

from explorer.analysis.fuzzy import Names

_WORDS = (
    *("Add", "Affine", "Batch", "Bilinear", "Blur", "Broadcast", "Cast", "Clip", "Concat", "Conv", "Crop", "Depthwise"),
    *("Dilated", "Dot", "Filter", "Fused", "Gather", "Grad", "Half", "Input", "Layout", "Matmul", "Max", "Norm", "Pad"),
    *("Pool", "Quantize", "Reduce", "Resize", "Scatter", "Slice", "Softmax", "Sort", "Sparse", "Tile", "Transpose"),
)
FUNCTIONS = 10_000
"""Distinct test functions, each of which runs with many parameters."""
LAST = "ZigzagTest.testApproximateMedianNCHW/size_77777_stride_3"
"""Added after all the others, where a search that stops early would lose it."""
QUERIES = (
    *("d", "de", "depth", "depthwsie filtergrad", "dw conv nchw", "aprox median", "testFusedPadGrad", "stride_2"),
    *("sort size_12", "77777", "conv float16 stride_4", "nothing like this"),
)
FIND_LAST = ("zigzag", "approximate median", "size_77777", LAST)


def names(count: int) -> Iterator[str]:
    rng = random.Random(4)
    for number in range(count - 1):
        if number % max(count // FUNCTIONS, 1) == 0:
            function = (
                f"{rng.choice(_WORDS)}OpsTest.test{''.join(rng.sample(_WORDS, 3))}{rng.choice(('', 'NCHW', 'NHWC'))}"
            )
        kind = rng.choice(("float16", "float32", "int8"))
        yield f"{function}/{kind}_size_{rng.randrange(2000)}_stride_{rng.randrange(1, 4)}_seed_{number % 1000}"
    yield LAST


def main(count: int) -> None:
    listed, start = Names(), time.perf_counter()
    listed.add(names(count))
    built, times = time.perf_counter() - start, {}
    for query in QUERIES:
        start = time.perf_counter()
        listed.search(query, 200)
        times[query] = time.perf_counter() - start
    found = sum(listed.search(query, 200)[0].name == LAST for query in FIND_LAST)
    print(json.dumps({"built": built, "times": times, "found": found, "sought": len(FIND_LAST)}))


if __name__ == "__main__":
    main(int(sys.argv[1]))

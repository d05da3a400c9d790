"""Writes sample_logs/tensors/: the layers of a small made-up network, from a reference and from a faulty port.

The port sums in another order, so its layers drift by rounding, and from block 3 on a kernel that works in blocks of
16 leaves the last 4 of 36 columns at zero.
"""

from pathlib import Path

import numpy as np

FOLDER = Path(__file__).resolve().parent.parent / "sample_logs" / "tensors"
TOKENS, WIDTH, BLOCKS, FAULTY = 12, 36, 5, 3


def layers(*, is_port: bool) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(7)
    hidden = rng.normal(size=(TOKENS, WIDTH)).astype(np.float32)
    dumped = {"embed": hidden}
    order = slice(None, None, -1 if is_port else 1)
    for block in range(BLOCKS):
        weights = (rng.normal(size=(WIDTH, WIDTH)) / WIDTH**0.5).astype(np.float32)
        projected = sum(hidden[:, at, None] * weights[at] for at in range(WIDTH)[order])
        activated = projected / (1 + abs(projected))
        if is_port and block == FAULTY:
            activated[:, WIDTH - WIDTH % 16 :] = 0
        hidden = hidden + activated
        dumped |= {f"blocks.{block}.linear": projected, f"blocks.{block}.softsign": activated}
    return dumped | {"output": hidden}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    np.savez(FOLDER / "reference.npz", **layers(is_port=False))
    np.savez(FOLDER / "port.npz", **layers(is_port=True))

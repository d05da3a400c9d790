"""Tells paths that hold arrays from those that hold logs, by names alone. Every command asks, so it imports little."""

import os
from collections.abc import Iterator, Sequence

ENDINGS = (".npy", ".npz", ".safetensors")
PICKLES = (".pt", ".pth", ".ckpt", ".pkl")
_COMPANIONS = (".json", ".yaml", ".yml", ".toml", ".md", ".py", ".onnx", ".png")
"""What lies beside dumped arrays without making their folder one of logs."""


def ending(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def files_under(folder: str) -> Iterator[str]:
    """Yield the files in a folder and below it, without hidden ones."""
    seen = {os.path.realpath(folder)}
    for parent, folders, files in os.walk(folder, onerror=_raise, followlinks=True):
        real = {os.path.realpath(os.path.join(parent, name)): name for name in folders if name[0] != "."}
        folders[:] = [name for path, name in real.items() if path not in seen]
        seen.update(real)
        yield from (os.path.join(parent, name) for name in files if name[0] != ".")


def _raise(error: OSError) -> None:
    raise error


def are_tensors(paths: Sequence[str]) -> bool:
    """Say whether one path is a file of arrays, or each is a folder that holds some and nothing like a log."""
    if any(ending(path) in ENDINGS + PICKLES and not os.path.isdir(path) for path in paths):
        return len(paths) <= 2
    return all(os.path.isdir(path) and _holds_only_arrays(path) for path in paths)


def _holds_only_arrays(folder: str) -> bool:
    found = False
    try:
        for file in files_under(folder):
            if ending(file) in ENDINGS + PICKLES:
                found = True
            elif ending(file) not in _COMPANIONS and not os.path.basename(file).upper().startswith("README"):
                return False
    except OSError:
        return False
    return found

"""Lists the arrays that a path holds."""

import os
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from explorer.errors import ExploreError
from explorer.source.entry import natural_order
from explorer.source.reader import FileSource
from explorer.tensors.npy import SAVE_INSTEAD, NotNumbers, read_npy, read_npz
from explorer.tensors.paths import ENDINGS, PICKLES, ending, files_under
from explorer.tensors.safetensors import read_safetensors
from explorer.tensors.tensor import Tensor


class Listing(NamedTuple):
    tensors: list[Tensor]
    is_ordered: bool
    """They are in the order in which they were written."""
    skipped: list[str]
    """Why each array that holds no numbers is left out."""
    is_one_array: bool = False
    """It is a .npy file, whose name need not be that of its counterpart."""


def list_tensors(path: str, raw_type: str | None = None) -> Listing:
    """Read only the headers. In a folder, an array is named by its file's path and then by its own name."""
    if not os.path.isdir(path):
        return _in_file(path, os.path.splitext(os.path.basename(path))[0], raw_type)
    tensors: list[Tensor] = []
    skipped: list[str] = []
    files = natural_order([file for file in files_under(path) if ending(file) in ENDINGS + PICKLES])
    readable = [file for file in files if ending(file) in ENDINGS]
    for file in readable or files:
        stem = os.path.splitext(os.path.relpath(file, path))[0]
        try:
            found = _in_file(file, stem, raw_type)
        except NotNumbers as error:
            found = Listing([], False, [str(error)])
        tensors += [one if found.is_one_array else replace(one, name=f"{stem}/{one.name}") for one in found.tensors]
        skipped += found.skipped
    skipped += [f"{file} is a pickle. {SAVE_INSTEAD}" for file in files if ending(file) in PICKLES]
    if not files:
        raise ExploreError(f"{path} holds no .npy, .npz or .safetensors file")
    return Listing(tensors, False, skipped)


def _in_file(path: str, stem: str, raw_type: str | None) -> Listing:
    if ending(path) in PICKLES:
        raise ExploreError(f"{path} is a pickle, as torch.save writes. {SAVE_INSTEAD}")
    if ":" in path.partition("/")[0] and not os.path.exists(path):
        raise ExploreError(f"{path}: files of arrays are read only on this machine; copy it here first")
    if not os.path.isfile(path):
        raise ExploreError(f"{path}: {'not a regular file' if os.path.exists(path) else 'No such file or directory'}")
    if ending(path) == ".npz":
        found = list(read_npz(path, raw_type))
        skipped = [str(one) for one in found if isinstance(one, NotNumbers)]
        return Listing([one for one in found if isinstance(one, Tensor)], True, skipped)
    if ending(path) == ".safetensors":
        by_name = {tensor.name: tensor for tensor in read_safetensors(path, partial(FileSource, path))[0]}
        return Listing([by_name[name] for name in natural_order(list(by_name))], False, [])
    return Listing([read_npy(path, stem, raw_type)], False, [], is_one_array=True)

"""numpy's .npy files, and the .npz archives of them."""

import io
import math
import os
import struct
import tokenize
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

from explorer.errors import ExploreError
from explorer.model.arrays import np
from explorer.source.reader import FileSource, Source
from explorer.tensors.fortran import row_major
from explorer.tensors.tensor import IN_MEMORY, Progress, Tensor, Values, dtype_named, spooled
from explorer.text import byte_size

MAX_HEADER = 16_384
SAVE_INSTEAD = "Nothing is ever unpickled; save plain arrays with numpy.savez or safetensors' save_file instead"
_STEP = 1 << 20
_MOST_DEFLATED = 1032
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError, struct.error)


class NotNumbers(ExploreError):
    """An array of strings, dates or records."""


def read_npy(path: str, name: str, raw_type: str | None) -> Tensor:
    """`raw_type` is what an array holds whose type numpy could not name when it saved it."""
    file = FileSource(path)
    return _tensor(path, name, file.read(0, MAX_HEADER), file.size, raw_type, lambda _: (FileSource(path), 0))


def read_npz(path: str, raw_type: str | None) -> Iterator[Tensor | NotNumbers]:
    """Yield the arrays in the order in which they were written."""
    try:
        archive = _archive(path, os.stat(path).st_mtime_ns)
        for member in archive.infolist():
            label = f"{path}/{member.filename}"
            if member.filename.endswith(".pkl"):
                raise ExploreError(f"{path} holds a pickle. {SAVE_INSTEAD}")
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ExploreError(f"{label} is compressed in a way that numpy does not write")
            if member.file_size > _MOST_DEFLATED * (member.compress_size + 1):
                raise ExploreError(f"{label} is damaged: it claims more bytes than the file can hold")
            with archive.open(member) as stream:
                head = stream.read(MAX_HEADER)
            name, unpack = member.filename.removesuffix(".npy"), partial(_member, path, member)
            try:
                yield _tensor(label, name, head, member.file_size, raw_type, unpack)
            except NotNumbers as skipped:
                yield skipped
    except _ZIP_ERRORS as error:
        raise ExploreError(f"{path} is cut or damaged, or is no .npz file ({error})") from None


@lru_cache(4)
def _archive(path: str, modified: int) -> zipfile.ZipFile:
    """Only a few stay open, since a folder may hold thousands."""
    return zipfile.ZipFile(path)


def _member(path: str, member: zipfile.ZipInfo, progress: Progress) -> tuple[Source, int]:
    """Return where a member's bytes can be read at random."""

    def pieces() -> Iterator[tuple[int, bytes]]:
        with _archive(path, os.stat(path).st_mtime_ns).open(member) as stream:
            for offset in range(0, member.file_size, _STEP):
                progress(offset / member.file_size)
                yield offset, stream.read(_STEP)

    try:
        if member.compress_type == zipfile.ZIP_STORED and member.file_size > IN_MEMORY:
            file = FileSource(path)
            name_size, extra_size = struct.unpack("<26xHH", file.read(member.header_offset, 30))
            return file, member.header_offset + 30 + name_size + extra_size
        return spooled(pieces(), member.file_size), 0
    except _ZIP_ERRORS as error:
        raise ExploreError(f"{path}/{member.filename} is damaged ({error})") from None


def _tensor(
    label: str,
    name: str,
    head: bytes,
    size: int,
    raw_type: str | None,
    locate: Callable[[Progress], tuple[Source, int]],
) -> Tensor:
    shape, is_fortran, dtype, start = _header(label, head)
    notes: tuple[str, ...] = ()
    if dtype.hasobject:
        raise ExploreError(f"{label} holds pickled objects. {SAVE_INSTEAD}")
    if dtype.kind == "V" and not dtype.names and dtype.itemsize in (1, 2):
        dtype, notes = _unnamed_type(dtype.itemsize, "float8_e5m2" if b"f1'" in head[:start] else raw_type)
    elif dtype.kind not in "biufc":
        raise NotNumbers(f"{label} holds {dtype.name} values, which are not numbers")
    needed = math.prod(shape) * dtype.itemsize
    if start + needed > size:
        held = f"its header claims {byte_size(needed)}, and {byte_size(size - start)} follow"
        raise ExploreError(f"{label} is cut or damaged: {held} ({needed - size + start:,} bytes are missing)")

    def open_values(progress: Progress) -> Values:
        source, offset = locate(progress)
        values = Values(source, offset + start, dtype, label)
        return row_major(values, shape, progress) if is_fortran and needed and len(shape) > 1 else values

    return Tensor(name, dtype.name, shape, open_values, notes)


def _header(label: str, head: bytes) -> tuple[tuple[int, ...], bool, "np.dtype[Any]", int]:
    if head.startswith(b"\x80"):
        raise ExploreError(f"{label} is a pickle. {SAVE_INSTEAD}")
    # numpy writes ml_dtypes' float8_e5m2 as `f1`, which it then cannot read.
    stream, reader = io.BytesIO(head.replace(b"f1',", b"V1',", 1)), np.lib.format
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # that a file of Python 2 loads slowly
            read = reader.read_array_header_1_0 if reader.read_magic(stream)[0] == 1 else reader.read_array_header_2_0
            shape, is_fortran, dtype = read(stream)
    except (ValueError, TypeError, SyntaxError, LookupError, RecursionError, MemoryError, tokenize.TokenError):
        raise ExploreError(f"{label} is no .npy file, or its header is cut or damaged") from None
    if min(shape, default=0) < 0 or max(shape, default=0) >= 2**62 or len(shape) > 64:
        raise ExploreError(f"{label} is damaged: its header gives an impossible shape")
    return shape, is_fortran, dtype, stream.tell()


def _unnamed_type(itemsize: int, given: str | None) -> tuple["np.dtype[Any]", tuple[str, ...]]:
    """numpy saves the types of ml_dtypes as bare bytes."""
    if given and dtype_named(given).itemsize == itemsize:
        return dtype_named(given), ()
    if itemsize == 2:
        return dtype_named("bfloat16"), ("The file does not name its 2-byte type, which is read as bfloat16.",)
    note = "The file does not name its 1-byte type, so its bytes are compared. Name it with --dtype float8_e4m3fn."
    return np.dtype("uint8"), (note,)

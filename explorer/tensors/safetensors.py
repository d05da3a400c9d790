"""The safetensors format: a length, a JSON header, and the arrays' bytes.

Its own library maps the whole file into memory and gives numpy no 8-bit floats, so the header is read here.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import orjson

from explorer.errors import ExploreError
from explorer.source.reader import Source
from explorer.tensors.tensor import Progress, Tensor, Values, dtype_named

MAX_HEADER = 32 << 20
_DTYPES = {
    "BOOL": "bool",
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "BF16": "bfloat16",
    "F8_E4M3": "float8_e4m3fn",
    "F8_E5M2": "float8_e5m2",
    "F8_E4M3FNUZ": "float8_e4m3fnuz",
    "F8_E5M2FNUZ": "float8_e5m2fnuz",
    "F8_E8M0": "float8_e8m0fnu",
    "C64": "complex64",
    "C128": "complex128",  # only the plugin writes this one
}


def read_safetensors(label: str, open_file: Callable[[], Source]) -> tuple[list[Tensor], dict[str, Any]]:
    """Return the arrays and the metadata. The file does not keep the order in which the arrays were given."""
    file = open_file()
    length = int.from_bytes(file.read(0, 8), "little")
    if length > min(MAX_HEADER, file.size - 8):
        raise ExploreError(f"{label} is cut, or is no safetensors file: its header cannot be {length:,} bytes long")

    def open_values(offset: int, dtype: str, progress: Progress) -> Values:
        return Values(open_file(), 8 + length + offset, dtype_named(dtype), label)

    tensors = []
    try:
        header = orjson.loads(file.read(8, length))
        metadata = dict(header.pop("__metadata__", None) or {})
        for name, fields in header.items():
            dtype, shape, (start, stop) = _DTYPES.get(fields["dtype"]), tuple(fields["shape"]), fields["data_offsets"]
            if dtype is None:
                raise ExploreError(f"{label}: {name} has the type {fields['dtype']}, which cannot be read")
            if not all(type(number) is int and 0 <= number < 2**62 for number in (*shape, start, stop)):
                raise ValueError
            if len(shape) > 64 or stop - start != math.prod(shape) * dtype_named(dtype).itemsize:
                raise ExploreError(f"{label} is damaged: the shape of {name} does not fit its bytes")
            if 8 + length + stop > file.size:
                raise ExploreError(f"{label} is cut: {name} ends {8 + length + stop - file.size:,} bytes past its end")
            tensors.append(Tensor(name, dtype, shape, partial(open_values, start, dtype)))
    except (ValueError, TypeError, KeyError, AttributeError):
        raise ExploreError(f"{label} is no safetensors file, or its header is damaged") from None
    return tensors, metadata

"""Fills XLA's truncated literals in from the files that its tests dump."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from explorer.errors import ExploreError
from explorer.evidence.mismatches.assemble import looks_like
from explorer.evidence.mismatches.report import integers
from explorer.evidence.mismatches.xla_literals import SHAPE, leaf_values
from explorer.model.arrays import np, parse_values, quietly
from explorer.model.mismatch import WRONG, Mismatch, flat_position
from explorer.model.numbers import parse_number
from explorer.patterns import lazy
from explorer.source.reader import Source
from explorer.tensors.compare import compare
from explorer.tensors.tensor import Progress, Tensor, Values, dtype_named, spooled

Find = Callable[[str], Source | None]
"""Opens the file that a log means by a path, if the user gave it."""

MARKER = "wrote Literal to "
MAX_DUMPS = 64
"""Comparisons of one failure that are filled in."""
_STEP = 1 << 20
_WROTE = lazy(rf"{MARKER}(expected|actual) file: (\S{{1,1000}}?)(?:\.\{{pb,txt\}}|\.txt|\.pb)?(?!\S)")
_HEAD = lazy(rf"\s*{SHAPE}\s+")
_PREFIXES = {"s": "int", "u": "uint", "f": "float", "bf": "bfloat", "c": "complex"}
_TYPE = lazy(r"(s|u|f|bf|c)(\d+)(e\w+)?")


def with_dumps(mismatches: list[Mismatch], text: str, find: Find) -> list[Mismatch]:
    """Return the mismatches, with the dumped arrays in those whose literals the log cuts."""
    dumps = list(_named_dumps(text))[:MAX_DUMPS]
    reports = [at for at, mismatch in enumerate(mismatches) if mismatch.producer == "xla"]
    filled = list(mismatches)
    for at in reports[:MAX_DUMPS]:
        mismatch = mismatches[at]
        # XLA dumps the failing arrays in order and then reports them. With dumps missing, the nearest is the one.
        earlier = [dump for dump in dumps if dump[0] < mismatch.offset]
        own = dumps[reports.index(at) :][:1] if len(dumps) == len(reports) else earlier[-1:]
        if own and len(mismatch.cells) != mismatch.total:
            try:
                filled[at] = _filled(mismatch, own[0][1], own[0][2], find)
            except ExploreError as error:
                filled[at] = replace(mismatch, notes=(*mismatch.notes, f"{error}."))
    return filled


def _named_dumps(text: str) -> Iterator[tuple[int, str, str]]:
    """Yield where the log names a pair of dumps, and the paths of the actual and the expected one."""
    expected = None
    for line in _WROTE().finditer(text):
        if line[1] == "expected":
            expected = line
        elif expected:
            yield expected.start(), f"{line[2]}.txt", f"{expected[2]}.txt"
            expected = None


def _filled(mismatch: Mismatch, actual: str, expected: str, find: Find) -> Mismatch:
    lhs, rhs = _literal(actual, find), _literal(expected, find)
    foreign = ExploreError(f"XLA's dump {lhs.name} does not hold the values that the log prints, so it is not used")
    if lhs.shape != rhs.shape or mismatch.shape not in (None, lhs.shape):
        raise foreign
    kept = tuple(note for note in mismatch.notes if "tuple" in note)
    whole = compare(lhs, rhs, replace(mismatch, notes=(*kept, f"The values are from XLA's dump {lhs.name}."))).mismatch
    cells = mismatch.cells
    for index, *texts, state in zip(cells.index, cells.lhs, cells.rhs, cells.state, strict=True):
        if state == WRONG and index is not None:
            if len(index) != len(lhs.shape) or any(at >= size for at, size in zip(index, lhs.shape, strict=True)):
                raise foreign
            for text, value in zip(texts, whole.cells.values(flat_position(index, lhs.shape)), strict=True):
                parts = (value.real, value.imag) if isinstance(value, complex) else ()
                if not any(looks_like(text, repr(one)) for one in (value, *parts)):
                    raise foreign
    if not whole.mismatched:  # as for -0 against 0, which XLA tells apart
        return mismatch
    if mismatch.mismatched not in (None, whole.mismatched):
        note = f"XLA counted {mismatch.mismatched:,} wrong elements, by settings that it does not print."
        return replace(whole, notes=(*whole.notes, note))
    return whole


def _literal(path: str, find: Find) -> Tensor:
    name = path.rpartition("/")[2]
    source = find(path)
    if source is None:
        raise ExploreError(f"XLA dumped the whole arrays, but {name} is not among the files that were opened")
    head = _HEAD().match(source.read(0, 2000).decode("latin-1"))
    dtype = _numpy_name(head["dtype"]) if head else None
    shape = integers(head["sizes"]) if head else ()
    # A value takes a digit and a comma at least.
    if head is None or dtype is None or 2 * math.prod(shape) > source.size:
        raise ExploreError(f"XLA's dump {name} is cut, or is not an array")

    def open_values(progress: Progress) -> Values:
        size = math.prod(shape) * dtype_named(dtype).itemsize
        return Values(spooled(_parsed(source, head.end(), dtype, size, name), size), 0, dtype_named(dtype), name)

    return Tensor(name, dtype, shape, open_values)


def _numpy_name(xla_type: str) -> str | None:
    found = _TYPE().fullmatch(xla_type)
    name = f"{_PREFIXES[found[1]]}{found[2]}{'_' + found[3] if found[3] else ''}" if found else None
    try:
        return "bool" if xla_type == "pred" else name and dtype_named(name).name
    except (AttributeError, TypeError):
        return None


def _parsed(source: Source, at: int, dtype: str, size: int, name: str) -> Iterator[tuple[int, bytes]]:
    """Yield a literal's values as bytes, with their offsets."""
    done, is_complex = 0, dtype.startswith("complex")
    while at < source.size and done <= size:
        piece = source.read(at, _STEP).decode("latin-1")
        if at + len(piece) < source.size:
            piece = piece[: piece.rfind(")" if is_complex else ",") + 1] or piece
        elif not piece.rstrip().endswith("}") and size > dtype_named(dtype).itemsize:
            break
        at += len(piece) or source.size
        data = _as_bytes(leaf_values(piece, is_complex=is_complex), dtype)
        if data is None:
            break
        yield done, data
        done += len(data)
    if done != size or at < source.size:
        raise ExploreError(f"XLA's dump {name} is cut or damaged")


@quietly
def _as_bytes(texts: list[str], dtype: str) -> bytes | None:
    try:
        if dtype in ("int64", "uint64"):
            return np.array([parse_number(text) for text in texts], dtype).tobytes()
    except (TypeError, ValueError, OverflowError):
        return None
    values, known = parse_values(texts)
    return values.astype(dtype_named(dtype)).tobytes() if known.all() else None

"""Writes an export so that it is there whole or not at all, and never in place of a log."""

import errno
import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from explorer.errors import ExploreError
from explorer.export.render import SUFFIXES
from explorer.model.marks import is_own_export
from explorer.model.runs import Failure
from explorer.text import one_line

_READ_ONLY = (errno.EACCES, errno.EPERM, errno.EROFS)
_HEAD_BYTES = 64 << 10


class Inputs(Protocol):
    def input_paths(self, *, skipped: bool) -> Iterator[str]:
        """Yield what is being read, and so must not be written to; with `skipped`, also what lies among it."""


def as_bytes(chunk: str | bytes) -> bytes:
    return chunk.encode(errors="replace") if isinstance(chunk, str) else chunk


def default_name(failures: Sequence[Failure], format: str) -> str:
    """Return `failure-<id>` for one failure and its retries, `group-<id>` for one group's, else `failures`."""
    stem = "failures"
    if len({failure.case for failure in failures}) == 1:
        stem = f"failure-{failures[0].id}"
    elif len({failure.group.id for failure in failures}) == 1:
        stem = f"group-{failures[0].group.id}"
    return stem + SUFFIXES[format]


def save(
    inputs: Inputs, chunks: Iterable[str | bytes], path: Path, *, overwrite: bool, fall_back: bool = False
) -> Path:
    """Write the chunks, and return where they went.

    With `fall_back`, a folder that cannot be written to gives way to the home folder, then to a temporary one.
    Raises FileExistsError rather than replace a file without `overwrite`, and ExploreError for other trouble.
    """
    try:
        return _save(inputs, chunks, path, overwrite, fall_back)
    except (FileExistsError, BrokenPipeError):
        raise
    except (OSError, ValueError) as error:
        if isinstance(error, ValueError) and "\0" not in str(path):
            raise
        reason = getattr(error, "strerror", None) or error
        raise ExploreError(f"cannot write {one_line(str(path))}: {reason}") from error


def _save(inputs: Inputs, chunks: Iterable[str | bytes], path: Path, overwrite: bool, fall_back: bool) -> Path:
    try:
        present = os.stat(path)
    except FileNotFoundError:
        present = None
    if present is not None:
        regular = stat.S_ISREG(present.st_mode)
        if regular and _is_input(inputs, path, present):
            raise ExploreError(f"{one_line(str(path))} is one of the logs being read; choose another name")
        # Renaming over the file behind /dev/stdout would cut it off from the shell that opened it.
        stream = next((number for number in (1, 2) if _same(number, present)), None)
        if stream is not None or not regular:
            _write(os.open(path, os.O_WRONLY) if stream is None else os.dup(stream), chunks)
            return path
        if not overwrite:
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path))
        if not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    try:
        draft, descriptor = _draft(path)
    except OSError as error:
        if not fall_back or error.errno not in _READ_ONLY:
            raise
        path, draft, descriptor = _elsewhere(path.name)
        present, overwrite = None, False
    try:
        _write(descriptor, chunks, sync=True)
        if present is not None:
            draft.chmod(stat.S_IMODE(present.st_mode))
        _publish(draft, Path(os.path.realpath(path)), overwrite)
    finally:
        draft.unlink(missing_ok=True)
    return path


def _same(other: str | int, present: os.stat_result) -> bool:
    try:
        return os.path.samestat(os.stat(other), present)
    except (OSError, ValueError):
        return False


def _is_input(inputs: Inputs, path: Path, present: os.stat_result) -> bool:
    ours = False
    with suppress(OSError), open(path, "rb") as file:
        ours = is_own_export(file.read(_HEAD_BYTES))  # An earlier export among the logs may be replaced.
    return any(_same(0 if name == "-" else name, present) for name in set(inputs.input_paths(skipped=not ours)))


def _draft(path: Path) -> tuple[Path, int]:
    """Create a hidden file beside the real place of `path`, with the permissions of any new file."""
    draft = Path(os.path.realpath(path)).with_name(f".explore-{os.urandom(6).hex()}.tmp")
    return draft, os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)


def _elsewhere(name: str) -> tuple[Path, Path, int]:
    import tempfile

    with suppress(OSError, RuntimeError):
        path, number = Path.home() / name, 1
        while os.path.lexists(path):
            number += 1
            path = path.with_name(f"{Path(name).stem}-{number}{Path(name).suffix}")
        return path, *_draft(path)
    path = Path(tempfile.mkdtemp(prefix="explore-"), name)
    return path, *_draft(path)


def _write(descriptor: int, chunks: Iterable[str | bytes], *, sync: bool = False) -> None:
    with open(descriptor, "wb") as file:
        file.writelines(map(as_bytes, chunks))
        if sync:  # NFS and quotas may refuse the data only now.
            file.flush()
            os.fsync(descriptor)


def _publish(draft: Path, path: Path, overwrite: bool) -> None:
    if not overwrite:
        try:
            return os.link(draft, path)  # Unlike a rename, it fails if the name was taken meanwhile.
        except OSError:
            if path.exists():
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), str(path)) from None
    return os.replace(draft, path)

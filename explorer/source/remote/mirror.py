"""Keeps copies of remote files in a cache entry, and fetches only what changed."""

import os
import shlex
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from explorer.source.cache import Cache, digest, scratch_in, writing_to
from explorer.source.cache_metadata import load_notes, save_notes
from explorer.source.entry import Entry, Watch, skipped
from explorer.source.kinds import BINARY, kind_of
from explorer.source.remote.listing import RemoteFile
from explorer.source.remote.session import Session
from explorer.source.walk import File
from explorer.text import HEAD

OVERLAP = 16 << 10  # a file counts as appended to when its head and this much before the old end are unchanged
PREVIEWED_SIZE = 1 << 20  # the head of a new file this large is fetched first, in case it is a core dump
BATCH = 500  # files a request

# Each sends two fields: the bytes, then the exit status.
_FUNCTIONS = f"""
whole() {{ cat "$1"; printf %s "$M$?$M"; }}
start() {{ dd bs={HEAD} count=1 <"$1"; printf %s "$M$?$M"; }}
rest() {{ tail -c "+$2" "$1"; printf %s "$M$?$M"; }}
"""


class _Copy(NamedTuple):
    """What was fetched. It holds only while the local file is as it was left, so a race costs no more than a fetch."""

    stamp: str
    size: int
    inode: str
    local: str  # the local file's stamp, or BINARY where only the head was fetched


class Mirror:
    def __init__(self, cache: Cache, folder: Path, session: Session) -> None:
        self._cache = cache
        self._folder = folder
        self._session = session
        self._copies = {name: _Copy(*copy) for name, copy in load_notes(folder / "copies-2.json").items()}
        self._done = self._total = 0

    def update(self, files: Sequence[RemoteFile], watch: Watch) -> list[File | Entry]:
        """Bring the copies up to date and return them. A file that could not be fetched whole is skipped."""
        before = dict(self._copies)
        try:
            with writing_to(self._cache.root):
                self._forget_all_but(files)
                self._fetch([file for file in files if not self._is_current(file)], watch)
                return [self._local(file) for file in files]
        finally:
            if self._copies != before:  # also after a broken link, so that the next run goes on from here
                save_notes(self._folder / "copies-2.json", self._copies)

    def _path(self, file: RemoteFile) -> str:
        return f"{self._folder}/{digest(file.path)}.copy"

    def _forget_all_but(self, files: Sequence[RemoteFile]) -> None:
        """Drop the copies of files that are gone, and the records of copies that are not as they were left."""
        wanted = {self._path(file) for file in files}
        for name in os.listdir(self._folder):
            if name.endswith(".copy") and f"{self._folder}/{name}" not in wanted:
                (self._folder / name).unlink(missing_ok=True)
        copies = {}
        for file in files:
            copy = self._copies.get(file.path)
            with suppress(FileNotFoundError):
                if copy and (copy.local == BINARY or copy.local == _local_stamp(os.stat(self._path(file)))):
                    copies[file.path] = copy
        self._copies = copies

    def _is_current(self, file: RemoteFile) -> bool:
        return file.path in self._copies and self._copies[file.path].stamp == file.stamp

    def _local(self, file: RemoteFile) -> File | Entry:
        if not self._is_current(file):
            return skipped(file.shown, f"unreadable on {self._session.destination}", file.size)
        if self._copies[file.path].local == BINARY:
            return skipped(file.shown, BINARY, file.size)
        return File(file.shown, self._path(file), os.stat(self._path(file)))

    def _fetch(self, files: list[RemoteFile], watch: Watch) -> None:
        self._done = self._total = 0
        offsets = self._preview(files, watch)
        self._total = sum(file.size - offsets.get(file, 0) for file in files if not self._is_current(file))
        grown = [(file, "rest", offset + 1) for file, offset in offsets.items()]
        self._ask(grown, lambda file: self._append(file, offsets[file]), watch)
        self._ask([(file, "whole", 0) for file in files if not self._is_current(file)], self._replace, watch)

    def _preview(self, files: list[RemoteFile], watch: Watch) -> dict[RemoteFile, int]:
        """Look at heads: note the binary files, and return where to resume those that seem only to have grown."""
        offsets = {}

        def look(file: RemoteFile) -> None:
            head = self._session.field_bytes()
            if not self._succeeded():
                return
            if kind_of(head, file.shown) == BINARY:
                self._copies[file.path] = _Copy(file.stamp, file.size, file.inode, BINARY)
            elif self._has_grown(file):
                with open(self._path(file), "rb") as copy:
                    size = os.fstat(copy.fileno()).st_size
                    if size <= file.size and head and head.startswith(copy.read(len(head))):
                        offsets[file] = max(size - OVERLAP, 0)

        worth_it = [(file, "start", 0) for file in files if file.size >= PREVIEWED_SIZE or self._has_grown(file)]
        self._ask(worth_it, look, watch)
        return offsets

    def _has_grown(self, file: RemoteFile) -> bool:
        copy = self._copies.get(file.path)
        return copy is not None and copy.local != BINARY and copy.inode == file.inode and 0 < copy.size < file.size

    def _ask(self, wishes: list[tuple[RemoteFile, str, int]], read: Callable[[RemoteFile], None], watch: Watch) -> None:
        """Run one of _FUNCTIONS on each file, and have `read` take each answer."""

        def report() -> None:
            total = max(self._total, self._done)
            watch.report(f"Fetching from {self._session.destination}", self._done, total or None)

        for start in range(0, len(wishes), BATCH):
            batch = wishes[start : start + BATCH]
            script = "".join(f"{function} {shlex.quote(file.path)} {number}\n" for file, function, number in batch)
            with self._session.request(_FUNCTIONS + script, report):
                for file, _, _ in batch:
                    read(file)
            report()

    def _succeeded(self) -> bool:
        return self._session.field() == "0"

    def _receive(self, into: BinaryIO) -> bool:
        for chunk in self._session.chunks():
            into.write(chunk)
            self._done += len(chunk)
        into.flush()
        return self._succeeded()

    def _replace(self, file: RemoteFile) -> None:
        with scratch_in(self._folder, ".part") as scratch, open(scratch, "wb") as part:
            if self._receive(part):
                scratch.replace(self._path(file))
                self._keep(file, part)

    def _append(self, file: RemoteFile, offset: int) -> None:
        """Extend the copy in place, once all the new bytes are here and the overlap agrees."""
        path = self._path(file)
        with scratch_in(self._folder, ".part") as scratch, open(scratch, "w+b") as part, open(path, "r+b") as copy:
            if not self._receive(part):
                return
            part.seek(0)
            copy.seek(offset)
            overlap = copy.read(OVERLAP)
            if part.read(len(overlap)) == overlap:
                shutil.copyfileobj(part, copy)
                copy.flush()
                self._keep(file, copy)

    def _keep(self, file: RemoteFile, copy: BinaryIO) -> None:
        os.close(os.dup(copy.fileno()))  # NFS settles a file's mtime when a descriptor is closed
        self._copies[file.path] = _Copy(file.stamp, file.size, file.inode, _local_stamp(os.fstat(copy.fileno())))


def _local_stamp(status: os.stat_result) -> str:
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ino}"

"""Unpacks a compressed file or an archive, and all that is nested in it, into one pack of frames."""

import os
import posixpath
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from explorer.source.archives import Item, file_chunks, tar_items, zip_items
from explorer.source.cache import scratch_in
from explorer.source.decompress import Damaged, Stream, decompress
from explorer.source.frames import FrameWriter
from explorer.source.kinds import EXPORT, PACKED, RECORDING, TEXT, UNSURE, Member, inner_name, kind_of
from explorer.source.walk import VERSION_CONTROL, File
from explorer.text import HEAD, byte_size

# Limits against decompression bombs. Gzip cannot exceed 1,032 to 1, and real logs stay far below that.
FREE_BYTES = 4_000_000_000
LARGEST_RATIO = 2000
MOST_MEMBERS = 200_000
DEEPEST_NESTING = 6  # a .tar.gz is two layers
LONGEST_NAME = 1024

_BROKEN_LINK = "a broken link: what it points to is not in the archive"


def unpack(packed: File, pack: Path, advance: Callable[[int], None], *, scan: bool) -> list[Member]:
    """Write `pack` in one step and return its members. `advance` hears how much of the file is read.

    Faults of the input become warnings and skipped members; OSError is a failure to write.
    """
    try:
        file = open(packed.path, "rb")  # noqa: SIM115
    except OSError as error:
        return [Member("", 0, 0, f"unreadable: {error.strerror}")]
    with file, scratch_in(pack.parent, ".pack") as scratch:
        with open(scratch, "wb") as output:
            unpacker = _Unpacker(file, FrameWriter(output), pack.parent, advance, scan)
            unpacker.add("", packed.shown, file_chunks(file), 0)
            unpacker.judge_links()
        scratch.replace(pack)
    return list(unpacker.members.values())


class _Unpacker:
    def __init__(
        self, file: BinaryIO, writer: FrameWriter, folder: Path, advance: Callable[[int], None], scan: bool
    ) -> None:
        self.members: dict[str, Member] = {}
        self._file = file
        self._writer = writer
        self._folder = folder
        self._advance = advance
        self._scan = scan
        self._limit = FREE_BYTES + LARGEST_RATIO * os.fstat(file.fileno()).st_size
        self._produced = [0] * (DEEPEST_NESTING + 1)  # by depth, since the same bytes pass through each layer
        self._items = 0
        self._repeats: Counter[str] = Counter()
        self._links: dict[str, str] = {}  # the name that each symbolic link points to

    def add(self, name: str, called: str, chunks: Iterator[bytes], depth: int, size: int = 0) -> None:
        """Store one stream, or what it holds. `called` is the name that this layer would have as a file."""
        stream = Stream(self._metered(chunks, depth))
        head = stream.peek(HEAD)
        kind = kind_of(head, called)
        if kind == EXPORT and not (self._scan or name):
            kind = TEXT
        try:
            if head and kind in (TEXT, UNSURE, RECORDING):
                self._store(name, stream, kind)
            elif kind not in PACKED:
                stream.read(len(head))
                stream.read()  # damage this early may be why it looks empty or binary
                self._record(Member(name, size, self._writer.add(())[1], kind))
            elif depth == DEEPEST_NESTING:
                self._record(Member(name, size, 0, f"unreadable: packed more than {DEEPEST_NESTING} layers deep"))
            elif kind == "tar":
                self._add_items(name, tar_items(stream), depth)
            elif kind == "zip":
                self._add_zip(name, stream, depth)
            else:
                self.add(name, inner_name(called), decompress(kind, stream), depth + 1, size)
        except Damaged as damage:
            self._record(Member(name, size, 0, f"unreadable: {damage}"))

    def judge_links(self) -> None:
        """A link loses nothing only if what it points to is read under its own name."""
        folders = {folder for name in self.members for folder in _folders_of(name)} if self._links else set()
        for name, target in self._links.items():
            if not (target in self.members or target in folders or self._links.keys() & _folders_of(target)):
                self.members[name] = Member(name, 0, 0, _BROKEN_LINK)

    def _store(self, name: str, stream: Stream, kind: str) -> None:
        warning = None

        def readable() -> Iterator[bytes]:
            nonlocal warning
            try:
                yield from iter(stream.read, b"")
            except Damaged as damage:
                warning = str(damage)

        size, end = self._writer.add(readable())
        self._record(Member(name, size, end, kind, warning and f"{warning}; the first {byte_size(size)} were read"))

    def _add_zip(self, name: str, stream: Stream, depth: int) -> None:
        if depth == 0:
            self._add_items(name, zip_items(self._file), depth)
            return
        # A zip is read from its end, so a nested one needs a file.
        with scratch_in(self._folder, ".zip") as path, open(path, "w+b") as copy:
            copy.writelines(iter(stream.read, b""))
            copy.flush()
            self._add_items(name, zip_items(copy), depth)

    def _add_items(self, archive: str, items: Iterator[Item], depth: int) -> None:
        before = len(self.members)
        try:
            for item in items:
                self._items += 1
                if self._items > MOST_MEMBERS:
                    raise Damaged(f"it has more than {MOST_MEMBERS:,} members")
                self._check_size()
                self._add_item(archive, item, depth)
        except Damaged as damage:
            if len(self.members) == before:
                raise
            self._record(Member(archive, 0, 0, f"unreadable after {next(reversed(self.members))[1:]}: {damage}"))
        if len(self.members) == before:
            self._record(Member(archive, 0, 0, "an empty archive"))

    def _add_item(self, archive: str, item: Item, depth: int) -> None:
        name = _member_name(archive, item.name)
        if any(part in VERSION_CONTROL for part in name.split("/")):
            return
        if item.link and item.hard:
            original = self.members.get(_member_name(archive, item.link))
            self._record(original._replace(name=name) if original else Member(name, 0, 0, _BROKEN_LINK))
        elif item.link is not None:
            self._record(Member(name, 0, 0, "a link in an archive"))
            target = posixpath.normpath(posixpath.join(posixpath.dirname(name[len(archive) + 1 :]), item.link))
            self._links[next(reversed(self.members))] = archive if target == "." else f"{archive}/{target}"
        elif item.skipped:
            self._record(Member(name, item.size, 0, item.skipped))
        else:
            self.add(name, name, item.chunks, depth + 1, item.size)

    def _record(self, member: Member) -> None:
        name = member.name
        while member.name in self.members:  # an archive may hold one name twice
            self._repeats[name] += 1
            member = member._replace(name=f"{name}~{self._repeats[name] + 1}")
        self.members[member.name] = member

    def _metered(self, chunks: Iterator[bytes], depth: int) -> Iterator[bytes]:
        for chunk in chunks:
            self._produced[depth] += len(chunk)
            self._check_size()
            self._advance(self._file.tell())
            yield chunk

    def _check_size(self) -> None:
        if max(self._produced) > self._limit:
            raise Damaged(f"it unpacks to more than {byte_size(self._limit)}, the limit for a file of its size")


def _folders_of(name: str) -> list[str]:
    return [name[:at] for at, character in enumerate(name) if character == "/"]


def _member_name(archive: str, name: str) -> str:
    parts = [part for part in name[-LONGEST_NAME:].split("/") if part not in ("", ".")]
    return f"{archive}/{'/'.join(parts) or '(unnamed)'}"

"""Lists the members of tar and zip archives as streams. A member's name is only ever text.

The standard library reads the headers but not the content: it drops the start of a member that is cut short, and
inflates bzip2 and LZMA members of a zip without a bound.
"""

import os
import stat
import struct
import tarfile
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator
from typing import Any, BinaryIO, NamedTuple, cast

from explorer.source.decompress import LARGEST_STEP, Damaged, Stream, decompress

LONGEST_TAR_HEADER = 1 << 20  # a long name, or extended attributes

_TAR_SKIPS = {b"3": "a device", b"4": "a device", b"6": "a pipe"}
_ZIP_CODECS = {8: "deflate", 12: "bzip2", 14: "lzma", 93: "zstd", 95: "xz"}
_ZIP_HEADER = struct.Struct("<4s2xHH8xI4xHH")
_ZIP_MAGIC = b"PK\x03\x04"
_LONGEST_ZIP_DESCRIPTOR = 24
_ZIP_END, _ZIP_END_SIZE, _LONGEST_ZIP_COMMENT = b"PK\x05\x06", 22, 1 << 16
_LONGEST_LINK = 4096


class Item(NamedTuple):
    """A member of an archive. Its chunks are valid until the next item is asked for."""

    name: str
    size: int
    chunks: Iterator[bytes]
    skipped: str | None = None
    link: str | None = None  # what a link points to
    hard: bool = False  # the link names an earlier member


class _TarFile:
    """The file from which tarfile reads a stream's headers. It only goes forwards."""

    def __init__(self, stream: Stream) -> None:
        self.stream, self.at, self.last = stream, 0, b""

    def take(self, n: int) -> Iterator[bytes]:
        for chunk in self.stream.take(n):
            self.at += len(chunk)
            yield chunk

    def content(self, stretches: Any) -> Iterator[bytes]:
        """Yield a member, given the offset and size of each stored stretch. A sparse one has holes between them."""
        end = 0
        for offset, size in stretches:
            yield from (bytes(min(offset - at, LARGEST_STEP)) for at in range(end, offset, LARGEST_STEP))
            yield from self.take(size)
            end = offset + size

    def read(self, n: int) -> bytes:
        if n > LONGEST_TAR_HEADER:
            raise Damaged("a tar header is too long")
        self.last = b"".join(self.take(n))
        return self.last

    def seek(self, offset: int) -> None:
        deque(self.take(offset - self.at), maxlen=0)

    def tell(self) -> int:
        return self.at


def tar_items(stream: Stream) -> Iterator[Item]:
    """Yield the members of a tar archive, or of several end to end."""
    while stream.skip_padding():
        file = _TarFile(stream)
        try:
            archive = tarfile.TarFile(fileobj=cast(BinaryIO, file), encoding="utf-8", errors="replace")
            while member := archive.next():
                vars(archive)["members"].clear()  # it would keep them all
                if not member.isdir() and member.type not in b"DV":  # GNU's folder listings and volume labels
                    body = file.content(member.sparse or [(0, member.size if archive.offset > file.at else 0)])
                    link = member.linkname if member.islnk() or member.issym() else None
                    yield Item(member.name, member.size, body, _TAR_SKIPS.get(member.type), link, member.islnk())
        except (tarfile.TarError, ValueError, IndexError, RecursionError):
            raise Damaged("a tar header is damaged") from None
        if file.last.strip(b"\0"):  # tarfile takes a damaged header for the end
            raise Damaged("a tar header is damaged")


def zip_items(file: BinaryIO) -> Iterator[Item]:
    """Yield the members of a zip archive."""
    try:
        with zipfile.ZipFile(file) as archive:
            members, comment = archive.infolist(), archive.comment
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError, OverflowError, struct.error):
        file.seek(0)
        yield from _salvaged_zip_items(Stream(file_chunks(file)))
        raise Damaged("its zip directory is missing or damaged") from None
    for member in members:
        name = member.filename.replace("\\", "/")  # as some Windows tools write it
        reason = link = None
        if member.flag_bits & 1:
            reason = "unreadable: encrypted"
        elif member.compress_type and member.compress_type not in _ZIP_CODECS:
            reason = f"unreadable: zip compression method {member.compress_type} is not supported"
        elif stat.S_ISLNK(member.external_attr >> 16):
            link = Stream(_zip_content(file, member)).peek(_LONGEST_LINK).decode(errors="replace")
        if not name.endswith("/"):
            yield Item(name, member.file_size, _zip_content(file, member), reason, link)
    # The library finds the directory even where a little was appended after it.
    file.seek(max(0, file.seek(0, os.SEEK_END) - _ZIP_END_SIZE - _LONGEST_ZIP_COMMENT))
    ending = file.read()
    if ending[ending.rfind(_ZIP_END) + _ZIP_END_SIZE + len(comment) :].strip(b"\0\r\n"):
        raise Damaged("other data follows the end of the zip")


def _salvaged_zip_items(stream: Stream) -> Iterator[Item]:
    """Yield the members of a zip that has lost its end, for as long as each tells where the next one starts."""
    while (gap := stream.peek(_LONGEST_ZIP_DESCRIPTOR + len(_ZIP_MAGIC)).find(_ZIP_MAGIC)) >= 0:
        header = b"".join(stream.take(gap + _ZIP_HEADER.size))
        _, flags, method, size, name_size, extra_size = _ZIP_HEADER.unpack_from(header, gap)
        name = b"".join(stream.take(name_size + extra_size))[:name_size].decode(errors="replace")
        is_folder = name.endswith("/")
        size_is_known = is_folder or not (flags & 8 or size == 0xFFFFFFFF)
        if flags & 1 or not (method == 8 or (method == 0 and size_is_known)):
            return
        body = decompress("deflate", stream) if method else stream.take(size)
        if not is_folder:
            yield Item(name, 0, body)
        for _ in body:
            pass


def file_chunks(file: BinaryIO) -> Iterator[bytes]:
    """Yield the rest of a file."""
    try:
        while chunk := file.read(LARGEST_STEP):
            yield chunk
    except OSError as error:
        raise Damaged(f"reading it failed: {error.strerror}") from None


def _zip_content(file: BinaryIO, member: zipfile.ZipInfo) -> Iterator[bytes]:
    chunks = _zip_stored(file, member)
    if member.compress_type and member.file_size:
        stream = Stream(chunks)
        codec = _ZIP_CODECS[member.compress_type]
        if codec == "lzma":  # rewrite zip's header as that of a .lzma file, whose size is unknown if it has an end mark
            size = b"\xff" * 8 if member.flag_bits & 2 else member.file_size.to_bytes(8, "little")
            stream.unread(b"".join(stream.take(9))[4:] + size)
        chunks = decompress(codec, stream)
    elif member.compress_type:
        return
    checksum = 0
    for chunk in chunks:
        checksum = zlib.crc32(chunk, checksum)
        yield chunk
    if checksum != member.CRC:
        raise Damaged("its checksum is wrong")


def _zip_stored(file: BinaryIO, member: zipfile.ZipInfo) -> Iterator[bytes]:
    try:
        file.seek(member.header_offset)
        magic, *_, name_size, extra_size = _ZIP_HEADER.unpack(file.read(_ZIP_HEADER.size))
        if magic != _ZIP_MAGIC:
            raise ValueError
        file.seek(name_size + extra_size, 1)
        left = member.compress_size
        while left and (chunk := file.read(min(left, LARGEST_STEP))):
            left -= len(chunk)
            yield chunk
    except (OSError, ValueError, OverflowError, struct.error):
        raise Damaged("a zip header is damaged") from None

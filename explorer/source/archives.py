"""Lists the members of tar and zip archives as streams. A member's name is only ever text.

The standard readers are not used for content: tarfile ends silently at a damaged header, both drop the start of a
member that is cut short, and zipfile inflates bzip2 and LZMA members without a bound.
"""

import re
import stat
import struct
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from explorer.source.decompress import LARGEST_STEP, Damaged, Stream, decompress

if TYPE_CHECKING:
    from zipfile import ZipInfo

LONGEST_TAR_HEADER = 1 << 20  # a long name, or extended attributes

_BLOCK = 512
_PAX_FIELD = re.compile(rb"(?:^|\n)[0-9]{1,9} (path|linkpath|size|GNU\.sparse\.name)=([^\n]*)")
_TAR_SKIPS = {
    b"3": "a device",
    b"4": "a device",
    b"6": "a pipe",
    b"S": "unreadable: a sparse member",
}
_ZIP_CODECS = {8: "deflate", 12: "bzip2", 14: "lzma", 93: "zstd", 95: "xz"}
_ZIP_HEADER = struct.Struct("<4s2xHH8xI4xHH")
_ZIP_MAGIC = b"PK\x03\x04"
_LONGEST_ZIP_DESCRIPTOR = 24
_LONGEST_LINK = 4096


class Item(NamedTuple):
    """A member of an archive. Its chunks are valid until the next item is asked for."""

    name: str
    size: int
    chunks: Iterator[bytes]
    skipped: str | None = None
    same_as: str | None = None  # a hard link to an earlier member
    link: str | None = None  # what a symbolic link points to


def tar_items(stream: Stream) -> Iterator[Item]:
    """Yield the members of a ustar, GNU or pax archive, or of several end to end."""
    extended: dict[bytes, bytes] = {}
    while True:
        header = b"".join(stream.take(_BLOCK))
        if header.count(0) == _BLOCK:
            if stream.skip_padding():
                continue
            return
        if _tar_number(header[148:156]) != sum(header) - sum(header[148:156]) + 8 * ord(" "):
            raise Damaged("a tar header is damaged")
        kind = header[156:157]
        size = _tar_number(extended[b"size"], 10) if b"size" in extended else _tar_number(header[124:136])
        if kind == b"S" and header[482]:
            while b"".join(stream.take(_BLOCK))[504]:  # more blocks of the sparse map
                pass
        body = stream.take(size)
        if kind in b"LKxg":
            extended.update(_tar_extension(kind, size, body))
        else:
            if kind not in b"5DV":  # folders and volume labels
                yield _tar_item(header, extended, size, body)
            extended = {}
        for _ in body:
            pass
        b"".join(stream.take(-size % _BLOCK))


def _tar_extension(kind: bytes, size: int, body: Iterator[bytes]) -> dict[bytes, bytes]:
    if size > LONGEST_TAR_HEADER:
        raise Damaged("a tar header is too long")
    data = b"".join(body)
    if kind in b"LK":
        return {b"path" if kind == b"L" else b"linkpath": _terminated(data)}
    return dict(_PAX_FIELD.findall(data)) if kind == b"x" else {}


def _tar_item(header: bytes, extended: dict[bytes, bytes], size: int, body: Iterator[bytes]) -> Item:
    kind = header[156:157]
    name = _terminated(header[:100])
    if header[257:263] == b"ustar\0" and header[345]:
        name = _terminated(header[345:500]) + b"/" + name
    if b"GNU.sparse.name" in extended:
        return Item(extended[b"GNU.sparse.name"].decode(errors="replace"), size, body, _TAR_SKIPS[b"S"])
    link = extended.get(b"linkpath", _terminated(header[157:257])).decode(errors="replace")
    hard, symbolic = (link if kind == b"1" else None), (link if kind == b"2" else None)
    return Item(extended.get(b"path", name).decode(errors="replace"), size, body, _TAR_SKIPS.get(kind), hard, symbolic)


def _terminated(field: bytes) -> bytes:
    return field.partition(b"\0")[0]


def _tar_number(field: bytes, base: int = 8) -> int:
    if field.startswith(b"\x80"):  # GNU tar writes sizes from 8 GiB in binary
        return int.from_bytes(field[1:], "big")
    try:
        return abs(int(_terminated(field[:24]).strip() or b"0", base))
    except ValueError:
        raise Damaged("a tar header is damaged") from None


def zip_items(file: BinaryIO) -> Iterator[Item]:
    """Yield the members of a zip archive."""
    import zipfile

    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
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
            yield Item(name, member.file_size, _zip_content(file, member), reason, link=link)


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


def _zip_content(file: BinaryIO, member: "ZipInfo") -> Iterator[bytes]:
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


def _zip_stored(file: BinaryIO, member: "ZipInfo") -> Iterator[bytes]:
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

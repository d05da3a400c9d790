"""Tells from its first bytes what a file is, and looks further where they cannot tell."""

import re
from collections.abc import Callable
from itertools import count
from typing import NamedTuple

from explorer.model.marks import is_own_export, is_recording
from explorer.patterns import lazy
from explorer.source.bazel_status import last_verdict
from explorer.source.dialect import is_noise
from explorer.source.reader import Source
from explorer.text import HEAD

TEXT = "text"
BINARY = "binary"
UNSURE = "unsure"
"""Its start is a hole of NUL bytes, or is noise in a file named as a log. `look_further` settles it."""
EXPORT = "an export of explore"
RECORDING = "arrays that explore recorded"
PACKED = ("gzip", "zstd", "xz", "bzip2", "zip", "tar")

_STEP = 1 << 20
_TAR_HEADER = 512
PACKED_STARTS = (
    rb"(?P<gzip>\x1f\x8b\x08)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"  # pzstd starts with a skippable frame
    rb"|(?P<xz>\xfd7zXZ\x00)"
    rb"|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))"
    rb"|(?P<zip>PK\x03\x04|PK\x05\x06)"
)
_PACKED = re.compile(PACKED_STARTS + rb"|(?P<tar>.{257}ustar(?:\x00|  \x00))", re.DOTALL)
_STARTS = (b"\x1f\x8b", b"\x28\xb5\x2f", b"\xfd7zXZ", b"PK\x03", *(b"BZh%d1AY&S" % level for level in range(1, 10)))
_UNSUPPORTED = {
    b"7z\xbc\xaf\x27\x1c": "7z",
    b"Rar!\x1a\x07": "RAR",
    b"\x04\x22\x4d\x18": "LZ4",
    b"LZIP\x01": "lzip",
    b"\x89LZO\0": "lzop",
    b"\x1f\x9d\x90": "compress",
    b"\xff\x06\0\0sNaPpY": "Snappy",
    b"\xff\xfe\0\0": "UTF-32",
    b"\0\0\xfe\xff": "UTF-32",
}
_NO_LOGS = (
    b"\x7fELF",
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"%PDF-",
    b"GIF8",
    b"SQLite format 3\0",
    b"\x93NUMPY",
    b"!<arch>\n",
)
_LINES_OF_TEXT = lazy(rb"[\t\n\r\x1b -~]{80}")
_PACKED_NAME = lazy(r"(?i)\.(?:t?[gx]z|t?bz2|t?zst|zip|tar|7z|rar|lz[4o]?|lzma|br|cpio)\Z")
_LOG_NAME = lazy(
    r"(?i)(?:\.(?:txt|out|err|xml)|(?<![a-z])(?:log|stdout|stderr|output|console(?:text)?))(?:[.-][\d-]+)?\Z|\A-\Z"
)


class Member(NamedTuple):
    """One file in a pack."""

    name: str  # what follows the packed file's own name: "" or "/dir/x.log"
    size: int
    end: int
    kind: str  # TEXT, UNSURE, or the reason why it is skipped
    warning: str | None = None


def kind_of(head: bytes, name: str) -> str:
    """Return one of PACKED, TEXT or UNSURE, or else the reason to skip the file.

    The name matters only where the content has no known form.
    """
    if magic := _PACKED.match(head):
        return str(magic.lastgroup)
    if is_recording(head):
        return RECORDING
    if head.startswith(_NO_LOGS):
        return BINARY
    for start, tool in _UNSUPPORTED.items():
        if head.startswith(start):
            return f"unreadable: {tool} is not supported; unpack or convert it first"
    noise = is_noise(head) and not last_verdict(head)
    # Too short to show its form: a tar begins with a name, and the others with these bytes.
    stub = len(head) < _TAR_HEADER and (name.endswith(".tar") or any(start.startswith(head) for start in _STARTS))
    if (noise or stub) and _PACKED_NAME().search(name):
        return "unreadable: it is named as a packed file, but its start is cut, damaged or of an unknown form"
    if head.startswith(bytes(4)) or (noise and _LOG_NAME().search(name)):
        return UNSURE
    return BINARY if noise else EXPORT if is_own_export(head) else TEXT


def inner_name(name: str) -> str:
    """Return the name of what a compressed file holds."""
    return _PACKED_NAME().sub("", name)


def look_further(source: Source, name: str, check: Callable[[], None]) -> tuple[str, int]:
    """Settle an UNSURE file. Return TEXT or the reason to skip it, and the length of the hole at its start."""
    hole = 0
    while (block := source.read(hole, _STEP)) == bytes(_STEP):
        check()
        hole += _STEP
    hole += len(block) - len(block.lstrip(b"\0"))
    head, named_as_log = source.read(hole, HEAD), _LOG_NAME().search(name)
    if not head:
        return "unreadable: it holds only NUL bytes" if named_as_log else BINARY, 0
    if _PACKED.match(head):
        return "unreadable: NUL bytes precede its packed data", 0
    if not is_noise(head):
        return TEXT, hole
    for at in count(hole, _STEP):
        check()
        if not (named_as_log and (block := source.read(at, _STEP + HEAD))):
            break
        if _LINES_OF_TEXT().search(block):
            return TEXT, hole
    return BINARY, 0

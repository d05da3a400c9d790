"""Tells from its first bytes what a file is."""

import re

from explorer.model.marks import is_own_export
from explorer.source.bazel_status import last_verdict
from explorer.source.dialect import is_binary

HEAD_SIZE = 64 << 10

TEXT = "text"
BINARY = "binary"
EXPORT = "an export of explore"
PACKED = ("gzip", "zstd", "xz", "bzip2", "zip", "tar")

_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b\x08)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"  # pzstd starts with a skippable frame
    rb"|(?P<xz>\xfd7zXZ\x00)"
    rb"|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))"
    rb"|(?P<zip>PK\x03\x04|PK\x05\x06)"
    rb"|(?P<tar>.{257}ustar(?:\x00|  \x00))",
    re.DOTALL,
)


def kind_of(head: bytes) -> str:
    """Return one of PACKED, or TEXT, BINARY or EXPORT."""
    if magic := _MAGIC.match(head):
        return str(magic.lastgroup)
    if is_binary(head) and not last_verdict(head):
        return BINARY
    return EXPORT if is_own_export(head) else TEXT

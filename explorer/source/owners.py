"""Names the process that owns a file in the cache, and tells whether that process has ended.

File names take the place of locks, which cannot be trusted on NFS.
"""

import os
import re
import time
import zlib
from functools import cache
from pathlib import Path

FOREIGN_LEASE_SECONDS = 7 * 24 * 3600  # a process on another machine cannot be asked, so its files age out

_OWNER = re.compile(r"[a-z]+-([0-9a-f]{8})-(\d{1,9})-")


@cache
def _machine() -> str:
    """Identify the space in which our process ids have meaning: containers may share a host name."""
    try:
        namespace = os.readlink("/proc/self/ns/pid")
    except OSError:
        namespace = ""
    return f"{zlib.crc32(os.fsencode(os.uname().nodename + namespace)):08x}"


def owned_name(kind: str) -> str:
    """Return a unique file name that starts with `kind` and names this process."""
    return f"{kind}-{_machine()}-{os.getpid()}-{os.urandom(6).hex()}"


def is_abandoned(path: Path) -> bool:
    """Tell whether `path` has an owned name whose process is gone."""
    owner = _OWNER.match(path.name)
    if owner is None:
        return False
    try:
        if owner[1] != _machine():
            return time.time() - path.lstat().st_mtime > FOREIGN_LEASE_SECONDS
        os.kill(int(owner[2]), 0)
    except OSError:  # also when the id has passed to a process of another user
        return True
    return False

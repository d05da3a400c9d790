"""Small JSON files in a cache entry. They only save work, so one that is lost or damaged reads as empty."""

import json
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from explorer import __version__
from explorer.source.cache import scratch_in


def load_notes(path: Path) -> dict[str, Any]:
    """Return what this version of the program saved at `path`."""
    try:
        seal, _, body = path.read_bytes().partition(b"\n")
    except OSError:
        return {}
    return dict(json.loads(body)) if seal == _seal(body) else {}


def save_notes(path: Path, notes: dict[str, Any]) -> None:
    """Replace the file in one step, or leave it as it was."""
    body = json.dumps(notes).encode()
    with suppress(OSError), scratch_in(path.parent, ".json") as scratch:
        scratch.write_bytes(_seal(body) + b"\n" + body)
        scratch.replace(path)


def _seal(body: bytes) -> bytes:
    return f"{__version__} {zlib.crc32(body)}".encode()

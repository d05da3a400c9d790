"""Reads the few source lines around a frame."""

import os
import stat
from collections.abc import Sequence
from pathlib import Path

from explorer.analysis.frames import local_path
from explorer.model.evidence import Frame

LARGEST_SOURCE = 8 << 20
LONGEST_LINE = 400
CONTEXT_LINES = 3


def source_lines(frame: Frame, roots: Sequence[Path]) -> list[tuple[int, str]]:
    """Return numbered lines around a frame, or none when its file is not on this machine or has no such line."""
    path = local_path(frame.file, roots) if frame.file and frame.line else None
    if not path or not frame.line:
        return []
    try:
        # The path comes from a log, so it may have become a pipe since it was looked up.
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            status = os.fstat(file.fileno())
            data = file.read(min(status.st_size, LARGEST_SOURCE)) if stat.S_ISREG(status.st_mode) else b""
    except OSError:
        return []
    lines = data.splitlines()
    if frame.line > len(lines) or b"\0" in data:
        return []
    first = max(1, frame.line - CONTEXT_LINES)
    shown = lines[first - 1 : frame.line + CONTEXT_LINES]
    return [(number, line[:LONGEST_LINE].decode(errors="replace")) for number, line in enumerate(shown, first)]

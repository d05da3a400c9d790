"""The sizes by which indexing divides its work."""

from typing import NamedTuple

CHUNK = 8 << 20
"""The most that is cleaned and scanned at once. A piece fits, so its bytes are not copied."""


class Tuning(NamedTuple):
    """How the work is divided. No answer depends on it."""

    jobs: int | None = None
    piece: int = 6 << 20
    first_piece: int = 1 << 20
    """It is small, so that the first failures show at once."""
    chunk: int = CHUNK
    in_process: int = 12 << 20
    """Less than this is read sooner than workers would start."""
    bulk: bool = True

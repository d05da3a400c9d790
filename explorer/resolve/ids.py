"""The short opaque ids of failures and groups. The index keeps them as numbers."""

from functools import lru_cache
from hashlib import blake2b

from explorer.model.evidence import Symptom
from explorer.store.rows import GroupRow

FAILURE_DIGITS, GROUP_DIGITS = 12, 8
_BLANK = blake2b(digest_size=FAILURE_DIGITS // 2)


def short_hash(data: bytes) -> int:
    # A copy is made in half the time of a new one.
    state = _BLANK.copy()
    state.update(data)
    return int.from_bytes(state.digest(), "big")


def varied(key: int, by: str) -> int:
    """Return another id for a failure that would share its own."""
    return short_hash(f"{key:0{FAILURE_DIGITS}x} {by}".encode())


def group_of(symptom: Symptom) -> GroupRow:
    return _group(symptom.signature, symptom.title, symptom.kind, symptom.reason)


@lru_cache(1024)
def _group(signature: str, *shown: str) -> GroupRow:
    return GroupRow(short_hash(signature.encode(errors="replace")) >> 4 * (FAILURE_DIGITS - GROUP_DIGITS), *shown)

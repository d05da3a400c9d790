"""The short opaque ids of failures and groups."""

from hashlib import blake2b

from explorer.model.evidence import Symptom
from explorer.model.runs import spelled

_BLANK = blake2b(digest_size=6)


def short_hash(data: bytes) -> int:
    """Return the number that an id spells."""
    # A copy is made in half the time of a new one.
    state = _BLANK.copy()
    state.update(data)
    return int.from_bytes(state.digest(), "big")


def group_id(symptom: Symptom) -> str:
    return spelled(short_hash(symptom.signature.encode(errors="replace")))[:8]

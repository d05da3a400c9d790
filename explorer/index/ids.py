"""The short opaque ids of failures and groups."""

from hashlib import blake2b

from explorer.model.evidence import Symptom

_BLANK = blake2b(digest_size=6)


def short_hash(data: bytes) -> str:
    # A copy is made in half the time of a new one.
    state = _BLANK.copy()
    state.update(data)
    return state.hexdigest()


def group_id(symptom: Symptom) -> str:
    return short_hash(symptom.signature.encode(errors="replace"))[:8]

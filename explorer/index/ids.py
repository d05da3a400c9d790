"""The short opaque ids of failures and groups."""

from hashlib import blake2b

from explorer.model.evidence import Symptom


def short_hash(data: bytes) -> str:
    return blake2b(data, digest_size=6).hexdigest()


def group_id(symptom: Symptom) -> str:
    return short_hash(symptom.signature.encode(errors="replace"))[:8]

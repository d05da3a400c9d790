"""Puts a failure in its strand, from its name and its symptom alone. Indexing does so for every failure."""

import math
from functools import lru_cache
from hashlib import blake2b

from explorer.analysis.subjects import function_of, key_of, subject_of
from explorer.model.evidence import Symptom
from explorer.model.problems import PROBLEM_DIGITS, Strand
from explorer.patterns import lazy

FEW, NEARLY_ALL = 0.15, 0.85
"""Shares of the elements that are wrong."""

_COUNTS = lazy(r"([\d,]+) of ([\d,]+) wrong")
_ERROR = lazy(r"(?:max abs|differ by) ([\w.+-]+)")
_NONFINITE = lazy(r"(?i)(?<!\w)(?:nan|inf)(?!\w)")
_COMPARING = lazy(r"(?i)match|differ|close|equal|expect|toleran|error|wrong|!=|==")
_RAISED = lazy(r"(?!Assertion)\w*Error: ")
"""Some runners call a test failed, and not in error, whatever it throws."""
_CLOSENESS = lazy(r"(?i)close|equal|approx")
_TEST_FILE = lazy(r"(?i)test|check|util|helper|common|compar|assert|verif")
_OWN_WORDS = ("C++ exception", "Unknown C++", "SEH ", "Mock ", "Unexpected mock", "Uninteresting mock")


def problem_id(*keys: object) -> int:
    """Return an odd number, which the problem of a specific error never has."""
    text = "\0".join(map(str, keys)).encode(errors="replace")
    return int.from_bytes(blake2b(text, digest_size=PROBLEM_DIGITS // 2).digest(), "big") | 1


def greatest_error(message: str) -> float | None:
    """Return the error that a mismatch's one-line message gives, if it is finite."""
    found = _ERROR().search(message)
    try:
        error = float(found[1]) if found else 0.0
    except ValueError:
        return None
    return error if 0 < error < math.inf else None


def _spread(message: str) -> int | None:
    found = _COUNTS().match(message)
    if not found:
        return None
    wrong, total = int(found[1].replace(",", "")), int(found[2].replace(",", ""))
    return (wrong > FEW * total) + (wrong >= NEARLY_ALL * total) if total > 1 else None


@lru_cache(1024)
def _is_specific(kind: str, title: str, signature: str) -> bool:
    """Say whether a symptom tells what is wrong. That a comparison failed does not, and nor does a bare verdict."""
    if kind == "assertion":
        if _RAISED().match(title):
            return True
        if title.startswith("assert") and "|" in signature:  # it ends with the file that holds the assertion
            return not (_TEST_FILE().search(signature.rpartition("|")[2]) or _CLOSENESS().search(title))
        wording = title.removeprefix("AssertionError: ")
        return title.startswith(_OWN_WORDS) or (wording != title and not _COMPARING().search(wording))
    return kind != "mismatch" and not signature.startswith("runner:") and kind != "unknown"


@lru_cache(256)
def strand_of(test: str | None, symptom: Symptom, group: int, *, reported: bool) -> Strand | None:
    """Return None for a specific error, whose whole group is one strand."""
    if reported and (test is None or _is_specific(symptom.kind, symptom.title, symptom.signature)):
        return None
    function, message = function_of(test or ""), symptom.message
    if message.startswith("shapes differ") or symptom.title.startswith("Tensors differ in"):
        return _strand(group, function, "shape", None, None, reported)
    if symptom.kind != "mismatch":
        manner = symptom.kind if symptom.kind in ("crash", "timeout") else ""
        return _strand(group, function, manner, None, None, reported)
    if (error := greatest_error(message)) is None and _NONFINITE().search(message):
        return _strand(group, function, "nonfinite", None, None, reported)
    decade = None if error is None else math.floor(math.log10(error))
    return _strand(group, function, "", decade, _spread(message), reported)


@lru_cache(4096)
def _strand(group: int, function: str, manner: str, decade: int | None, spread: int | None, reported: bool) -> Strand:
    digest = blake2b(f"{group} {function} {manner} {decade} {spread}".encode(errors="replace"), digest_size=7).digest()
    key = int.from_bytes(digest, "big") * (1 if reported else -1)
    subject, holder = subject_of(function)
    return Strand(key, problem_id(key_of(subject), manner), group, subject, holder, function, manner, decade, spread)

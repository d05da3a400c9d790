"""Finds the failures that hold some words, for `--match`."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from explorer.analysis.frames import own_frame
from explorer.evidence.comparisons import read_comparisons
from explorer.evidence.messages import abridged
from explorer.evidence.traces import read_traces
from explorer.index.describe import failure_text
from explorer.model.runs import Failure, LogFile
from explorer.runners.registry import runner_named
from explorer.source.clean import EXCERPT_LIMIT
from explorer.workspace.records import Records
from explorer.workspace.views import Opened

_INDEXED = "printf('%s %s %s %s', test, target, message, title)"
_TABLES = "failures JOIN attempts ON attempts.id = attempt JOIN groups ON groups.id = group_id"
_ALIKE = "test, group_id, digest, message"
"""Failures that are equal in these compared the same things, so the text of one is read for them all."""


def matching(records: Records, words: Sequence[str], opened: Callable[[LogFile], Opened]) -> list[int]:
    """Return, in log order, the failures whose test, target, message, group or compared lines hold every word."""
    store = records.store
    words = list(dict.fromkeys(word.casefold().encode(errors="replace").decode() for word in words))
    # SQLite itself knows the case of ASCII letters only, and is much quicker.
    marks = (f"(instr({'lower' if word.isascii() else 'casefold'}({_INDEXED}), ?) > 0)" for word in words)
    query = f"""SELECT min(id), held, group_concat(id) FROM (
        SELECT failures.id, {_ALIKE}, '' || {" || ".join(marks)} AS held FROM {_TABLES} WHERE counted
    ) GROUP BY {_ALIKE}, held"""
    with store as db:
        db.create_function("casefold", 1, str.casefold)
        kinds = {first: (held, ids) for first, held, ids in store.query(query, *words)}
    doubtful = sorted(first for first, (held, _) in kinds.items() if "0" in held)
    kept = kinds.keys() - doubtful
    for failure in records.failures_at(doubtful):
        missing = [word for word, held in zip(words, kinds[failure.row][0], strict=True) if held == "0"]
        with suppress(Exception):  # Text that cannot be read shows no compared lines, and its own report says why.
            if not runner_named(failure.runner).rows_only and _compares(failure, opened(failure.attempt.file), missing):
                kept.add(failure.row)
    found = (int(each) for first in kept for each in kinds[first][1].split(","))
    return sorted(found, key=store.order if store.ranks else None)


def _compares(failure: Failure, opened: Opened, words: list[str]) -> bool:
    """Look in what Summary shows beside the message: the calling line, and both sides of each comparison."""
    text = failure_text(opened.source, opened.dialect, failure.runner, failure.spans, failure.stream, EXCERPT_LIMIT)
    if not _holds(text := abridged(text), words):  # which rules out most, with no parsing
        return False
    frame = own_frame(read_traces(text))
    sides = (f"{each.lhs_label} {each.lhs} {each.rhs_label} {each.rhs}" for each in read_comparisons(text))
    return _holds(" ".join([(frame and frame.code) or "", *sides]), words)


def _holds(text: str, words: list[str]) -> bool:
    folded = text.casefold()
    return all(word in folded for word in words)

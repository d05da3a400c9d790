"""Turns the runners' records into a batch: reads each failure's text, and keeps its symptom and an id."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from explorer.errors import ExploreError
from explorer.formats import fallbacks
from explorer.formats.evidence.symptom import sketch, sketch_report
from explorer.formats.records import (
    BuildEnd,
    BuildError,
    Draft,
    ExitStatus,
    Hint,
    Keep,
    Note,
    Records,
    Rows,
    Run,
    Verdict,
)
from explorer.formats.runners import UNWRAP
from explorer.index import batch
from explorer.index.ids import group_id, short_hash
from explorer.model.evidence import Symptom
from explorer.model.runs import Span
from explorer.source.clean import excerpt
from explorer.source.dialect import Dialect
from explorer.source.reader import Source

SKETCH_LIMIT = 8 << 20
"""A longer span is grouped by its two ends."""
ID_CONTEXT = 256
"""An id covers the bytes before its failure, which appending never changes, and which tell two nights apart."""
_RECENT_TEXT = 256 << 10
_TAGS = {Verdict: batch.VERDICT, Hint: batch.HINT, BuildEnd: batch.BUILD_END, Note: batch.NOTE, ExitStatus: batch.EXIT}


_recent_report = lru_cache(maxsize=32)(sketch_report)
"""Retries follow each other, and mostly print the very same report."""


def failure_text(source: Source, dialect: Dialect, runner: str, spans: Iterable[Span], stream: str, limit: int) -> str:
    """Return the clean text in which a failure's evidence is looked for."""
    text = "\n".join([excerpt(source, dialect, span, stream, limit) for span in spans])
    return UNWRAP[runner](text) if runner in UNWRAP else text


class Describer:
    def __init__(self, source: Source, dialect: Dialect) -> None:
        self._source, self._dialect = source, dialect
        self._events: list[Any] = []
        self._symptoms: dict[str, int] = {}

    def batch(self, records: Records) -> batch.Batch:
        events, body = self._events, batch.Body()
        numbers: dict[Run | None, int | None] = {None: None}
        for event in records.events:
            if type(event) is Draft:
                if event.run not in numbers:
                    self._run(event.run, None, numbers)
                if record := self._failure(event, numbers[event.run]):
                    events.append(record)
            elif type(event) is Run:
                rows = records.tests[event]
                self._run(event, body.add(rows) if rows.names else None, numbers)
            elif type(event) is Rows:
                events.append((batch.TARGETS, body.add(event)))
            elif type(event) is BuildError:
                events.append((batch.BUILD_ERROR, event.place, self._failure(event.draft, None)))
            elif isinstance(event, tuple):
                events.append((_TAGS[type(event)], *event))
        return body.batch(events)

    def _run(self, run: Run | None, rows: tuple[int, int, int] | None, numbers: dict[Run | None, int | None]) -> None:
        assert run
        numbers[run] = len(self._events)
        place = (run.start, run.stream, run.runner, run.target, run.shard, run.shards, run.run, run.on_disk)
        self._events.append(
            (batch.RUN, place, run.end, run.ending, run.repeats, run.counts, run.totals, run.unlisted, rows)
        )

    def _text(self, draft: Draft, spans: list[Span]) -> str:
        return failure_text(self._source, self._dialect, draft.runner, spans, draft.stream, SKETCH_LIMIT)

    def _symptom(self, draft: Draft) -> Symptom | None:
        if draft.final:
            return None
        try:
            if draft.reports:
                report = self._text(draft, draft.reports)
                if found := (_recent_report if len(report) < _RECENT_TEXT else sketch_report)(report):
                    return found
            text = self._text(draft, draft.spans)
            return sketch(text, "crashed" if draft.keep is Keep.CRASH else draft.status)
        except ExploreError:
            raise
        except Exception as error:
            text = f"the text of {draft.test or 'a failure'} could not be read ({error!r:.80}); see it in Log"
            self._events.append((batch.NOTE, "unread", text, draft.spans[0][0]))
            return None

    def _failure(self, draft: Draft, run: int | None) -> tuple[Any, ...] | None:
        found, keep, status = self._symptom(draft), draft.keep, draft.status
        crash = found is not None and found.kind in ("crash", "timeout")
        if (keep is Keep.CRASH and not crash) or (found is None and keep in (Keep.EVIDENCE, Keep.LOOSE)):
            return None
        if draft.test is None and crash and status in ("error", "failed"):
            status = "crashed"
        if draft.fallback is fallbacks.CUT and not crash:
            text = f"the log ends during {draft.test}: it was cut, or the process died"
            self._events.append((batch.NOTE, "cut", text, draft.spans[-1][1]))
        symptom = found or draft.fallback
        if (number := self._symptoms.get(symptom.signature)) is None:
            number = self._symptoms[symptom.signature] = len(self._events)
            self._events.append((batch.SYMPTOM, group_id(symptom), symptom.title, symptom.kind, symptom.reason))
        start = draft.spans[0][0]
        before = self._source.read(max(0, start - ID_CONTEXT), min(start, ID_CONTEXT))
        identity = short_hash(
            before + f"{start} {draft.test} {draft.run and draft.run.target}".encode(errors="replace")
        )
        what = (draft.test, status, draft.runner, draft.spans, draft.stream, draft.seconds, draft.ordinal)
        return batch.FAILURE, run, int(keep), found is not None, number, identity, symptom.message, symptom.digest, what

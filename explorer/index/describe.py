"""Turns the runners' records into a batch: reads each failure's text, and keeps its symptom and an id."""

from collections.abc import Iterable
from sys import intern
from typing import Any
from zlib import crc32

from explorer.errors import ExploreError
from explorer.evidence.symptom import sketch, sketch_crash, sketch_report
from explorer.index import batch
from explorer.index.ids import group_id, short_hash
from explorer.model.evidence import Symptom
from explorer.model.runs import Span, packed
from explorer.runners.registry import runner_named
from explorer.scan import fallbacks
from explorer.scan.events import (
    FORKED_ROWS,
    BuildEnd,
    BuildError,
    Draft,
    ExitStatus,
    Hint,
    Keep,
    Note,
    Passes,
    Records,
    Rows,
    Run,
    Verdict,
)
from explorer.source.clean import excerpt
from explorer.source.dialect import Dialect
from explorer.source.reader import Source

SKETCH_LIMIT = 8 << 20
"""A longer span is grouped by its two ends."""
ID_CONTEXT = 256
"""An id covers the bytes before its failure, which appending never changes, and which tell two nights apart."""
_RECALLED_BYTES, _RECALLED_TEXTS = 256 << 10, 64
_SAMPLE_HEAD, _SAMPLE_STEP = 256, 97
"""A report is looked up by its head and one byte in so many, since hashing it costs more than comparing it."""
_FEW_ROWS = 64
_CRASH, _NEEDS_EVIDENCE = Keep.CRASH, (Keep.EVIDENCE, Keep.LOOSE)
_TAGS = {Verdict: batch.VERDICT, Hint: batch.HINT, BuildEnd: batch.BUILD_END, Note: batch.NOTE, ExitStatus: batch.EXIT}


def failure_text(source: Source, dialect: Dialect, runner: str, spans: Iterable[Span], stream: str, limit: int) -> str:
    """Return the clean text in which a failure's evidence is looked for."""
    text = "\n".join([excerpt(source, dialect, span, stream, limit) for span in spans])
    return runner_named(runner).unwrap(text)


class Describer:
    def __init__(self, source: Source, dialect: Dialect) -> None:
        self._source, self._dialect = source, dialect
        self._events: list[Any] = []
        self._body = batch.Body()
        self._runs: dict[Run | None, int | None] = {None: None}
        self._symptoms: dict[str, int] = {}
        self._counts: dict[bytes, dict[str, int]] = {}
        self._totals: dict[tuple[str | int, ...], dict[str, int]] = {}
        """One dictionary for each tally, since most attempts have the same few."""
        self._recent: dict[tuple[int, bytes], tuple[bytes, Symptom | None]] = {}

    def batch(self, records: Records) -> batch.Batch:
        events, runs = self._events, self._runs
        for event in records.events:
            if type(event) is Draft:
                if event.run not in runs:  # it began in an earlier piece
                    assert event.run
                    self._run(event.run, records.tests.get(event.run) or Rows())
                if record := self._failure(event, runs[event.run]):
                    events.append(record)
            elif type(event) is Run:
                if event not in runs:
                    self._run(event, records.tests[event])
            elif type(event) is Passes:
                events.append((batch.TARGETS, self._body.add_passes(event)))
            elif type(event) is BuildError:
                events.append((batch.BUILD_ERROR, event.place, self._failure(event.draft, None)))
            elif isinstance(event, tuple):
                events.append((_TAGS[type(event)], *event))
        return self._body.batch(events)

    def _run(self, run: Run, rows: Rows) -> None:
        self._runs[run] = len(self._events)
        target, totals, statuses = run.target and intern(run.target), run.totals, bytes(rows.statuses[:_FEW_ROWS])
        if (counts := self._counts.get(statuses)) is None:
            counts = rows.counts()
            if len(statuses) < _FEW_ROWS:
                self._counts[statuses] = counts
        if totals:
            totals = self._totals.setdefault((*totals, *totals.values()), totals)
        place = (run.start, run.stream, run.runner, target, run.shard, run.shards, run.run, run.on_disk)
        block = self._body.add(rows) if statuses else None
        self._events.append(
            (batch.RUN, place, run.end, run.ending, run.repeats, counts, totals, run.unlisted or None, block)
        )

    def _text(self, draft: Draft, spans: list[Span]) -> str:
        return failure_text(self._source, self._dialect, draft.runner, spans, draft.stream, SKETCH_LIMIT)

    def _report(self, draft: Draft, spans: list[Span]) -> Symptom | None:
        """Sketch a report. Retries follow each other and mostly print the very same bytes, which are read once."""
        start, end = spans[0]
        if len(spans) > 1 or end - start > _RECALLED_BYTES or draft.stream:
            return sketch_report(self._text(draft, spans))
        data = self._source.read(start, end - start)
        key = (end - start, data[:_SAMPLE_HEAD] + data[::_SAMPLE_STEP])
        known = self._recent.get(key)
        if known is None or known[0] != data:
            if len(self._recent) >= _RECALLED_TEXTS:
                del self._recent[next(iter(self._recent))]
            known = self._recent[key] = (data, sketch_report(self._text(draft, spans)))
        return known[1]

    def _symptom(self, draft: Draft) -> Symptom | None:
        if draft.final:
            return None
        try:
            if draft.keep is _CRASH:
                return sketch_crash(self._text(draft, draft.spans))
            found = self._report(draft, draft.reports) if draft.reports else None
            return found or sketch(self._text(draft, draft.spans), draft.status)
        except ExploreError:
            raise
        except Exception as error:
            text = f"the text of {draft.test or 'a failure'} could not be read ({error!r:.80}); see it in Log"
            self._events.append((batch.NOTE, "unread", text, draft.spans[0][0]))
            return None

    def _failure(self, draft: Draft, run: int | None) -> tuple[Any, ...] | None:
        found, keep, status, test = self._symptom(draft), draft.keep, draft.status, draft.test
        kind = found.kind if found else "unknown"
        crash, shown = kind in ("crash", "timeout"), kind != "unknown"
        if keep and ((keep is _CRASH and not crash) or (not shown and keep in _NEEDS_EVIDENCE)):
            return None
        if test is None and crash and status in ("error", "failed"):
            status = "crashed"
        if draft.fallback is fallbacks.CUT and not crash:
            text = f"the log ends during {test}: it was cut, or the process died"
            self._events.append((batch.NOTE, "cut", text, draft.spans[-1][1]))
        symptom = found or draft.fallback
        if (number := self._symptoms.get(symptom.signature)) is None:
            number = self._symptoms[symptom.signature] = len(self._events)
            self._events.append((batch.SYMPTOM, group_id(symptom), symptom.title, symptom.kind, symptom.reason))
        start = draft.spans[0][0]
        reach = ID_CONTEXT if start > ID_CONTEXT else start
        before, label = self._source.read(start - reach, reach), f"{test} {draft.run and draft.run.target}"
        identity = short_hash(b"%d %d" % (start, crc32(before, crc32(label.encode("utf-8", "replace")))))
        numbers, message = packed(draft.spans, symptom.digest, draft.ordinal), intern(symptom.message)
        what = (identity, test and intern(test), status, draft.runner, draft.stream, message, draft.seconds, numbers)
        return batch.FAILURE, run, int(keep), shown, number, draft.ordinal >= FORKED_ROWS, what, draft.repeats

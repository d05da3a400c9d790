"""Turns the runners' records into a batch: reads each failure's text, and keeps its symptom and an id."""

from collections import OrderedDict
from collections.abc import Iterable
from zlib import crc32

from explorer.analysis.strands import strand_of
from explorer.analysis.subjects import TYPE_NUMBER
from explorer.errors import ExploreError
from explorer.evidence.arguments import REACH, printed_arguments
from explorer.evidence.symptom import sketch, sketch_crash, sketch_report
from explorer.model.evidence import Symptom
from explorer.model.runs import Span
from explorer.resolve.events import AttemptSeen, Batch, BuildFailed, FailureFound, TargetsPassed
from explorer.resolve.ids import group_of, short_hash
from explorer.resolve.unreported import BORROWERS
from explorer.runners.registry import runner_named
from explorer.scan import fallbacks
from explorer.scan.events import BuildError, Draft, Failures, Keep, Note, Passes, Records, Rows, Run
from explorer.source.clean import excerpt
from explorer.source.dialect import Dialect
from explorer.source.reader import Source
from explorer.store.passes import Body
from explorer.store.rows import pack_spans

SKETCH_LIMIT = 8 << 20
"""A longer span is grouped by its two ends."""
ID_CONTEXT = 256
"""An id covers the bytes before its failure, which appending never changes, and which tell two nights apart."""
_RECALLED_BYTES, _RECALLED_TEXTS = 256 << 10, 128
_SAMPLE_HEAD, _SAMPLE_STEP = 256, 97
"""A report is looked up by its head and one byte in so many, since hashing it costs more than comparing it."""
recent_reports = OrderedDict[tuple[object, ...], tuple[bytes, Symptom | None]]()
"""A runner's own report holds no time of day, so a retry mostly prints the very same bytes, which are read once.
They outlive a piece, since in a bazel-testlogs tree each try is a file of its own."""


def failure_text(source: Source, dialect: Dialect, runner: str, spans: Iterable[Span], stream: str, limit: int) -> str:
    """Return the clean text in which a failure's evidence is looked for."""
    text = "\n".join([excerpt(source, dialect, span, stream, limit) for span in spans])
    return runner_named(runner).unwrap(text)


class Describer:
    def __init__(self, source: Source, dialect: Dialect) -> None:
        self._source, self._dialect = source, dialect
        self._events = Batch()
        self._body = Body()
        self._runs: dict[Run, int] = {}

    def batch(self, records: Records) -> Batch:
        events, runs = self._events, self._runs
        for event in records.events:
            if isinstance(event, Draft):
                assert event.run
                self._failures(event.run, (event,), records)
            elif isinstance(event, Failures):
                self._failures(event.run, event.drafts.drain(), records)
            elif isinstance(event, Run):
                if event not in runs:
                    self._run(event, records)
            elif isinstance(event, Passes):
                events.append(TargetsPassed(self._body.add_targets(event.count, event.lines)))
            elif isinstance(event, BuildError):
                if failure := self._failure(event.draft, None, None):
                    events.append(BuildFailed(event.place, failure))
            else:
                events.append(event)
        events.body = self._body.packed()
        return events

    def _failures(self, run: Run, drafts: Iterable[Draft], records: Records) -> None:
        attempt = self._runs[run] if run in self._runs else self._run(run, records)
        for draft in drafts:
            if failure := self._failure(draft, attempt, run.target):
                self._events.append(failure)

    def _run(self, run: Run, records: Records) -> int:
        """Announce a run, and return which of the batch's attempts that is."""
        self._runs[run] = number = len(self._runs)
        rows = records.tests.get(run) or Rows()
        seen = AttemptSeen(
            run.start,
            run.stream,
            run.runner,
            run.target,
            run.shard,
            run.shards,
            run.run,
            run.on_disk,
            run.end,
            run.ending,
            run.last,
            run.repeats,
            run.totals,
            run.unlisted,
            rows.counts(),
            self._body.add_tests(rows.names, rows.statuses, rows.times) if rows.names else None,
        )
        self._events.append(seen)
        return number

    def _text(self, draft: Draft, spans: list[Span]) -> str:
        return failure_text(self._source, self._dialect, draft.runner, spans, draft.stream, SKETCH_LIMIT)

    def _report(self, draft: Draft, spans: list[Span]) -> Symptom | None:
        start, end = spans[0]
        if len(spans) > 1 or end - start > _RECALLED_BYTES or draft.stream:
            return sketch_report(self._text(draft, spans))
        data = self._source.read(start, end - start)
        key = (self._dialect, runner_named(draft.runner).unwrap, data[:_SAMPLE_HEAD] + data[::_SAMPLE_STEP])
        known = recent_reports.get(key)
        if known is None or known[0] != data:
            known = recent_reports[key] = (data, sketch_report(self._text(draft, spans)))
            if len(recent_reports) > _RECALLED_TEXTS:
                recent_reports.popitem(last=False)
        return known[1]

    def _symptom(self, draft: Draft) -> Symptom | None:
        if draft.final:
            return None
        try:
            if draft.keep is Keep.CRASH:
                return sketch_crash(self._text(draft, draft.spans))
            if draft.reports and (found := self._report(draft, draft.reports)):
                return found
            text = self._text(draft, draft.spans)
            if (found := sketch(text, draft.status)) or draft.fallback is fallbacks.CUT:
                return found
            said = runner_named(draft.runner).explain(text, draft.status)
            return said[0] if said else None
        except ExploreError:
            raise
        except Exception as error:
            text = f"the text of {draft.test or 'a failure'} could not be read ({error!r:.80}); see it in Log"
            self._events.append(Note("unread", text, draft.spans[0][0]))
            return None

    def _failure(self, draft: Draft, attempt: int | None, target: str | None) -> FailureFound | None:
        found, keep, status, test = self._symptom(draft), draft.keep, draft.status, draft.test
        kind = found.kind if found else "unknown"
        crash, shown = kind in ("crash", "timeout"), kind != "unknown"
        if (keep is Keep.CRASH and not crash) or (not shown and keep in (Keep.EVIDENCE, Keep.LOOSE)):
            return None
        if test is None and crash and status in ("error", "failed"):
            status = "crashed"
        if draft.fallback is fallbacks.CUT and not crash:
            text = f"the log ends during {test}: it was cut, or the process died"
            self._events.append(Note("cut", text, draft.spans[-1][1]))
        symptom = found or draft.fallback
        group = group_of(symptom)
        start = draft.spans[0][0]
        reach = ID_CONTEXT if start > ID_CONTEXT else start
        before, label = self._source.read(start - reach, reach), f"{test} {target}"
        key = short_hash(b"%d %d" % (start, crc32(before, crc32(label.encode("utf-8", "replace")))))
        what = (test, status, draft.runner, draft.stream, symptom.message, draft.seconds, pack_spans(draft.spans))
        strand = strand_of(test, symptom, group.id, reported=group.id not in BORROWERS)
        rest = (symptom.location, draft.ordinal, draft.repeats, strand, self._arguments(draft))
        return FailureFound(attempt, keep, shown, key, *what, symptom.digest, group, *rest)

    def _arguments(self, draft: Draft) -> str:
        """pytest prints them at the start of its report, and GoogleTest after its verdict."""
        test = draft.test or ""
        if test.endswith("]"):
            start, end = (draft.reports or draft.spans)[-1]
            return printed_arguments(test, self._text(draft, [(start, min(end, start + REACH))]))
        if "/" in test and (test.rpartition("/")[2].isdigit() or TYPE_NUMBER().search(test)):
            start, end = draft.spans[-1]
            start = max(start, end - REACH)
            if self._dialect.encoding != "utf-8" or b"Param" in self._source.read(start, end - start):
                return printed_arguments(test, self._text(draft, [(start, end)]))
        return ""

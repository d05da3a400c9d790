"""Reads the job around a log's test runs: its build errors and the marks of its steps, and later its failed steps."""

from collections.abc import Iterable, Iterator
from zlib import crc32

from explorer.evidence.builds import marks
from explorer.evidence.builds.failed_step import LONGEST_STEP, Cause, causes, failed_echo, last_words
from explorer.evidence.builds.search import search
from explorer.index.describe import ID_CONTEXT
from explorer.model.evidence import Symptom
from explorer.model.jobs import Mark, Says, Step
from explorer.model.runs import Span
from explorer.patterns import lazy
from explorer.resolve.events import JobCause
from explorer.resolve.ids import group_of, short_hash
from explorer.source.clean import Window, verbatim, window
from explorer.source.dialect import Dialect
from explorer.source.reader import Source
from explorer.store.rows import GroupRow, pack_spans

LAST_WORDS = 256 << 10
"""How much of a log's end may be the errors of a linter that nothing else says has failed."""
_LAST_LINES = 4 << 10
"""Nearly every log shows in this much that it has none."""
_LAST_COMMAND = 64 << 10
"""How much the last command of a script may print, and still be known by its echo."""
_SHORTEST_GAP = 8
"""What lies between two runs is mostly a line break."""
_ANNOTATED = lazy(rb"##\[error\]([^\r\n]{0,%d})" % marks.LONGEST_KEPT)
_STAMPED = lazy(rb"[^\n]{0,400}?\d\d:\d\d:\d\d\.\d{7}Z ")
"""GitHub Actions and Azure Pipelines give a time seven decimals."""


class JobLines:
    """Reads the windows of one piece, after the runners have.

    It passes over the text that they have accounted for. That only saves time: the resolver drops whatever lies in a
    run, however the log was divided.
    """

    def __init__(self, source: Source, dialect: Dialect) -> None:
        self._source, self._dialect = source, dialect
        self._groups: dict[str, GroupRow] = {}
        self.events: list[JobCause | Mark] = []

    def feed(self, text: Window, start: int, stop: int, accounted: list[Span]) -> None:
        if not start and _STAMPED().match(verbatim(self._source, self._dialect, 0, 1000).text):
            self.events.append(Mark(Says.STAMPED, -1, -1))
        for first, last in _gaps(start, stop, accounted):
            begin, end = text.to_clean(first), text.to_clean(last)
            for found in search(text.text, begin, end):
                span = text.to_raw(found.start), text.to_raw(found.end)
                if isinstance(found, Mark):
                    self.events.append(found._replace(start=span[0], end=span[1]))
                else:
                    self.events.append(self._cause([span], found.symptom))
            if end - begin != last - first or self._dialect.encoding != "utf-8":
                self.events += self._annotations(first, last)

    def _annotations(self, start: int, stop: int) -> Iterator[Mark]:
        """An action that fails says so only with a tag, which the clean text lacks."""
        raw = verbatim(self._source, self._dialect, start, stop + 4 * marks.LONGEST_KEPT)
        for found in _ANNOTATED().finditer(raw.text) if b"#" in raw.text and b"##[error]" in raw.text else ():
            line, at = found[1].decode(errors="replace").partition("\\n")[0].strip(), raw.to_raw(found.start())
            if start <= at < stop and marks.is_verdict(line):
                yield Mark(Says.FAILED, at, raw.to_raw(found.end()), line)

    def finish(self, size: int) -> None:
        """Read the end of a log that will not grow."""
        text = window(self._source, self._dialect, max(0, size - _LAST_COMMAND), size)
        if echo := failed_echo(text.text[text.begin : text.end]):
            start, end = (text.to_raw(text.begin + at) for at in (echo.start, echo.end))
            self.events.append(echo._replace(start=start, end=end))
        if last_words(text.text[text.to_clean(max(0, size - _LAST_LINES)) : text.end]):
            text = window(self._source, self._dialect, max(0, size - LAST_WORDS), size)
            self.events += self._placed(text, last_words(text.text[text.begin : text.end]), last=True)

    def read_step(self, step: Step) -> list[JobCause]:
        text = window(self._source, self._dialect, max(step.start, step.end - LONGEST_STEP), step.end)
        return self._placed(text, causes(text.text[text.begin : text.end], step))

    def _placed(self, text: Window, found: Iterable[Cause], *, last: bool = False) -> list[JobCause]:
        def raw(span: Span) -> Span:
            return text.to_raw(text.begin + span[0]), text.to_raw(text.begin + span[1])

        return [self._cause(list(map(raw, cause.spans)), cause.symptom, last=last) for cause in found]

    def _cause(self, spans: list[Span], symptom: Symptom, *, last: bool = False) -> JobCause:
        start = spans[0][0]
        before = self._source.read(max(0, start - ID_CONTEXT), min(start, ID_CONTEXT))
        key = short_hash(b"%d %d" % (start, crc32(before)))
        status = "build_failed" if symptom.kind == "build" else "error"
        group = self._groups.get(symptom.signature) or self._groups.setdefault(symptom.signature, group_of(symptom))
        said = (status, symptom.message, pack_spans(spans), symptom.digest, group, symptom.location)
        return JobCause(start, last, key, *said)


def _gaps(start: int, stop: int, accounted: list[Span]) -> Iterator[Span]:
    begin = start
    for first, last in sorted(accounted):
        if first >= stop:
            break
        if first - start > (_SHORTEST_GAP if begin < start else 0):
            yield start, first
        if last > start:
            start = last
    if start < stop:
        yield start, stop

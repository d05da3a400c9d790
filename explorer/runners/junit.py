"""JUnit XML on its own. It is read as a stream, so a report of any size takes little memory."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from explorer.model.evidence import Symptom
from explorer.patterns import lazy
from explorer.scan import fallbacks
from explorer.scan.events import Draft, Note, Records, Run, milliseconds
from explorer.scan.runner import Runner

PROLOG = (
    rb"(?s)(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s{0,200}"
    rb"(?:(?:<\?[^<>]{1,400}>|<!DOCTYPE[^<>]{1,400}>|<!--(?:(?!-->).){0,4000}-->)\s{0,200}){0,8}"
)
_ROOT = lazy(PROLOG + rb"<testsuites?[\s>/]")
_LATE_DECLARATION = lazy(rb"\A((?:\xef\xbb\xbf)?)(\s{1,200})(<\?xml\s[^<>]{1,400}>)")
_FAILED = lazy(rb"""\s(?:failures|errors)=["']0{0,9}[1-9]""")
_MARKUP = lazy(r"(?s)<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<([^<>]*)>|([^<]+)")
_MESSAGE = lazy(r"""\smessage=(?:"([^"]*)"|'([^']*)')""")
_GTEST_PLACE = lazy(r"(?:\S{1,1000}\.(?:[ch]\w{0,2}|mm?|inc):\d{1,9}|unknown file)(?=\s)")
_GROUPED = lazy(r"[1-9]\d{0,2}(?:,\d{3}){1,3}(?:\.\d+)?")
_LONGEST_MESSAGE = 300
_NOT_RUN = ("Unable to find executable", "Required Files Missing", "Fixture dependency failed")
"""CTest fails these, though its XML calls them skipped."""
_RETRIED = {"rerunFailure": "failed", "flakyFailure": "failed", "rerunError": "error", "flakyError": "error"}


def is_junit(head: bytes) -> bool:
    if b"<" not in head[:500]:
        return False
    head = head.replace(b"\0", b"")  # markup is ASCII, so this will do for UTF-16
    if head.startswith((b"<?xml", b"<!--")) and b"<testsuite" in head and b"<testcase" in head:  # under any root
        return True
    cut_early = head.startswith(b"<?xml") and b"<testsuites".startswith(head.partition(b"?>")[2].strip())
    return cut_early or bool(_ROOT().match(head))


def says_failed(head: bytes) -> bool:
    return bool(_FAILED().search(head))


def _unwrap(text: str) -> str:
    """Return the text of a test case's elements. A message counts only where its element has no body."""
    from html import unescape

    parts: list[str] = []
    message, failure = "", False
    for match in _MARKUP().finditer(text):
        raw, tag, escaped = match.groups()
        if tag is None:
            body = unescape(escaped) if raw is None else raw
            message = "" if body.strip() else message
            parts.append(_as_printed(body) if failure else body)
            continue
        parts.append(message + "\n")
        found, failure = _MESSAGE().search(tag), tag.startswith("failure")
        message = unescape(found[1] or found[2] or "") if found else ""
    return "".join(parts) + message


def _as_printed(body: str) -> str:
    """GoogleTest's XML has only the place where its console has `PLACE: Failure`."""
    place = _GTEST_PLACE().match(body)
    return f"{place[0]}: Failure{body[place.end() :]}" if place else body


class _Suite(NamedTuple):
    """What an open suite says that it holds, and what had been read before it."""

    tests: int
    failures: int
    cases_before: int
    failures_before: int


def count_in(attributes: dict[str, str], name: str) -> int:
    said = attributes.get(name, "")
    return int(said) if said.isdecimal() and len(said) < 12 else 0


def seconds_of(said: str) -> float | None:
    """Surefire groups thousands, and some writers follow a locale with a decimal comma."""
    if "," in said:
        said = said.replace(",", "") if _GROUPED().fullmatch(said) else said.replace(".", "").replace(",", ".")
    try:
        return float(said) if 0 <= float(said) < 1e12 else None
    except ValueError:
        return None


def _symptom_of(message: str, status: str) -> Symptom:
    from explorer.evidence.wording import digest, symptom, template

    kind, why = "assertion" if status == "failed" else "exception", "Their report gives the same message."
    return symptom(kind, template(message) or message, why, message, digest(message))


class Reader:
    def __init__(self, runner: str, encoding: str | None) -> None:
        from xml.parsers import expat

        self.records, self.run = Records(), Run(runner, 0)
        self.parser = expat.ParserCreate(encoding)
        self.parser.StartElementHandler, self.parser.EndElementHandler = self.start, self.end
        self.parser.EntityDeclHandler = self.refuse
        self.case: Draft | None = None
        self.retry: Draft | None = None
        self.stray: Draft | None = None
        """A failure of a whole suite, such as in its set-up."""
        self.suites: list[_Suite] = []
        self.cases = 0
        self.counts_subtests = False
        """pytest counts subtests among a suite's tests, and gives them no element."""

    def refuse(self, *_: object) -> None:
        raise ValueError("it declares entities")

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        at, case = self.parser.CurrentByteIndex, self.case
        if tag.startswith("testsuite") and attributes.get("name") in ("pytest", "pytest tests"):
            self.counts_subtests = True
        if tag == "testsuite":
            failures = count_in(attributes, "failures") + count_in(attributes, "errors")
            self.suites.append(_Suite(count_in(attributes, "tests"), failures, self.cases, self.run.failures))
        elif tag == "testcase":
            suite, name = attributes.get("classname", ""), attributes.get("name", "")
            is_whole = not suite or suite == name or name.startswith((f"{suite}.", f"{suite}::"))
            name = " ".join((name if is_whole else f"{suite}.{name}").split())
            idle = attributes.get("status") in ("notrun", "disabled") or attributes.get("result") in (
                "skipped",
                "suppressed",
            )
            case = self.case = self.draft(name, "skipped" if idle else "passed", at)
            case.seconds = seconds_of(attributes.get("time", ""))
        elif case and tag in _RETRIED:
            self.retry, self.run.repeats = self.draft(case.test or "", _RETRIED[tag], at), True
            self.listen(self.retry, attributes)
        elif tag == "error" or (tag == "failure" and not (case and case.status == "error")):
            if not case:
                case = self.stray = self.draft(None, "error", at)
            case.status = "error" if tag == "error" else "failed"
            self.listen(case, attributes)
        elif case and tag == "skipped" and attributes.get("message") in _NOT_RUN:
            case.status, case.final = "failed", True
            case.fallback = fallbacks.ctest_result("unknown", "Not Run")._replace(message=attributes["message"])
        elif case and tag == "skipped" and case.status == "passed":
            case.status = "xfailed" if "xfail" in attributes.get("type", "") else "skipped"

    def listen(self, failure: Draft, attributes: dict[str, str]) -> None:
        """Give a failure its element's message or, where there is none, the start of the element's body."""
        said = ""

        def hear(text: str) -> None:
            nonlocal said
            said = (said + text).lstrip()[:_LONGEST_MESSAGE]
            if said:
                failure.fallback = _symptom_of(" ".join(said.split()), failure.status)
            if len(said) == _LONGEST_MESSAGE:
                self.parser.CharacterDataHandler = None

        hear(attributes.get("message", ""))
        self.parser.CharacterDataHandler = None if said else hear

    def draft(self, name: str | None, status: str, at: int) -> Draft:
        return Draft(self.run, self.run.runner, name, status, [(at, at)], "", fallbacks.NO_MESSAGE, self.run.rows)

    def end(self, tag: str) -> None:
        at, self.parser.CharacterDataHandler = self.parser.CurrentByteIndex, None
        if tag == "testsuite" and self.suites:
            self.check(self.suites.pop(), at)
        elif tag in ("error", "failure") and self.stray:
            self.add(self.stray, at)
            self.stray = None
        elif tag in _RETRIED and self.retry:
            self.add(self.retry, at)
            self.retry = None
        elif tag == "testcase" and self.case:
            self.add(self.case, at)
            self.case, self.cases = None, self.cases + 1

    def check(self, suite: _Suite, at: int) -> None:
        """Producers differ on whether they count failed cases or failed assertions, so only none at all is wrong."""
        if suite.tests > (cases := self.cases - suite.cases_before) and not self.counts_subtests:
            self.records.events.append(Note("totals", f"a suite counts {suite.tests:,} tests, but holds {cases:,}", at))
        elif suite.failures and self.run.failures == suite.failures_before:
            self.records.events.append(Note("totals", f"a suite counts {suite.failures:,} failed, but holds none", at))

    def add(self, case: Draft, end: int) -> None:
        if case.status in ("failed", "error"):
            case.spans = [(case.spans[0][0], end)]
            self.records.add_failure(case)
        else:
            self.records.add_tests(self.run, [(case.test or "").encode()], case.status, [milliseconds(case.seconds)])


def _true_encoding(head: bytes) -> str | None:
    """Windows tools save as UTF-16 what declares UTF-8, and the other way round. None leaves it to the declaration."""
    if b"\0" in head[:4]:
        return "UTF-16"
    return "UTF-8" if b"utf-16" in head[:60].lower() else None


def read(chunks: Iterable[bytes], size: int, runner: str = "junit", kind: type[Reader] = Reader) -> Iterator[Records]:
    """Yield the records of each chunk."""
    from xml.parsers import expat

    chunks = iter(chunks)
    # A template or a paste may leave blanks before the declaration, which XML forbids. Swapping them keeps the offsets.
    head = _LATE_DECLARATION().sub(rb"\1\3\2", next(chunks, b""))
    reader = kind(runner, _true_encoding(head))
    reader.run.end, reader.run.ending = size, "finished"
    try:
        for chunk in chain([head], chunks):
            reader.parser.Parse(chunk, False)
            yield reader.records
            reader.records = Records()
        reader.parser.Parse(b"", True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        offset = max(0, reader.parser.ErrorByteIndex)
        if reader.case and reader.case.status in ("failed", "error"):
            reader.add(reader.case, max(offset, reader.case.spans[0][0]))
        reader.run.ending = "unfinished"
        reader.records.events.append(
            Note("cut", f"the XML is cut or damaged ({error}); later tests were not read", offset)
        )
    reader.records.touch(reader.run)
    yield reader.records


RUNNER = Runner("junit", unwrap=_unwrap, whole_file=True)

"""JUnit XML on its own. It is read as a stream, so a report of any size takes little memory."""

from collections.abc import Iterable, Iterator

from explorer.formats import fallbacks
from explorer.formats.patterns import lazy
from explorer.formats.records import Draft, Note, Records, Run, milliseconds

_ROOT = lazy(
    rb"(?s)(?:\xef\xbb\xbf)?\s{0,200}(?:<\?xml.{0,200}?\?>\s{0,200})?(?:<!--.{0,4000}?-->\s{0,200})?<testsuites?[\s>/]"
)
_FAILED = lazy(rb"""\s(?:failures|errors)=["']0{0,9}[1-9]""")
_MARKUP = lazy(r"(?s)<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<([^<>]*)>|([^<]+)")
_MESSAGE = lazy(r"""\smessage=(?:"([^"]*)"|'([^']*)')""")
_RETRIED = {"rerunFailure": "failed", "flakyFailure": "failed", "rerunError": "error", "flakyError": "error"}


def is_junit(head: bytes) -> bool:
    return b"<testsuite" in head[:5000] and bool(_ROOT().match(head))


def says_failed(head: bytes) -> bool:
    return bool(_FAILED().search(head))


def unwrap(text: str) -> str:
    """Return the text of a test case's elements. A message counts only where its element has no body."""
    from html import unescape

    parts: list[str] = []
    message = ""
    for match in _MARKUP().finditer(text):
        raw, tag, escaped = match.groups()
        if tag is None:
            body = unescape(escaped) if raw is None else raw
            message = "" if body.strip() else message
            parts.append(body)
            continue
        parts.append(message + "\n")
        found = _MESSAGE().search(tag)
        message = unescape(found[1] or found[2] or "") if found else ""
    return "".join(parts) + message


class _Reader:
    def __init__(self) -> None:
        from xml.parsers import expat

        self.records, self.run = Records(), Run("junit", 0)
        self.parser = expat.ParserCreate()
        self.parser.StartElementHandler, self.parser.EndElementHandler = self.start, self.end
        self.parser.EntityDeclHandler = self.refuse
        self.case: Draft | None = None
        self.retry: Draft | None = None
        self.suites: list[tuple[int | None, int]] = []
        """For each open suite, the tests that it says it holds and the cases read before it."""
        self.cases = 0

    def refuse(self, *_: object) -> None:
        raise ValueError("it declares entities")

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        at, case = self.parser.CurrentByteIndex, self.case
        if tag == "testsuite":
            said = attributes.get("tests", "")
            self.suites.append((int(said) if said.isdecimal() and len(said) < 12 else None, self.cases))
        elif tag == "testcase":
            suite, name = attributes.get("classname", ""), attributes.get("name", "")
            name = " ".join((f"{suite}.{name}" if suite and suite != name else name).split())
            idle = attributes.get("status") in ("notrun", "disabled") or attributes.get("result") in (
                "skipped",
                "suppressed",
            )
            case = self.case = self.draft(name, "skipped" if idle else "passed", at)
            try:
                case.seconds = float(attributes["time"]) if 0 <= float(attributes["time"]) < 1e12 else None
            except (KeyError, ValueError):
                case.seconds = None
        elif case and tag in _RETRIED:
            self.retry, self.run.repeats = self.draft(case.test or "", _RETRIED[tag], at), True
        elif case and (tag == "error" or (tag == "failure" and case.status != "error")):
            case.status = "error" if tag == "error" else "failed"
            if message := " ".join(attributes.get("message", "")[:300].split()):
                case.fallback = fallbacks.NO_MESSAGE._replace(message=message)
        elif case and tag == "skipped" and case.status == "passed":
            case.status = "xfailed" if "xfail" in attributes.get("type", "") else "skipped"

    def draft(self, name: str, status: str, at: int) -> Draft:
        return Draft(self.run, "junit", name, status, [(at, at)], "", fallbacks.NO_MESSAGE, self.run.rows)

    def end(self, tag: str) -> None:
        at = self.parser.CurrentByteIndex
        if tag == "testsuite" and self.suites:
            said, before = self.suites.pop()
            if said is not None and said > self.cases - before:
                text = f"a suite counts {said:,} tests, but holds {self.cases - before:,}"
                self.records.events.append(Note("totals", text, at))
        elif tag in _RETRIED and self.retry:
            self.add(self.retry, at)
            self.retry = None
        elif tag == "testcase" and self.case:
            self.add(self.case, at)
            self.case, self.cases = None, self.cases + 1

    def add(self, case: Draft, end: int) -> None:
        if case.status in ("failed", "error"):
            case.spans = [(case.spans[0][0], end)]
            self.records.add_failure(case)
        else:
            self.records.add_tests(self.run, [(case.test or "").encode()], case.status, [milliseconds(case.seconds)])


def read(chunks: Iterable[bytes], size: int) -> Iterator[Records]:
    """Yield the records of each chunk."""
    from xml.parsers import expat

    reader = _Reader()
    reader.run.end, reader.run.ending = size, "finished"
    try:
        for chunk in chunks:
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

"""GoogleTest's and gMock's failure messages."""

from collections.abc import Iterator
from typing import NamedTuple

from explorer.evidence.wording import (
    DIGEST_LENGTH,
    Evidence,
    after,
    base_name,
    before,
    digest,
    message_end,
    symptom,
    template,
    without_numbers,
)
from explorer.patterns import lazy

MARKERS = (": Failure", "): error: ")
MOST_FAILURES = 1000
_WORDING = 600
_LONGEST_PATH = 500
_SCOPES = "Google Test trace:"

_LOCATION = lazy(r":(?:(?<=unknown file:)|(\d{1,9}):) (?:Failure(?!\S)|(?<=file: )error: )|\((\d{1,9})\): error: ")
_FORMS = (
    (lazy(r"C\+\+ exception with description \"(.*?)(?:\" thrown in |$)"), "C++ exception: {}", template),
    (lazy(r"(Unknown C\+\+ exception|SEH exception)"), "{}", str),
    (
        lazy(
            r"Death test: .*? Result: (failed to die|died but not with expected \w+|threw an exception|illegal return)"
        ),
        "Death test: {}",
        str,
    ),
    (
        lazy(r"Actual function (?:\"[^\"]*\" )?call count doesn't match EXPECT_CALL\([^,]*, (\w+)"),
        "Mock call missing: {}",
        str,
    ),
    (lazy(r"Unexpected mock function call.*? Function call: (\w+)"), "Unexpected mock call: {}", str),
    (lazy(r"Uninteresting mock function call.*? Function call: (\w+)"), "Uninteresting mock call: {}", str),
    (lazy(r"Mock function called more times.*? Function call: (\w+)"), "Mock called too often: {}", str),
    (lazy(r"Value of: (.*?) (?:Actual|Expected):"), "Value of: {}", without_numbers),
    (lazy(r"Expected: (\(.*?\)), actual: "), "Expected: {}", without_numbers),
    (lazy(r"Expected: (.*? (?:throws an|doesn't throw an) exception)"), "Expected: {}", without_numbers),
    (
        lazy(r"Expected equality of these values: (?:(?:-?\d\S*|\"[^\"]*\") (?=[\w(]))?(.*?) Which is: "),
        "EXPECT_EQ: {}",
        template,
    ),
    (lazy(r"Failed (.+)"), "Failed: {}", template),
)


class Assertion(NamedTuple):
    file: str | None
    line: str | None
    start: int
    end: int
    limit: int
    """Where the next failure begins."""


def assertions(text: str, start: int = 0, end: int | None = None) -> Iterator[Assertion]:
    """Yield each failure's place in the source and the span of its message."""
    end = len(text) if end is None else end
    found = _LOCATION().search(text, start, end)
    for _ in range(MOST_FAILURES):
        if not found:
            return
        following = _LOCATION().search(text, found.end(), end)
        stop = end
        if following:
            body = text[found.end() : following.start()].removesuffix(" file")
            stop = following.start() if not body.strip() else found.end() + len(body) - len(body.split()[-1])
        line = found[1] or found[2]
        file = before(text, found.start(), _LONGEST_PATH).rpartition(" ")[2] if line else None
        yield Assertion(file, line, found.end(), message_end(text, found.end(), stop), stop)
        found = following


def is_assertion(text: str, at: int) -> bool:
    """Say whether one of `MARKERS` at this offset ends a failure's location."""
    return text[at - 1 : at].isdigit() or text.endswith("unknown file", 0, at)


def assertion_evidence(text: str) -> Evidence | None:
    found = list(assertions(text))
    if not found:
        return None
    bodies = [after(text, each.start, DIGEST_LENGTH, each.end) for each in found]
    flat, file = bodies[0][:_WORDING], base_name(found[0].file or "")
    title = next(
        (form.format(mask(match[1])) for pattern, form, mask in _FORMS if (match := pattern().match(flat))),
        template(flat),
    )
    reason = "The same kind of check failed on the same expression or with the same wording."
    # An expression such as `result` means something else in every file.
    key = file if title.startswith(("Value of", "Expected", "EXPECT_EQ")) else ""
    if not any(map(str.isalpha, title.partition(": ")[2] or title)) or title == "Failed":
        title = f"{title.partition(':')[0] or 'Failure'} in {file or 'an unknown file'}"
    sketch = symptom(
        "assertion",
        title,
        reason + (" It is in the same file." * bool(key)),
        flat or title,
        digest(" ".join(bodies)),
        key,
    )
    return Evidence(sketch, lambda: assertion_message(text))


def assertion_message(text: str) -> str:
    return "\n\n".join(placed(text, each, text[each.start : each.end]) for each in assertions(text))


def placed(text: str, assertion: Assertion, message: str) -> str:
    """Return a failure's message between its place and what SCOPED_TRACE adds to it."""
    place = f"{base_name(assertion.file)}:{assertion.line}: " if assertion.file else ""
    scopes = ""
    if text.startswith(_SCOPES, assertion.end):
        scopes = "\n" + text[assertion.end : message_end(text, assertion.end + 1, assertion.limit)].strip()
    return place + message.strip() + scopes

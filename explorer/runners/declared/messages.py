"""Says why a declared runner's test failed, where its text holds no trace, mismatch or assertion in a known form."""

import re
from collections.abc import Iterable, Iterator
from textwrap import dedent

from explorer.model.evidence import Symptom
from explorer.runners.declared.grammar import Grammar, Line, Matcher, Rule, matcher_of

_READ, _SHOWN_LINES, _SHORT = 16 << 10, 40, 300
_RULE = re.compile(r"\s*(\W)\1{9}.*")
_KINDS = {"failed": "assertion", "error": "exception", "crashed": "crash"}


def lines_in(matcher: Matcher, rules: Iterable[Rule], text: bytes) -> Iterator[Line]:
    """Yield the lines of each rule in turn."""
    flat = text.count(b"\n") == text.count(b" \n")  # a failure's spans are joined by line breaks
    for rule in rules:
        for marker in rule.markers:
            at = -1
            while (at := text.find(marker, at + 1)) >= 0:
                if line := matcher.match(rule, text, at, flat=flat):
                    at = max(at, line.end - 1)
                    yield line


def explain(grammar: Grammar, whole: str, status: str) -> tuple[Symptom, str] | None:
    """Return a symptom named for the line that gives the reason, and the message that holds that line."""
    from explorer.evidence.wording import digest, squeeze, symptom, template

    matcher, last = matcher_of(grammar), grammar.reason_last
    text = (whole[-_READ:] if last else whole[:_READ]).encode(errors="replace")
    reason, begin = "", 0
    for rule in grammar.reasons:
        if found := list(lines_in(matcher, [rule], text)):
            start, end = found[-1 if last else 0].fields["message"]
            reason, begin = text[start:end].decode(errors="replace"), 0 if last else start
            break
    body = bytearray(text)
    for line in lines_in(matcher, grammar.rules, text):
        if line.rule.kind not in ("crash", "fault") and not (reason and line.start <= start < line.end):
            body[line.start : line.end] = b"\0" * (line.end - line.start)
    rows = [row.rstrip() for row in body[begin:].replace(b"\0", b"").decode(errors="replace").splitlines()]
    worded = [at for at, row in enumerate(rows) if any(map(str.isalnum, row))]
    if not worded or status not in _KINDS:
        return None
    reason = squeeze(reason or rows[worded[-1 if last else 0]])[:_SHORT].strip()
    rows = [row for row in rows[worded[0] :] if row and not _RULE.fullmatch(row)]
    message = dedent("\n".join(rows[-_SHOWN_LINES:] if last else rows[:_SHOWN_LINES])).strip()
    why = "Their runner printed the same reason, apart from its values."
    return symptom(_KINDS[status], template(reason) or reason, why, reason, digest(squeeze(message))), message

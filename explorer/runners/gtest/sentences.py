"""RUN lines that carry their own verdict, as neovim's tests print them: `[ RUN      ] some words: 1.23 ms OK`."""

import re

from explorer.patterns import lazy
from explorer.runners.gtest.scope import GTest
from explorer.scan.cursor import LOOK_AHEAD
from explorer.scan.scopes import Scan

_STATUSES = {b"OK": "passed", b"SKIP": "skipped", b"FAIL": "failed", b"ERR": "error"}
_VERDICT = rb"(?:(\d{1,9}\.\d{1,3}) ms )?(OK|SKIP|FAIL|ERR)(?!\S)"
_SENTENCE = lazy(rb"([^\n]{1,1000}?): " + _VERDICT)
_WITH_OUTPUT = lazy(rb"((?:(?!:\s)[^\n]){1,1000}):\s(?s:.){0,4000}?(?<![\d.])(?=\d)" + _VERDICT)
_DOTTED = re.compile(rb"[\w/]{1,2000}\.\w")
"""GoogleTest's and absltest's names begin so, and their verdicts have a tag of their own."""
_NEXT_TAG = lazy(rb"\[(?: {1,7}[A-Z]{2,8} {1,6}|[-=]{10})\]")


def read_sentence(scan: Scan, scope: GTest, at: int, run: re.Match[bytes]) -> int:
    """Report the test of such a line, and return where its text ends. Any other RUN line gives 0."""
    text, begin = scan.text, run.start(1)
    if not scope.sentences and _DOTTED.match(text, begin):
        return 0
    following = _NEXT_TAG().search(text, begin, at + LOOK_AHEAD)
    reach = following.start() if following else min(at + LOOK_AHEAD, len(text))
    if not (match := _SENTENCE().match(text, begin, reach) or _WITH_OUTPUT().match(text, begin, reach)):
        return 0
    name, time, status, end = match[1], match[2], _STATUSES[match[3]], match.end()
    if status in ("passed", "skipped"):
        scan.add(scope, name, status, time or b"")
    else:
        end = reach
        draft = scan.draft(scope, name, status, scan.raw(at), scan.raw(end))
        draft.seconds = float(time) / 1000 if time else None
        scan.fail(scope, draft)
    scope.sentences, scope.run.last = True, scan.raw(end)
    return end

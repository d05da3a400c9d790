"""Finds where a passing test or target is printed. The index keeps no offset for those."""

import re

from explorer.model.runs import Span
from explorer.source.clean import window
from explorer.workspace.views import Opened

_STEP = 1 << 20


def find_name(opened: Opened, name: str, span: Span) -> int:
    """Return the raw offset of the first whole mention of a name in a span, or else the span's start."""
    wanted = re.compile(re.escape(name.encode(errors="replace")) + rb"(?![\w./\[-])")
    for start in range(span[0], span[1], _STEP):
        text = window(opened.source, opened.dialect, start, min(start + _STEP, span[1]))
        if (match := wanted.search(text.text, text.begin)) and match.start() < text.end:
            return text.to_raw(match.start())
    return span[0]

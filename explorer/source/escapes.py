"""Drops colour and cursor codes, also where the escape character was saved as printable text, and hard spaces."""

import re
from functools import cache

from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

from explorer.source.offset_map import Draft
from explorer.source.wrapper_patterns import compiled
from explorer.text import ESCAPE, SOURCE_SPELLINGS, SPELLED_ESCAPE, SPELLINGS

_IN_SOURCE = "|".join(map(re.escape, SOURCE_SPELLINGS))
# A string, or the parameters of a pytest name. Each is matched as a whole, so that no code is found inside it.
_LITERAL = "|".join(
    rf"{opening}(?=[^{stop}]{{0,200}}?(?:{_IN_SOURCE}))[^{stop}]{{0,400}}{closing}"
    for opening, stop, closing in (
        (r"(?<![^\s(\[{=,:])[bfr]?'", r"'\n", r"'(?!\w)"),
        (r'(?<![^\s(\[{=,:])[bfr]?"', r'"\n', r'"(?!\w)'),
        (r"(?<=\w)\[(?![\d;]{0,32}[mK])", r"\]\n", r"\]"),
    )
)


_HARD_SPACE = "\N{NO-BREAK SPACE}".encode()
"""A log copied from a web page has these in place of some of its spaces."""


@cache
def _saved_as_text() -> BytesAhoCorasick:
    # Were the hard space not among them, the library would stop at every `[`, and be eighty times as slow.
    starts = [_HARD_SPACE, b"^M\n", *(f"{spelling}[".encode() for spelling in SPELLINGS + SOURCE_SPELLINGS)]
    return BytesAhoCorasick(starts, MatchKind.LeftmostFirst, Implementation.DFA)


def has_escapes(data: bytes) -> bool:
    return 27 in data or bool(_saved_as_text().find_matches_as_indexes(data))


def drop_escapes(draft: Draft) -> None:
    if 27 in draft.text:
        draft.cut(compiled(f"({ESCAPE})".encode()))
    found = {number for number, _, _ in _saved_as_text().find_matches_as_indexes(draft.text)}
    if 0 in found:
        draft.rewrite(compiled(b"(%b)" % _HARD_SPACE), lambda _: b" ")
    if found - {0}:
        is_code = compiled(SPELLED_ESCAPE.encode()).match
        pattern = compiled(f"({SPELLED_ESCAPE}|{_LITERAL})".encode())
        draft.rewrite(pattern, lambda text: b"" if is_code(text + b"\n") else text)

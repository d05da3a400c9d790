"""Turns a template such as `test {name} ... {status}` into patterns that cannot hang a scan.

Every repeat has a bound, and a field of free text ends for good at the first place where what follows it matches. So
the work for one marker is the sum of the fields' bounds, never their product.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

COUNTS = ("passed", "failed", "error", "skipped", "xfailed", "xpassed", "total", "not_failed", "planned", "retried")
LONGEST_TEMPLATE, MOST_OPTIONAL = 400, 4
REACH = 2400
"""How far before its marker a template may begin."""

ANCHOR = "\0"
"""Put into a template before its marker, it becomes the `extent` of the piece that begins there."""

_TOKEN = re.compile(r"\{\{|\}\}|\{\?|\{[^{}]*\}|[{}\0]|\s+|[^\s{}\0]+")
_NAMED = re.compile(rb"\(\?P<\w+>")
_WHOLE, _DECIMAL = rb"\d{1,12}(?!\d)", rb"\d{1,12}(?!\d)(?:\.\d{1,12}(?!\d))?"
_SPANNING = ("name", "context", "message")
_FIXED = {
    **dict.fromkeys((*COUNTS, "number"), _WHOLE),
    **dict.fromkeys(("seconds", "ms"), _DECIMAL),
    **dict.fromkeys(_SPANNING, b""),
}
_FREE = ("name", "context", "message", "any", "word")
_EXTENTS = {"": rb"[^\n]{%d,1000}?", "word": rb"\S{%d,1000}?", "lines": rb"(?s:.{%d,2000}?)"}
_ANY_LINE = rb"[-=_*~]{10}|\w{0,60}(?:Error|Exception)(?::| \[)|[^\s:]{1,200}\.\w{1,4}:\d"
"""How lines of any log often begin: with a rule, an error or a place."""
_ON_FLAT_LINE = rb"[^\n]{%d,300}?"


class Piece(NamedTuple):
    kind: str
    """`text`, `space`, `fixed`, `free`, `(` and `)` around an optional part, `^` or `$`.

    Two are never written: `next` stands before another line, and `again` repeats the group that it names.
    """
    value: str = ""
    """The text, or the name of the field."""
    extent: str = ""


class Options(NamedTuple):
    """What a pattern depends on besides its template."""

    statuses: tuple[str, ...] = ()
    phrases: tuple[str, ...] = ()
    """The words of the `counts` table."""
    flush: bool = False
    """`^` allows no indentation."""
    flat: bool = False
    next_line: bytes = b""
    """For flattened text, a pattern for how the runner's other lines begin. Free text ends before one."""


def parse(template: str) -> tuple[Piece, ...]:
    """Raise ValueError with words for the user."""
    if not template.strip("^$ \n") or len(template) > LONGEST_TEMPLATE:
        raise ValueError(f"a template has 1 to {LONGEST_TEMPLATE} characters")
    body = template.removeprefix("^").removesuffix("$").strip()
    pieces, optional = [Piece("^")] if template[0] == "^" else [], False
    for before, token in pairwise(["", *_TOKEN.findall(body)]):
        if token == ANCHOR:
            continue
        piece = _piece(token)
        pieces.append(piece._replace(extent=ANCHOR) if before == ANCHOR and piece.kind != "free" else piece)
        if piece.kind == ("(" if optional else ")") or (optional and piece.kind == "free"):
            raise ValueError("`{?` needs one `}`, and holds no free text; a brace itself is written twice")
        optional ^= piece.kind in ("(", ")")
    if optional or sum(piece.kind == "(" for piece in pieces) > MOST_OPTIONAL:
        raise ValueError(f"a template has at most {MOST_OPTIONAL} optional parts, each closed by `}}`")
    once = [piece.value for piece in pieces if piece.kind == "fixed" and piece.value not in (*_SPANNING, "number")]
    if len(set(once)) < len(once):
        raise ValueError(f"{{{max(once, key=once.count)}}} is given twice")
    return (*pieces, Piece("$")) if template[-1] == "$" else tuple(pieces)


def _piece(token: str) -> Piece:
    if token.isspace():
        return Piece("space", token)
    if token in ("{?", "}"):
        return Piece("(" if token == "{?" else ")")
    if token in ("{{", "}}") or token[0] != "{":
        return Piece("text", token[0] if token[0] in "{}" else token)
    field, _, extent = token[1:-1].partition(":")
    if field in _SPANNING and extent == "here":
        return Piece("fixed", field)
    if field in _FREE and extent in _EXTENTS:
        return Piece("free", field, "word" if field == "word" else extent)
    if extent or field not in (fields := (*_FREE, "status", "counts", "number", "seconds", "ms", *COUNTS)):
        raise ValueError(f"{token} is not a field; there are {', '.join(fields)}")
    return Piece("fixed", field)


def anchors(pieces: Sequence[Piece]) -> list[int]:
    """Return the places of the pieces that can be searched for: literal words, and `{status}`."""
    places, optional = [], False
    for place, piece in enumerate(pieces):
        optional ^= piece.kind in ("(", ")")
        if piece == Piece("fixed", "counts"):  # it cannot be matched backwards
            break
        if not optional and (piece.kind == "text" or piece[:2] == ("fixed", "status")):
            places.append(place)
    return places


def pattern_of(pieces: Sequence[Piece], options: Options, *, backward: bool = False, group: str = "g") -> bytes:
    """Return a pattern whose groups are called `g3_name`, by place and field. A `backward` one reads reversed text."""
    ordered = pieces[::-1] if backward else pieces
    parts = [b""]
    for place, piece in enumerate(ordered):
        part = _part(piece, options, backward)
        if piece.kind in ("fixed", "free"):
            part = b"(?P<%b>%b)" % (f"{group}{place}_{piece.value}".encode(), part)
        if piece.kind == "free":
            parts.append(part + _free_end(piece, ordered[place + 1 :], options, backward))
        else:
            parts[-1] += part
    last = ordered[-1] if ordered else Piece("$")
    if last.kind in ("fixed", ")") or (last.kind == "text" and last.value[0 if backward else -1].isalnum()):
        parts[-1] += rb"(?!\w)" if last[:2] != ("fixed", "counts") else b""
    # A look-ahead is never gone back into, which makes it an atomic group on every supported Python.
    names = [f"{group}{number}".encode() for number in range(len(parts))]
    return parts[0] + b"".join(b"(?=(?P<%b>%b))(?P=%b)" % (n, p, n) for n, p in zip(names[1:], parts[1:], strict=True))


def _part(piece: Piece, options: Options, backward: bool) -> bytes:
    step = -1 if backward else 1
    if piece.kind == "text":
        return re.escape(piece.value.encode()[::step])
    if piece.kind == "space":
        return rb"\s{1,400}(?!\s)" if "\n" in piece.value else rb"[ \t]{1,400}(?![ \t])"
    if piece.kind in ("(", ")"):
        return b"(?:" if (piece.kind == "(") != backward else b")?"
    if piece == Piece("free", "name") and options.flat and not backward:
        return rb"(?!%b)(?:(?!\s(?:%b))[^\n]){1,300}?" % (options.next_line, options.next_line)
    if piece.kind == "free":
        extent = _ON_FLAT_LINE if options.flat and not piece.extent else _EXTENTS[piece.extent]
        return extent % (piece.value != "any")
    if piece.value == "status":
        words = sorted(options.statuses, key=len, reverse=True)
        return b"|".join(re.escape(word.encode()[::step]) for word in words)
    if piece.value == "counts":
        return rb"(?:(?:[,;]| {1,9}\||) {0,20}%b(?: \([^()\n]{0,40}\))?){1,12}" % count_pattern(options.phrases, b"?:")
    if piece.kind == "again":
        return b"(?P=%b)" % piece.value.encode()
    if piece.kind == "fixed":
        return _FIXED[piece.value]
    if piece.kind == "next":
        return rb"(?=\s(?:%b|%b)|\s?\Z)" % (options.next_line, _ANY_LINE)
    if options.flat:
        return rb"(?!\S)"
    return (b"" if options.flush and piece.kind == "^" else rb"[ \t]{0,400}") + rb"(?![^\n])"


def count_pattern(phrases: Iterable[str], group: bytes = b"") -> bytes:
    """Return the pattern of one item of `{counts}`, such as `2 failed`."""
    words = [re.escape(phrase.encode()) for phrase in phrases if " " in phrase]
    return rb"(%b\d{1,9}) (%b%b)(?![a-z])" % (group, group, b"|".join([*words, b"[a-z]{2,12}"]))


def _free_end(piece: Piece, after: Sequence[Piece], options: Options, backward: bool) -> bytes:
    """Free text that nothing but the end of its line or another field follows runs to the end of its word or line."""
    if after and after[0].kind != "free":
        return b""
    return _part(Piece("$"), options._replace(flat=options.flat or piece.extent == "word"), backward)


def with_guessed_end(pieces: Sequence[Piece]) -> tuple[Piece, ...]:
    """For flattened text, make free text that only its line's end would end run to where another line begins."""
    guessed: list[Piece] = []
    loose = optional = False
    for piece in (*pieces, Piece("$")):
        if loose and not optional and piece.kind in ("$", "free"):
            guessed.append(Piece("next"))
        optional ^= piece.kind in ("(", ")")
        loose = (piece.kind == "free" and not piece.extent) or (loose and (optional or piece.kind == ")"))
        guessed.append(piece)
    return tuple(guessed[:-1])


def beginnings(templates: Iterable[tuple[Sequence[Piece], Options]]) -> Iterator[bytes]:
    """Yield patterns for how these templates begin, up to their first free text."""
    for pieces, options in templates:
        head = [
            piece for piece in takewhile(lambda piece: piece.kind != "free", pieces) if piece.kind not in ("^", "$")
        ]
        if anchors(head):
            yield _NAMED.sub(b"(?:", pattern_of(head, options))

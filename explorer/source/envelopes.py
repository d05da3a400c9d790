"""Takes a log out of the records that a container runtime or a CI service wrapped it in."""

import re
from collections import deque
from collections.abc import Callable

from explorer.source.offset_map import Draft
from explorer.source.wrapper_patterns import ISO_STAMP, compiled

MAX_HELD = 100  # records of the other stream that may lie within one split line

_SIMPLE = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"b": b"\b", b"f": b"\f", b'"': b'"', b"\\": b"\\", b"/": b"/"}
_ESCAPE = rb'\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[nrtbf"\\/])'
_DOCKER = rb'\{"log": ?"|", ?"stream": ?"std(?:out|err)"[^\n]{0,2000}\n?'
_DOCKER_PARTIAL = rb'"stream":(?<!\\n","stream":)(?<!\\n", "stream":)'
_PAIR = rb'\s{0,20}"\w{1,40}":\s?(?:"[^"\\\n]{0,100}"|[\w.]{1,40})'
_BETWEEN_MESSAGES = rb'"(?:,%b){0,8}\s{0,20}\},\s{0,20}\{(?:%b,){0,8}?\s{0,20}"message":\s?"' % (_PAIR, _PAIR)
# A string with no line break stays as it is. A closing quote is told from an opening one by what follows it.
_SHORT_STRING = rb'"(?!\s{0,20}[,:}\]]\s{0,20}(?:["{}\[\],\n]|\Z))(?:[^"\\\n]|\\[^n\n]){0,1000}"'
_CRI = ISO_STAMP + rb" (stdout|stderr) ([PF])(?: |$)"

Record = tuple[bytes, bool]
"""A record's stream, and whether its line goes on in a later record."""


def unescape_json(draft: Draft, json: str, field: str, *, gather: bool = True) -> None:
    """Replace JSON by the text in its strings. No rule needs to know where a long string began.

    Without `gather`, a line that the other stream interrupted stays in pieces, and all offsets stay exact.
    """
    if json == "docker":
        if gather and compiled(_DOCKER_PARTIAL).search(draft.text):
            draft.text = b"\n".join(_gathered(draft.text.split(b"\n"), _docker_record))
        draft.rewrite(compiled(rb"(%b|%b)" % (_ESCAPE, _DOCKER)), _docker_token)
    elif field:
        key = re.escape(field).encode()
        head = rb'(?<![^\n])\{(?:[^\n\\]|\\[^n\n]){0,2000}?"%b": ?"' % key
        tail = rb'(?:\\n)?"(?=[,}])(?:[^\n\\]|\\[^n\n]){0,2000}\n'
        other = rb"(?<![^\n])(?:[^\n\\]|\\[^n\n]){1,2000}(?=\n)"
        draft.rewrite(compiled(rb'(%b|%b|%b|%b|")' % (head, tail, other, _ESCAPE)), _field_token(key))
    elif json:
        between = _BETWEEN_MESSAGES + b"|" if json == "circleci" else b""
        draft.rewrite(compiled(rb'(%b|%b%b|")' % (_ESCAPE, between, _SHORT_STRING)), _string_token)


def _unescaped(escape: bytes) -> bytes:
    if len(escape) == 2:
        return _SIMPLE[escape[1:]]
    return bytes.fromhex(escape.replace(b"\\u", b"").decode()).decode("utf-16-be", "replace").encode()


def _docker_token(token: bytes) -> bytes:
    return _unescaped(token) if token[0] == 0x5C else b""


def _field_token(key: bytes) -> Callable[[bytes], bytes]:
    is_head = compiled(rb'\{.*"%b": ?"' % key).fullmatch
    is_escape = compiled(_ESCAPE).fullmatch

    def change(token: bytes) -> bytes:
        if token == b'"' or token.endswith(b"\n"):
            return b"\n"
        if is_escape(token):
            return _unescaped(token)
        return b"" if is_head(token) else token

    return change


def _string_token(token: bytes) -> bytes:
    if token[0] == 0x5C:
        return _unescaped(token)
    if token == b'"':
        return b"\n"
    return b"" if compiled(_BETWEEN_MESSAGES).fullmatch(token) else token


def drop_record_heads(draft: Draft, records: str) -> None:
    """Drop the head of each record, and the line break before one that continues a line."""
    if records == "cri":
        if b" P " in draft.text:
            draft.text = _continuations_marked(draft.text)
            draft.cut(compiled(rb"(\n%b std(?:out|err) \+ ?)" % ISO_STAMP))
        draft.cut(compiled(rb"(\n%b std(?:out|err)(?: [PF](?![^ \n]))? ?)" % ISO_STAMP), b"\n")
    elif records == "gitlab":
        draft.cut(compiled(rb"(\n%b [0-9a-f]{2}[OE]\+)" % ISO_STAMP))
        draft.cut(compiled(rb"(\n%b [0-9a-f]{2}[OE] ?)" % ISO_STAMP), b"\n")
    elif records:
        draft.cut(compiled(rb"(\n%b )" % ISO_STAMP), b"\n")


def _continuations_marked(text: bytes) -> bytes:
    """Return CRI records of the same length, with `+` for the flag of each that continues the one before."""
    lines = _gathered(text.split(b"\n"), _cri_record)
    unfinished = None
    for number, line in enumerate(lines):
        record = compiled(_CRI).match(line)
        if record and record[1] == unfinished:
            lines[number] = line[: record.start(2)] + b"+" + line[record.end(2) :]
        unfinished = record[1] if record and record[2] == b"P" else None
    return b"\n".join(lines)


def _docker_record(line: bytes) -> Record | None:
    text, key, rest = line.rpartition(b'"stream":')
    return (rest.lstrip()[:8], not text.rstrip().endswith(b'\\n",')) if key else None


def _cri_record(line: bytes) -> Record | None:
    record = compiled(_CRI).match(line)
    return (record[1], record[2] == b"P") if record else None


def _gathered(lines: list[bytes], read: Callable[[bytes], Record | None]) -> list[bytes]:
    """Bring together the records of a line that the other stream interrupted.

    The text keeps its length, so offsets stay in order, and are approximate only among the records that moved.
    """
    waiting = deque((line, read(line)) for line in lines)
    done = []
    while waiting:
        line, record = waiting.popleft()
        done.append(line)
        if record and record[1]:
            for distance in range(min(len(waiting) - 1, MAX_HELD + 1)):
                later = waiting[distance]
                if later[1] and later[1][0] == record[0]:
                    del waiting[distance]
                    waiting.appendleft(later)
                    break
    return done

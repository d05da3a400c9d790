"""Bounds, masks and hashes messages. Nothing here tells a line end from a space, so flattening changes no answer."""

import re
import zlib
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from explorer.evidence import service_lines
from explorer.model.evidence import Symptom
from explorer.patterns import lazy
from explorer.text import one_line

MASK = "…"
TITLE_LENGTH = 80
MESSAGE_LENGTH = 200
TEMPLATE_WORDS = 12
DIGEST_LENGTH = 100_000
"""How much of a message decides whether two attempts are identical."""
RECALLED = 32
"""How many stacks or messages are kept once read, since a retry repeats them among new times and addresses."""

# What a runner, a logger, a crash handler or a CI service prints next. A message has no end mark of its own.
_END = lazy(
    r"\s(?=[-=_+*!#`@\[\dA-Z:^~🚨gmnstu])("
    r"={10}|-{20}|_{3,200}\s|\+-[-+]|\+{5}|\*\*\*[ *]|!{10}|==\d+==|`-{5}|-+ generated xml|-+ Captured |-- Test "
    r"|# (?:error: command|executed command|RUN:)|\[\s*(?:RUN|OK|FAILED|SKIPPED)\s*\]|\[[-=]{10}\]|\[\s*\d+%\]"
    r"|\[?\d{4}-\d\d-\d\d[\sT]\d\d:\d\d:\d\d[.,]\d+(?:\]|:\s[IWEF]\s|\s+(?:-|\[|[A-Z]{4}))"
    r"|\[?[IWEF]\d{4,8}\s\d\d:\d\d:"
    r"|(?:INFO|WARNING|DEBUG|ERROR):\w|(?:FAIL|ERROR):\s\S{1,300}\s\([\w.]+\)|(?:FAILED|ERROR)\s\S{1,300}\.py\b"
    r"|The above exception was the direct|During handling of the above|(?:\+ Exception Group )?Traceback \(most"
    r"|Fatal Python error: |(?:Current t|T)hread 0x|Exception raised from |terminate called |Stack dump:"
    r"|(?:Program|Thread \d+ \S+) received signal|Google Test trace:"
    r"|g?make(?:\[\d+\])?: (?:\*\*\* |Leaving dir)|ninja: build stopped"
    r"|Exception ignored |Exception in thread |Std(?:out|err):|@\s+0x[0-9a-f]+\s+google::"
    rf"|(?P<service>{'|'.join(service_lines.FORMS)}))"
)
TVM_FRAMES = lazy(r"Traceback \(most recent call last\):\s+(?:E\s+)?(?:\d{1,4}: |\[bt\] )")
"""TVM begins a message with its C++ frames, under Python's own heading."""
_TVM_RULE = lazy(r"-{20,200}\s+(?:E\s+)?An error occurred during the execution of TVM")
_QUOTING = ("Original", "and exception:", "defined at:", "the following error:")
# A digest tries a pattern only when one of its literals is there, since trying them all everywhere is slow.
_VOLATILE_FORMS = {
    r"0x(?:[0-9a-fA-F]{9,12}\b|(?<=at 0x)[0-9a-fA-F]+|0000[0-9a-fA-F]{12}\b)": ("0x",),
    r"(?:/_?te?mp|\\Te?mp|/var/folders)[/\\][^\s'\"]*|\btmp\w{8}\b|tempfile-[\w-]+": ("tmp", "emp", "/var/"),
    r"sandbox/\d+": ("sandbox/",),
    r"__inference_[^\s\]]+|__autograph_generated_file\w+": ("__inference_", "__autograph_"),
    r"(?:\b[pt]id|[PT]ID|LWP)[ =:]{1,2}\d{3,}": ("pid", "tid", "ID", "LWP"),
    r"\b(?:[Pp]rocess|[Tt]hread|port) \d{4,}": ("rocess ", "hread ", " port "),
    r"(?:localhost|127\.0\.0\.1):\d+": ("localhost:", "127.0.0.1:"),
    r"\d(?:\d{3}-\d\d-\d\d[ T_]\d)?\d:\d\d:\d\d[.,\d]*": (":0", ":1", ":2", ":3", ":4", ":5"),
    r"[0-9a-f][0-9a-f]{7}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}": ("-4", "-1"),
}
_VOLATILE = tuple((literals, lazy(pattern)) for pattern, literals in _VOLATILE_FORMS.items())
VOLATILE = lazy("|".join(_VOLATILE_FORMS))
"""What differs in every retry: addresses, temporary names, process ids, ports and times."""
_VALUE = lazy(
    r"""(?<!\w)[bru]?(?:'[^']*(?:'|$)|"[^"]*(?:"|$))|<[\w.]+ (?:object|at) [^>]*>"""
    r"|(?<![\w/\\])(?:[A-Za-z]:\\|[\w.~-]*/(?=[\w.-]+[/.])|/(?=\w))[^\s,;)\]]*|\btest(?:_|[A-Z])\w+"
    r"|(?<![\w.])[-+]?(?:\.?\d[\w.]*(?<!\.)(?:[-+]\d+)?%?|(?:nan|inf)\b)|\b[a-z_]+\d\w*"
)
_NUMBER = lazy(r"(?<![\w.])-?\d[\d.]*(?:e[-+]?\d+)?(?:x\d+)*")
_NUMBERS = lazy(rf"{MASK}(?:, ?{MASK})+")
_RUN = lazy(rf"[\[({{](?:[\s,:.?{MASK}]|None|True|False)*[\])}}]|{MASK}(?:[\s,:.x]*{MASK})+")
_SENTENCE_END = lazy(r"(?<=\w\w)[.!?](?: |$)|(?<=[…)\]])\.(?: |$)|;")
_WORD = lazy(r"[A-Za-z]{2,}")
_NESTING = 6


class Evidence(NamedTuple):
    symptom: Symptom
    message: Callable[[], str]
    """Returns the whole message, which indexing has no use for."""


def squeeze(text: str) -> str:
    return " ".join(text.split())


def after(text: str, at: int, length: int, end: int | None = None) -> str:
    """Return the first `length` characters that follow `at` once white space is squeezed."""
    end = len(text) if end is None else end
    reach = length + 16
    while at + reach < end:
        if len(found := squeeze(text[at : at + reach])) > length:
            return found[:length]
        reach *= 2
    return squeeze(text[at:end])[:length]


def before(text: str, at: int, length: int, start: int = 0) -> str:
    """Return the last `length` characters that precede `at` once white space is squeezed."""
    reach = length + 16
    while at - reach > start:
        if len(found := squeeze(text[at - reach : at])) > length:
            return found[-length:]
        reach *= 2
    return squeeze(text[start:at])[-length:]


def message_end(text: str, at: int, end: int | None = None) -> int:
    """Return where the message that begins at `at` gives way to other output."""
    end = len(text) if end is None else end
    if not at:
        return message_end(" " + text[:end], 1) - 1
    while found := _END().search(text, at - 1, end):
        if not _is_quoted(text, found):
            return found.start(1)
        at = found.end()
    return end


def _is_quoted(text: str, found: re.Match[str]) -> bool:
    """Say whether what looks like other output is part of the message, as in `OSError: Command exited with code 1`."""
    words, at = found[1], found.start(1)
    if found["service"]:
        return words[0].isupper() and before(text, at, 1) == ":"
    if words.startswith("Traceback"):
        return before(text, at, 20).endswith(_QUOTING) or bool(TVM_FRAMES().match(text, at))
    if words.startswith("--"):
        return bool(_TVM_RULE().match(text, at)) or before(text, at, 12) == "/errors.html"
    return False


def digest(flat: str) -> int:
    """Hash a squeezed message without what differs in every retry."""
    for literals, pattern in _VOLATILE:
        if any(map(flat.__contains__, literals)):
            flat = pattern().sub("", flat)
    return zlib.crc32(flat.encode(errors="replace"))


@lru_cache(2048)
def template(flat: str) -> str:
    """Return a squeezed message's first sentence with its values, shapes, paths and quoted names masked."""
    masked = _collapse(_VALUE().sub(MASK, flat))
    return " ".join(_SENTENCE_END().split(masked, 1)[0].split()[:TEMPLATE_WORDS]).rstrip(":,")


def without_numbers(flat: str) -> str:
    """Mask only the numbers, for source code, whose names all matter."""
    return _NUMBERS().sub(MASK, _NUMBER().sub(MASK, flat))


def _collapse(masked: str) -> str:
    """Make one mask of a list, so that ranks and lengths do not matter."""
    for _ in range(_NESTING * 2):
        masked, previous = _RUN().sub(lambda run: "()" if run[0] == "()" else MASK, masked), masked
        if masked == previous:
            break
    return masked


def word_count(text: str) -> int:
    return len(_WORD().findall(text))


def base_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def symptom(kind: str, title: str, reason: str, message: str, values: int, key: str = "") -> Symptom:
    """Return a symptom whose signature is its whole title, and `key` where the title leaves something out."""
    signature = f"{kind}:{title}|{key}" if key else f"{kind}:{title}"
    return Symptom(kind, signature, one_line(title, TITLE_LENGTH), reason, one_line(message, MESSAGE_LENGTH), values)

"""Drops the prefix that a logger repeats on each line of one traceback or message."""

import re
from itertools import groupby

from explorer.source.wrapper_patterns import compiled

_LEVEL = rb"(?:ERROR|WARNING|WARN|INFO|DEBUG|CRITICAL)"
_CLOCK = rb"\d\d:\d\d:\d\d(?:[.,]\d{1,9})?"
_PLACE = rb"[\w./<>-]{1,200}:\d{1,6}"
_PREFIX = b"|".join(
    (
        rb"[IWE]\d{4,8} %b(?: {1,8}\d{1,20})? %b\] ?" % (_CLOCK, _PLACE),  # glog, absl and torch
        rb"%b \d\d-\d\d %b \[?%b\] ?" % (_LEVEL, _CLOCK, _PLACE),  # vLLM
        rb"\[?\d{4}-\d\d-\d\d %b\]?[^\n]{0,100}?%b(?:\]:?| -| \||:)? ?" % (_CLOCK, _LEVEL),  # logging, with asctime
        rb"- (?:[\w.]{1,100} - )?%b -(?: |$)" % _LEVEL,  # the same, where the time went as the log's stamp
        rb"%b:[\w.]{1,100}:|\[%b\] ?" % (_LEVEL, _LEVEL),  # logging.basicConfig
    )
)
_HINT = rb"\n(?=[IWEDC\[\d][A-Z\d]|- )(?:%b)" % _PREFIX
_REPORT = rb'  File "|Traceback \(most|Mismatched elements|Not equal to tolerance|@ +0x[0-9a-f]|frame #\d'


def may_have_loggers(text: bytes) -> bool:
    return compiled(_HINT).search(text) is not None


def drop_loggers(text: bytes) -> bytes:
    """Return the lines of one stream without those prefixes. Separate log records keep theirs."""
    if not may_have_loggers(text):
        return text
    lines = text.split(b"\n")
    kept: list[bytes] = []
    for writer, group in groupby(zip(lines, map(compiled(_PREFIX).match, lines), strict=True), key=_writer):
        run = list(group)
        whole = [line for line, _ in run]
        if writer and _is_one_record(run):
            kept += (line[prefix.end() :] for line, prefix in run if prefix)
        else:
            kept += whole
    return b"\n".join(kept)


def _writer(line: tuple[bytes, re.Match[bytes] | None]) -> bytes:
    """Return the prefix without its time, which may move on in the middle of a traceback."""
    return compiled(_CLOCK).sub(b"", line[1][0]).rstrip() if line[1] else b""


def _is_one_record(run: list[tuple[bytes, re.Match[bytes] | None]]) -> bool:
    if len(run) < 2:
        return False
    prefixes = {prefix[0].rstrip() for _, prefix in run if prefix}
    if len(prefixes) == 1 and compiled(_PLACE + rb"\]").search(prefixes.pop()):
        return True
    return any(compiled(_REPORT).search(line) for line, _ in run)

"""How each of our exports begins, so that a folder scan does not read a report as one more log."""

import re

COMMENT = "<!-- explore report -->\n"
CSV_COLUMNS = ("failure", "test", "mismatch", "index", "lhs", "rhs", "dif", "tol", "times_tol")

EXPORT_MARKS = {
    "md": COMMENT,
    "text": "#### explore excerpt: ",
    "csv": ",".join(CSV_COLUMNS),
    "html": "<!DOCTYPE html>\n" + COMMENT,
    "junit": '<?xml version="1.0" encoding="UTF-8"?>\n' + COMMENT,
}
"""The first characters of each format but JSON, which is told by its leading keys."""

RESULT_LIST_CSV = "name,status,suite,case,"
"""How a result list begins once it is exported as a table."""

HISTORY_COLUMNS = ("test", "target", "verdict", "since", "problem", "known", "text")
"""How a history begins as CSV. A column for each run follows."""

KNOWN_FILE = "explore-known.toml"
RUNS_MARK = ".explore-runs"
"""A folder that holds a file of this name is one of many runs, whose counts are not to be added up."""

TABLE_JSON = "{\t \t"
"""How a table saved as JSON begins. Its fields are its columns and no more, so the mark is white space."""

SQLITE_APPLICATION = b"xplr"
"""What a SQLite export has at byte 68, where SQLite keeps the id of an application."""

_STARTS = tuple(mark.rstrip("\n").encode() for mark in (*EXPORT_MARKS.values(), TABLE_JSON, ",".join(HISTORY_COLUMNS)))
_LONGEST = 2 * max(map(len, _STARTS))
_RESULT_LIST = re.compile(RESULT_LIST_CSV.encode() + rb"(?:[^\n]{0,16384},)?result(?:,seconds)?(?:,comment)?\r?\n")
_JSON = re.compile(
    rb'\{"id":"\w{1,64}","test":(?:null|"(?:[^"\\]|\\.){0,16384}"),"status":"\w{1,20}","file":"'
    rb'|\{"test":(?:null|"(?:[^"\\]|\\.){0,16384}"),"target":(?:null|"(?:[^"\\]|\\.){0,16384}"),"verdict":',
)


def is_own_export(head: bytes) -> bool:
    """Say whether a file that begins with `head` is one of our exports."""
    if head.startswith(b"SQLite format 3\0"):
        return head[68:72] == SQLITE_APPLICATION
    return head[:_LONGEST].replace(b"\r\n", b"\n").startswith(_STARTS) or bool(
        _JSON.match(head) or _RESULT_LIST.match(head)
    )


def is_report(head: bytes) -> bool:
    """Say whether a file is one of our exports that cannot stand for a run, as JUnit and a result list can."""
    return is_own_export(head) and not head.startswith((b"<?xml", RESULT_LIST_CSV.encode()))


def is_recording(head: bytes) -> bool:
    """Say whether a file that begins with `head` is a comparison that the pytest plugin saved."""
    return head.startswith(b'{"__metadata__":{"explore":', 8)

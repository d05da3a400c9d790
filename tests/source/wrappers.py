"""Ways in which a log reaches us, as functions from its plain text to the bytes of a file."""

import json

from explorer.runners.registry import signs
from explorer.source.dialect import sniff
from explorer.source.reader import Location, open_source
from explorer.text import HEAD, encoding_of
from explorer.workspace.views import Opened

STAMP = "2026-03-04T05:06:07.1234567Z"
LOG = """\
============================= test session starts ==============================
tests/test_a.py::test_one[café-😀] PASSED
tests/test_a.py::test_two FAILED

Traceback (most recent call last):
  File "C:\\new\\tests\\run.py", line 3, in test_two
    check("a", {"b": 1})
>       assert 1 == 2
E       AssertionError: 1 != 2
[ RUN      ] Suite.Case
#0 0x55 in main
========================= 1 failed, 1 passed in 0.12s ==========================
"""


class Memory:
    def __init__(self, data):
        self.data = data

    @property
    def size(self):
        return len(self.data)

    def read(self, offset, n):
        return self.data[offset : offset + n]

    def close(self):
        pass


def loaded(data):
    """Return a source and its dialect."""
    data = data.encode() if isinstance(data, str) else data
    return Memory(data), dialect_of(Memory(data))


def on_disk(path, data=None):
    if data is not None:
        path.write_bytes(data.encode() if isinstance(data, str) else data)
    source = open_source(Location(str(path)))
    return Opened(source, Location(str(path)), dialect_of(source))


def dialect_of(source):
    return sniff(source.read(0, HEAD), signs(), encoding_of(source.read, source.size))


def prefixed(prefix):
    return lambda text: "".join(prefix.format(n=n, s=n % 60) + line for n, line in enumerate(text.splitlines(True)))


def halves(text):
    for line in text.splitlines():
        yield line[: len(line) // 2], line[len(line) // 2 :]


def docker(text):
    pieces = [piece for first, second in halves(text) for piece in (first, second + "\n")]
    return "".join(
        json.dumps({"log": piece, "stream": "stdout", "time": STAMP}, separators=(",", ":")) + "\n" for piece in pieces
    )


def cri(text):
    return "".join(f"{STAMP} stdout P {first}\n{STAMP} stdout F {second}\n" for first, second in halves(text))


def gitlab(text):
    return "".join(f"{STAMP} 01O {first}\n{STAMP} 01O+{second}\n" for first, second in halves(text))


def json_lines(text):
    return "".join(json.dumps({"time": STAMP, "msg": line, "level": "info"}) + "\n" for line in text.splitlines())


github = prefixed(STAMP + " ")
WRAPPERS = {
    "plain": str,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "colour": lambda text: text.replace("FAILED", "\x1b[1;31mFAIL\x1b[0mED\x1b(B\x1b[K"),
    "link": lambda text: text.replace("test_two", "\x1b]8;;file:///a\x1b\\test_two\x1b]8;;\x1b\\"),
    "nul": lambda text: text.replace("\n[", "\n\0\0\0["),
    "utf16": lambda text: text.encode("utf-16"),
    "utf16-le": lambda text: text.encode("utf-16-le"),
    "utf16-be": lambda text: text.encode("utf-16-be"),
    "github": lambda text: "\ufeff" + github(text),
    "gh-run-view": prefixed("test (3.11, linux)\tRun tests\t" + STAMP + " "),
    "jenkins": prefixed("[2026-03-04T05:06:{s:02}.678Z] \x1b[8mha:////4Kq+AAAA=\x1b[0m"),
    "jenkins-clock": prefixed("09:14:{s:02}  "),
    "buildkite": prefixed("\x1b_bk;t=1773055240{n:03}\x07"),
    "syslog-date": prefixed("Mar  4 05:06:{s:02} "),
    "teamcity": prefixed("[05:06:{s:02}]:\t"),
    "slashed-date": prefixed("2026/03/04 05:06:{s:02}.5 | "),
    "uptime": prefixed("[{n:5}.250000] "),
    "buildkit": prefixed("#12 {n}.456 "),
    "compose": prefixed("web-1  | "),
    "nix-build": prefixed("python3.12-tessel> "),
    "nix-tail": prefixed("       > "),
    "mail": prefixed("> "),
    "mail-twice": prefixed("> > "),
    "rank": prefixed("[rank3]: "),
    "mpi": prefixed("[1,0]<stderr>:"),
    "ray": prefixed("\x1b[36m(Worker pid=12, ip=10.0.0.1)\x1b[0m "),
    "docker": docker,
    "cri": cri,
    "gitlab": gitlab,
    "json-in-cri": lambda text: cri(json_lines(text)),
    "cri-crlf": lambda text: cri(text).replace("\n", "\r\n"),
    "docker-in-github": lambda text: github(docker(text)),
    "docker-spaced": lambda text: docker(text).replace('":"', '": "').replace('","', '", "'),
    "clock-in-github": lambda text: github(prefixed("[09:14:{s:02}] ")(text)),
    "json-lines": json_lines,
    "buildkit-in-github": lambda text: github(prefixed("#7 {n}.1 [rank0]: ")(text)).replace("\n", "\r\n"),
    "clock-in-docker": lambda text: docker(prefixed("09:14:{s:02} ")(text)),
    "github-in-mail": lambda text: prefixed("> ")(github(text)),
    "compose-in-gitlab": lambda text: gitlab(prefixed("db_1  | ")(text)),
    "github-in-utf16": lambda text: github(text).replace("\n", "\r\n").encode("utf-16"),
}

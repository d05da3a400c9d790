"""A file's encoding is named once, and all of the file is read in it."""

import subprocess
import sys

import pytest

from explorer.text import encoding_of
from tests.reading import loaded
from tests.source.reading import log_text
from tests.support import CASES
from tests.terminal.logs import failed, passed, whole_run

LOG = whole_run(passed("Menu.Opens"), failed("Menu.Café", "prüfung für “5 €”"))
FILLER = log_text(1_500_000) + b"\n"


def named(data):
    return encoding_of(lambda at, n: data[at : at + n], len(data))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_needs_no_mark(encoding):
    logs = [path.read_bytes()[:5000].decode(errors="ignore") for path in CASES.rglob("*.log")]
    texts = [*filter(None, logs), "a.b,Pass\n", "\x1b[32m[ RUN      ] \x1b[mA.b\r\n" * 99, "=" * 80]
    assert [text[:40] for text in texts if named(text.encode(encoding)) != encoding] == []


@pytest.mark.parametrize(
    "data",
    [
        LOG.encode("cp1252"),
        FILLER + LOG.encode("cp1252"),
        LOG.encode("utf-16"),
        bytes(70_000) + LOG.encode("utf-16-be"),
        b"stray \xff\n" + LOG.encode(),
        b"stray \xe9\n" + FILLER + LOG.encode() + FILLER,
        b"a\0b\0\0c\n" + LOG.encode(),
    ],
    ids=["cp1252", "late cp1252", "utf-16", "utf-16 after a hole", "stray", "stray long before", "NULs"],
)
def test_names_and_messages_read_right(tmp_path, data):
    (tmp_path / "log").write_bytes(data)
    with loaded(tmp_path / "log") as workspace:
        assert [(failure.test, "prüfung für “5 €”" in failure.message) for failure in workspace.failures()] == [
            ("Menu.Café", True)
        ]


@pytest.mark.parametrize("lead", [bytes(70_001), "é.é,Pass\n".encode() + b"a.\xff,Pass\n"], ids=["hole", "stray"])
def test_a_row_keeps_its_place_after_bytes_that_are_no_text(tmp_path, lead):
    (tmp_path / "list").write_bytes(data := lead + "a.b,Pass\na.café,Fail\n".encode())
    with loaded(tmp_path / "list") as workspace:
        (failure,) = workspace.failures()
        assert (failure.test, data[slice(*failure.spans[0])].decode()) == ("a.café", "a.café,Fail")


def test_utf_8_does_not_load_the_library(tmp_path):
    (tmp_path / "log").write_text(LOG, "utf-8")
    command = [sys.executable, "-X", "importtime", "-m", "explorer", "summary", tmp_path / "log"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "explorer.text" in imports and "charset_normalizer" not in imports

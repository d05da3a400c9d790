import gzip
import os
import threading
from pathlib import Path

import pytest

from explorer.errors import ExploreError
from tests.source.reading import content, contents, entries, eventually, log_text, opened, read_all


@pytest.fixture
def pipe():
    read_end, write_end = os.pipe()
    with open(write_end, "wb", buffering=0) as writer:
        yield read_end, writer
    os.close(read_end)


def test_without_follow_the_whole_pipe_is_waited_for(pipe):
    fd, writer = pipe
    text = log_text(1_000_000)
    threading.Thread(target=lambda: (writer.write(text), writer.close())).start()
    with opened("-", stdin_fd=fd) as source:
        [entry] = entries(source)
        assert (entry.path, entry.growing, content(entry)) == ("-", False, text)


def test_with_follow_bytes_show_as_they_arrive(pipe):
    fd, writer = pipe
    with opened("-", stdin_fd=fd, follow=True) as source:
        assert [(entry.size, entry.growing) for entry in entries(source)] == [(0, True)]
        writer.write(b"one ")
        eventually(lambda: contents(source) == {"-": b"one "})
        assert entries(source)[0].growing
        writer.write(b"two")
        writer.close()
        eventually(lambda: not entries(source)[0].growing)
        assert contents(source) == {"-": b"one two"}


def test_closing_an_open_pipe_leaves_nothing_in_the_cache(pipe):
    fd, writer = pipe
    with opened("-", stdin_fd=fd, follow=True) as source:
        writer.write(b"text")
        eventually(lambda: entries(source)[0].size)
    assert list(Path(os.environ["EXPLORE_CACHE_DIR"]).iterdir()) == []


def test_waiting_can_be_cancelled(pipe):
    with opened("-", stdin_fd=pipe[0]) as source:
        assert source.entries(print, lambda: True) == []


def test_a_compressed_pipe_is_unpacked(pipe):
    fd, writer = pipe
    writer.write(gzip.compress(b"text"))
    writer.close()
    assert read_all("-", stdin_fd=fd) == {"": b"text"}


def test_a_terminal_is_not_read_as_a_log():
    master, slave = os.openpty()
    with open(master), open(slave), pytest.raises(ExploreError, match="is a terminal"):
        read_all("-", stdin_fd=slave)


def test_process_substitution_is_read(pipe):
    fd, writer = pipe
    with opened(f"/dev/fd/{fd}") as source:
        writer.write(b"text")
        writer.close()
        assert list(contents(source).values()) == [b"text"]


def test_a_named_pipe_waits_for_its_writer(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with opened(tmp_path / "fifo", follow=True) as source:
        assert entries(source)[0].growing
        (tmp_path / "fifo").write_bytes(b"late")
        eventually(lambda: not entries(source)[0].growing)
        assert list(contents(source).values()) == [b"late"]

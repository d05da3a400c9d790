import errno
import os
import socket

import pytest

from explorer.errors import ExploreError
from explorer.model import marks
from explorer.source import local_entries
from explorer.source.reader import Location, open_source
from tests.source.reading import BINARY, contents, entries, listed, log_text, opened, read_all, write_tree


def test_a_folder_is_listed_in_natural_order_without_version_control(tmp_path):
    write_tree(tmp_path, {"s10/a.log": b"ten", "s2/a.log": b"two", "s2.log": b"", ".git/HEAD": b"ref"})
    assert list(read_all(tmp_path).items()) == [("s2/a.log", b"two"), ("s2.log", b""), ("s10/a.log", b"ten")]


def test_kind_comes_from_content_and_not_from_the_name(tmp_path):
    write_tree(tmp_path, {"text.gz": b"plain", "core.log": BINARY})
    assert read_all(tmp_path) == {"core.log": "binary", "text.gz": b"plain"}


def test_links_are_followed_loops_end_and_a_file_is_listed_once(tmp_path):
    write_tree(tmp_path, {"logs/run5/a.log": b"a", "out/k8/testlogs/b.log": b"b", "out/c.log": b"c", "beside": b"no"})
    logs = tmp_path / "logs"
    links = {"latest": "run5", "0.log": "run5/a.log", "run5/loop": "..", "up": "..", "root": "/"}
    for name, target in {**links, "bazel-out": "../out", "bazel-testlogs": "../out/k8/testlogs"}.items():
        (logs / name).symlink_to(target)
    files = {"bazel-out/c.log": b"c", "bazel-testlogs/b.log": b"b", "run5/a.log": b"a"}
    assert read_all(logs) == files | dict.fromkeys(["root", "up"], "a link to a folder above the one that was named")


def test_special_files_and_broken_links_are_skipped_with_the_reason(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkfifo("fifo")
    os.symlink(os.devnull, "null")
    os.symlink("nowhere", "dangling")
    os.symlink("itself", "itself")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
        found = read_all(tmp_path)
    reasons = {name: reason.partition(":")[0] for name, reason in found.items()}
    broken = "a broken link"
    assert reasons == {"dangling": broken, "fifo": "a pipe", "itself": broken, "null": "a device", "socket": "a socket"}


def test_an_unreadable_file_is_skipped_with_the_reason(tmp_path, monkeypatch):
    write_tree(tmp_path, {"secret.log": b"x", "open.log": b"y"})
    real_open = os.open

    def refuse(path, *args):  # root can read a file of any mode
        if str(path).endswith("secret.log"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return real_open(path, *args)

    monkeypatch.setattr(os, "open", refuse)
    assert read_all(tmp_path) == {"open.log": b"y", "secret.log": "unreadable: Permission denied"}


def test_our_own_export_is_skipped_only_in_a_scan(tmp_path):
    export = marks.EXPORT_MARKS["md"].encode() + b"# A failure"
    write_tree(tmp_path, {"failure.md": export})
    assert read_all(tmp_path) == {"failure.md": "an export of explore"}
    assert read_all(tmp_path / "failure.md") == {"": export}


def test_a_cache_inside_the_folder_is_not_read(tmp_path, monkeypatch):
    monkeypatch.setenv("EXPLORE_CACHE_DIR", str(tmp_path / "cache"))
    assert read_all(write_tree(tmp_path, {"a.log": b"a"})) == {"a.log": b"a"}


@pytest.mark.parametrize(("name", "message"), [("", "holds no files"), ("/absent", "No such file")])
def test_nothing_to_read_is_an_error(tmp_path, name, message):
    with pytest.raises(ExploreError, match=message):
        read_all(f"{tmp_path}{name}")


def test_unchanged_small_files_are_not_opened_by_a_later_run(tmp_path, monkeypatch):
    write_tree(tmp_path, {"a.log": b"a", "core": BINARY})
    first = listed(tmp_path)
    monkeypatch.setattr(local_entries, "_peek", None)
    assert listed(tmp_path) == first


@pytest.mark.parametrize("size", [100, 2 << 20])
def test_the_stamp_changes_when_a_file_is_rewritten_at_the_same_size_and_time(tmp_path, size):
    log = write_tree(tmp_path, {"a.log": log_text(size)}) / "a.log"
    before, status = listed(log), log.stat()
    while log.stat().st_ctime_ns == status.st_ctime_ns:
        log.write_bytes(log_text(size, seed=1))
    os.utime(log, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert listed(log)[0].stamp != before[0].stamp


def test_following_sees_appends_new_files_and_rotation(tmp_path):
    with opened(tmp_path, follow=True) as source:
        assert entries(source) == []
        write_tree(tmp_path, {"a.log": b"one"})
        assert contents(source, tmp_path) == {"a.log": b"one"}
        with open(tmp_path / "a.log", "ab") as log:
            log.write(b" two")
        assert contents(source, tmp_path) == {"a.log": b"one two"}
        (tmp_path / "a.log").rename(tmp_path / "a.log.1")
        write_tree(tmp_path, {"a.log": b"new"})
        assert contents(source, tmp_path) == {"a.log": b"new", "a.log.1": b"one two"}


def test_a_cancelled_listing_is_empty(tmp_path):
    with opened(write_tree(tmp_path, {"a.log": b"a"})) as source:
        assert source.entries(print, lambda: True) == []
        assert len(entries(source)) == 1


def test_a_source_reads_short_at_the_end_and_sees_growth(tmp_path):
    log = write_tree(tmp_path, {"a.log": b"abc"}) / "a.log"
    source = open_source(Location(str(log)))
    assert (source.size, source.read(1, 10), source.read(9, 1)) == (3, b"bc", b"")
    log.write_bytes(b"abcdef")
    assert source.size == 6
    source.close()
    with pytest.raises(ExploreError):
        source.read(0, 1)
    with pytest.raises(ExploreError, match="No such file"):
        open_source(Location(f"{log}.gone"))

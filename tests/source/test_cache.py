import os
import stat
import subprocess
import sys
import tempfile
from contextlib import closing

import pytest

from explorer.errors import ExploreError
from explorer.source import owners
from explorer.source.cache import Cache
from explorer.source.cache_metadata import load_notes, save_notes
from tests.support import ROOT

HOLD = """
from explorer.source.cache import Cache
cache = Cache()
folder = cache.entry("held", "held")
cache.scratch(folder, ".part").write_text("half")
print(folder, flush=True)
input()
"""

CHURN = """
from explorer.source.cache import Cache
for _ in range(150):
    cache = Cache()
    file = cache.scratch(cache.entry("contended", "contended"), ".data")
    file.write_text("mine")
    assert file.read_text() == "mine"
    file.unlink()
    cache.close()
    cache.clear()
"""


def fill(label, size, used):
    with closing(Cache()) as cache:
        folder = cache.entry(label, label)
        (folder / "data").write_bytes(bytes(size))
    os.utime(folder / "label", (used, used))
    return folder


def labels():
    return [entry.label for entry in Cache().listing()]


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("exists", [False, True])
def test_the_cache_is_private(tmp_path, monkeypatch, exists):
    monkeypatch.setenv("EXPLORE_CACHE_DIR", str(tmp_path / "cache"))
    if exists:
        (tmp_path / "cache").mkdir(0o755)
    cache = Cache()
    assert (mode(cache.root), mode(cache.entry("key", "label")), cache.warning) == (0o700, 0o700, None)


def test_trim_drops_the_least_recently_used_but_never_one_in_use(monkeypatch):
    monkeypatch.setenv("EXPLORE_CACHE_MB", "1")
    for used, label in enumerate(["busy", "old", "new"]):
        fill(label, 400_000, used)
    with closing(Cache()) as user:
        os.utime(user.entry("busy", "busy") / "label", (0, 0))
        Cache().trim()
        assert labels() == ["new", "busy"]
    assert labels() == ["busy", "new"]


def test_an_entry_is_held_while_its_process_lives_and_swept_once_it_is_killed():
    with subprocess.Popen(
        [sys.executable, "-c", HOLD], stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=ROOT
    ) as other:
        other.stdout.readline()
        assert Cache().clear() == 0
        with closing(Cache()) as cache:
            assert list(cache.entry("held", "held").glob("*.part"))
        other.kill()
    with closing(Cache()) as cache:
        assert not list(cache.entry("held", "held").glob("*.part"))
    assert Cache().clear() == 1


def test_processes_that_use_and_clear_one_entry_never_lose_it_while_they_hold_it():
    others = [subprocess.Popen([sys.executable, "-c", CHURN], cwd=ROOT) for _ in range(3)]
    assert [other.wait() for other in others] == [0, 0, 0]


def test_a_mark_from_another_machine_holds_until_its_lease_ends():
    mark = fill("shared", 1, 0) / "use-00000000-1-abc"
    mark.touch()
    assert Cache().clear() == 0
    expired = mark.stat().st_mtime - owners.FOREIGN_LEASE_SECONDS - 1
    os.utime(mark, (expired, expired))
    assert Cache().clear() == 1


def test_clear_leaves_what_is_not_ours(tmp_path, monkeypatch):
    monkeypatch.setenv("EXPLORE_CACHE_DIR", str(tmp_path))
    tmp_path.chmod(0o755)
    (tmp_path / "explore-notes").mkdir()
    (tmp_path / "explore-notes" / "label").write_text("mine")
    (tmp_path / f"explore-{'0' * 32}").symlink_to("explore-notes")
    before = sorted(tmp_path.rglob("*"))
    fill("logs", 10, 5)
    assert Cache().listing() == [("logs", 14, 5)]
    assert Cache().clear() == 1
    assert (sorted(tmp_path.rglob("*")), mode(tmp_path)) == (before, 0o755)


@pytest.mark.parametrize("name_is_taken", [False, True])
def test_a_cache_that_cannot_be_written_falls_back(tmp_path, monkeypatch, name_is_taken):
    (tmp_path / "file").touch()
    monkeypatch.setenv("EXPLORE_CACHE_DIR", str(tmp_path / "file" / "cache"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    if name_is_taken:
        (tmp_path / f"explore-cache-{os.getuid()}").symlink_to(tmp_path)
    with closing(Cache()) as cache:
        assert cache.entry("key", "label").parent.parent == tmp_path
        assert mode(cache.root) == 0o700
        assert str(cache.root) in cache.warning
    assert cache.root.exists() != name_is_taken


def test_a_bad_cap_is_refused(monkeypatch):
    monkeypatch.setenv("EXPLORE_CACHE_MB", "lots")
    with pytest.raises(ExploreError, match="EXPLORE_CACHE_MB"):
        Cache()


def test_damaged_notes_read_as_empty():
    cache = Cache()
    path = cache.entry("key", "label") / "notes.json"
    save_notes(path, {"size": 12})
    assert load_notes(path) == {"size": 12}
    path.write_bytes(path.read_bytes().replace(b"12}", b"13}"))
    assert load_notes(path) == {}

import errno
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from explorer.errors import ExploreError
from explorer.export import files
from explorer.export.files import default_name, save
from explorer.model.marks import COMMENT
from tests.export.records import OneFailure, failure
from tests.support import ROOT


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.log").write_text("the log")
    return OneFailure(failure(), paths=["."])


def test_names():
    one, other, third = failure(id="a1"), failure(id="b2"), failure(id="c3")
    third = replace(third, group=replace(third.group, id="g2"))
    assert default_name([one], "md") == "failure-a1.md"
    assert default_name([one, other], "junit") == "group-g1.xml"
    assert default_name([one, third], "text") == "failures.txt"


def test_a_file_is_replaced_only_when_asked_and_keeps_its_mode_and_links(workspace):
    real, link = Path("real.md"), Path("link.md")
    assert save(workspace, ["é", "1"], real, overwrite=False) == real
    real.chmod(0o640)
    link.symlink_to(real)
    with pytest.raises(FileExistsError):
        save(workspace, ["2"], link, overwrite=False)
    assert real.read_bytes() == "é1".encode()
    save(workspace, ["3"], link, overwrite=True)
    assert (real.read_text(), real.stat().st_mode & 0o777, link.is_symlink()) == ("3", 0o640, True)


def test_a_name_taken_while_writing_is_not_replaced(workspace):
    def chunks():
        Path("r.md").write_text("theirs")
        yield "ours"

    with pytest.raises(FileExistsError):
        save(workspace, chunks(), Path("r.md"), overwrite=False)
    assert Path("r.md").read_text() == "theirs"


@pytest.mark.parametrize("error", [ExploreError("gone"), OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_export_leaves_the_old_file_and_nothing_else(workspace, error):
    def chunks():
        yield "x" * 100_000
        raise error

    Path("r.md").write_text("old")
    with pytest.raises(ExploreError if isinstance(error, OSError) else type(error)):
        save(workspace, chunks(), Path("r.md"), overwrite=True)
    assert (Path("r.md").read_text(), sorted(os.listdir())) == ("old", ["a.log", "r.md"])


@pytest.mark.parametrize("name", ["a.log", "soft", "hard", "logs.zip"])
def test_a_log_is_never_replaced(workspace, name):
    os.symlink("a.log", "soft")
    os.link("a.log", "hard")
    if name == "logs.zip":
        Path(name).write_text("the log")
        workspace.failure = failure(path="logs.zip/dir/test.log")
    with pytest.raises(ExploreError, match="one of the logs"):
        save(workspace, ["x"], Path(name), overwrite=True)
    assert Path(name).read_text() == "the log"


def test_of_the_skipped_files_only_our_own_export_may_be_replaced(workspace):
    workspace.failure = failure(skipped="not a log")
    with pytest.raises(ExploreError):
        save(workspace, ["x"], Path("a.log"), overwrite=True)
    Path("a.log").write_text(COMMENT)
    assert save(workspace, ["x"], Path("a.log"), overwrite=True).read_text() == "x"


@pytest.mark.parametrize("name", [".", "missing/r.md", "a.log/r.md", "n" * 300, "a\0b"])
def test_a_bad_place_is_one_clear_error(workspace, name):
    with pytest.raises(ExploreError, match="cannot write"):
        save(workspace, ["x"], Path(name), overwrite=True, fall_back=True)


def test_a_named_pipe_is_written_to_and_stays(workspace):
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    save(workspace, ["through"], Path("pipe"), overwrite=False)
    assert (os.read(reader, 99), Path("pipe").is_fifo()) == (b"through", True)
    os.close(reader)


def test_standard_output_is_appended_to_when_it_is_a_file(tmp_path):
    code = (
        "from tests.export.records import *; from explorer.export.files import *;"
        "save(OneFailure(failure()), ['two'], Path('/dev/stdout'), overwrite=True)"
    )
    (tmp_path / "out").write_text("one ")
    with open(tmp_path / "out", "a") as out:
        subprocess.run([sys.executable, "-c", code], stdout=out, cwd=ROOT, check=True)
    assert (tmp_path / "out").read_text() == "one two"


def test_a_read_only_folder_gives_way_to_a_free_name_at_home(workspace, tmp_path, monkeypatch):
    home, draft = tmp_path / "home", files._draft

    def only_at_home(path):  # Permissions would not stop root, who may be running the tests.
        if path.parent != home:
            raise OSError(errno.EROFS, "Read-only file system")
        return draft(path)

    home.mkdir()
    (home / "r.md").write_text("older")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setattr(files, "_draft", only_at_home)
    with pytest.raises(ExploreError, match="Read-only"):
        save(workspace, ["x"], Path("r.md"), overwrite=True)
    assert save(workspace, ["x"], Path("r.md"), overwrite=True, fall_back=True) == home / "r-2.md"
    assert [path.read_text() for path in sorted(home.iterdir())] == ["x", "older"]

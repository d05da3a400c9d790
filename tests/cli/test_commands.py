"""The commands, their JSON and their exit statuses: the public interface."""

import os
import shutil
import subprocess
import sys

import pytest

from explorer.cli import options
from explorer.export.render import FORMATS
from explorer.model.runs import TEST_STATUSES
from tests.index.test_builds import attempt, gtest, summary
from tests.support import CASES, SAMPLES

CONSOLE = CASES / "recorded/bazel-console/log/bazel.log"
EXPLORE = [sys.executable, "-m", "explorer"]
PLACE = {"file", "build", "target", "shard", "shards", "run", "attempt"}


def written(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


def test_the_choices_of_the_parser_are_the_real_ones():
    assert (set(options.STATUSES), options.FORMATS) == (set(TEST_STATUSES), (*FORMATS, "sqlite"))


def test_the_json_has_the_documented_fields(rows):
    (whole,) = rows("summary", CONSOLE)
    assert whole.keys() >= {"schema", "files", "targets", "attempts", "tests", "groups", "warnings"}
    assert (whole["schema"], whole["attempts"], whole["files"]) == (
        1,
        7,
        [{"path": str(CONSOLE), "kind": "bazel", "skipped": None}],
    )
    assert sum(group["count"] for group in whole["groups"]) == len(rows("failures", CONSOLE)) == 10
    assert rows("list", CONSOLE)[0].keys() >= {"name", "status", "seconds", "id", *PLACE}
    failure = rows("failures", CONSOLE)[0]
    assert failure.keys() >= {
        "id",
        "test",
        "status",
        "spans",
        "message",
        "group",
        "retries",
        "rerun",
        "mismatches",
        "traces",
        *PLACE,
    }
    assert (
        rows("search", "popcuont", CONSOLE)[0].items()
        >= {"name": failure["test"], "kind": "test", "id": failure["id"]}.items()
    )


def test_filters(rows):
    assert {row["name"] for row in rows("list", CONSOLE, "--status", "error,timeout")} == {
        "UnaryOpsTest.testRsqrtComplex",
        "FusionTest.testFixedPoint",
    }
    assert {row["test"] for row in rows("failures", CONSOLE, "--match", "UNARY_ops log1p")} == {
        "UnaryOpsTest.testFloatLog1p"
    }
    assert rows("failures", CONSOLE, "--match", "popcuont") == []


def test_search_gives_raw_offsets(rows, explore):
    data = CONSOLE.read_bytes()
    offsets = [row["offset"] for row in rows("search", r"Ran \d+ tests", CONSOLE, "--regex")]
    assert [data[offset : offset + 4] for offset in offsets] == [b"Ran "] * 5
    assert explore("search", "tile_size", CONSOLE, "--text").out.count("tile_size") == 2


def test_export_by_id_group_and_file_ending(explore, rows, tmp_path):
    failure = rows("failures", CONSOLE)[0]
    assert failure["test"] in explore("export", CONSOLE, "--id", failure["id"][:7]).out
    assert len(explore("export", CONSOLE, "--group", failure["group"], "--format", "json").out.splitlines()) >= 2
    explore("export", CONSOLE, "--all", "-o", tmp_path / "run.html")
    assert "<html" in (tmp_path / "run.html").read_text()


def test_export_refuses_to_overwrite_a_log(explore, tmp_path):
    log = shutil.copy(CONSOLE, tmp_path)
    explore("export", log, "--all", "-o", log, status=2)
    assert (tmp_path / "bazel.log").read_bytes() == CONSOLE.read_bytes()


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["summary", "no/such/path"], "No such file"),
        (["summary", "empty"], "empty"),
        (["summary", "core"], "binary"),
        (["export", CONSOLE, "--id", "zz"], "no failure has the id zz"),
        (["export", CONSOLE], "is required"),
        (["list", CONSOLE, "--status", "broken"], "is not one of"),
        (["search", "(", CONSOLE, "--regex"], "reg"),
    ],
)
def test_a_wrong_call_is_one_line_and_status_2(words, said, explore, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("empty")
    (tmp_path / "core").write_bytes(b"\x7fELF" + bytes(range(256)))
    out, err = explore(*words, status=2)
    assert (out, err.count("\n")) == ("", 1)
    assert said in err


def test_a_binary_file_is_skipped_and_the_rest_is_read(rows, tmp_path):
    (tmp_path / "core").write_bytes(b"\x7fELF" + bytes(range(256)))
    written(tmp_path, "run.log", gtest(x=0))
    (whole,) = rows("summary", tmp_path)
    assert ([file["skipped"] for file in whole["files"]], whole["tests"]["passed"]) == (["binary", None], 1)


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (gtest(x=0), 0),
        (gtest(x=1), 1),
        (attempt("//a:t", gtest(x=1)) + "//a:t FLAKY, failed in 1 out of 2 in 1.0s\n" + summary(passed=1), 0),
        ("...  [100%]\n3 passed in 0.10s\n", 0),
        (gtest(x=0).partition("[==========] 1 tests from")[0], 2),
        ("nothing here\n", 2),
    ],
    ids=["passed", "failed", "flaky", "dots", "cut", "no results"],
)
def test_check(text, status, explore, tmp_path):
    explore("summary", written(tmp_path, "run.log", text), "--check", status=status)


def test_diff(explore, rows, tmp_path):
    old = attempt("//a:t (shard 1 of 2)", gtest(same=1, changed=1, fixed=1, gone=1, new=0)) + attempt(
        "//a:u", gtest(x=1)
    )
    new = attempt("//a:t (shard 2 of 2)", gtest(same=1, changed=2, fixed=0, new=1)) + "//a:u PASSED in 1.0s\n"
    old, new = written(tmp_path, "old.log", old), written(tmp_path, "new.log", new)
    changes = [(row["change"], row["test"]) for row in rows("diff", old, new)]
    assert changes == [
        ("new", "S.new"),
        ("changed", "S.changed"),
        ("fixed", "S.fixed"),
        ("fixed", "S.x"),
        ("gone", "S.gone"),
        ("same", "S.same"),
    ]
    explore("diff", old, new, "--check", status=1)
    assert rows("failures", new, "--baseline", old)[0]["test"] == "S.new"
    explore("diff", CONSOLE, CONSOLE, "--check")


def test_control_characters_never_reach_the_terminal(explore, tmp_path):
    log = written(tmp_path, "a\x1b]0;title\x07.log", gtest(x=1).replace("S.x", "S.x\x9b\x08"))
    for command in ("summary", "list", "failures"):
        assert explore(command, log).out.replace("\n", "").isprintable()


def test_the_cache_is_listed_and_cleared(explore):
    explore("index", CONSOLE)
    assert str(CONSOLE) in explore("cache", "list").out
    assert "Removed 1 entry" in explore("cache", "clear").out
    assert str(CONSOLE) not in explore("cache", "list").out


def test_with_no_path_it_reads_a_pipe_or_the_usual_folder(tmp_path):
    def said(**options):
        return subprocess.run(EXPLORE, cwd=tmp_path, capture_output=True, check=False, **options)

    assert b"6 failures" in said(input=CONSOLE.read_bytes()).stdout
    assert said(stdin=subprocess.DEVNULL).returncode == 2
    shutil.copytree(CONSOLE.parent, tmp_path / "logs")
    assert b"6 failures" in said(stdin=subprocess.DEVNULL).stdout


def test_no_command_imports_textual():
    calls = [["summary"], ["list"], ["failures", "--json"], ["export", "--all"], ["search", "conv"], ["index"]]
    script = "import sys; from explorer.cli.main import run\n"
    script += f"for call in {calls}: assert not run([*call, {str(SAMPLES)!r}])\n"
    script += "run(['cache', 'list']); sys.exit('textual' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=False).returncode == 0


def test_a_closed_pipe_ends_quietly():
    child = subprocess.Popen([*EXPLORE, "failures", SAMPLES, "--json"], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    child.stdout.close()
    assert child.stderr.read() == b""
    assert child.wait() == 141

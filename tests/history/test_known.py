"""Known failures: what they excuse, what a bad file is told, and what `K` writes."""

import datetime
from pathlib import Path

import pytest

from explorer.errors import ExploreError
from explorer.workspace.known_file import Entry, add_known, read_known
from scripts.samples.runners import gtest
from tests.history.nights import logs, result, write_runs
from tests.index.test_builds import attempt, summary
from tests.support import CASES


def listing(*entries, name="explore-known.toml"):
    Path(name).write_text("format = 1\n" + "".join(f'[[known]]\nreason = "bug 7"\n{entry}\n' for entry in entries))


@pytest.fixture
def log(explore):
    Path("a.log").write_text(logs(old="f", new="f", mended="p")[0])
    return "a.log"


def test_only_a_failure_that_is_not_known_gates(explore, log):
    listing('test = "S.old"')
    explore("summary", log, "--check", status=1)
    listing('test = "S.old"', 'test = "*.n*w"')
    for command in (["summary"], ["failures"], ["export", "--all"], []):
        assert "2 known" in explore(*command, log, "--check").out or command == ["failures"]


def test_nothing_is_hidden(explore, log):
    listing('test = "S.old"', name="list.toml")
    known = (log, "--known", "list.toml")
    assert [(row["test"], row["known"]) for row in explore.rows("failures", *known)] == [
        ("S.new", None),
        ("S.old", "bug 7"),
    ]
    assert explore.rows("summary", *known)[0]["known"] == 1
    printed = explore("failures", *known)
    assert "KNOWN S.old" in printed.out
    assert "1 known" in printed.err
    assert "1 known" in explore("summary", *known, "--md").out
    for form in ("md", "html", "junit", "text"):
        assert "bug 7" in explore("export", *known, "--all", "--format", form).out
    assert explore.rows("sql", "SELECT test FROM failures WHERE known = 'bug 7'", *known) == [{"test": "S.old"}]


@pytest.mark.parametrize(
    ("entry", "status"),
    [
        ('test = "*"', 0),
        ('test = "S.???"', 1),
        ('test = "S.[on]*"', 1),
        ('test = "*"\ntarget = "//other/*"', 1),
        ('test = "*"\nmessage = "Expected   equality"', 0),
        ('test = "*"\nmessage = "Which is: * row major"', 0),
        ('test = "*"\nmessage = "out of memory"', 1),
        (f'test = "*"\nexpires = {datetime.date.today() + datetime.timedelta(1)}', 0),
        ('test = "*"\nexpires = "2999-01-31"', 0),
        ('test = "*"\nexpires = 2020-01-31', 1),
    ],
)
def test_what_an_entry_excuses(explore, log, entry, status):
    listing(entry)
    explore("summary", log, "--check", status=status)


def test_stale_entries_are_named(explore, log):
    listing('test = "S.mended"', 'test = "S.old"\nexpires = 2020-01-31', 'test = "S.*"', 'test = "Other.suite"')
    assert explore.rows("summary", log)[0]["warnings"] == [
        "explore-known.toml: the entry for S.old expired on 2020-01-31, and excuses nothing",
        "explore-known.toml: the entry for S.mended is stale: its tests pass",
    ]


@pytest.mark.parametrize("end", ["[  FAILED  ] S.old", "[ RUN      ] S.mended"])
def test_a_cut_log_is_never_excused(explore, log, end):
    listing('test = "*"')
    text = Path(log).read_text()
    Path(log).write_text(text[: text.index(end)])
    explore("summary", log, "--check", status=2)


def test_an_unreadable_log_is_never_excused_and_the_list_is_no_log(explore, log):
    listing('test = "*"', 'test = "x"\nmessage = """\n[ RUN      ] A.b\n[  FAILED  ] A.b (1 ms)\n"""')
    (whole,) = explore.rows("summary", ".", "--check")
    assert {file["path"]: file["skipped"] for file in whole["files"]}[
        "./explore-known.toml"
    ] == "a list of known failures"
    Path("b.log.gz").write_bytes(b"\x1f\x8b\x08" + bytes(40))
    explore("summary", ".", "--check", status=2)


def test_a_target_is_excused_by_its_failures_only(explore):
    text = attempt("//k:a", gtest([result("S.old", "f")]).text) + "//k:a FAILED in 1.0s\n"
    Path("one.log").write_text(text + summary(failed=1))
    Path("two.log").write_text(text + "//k:b TIMEOUT in 9.0s\n" + summary(failed=2))
    Path("three.log").write_text(text + summary(failed=1, unbuilt=3))
    listing('test = "S.old"\ntarget = "//k:*"')
    for name, status in (("one", 0), ("two", 1), ("three", 1)):
        explore("summary", f"{name}.log", "--check", status=status)
    listing('test = "S.old"', 'test = ""\ntarget = "//k:b"')
    explore("summary", "two.log", "--check")


def test_a_ctest_entry_is_known_when_its_cases_are(explore):
    logs = next(CASES.glob("recorded/ctest*/log"))
    failures = explore.rows("failures", logs)
    groups = {group["id"]: group["title"] for group in explore.rows("summary", logs)[0]["groups"]}
    cases = [row["test"] for row in failures if groups[row["group"]] != "Entries with failed cases"]
    assert len(cases) < len(failures)
    listing(*(f"test = '{name}'" for name in cases))
    assert all(row["known"] for row in explore.rows("failures", logs))


def test_a_result_list_is_a_list(explore, log):
    Path("fails.txt").write_text("# bug 9\nS.old,Fail\n\nS.*,Crash\nS.new,Pass\nS.mended,Fail\n")
    rows = explore.rows("failures", log, "--known", "fails.txt")
    assert {row["test"]: row["known"] for row in rows} == {"S.old": "bug 9", "S.new": None}
    assert "S.mended is stale" in explore("summary", log, "--known", "fails.txt").err


def test_in_a_history_known_tests_come_last_and_do_not_gate(explore, tmp_path):
    runs = write_runs(tmp_path / "runs", logs(a="ppf", b="fff", c="ffp"))
    listing('test = "S.a"', 'test = "S.c"')
    rows = explore.rows("history", runs, "--check")
    assert [(row["test"], row["known"]) for row in rows] == [("S.c", None), ("S.b", None), ("S.a", "bug 7")]
    printed = explore("history", runs)
    assert ("1 known" in printed.out, "S.c is stale" in printed.err) == (True, True)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('format = 1\n[[known]]\ntest="a"\nreason="r"\n[[known]]\ntset="*"', "entry 2: unknown key `tset`"),
        ('format = 1\n[[known]]\ntest="a"', "entry 1 (a): the key `reason` is missing"),
        ('format = 1\n[[known]]\ntest=["a"]\nreason="r"', "entry 1: `test` must be text"),
        ('format = 1\n[[known]]\ntest="a"\nreason="r"\nmessage=""', "entry 1 (a): `message` is empty"),
        ('format = 1\n[[known]]\ntest="a"\nreason="r"\nexpires="01/02/2027"', "entry 1 (a): `expires` must be a date"),
        ('format = 1\n[known]\ntest="a"', "in two brackets"),
        ('format = 1\n[[knwon]]\ntest="a"', "unknown key `knwon`"),
        ('[[known]]\ntest="a"\nreason="r"', "`format` is missing"),
        ("format = 2", "`format = 2`"),
        ("format = 1\n[[known]]\ntest = a", "line 3"),
    ],
)
def test_a_bad_file_is_refused_with_its_entry_and_key(explore, log, text, said):
    Path("explore-known.toml").write_text(text)
    for command in ("summary", "history"):
        assert said in explore(command, log, status=2).err
    explore("list", log)


def test_a_file_that_was_named_must_exist(explore, log):
    assert "No such file" in explore("summary", log, "--known", "gone.toml", status=2).err


OLD = "# Ours.\nformat = 1  # keep\n\n[[known]]\n# Why.\nreason = \"é\"\ntest   = 'z'\n\n# The end."


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_adding_leaves_every_old_byte(tmp_path, encoding, line_end):
    (path := tmp_path / "k.toml").write_bytes(old := OLD.replace("\n", line_end).encode(encoding))
    path.chmod(0o640)
    name = 'a["\\\x1b"]'
    add_known(str(path), [Entry(name, "new", "//k:t"), Entry("b", "new")])
    assert path.read_bytes().startswith(old)
    assert path.stat().st_mode & 0o777 == 0o640
    entries = [(each.test, each.reason, each.target) for each in read_known(str(path)).entries]
    assert entries == [("z", "é", None), (name, "new", "//k:t"), ("b", "new", None)]


@pytest.mark.parametrize("old", [None, "", "# None yet.\n", 'format = 1\nknown = [{test = "z", reason = "r"}]\n'])
def test_adding_to_a_new_empty_or_inline_list(tmp_path, old):
    if old is not None:
        (tmp_path / "k.toml").write_text(old)
    add_known(str(tmp_path / "k.toml"), [Entry("a", "new")])
    assert read_known(str(tmp_path / "k.toml")).entries[-1].test == "a"


@pytest.mark.parametrize(("name", "text"), [("k.toml", "format = 1\n[[known"), ("fails.txt", "a,Fail\nb,Fail\n")])
def test_nothing_is_added_to_a_file_of_another_kind(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(ExploreError, match=name):
        add_known(str(tmp_path / name), [Entry("a", "new")])
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]

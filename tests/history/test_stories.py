"""`explore history` on runs of every kind."""

import csv
import io
import random
import shutil
import subprocess
import sys
import tarfile

import numpy as np
import pytest

from scripts.make_samples import SEED
from scripts.samples import faults
from scripts.samples.runners import Result, gtest
from scripts.samples.week import WIDTHS, week
from tests.history.nights import logs, result, write_runs
from tests.index.test_builds import attempt, summary
from tests.sshd import loopback_sshd
from tests.support import ROOT, SAMPLES

WEEK = SAMPLES / "nights"


@pytest.fixture
def nights(tmp_path):
    return lambda texts, names=None: write_runs(tmp_path / "runs", texts, names)


def test_each_verdict(explore, nights):
    runs = nights(
        logs(broken="ppff", fixed="fppp", flaky="pfpp", always="ffff", gap="p sf", skips="fsss", never="ssss")
    )
    assert explore.verdicts(runs) == {
        "broken": ("broken", "n3"),
        "gap": ("broken", "n4"),
        "fixed": ("fixed", "n2"),
        "flaky": ("flaky", None),
        "always": ("always", None),
        "skips": ("always", None),
    }
    stories = explore.stories(runs, "--all")
    assert list(stories)[:2] == ["gap", "broken"]
    assert stories["gap"]["statuses"] == {"n1": "passed", "n3": "skipped", "n4": "failed"}
    assert stories["gap"]["text"] == "broken since n4, no result between it and n1"
    assert stories["flaky"]["text"] == "flaky, failed in 1 of 4 runs"
    assert (stories["steady"]["verdict"], stories["steady"]["seconds"]["n2"]) == (None, 0.001)
    explore("history", runs, "--check", status=1)
    explore("history", runs / "n3", runs / "n3", "--check")


def test_tests_that_come_and_go_say_so(explore, nights):
    stories = explore.stories(nights(logs(added="  ff", removed="ff  ", fine="  pp", old="ffff")))
    assert {name: row["text"] for name, row in stories.items()} == {
        "added": "always, first ran in n3",
        "old": "always",
        "removed": "always, last ran in n2",
    }
    assert next(iter(stories)) == "added"


def test_one_run_and_two(explore, nights):
    runs = nights(logs(a="pf", b="fp"))
    assert explore.verdicts(runs / "n2") == {"a": ("always", None)}
    assert explore.verdicts(runs / "n2", runs / "n1") == {"b": ("broken", "n1"), "a": ("fixed", "n1")}


def test_a_folder_stands_for_its_runs_in_natural_order(explore, nights):
    runs = nights(logs(a="p" * 9 + "ff"))
    (runs / "latest").symlink_to("n11")
    (runs / "README.md").write_text("Nightly logs\n")
    (runs / "explore-known.toml").write_text("format = 1\n")
    for form in ("md", "csv", "json"):
        (runs / f"report.{form}").write_text(explore("history", runs, f"--{form}").out)
    (row,) = explore.rows("history", runs)
    assert (list(row["statuses"]), row["since"], row["marked"]) == ([f"n{n}" for n in range(1, 12)], "n10", {})


def test_runs_of_one_base_name_are_named_by_what_differs(explore, tmp_path):
    for folder, text in zip(("mon", "tue"), logs(a="pf"), strict=True):
        write_runs(tmp_path / folder, [text], ["test.log"])
    (row,) = explore.rows("history", "mon/test.log", "tue/test.log", "./tue/test.log")
    assert list(row["statuses"]) == ["mon", "tue", "tue (2)"]


def test_cut_and_unreadable_runs_are_marked_and_fix_nothing(explore, nights):
    texts = logs(a="pppppp", b="ffffff")
    texts[1] = texts[1][: texts[1].index("[       OK ] S.a")]
    texts[3] = ""
    texts[5] = texts[5][: texts[5].index("[ RUN      ] S.b")]
    runs = nights(texts)
    (runs / "n3").unlink()
    (runs / "n3.tar.gz").write_bytes(b"\x1f\x8b\x08" + bytes(40))
    (row,) = explore.rows("history", runs)
    assert (row["test"], row["verdict"]) == ("S.b", "always")
    assert row["marked"] == {"n2": "cut", "n3.tar.gz": "unreadable", "n4": "empty", "n6": "cut"}
    printed = explore("history", runs, "--check", status=2)
    assert "n2 is cut short; n3.tar.gz cannot be read" in printed.out
    assert "a failure may be missing: n6 is cut short" in printed.err
    explore("history", runs / "n1", "missing", runs / "n5", "--check")
    assert "none of the 2 runs can be read" in explore("history", "missing", "gone", status=2).err


def test_a_test_in_which_the_log_keeps_ending_is_broken(explore, nights):
    first, whole = logs(a="pp")
    dead = whole[: whole.index("[       OK ] S.a")]
    assert explore.verdicts(nights([first, dead, dead])) == {"a": ("broken", "n2")}


def console(*shards, verdict="FAILED"):
    outputs = [attempt(f"//k:t{label}", gtest(results).text) for label, results in shards]
    return "".join(outputs) + f"//k:t {verdict} in 1.0s\n" + summary(verdict == "PASSED", verdict == "FAILED")


def test_a_test_is_followed_from_shard_to_shard_and_into_a_target_that_passed(explore, nights):
    failing = [result("S.a", "f")]
    texts = [console(verdict="PASSED"), console((" (shard 1 of 2)", failing)), console((" (shard 3 of 4)", failing))]
    (row,) = explore.rows("history", nights(texts))
    assert (row["target"], row["verdict"], row["since"], row["unnamed"]) == ("//k:t", "broken", "n2", ["n1"])


def test_a_retry_that_passed_is_flaky(explore, nights):
    retried = attempt("//k:t", gtest([result("S.a", "f")]).text) + "//k:t FLAKY, failed in 1 out of 2 in 1.0s\n"
    runs = nights([console(verdict="PASSED"), retried + summary(1)])
    (row,) = explore.rows("history", runs)
    assert (row["verdict"], row["statuses"]) == ("flaky", {"n1": "passed", "n2": "flaky"})
    explore("history", runs, "--check")


def test_a_night_that_failed_to_build_fixes_nothing_and_is_not_flaky(explore, nights):
    failing = console(("", [result("S.a", "f")]))
    unbuilt = f"{faults.COMPILE_ERROR}\n//k:t FAILED TO BUILD\n".replace("lumen/compiler", "k") + summary(unbuilt=1)
    runs = nights([failing, unbuilt, failing])
    assert set(explore.verdicts(runs).values()) == {("always", None), ("fixed", "n3")}
    assert set(explore.verdicts(runs / "n1", runs / "n2").values()) == {("always", None), ("broken", "n2")}
    explore("history", runs / "n1", runs / "n2", "--check", status=1)


def test_builds_with_no_tests_have_a_history(explore, nights):
    green = "c++ -c a.cc -o a.o\n"
    red = green + "a.cc:3:5: error: no member named x\nmake: *** [Makefile:3: a.o] Error 1\n"
    (row,) = explore.rows("history", nights([green, red, red, ""]))
    assert (row["verdict"], row["since"], "no member named x" in row["problem"]["title"]) == ("broken", "n2", True)


def test_a_target_whose_tests_are_not_printed_can_be_slower(explore, nights):
    texts = [f"//k:t PASSED in {seconds}s\n{summary(1)}" for seconds in (10.1, 9.8, 10.4, 41.0, 39.5)]
    assert explore.verdicts(nights(texts)) == {"//k:t": ("slower", "n4")}


def dots(passed, *failed):
    lines = [
        "=" * 29 + " test session starts " + "=" * 30,
        "collected 40 items",
        "",
        f"t.py {'.' * passed}{'F' * len(failed)}",
    ]
    lines += ["=" * 27 + " short test summary info " + "=" * 28] * bool(failed)
    lines += [f"FAILED t.py::{name} - KeyError: 1" for name in failed]
    return "\n".join([*lines, f"===== {f'{len(failed)} failed, ' * bool(failed)}{passed} passed in 1.00s =====", ""])


def test_passes_shown_as_dots_count_unless_the_run_stopped_early(explore, nights):
    runs = nights([dots(40), dots(39, "test_a"), dots(37, "test_b"), dots(40)])
    assert explore.verdicts(runs / "n1", runs / "n2", runs / "n3")["test_a"] == ("broken", "n2")
    assert explore.verdicts(runs / "n2", runs / "n4") == {"test_a": ("fixed", "n4")}


def test_an_error_that_grows_is_worse(explore, nights):
    want = np.arange(1, 7, dtype=np.float32).reshape(2, 3)

    def night(*errors):
        rng = random.Random(1)
        reports = [faults.near(rng, "a.cc:1", want, want + np.float32(error)) for error in errors]
        return gtest([Result(f"S.t{at}", "failed", report) for at, report in enumerate(reports)]).text

    runs = nights([night(0.25, 0.25, 0.25), night(0.5, 0.5, 0.25), night(16, 0.25, np.nan), night(32, 0.5, np.nan)])
    stories = explore.stories(runs)
    assert explore.verdicts(runs) == {"t0": ("worse", "n3"), "t1": ("always", None), "t2": ("worse", "n3")}
    assert stories["t0"]["errors"] == {"n1": 0.25, "n2": 0.5, "n3": 16, "n4": 32}


def test_an_archive_a_report_and_a_result_list_are_runs(explore, nights, tmp_path):
    runs = nights(logs(a="ppff"))
    with tarfile.open(tmp_path / "1.tar.gz", "w:gz") as archive:
        archive.add(runs / "n1", "logs/test.log")
    (tmp_path / "2.csv").write_text("S.a,Pass\nS.steady,Pass\nS.other,Skip\n")
    case = '<testcase classname="S" name="a"><failure message="no"/></testcase>'
    (tmp_path / "3.xml").write_text(f'<testsuite name="S" tests="1" failures="1">{case}</testsuite>')
    (row,) = explore.rows("history", "1.tar.gz", "2.csv", "3.xml", runs / "n4")
    assert row["statuses"] == {"1.tar.gz": "passed", "2.csv": "passed", "3.xml": "failed", "n4": "failed"}


def test_a_pipe_is_a_run(nights):
    first, second = logs(a="pf")
    command = [sys.executable, "-m", "explorer", "history", nights([first]) / "n1", "-", "--check"]
    done = subprocess.run(command, input=second, text=True, capture_output=True, cwd=ROOT)
    assert (done.returncode, "broken since -" in done.stdout) == (1, True)


def test_runs_on_another_machine_take_one_login(explore, tmp_path, monkeypatch):
    (tmp_path / "sshd").mkdir()
    with loopback_sshd(tmp_path / "sshd") as server:
        monkeypatch.setenv("EXPLORE_SSH", server.ssh)
        runs = write_runs(server.home / "my nights", logs(a="p" * 9 + "f"))
        (runs / "latest").symlink_to("n10")
        assert explore.verdicts("box:~/my nights") == {"a": ("broken", "n10")}
        assert server.logins() == 1
        (row,) = explore.rows("history", "box:~/my nights/n1", "stranger:x", "box:~/gone", "box:~/my nights/n10")
        assert (row["since"], row["marked"]) == ("n10", {"x": "unreadable", "gone": "unreadable"})


def test_a_matrix_says_where(explore, nights):
    names = ["clang-neon", "clang-x86", "gcc-neon", "gcc-x86"]
    runs = nights(logs(arm="fpfp", one="pfpp", every="ffff", partly="f f "), names)
    stories = explore.stories(runs, "--matrix")
    assert {name: (row["verdict"], row["text"]) for name, row in stories.items()} == {
        "arm": ("only", "only with neon"),
        "one": ("only", "only on clang-x86"),
        "every": ("always", "always"),
        "partly": ("always", "always, ran in 2 of 4"),
    }
    explore("history", runs, "--matrix", "--check", status=1)


def test_log_text_stays_text_in_each_form(explore, nights):
    runs = nights(['"=cmd|<b>`x`\x07",Pass\nb,Pass\n', '"=cmd|<b>`x`\x07",Fail\nb,Pass\n'], ["=1.csv", "a|b.csv"])
    head, row = csv.reader(io.StringIO(explore("history", runs, "--csv").out))
    assert (head[-2:], row[0][:5], row[-2:]) == (["'=1.csv", "a|b.csv"], "'=cmd", ["passed", "failed"])
    assert "| broken since a\\|b.csv | `` =cmd\\|<b>`x`\ufffd `` | `✓✗` |" in explore("history", runs, "--md").out
    assert "\x07" not in explore("history", runs).out


def test_the_sample_week_tells_each_story(explore):
    assert {path.name: path.read_text() for path in WEEK.glob("*.log")} == week(SEED)
    assert explore.verdicts(WEEK) == {
        **{f"test_sobel[{width}]": ("broken", "2026-03-01.log") for width in WIDTHS if width % 8},
        "test_tonemap": ("worse", "2026-03-02.log"),
        "test_decode_async": ("flaky", None),
        "test_pyramid": ("slower", "2026-02-28.log"),
        "test_mirror_edges": ("fixed", "2026-02-28.log"),
        "test_exif_rotation": ("always", None),
    }


def test_a_marked_folder_of_runs_is_not_added_to_the_logs_beside_it(explore, tmp_path):
    shutil.copytree(WEEK, tmp_path / "logs/nights")
    write_runs(tmp_path / "logs", logs(a="f"))
    (whole,) = explore.rows("summary", "logs")
    assert (whole["tests"]["failed"], whole["tests"]["passed"], whole["warnings"]) == (1, 1, [])
    assert [file["path"] for file in whole["files"] if "explore history" in (file["skipped"] or "")] == ["logs/nights"]
    (tmp_path / "logs/last.log").symlink_to("nights/2026-03-03.log")
    assert explore.rows("summary", "logs")[0]["tests"]["failed"] == 1 + 9
    assert explore.rows("summary", "logs/nights")[0]["tests"]["failed"] > 20

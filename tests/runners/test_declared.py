"""Runners that are declared in TOML: the loader, users' own files, and forms that the recorded cases lack."""

import json
import random
import re
from pathlib import Path

import pytest

from explorer.cli.main import run
from explorer.errors import ExploreError
from explorer.index.tuning import Tuning
from explorer.runners import registry
from explorer.runners.declared.loader import load
from explorer.runners.own_files import VARIABLE
from explorer.scan.scopes import Scan
from tests.reading import everything, flatten, loaded, meaning, statuses
from tests.support import CASES

SHIPPED = sorted(Path(registry.__file__).with_name("declared").glob("*.toml"))
RECORDED = sorted((CASES / "runners").glob("*/log/*"))
MANUAL = (Path(__file__).parents[2] / "docs/runners.md").read_text()
HEAD = 'format = 1\nname = "x"\nannounce = "go!"\n'
LOG, SMALLEST, MORE = re.findall(r"(?s)```\w[^\n]*\n(.*?)```", MANUAL)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A folder with the manual's log. What a test declares is forgotten after it."""
    (tmp_path / "run.log").write_text(LOG)
    with monkeypatch.context() as patch:
        patch.setenv(VARIABLE, "")
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
        patch.chdir(tmp_path)
        yield tmp_path
    registry.use_own_runners([])


def printed(capfd, *arguments):
    assert run([*arguments, "--json"]) == 0
    return [json.loads(line) for line in capfd.readouterr().out.splitlines()]


def read_text(tmp_path, text, **options):
    (tmp_path / "test.log").write_text(text)
    return loaded(tmp_path / "test.log", **options)


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_a_shipped_runner_reads_its_sample(path):
    runner = load(path.read_bytes(), path.name, check_samples=True)
    [unloaded] = (each for each in registry.all_runners() if each.name == runner.name)
    assert [literal for literal, _ in unloaded.announce] == [literal for literal, _ in runner.announce]


def test_the_manual_leads_to_a_working_file(folder, capfd):
    assert printed(capfd, "list", "run.log") == []
    (folder / "k.toml").write_text(SMALLEST)
    tests = printed(capfd, "list", "run.log", "--runner", "k.toml")
    assert [(test["name"], test["status"], test["seconds"]) for test in tests] == [
        ("gemm/small", "passed", 0.012),
        ("gemm/odd sizes", "failed", 0.031),
        ("conv/fp8", "skipped", 0),
    ]
    (folder / "k.toml").write_text(SMALLEST + MORE)
    [failure] = printed(capfd, "failures", "run.log", "--runner", "k.toml")
    assert failure["message"] == "tile 2 differs by 0.5"
    assert failure["rerun"] == "kernelcheck --device gpu0 --only 'gemm/odd sizes'"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_settings_folder_is_read_by_workers_too(folder, encoding):
    (own := folder / "config/explore/runners").mkdir(parents=True)
    (own / "K.TOML").write_bytes((SMALLEST + MORE).replace("\n", "\r\n").encode(encoding))
    registry.use_own_runners([])
    with read_text(folder, LOG * 40, tuning=Tuning(2, piece=999, first_piece=999, in_process=0)) as workspace:
        assert [status for _, status in statuses(workspace)] == ["passed", "failed", "skipped"] * 40


@pytest.mark.parametrize(
    ("change", "warning"),
    [(("1 failed", "2 failed"), "counts 2 failed, but the log names 1"), (("done:", ""), "stops before its end")],
)
def test_totals_and_the_end_are_checked(folder, change, warning):
    (folder / "k.toml").write_text(SMALLEST + MORE)
    registry.use_own_runners(["k.toml"])
    with read_text(folder, LOG.replace(*change)) as workspace:
        assert [warning in text for text in workspace.overview().warnings] == [True]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("format = 1", "format = 2", "format: "),
        ("format = 1", "format = 1\nresults = 3", "results: no such key"),
        ("format = 1", "format = ", "line 1"),
        ('name = "kernelcheck"', "", "name: it is missing"),
        ('name = "kernelcheck"', 'name = "pytest"', "name: `pytest` is built in"),
        ('["kernelcheck "]', '["k"]', "announce: "),
        ("{ms}", "{millis}", "result: {millis} is not a field"),
        ("({ms} ms)", "{?({ms} ms)", "result: "),
        ("[{status}] ", "", "result: it needs {status}"),
        ('"^[{status}] {name} ({ms} ms)$"', '[{ line = "{name}!", status = "failed" }]', "result 1: it needs two"),
        ('"skipped"', '"omitted"', "status: 'omitted' is not one of"),
        ('failed = ["gemm/odd sizes"]', 'failed = ["gemm"]', "sample: failed should be ['gemm']"),
        ("kernelcheck 2.1", "checker", "sample: no run was found"),
        ("format = 1", 'format = 1\nrerun = ["k", "{test}"]', "rerun: {test} is not a field"),
        ("format = 1", 'format = 1\nechoes = "yes"', "echoes: it must be true or false"),
    ],
)
def test_a_mistake_names_the_file_and_the_key(folder, capfd, old, new, said):
    (folder / "k.toml").write_text(SMALLEST.replace(old, new))
    assert run(["summary", "run.log", "--runner", "k.toml"]) == 2
    assert "k.toml: " in (error := capfd.readouterr().err)
    assert said in error


def test_any_template_loads_or_is_refused_and_reads_any_text():
    chance = random.Random(0)
    parts = ["{name}", "{any}", "{word}", "{any:lines}", "{number}", "{counts}", "{status}", "{?", "}", "{{", "aa", " "]
    parts += ["\n", "{name:here}", "{seconds}", "é", "("]
    accepted = 0
    for _ in range(300):
        template = json.dumps(chance.choice(["", "^"]) + "".join(chance.choices(parts, k=chance.randint(1, 9))))
        text = json.dumps("go! " + "".join(chance.choices(["aa", " ", "1", "\n", "é", "("], k=200)))
        file = f'{HEAD}result = {{ line = {template}, status = "skipped" }}\n'
        try:
            load(
                f"{file}status.aa = 'passed'\nsample = {{ text = {text}, error = [] }}".encode(),
                "x",
                check_samples=True,
            )
            accepted += 1
        except ExploreError as error:
            assert str(error).startswith("x: result: "), template
    assert accepted > 50


def test_free_fields_do_not_multiply_the_work():
    """Were each field tried at each length, this would take 500 to the eighth power of steps."""
    result = "aa" + " {any}" * 7 + " {name} {word} never"
    file = f'{HEAD}result = {{ line = "{result}", status = "failed", marker = "aa" }}\n'
    assert load(f'{file}sample = {{ text = "go!\\n{"aa " * 600}", failed = [] }}'.encode(), "x", check_samples=True)


@pytest.mark.parametrize("log", RECORDED, ids=lambda log: log.parts[-3])
def test_line_ends_and_stamps_change_nothing_and_flattening_loses_no_failure(log, tmp_path):
    data = log.read_bytes()
    with loaded(log) as workspace:
        expected, failures = meaning(workspace), len(workspace.failures())
        assert not workspace.overview().warnings
    for number, form in enumerate([data.replace(b"\n", b"\r\n"), re.sub(rb"(?m)^", b"2026-03-04T05:06:07.1Z ", data)]):
        (tmp_path / f"{number}.log").write_bytes(form)
        with loaded(tmp_path / f"{number}.log") as workspace:
            assert meaning(workspace) == expected
    (tmp_path / "flat.log").write_bytes(flatten(data))
    with loaded(tmp_path / "flat.log") as workspace:
        assert len(workspace.failures()) >= failures


LONG = {
    "cargo": "running 900 tests\n"
    + "".join(f"test m::t{n} ... {'FAILED' if n % 300 == 7 else 'ok' if n % 9 else 'ignored'}\n" for n in range(900)),
    "go": "".join(
        f"=== RUN   Test{n}\n--- {'FAIL' if n % 300 == 7 else 'PASS'}: Test{n} (0.0{n % 7}s)\n" for n in range(900)
    ),
    "tap": "".join(f"ok {n} - case  {n}{' # SKIP' * (n % 300 == 7)}\n" for n in range(1, 900)),
}


@pytest.mark.parametrize("name", LONG)
def test_passes_are_taken_in_bulk_and_read_the_same(name, tmp_path, monkeypatch):
    with read_text(tmp_path, LONG[name], tuning=Tuning(bulk=False)) as workspace:
        expected = everything(workspace)
    singly, add = [], Scan.add
    monkeypatch.setattr(Scan, "add", lambda *given: singly.append(add(*given)))
    for number, tuning in enumerate([Tuning(), Tuning(2, piece=2003, first_piece=1009, in_process=0)]):
        monkeypatch.setenv("EXPLORE_CACHE_DIR", str(tmp_path / str(number)))
        with loaded(tmp_path / "test.log", tuning=tuning) as workspace:
            assert everything(workspace) == expected
    assert len(singly) < 30 < len(expected["tests"])


@pytest.mark.parametrize(
    ("log", "failures"),
    [
        (
            "--- FAIL: TestB (0.00s)\n    a_test.go:5: got 3\npanic: test timed out after 1s\n\nFAIL\ta\t1.0s\n",
            [("TestB", "failed"), (None, "timeout")],
        ),
        ("setting up\nexit status 3\nFAIL\texample.com/a\t0.1s\n", [(None, "error")]),
        (
            "FAIL ./b.test.js\n  ● Test suite failed to run\n\n    Cannot find module\n\n"
            "Test Suites: 1 failed, 1 total\nTests:       0 total\n",
            [(None, "error")],
        ),
        (
            "FAIL ./a.test.js\n  ● adds\n\n    no\n\nSummary of all failing tests\nFAIL ./a.test.js\n  ● adds\n\n"
            "Test Suites: 1 failed, 1 total\nTests:       1 failed, 1 total\n",
            [("adds", "failed")],
        ),
        ("1..1\nnot ok 1 - b\n#   Failed test 'b'\n#   at a.t line 1.\n", [("b", "failed")]),
        (
            " T E S T S\nResults :\n\nFailed tests:   adds(a.B): no\n\n"
            "Tests run: 3, Failures: 1, Errors: 0, Skipped: 0\n",
            [("adds(a.B)", "failed")],
        ),
        (
            "1/1 unit FAIL            0.03s   exit status 1\n[==========] Running 1 test from 1 test suite.\n"
            "[ RUN      ] A.b\n[  FAILED  ] A.b (0 ms)\n[==========] 1 test from 1 test suite ran.\n"
            "Fail:   1\nFull log written to x\n",
            [("A.b", "failed"), ("unit", "failed")],
        ),
    ],
)
def test_other_forms(tmp_path, log, failures):
    with read_text(tmp_path, log) as workspace:
        assert sorted(((f.test, f.status) for f in workspace.failures()), key=str) == failures
        assert not workspace.overview().warnings


def test_words_that_announce_a_runner_open_no_run_by_themselves(tmp_path):
    announcements = [literal.decode() for runner in registry.all_runners() for literal, _ in runner.announce]
    with read_text(tmp_path, "".join(f"we saw {literal} in a text\n" for literal in announcements)) as workspace:
        assert statuses(workspace) == []
        assert [file.kind for file in workspace.files()] == ["text"]


@pytest.mark.parametrize("marker", ["ok 1 ", "ok 1\n"])
def test_a_marker_that_is_only_repeated_is_no_result(tmp_path, marker):
    with read_text(tmp_path, "TAP version 13\n" + marker * 500) as workspace:
        assert len(statuses(workspace)) <= 2


def test_a_tap_run_is_rerun_by_the_command_that_was_echoed_just_before_it(rows, tmp_path):
    run = "TAP version 13\nok 1 - opens\nnot ok 2 - reads\n1..2\n"
    (log := tmp_path / "tap.log").write_text(f"$ node io.js a;b\n{run}{run}")
    assert [failure["rerun"] for failure in rows("failures", log)] == ["node io.js 'a;b'", None]
    log.write_text(f'travis_time:start:0a\n$ node io.js\n{run}The command "node io.js" exited with 1.\n')
    assert [failure["rerun"] for failure in rows("failures", log)] == ["node io.js"]

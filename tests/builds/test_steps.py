"""A failed step that nothing explains gets a short guess, and a job that passed raises no alarm."""

import random
from itertools import pairwise

import pytest

from explorer.index.tuning import Tuning
from explorer.resolve.failed_job import MOST_STEPS
from tests.builds.reading import failures, titles
from tests.evidence.texts import flat, traceback
from tests.reading import everything, loaded

ROUTINE = "".join(f"checked part {number}\n" for number in range(60))
HARMLESS = "probe.c:1:10: fatal error: omp.h: No such file or directory\n"
CAUSE = "Error: the manifest lists no pages\n"
GUESS = "Guess: Error: the manifest lists no pages"


def travis(*steps):
    text = "".join(
        f"travis_time:start:0a\r$ {command}\n{output}travis_time:end:0a\r"
        f'The command "{command}" exited with {status}.\n'
        for command, output, status in steps
    )
    return f"{text}\nDone. Your build exited with {int(any(step[2] for step in steps))}.\n"


def actions(*steps):
    text = "".join(
        f"##[group]Run {command}\n{command}\nshell: /usr/bin/bash -e {{0}}\n##[endgroup]\n{output}"
        + f"##[error]Process completed with exit code {status}.\n" * bool(status)
        for command, output, status in steps
    )
    lines = f"{text}Post job cleanup.\nerror: could not lock config file\nCleaning up orphan processes".split("\n")
    return "".join(f"2026-01-02T03:04:05.1234567Z {line}\n" for line in lines)


def echoed(steps, prompt):
    return "".join(f"{prompt} {command}\n{output}" for command, output, _ in steps), steps[-1][2]


def gitlab(*steps):
    text, status = echoed(steps, "$")
    ending = f"ERROR: Job failed: exit code {status}" if status else "Job succeeded"
    after = "Running after_script\nERROR: No files to upload\nCleaning up project directory and file based variables"
    return f'Executing "step_script" stage of the job script\n{text}{after}\n{ending}\n'


def jenkins(*steps):
    text, status = echoed(steps, "[Pipeline] sh\n+")
    ending = f"ERROR: script returned exit code {status}\nFinished: FAILURE" if status else "Finished: SUCCESS"
    return f"{text}[Pipeline] }}\n[Pipeline] End of Pipeline\n{ending}\n"


def buildkite(*steps):
    text, status = echoed(steps, "$")
    return f"~~~ Running commands\n{text}^^^ +++\n🚨 Error: The command exited with status {status}\n"


@pytest.mark.parametrize("service", [travis, actions, gitlab, jenkins, buildkite])
def test_a_failed_step_gives_its_likeliest_lines_its_command_and_its_status(service, tmp_path):
    text = service(("setup", ROUTINE, 0), ("make-docs --all", ROUTINE + CAUSE + "\n" + ROUTINE, 3))
    ((failure, message),) = failures(tmp_path, text)
    assert (failure.group.title, failure.status, failure.test) == (GUESS, "error", None)
    assert message.startswith(CAUSE)
    assert message.endswith("These lines are a guess at why `make-docs --all` exited with 3.")
    assert len(message.splitlines()) <= 12
    assert text.encode()[failure.spans[0][0] :].startswith(CAUSE.encode())


@pytest.mark.parametrize("service", [travis, actions, gitlab, jenkins, buildkite])
def test_a_failed_step_is_found_in_a_flattened_log(service, tmp_path):
    text = flat(
        service(("docs", ROUTINE + CAUSE, 3)).replace("2026-01-02T03:04:05.1234567Z ", "").replace("##[error]", "")
    )
    ((_, message),) = failures(tmp_path, text)
    assert CAUSE.strip() in message


@pytest.mark.parametrize("service", [travis, actions, gitlab, jenkins])
def test_a_job_that_passed_cancels_its_errors_and_traces(service, tmp_path):
    output = HARMLESS + "make: *** [probe] Error 1\n" + traceback("OSError: retrying") + "sh: 1: x: not found\n"
    assert titles(tmp_path, service(("setup", output, 0))) == []


def test_a_job_that_passed_cancels_no_failed_test_and_no_other_job(tmp_path):
    failed = "FAILED tests/test_a.py::test_b - ValueError: bad\n1 failed in 0.01s\n"
    assert titles(tmp_path, travis(("pytest || true", failed, 0))) == ["ValueError: bad"]
    assert titles(tmp_path, actions(("docs", CAUSE, 1)) + actions(("lint", ROUTINE, 0))) == [GUESS]


@pytest.mark.parametrize("service", [travis, actions])
def test_only_the_errors_of_the_step_that_failed_count(service, tmp_path):
    text = service(("setup", HARMLESS + traceback("OSError: retrying"), 0), ("make", "a.c:1:2: error: bad\n", 2))
    assert titles(tmp_path, text) == ["Build error: bad"]


def test_an_early_error_does_not_hide_what_ended_a_long_step(tmp_path):
    text = travis(("all", HARMLESS + ROUTINE * 9 + CAUSE, 1))
    assert titles(tmp_path, text) == ["Build error: omp.h not found", GUESS]


def test_a_test_that_passed_on_its_retry_explains_nothing(tmp_path):
    run = "=== test session starts ===\na.py::test_b RERUN\na.py::test_b PASSED\n=== 1 passed, 1 rerun in 0.01s ===\n"
    assert GUESS in titles(tmp_path, travis(("all", run + CAUSE, 1)))


def test_an_action_that_fails_says_so_only_with_a_tag(tmp_path):
    assert titles(tmp_path, actions(("deploy", "##[error]Input required: token\n", 0))) == ["Failed step: deploy"]
    assert titles(tmp_path, actions(("go test", "##[error]a_test.go:9: logged by a passing test\nok\n", 0))) == []


def test_a_group_that_a_script_opens_is_not_a_step(tmp_path):
    output = "a.c:1:2: error: bad\n##[group]Run summary\n1 file\n##[endgroup]\n"
    assert titles(tmp_path, actions(("make", output, 2))) == ["Build error: bad"]


def test_a_job_with_no_verdict_is_not_taken_to_have_passed(tmp_path):
    (tmp_path / "a.log").write_text(actions(("setup", "", 0), ("docs", ROUTINE, 0)).partition("Post job")[0])
    with loaded(tmp_path / "a.log") as workspace:
        assert (workspace.overview().incomplete, len(workspace.failures())) == (True, 0)


def test_a_log_that_ends_inside_a_step_fails_only_if_it_looks_so_and_is_not_followed(tmp_path):
    begun = "travis_time:start:0a\r$ docs\n" + ROUTINE
    assert titles(tmp_path, begun) == []
    assert titles(tmp_path, begun + CAUSE, follow=True) == []
    ((_, message),) = failures(tmp_path, begun + CAUSE)
    assert message.endswith("a guess: the log ends during `docs`, with no verdict.")


@pytest.mark.parametrize(
    ("output", "status", "fault"),
    [
        (
            "fatal: unable to access 'a': Could not resolve host: example.org\n",
            128,
            "network failure",
        ),
        ("cp: error writing 'a.so': No space left on device\n", 1, "no space left"),
        ("/bin/sh: 1: protoc: not found\n", 127, "no command protoc"),
        ("linking\n", 137, "killed or out of memory"),
        ("linking\n", 124, "time limit"),
        ("linking\n##[error]The action 'Test' has timed out after 60 minutes.\n", 0, "CI time limit"),
        ("linking\n##[error]The runner has received a shutdown signal.\n", 143, "CI runner lost"),
    ],
)
def test_the_machine_is_blamed_for_its_own_faults(output, status, fault, tmp_path):
    ((failure, message),) = failures(tmp_path, actions(("build", ROUTINE + output, status)))
    assert (failure.group.title, failure.status) == (f"Machine fault: {fault}", "error")
    assert message.startswith("The machine failed, not the code")
    assert output.partition("\n")[0] in message


def test_a_fault_that_the_step_got_over_is_not_its_cause(tmp_path):
    assert titles(tmp_path, travis(("docs", "sh: 1: ccache: not found\n" + ROUTINE * 3 + CAUSE, 1)))[0].startswith(
        "Guess"
    )


@pytest.mark.parametrize(
    ("output", "best"),
    [
        ("ERROR db: lost a peer\n" * 50 + "[info] - parses dates *** FAILED ***\n" + ROUTINE, "parses dates"),
        ("[ERROR] KeyError: no port\n[ERROR] Please refer to the reports\n[ERROR] BUILD FAILURE\n", "KeyError"),
        ("Failures:\n  the total is 3\n" + ROUTINE + "4 tests, 1 failure\n", "the total is"),
        ("a.swift:3:1: warning: Colon Violation\n" + ROUTINE + "Found 1 violation\n", "Colon Violation"),
    ],
)
def test_routine_repeated_and_general_lines_rank_low(output, best, tmp_path):
    assert best in titles(tmp_path, travis(("check", output, 1)))[0]


def test_a_build_script_that_passes_a_failure_on_does_not_hide_it(tmp_path):
    relayed = "CMake Error at RunDocs.cmake:85 (message):\n  the docs failed with error: 1\n"
    assert titles(tmp_path, CAUSE + relayed) == [GUESS]


def test_steps_past_the_limit_are_owned_up_to(tmp_path):
    (tmp_path / "a.log").write_text(travis(*[("docs", CAUSE, 1)] * (MOST_STEPS + 1)))
    with loaded(tmp_path / "a.log") as workspace:
        assert len(workspace.failures()) == MOST_STEPS
        assert f"only the first {MOST_STEPS} failed steps" in workspace.overview().warnings[0]


JOBS = (
    travis(("setup", HARMLESS + ROUTINE * 40, 0), ("make", "a.c:1:2: error: bad\n    1 | x\n" * 30 + ROUTINE * 40, 2))
    + travis(("setup", HARMLESS + traceback("OSError: retrying") + ROUTINE * 40, 0))
    + actions(("deploy", ROUTINE * 20 + "##[error]Input required: token\n", 0), ("docs", CAUSE + ROUTINE * 20, 1))
).encode()


@pytest.mark.parametrize("tuning", [Tuning(chunk=997), Tuning(piece=7001, first_piece=3001, chunk=2111)])
def test_dividing_a_job_changes_nothing(tuning, tmp_path, monkeypatch):
    (tmp_path / "a.log").write_bytes(JOBS)
    with loaded(tmp_path / "a.log") as workspace:
        expected = everything(workspace)
        assert len(workspace.failures()) == 3
    monkeypatch.setenv("EXPLORE_CACHE_DIR", str(tmp_path / "other"))
    with loaded(tmp_path / "a.log", tuning=tuning) as workspace:
        assert everything(workspace) == expected


@pytest.mark.parametrize("seed", range(2))
def test_appending_to_a_job_changes_nothing(seed, tmp_path, monkeypatch):
    (log := tmp_path / "live.log").write_bytes(b"")
    with loaded(log, follow=True, tuning=Tuning(piece=20_000)) as workspace:
        for start, end in pairwise([0, *sorted(random.Random(seed).sample(range(len(JOBS)), 12)), len(JOBS)]):
            with log.open("ab") as file:
                file.write(JOBS[start:end])
            workspace.refresh()
        followed = everything(workspace)
    monkeypatch.setenv("EXPLORE_CACHE_DIR", str(tmp_path / "other"))
    with loaded(log) as workspace:
        assert everything(workspace) == followed


def test_a_failure_that_ninja_and_pip_pass_on_is_one_guess(tmp_path):
    output = (
        "  FAILED: gen/ops.inc\n  cd /src && python3 gen.py -o gen/ops.inc\n  ops.yaml: 'gelu' has no kernel\n"
        "  ninja: build stopped: subcommand failed.\n"
        + traceback("subprocess.CalledProcessError: Command '['ninja']' returned non-zero exit status 1.")
        + "error: subprocess-exited-with-error\nERROR: Could not build wheels for kiln\n"
    )
    assert titles(tmp_path, travis(("pip install .", output, 1))) == ["Guess: ops.yaml: 'gelu' has no kernel"]


def test_the_steps_end_follows_an_error_that_it_got_past(tmp_path):
    last = "the checksum of fonts.tar differs from the lock file"
    ((failure, message),) = failures(tmp_path, travis(("make-docs", f"{CAUSE}\n{ROUTINE}{last}\n", 1)))
    guess, ending = message.split("Also near the step's end:\n")
    assert guess.startswith(CAUSE)
    assert last in ending
    assert len(failure.spans) == 2


def test_a_clear_error_that_ends_the_step_stands_alone(tmp_path):
    ((_, message),) = failures(tmp_path, travis(("make-docs", f"{ROUTINE}\n{CAUSE}\n", 1)))
    assert message == f"{CAUSE}\nThese lines are a guess at why `make-docs` exited with 1."


def guessed(tmp_path, output):
    [(_, message)] = failures(tmp_path, travis(("./check", ROUTINE + output, 1)))
    return message


def test_a_guess_shows_what_the_diff_under_it_changes(tmp_path):
    diff = "--- Wanted\n+++ Got\n@@ @@\n pages:\n-  index\n+  home\n end\n"
    assert guessed(tmp_path, f"\n{CAUSE}{diff}\n{ROUTINE}").startswith(f"{CAUSE}-  index\n+  home\n")


def test_a_clear_error_at_the_end_comes_with_the_complaints_just_before_it_and_no_other_lines(tmp_path):
    message = guessed(tmp_path, f"the theme could not be loaded\nwrote 3 files\n\nlisting pages\n\n\n{CAUSE}")
    assert (CAUSE in message, "could not be loaded" in message, "checked part" in message) == (True, True, False)


def test_an_exception_that_is_named_last_on_its_line_heads_the_guess(tmp_path):
    assert guessed(tmp_path, f"\nno such theme -- plain (LoadError)\n\n{ROUTINE}").startswith("no such theme")


PASSING = "+ pytest -q\n..   [100%]\n2 passed in 0.01s\n"


@pytest.mark.parametrize(
    ("ending", "shown"),
    [
        ("+ cp a.so dist/\ncp: cannot stat 'a.so': No such file or directory\n", "`cp a.so dist/`"),
        (f"+ python export.py\n{traceback('KeyError: 3')}", "KeyError: 3"),
        ("+ ./check\nsum is off\n+ exit 3\n", "exited with 3"),
        ("run.sh: line 2: 16055 Segmentation fault      ./bench\n", "Segmentation fault"),
        ("[!] Module: 'trt' is required\n[E] FAILED | Runtime: 0.1s | Command: polygraphy run\n", "[!] Module"),
        ("[FAILED] result[0]: element at index 3 (4) does not match the expected (5)\n", "index 3"),
        ("No tests found, exiting with code 1\n", "No tests found"),
        ("no tests ran in 0.00s\nERROR: file or directory not found: gone.py\n", "gone.py"),
    ],
)
def test_passing_tests_do_not_hide_the_command_that_failed_after_them(ending, shown, tmp_path):
    ((_, message),) = failures(tmp_path, PASSING + ending)
    assert shown in message


@pytest.mark.parametrize(
    "ending",
    [
        f"Exception ignored in: <function Pool.__del__>\n{traceback('KeyError: 3')}",
        f"+ python export.py\n{traceback('KeyError: 3')}falling back\n",
        "+ python export.py\nERROR:root:flash_attn is not available\n",
        "+ python accuracy.py\nError: 0.0012\n",
        "+ cp a.so dist/\ncp: cannot stat 'a.so': No such file or directory\n+ true\n",
        "+ tail -1 server.log\nError: connection closed\n",
        "+ ccache -s\ncompile failed   3\nunsupported compiler option   1\n",
        "+ python load.py\nFailed requests: 0\nError: none\n",
        "+ exit 0\n",
        "  console.log\n    a.c:1:2: error: expected\n\nPASS ./a.test.js\nTest Suites: 1 total\nTests: 1 passed\n",
    ],
)
def test_a_script_that_ends_well_raises_no_alarm(ending, tmp_path):
    assert titles(tmp_path, PASSING + ending) == []


GO_RUN = "=== RUN   TestD\n    d_test.go:3: retrying\n--- {0}: TestD (0.00s)\n{0}\n{1}\tex/d\t0.01s\n"


@pytest.mark.parametrize("words", [("PASS", "ok  "), ("FAIL", "FAIL")])
def test_a_go_package_that_does_not_compile_counts_beside_the_tests_of_others(words, tmp_path):
    errors = "# ex/b [ex/b.test]\nb/b.go:2:22: undefined: x\nb/b.go:5:2: declared and not used: y\n"
    found = failures(tmp_path, f"{errors}{GO_RUN.format(*words)}FAIL\tex/b [build failed]\nFAIL\n")
    assert [failure.test for failure, _ in found] == ["TestD"] * (words[0] == "FAIL") + [None, None]
    assert [message for _, message in found[-2:]] == errors.splitlines()[1:]


def test_what_the_go_compiler_says_of_its_optimisations_is_no_error(tmp_path):
    remarks = "# ex/b\nb/b.go:2:6: can inline f\nb/b.go:3:9: x escapes to heap\n"
    assert titles(tmp_path, remarks + GO_RUN.format("PASS", "ok  ")) == []


def test_cargo_waiting_for_its_other_jobs_is_no_second_failure(tmp_path):
    gave_up = "error: could not compile `rs` (lib) due to 1 previous error\n"
    log = f"error[E0308]: mismatched types\n --> src/lib.rs:6:13\n\n{gave_up}"
    log += f"warning: build failed, waiting for other jobs to finish...\n{gave_up}"
    assert titles(tmp_path, log) == ["Build error: mismatched types"]


def test_the_problem_of_a_guess_says_that_it_is_one(tmp_path):
    (tmp_path / "build.log").write_text(gitlab(("make", "Error: page 12 is empty\n", 1)))
    with loaded(tmp_path / "build.log") as workspace:
        assert [problem.title for problem in workspace.problems.all] == ["Guess: Error: page … is empty"]

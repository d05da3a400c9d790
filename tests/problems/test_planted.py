"""Each planted bug comes out as one problem with its rule, and chance gets no rule."""

import random
import re
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest

from explorer.analysis.rules import find_rule
from explorer.index import cases, problem_upkeep, problems
from explorer.model.problems import Case
from scripts.samples.runners import Result
from scripts.samples.runners import gtest as gtest_run
from tests.problems.planting import KINDS, Bug, gtest_log, plant, pytest_log
from tests.reading import everything, flatten, loaded

OPERATORS = ["softmax", "gather", "blur", "rope", "gemm", "swizzle", "topk"]
PLANTED = {
    "attention": "length > 256",
    "group_norm": "channels % groups ≠ 0",
    "transpose": "rows ≠ cols",
    "max_pool": "pad > 0 and stride > 1 and ceil_mode = True",
    "cumsum.*float16": "dtype = float16",
    "cumsum": "n % 8 ≠ 0",
    r"reduce_mean.*-1\]": "axis = 1",
    "reduce_mean": "size > 100",
    "(?i)swizzle": "n % 8 ≠ 0",
    "gather|scatter": "n % 4 ≠ 0",
    "rms_norm": "shape[1] % 16 ≠ 0",
    "topk": "largest = False and k > 2",
    "queue": None,
    "relu_backward": "inplace = True",
    "relu": "n > 16",
}
"""The rule of each bug in `planted_suite.py`, by a pattern for its tests."""


def written(folder, text, name="run.log"):
    (folder / name).write_text(text)
    return folder / name


def as_cases(bug):
    return [Case(str(case), "f", case, fails) for case, fails in zip(bug.cases, bug.failing, strict=True)]


@pytest.mark.parametrize("options", [["-v"], ["-v", "-n1"], ["-q", "-rA"]], ids=" ".join)
def test_a_real_run_has_one_problem_for_each_bug(options, tmp_path):
    written(tmp_path, Path(__file__).with_name("planted_suite.py").read_text(), "test_kernels.py")
    command = [sys.executable, "-m", "pytest", "-p", "no:asyncio", *options]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False).stdout
    (tmp_path / "run.log").write_bytes(log)
    with loaded(tmp_path / "run.log") as workspace:
        found = []
        for problem in workspace.problems.all:
            rows = workspace.problems.rows(problem)
            (bug,) = {next(bug for bug in PLANTED if re.search(bug, row.test)) for row in rows}
            found.append((bug, problem.rule and problem.rule.exact and problem.rule.text))
    assert sorted(found) == sorted(PLANTED.items())


@pytest.mark.parametrize("kind", KINDS)
def test_a_planted_condition_is_found(kind):
    chance = random.Random(kind)
    for bug in (plant("op", kind, chance) for _ in range(40)):
        rule, failures = find_rule(as_cases(bug)).rule, sum(bug.failing)
        assert rule[2:] == (failures, failures, len(bug.cases) - failures, 0)
        assert set(rule.parameters) == bug.parameters


@pytest.mark.parametrize("either", [False, True])
def test_races_seldom_get_a_rule(either):
    chance = random.Random(1)
    assert sum(bool(find_rule(as_cases(plant("op", "race", chance)), either=either)) for _ in range(400)) <= 4


def on_grid(operator, fails, **values):
    grid = [dict(zip(values, case, strict=True)) for case in product(*values.values())]
    return Bug(operator, grid, [bool(fails(**case)) for case in grid], None)


@pytest.mark.parametrize(
    ("values", "fails", "wanted"),
    [
        (["add", "mul", "sub", "div", "max", "min"], lambda x: x in ("sub", "div"), "x is div or sub"),
        ([3, 4, 6, 8, 9, 12, 16, 18, 20, 24], lambda x: x % 3, "x % 3 ≠ 0"),
        (["(4,)", "(9,)", "(4, 8)", "(3, 5)", "(2, 3, 4)"], lambda x: " " in x, "len(x) > 1"),
        ([3, 4, 6, 8, 9, 12, 16, 18, 20, 24], lambda x: x in (4, 8, 20, 24), None),
    ],
)
def test_a_rule_says_what_fails_and_is_not_bent_to_fit(values, fails, wanted):
    found = find_rule(as_cases(on_grid("op", lambda x, n: fails(x), x=values, n=[1, 2, 5, 7])))
    assert (found.rule.text if found and found.rule.exact else None) == wanted


def test_two_conditions_that_each_break_one_operator_are_both_given(tmp_path):
    sizes = {"m": [1, 4, 9], "n": [4, 6, 8, 13, 16], "k": [8, 64, 256, 300, 512]}
    bug = on_grid("gemm", lambda m, n, k: k > 256 or (n % 4 and m > 1), **sizes)
    with loaded(written(tmp_path, gtest_log([bug]))) as workspace:
        (problem,) = workspace.problems.all
    assert problem.rule == ("k > 256 or (m > 1 and n % 4 ≠ 0)", ("m", "n", "k"), 42, 42, 33, 0)


@pytest.mark.parametrize(("fewest", "count"), [(1, 2), (8, 1)])
def test_rules_on_the_same_parameters_split_only_errors_that_are_far_apart(fewest, count, tmp_path):
    values = {"n": [20, 33, 64], "taps": [2, 3, 4, 5, 8, 9, 12, 15], "mode": ["full", "same", "valid"]}
    bug = on_grid(
        "fir", lambda n, taps, mode: taps % 2 == 0 if mode == "same" else mode == "full" and taps > 8, **values
    )
    log = pytest_log([bug], wrong=lambda case: 16 if case["mode"] == "same" else fewest)
    with loaded(written(tmp_path, log)) as workspace:
        assert [problem.rule.exact for problem in workspace.problems.all] == [True] * count


@pytest.mark.parametrize(("numbers", "wanted"), [((2, 10), ["blur10", "blur2"]), ((2, 10, 11), ["blur"])])
def test_cases_that_only_have_a_number_are_one_problem(numbers, wanted, tmp_path):
    log = pytest_log([Bug(f"blur{number}", [{}], [True], None) for number in numbers]).replace("[]", "")
    with loaded(written(tmp_path, log)) as workspace:
        assert sorted(problem.subject for problem in workspace.problems.all) == wanted


def test_a_few_cases_that_fit_a_condition_by_luck_get_no_rule():
    assert find_rule([Case(str(n), "f", {"n": n}, n > 2) for n in (1, 2, 3, 5)]) is None


def test_a_race_that_needs_a_condition_gets_it_with_honest_counts():
    chance = random.Random(2)
    grid = [{"threads": threads, "n": n} for threads in (1, 2, 8) for n in range(30)]
    found = [Case(str(case), "f", case, case["threads"] > 1 and chance.random() < 0.6) for case in grid]
    rule = find_rule(found).rule
    assert (rule.phrase, rule[2:]) == ("fails only when threads > 1", (60, sum(each.failed for each in found), 30, 0))


@pytest.mark.parametrize("seed", range(4))
def test_bugs_are_joined_across_files_and_languages(seed, tmp_path):
    chance = random.Random(seed)
    bugs = [plant(operator, kind, chance) for operator, kind in zip(OPERATORS, chance.sample(KINDS, 7), strict=True)]
    written(tmp_path, pytest_log(bugs), "python.log")
    written(tmp_path, gtest_log(bugs[:3]), "cpp.log")
    with loaded(tmp_path) as workspace:
        found = {each.subject: (each.count, set(each.rule.parameters)) for each in workspace.problems.all}
    assert found == {bug.operator: (sum(bug.failing) * (1 + (bug in bugs[:3])), bug.parameters) for bug in bugs}


def test_three_operators_with_the_same_rule_are_one_problem_but_two_are_not(tmp_path):
    bug = plant("", "tail", random.Random(0))
    for count, wanted in ((2, ["gather", "softmax"]), (3, ["blur, gather, softmax"])):
        log = written(tmp_path, pytest_log([bug._replace(operator=name) for name in OPERATORS[:count]]), f"{count}.log")
        with loaded(log) as workspace:
            assert sorted(problem.subject for problem in workspace.problems.all) == wanted


def test_one_bug_that_gives_nan_at_random_stays_whole(tmp_path):
    chance = random.Random(3)
    log = written(tmp_path, pytest_log([plant("gelu", "tail", chance)], lambda _: chance.choice(["nan", 0.5, 1e20])))
    with loaded(log) as workspace:
        assert [problem.rule.parameters for problem in workspace.problems.all] == [("cols",)]


def test_an_error_that_grows_with_a_parameter_is_said_to_and_noise_is_not(tmp_path):
    grid = [{"m": m, "k": k} for m in (1, 2, 3) for k in (64, 256, 1024, 4096)]
    bug, chance = Bug("gemm", grid, [True] * 12, None), random.Random(0)
    with loaded(written(tmp_path, pytest_log([bug], lambda case: case["k"] / 1000))) as workspace:
        (problem,) = workspace.problems.all
        assert problem.title == "gemm: error grows with k"
        assert problem.facts[0] == "The error grows with k: from 0.064 at k = 64 to 4.1 at k = 4096."
    with loaded(written(tmp_path, pytest_log([bug], lambda _: chance.uniform(0.1, 9)), "noise.log")) as workspace:
        assert "with" not in workspace.problems.all[0].title


def test_a_problem_keeps_its_id_when_its_cases_and_its_neighbours_change(tmp_path):
    ids = []
    for night in range(3):
        chance = random.Random(night)
        bugs = [plant(operator, KINDS[at + night], chance) for at, operator in enumerate(OPERATORS[: night + 1])]
        with loaded(written(tmp_path, pytest_log(bugs, lambda _, n=night: 10**n), f"{night}.log")) as workspace:
            ids += [problem.id for problem in workspace.problems.all if problem.subject == "softmax"]
    assert ids == ids[:1] * 3


def test_a_flattened_log_has_the_same_problems(tmp_path):
    log = written(tmp_path, pytest_log([plant("gelu", "two", random.Random(0))]))
    (tmp_path / "flat.log").write_bytes(flatten(log.read_bytes()))
    with loaded(log) as plain, loaded(tmp_path / "flat.log") as flat:
        assert everything(flat)["problems"] == everything(plain)["problems"]


@pytest.mark.parametrize("most_held", [400, cases.MOST_HELD])
def test_a_sample_keeps_the_rule_says_so_and_invents_none(tmp_path, monkeypatch, most_held):
    monkeypatch.setattr(cases, "MOST_HELD", most_held)
    monkeypatch.setattr(cases, "MOST_FAILURES", 200)
    monkeypatch.setattr(cases, "MOST_PASSES", 100)
    grid, chance = [{"n": n} for n in range(1, 1000)], random.Random(0)
    tail = Bug("gelu", grid, [case["n"] % 4 > 0 for case in grid], {"n"})
    race = Bug("queue", grid, [chance.random() < 0.5 for _ in grid], None)
    with loaded(written(tmp_path, gtest_log([tail, race]))) as workspace:
        first, second = workspace.problems.all
    assert (first.rule.text, first.count, second.rule, second.count) == ("n % 4 ≠ 0", 750, None, sum(race.failing))
    assert first.rule.matching < 200
    assert "sample" in first.facts[-1]


def test_the_passes_at_hand_stay_few_and_a_small_function_keeps_all_of_its_own(monkeypatch):
    monkeypatch.setattr(cases, "MOST_HELD", 1000)
    sample, few = cases._Sample(["a.py::test_many", "a.py::test_few"]), {f"a.py::test_few[{n}]" for n in range(20)}
    sample.add(few)
    for start in range(0, 20_000, 500):
        sample.add(f"a.py::test_many[{n}]" for n in range(start, start + 500))
        assert 200 < sum(map(len, sample.names.values())) <= 1000
    assert sample.names["a.py::test_few"] == few


@pytest.mark.parametrize(
    ("fails", "text"),
    [
        (lambda n: n > 1234, "n > 1234"),
        (lambda n: 1001 < n <= 2003, "n > 1001 and n ≤ 2003"),
        (lambda n: n > 1234 and n % 2, "n > 1234 and n % 2 ≠ 0"),
    ],
)
def test_a_threshold_is_exact_among_thousands_of_values(fails, text):
    rule = find_rule([Case(str(n), "f", {"n": n}, bool(fails(n))) for n in range(3000)]).rule
    assert (rule.text, rule.exact) == (text, True)


@pytest.mark.parametrize(
    ("tests", "fact"), [(30, "In 30 tests, such as"), (problems.MOST_STRANDS + 50, "In at least 600 tests, such as")]
)
def test_the_tests_of_a_problem_are_counted_or_said_to_be_more(tests, fact, tmp_path):
    log = gtest_run([Result(f"SoftmaxTest.Test_{n}", "failed", "a.cc:3: Failure\nFailed") for n in range(tests)]).text
    with loaded(written(tmp_path, log)) as workspace:
        (problem,) = workspace.problems.all
    assert problem.distinct == tests
    assert [each for each in problem.facts if each.startswith(fact)]


def test_problems_past_the_limit_keep_their_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(problems, "_SIZES", problems._SIZES.replace(str(problems.MOST_STRANDS), "2"))
    bugs = [plant(operator, "threshold", random.Random(operator)) for operator in OPERATORS]
    with loaded(written(tmp_path, gtest_log(bugs))) as workspace:
        found = list(workspace.problems.all)
        assert {each.subject: each.count for each in found} == {bug.operator: sum(bug.failing) for bug in bugs}
        assert [bool(each.rule) for each in found] == [True] * 2 + [False] * 5
        assert len(workspace.problems.cases(found[-1])) == len(
            next(bug for bug in bugs if bug.operator == found[-1].subject).cases
        )


def test_rules_fill_in_as_a_followed_log_grows(tmp_path):
    text = gtest_log([plant(operator, "tail", random.Random(operator)) for operator in OPERATORS[:2]])
    cut = text.index("[ RUN      ] All/Gather")
    log = written(tmp_path, text[:cut])
    with loaded(log, follow=True) as workspace:
        assert [(each.subject, each.rule.parameters) for each in workspace.problems.all] == [("softmax", ("cols",))]
        with log.open("a") as file:
            file.write(text[cut:])
        workspace.refresh()
        assert sorted(each.subject for each in workspace.problems.all if each.rule) == ["gather", "softmax"]


def test_counts_stay_right_while_rules_wait_for_their_turn(tmp_path, monkeypatch):
    bugs = [plant(operator, "tail", random.Random(operator)) for operator in OPERATORS[:2]]
    text = gtest_log(bugs)
    log = written(tmp_path, text[: (cut := text.index("[ RUN      ] All/Gather"))])
    with loaded(log, follow=True) as workspace:
        workspace.indexer.problems.polled = True
        with log.open("a") as file:
            file.write(text[cut:])
        for rest, has_rule in ((1e9, False), (0, True)):
            monkeypatch.setattr(problem_upkeep, "REST", rest)
            workspace.refresh()
            (found,) = (each for each in workspace.problems.all if each.subject == "gather")
            assert (found.count, bool(found.rule)) == (sum(bugs[1].failing), has_rule)


@pytest.mark.parametrize(
    ("values", "fails", "wanted"),
    [
        (["None", 1, 4, 16, 64], lambda x, n: x != "None" and n > x, "n > x"),
        ([0.0, 0.5, 1.0, 2.0, -1.0], lambda x, n: x not in (0, 1), "x ≠ 0.0 and x ≠ 1.0"),
    ],
)
def test_none_zero_and_one_are_special_values(values, fails, wanted):
    assert find_rule(as_cases(on_grid("op", fails, x=values, n=[1, 3, 8, 17, 48, 100]))).rule.text == wanted


def test_ids_that_hide_the_values_of_passes_are_owned_up_to(tmp_path):
    bug = on_grid("transpose", lambda shape, n: shape[-1] in "1458", shape=[f"shape{at}" for at in range(9)], n=[1, 2])
    log = re.sub(r"shape = 'shape(\d)'", r"shape = (\1, 70)", pytest_log([bug]))
    with loaded(written(tmp_path, log)) as workspace:
        (problem,) = workspace.problems.all
    assert problem.facts == ("The log does not give the values of shape in the 10 cases that passed.",)


def test_a_rule_says_how_many_failures_it_leaves_out(tmp_path):
    other = Bug("gelu_large", [{"seed": 1}], [True], None)
    with loaded(written(tmp_path, gtest_log([plant("gelu", "tail", random.Random(0)), other]))) as workspace:
        (problem,) = workspace.problems.all
    assert "The rule says nothing of 1 other failure, with other parameters." in problem.facts

"""Writes the logs of suites with bugs planted at random, in the forms that pytest and GoogleTest print."""

from itertools import product
from typing import NamedTuple

SIZES = [1, 3, 4, 7, 8, 13, 16, 24, 31, 32, 48, 64, 100, 128, 255, 256, 1000, 1024]
KINDS = ["equal", "threshold", "tail", "unequal", "remainder", "two", "three"]
DTYPES = ["float16", "bfloat16", "float32", "int8"]


class Bug(NamedTuple):
    operator: str
    cases: list[dict]
    failing: list[bool]
    parameters: set[str] | None
    """Those of its condition. None for a race."""


def plant(operator, kind, chance):
    grid = {
        "rows": sorted([*chance.sample(SIZES[:10], 3), 2, 48]),
        "cols": sorted({*chance.sample(SIZES, 5), 2, 16, 17, 512}),
        "dtype": chance.sample(DTYPES, 3),
    }
    limit, width, dtype = chance.choice(grid["cols"][1:-2]), chance.choice([4, 8, 16]), grid["dtype"][0]
    rate = chance.uniform(0.1, 0.7)
    parameters, fails = {
        "equal": ({"dtype"}, lambda case: case["dtype"] == dtype),
        "threshold": ({"cols"}, lambda case: case["cols"] > limit),
        "tail": ({"cols"}, lambda case: case["cols"] % width),
        "unequal": ({"rows", "cols"}, lambda case: case["rows"] != case["cols"]),
        "remainder": ({"rows", "cols"}, lambda case: case["cols"] % case["rows"]),
        "two": ({"cols", "dtype"}, lambda case: case["cols"] % width and case["dtype"] != dtype),
        "three": (set(grid), lambda case: case["rows"] > 2 and case["cols"] > limit and case["dtype"] == dtype),
        "race": (None, lambda _: chance.random() < rate),
    }[kind]
    cases = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    return Bug(operator, cases, [bool(fails(case)) for case in cases], parameters)


def pytest_log(bugs, error=lambda _: 0.5, wrong=lambda _: 6):
    verdicts, reports = [], []
    for bug in bugs:
        for case, fails in zip(bug.cases, bug.failing, strict=True):
            name = f"test_{bug.operator}[{'-'.join(map(str, case.values()))}]"
            verdicts.append(f"tests/test_ops.py::{name} {'FAILED' if fails else 'PASSED'} [ 50%]\n")
            reports += [_report(name, case, error(case), wrong(case))] * fails
    closing = f"{len(reports)} failed, {len(verdicts) - len(reports)} passed in 1.00s"
    start, failures, end = (f"{words:=^80}\n" for words in (" test session starts ", " FAILURES ", f" {closing} "))
    return "".join([start, "\n", *verdicts, "\n", failures, *reports, end])


def _report(name, case, error, wrong):
    return f"""{"_" * 10} {name} {"_" * 10}

{", ".join(f"{key} = {value!r}" for key, value in case.items())}

    def {name.partition("[")[0]}({", ".join(case)}):
>       assert_close(got, want)
E       AssertionError: Tensor-likes are not close!
E
E       Mismatched elements: {wrong} / 16 ({wrong / 16:.1%})
E       Greatest absolute difference: {error} at index (0,) (up to 1e-05 allowed)
E       Greatest relative difference: 0.25 at index (2,) (up to 1.3e-06 allowed)

tests/test_ops.py:10: AssertionError
"""


def gtest_log(bugs):
    lines = []
    for bug in bugs:
        for case, fails in zip(bug.cases, bug.failing, strict=True):
            name = f"All/{bug.operator.title()}Test.Matches/" + "_".join(f"{k}_{v}" for k, v in case.items())
            failure = "ops_test.cc:9: Failure\nValue of: Near(got, want)\n  Actual: false\nExpected: true\n[  FAILED  ]"
            lines.append(f"[ RUN      ] {name}\n{failure if fails else '[       OK ]'} {name} (1 ms)\n")
    tests = f"{len(lines)} tests from {len(bugs)} test suites"
    return f"[==========] Running {tests}.\n{''.join(lines)}[==========] {tests} ran. (9 ms total)\n"

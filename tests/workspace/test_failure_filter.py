"""What --match sees."""

import pytest

from tests.reading import loaded


def gtest(name, body):
    return f"[ RUN      ] A.{name}\n{body}\n[  FAILED  ] A.{name} (1 ms)\n"


def unequal(value):
    return f'a.cc:3: Failure\nExpected equality of these values:\n  Dump()\n    Which is: "{"x " * 300}{value}"\n  "y"'


FILECHECK = """<stdin>:1:1: error: CHECK: expected string not found in input
CHECK: call void @EigenMatMul
       ^
<stdin>:9:2: note: possible intended match here
 call void @ACLMatMul
 ^"""
TRACEBACK = """Traceback (most recent call last):
  File "t.py", line 4, in test_e
    run(fused_kernel, 3)
ValueError: bad"""
LOG = "[==========] Running 4 tests from 1 test suite.\n" + "".join(
    (
        gtest("one", "warming the zebra\n" + unequal("Größe")),
        gtest("two", unequal("other")),
        gtest("check", FILECHECK),
        gtest("call", TRACEBACK),
    )
)


@pytest.mark.parametrize(
    ("query", "tests"),
    [
        ("GRÖSSE", ["A.one"]),
        ("a.two other", ["A.two"]),
        ("a.one other", []),
        ("aclmatmul", ["A.check"]),
        ("fused_kernel valueerror", ["A.call"]),
        ("zebra", []),
        ("closest", []),
    ],
)
def test_words_are_found_in_the_compared_lines_and_not_in_other_output(tmp_path, query, tests):
    (log := tmp_path / "a.log").write_text(LOG, encoding="utf-8")
    with loaded(log) as workspace:
        assert [failure.test for failure in workspace.matching(query.split())] == tests

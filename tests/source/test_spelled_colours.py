"""Colour codes whose escape character was saved as printable text."""

import pytest

from explorer.source.clean import excerpt, window
from explorer.source.dialect import Dialect
from explorer.text import SOURCE_SPELLINGS, SPELLINGS
from tests.source.test_clean import Memory
from tests.tables.loading import results_of

every_spelling = pytest.mark.parametrize("escape", SPELLINGS + SOURCE_SPELLINGS)


def cleaned(text):
    data = text.encode()
    whole = excerpt(Memory(data), Dialect(), (0, len(data)))
    assert window(Memory(data), Dialect(), 0, len(data)).text.decode() == whole
    return whole


@every_spelling
@pytest.mark.parametrize(
    "line",
    [
        "//ring:queue_test   @[31m@[1mFAILED@[0m in 0.3s",
        "@[0;32m[ RUN      ] @[mRing.Wraps",
        "t.py::test_a['x'-2] @[31mFAILED@[0m@[31m [ 50%]@[0m",
        "@[1mit isn't@[0m what it's for",
    ],
)
def test_spelled_codes_go(escape, line):
    plain = line
    for code in "@[31m", "@[1m", "@[0m", "@[0;32m", "@[m":
        plain = plain.replace(code, "")
    assert cleaned(line.replace("@", escape)) == plain


def test_what_cat_v_makes_of_a_redrawn_line_goes():
    assert cleaned("a^M\n^M^[[1A^[[Kb^[(B^[[m\n") == "a\nb\n"


@pytest.mark.parametrize(
    "line",
    [
        r"E   assert 'a \x1b[31mred\x1b[0m' == 'a red'",
        r'    print("\033[1mbold")',
        r"t.py::test_strip[\x1b[31m-red] PASSED",
        r"grep '^[[:alpha:]]' and ^[[A-Z] in C:\e[1]",
    ],
)
def test_codes_that_a_test_is_about_stay(line):
    assert cleaned(line) == line


@every_spelling
def test_a_result_list_loses_them_too(escape):
    rows = results_of(f"a.a,Pass\na.b,Pass\na.c,{escape}[31mFail{escape}[0m\n")
    assert [row.status for row in rows] == ["passed", "passed", "failed"]

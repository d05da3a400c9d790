import pytest

from explorer.analysis import word_diff
from explorer.analysis.contrast import contrast
from explorer.analysis.digits import differing_digits, format_bound, format_number, format_times
from explorer.analysis.word_diff import aligned_lines, differing_words
from tests.analysis.mismatch_records import full, sparse


def marked(text, marks):
    return [text[start:end] for start, end in marks]


@pytest.mark.parametrize(
    ("text", "other", "expected"),
    [
        ("1.23456", "1.23999", ["456"]),
        ("1.5", "1.53", []),
        ("1.503", "1.5", ["3"]),
        ("1", "1.", []),
        ("19.5", "1.95", ["19.5"]),
        ("-1.5", "1.5", ["-1.5"]),
        ("1.25e-05", "1.26e-05", ["5"]),
        ("1.25e-05", "1.25e-06", ["1.25e-05"]),
        ("1.+2.5j", "1.+2.7j", ["5"]),
        ("nan", "1.", ["nan"]),
    ],
)
def test_differing_digits(text, other, expected):
    assert marked(text, differing_digits(text, other)) == expected


def test_numbers_are_brief_and_bounds_round_outwards():
    assert [format_number(value) for value in (1e-4, 9.764926000000003, 2**63, 0.0, 1.5e9)] == [
        "1e-4",
        "9.76493",
        "9223372036854775808",
        "0",
        "1.5e9",
    ]
    assert [format_times(value) for value in (1.034, 1867.3, float("inf"))] == ["1.03", "1,867", "inf"]
    assert [format_bound(0.19036, up=True), format_bound(0.19096, up=False)] == ["0.191", "0.19"]
    assert format_bound(0.1 + 0.2, up=True) == "0.301"


def test_differing_words():
    left, right = "call @runtime_EigenMatMulF32(a, b)", "call @runtime_ACLMatMulF32(a, b)"
    ours, theirs = differing_words(left, right)
    assert (marked(left, ours), marked(right, theirs)) == (["EigenMatMulF32"], ["ACLMatMulF32"])
    assert any(differing_words("a b", "a  b"))


def test_times_and_addresses_are_not_differences_but_numbers_are():
    left = "2023-01-25 03:20:28.049232 <Op at 0x7f3a12345678> in /tmp/tmpab12cd34/x gave 0.51 0x3f800000"
    right = "2023-01-25 03:21:02.100000 <Op at 0x7f9900000010> in /tmp/tmpzz99yy88/x gave 0.52 0x3f800001"
    assert marked(left, differing_words(left, right, steady=True)[0]) == ["0.51 0x3f800000"]


def test_lines_stay_level_around_an_insertion():
    pairs = [(pair.left, pair.right, pair.differ) for pair in aligned_lines("a\nc", "a\nb\nc")]
    assert pairs == [("a", "a", False), ("", "b", True), ("c", "c", False)]


def test_long_texts_are_compared_in_place(monkeypatch):
    monkeypatch.setattr(word_diff, "MAX_ALIGNED", 3)
    left = "a,X,c,d,Y,f"
    assert marked(left, differing_words(left, "a,b,c,d,e,f")[0]) == ["X", "Y"]


def test_contrast_says_which_side_changed():
    found = contrast(full((3,), [1, 5, "3."], [1, 2, 3]), full((3,), [1, 6, "3.0"], [1, 2, 3]))
    assert (found.compared, found.differing, found.lhs_differing, found.rhs_differing) == (3, 1, 1, 0)
    assert found.listed[0][0] == (1,)


def test_an_unlisted_element_passed_only_if_the_list_is_complete():
    both, one = [((0,), "1", "2"), ((4,), "1", "2")], [((0,), "1", "2")]
    assert contrast(sparse(both), sparse(one)).differing == 1
    found = contrast(sparse(both), sparse(one, complete=False))
    assert (found.differing, found.unmatched) == (0, 1)

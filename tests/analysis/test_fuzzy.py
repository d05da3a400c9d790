import random
import re

import pytest

from explorer.analysis import fuzzy, name_block
from explorer.analysis.fuzzy import Names
from tests.support import reference

SOME = [
    "ConvTest.testDepthwiseConv2DInputGrad",
    "ConvTest.testDepthwiseConv2DFilterGradCompare",
    "ConvTest.testDepthwiseConv2DFormatNCHW",
    "ConvTest.testDrawBoxes",
    "//ops:approx_topk_test",
    "ApproxTest.test_approx_max_k",
    "Add.Op/input_size_2_stride_1",
    "Add.Op/input_size_1_stride_21",
    "Add.Op/input_size_1_stride_2",
    "tests/größe.py::test_übergröße[日本語]",
]


def names(listed):
    made = Names()
    made.add(listed)
    return made


def marked(match):
    return "".join(match.name[at] for at in match.positions)


@pytest.mark.parametrize(
    ("query", "number", "letters"),
    [
        ("depthwsie filtergrad", 1, "DepthwiseFilterGrad"),
        ("dw conv nchw", 2, "DwConvNCHW"),
        ("aprox max k", 5, "approxmaxk"),
        ("fgc", 1, "FGC"),
        ("approxmax", 5, "approxmax"),
        ("wise input", 0, "wiseInput"),
        ("stride_2", 8, "stride_2"),
        ("21", 7, "21"),
        ("conv2d draw", None, ""),
        ("ÜBERGRÖ", 9, "übergrö"),
        ("本語", 9, "本語"),
        ("::", 9, "::"),
        ("zzzz", None, ""),
        ("  ", None, ""),
    ],
)
def test_the_best_match_and_its_letters(query, number, letters):
    found = names(SOME).search(query)
    assert [(match.number, marked(match)) for match in found[:1]] == ([] if number is None else [(number, letters)])


def test_an_exact_name_then_an_exact_last_component_win_from_the_very_end():
    crowd = [f"Suite.sort/{n}" for n in range(5000)]
    found = names([*crowd, "Other.Sort", "sort"]).search("sort", 3)
    assert [match.number for match in found] == [5001, 5000, 0]


def test_a_better_match_is_not_lost_behind_a_full_page():
    found = names([*(f"Suite.Convolve{n}" for n in range(9000)), "Suite.FastConvGrad"]).search("conv", 5)
    assert [match.number for match in found] == [9000, 0, 1, 2, 3]


def test_a_page_is_the_head_of_the_whole_ranking_at_any_block_size(monkeypatch):
    rng = random.Random(1)
    parts = ["Conv", "Convolve", "Depthwise", "Grad", "_grad", "2D", "_12", "_1", ".", "/", "Sort", "Resort"]
    listed = ["".join(rng.choices(parts, k=6)) for _ in range(1500)]
    whole = names(listed)
    assert whole.search("conv")
    monkeypatch.setattr(fuzzy, "BLOCK", 37)
    small = names(listed)
    for query in ("conv", "sort grad", "dw 12", "conv2d", "grad_1", "convlove", "1", "Sort.Grad", "cg"):
        ranking = whole.search(query, len(listed))
        assert len(ranking) > 10
        assert small.search(query, 10) == ranking[:10]


def test_a_pass_over_a_block_finds_what_looking_at_each_name_does(monkeypatch):
    rng = random.Random(2)
    parts = ["size_", "Größe", "1", "11", "12", "_1", "1_1", "x", "/", "-", "7", "İ", "\udc80"]
    listed = names(["".join(rng.choices(parts, k=rng.randrange(7))) for _ in range(3000)])
    for query in ("1", "11", "712", "1_1", "size_1", "size_12 7", "größe11", "x-1", "1/1", "\udc801", "1x1"):
        rankings = []
        for few in (0, 16, fuzzy.BLOCK):
            monkeypatch.setattr(name_block, "FEW", few)
            rankings.append(listed.search(query, len(listed)))
        assert rankings[0]
        assert rankings[0] == rankings[1] == rankings[2]


def test_names_added_after_a_search_are_found():
    made = names(["alpha"])
    assert made.search("beta") == []
    made.add(["beta\ngamma", "nul\0beta", ""])
    assert [(match.number, match.name) for match in made.search("beta")] == [(1, "beta\ngamma"), (2, "nul\ufffdbeta")]
    assert len(made) == 4


def test_a_cancelled_search_gives_nothing_and_spoils_no_later_one():
    made = names(SOME)
    assert made.search("conv", 10, lambda: True) == []
    assert len(made.search("conv", 10)) == 4


def test_any_text_is_a_query_and_a_name():
    rng = random.Random(2)
    texts = ["".join(rng.choices("aAbİßǅ²٣_1 .[]\\^-(*\n\udc80", k=rng.randint(1, 9))) for _ in range(300)]
    made = names(texts)
    for text in filter(lambda text: text == text.strip() and "\n" not in text, texts):
        found = made.search(text, 5)
        assert found[0].name.lower() == text.lower()
        assert all(0 <= at < len(match.name) for match in found for at in match.positions)


@pytest.mark.parametrize(
    ("query", "part"),
    [("depthwsie filtergrad", "FilterGrad"), ("dw conv nchw", "NCHW"), ("aprox max k", "approx_max_k")],
)
def test_real_names(query, part):
    text = reference("002").read_text()
    listed = dict.fromkeys(re.findall(r"(?<=\[ RUN \] )\S+", text) + re.findall(r"//tensorflow\S*:\w+", text))
    assert any(part in match.name for match in names(listed).search(query, 3))


def test_names_that_hold_a_word_as_typed_come_before_every_looser_fit():
    loose = [f"Conv.activation_layout_{n}" for n in range(3000)] + ["Pool.a_cl", "Pool.ac2l"]
    exact = ["Gemm.acl", "runtime_ACLConv2D", "Solver.activation_layout_oracle"]
    found = names(loose + exact).search("ACL", 5)
    assert [(match.name, marked(match).lower()) for match in found[:3]] == [(name, "acl") for name in exact]
    assert found[2].positions == (27, 28, 29)
    assert len(found) == 5

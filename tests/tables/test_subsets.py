"""What is said of some of a table's rows, and of a file that ends early."""

import json

import pytest

from explorer.cli.main import run
from explorer.errors import ExploreError
from tests.tables.loading import table_of, values

RUNS = [{"model": "a", "seconds": 1.5}, {"model": "a", "seconds": 2.5}, {"model": "b", "seconds": 90}]
LINES = "".join(json.dumps(row) + "\n" for row in RUNS)


@pytest.fixture
def table(tmp_path, capsys):
    def table(content, *options):
        (tmp_path / "data").write_text(content)
        assert run(["table", str(tmp_path / "data"), *options]) == 0
        return capsys.readouterr().out.splitlines()

    return table


@pytest.mark.parametrize("options", [(), ("--by", "status")])
def test_a_filtered_result_list_counts_the_rows_that_match(table, options):
    results = "a_1,Pass\na_2,Fail\nb_1,Pass\nb_2,Skip\nb_3,Fail\n"
    assert "; failed=1; passed=1" in (heading := table(results, "--match", "a_", *options)[0])
    assert "skipped" not in heading


def test_quantities_in_json_are_summed_and_averaged(table):
    assert [json.loads(line) for line in table(LINES, "--by", "model", "--json")] == [
        {"model": "a", "count": 2, "seconds_sum": 4, "seconds_mean": 2},
        {"model": "b", "count": 1, "seconds_sum": 90, "seconds_mean": 90},
    ]


@pytest.mark.parametrize(
    ("query", "count"), [("seconds > 2", 2), ("seconds >2 model = a", 1), ('"seconds > 2"', 0), ("other > 2", 0)]
)
def test_a_comparison_may_have_spaces(table, query, count):
    assert len(table(LINES, "--match", query, "--json")) == count


def test_json_lines_that_end_inside_a_line_keep_the_others():
    cut = table_of(LINES + '{"model": "c", "sec')
    assert (values(cut, "model"), cut.notes) == (["a", "a", "b"], ['(the last line is cut) {"model": "c", "sec'])
    with pytest.raises(ExploreError, match="byte offset"):
        table_of(LINES + '{"model": oops}\n' + LINES)


SHAPES = [
    [96, 11, 11, 3],
    [196, 11, 11, 3],
    [96, 11, 11, 32],
    [1, 96, 11, 11, 3],
    "f32[96,11,11,3]",
    "96x11x11x3",
    [96],
]


@pytest.mark.parametrize(
    ("query", "kept"),
    [
        *((query, [0, 4, 5]) for query in ("[96,11,11,3]", "(96, 11, 11, 3)", "{96,11,11,3,}", "[96 11 11 3]")),
        ("96x11x11x3", [0, 3, 4, 5]),
        ("[96,11", [0, 2, 4, 5]),
        ("(96,)", [6]),
        ("shape=[96, 11, 11, 3]", [0, 5]),
        ("shape != 96×11×11×3", [1, 2, 3, 4, 6]),
    ],
)
def test_a_shape_is_found_in_any_spelling(table, query, kept):
    content = "".join(json.dumps({"row": row, "shape": shape}) + "\n" for row, shape in enumerate(SHAPES))
    assert [json.loads(line)["row"] for line in table(content, "--match", query, "--json")] == kept

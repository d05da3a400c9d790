import csv
import json

from explorer.export.tables import render_table
from explorer.model.marks import is_own_export
from tests.tables.loading import sample, table_of

HOSTILE = table_of(
    json.dumps(
        [
            {"=key": "=1+1", "n": -2.5, "text": "a|b <img> *c*\n\x1b[2J"},
            {"=key": " @cmd", "n": float("-inf"), "text": [float("nan"), 2**70]},
        ]
    )
)


def rendered(table, format):
    return "".join(render_table(table, range(len(table)), format, "data.json"))


def test_csv_has_no_formula_and_keeps_negative_numbers():
    rows = list(csv.reader(rendered(HOSTILE, "csv").splitlines(keepends=True)))
    assert [row[:2] for row in rows] == [["'=key", "n"], ["'=1+1", "-2.5"], ["' @cmd", "'-inf"]]


def test_json_spells_out_non_finite_numbers_and_keeps_integers_exact():
    assert json.loads(rendered(HOSTILE, "json").splitlines()[1]) == {
        "=key": " @cmd",
        "n": "-inf",
        "text": ["nan", 2**70],
    }


def test_markdown_keeps_text_as_text():
    assert r"| =1+1 | -2.5 | a\|b \<img\> \*c\* |" in rendered(HOSTILE, "md")


def test_no_format_passes_on_an_escape_sequence():
    assert [format for format in ("csv", "json", "md", "text") if "\x1b" in rendered(HOSTILE, format)] == []


def test_exported_results_are_not_read_as_more_tests():
    assert all(is_own_export(rendered(sample("npu-results.csv"), format).encode()) for format in ("md", "csv"))

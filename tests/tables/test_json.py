import json
import math

import pytest

from explorer.errors import ExploreError
from explorer.tables.datafile import DataFile
from explorer.tables.documents import MAX_JSON_BYTES
from explorer.tables.load import load_table
from tests.tables.loading import sample, table_of, values


def test_compound_keys_split_into_columns():
    table = sample("kernel-shapes.txt")
    assert [column.values[1] for column in table.columns] == [
        "tinynet_v1+conv2d_f32_0",
        "tinynet_v1",
        "conv2d_f32",
        0,
        [32, 3, 3, 16],
    ]
    assert [column.name for column in table.groupings][:2] == ["model", "kernel"]
    assert table.notes == ["Kernel shapes by model"]


def test_parts_that_do_not_say_what_they_are_get_numbers():
    table = table_of('{"oslo|2023": 1, "oslo|2024": 2, "rome|2023": 3}')
    assert (values(table, "key_1"), values(table, "key_2")) == (["oslo", "oslo", "rome"], [2023, 2024, 2023])


def test_json_lines_with_nan_and_infinity():
    *_, infinite, undefined = values(sample("metrics.jsonl"), "loss")
    assert infinite == math.inf and math.isnan(undefined)


def test_nested_fields_become_columns():
    table = table_of('[{"id": 1, "gpu": {"mem": 2}}, {"id": 2, "note": "x"}]')
    assert {column.name: column.values for column in table.columns} == {
        "id": [1, 2],
        "gpu.mem": [2, None],
        "note": [None, "x"],
    }


def test_unlike_items_make_a_tree():
    table = table_of('{"a": 1, "b": {"c.d": [1, 2], "e": [{"f": null}], "g": {}}}')
    assert table.kind == "tree"
    assert dict(zip(values(table, "name"), values(table, "value"), strict=True)) == {
        "a": 1,
        'b["c.d"]': [1, 2],
        "b.e[0].f": None,
        "b.g": {},
    }


def test_a_repeated_key_loses_nothing():
    assert values(table_of('{"a": 1, "a": 2}'), "value") == [1, 2]


@pytest.mark.parametrize(
    ("data", "offset"),
    [('{"é": 1, "b": oops}'.encode(), 15), ('{"é": 1, "b": oops}'.encode("utf-16"), 30), (b'Title\n{"a": [1, 2', 17)],
)
def test_broken_json_names_its_byte_offset(data, offset):
    with pytest.raises(ExploreError, match=f"broken JSON at byte offset {offset} "):
        table_of(data)


def test_a_broken_line_among_json_lines_is_named():
    with pytest.raises(ExploreError, match=r"\(line 3\)"):
        table_of('{"a": 1}\n{"a": 2}\n{"a": }\n{"a": 4}\n')


@pytest.mark.parametrize("depth", [300, 100_000])
def test_deep_nesting_is_refused(depth):
    with pytest.raises(ExploreError, match="nested more than 200"):
        table_of("[" * depth + "]" * depth)


def test_a_file_over_the_limit_is_refused_unread():
    with pytest.raises(ExploreError, match=r"the limit is 128\.0 MB"):
        load_table("json", DataFile(None, MAX_JSON_BYTES + 1, "utf-8"))


def test_a_title_and_a_footer_are_kept():
    assert table_of(f"Run 4\n{json.dumps(list(range(50)))}\nExported today\n").notes == ["Run 4", "Exported today"]

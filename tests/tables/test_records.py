import pytest

from explorer.errors import ExploreError
from tests.tables.loading import sample, table_of, values

NODE = 'name: "a/{0}"\nop: "Add"\ninput: "x"\nattr {{\n  key: "N"\n  value {{\n    i: {0}\n  }}\n}}\n'


def test_repeated_fields_are_lists_and_attrs_are_columns():
    table = sample("graph-rewrites.txt")
    assert values(table, "input")[0] == ["encoder/block_0/left/Pad", "encoder/block_0/left/weights"]
    assert (values(table, "strides")[0], values(table, "padding")[:2]) == ([1, 2, 2, 1], ["VALID", "SAME"])
    assert dict(table.constants()) == {
        "message": "Fusing bias into node",
        "op": "Conv2D",
        "device": "/device:CPU:0",
        "T": "DT_FLOAT",
    }
    assert table.notes == ["Restored 12 variables", "segmented street.png into 9 regions"]


@pytest.mark.parametrize("flattened", [False, True])
def test_logger_prefixes_do_not_make_messages_differ(flattened):
    text = (
        "".join(f"2024-05-01 10:00:0{n}.5: I remapper.cc:12] Rewriting {NODE.format(n)}\n" for n in range(3)) + "done"
    )
    table = table_of(" ".join(text.split()) if flattened else text)
    assert (values(table, "N"), set(values(table, "message")), table.notes) == ([0, 1, 2], {"Rewriting"}, ["done"])
    assert list(table.source(1)) == [
        "2024-05-01 10:00:01.5: I remapper.cc:12] Rewriting",
        'name: "a/1"',
        'op: "Add"',
        'input: "x"',
        "attr {",
        '  key: "N"',
        "  value { i: 1 }",
        "}",
    ]


@pytest.mark.parametrize("wrap", ["{}", "node {{\n{}}}\n"])
def test_records_with_no_message_between_them(wrap):
    table = table_of("".join(wrap.format(NODE.format(n)) for n in range(3)))
    assert (values(table, "name"), table.notes) == (["a/0", "a/1", "a/2"], [])


def test_other_fields_escapes_and_shapes():
    shape = 'attr { key: "shape" value { shape { dim { size: -1 } dim { size: 3 } } } }'
    table = table_of(f'Saw id: 1 label: "caf\\303\\251 \\"x\\"" {shape} Saw id: 2 label: "b" ok: true')
    assert values(table, "label") == ['café "x"', "b"]
    assert (values(table, "shape"), values(table, "ok")) == ([[-1, 3], None], [None, True])


def test_a_cut_record_keeps_its_text():
    table = table_of("".join(f"Got {NODE.format(n)}" for n in range(3))[:-12])
    assert (values(table, "N"), table.notes[0]) == ([0, 1, None], "attr {")


def test_deep_nesting_is_refused():
    with pytest.raises(ExploreError, match="nested more than 64"):
        table_of('name: "a" ' + "b { " * 5000)


@pytest.mark.parametrize(
    "node",
    [
        'node {\n  name: "NAME"  # its own }\n  # op: "Gone"\n  op: "Relu"\n  input: "a"\n  input: "b#c"\n}\n',
        '# node { name: "old" op: "Gone" }\nnode {\n  name: "NAME"\n  op: "Relu"\n  input: [\n    "a",  # first\n'
        '    "b#c"\n  ]\n}\n',
        "node {\n  name: 'NAME'\n  op: 'Relu'\n  input: ['a', 'b#c']\n}\n",
        'node { name: "NAME", op : "Re" \'lu\'; input: ["a", "b#c"] control: [] }\n',
        "name: 'NAME'\n# a comment\nop: 'Relu'\ninput: [\n  'a',\n  'b#c'\n]\n",
    ],
)
def test_comments_lists_and_single_quotes_are_in_the_text_format(node):
    table = table_of(node.replace("NAME", "x") + node.replace("NAME", "y"))
    assert [values(table, name) for name in ("name", "op", "input")] == [["x", "y"], ["Relu"] * 2, [["a", "b#c"]] * 2]


def test_a_list_holds_names_or_messages_and_a_message_may_be_in_angle_brackets():
    table = table_of('node { name: "a" layouts: [nhwc, nchw] dim: [{ size: 1 }, < size: 2 >] pad < top: 3 > }\n' * 2)
    assert [values(table, name)[0] for name in ("layouts", "dim", "pad")] == [
        ["nhwc", "nchw"],
        [{"size": 1}, {"size": 2}],
        {"top": 3},
    ]


@pytest.mark.parametrize("line_end", ["\r", "\x1b[0m\n\x1b[32m"])
def test_comments_end_with_any_line_and_colours_go(line_end):
    table = table_of(('node {\n  name: "a"  # its own\n  op: "Relu"\n}\n' * 2).replace("\n", line_end))
    assert (values(table, "name"), values(table, "op")) == (["a", "a"], ["Relu", "Relu"])

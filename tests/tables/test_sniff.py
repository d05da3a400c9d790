import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer.errors import ExploreError
from explorer.runners.registry import signs
from explorer.source.dialect import Dialect, sniff
from tests.support import CASES
from tests.tables.loading import DATA, kind_of, table_of

KINDS = {
    "npu-results.csv": "results",
    "layer-profile.json": "profile",
    "graph-rewrites.txt": "records",
    "kernel-shapes.txt": "json",
    "metrics.jsonl": "json",
    "run-config.json": "json",
}
FORMS = {
    "as written": str.encode,
    "flattened": lambda text: " ".join(text.split()).encode(),
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", KINDS)
def test_a_sample_keeps_its_kind_and_first_column_in_any_form(name, form):
    text = (DATA / name).read_text()
    data = FORMS[form](text)
    assert kind_of(data) == KINDS[name]
    assert table_of(data).columns[0].values == table_of(text).columns[0].values


def test_no_test_log_is_claimed():
    logs = [path.read_bytes() for path in CASES.glob("*/*/log/**/*") if path.is_file()]
    plain = [data for data in logs if not data.startswith(b"{") or sniff(data[: 64 << 10], signs()) == Dialect()]
    assert len(plain) > 40
    assert [data[:60] for data in plain for form in (data, b" ".join(data.split())) if kind_of(form)] == []


@pytest.mark.parametrize(
    "text",
    [
        '{"seed": 1}\n[==========] Running 1 test\n[ RUN      ] A.b\n',
        'Config: {"seed": 1}\nstep 1\nstep 2\nstep 3 went wrong\n',
        "[1,234 / 2,000] Compiling a.cc\n[1,235 / 2,000] Compiling b.cc\n",
        "[0] starting\n[1] starting\n",
        "tests/a.py::test_a PASSED tests/a.py::test_b FAILED tests/a.py::test_c PASSED",
        "12:00:01,INFO,started\n12:00:02,ERROR,lost the device\n12:00:03,ERROR,lost it again\n",
        "Compiling, pass 1\nLinking, pass 2\n",
        "city,people\nOslo,700000\n",
        "",
    ],
)
def test_text_that_only_resembles_data_is_not_claimed(text):
    assert kind_of(text) is None


def test_a_profile_longer_than_the_head_is_recognised():
    layers = {f"/b{number}/Conv": {"mean": number} for number in range(5000)}
    assert kind_of(json.dumps({"layer_times": layers})) == "profile"


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(sorted(KINDS)), st.integers(0, 3000), st.integers(0, 40), st.binary(max_size=8))
def test_a_damaged_file_gives_a_table_or_a_message(name, at, lost, junk):
    data = (DATA / name).read_bytes()
    data = data[:at] + junk + data[at + lost :]
    if kind_of(data):
        try:
            table = table_of(data)
        except ExploreError as error:
            assert "\n" not in str(error)
        else:
            assert {len(column.values) for column in table.columns} == {len(table)}

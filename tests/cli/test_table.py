import json
import subprocess
import sys
from collections import Counter

import pytest

from tests.support import SAMPLES, reference
from tests.tables.loading import DATA


def explore(*arguments):
    command = [sys.executable, "-c", "import sys; from explorer.cli.main import main; sys.exit(main())"]
    return subprocess.run([*command, *map(str, arguments)], capture_output=True, text=True, stdin=subprocess.DEVNULL)


def rows(*arguments):
    done = explore(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_text_has_the_facts_above_the_rows():
    lines = explore("table", DATA / "layer-profile.json").stdout.splitlines()
    assert lines[0] == "23 layers; count=200"
    assert lines[5].split()[:3] == ["1.00998", "34.3%", "34.3%"]


def test_match_by_and_sort():
    found = rows("table", DATA / "npu-results.csv", "--match", "conv", "--by", "stride", "--sort", "failed")
    assert [(row["stride"], row["count"], row["failed"]) for row in found] == [(2, 6, 3), (1, 6, 0)]


def test_csv():
    assert explore("table", DATA / "metrics.jsonl", "--csv", "--sort", "step", "--reverse").stdout.startswith(
        "step,phase,loss\n600,train,nan\n"
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((DATA / "metrics.jsonl", "--by", "lost"), "no column is named 'lost'; choose from step, phase, loss"),
        ((SAMPLES / "ci-pytest.log",), "not a result list"),
        ((DATA,), "holds 6 data files"),
    ],
)
def test_a_wrong_call_gets_one_line(arguments, cause):
    done = explore("table", *arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_diff_of_two_profiles(tmp_path):
    old, new = DATA / "layer-profile.json", tmp_path / "new.json"
    new.write_text(old.read_text().replace('"averageMs": 1.00998', '"averageMs": 2.01996'))
    changes = rows("diff", old, new)
    assert (changes[0]["name"], changes[0]["ratio"]) == ("/head/Gemm", 2)
    assert Counter(row["change"] for row in changes) == {"changed": 1, "same": 22}


def test_the_reference_list_has_its_parameters():
    assert Counter(row["stride"] for row in rows("table", reference("000"))) == {2: 242, 1: 231}


def test_a_list_with_no_known_status_names_the_first_one(tmp_path):
    path = tmp_path / "list.csv"
    path.write_text("name,status\na.one,Bestanden\na.two,Fehler\n")
    assert "line 2: 'Bestanden' is not a status" in explore("table", path).stderr


def test_an_ambiguous_list_names_its_line(tmp_path):
    path = tmp_path / "list.csv"
    path.write_text("a.one,Fail\na.two,Fail\na.one,Pass\n")
    done = explore("table", path)
    assert done.returncode == 2
    assert "line 3: 'a.one' is listed twice" in done.stderr

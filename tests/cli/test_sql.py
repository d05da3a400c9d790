"""`explore sql` and the SQLite export."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from explorer.cli.main import run
from explorer.export.sqlite import TABLES, columns_of
from tests.support import SAMPLES

LOG = str(SAMPLES / "nightly-bazel.log")


@pytest.fixture
def rows(capsys):
    def rows(*arguments):
        assert run([*arguments, "--json"]) == 0
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return rows


def test_each_table_holds_the_scalar_fields_of_its_json(rows, tmp_path):
    (summary,), failures = rows("summary", LOG), rows("failures", LOG)
    records = {
        "tests": rows("list", LOG),
        "failures": failures,
        "mismatches": [{"failure": failure["id"], **each} for failure in failures for each in failure["mismatches"]],
        "targets": summary["targets"],
        "files": summary["files"],
    }
    assert run(["export", LOG, "--all", "-o", str(tmp_path / "run.sqlite")]) == 0
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as exported:
        assert exported.execute("PRAGMA user_version").fetchall() == [(1,)]
        for table in TABLES:
            scalar = {
                key
                for record in records[table]
                for key, value in record.items()
                if isinstance(value, str | int | float)
            }
            assert scalar <= set(columns_of(table))
            wanted = [{column: record[column] for column in columns_of(table)} for record in records[table]]
            assert rows("sql", f"SELECT * FROM {table}", LOG) == wanted != []
            assert exported.execute(f"SELECT * FROM {table}").fetchall() == [tuple(row.values()) for row in wanted]


def test_an_export_of_some_failures_is_not_read_as_a_log(rows, tmp_path):
    (tmp_path / "build.log").write_bytes((SAMPLES / "nightly-bazel.log").read_bytes())
    (before,) = rows("summary", str(tmp_path))
    for _ in range(2):
        assert run(["export", str(tmp_path), "--group", before["groups"][0]["id"], "-o", f"{tmp_path}/r.sqlite"]) == 0
    (after,) = rows("summary", str(tmp_path))
    assert (after["tests"], after["warnings"]) == (before["tests"], before["warnings"])
    with closing(sqlite3.connect(tmp_path / "r.sqlite")) as exported:
        assert exported.execute("SELECT count(*) FROM failures").fetchall() == [(before["groups"][0]["count"],)]


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("DELETE FROM failures", "may only read"),
        ("WITH a AS (SELECT 1) INSERT INTO files SELECT 1, 2, 3", "may only read"),
        ("CREATE TEMP TABLE t (a)", "may only read"),
        ("ATTACH 'made.db' AS other", "may only read"),
        ("VACUUM INTO 'made.db'", "may only read"),
        ("PRAGMA writable_schema = 1", "may only read"),
        ("SELECT 1; DROP TABLE tests", "one statement"),
        ("SELEC 1", "syntax error"),
        ("", "bad query"),
        ("SELECT * FROM test", "the tables are tests, failures"),
        ("SELECT title FROM targets", "targets has name, status, build"),
        ("SELECT group FROM failures", 'is written "group"'),
        ("SELECT abs(-9223372036854775807 - 1)", "overflow"),
    ],
)
def test_a_query_that_is_wrong_or_writes_is_refused(query, said, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run(["sql", query, LOG]) == 2
    assert said in capsys.readouterr().err
    assert not os.listdir()


def test_columns_that_only_a_join_reads_are_filled(rows):
    query = "SELECT count(*) AS n FROM failures a JOIN failures b USING (id, message)"
    assert rows("sql", query, LOG) == [{"n": len(rows("failures", LOG))}]
    assert rows("sql", "SELECT value FROM json_each('[7]')", LOG) == [{"value": 7}]


def test_values_stay_text_in_every_form(rows, capsys):
    query = "SELECT '=1+1' AS a, char(27) || '[2Jx' AS a, x'00ff' AS b, 1e999 AS c, NULL AS d, 12 AS e"
    assert rows("sql", query, LOG) == [{"a": "=1+1", "a:2": "\x1b[2Jx", "b": "00ff", "c": "inf", "d": None, "e": 12}]
    assert run(["sql", query, LOG, "--csv"]) == run(["sql", query, LOG]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "a,a:2,b,c,d,e",
        "'=1+1,x,00ff,inf,,12",
        "a     a:2  b     c    d   e",
        "=1+1  x    00ff  inf     12",
    ]


def test_ctrl_c_ends_a_long_query():
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n WHERE i < 9000 OR i < 0"
    command = [sys.executable, "-m", "explorer", "sql", endless, LOG, "--csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.readline()
        time.sleep(0.3)
        child.send_signal(signal.SIGINT)
        assert (child.communicate(timeout=30)[1], child.returncode) == (b"", 130)


def test_a_folder_named_as_a_newer_command_opens_as_it_always_did(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sql").mkdir()
    (tmp_path / "sql/a.log").write_bytes((SAMPLES / "nightly-bazel.log").read_bytes())
    assert run(["sql", "--check"]) == run(["sql", LOG, "--check"]) == 1
    assert "explore --command sql" in capsys.readouterr().err
    for start in (["sql"], ["--command", "sql"]):
        assert run([*start, "SELECT 'a::b' AS n", "sql"]) == 0
        assert capsys.readouterr() == ("n\na::b\n", "")

import pytest

from explorer.errors import ExploreError
from explorer.tables import datafile, results
from tests.tables.loading import results_of, table_of, values

PLAIN = "a.Op/n_1,Pass,0.5\n\n# Slow, and wrong\na.Op/n_2,Fail,1.25\nb.Op/n_3,Crash\n"
ROWS = [
    ("a.Op/n_1", "passed", 0.5, None),
    ("a.Op/n_2", "failed", 1.25, "Slow, and wrong"),
    ("b.Op/n_3", "crashed", None, "Slow, and wrong"),
]
TABBED = PLAIN.replace(",", "\t").replace("Slow\t", "Slow,")
FORMS = {
    "plain": PLAIN,
    "semicolons and decimal commas": (
        "a.Op/n_1;Pass;0,5\n;;\n# Slow, and wrong;;\na.Op/n_2;Fail;1,25\nb.Op/n_3;Crash;\n"
    ),
    "tabs": TABBED,
    "header": "Test Name,Status,Duration\n" + PLAIN,
    "title": "expected-failures.txt\nExported on Monday\n\n" + PLAIN,
    "letter case": PLAIN.replace("Pass", "PASS").replace("Fail", "fail"),
    "bom and crlf": b"\xef\xbb\xbf" + PLAIN.replace("\n", "\r\n").encode(),
    "carriage returns": PLAIN.replace("\n", "\r"),
    "utf-16": PLAIN.encode("utf-16"),
    "utf-16 big-endian without a mark": PLAIN.encode("utf-16-be"),
    "no last line break": PLAIN.rstrip(),
    "flattened": " ".join(PLAIN.split()),
    "flattened under a header": "name,status,seconds " + " ".join(PLAIN.split()),
    "flattened tabs": " ".join(TABBED.split()),
    "quoted": '"a.Op/n_1","Pass","0.5"\n"# Slow, and wrong"\n"a.Op/n_2","Fail","1.25"\n"b.Op/n_3","Crash",""\n',
    "spaces": PLAIN.replace(",P", " , P").replace(",F", ", F"),
    "colour": PLAIN.replace("Fail", "\x1b[31mFail\x1b[0m"),
    "other order, milliseconds": (
        "result,time_ms,test\nPass,500,a.Op/n_1\n# Slow, and wrong\nFail,1250,a.Op/n_2\nCrash,,b.Op/n_3\n"
    ),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("chunk", [3, 1 << 20])
def test_every_way_of_saving_a_list_gives_the_same_rows(form, chunk, monkeypatch):
    monkeypatch.setattr(datafile, "CHUNK_BYTES", chunk)
    assert [(row.name, row.status, row.seconds, row.comment) for row in results_of(FORMS[form])] == ROWS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("between", ["\r\n", " "])
def test_spans_count_raw_bytes(encoding, between):
    data = between.join(["café.a,Fail", "thé.b,Pass", "c.c,Skip"]).encode(encoding)
    rows = results_of(data)
    assert [row.name for row in rows] == ["café.a", "thé.b", "c.c"]
    assert data[slice(*rows[1].span)].decode(encoding.replace("16", "16-le")) == "thé.b,Pass"


def test_every_deqp_runner_status():
    expected = {
        **dict.fromkeys(("Pass", "Warn", "Flake", "KnownFlake"), "passed"),
        **dict.fromkeys(
            ("Fail", "UnexpectedPass", "UnexpectedImprovement(Pass)", "UnexpectedImprovement(Skip)"), "failed"
        ),
        "Skip": "skipped",
        "ExpectedFail": "xfailed",
        "Crash": "crashed",
        "Timeout": "timeout",
        "Missing": "error",
    }
    text = "".join(f"dEQP.case{number},{word}\n" for number, word in enumerate(expected))
    assert {row.word: row.status for row in results_of(text)} == expected


def test_a_comment_ends_at_the_blank_line_after_its_rows():
    rows = results_of("# one\n# two\n\na.a,Fail\na.b,Fail\n\na.c,Fail\n# three\na.d,Fail\n")
    assert [row.comment for row in rows] == ["one two", "one two", None, "three"]


def test_names_keep_their_commas_and_spaces():
    names = ["T.dot/shape=f32[2,3]", "spec@!opengl 1.1@fog", "T.plain"]
    for between in "\n ":
        assert [row.name for row in results_of(between.join(f"{name},Fail" for name in names))] == names


def test_text_that_is_no_row_is_kept():
    notes = []
    rows = results_of("Nightly run\na.a,Fail,0.5,see bug 12\na.b,Pass\na.c,Pass\na.d,Pass\nTotal,4\na.e,Fa", notes)
    assert (len(rows), rows[0].comment) == (4, "see bug 12")
    assert notes == ["Nightly run", "Total,4", "the list ends inside a row, which may have been a failure: 'a.e,Fa'"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a.x,Maybe", "line 3: 'Maybe' is not a status"),
        ("a.x", "line 3: 'a.x' has no status"),
        ("a.x;Fail", "line 3: this row is separated by ';'"),
        ("a.a,Pass", "line 3: 'a.a' is listed twice, as failed and as passed"),
        ("a.x,Fail,1,5", "line 3: '1,5' may be one time or two columns"),
    ],
)
def test_an_ambiguous_row_names_its_line_and_cause(line, cause):
    with pytest.raises(ExploreError, match=cause):
        results_of(f"a.a,Fail\na.b,Fail\n{line}\na.c,Fail\na.d,Fail\n")


def test_a_broken_first_row_is_not_taken_for_a_title():
    with pytest.raises(ExploreError, match="line 1: 'Fial' is not a status"):
        results_of("a.x,Fial\na.a,Fail\na.b,Fail\n")


def test_a_flattened_comment_before_names_with_spaces_is_ambiguous():
    with pytest.raises(ExploreError, match="the end of the comment"):
        results_of("a@a,Fail a@gl 1.1@fog,Fail # new bug a@gl 2.0@fog,Fail a@b,Fail")


def test_parameters_become_columns_and_never_replace_one():
    table = table_of("S.Op/size_8_status_1,Fail\nS.Op/size_16,Pass\nT.plain,Pass\n")
    assert values(table, "size") == [8, 16, None]
    assert values(table, "status") == ["failed", "passed", "passed"]
    assert values(table, "status_") == [1, None, None]


@pytest.mark.parametrize("form", FORMS)
def test_the_fast_path_changes_nothing(form, monkeypatch):
    fast = results_of(FORMS[form])
    monkeypatch.setattr(results, "_plain_row", lambda layout: None)
    assert results_of(FORMS[form]) == fast

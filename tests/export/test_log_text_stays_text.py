import csv
import io
import json
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from explorer.export.records import json_line
from explorer.export.render import FORMATS
from explorer.model.evidence import Comparison, Frame, Trace
from explorer.model.marks import is_own_export
from explorer.model.mismatch import Finding
from tests.export.records import OneFailure, failure, mismatch

NASTY = (
    "=1+1 <script>x</script> ]]> \"'&amp; | ``` ` [a](b) ![i](j) *b* \x1b]0;t\x07\x1b[31m\x00\x9b\u202e\n````\n# h\r"
)


def filled(text, copies=1):
    """Return a workspace with `text` in every place that a log can reach."""
    made = failure(text, target=text, path=text)
    made = replace(made, message=text, group=replace(made.group, title=text))
    frame = Frame(text, 3, text, text)
    return OneFailure(
        made,
        text,
        [text],
        mismatches=[mismatch([text, "-1.5"], ["-2", text], label=text, notes=(text,))] * copies,
        findings=[[Finding("scaled", text)] * copies] * copies,
        traces=[Trace("python", text, text, (frame,) * copies)] * copies,
        comparisons=[Comparison("gtest", text, text, text, "other " + text)] * copies,
        frame=frame,
        rerun=text,
        notes=[text] * copies,
    )


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("format", FORMATS)
def test_no_control_reaches_the_terminal_and_the_export_is_known_as_ours(format):
    text = filled(NASTY + "\udc80").render(format)
    assert text.replace("\n", "").isprintable()
    assert is_own_export(text.encode())


@pytest.mark.parametrize(
    "head", [b"", b'{"id":"1","test":"a","ok":true}', b"<!DOCTYPE html>\n<html>", b'<?xml version="1.0"?>', b"a,Fail\n"]
)
def test_other_files_are_not_ours(head):
    assert not is_own_export(head)


def test_markdown_renders_as_our_own_structure_only():
    page = Tags(MarkdownIt("commonmark").enable("table").render(filled(NASTY).render("md")))
    assert page.tags == {"h2", "ul", "li", "strong", "code", "pre", "p", "table", "thead", "tbody", "tr", "th", "td"}
    assert "<script>x</script> ]]> \"'&amp; | ``` ` [a](b)" in page.text


@pytest.mark.parametrize("unit", ["a", "`", "😀", "|", "<\n", NASTY])
@pytest.mark.parametrize("length", [40, 390, 20_000])
def test_markdown_stays_under_8_kb_and_says_so(unit, length):
    report = filled((unit * length)[:length], copies=30).render("md")
    assert len(report.encode()) < 8000
    assert "27 more mismatches" in report
    assert report.endswith("--id abc123`\n")


def test_html_has_no_script_and_loads_nothing():
    text = filled(NASTY).render("html")
    page = Tags(text)
    assert not page.tags & {"script", "img", "link", "iframe"}
    assert not any(name == "src" or name.startswith("on") for name in page.attributes)
    assert "url(" not in text
    assert "<script>x</script> ]]>" in page.text


def test_junit_parses_and_keeps_the_text():
    case = ElementTree.fromstring(filled(NASTY).render("junit")).find("testsuite/testcase")
    assert case.get("name").startswith("=1+1 <script>x</script> ]]> \"'&amp;")
    assert "]]>" in case.find("failure").text


def test_csv_has_no_formula_but_keeps_negative_numbers():
    workspace = OneFailure(failure("@SUM(A1)"), mismatches=[mismatch(["-1.5", "-1+2j"], ["-2e-3", "-inf"])])
    rows = sorted(csv.DictReader(io.StringIO(workspace.render("csv"))), key=lambda row: row["index"])
    assert [(row["test"], row["index"], row["lhs"], row["rhs"]) for row in rows] == [
        ("'@SUM(A1)", "[0]", "-1.5", "-2e-3"),
        ("'@SUM(A1)", "[1]", "'-1+2j", "'-inf"),
    ]


def test_json_keeps_text_and_numbers_exact():
    big = 2**70 + 1
    pairs = mismatch([str(big), "nan", "1-2.5j"], ["1", "-inf", "0"])
    record = json.loads(OneFailure(failure(NASTY), mismatches=[pairs]).render("json"))
    assert record["test"] == NASTY
    elements = sorted(record["mismatches"][0]["elements"], key=lambda element: element["index"])
    assert [(element["lhs"], element["rhs"]) for element in elements] == [(big, 1), ("nan", "-inf"), ("1-2.5j", 0)]
    assert json_line({"a": "é\x9b"}) == '{"a":"é\\u009b"}\n'

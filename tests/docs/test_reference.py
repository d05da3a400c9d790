"""The manual's links lead somewhere, and its reference leaves nothing out."""

import json
import re

import pytest

from explorer.cli.arguments import parser_for
from explorer.cli.commands import COMMANDS
from explorer.cli.main import run
from tests.docs.pages import PAGES, prose
from tests.support import ROOT, SAMPLES

REFERENCE = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
KEYED_BY_DATA = {"tests", "unlisted", "parameters", "statuses", "seconds", "errors", "marked"}
OLD, NEW = (SAMPLES / "nights" / f"2026-{day}.log" for day in ("02-28", "03-01"))
ARRAYS = SAMPLES / "tensors/reference.npz", SAMPLES / "tensors/port.npz"


def links(page):
    return re.findall(r"\]\(([^)\s]+)\)", prose(page.read_text(encoding="utf-8")))


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page.read_text(encoding="utf-8")), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for link in (link for link in links(page) if "://" not in link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_leads_to_every_page():
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= {link.partition("#")[0] for link in links(PAGES[0])}


@pytest.mark.parametrize("name", [None, *COMMANDS])
def test_each_command_has_a_row_with_exactly_its_flags(name):
    def flags(text):
        return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text)) - {"--help"}

    row = re.search(rf"^\| `explore {name or re.escape('[PATH')}\b.*", REFERENCE, re.M)[0]
    shared = re.findall(r"^\| (`--.*?) \| (.*?) \|", REFERENCE, re.M)
    listed = flags(row).union(*(flags(each) for each, takers in shared if (f"`{name}`" if name else "app") in takers))
    assert listed == flags(" ".join(parser_for(name)._option_string_actions))


def fields(value):
    if isinstance(value, list):
        return set().union(*map(fields, value))
    if isinstance(value, dict):
        return {*value}.union(*(fields(inner) for key, inner in value.items() if key not in KEYED_BY_DATA))
    return set()


@pytest.mark.parametrize(
    "call",
    [
        ("summary", SAMPLES, "--baseline", OLD),
        ("failures", SAMPLES),
        ("list", NEW),
        ("search", "sobel", NEW),
        ("search", "--text", "sobel", NEW),
        ("diff", OLD, NEW),
        ("history", SAMPLES / "nights"),
        ("diff", *ARRAYS),
        ("summary", ARRAYS[0]),
    ],
    ids=lambda call: call[0],
)
def test_every_json_field_is_listed(call, capsys):
    assert run([*map(str, call), "--json"]) == 0
    printed = fields([json.loads(line) for line in capsys.readouterr().out.splitlines()])
    assert printed
    assert printed <= set(re.findall(r"`(\w+)`", REFERENCE.partition("## JSON")[2]))

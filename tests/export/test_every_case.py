"""Every labelled case exports in every format."""

import csv
import io
import json
from xml.etree import ElementTree

import pytest

from explorer.export.render import FORMATS, render
from explorer.model.marks import is_own_export
from explorer.workspace.workspace import Workspace
from tests.support import CASES


@pytest.mark.parametrize("log", sorted(CASES.glob("*/*/log")), ids=lambda log: log.parent.name)
def test_the_formats_agree(log):
    with Workspace([str(log)]) as workspace:
        workspace.load()
        failures = workspace.failures()
        texts = {format: "".join(render(workspace, failures, format)) for format in FORMATS}
    records = [json.loads(line) for line in texts["json"].splitlines()]
    elements = sum(len(mismatch["elements"]) for record in records for mismatch in record["mismatches"])
    assert all(is_own_export(text.encode()) for text in texts.values() if text)
    assert len(records) == len(failures) == len(ElementTree.fromstring(texts["junit"]).findall("*/testcase"))
    assert len(list(csv.DictReader(io.StringIO(texts["csv"])))) == elements
    assert texts["md"].count("To see it all") == texts["html"].count("<details")

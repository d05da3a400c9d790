from xml.etree import ElementTree

import pytest

from explorer.export.junit import junit
from tests.reading import loaded


@pytest.mark.parametrize(
    ("log", "case"),
    [
        ("[ RUN      ] P/Queue.Keeps/1\n[       OK ] P/Queue.Keeps/1 (0 ms)\n", ("P/Queue", "P/Queue.Keeps/1")),
        ("t/a.py::C::test_x[1::2] PASSED [100%]\n", ("t/a.py::C", "t/a.py::C::test_x[1::2]")),
        ("test_a (m.C) ... ok\n", ("m.C", "test_a (m.C)")),
        ("1/1 Test #1: smoke ....   Passed    0.01 sec\n", ("ctest", "smoke")),
        (
            'Traceback (most recent call last):\n  File "t.py", line 2, in f\nOSError: no\n',
            ("text", "outside any test"),
        ),
    ],
)
def test_a_case_is_not_named_for_its_log(tmp_path, log, case):
    (tmp_path / "nightly.log").write_text(log)
    with loaded(tmp_path / "nightly.log") as workspace:
        report = ElementTree.fromstring("".join(junit(workspace, list(workspace.failures()), True)).encode())
    assert [(each.get("classname"), each.get("name")) for each in report.iter("testcase")] == [case]

"""XLA's dumped literals fill in those that its report truncates."""

import shutil

import numpy as np
import pytest

from explorer.tensors import xla_dumps
from tests.evidence.printers import xla, xla_literal
from tests.sshd import loopback_sshd

PLACES = [[0, 0, 3, 1], [1, 2, 0, 0], [1, 2, 5, 5], [2, 0, 0, 0], [2, 1, 1, 1], [3, 3, 3, 3], [3, 4, 9, 9]]


def write_tree(root, dtype="float32", named="/build/testlogs/xla/dot_test/test.outputs"):
    """Return the folder of the dumps, and the good array."""
    good = np.random.default_rng(0).uniform(1, 2, (4, 5, 10, 10)).astype(dtype)
    bad = good.copy()
    bad[tuple(np.transpose(PLACES))] += 8
    (outputs := root / "xla/dot_test/test.outputs").mkdir(parents=True)
    lines = ["[ RUN      ] Dot.Wide"]
    for side, array in (("expected", good), ("actual", bad)):
        (outputs / f"tempfile-17-{side}.txt").write_text(xla_literal(array, dtype.replace("loat", "")))
        lines.append(f"E literal_test_util.cc:45] wrote Literal to {side} file: {named}/tempfile-17-{side}.{{pb,txt}}")
    lines += [f"dot_test.cc:4: Failure\n{xla(bad, good, 0.01, 1e-4)}[  FAILED  ] Dot.Wide (7 ms)\n"]
    (outputs.parent / "test.log").write_text("\n".join(lines))
    return outputs


@pytest.fixture
def mismatch(rows):
    return lambda path: rows("failures", path)[0]["mismatches"][0]


def is_whole(found):
    return found["complete"] and sorted(element["index"] for element in found["elements"]) == PLACES


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_dumps_beside_the_log_are_read_in_pieces(tmp_path, mismatch, monkeypatch, dtype):
    monkeypatch.setattr(xla_dumps, "_STEP", 500)
    write_tree(tmp_path, dtype)
    assert is_whole(mismatch(tmp_path))


def test_dumps_in_outputs_zip_and_in_an_archive(tmp_path, mismatch):
    outputs = write_tree(tmp_path / "logs")
    shutil.make_archive(tmp_path / "outputs", "zip", outputs)
    shutil.rmtree(outputs)
    outputs.mkdir()
    shutil.move(tmp_path / "outputs.zip", outputs)
    assert is_whole(mismatch(tmp_path / "logs"))
    assert is_whole(mismatch(shutil.make_archive(tmp_path / "all", "gztar", tmp_path / "logs")))


def test_dumps_over_ssh(tmp_path, mismatch, monkeypatch):
    (tmp_path / "sshd").mkdir()
    with loopback_sshd(tmp_path / "sshd") as server:
        monkeypatch.setenv("EXPLORE_SSH", server.ssh)
        write_tree(server.home / "logs")
        assert is_whole(mismatch(f"box:{server.home}/logs"))


def test_a_path_in_the_log_opens_nothing_outside_what_was_given(tmp_path, mismatch):
    outputs = write_tree(tmp_path, named=tmp_path / "xla/dot_test/test.outputs")
    found = mismatch(outputs.parent / "test.log")
    assert len(found["elements"]) == 5 and "not among the files that were opened" in found["notes"][-1]


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda text: text[:-50], "cut or damaged"),
        (lambda text: text[:300], "is cut"),
        (lambda text: text.replace("[4,5,10,10]", "[4000000,5000,10,10]"), "is cut"),
        (lambda text: text.replace("9.", "7."), "does not hold the values"),
        (lambda text: text.replace("1.", "x.", 1), "cut or damaged"),
    ],
)
def test_a_bad_dump_leaves_the_answer_of_the_log(tmp_path, mismatch, damage, said):
    dump = write_tree(tmp_path) / "tempfile-17-actual.txt"
    dump.write_text(damage(dump.read_text()))
    found = mismatch(tmp_path)
    assert (found["mismatched"], len(found["elements"]), found["complete"]) == (7, 5, False)
    assert said in found["notes"][-1]

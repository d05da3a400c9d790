"""Every labelled case is read right, and reads the same however it is wrapped or divided."""

import bz2
import gzip
import json
import lzma
import re
from collections import Counter
from pathlib import PureWindowsPath

import pytest
import zstandard

from explorer.export.records import failure_record, json_line
from explorer.index.tuning import Tuning
from tests.reading import ALL_CASES, RECORDED, everything, flatten, loaded, meaning, rewrite, statuses
from tests.support import SAMPLES


def prefixed(prefix):
    return lambda data: b"".join(prefix + line for line in data.splitlines(keepends=True))


def docker(data):
    lines = data.decode().splitlines(keepends=True)
    records = ({"log": line, "stream": "stdout", "time": "2026-01-02T03:04:05.678901234Z"} for line in lines)
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records).encode()


FORMS = {
    "flat": flatten,
    "crlf": lambda data: data.replace(b"\n", b"\r\n"),
    "padded": lambda data: data.replace(b"\n", b"   \n"),
    "no-break spaces": lambda data: data.replace(b"  ", " \N{NO-BREAK SPACE}".encode()),
    "utf16": lambda data: data.decode().encode("utf-16"),
    "colour": lambda data: data.replace(b"\n", b"\x1b[0m\n\x1b[1;31m"),
    "actions": prefixed(b"2026-01-02T03:04:05.1234567Z "),
    "jenkins": prefixed(b"[2026-01-02T03:04:05.678Z] "),
    "buildkit": prefixed(b"#12 3.456 "),
    "cri": prefixed(b"2026-01-02T03:04:05.123456789Z stdout F "),
    "docker": docker,
    "gzip": gzip.compress,
    "xz": lzma.compress,
    "bzip2": bz2.compress,
    "zstd": zstandard.compress,
}
cases = pytest.mark.parametrize("case", ALL_CASES, ids=lambda case: case.name)


def holds(found, label):
    """Say whether a record has every field that its label gives."""
    if isinstance(label, dict):
        return all(holds(found.get(key), value) for key, value in label.items() if key != "test")
    if isinstance(label, list) and label and isinstance(label[0], dict):
        return all(any(holds(item, wanted) for item in found) for wanted in label)
    numbers = isinstance(label, float) and isinstance(found, int | float)
    return found == (pytest.approx(label, rel=1e-5) if numbers else label)


def assert_labelled(found, labels):
    for label in sorted(labels, key=len, reverse=True):
        match = next((pair for pair in found if pair[0] == label["test"] and holds(pair[1], label)), None)
        assert match, f"nothing answers {label}"
        found.remove(match)


def located(trace):
    """Yield a trace as labels spell it, once for each frame that they may name."""
    yield {"error": trace["error"] and trace["error"].rpartition(".")[2]}
    frames = [frame for frame in trace["frames"] if frame["file"] and frame["line"]]
    for frame in frames[: 1 if trace["kind"] == "python" else None]:
        error = trace["error"] and trace["error"].rpartition(".")[2]
        yield {"error": error, "file": PureWindowsPath(frame["file"]).name, "line": frame["line"]}


@cases
def test_a_case_gives_its_labelled_answers(case):
    labels = json.loads((case / "expected.json").read_text())
    with loaded(case / "log") as workspace:
        records = [json.loads(json_line(failure_record(workspace, failure))) for failure in workspace.failures()]
        assert Counter(statuses(workspace)) == {
            (test["name"], test["status"]): test["count"] for test in labels["tests"]
        }
        if labels["targets"]:
            assert sorted(target[:2] for target in workspace.targets()) == sorted(
                (t["name"], t["status"]) for t in labels["targets"]
            )
        assert not [
            warning for warning in workspace.overview().warnings if " counts " in warning or "not be read" in warning
        ]
    mismatches = [(record["test"], mismatch) for record in records for mismatch in record["mismatches"]]
    assert len(mismatches) == len(labels["mismatches"])
    assert_labelled(mismatches, labels["mismatches"])
    assert_labelled(
        [(r["test"], place) for r in records for t in r["traces"] for place in located(t)], labels["traces"]
    )


@cases
def test_a_case_gives_its_labelled_headlines_groups_and_places(case):
    labels = json.loads((case / "expected.json").read_text())
    with loaded(case / "log") as workspace:
        records = [failure_record(workspace, failure) for failure in workspace.failures()]
        titles = [group.title for group in workspace.groups()]
    said = [" ".join(record["message"].split()) for record in records] + titles
    assert [words for words in labels.get("headlines", ()) if not any(words in text for text in said)] == []
    assert len(titles) == labels.get("groups", len(titles))
    places = [[PureWindowsPath(at["file"]).name, at["line"]] for r in records if (at := r.get("location"))]
    assert [place for place in labels.get("locations", ()) if place not in places] == []


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("case", RECORDED, ids=lambda case: case.name)
def test_a_wrapper_changes_only_spans_ids_and_white_space(case, form, tmp_path):
    with loaded(case / "log") as plain, loaded(rewrite(case / "log", FORMS[form], tmp_path)) as wrapped:
        assert meaning(wrapped) == meaning(plain)


@pytest.mark.parametrize("form", ["crlf", "colour", "actions", "buildkit", "docker"])
@pytest.mark.parametrize(
    "case", [case for case in ALL_CASES if case.parent.name == "builds"], ids=lambda case: case.name
)
def test_a_wrapper_changes_no_build_error(case, form, tmp_path):
    with loaded(case / "log") as plain, loaded(rewrite(case / "log", FORMS[form], tmp_path)) as wrapped:
        assert meaning(wrapped) == meaning(plain)


@pytest.mark.parametrize(
    "tuning",
    [Tuning(chunk=97), Tuning(piece=701, first_piece=307, chunk=211), Tuning(bulk=False)],
    ids=["chunks", "pieces", "slow-path"],
)
@cases
def test_dividing_the_work_changes_nothing(case, tuning, tmp_path, monkeypatch):
    with loaded(case / "log") as workspace:
        expected = everything(workspace)
    monkeypatch.setenv("EXPLORE_CACHE_DIR", str(tmp_path))
    with loaded(case / "log", tuning=tuning) as workspace:
        assert everything(workspace) == expected


@pytest.mark.parametrize("jobs", [1, 3])
def test_workers_change_nothing(jobs, tmp_path, monkeypatch):
    logs = [
        path.read_bytes() for case in RECORDED if "testlogs" not in case.name for path in sorted(case.glob("log/*"))
    ]
    (tmp_path / "all.log").write_bytes(b"".join(logs) * 2)
    (tmp_path / "flat.log").write_bytes(flatten(b"".join(logs)))
    paths = (tmp_path / "all.log", tmp_path / "flat.log", SAMPLES)
    with loaded(*paths) as workspace:
        expected = everything(workspace)
    monkeypatch.setenv("EXPLORE_CACHE_DIR", str(tmp_path / "other"))
    with loaded(*paths, tuning=Tuning(jobs, piece=9001, first_piece=5003, chunk=4099, in_process=0)) as workspace:
        assert everything(workspace) == expected


def test_several_runs_in_one_file_read_as_they_do_alone(tmp_path):
    names = (
        "pytest-xdist",
        "gtest-matchers",
        "unittest-py38",
        "ctest",
        "pytest-segfault",
        "absltest-jax",
        "bazel-console",
    )
    logs = [
        next((RECORDED[0].parent / name).glob("log/*"))
        for name in (*names, "pytest-quiet-short-numpy1", "unittest-py313")
    ]
    (tmp_path / "job.log").write_bytes(b"".join(log.read_bytes() + b"\n$ next step\n" for log in logs))
    with loaded(*logs) as apart, loaded(tmp_path / "job.log") as together:
        assert Counter(statuses(together)) == Counter(statuses(apart))
        assert together.overview().builds == len(logs)
        assert sorted(f.group.id for f in together.failures()) == sorted(f.group.id for f in apart.failures())


@pytest.mark.parametrize(
    "name", ["pytest-verbose-outcomes", "pytest-segfault", "unittest-py313", "gtest-asan", "ctest"]
)
def test_any_runner_nests_in_bazel(name, tmp_path):
    log = next((RECORDED[0].parent / name).glob("log/*"))
    attempt = b"=" * 20 + b" Test output for //a:b:\n" + log.read_bytes() + b"=" * 80 + b"\n"
    (tmp_path / "console.log").write_bytes(attempt * 2 + b"//a:b  FAILED in 2 out of 2 in 1.0s\n")
    with loaded(log) as alone, loaded(tmp_path / "console.log") as nested:
        assert statuses(nested) == statuses(alone) * 2
        assert len(nested.failures()) == 2 * len(alone.failures())
        assert {failure.retries for failure in nested.failures()} == {"identical"}


@cases
def test_spans_hold_the_name_of_their_test(case):
    with loaded(case / "log") as workspace:
        for failure in workspace.failures():
            words = re.findall(r"[A-Za-z]\w+", failure.test or "")
            assert not words or any(word in "".join(workspace.excerpt(failure)) for word in words)

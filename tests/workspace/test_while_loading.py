"""The tables can be read at any moment of indexing."""

import pytest

from explorer.index.indexer import Indexer
from explorer.index.tuning import Tuning
from explorer.model.runs import FAILING
from explorer.resolve import log_file
from explorer.ui.navigator.outline import Branch
from explorer.workspace.workspace import Workspace
from tests.reading import everything, loaded
from tests.support import CASES, SAMPLES


@pytest.mark.parametrize("path", [SAMPLES / "nightly-bazel.log", CASES / "recorded/bazel-testlogs/log"])
def test_counts_agree_with_rows_at_every_step(path, tmp_path, monkeypatch):
    with loaded(path) as quiet:
        expected = everything(quiet)
    pause, asked = Indexer._pause, []

    def pause_and_ask(indexer):
        pause(indexer)
        overview, failures, tests = workspace.overview(), list(workspace.failures()), list(workspace.tests())
        assert overview.failures == len(failures) == sum(group.count for group in workspace.groups())
        assert overview.distinct == sum(len(workspace.rows(group)) for group in workspace.groups())
        assert sum(overview.tests.values()) == len(tests) == len(workspace.tests())
        assert sum(overview.tests.get(status, 0) for status in FAILING) == sum(bool(f.test) for f in failures)
        assert sum(overview.targets.values()) == len(list(workspace.targets()))
        asked.append(overview.failures)

    monkeypatch.setenv("EXPLORE_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(Indexer, "_pause", pause_and_ask)
    monkeypatch.setattr(log_file, "EVENTS_IN_STEP", 1)
    with Workspace([str(path)], tuning=Tuning(piece=64 << 10, first_piece=64 << 10)) as workspace:
        workspace.load()
        assert everything(workspace) == expected
    assert len(set(asked)) > 3


def test_a_list_on_screen_outlives_the_rows_that_it_was_made_from(tmp_path):
    (log := tmp_path / "live.log").write_bytes((SAMPLES / "nightly-bazel.log").read_bytes() * 4)
    with loaded(log, follow=True) as workspace:
        branches = list(map(Branch, (workspace.failures(), workspace.groups(), workspace.tests(), workspace.targets())))
        log.write_bytes(b"")
        workspace.refresh()
        assert not workspace.failures()
        assert all(branch.node(branch.size - 1) and branch.node(branch.size // 2) for branch in branches)

import gc
import weakref

from explorer.index import reading
from explorer.index.catalog import Catalog
from explorer.index.tuning import Tuning
from explorer.workspace import workspace as workspace_module
from explorer.workspace.workspace import Workspace
from tests.support import SAMPLES


def answers(workspace):
    targets = list(workspace.targets())
    return (
        workspace.overview().targets,
        targets,
        [[attempt.span for attempt in workspace.attempts(target)] for target in targets],
        [attempt.span for attempts in workspace.loose_attempts().values() for attempt in attempts],
        len(workspace.tests()),
    )


def test_asking_between_batches_does_not_change_the_final_answers(monkeypatch):
    paths, tuning = [str(SAMPLES / "nightly-bazel.log")], Tuning()._replace(piece=64 << 10)
    with Workspace(paths, tuning=tuning) as quiet:
        quiet.load()
        expected = answers(quiet)
    read, asked = Catalog.read, []

    def read_and_ask(catalog, *part):
        asked.append(answers(workspace))
        for step in read(catalog, *part):
            yield step
            asked.append(answers(workspace))

    monkeypatch.setattr(Catalog, "read", read_and_ask)
    monkeypatch.setattr(reading, "EVENTS_IN_STEP", 1)
    monkeypatch.setattr(workspace_module, "ATTEMPTS_AT_ONCE", 1)
    with Workspace(paths, tuning=tuning) as workspace:
        workspace.browsed = True
        workspace.load()
        assert answers(workspace) == expected != asked[0]
        assert len(asked) > workspace.overview().failures / 2


def test_a_list_that_is_replaced_is_freed_without_the_collector():
    with Workspace([str(SAMPLES / "nightly-bazel.log")]) as workspace:
        workspace.load()
        lists = [workspace.tests(), workspace.targets()]
        assert all(listed[0] for listed in lists)
        lists = [weakref.ref(listed) for listed in lists]
        gc.disable()
        try:
            workspace.version += 1
            assert workspace.tests()[0] and workspace.targets()[0]
            assert [listed() for listed in lists] == [None, None]
        finally:
            gc.enable()

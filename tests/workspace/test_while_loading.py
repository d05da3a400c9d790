from explorer.index.catalog import Catalog
from explorer.index.tuning import Tuning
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
        read(catalog, *part)

    monkeypatch.setattr(Catalog, "read", read_and_ask)
    with Workspace(paths, tuning=tuning) as workspace:
        workspace.load()
        assert answers(workspace) == expected != asked[0]

"""The paged lists and the finder agree with a plain walk over the records."""

from explorer.index.tuning import Tuning
from explorer.store import database
from explorer.workspace.workspace import Workspace
from tests.reading import loaded
from tests.support import SAMPLES


def test_paging_gives_what_iterating_gives():
    with loaded(SAMPLES, tuning=Tuning(piece=3001, first_piece=3001)) as workspace:
        tests = workspace.tests()
        assert tests[:] == list(tests)
        assert len(tests) == sum(workspace.overview().tests.values())
        assert len(workspace.targets()) == sum(workspace.overview().targets.values())
        seconds = [test.seconds or 0 for test in workspace.slowest()]
        assert (seconds, len(seconds)) == (sorted(seconds, reverse=True), len(tests))


def test_a_hit_leads_to_its_row_and_to_its_place_in_the_log():
    with loaded(SAMPLES, tuning=Tuning(piece=3001, first_piece=3001)) as workspace:
        failing = {failure.test for failure in workspace.failures()}
        test = [test for test in workspace.tests() if test.name not in failing and test.attempt.target][-1]
        target = workspace.targets()[-1]
        assert workspace.tests()[workspace.search(test.name)[0].position].name == test.name
        assert workspace.targets()[workspace.search(target.name)[0].position] == target
        for name, (file, offset) in (
            (test.name, (test.attempt.file, workspace.locate(test))),
            (target.name, workspace.locate_target(target)),
        ):
            assert workspace.opened(file).source.read(offset, len(name)) == name.encode()


def test_a_cancelled_search_loses_no_names():
    with loaded(SAMPLES) as workspace:
        name = workspace.targets()[-1].name
        assert workspace.search(name, cancelled=lambda: True) == []
        assert workspace.search(name)[0].name == name


def test_lists_that_are_kept_up_while_loading_end_as_those_made_at_once(monkeypatch):
    def listed(workspace):
        targets = [
            (t, [attempt.span for attempt in workspace.attempts(t)]) for t in workspace.targets(failing_only=True)
        ]
        return [test[:3] for test in workspace.tests()[:]], targets, [hit.name for hit in workspace.search("conv")]

    with Workspace([str(SAMPLES)], tuning=Tuning(piece=3001, first_piece=3001)) as growing:
        monkeypatch.setattr(database, "give_way", lambda: listed(growing))
        growing.read_once()
        monkeypatch.setattr(database, "give_way", lambda: None)
        with loaded(SAMPLES) as whole:
            assert listed(growing)[:2] == listed(whole)[:2]
            assert sorted(listed(growing)[2]) == sorted(listed(whole)[2])


def test_files_are_listed_before_any_is_read_even_if_asked_for_too_early(monkeypatch):
    with Workspace([str(SAMPLES)]) as workspace:
        seen = [len(workspace.files())]
        monkeypatch.setattr(database, "give_way", lambda: seen.append(len(workspace.files())))
        workspace.read_once()
        assert seen[:2] == [0, len(workspace.files())]

"""Failures that await their reports are kept packed, and while a log is followed they are entered only once."""

import pickle
import random
from itertools import pairwise

import pytest

from explorer.index.tuning import Tuning
from explorer.resolve import log_file, retries
from explorer.resolve.events import Batch
from explorer.scan.pages import Pages
from explorer.scan.waiting import ByName
from explorer.source.clean import AFTER
from scripts.samples import late_reports
from tests.index.test_builds import gtest
from tests.index.test_stores import assert_counts_are_right
from tests.reading import ALL_CASES, everything, loaded
from tests.runners.test_bazel_flags import STREAMED, fail


@pytest.fixture
def tiny_pages(monkeypatch):
    def shrink():
        for kind in (Pages, Batch):
            monkeypatch.setattr(kind, "SIZE", 1)
        monkeypatch.setattr(Pages, "MOST_OPEN", 2)

    return shrink


@pytest.fixture
def afresh(tmp_path_factory):
    def afresh(path, **options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("EXPLORE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
            with loaded(path, **options) as workspace:
                return everything(workspace)

    return afresh


def test_pages_act_as_a_list_and_keep_their_numbers(tiny_pages, monkeypatch):
    tiny_pages()
    monkeypatch.setattr(Pages, "SIZE", 3)
    chance, pages = random.Random(1), Pages([value] for value in range(20))
    expected = {number: [number] for number in range(20)}
    pages.prepend(Pages([word] for word in "abcd"))
    for number in chance.choices(range(20), k=100):
        pages[number].append(0)
        expected[number].append(0)
    pages = pickle.loads(pickle.dumps(pages))
    whole = [*([word] for word in "abcd"), *expected.values()]
    assert (len(pages), pages.last, list(pages)) == (24, expected[19], whole)
    assert [pages[number] for number, _ in pages.numbered()] == whole == list(pages.drain())


def test_numbers_are_found_by_name_in_the_order_of_filing():
    names = ByName()
    assert (bool(names), names.first("a"), bool(names)) == (False, None, False)
    for number in range(6000):
        names.add(f"test_{number % 2000}", number)
    names.drop_first("test_7")
    assert (names.first("test_7"), names.last("test_7"), list(names.all("test_8"))) == (2007, 4007, [8, 2008, 4008])


@pytest.mark.parametrize("case", ALL_CASES, ids=lambda case: case.name)
def test_packing_changes_nothing(case, afresh, tiny_pages):
    expected = afresh(case / "log")
    tiny_pages()
    assert afresh(case / "log") == expected


@pytest.mark.parametrize("write", late_reports.WRITERS, ids=lambda write: write.__name__)
def test_every_report_joins_its_own_test_in_any_order(write, tmp_path):
    numbers = list(range(1500))
    (log := tmp_path / "run.log").write_text("".join(write(numbers, random.Random(2).sample(numbers, len(numbers)))))
    with loaded(log, tuning=Tuning(piece=30_000, first_piece=30_000)) as workspace:
        failures = list(workspace.failures())
        assert (len(failures), workspace.overview().warnings) == (len(numbers), [])
        assert all(f"c{n}_" in each.test and f"got {n}!" in each.message for n, each in enumerate(failures))


def reruns(numbers, _):
    yield f"{'=' * 20} test session starts {'=' * 20}\n"
    for number in numbers:
        words = ("RERUN", "RERUN", "FAILED") if number % 2 else ("RERUN", "PASSED")
        yield from (f"a.py::test_c[{number}] {word} [ 50%]\n" for word in words)


def streamed(numbers, _):
    yield STREAMED
    for number in numbers:
        yield gtest(a=0) + (gtest(x=1, y=number % 2) + fail(f"//p:t{number}")) * (1 + number % 3)


@pytest.mark.parametrize("write", [*late_reports.WRITERS, reruns, streamed], ids=lambda write: write.__name__)
def test_a_followed_run_reads_as_it_does_whole(write, tmp_path, afresh, tiny_pages):
    tiny_pages()
    parts, chance = list(write(range(30), range(30))), random.Random(3)
    ends = [*sorted(chance.sample(range(1, len(parts)), 6)), len(parts)]
    (log := tmp_path / "live.log").write_text("")
    with loaded(log, follow=True, tuning=Tuning(piece=1000)) as followed:
        for start, end in pairwise([0, *ends]):
            with log.open("a") as file:
                file.write("".join(parts[start:end]) + "\n" * (AFTER // 2))
            followed.refresh()
            assert everything(followed) == afresh(log, follow=True)
        assert_counts_are_right(followed.indexer.store)


@pytest.mark.parametrize("write", [*late_reports.WRITERS, reruns, streamed], ids=lambda write: write.__name__)
def test_a_change_enters_and_folds_only_what_is_new(write, tmp_path, monkeypatch, tiny_pages):
    tiny_pages()
    parts, rows = [part + "\n" * (AFTER // 8) for part in write(range(150), None)], []
    enter, fold = log_file.FileResolver._failure, retries._Shard.fold
    monkeypatch.setattr(log_file.FileResolver, "_failure", lambda *given: rows.append(enter(*given)))
    monkeypatch.setattr(retries._Shard, "fold", lambda *given: rows.append(fold(*given)))
    (log := tmp_path / "live.log").write_text("".join(parts[:-1]))
    with loaded(log, follow=True, tuning=Tuning(piece=1000)) as followed:
        before = len(followed.failures())
        rows.clear()
        with log.open("a") as file:
            file.write(parts[-1])
        followed.refresh()
        assert len(followed.failures()) > before >= 149 > 2 * len(rows)


def test_a_followed_attempt_is_folded_anew_when_its_retry_is_removed(tmp_path):
    (folder := tmp_path / "testlogs/pkg/a_test/test_attempts").mkdir(parents=True)
    for log in (folder / "attempt_1.log", folder.with_name("test.log")):
        log.write_text("Executing tests from //pkg:a_test\n" + gtest(x=1))
    with loaded(tmp_path, follow=True) as followed:
        assert [failure.tries for failure in followed.failures()] == [2, 2]
        folder.with_name("test.log").unlink()
        followed.refresh()
        assert [(failure.tries, failure.retries) for failure in followed.failures()] == [(1, "single")]

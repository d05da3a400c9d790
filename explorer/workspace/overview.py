"""The counts of a run. The index keeps them up to date, so none of this depends on the size of the logs."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import orjson

from explorer.index.indexer import Indexer
from explorer.model.runs import TARGET_STATUSES, TEST_STATUSES, LogFile
from explorer.resolve.trees import first_attempt
from explorer.store.database import Store
from explorer.store.rows import FILE_BITS, BuildRow
from explorer.workspace.records import file_record
from explorer.workspace.views import Overview

_MIXED = "id < 0 AND mixed NOTNULL AND EXISTS (SELECT 1 FROM attempts WHERE build = builds.id)"


def _in_order(counts: Mapping[str, int], statuses: Iterable[str]) -> dict[str, int]:
    return {status: counts[status] for status in statuses if counts.get(status)}


def count_tests(store: Store, column: str, where: str = "1", *values: object) -> dict[str, int]:
    """Sum the `counts` or the `unlisted` of some attempts."""
    total: Counter[str] = Counter()
    for counts, attempts in store.query(
        f"SELECT {column}, sum(n) FROM attempts_counts WHERE {where} GROUP BY 1", *values
    ):
        for status, count in orjson.loads(counts).items():
            total[status] += count * attempts
    return _in_order(total, TEST_STATUSES)


def file_records(indexer: Indexer) -> list[LogFile]:
    mixed = {
        indexer.numbered[first_attempt(indexer.store, tree.id)[1] >> FILE_BITS]: [
            f"the tree holds shards or runs of {tree.mixed} from more than one build"
        ]
        for tree in indexer.store.rows(BuildRow, _MIXED)
    }
    return [file_record(file, mixed.get(file, ())) for file in indexer.files]


def overview(indexer: Indexer, files: Sequence[LogFile], warnings: Iterable[str | None]) -> Overview:
    store = indexer.store
    targets = "SELECT status, sum(n) FROM targets_counts WHERE named = ? GROUP BY 1"
    failures, distinct = store.query("SELECT total(n), total(n * is_row) FROM failures_counts")[0]
    return Overview(
        targets=_in_order(dict(store.query(targets, True)), TARGET_STATUSES),
        tests=count_tests(store, "counts"),
        unlisted=count_tests(store, "unlisted"),
        attempts=int(store.value("SELECT total(n) FROM attempts_counts WHERE NOT loose")),
        builds=store.value("SELECT max(number) FROM builds") or 0,
        failures=int(failures),
        distinct=int(distinct),
        warnings=[*filter(None, warnings), *(f"{file.path}: {each}" for file in files for each in file.warnings)],
        partial=not indexer.progress.finished,
        unnamed_targets=_in_order(dict(store.query(targets, False)), TARGET_STATUSES),
        incomplete=any(f.entry.warning or (f.row and (f.row.incomplete or f.row.error)) for f in indexer.files),
    )

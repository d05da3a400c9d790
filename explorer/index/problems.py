"""Works out a run's problems from its strands, and stores them. Its work is bounded, whatever the size of the logs."""

import pickle
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress

from explorer.analysis.examples import Example, numbers_in, shared_pattern, symbols_in
from explorer.analysis.headline import Lead, headline
from explorer.analysis.problem_facts import Account, Seen, account_of
from explorer.analysis.problems import Part, join
from explorer.analysis.strands import greatest_error
from explorer.errors import ExploreError
from explorer.index.cases import Failed, RunEvidence, strand_with
from explorer.resolve.unreported import LOST
from explorer.store.database import Store
from explorer.store.passes import passes_of
from explorer.store.problems import PROBLEMS, STRANDS_OF
from explorer.store.rows import FailureRow, GroupRow, TargetRow, unpack_spans

MOST_STRANDS = 600
"""The largest are compared. Any others stay in their home problems, and add to their counts only."""
MOST_READ, EXAMPLES, LONGEST_EXAMPLE = 16, 3, 64 << 10
"""Of so many problems, so many failures of at most this size are read in full."""
MOST_TARGETS = 4000

ReadText = Callable[[FailureRow], str]
_SIZES = f"""SELECT strand, total(cases) FROM strand_counts WHERE n GROUP BY 1
ORDER BY 2 DESC, 1 LIMIT {MOST_STRANDS}"""
_BY_TARGET = """SELECT coalesce(strand, group_id), target, count(*) FROM failures JOIN attempts ON attempts.id = attempt
WHERE counted AND is_row AND target NOTNULL GROUP BY 1, 2"""


class ProblemWriter:
    """It takes the store for one query at a time, so only the thread that writes the store may use it."""

    def __init__(self, store: Store, read: ReadText, pause: Callable[[], None]) -> None:
        self._store, self._read, self._pause = store, read, pause
        self._rows: dict[int, int] = {}
        self._targets: dict[int, dict[str, int]] = {}
        """By strand, the number of its rows, and that in each target."""

    def write(self, *, final: bool) -> None:
        """Unless it is `final`, readers work out the order of problems, from counts that are always right."""
        store = self._store
        sizes = {strand_with(store, key): int(size) for key, size in store.query(_SIZES)}
        evidence = RunEvidence(store, sizes, self._pause)
        self._rows = {strand.id: size for strand, size in sizes.items()}
        has_targets = store.value("SELECT 1 FROM attempts_counts WHERE NOT loose")
        for strand, target, count in store.query(_BY_TARGET) if has_targets else ():
            self._targets.setdefault(strand, {})[target] = count
        parts = join(list(sizes), evidence, self._pause)
        parts.sort(key=lambda part: (-sum(self._rows[strand.id] for strand in part.strands), part.id))
        accounts, symbols = {}, {}
        for place, part in enumerate(parts):
            accounts[part.id], symbols[part.id] = self._account(part, evidence, read=place < MOST_READ)
            self._pause()
        homes = {strand.id: strand.home for strand in sizes}
        with store:
            for table in ("joins", "accounts", "namings", "ranking", "run"):
                store.execute(f"DELETE FROM {table}")
            moved = ((each.id, part.id) for part in parts for each in part.strands if homes[each.id] != part.id)
            store.execute_many("INSERT INTO joins VALUES (?, ?)", moved)
            for table, rows in (("accounts", accounts), ("namings", evidence.namings)):
                pickled = ((key, pickle.dumps(tuple(row))) for key, row in rows.items())
                store.execute_many(f"INSERT INTO {table} VALUES (?, ?)", pickled)
            ranked = store.numbers(PROBLEMS)
            if final:
                store.execute_many("INSERT INTO ranking VALUES (?, ?)", enumerate(ranked))
            leads = [self._lead(key, accounts[key], symbols[key]) for key in ranked[:MOST_READ] if key in accounts]
            store.execute("INSERT INTO run VALUES (?)", self._headline(len(ranked), leads))

    def _account(self, part: Part, evidence: RunEvidence, *, read: bool) -> tuple[Account, Sequence[str]]:
        """Return what is said of a problem, and the symbols that its text names."""
        sizes: Counter[int] = Counter()
        for strand in part.strands:
            sizes[strand.group_id] += self._rows[strand.id]
        group = self._store.rows(GroupRow, "id = ?", min(sizes, key=lambda key: (-sizes[key], key)))[0]
        failed = [each for strand in part.strands if strand.group_id == group.id for each in evidence.failed[strand.id]]
        compared = failed if group.kind == "mismatch" else []
        errors = {each.row: error for each in compared if (error := greatest_error(each.message))}
        finding = shared_pattern(self._examples(compared)) if read else None
        symbols = self._symbols(group) if read and not compared and not part.strands[0].subject else ()
        sampled = not evidence.sampled.isdisjoint([*(strand.id for strand in part.strands), *part.functions])
        sampled &= any(case.parameters for case in part.failing)
        targets: Counter[str] = Counter()
        for strand in part.strands:
            targets.update(self._targets.get(strand.id, {}))
        return account_of(part, Seen(group.title, group.kind, finding, errors, targets, sampled)), symbols

    def _text(self, row: FailureRow) -> str:
        with suppress(ExploreError, OSError):
            if sum(end - start for start, end in unpack_spans(row.spans)) <= LONGEST_EXAMPLE:
                return self._read(row)
        return ""

    def _examples(self, failed: list[Failed]) -> list[tuple[str, Example]]:
        failed.sort(key=lambda each: each.test)
        chosen = dict.fromkeys(failed[len(failed) * (2 * n + 1) // (2 * EXAMPLES)] for n in range(EXAMPLES) if failed)
        found = []
        for each in chosen:
            text = self._text(self._store.rows(FailureRow, "id = ?", each.row)[0])
            # A reader's fault must not cost the index. It is reported when the failure is opened.
            with suppress(Exception):
                found.append((each.test, numbers_in(text) if text else Example(None)))
        return found

    def _symbols(self, group: GroupRow) -> Sequence[str]:
        for row in self._store.rows(FailureRow, "counted AND is_row AND group_id = ? LIMIT 1", group.id):
            text = self._text(row) if group.kind == "filecheck" else ""
            with suppress(Exception):
                return symbols_in(row.message, text).symbols
        return ()

    def _lead(self, problem: int, account: Account, symbols: Sequence[str]) -> Lead:
        query = f"SELECT total(cases), total(cases * (group_id = {LOST} AND strand > 0)) FROM strand_counts"
        distinct, lost = self._store.query(f"{query} WHERE strand IN ({STRANDS_OF})", problem)[0]
        return Lead(account, int(distinct), int(lost), symbols)

    def _headline(self, problems: int, leads: Sequence[Lead]) -> str:
        store, passing = self._store, list[str]()
        failing: Counter[str] = Counter()
        for targets in self._targets.values():
            failing.update(targets)
        for row in store.rows(TargetRow, f"status = 'passed' LIMIT {MOST_TARGETS}") if failing else ():
            if len(passing) < MOST_TARGETS:
                packed = (name for rows in passes_of(store, row.id, row.blocks) for name in rows.names)
                passing += [row.name] if row.name else packed
        total = int(store.value("SELECT total(cases) FROM strand_counts"))
        return headline(total, problems, leads, failing, passing)

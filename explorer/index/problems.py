"""Works out a run's problems from its strands, and stores them. Its work is bounded, whatever the size of the logs."""

import pickle
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from explorer.analysis.examples import Example, numbers_in, shared_pattern, symbols_in
from explorer.analysis.headline import Lead, headline
from explorer.analysis.problem_facts import Seen, account_of, shared_values
from explorer.analysis.problems import Part, join
from explorer.analysis.strands import greatest_error
from explorer.index.cases import Failed, RunEvidence, strand_with
from explorer.resolve.retries import LOST
from explorer.store.database import Store
from explorer.store.passes import passed_targets
from explorer.store.problems import PROBLEMS, problem_of
from explorer.store.rows import FailureRow, GroupRow, unpack_spans
from explorer.text import one_line

MOST_STRANDS = 600
"""The largest are compared. Any others stay in their home problems, and add to their counts only."""
MOST_READ, EXAMPLES = 16, 3
"""Of so many problems, so many failures are read in full."""
EXAMPLE_BYTES, RULED_BYTES = 10_000, 100_000
"""What one problem's examples may hold together. Where a rule shows them to be one bug, they are worth more."""
MOST_TARGETS, MOST_ALIKE, LONGEST_TITLE = 4000, 100, 120

ReadText = Callable[[FailureRow], str]
_SIZES = f"""SELECT strand, total(cases) FROM strand_counts WHERE n GROUP BY 1
ORDER BY 2 DESC, 1 LIMIT {MOST_STRANDS}"""
_LOST = f"""SELECT {problem_of("counts.strand")}, sum(cases) FROM strand_counts counts
WHERE group_id = {LOST} AND strand > 0 GROUP BY 1"""
_FURTHER_STRAND = """SELECT 1 FROM strands WHERE home = ?
AND EXISTS (SELECT 1 FROM strand_counts WHERE strand = strands.id AND n) LIMIT 1 OFFSET ?"""
_BY_TARGET = """SELECT coalesce(strand, group_id), target, count(*)
FROM failures NOT INDEXED CROSS JOIN attempts ON attempts.id = attempt
WHERE failures.id BETWEEN ? AND ? AND counted AND is_row AND target NOTNULL GROUP BY 1, 2"""


def _size(row: FailureRow) -> int:
    return sum(end - start for start, end in unpack_spans(row.spans))


class ProblemWriter:
    """It takes the store for one query at a time, so only the thread that writes the store may use it."""

    def __init__(self, store: Store, read: ReadText, pause: Callable[[], None]) -> None:
        self._store, self._read, self._pause = store, read, pause
        self._examples: dict[bytes, Example] = {}
        self._rows: dict[int, int] = {}
        self._targets: dict[int, dict[str, int]] = {}
        """By strand, the number of its rows, and that in each target."""
        self._partial: set[int] = set()
        """The problems that have more strands than were compared."""

    def write(self, *, final: bool) -> None:
        """Unless it is `final`, readers work out the order of problems, from counts that are always right."""
        store = self._store
        sizes = {strand_with(store, key): int(size) for key, size in store.query(_SIZES)}
        evidence = RunEvidence(store, sizes, self._pause)
        self._rows = {strand.id: size for strand, size in sizes.items()}
        if len(sizes) == MOST_STRANDS:
            compared = Counter(strand.home for strand in sizes)
            self._partial = {home for home, count in compared.items() if store.value(_FURTHER_STRAND, home, count)}
        if store.value("SELECT 1 FROM attempts_counts WHERE NOT loose"):
            self._count_by_target()
        parts = join(list(sizes), evidence, self._pause)
        parts.sort(key=lambda part: (-sum(self._rows[strand.id] for strand in part.strands), part.id))
        leads = {part.id: self._lead(part, evidence, read=place < MOST_READ) for place, part in enumerate(parts)}
        accounts = {key: lead.account for key, lead in leads.items()}
        passing = (
            list(islice(passed_targets(self._store, MOST_TARGETS), MOST_TARGETS))
            if self._targets and len(parts) > 1
            else []
        )
        homes = {strand.id: strand.home for strand in sizes}
        with store:
            for table in ("joins", "accounts", "namings", "examples", "ranking", "run"):
                store.execute(f"DELETE FROM {table}")
            moved = ((each.id, part.id) for part in parts for each in part.strands if homes[each.id] != part.id)
            store.execute_many("INSERT INTO joins VALUES (?, ?)", moved)
            for table, rows in (("accounts", accounts), ("namings", evidence.namings), ("examples", self._examples)):
                pickled = ((key, pickle.dumps(tuple(row))) for key, row in rows.items())
                store.execute_many(f"INSERT INTO {table} VALUES (?, ?)", pickled)
            store.execute(f"INSERT INTO ranking (id, cases) SELECT id, cases FROM ({PROBLEMS})")
            store.execute("INSERT INTO run VALUES (?)", self._headline(leads, passing))
            if not final:
                store.execute("DELETE FROM ranking")

    def _count_by_target(self) -> None:
        for ids in self._store.slices("failures"):
            for strand, target, count in self._store.query(_BY_TARGET, *ids):
                counts = self._targets.setdefault(strand, {})
                counts[target] = counts.get(target, 0) + count
            self._pause()

    def _lead(self, part: Part, evidence: RunEvidence, *, read: bool) -> Lead:
        """Return all that is said of a problem, but for its counts."""
        self._pause()
        sizes: Counter[int] = Counter()
        for strand in part.strands:
            sizes[strand.group_id] += self._rows[strand.id]
        group = self._store.rows(GroupRow, "id = ?", min(sizes, key=lambda key: (-sizes[key], key)))[0]
        failed = [each for strand in part.strands if strand.group_id == group.id for each in evidence.failed[strand.id]]
        compared = failed if group.kind == "mismatch" else []
        errors = {each.row: error for each in compared if (error := greatest_error(each.message))}
        finding = (
            shared_pattern(self._numbers(compared, RULED_BYTES if part.found else EXAMPLE_BYTES)) if read else None
        )
        symbols = self._symbols(group) if read and not compared and not part.strands[0].subject else ()
        sampled = not evidence.sampled.isdisjoint([*(strand.id for strand in part.strands), *part.functions])
        sampled &= any(case.parameters for case in part.failing)
        targets: Counter[str] = Counter()
        for strand in part.strands:
            targets.update(self._targets.get(strand.id, {}))
        all_strands = part.id not in self._partial
        all_cases = all_strands and evidence.sampled.isdisjoint(strand.id for strand in part.strands)
        title = self._title(part, group)
        seen = Seen(title, group.kind, finding, errors, targets, sampled, read, all_strands, all_cases)
        return Lead(account_of(part, seen), group.kind, 0, 0, symbols, () if sampled else shared_values(part))

    def _title(self, part: Part, group: GroupRow) -> str:
        """A group's title masks what may differ between its failures. Where nothing does, their own words say more."""
        strand = part.strands[0]
        is_brief = group.kind not in ("filecheck", "step")  # their messages are whole passages
        if "…" not in group.title or strand.subject or not is_brief or self._rows[strand.id] > MOST_ALIKE:
            return group.title
        query = "SELECT DISTINCT message FROM failures WHERE counted AND is_row AND group_id = ? LIMIT 2"
        if len(messages := self._store.query(query, group.id)) != 1:
            return group.title
        lead, message = group.title.partition(": ")[0], one_line(messages[0][0], LONGEST_TITLE)
        return f"{lead}: {message}" if group.kind in ("build", "machine") and lead not in message else message

    def _example(self, row: FailureRow, read: Callable[[], Example]) -> Example:
        identity = b"%d %d %s" % (row.key, row.digest, row.spans)
        if stored := self._store.value("SELECT example FROM examples WHERE identity = ?", identity):
            example = Example(*pickle.loads(stored))
        else:
            example = Example(None)
            # A reader's fault must not cost the index. It is reported when the failure is opened.
            with suppress(Exception):
                example = read()
        self._examples[identity] = example
        return example

    def _numbers(self, failed: list[Failed], most_bytes: int) -> list[tuple[str, Example]]:
        failed.sort(key=lambda each: each.test)
        chosen = dict.fromkeys(failed[len(failed) * (2 * n + 1) // (2 * EXAMPLES)] for n in range(EXAMPLES) if failed)
        rows = [self._store.rows(FailureRow, "id = ?", each.row)[0] for each in chosen]

        def numbers(row: FailureRow) -> tuple[str, Example]:
            return row.test or "", self._example(row, lambda: numbers_in(self._read(row)))

        return list(map(numbers, rows)) if sum(map(_size, rows)) <= most_bytes else []

    def _symbols(self, group: GroupRow) -> Sequence[str]:
        rows = self._store.rows(FailureRow, "counted AND is_row AND group_id = ? LIMIT 1", group.id)
        if not rows:
            return ()
        row, compares = rows[0], group.kind == "filecheck" and _size(rows[0]) <= RULED_BYTES
        return self._example(row, lambda: symbols_in(row.message, self._read(row) if compares else "")).symbols

    def _headline(self, leads: Mapping[int, Lead], passing: Sequence[str]) -> str:
        failing: Counter[str] = Counter()
        for targets in self._targets.values():
            failing.update(targets)
        lost = dict(self._store.query(_LOST))
        largest = self._store.query(f"SELECT id, cases FROM ranking ORDER BY place LIMIT {MOST_STRANDS}")
        counted = [leads[key]._replace(distinct=n, lost=lost.get(key, 0)) for key, n in largest if key in leads]
        total, problems = self._store.query("SELECT total(cases), count(*) FROM ranking")[0]
        return headline(int(total), problems, counted, failing, passing)

"""Reads the cases of some strands from the index, passes included. Past its limits it takes even samples."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple
from zlib import crc32

from explorer.analysis.cases import Naming, in_name, naming_of
from explorer.analysis.problems import Evidence
from explorer.analysis.subjects import function_of
from explorer.model.grouped import grouped
from explorer.model.problems import Case, Strand
from explorer.store.database import Store
from explorer.store.passes import passes_of
from explorer.store.problems import OWN_PROBLEM_BITS, ROWS_OF_STRAND

MOST_FAILURES, MOST_PASSES = 8000, 8000
"""How many are compared, in all."""
MOST_SEARCHED = 1_000_000
"""After so many passing tests, no further attempt is searched for the passes of the functions that failed."""
MOST_HELD = 32_000
"""Past so many names of passes, those at hand are thinned, since one attempt may hold millions."""
MOST_ATTEMPTS = 2000
_SIBLINGS = """SELECT other.id, other.passes, other.blocks FROM attempts own JOIN attempts other USING (build, target)
    WHERE own.id = ? AND other.passes"""


class Failed(NamedTuple):
    """The first failure of one test name in a strand."""

    row: int
    test: str
    attempt: int
    arguments: str
    message: str


def strand_with(store: Store, key: int) -> Strand:
    found = store.rows(Strand, "id = ?", key)
    return found[0] if found else Strand(key, key << OWN_PROBLEM_BITS, key)


def _fair_share(sizes: Iterable[int], total: int) -> int:
    """Return the most that each may have, so that the small keep all of theirs and the sum is within a total."""
    ordered = sorted(sizes)
    for done, size in enumerate(ordered):
        if size * (len(ordered) - done) > total:
            return max(total // (len(ordered) - done), 1)
        total -= size
    return max(ordered, default=1) or 1


def _start(function: str, test: str) -> str:
    """Return what the name of every test of a function begins with."""
    pairs = enumerate(zip(function, test, strict=False))
    return function[: next((at for at, (one, other) in pairs if one != other), len(test))]


class _Sample:
    """The names of each function's tests whose checksum is a multiple of that function's step."""

    def __init__(self, functions: Iterable[str]) -> None:
        self.names: dict[str, set[str]] = {function: set() for function in functions}
        self.steps = dict.fromkeys(self.names, 1)

    def add(self, names: Iterable[str]) -> None:
        for name in names:
            if (step := self.steps.get(function := function_of(name))) and crc32(name.encode()) % step == 0:
                self.names[function].add(name)
        if sum(map(len, self.names.values())) > MOST_HELD:
            self.thin(MOST_HELD // 2)

    def thin(self, total: int) -> None:
        most = _fair_share(map(len, self.names.values()), total)
        for function, names in self.names.items():
            if len(names) > most:
                step = self.steps[function] = self.steps[function] * math.ceil(len(names) / most)
                self.names[function] = {name for name in names if crc32(name.encode()) % step == 0}


class RunEvidence(Evidence):
    def __init__(self, store: Store, sizes: Mapping[Strand, int], pause: Callable[[], None]) -> None:
        """`sizes` counts the rows of each strand."""
        self._store, self._pause = store, pause
        self.sampled: set[int | str] = set()
        """The strands and the functions of which only some cases were taken."""
        most = _fair_share(sizes.values(), MOST_FAILURES)
        self.failed = {strand.id: self._failed(strand, math.ceil(size / most) or 1) for strand, size in sizes.items()}
        functions = {
            each.row: strand.function or function_of(each.test) for strand in sizes for each in self.failed[strand.id]
        }
        by_function = grouped((each for own in self.failed.values() for each in own), lambda each: functions[each.row])
        varied = {
            function: own
            for function, own in by_function.items()
            if own[0].test != function and any(each.arguments or in_name(each.test) for each in own[:3])
        }
        passes, unsearched = self._passes(varied)
        self.namings: dict[str, Naming] = {}
        for function, own in varied.items():
            self.namings[function] = naming_of({each.test: each.arguments for each in own}, passes[function])
            pause()

        def case(function: str, test: str, failed: Failed | None = None) -> Case:
            naming = None if failed and failed.attempt in unsearched else self.namings.get(function)
            values = naming.parameters(test, failed.arguments if failed else "") if naming else {}
            return Case(test, function, values, bool(failed), failed.row if failed else 0)

        failing = {
            key: [case(functions[each.row], each.test, each) for each in own] for key, own in self.failed.items()
        }
        super().__init__(failing, {key: [case(key, test) for test in tests] for key, tests in passes.items()})

    def _failed(self, strand: Strand, step: int) -> list[Failed]:
        """A failure's key is a hash, so it picks an even sample."""
        if step > 1:
            self.sampled.add(strand.id)
        self._pause()
        query = f"""SELECT min(id), test, attempt, arguments, message FROM failures
        WHERE {ROWS_OF_STRAND} AND test NOTNULL AND key % ?3 = 0 GROUP BY test"""
        return list(map(Failed._make, self._store.query(query, strand.id, strand.group_id, step)))

    def _attempts(self, own: Sequence[int]) -> dict[int, tuple[int, bytes]]:
        """Return the passes of some attempts, and then of their targets' other shards or of the other runs."""
        store, found = self._store, dict[int, tuple[int, bytes]]()
        rows = [store.query("SELECT id, passes, blocks, target FROM attempts WHERE id = ?", at)[0] for at in own]
        found.update((at, (passes, blocks)) for at, passes, blocks, _ in rows)
        for attempt in {target: at for at, _, _, target in rows if target}.values():
            found.update((at, (passes, blocks)) for at, passes, blocks in store.query(_SIBLINGS, attempt))
        if not all(target for *_, target in rows):
            query = f"SELECT id, passes, blocks FROM attempts WHERE target ISNULL AND passes LIMIT {MOST_ATTEMPTS}"
            if (
                store.value("SELECT total(json_extract(counts, '$.passed') * n) FROM attempts_counts WHERE loose")
                <= MOST_SEARCHED / 10
            ):
                found.update((at, (passes, blocks)) for at, passes, blocks in store.query(query))
        return found

    def _passes(self, failures: Mapping[str, list[Failed]]) -> tuple[dict[str, list[str]], set[int]]:
        """Return by function the names that only passed, and the attempts that there was no time to search."""
        own = sorted({each.attempt for failed in failures.values() for each in failed})
        starts = tuple({_start(function, failed[0].test) for function, failed in failures.items()})
        failing = {each.test for failed in failures.values() for each in failed}
        sample, unsearched, searched = _Sample(failures), set(own[MOST_ATTEMPTS:]), 0
        for attempt, (passes, blocks) in self._attempts(own[:MOST_ATTEMPTS]).items():
            if searched >= MOST_SEARCHED:
                unsearched.add(attempt)
                continue
            searched += passes * (1 + len(starts) // 20)
            for rows in passes_of(self._store, attempt, blocks):
                hits = (at for at, name in enumerate(rows.names) if name.startswith(starts) and name not in failing)
                sample.add(rows.names[at] for at in hits if rows.status(at) == "passed")
                self._pause()
        sample.thin(MOST_PASSES)
        self.sampled.update(function for function, step in sample.steps.items() if step > 1 or unsearched)
        return {function: sorted(names) for function, names in sample.names.items()}, unsearched

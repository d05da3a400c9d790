"""A workspace that a test feeds by hand, for what a real one does only by chance or at great size."""

import threading
from collections.abc import Sequence
from dataclasses import replace

from explorer.model import runs
from explorer.model.problems import Problem
from explorer.workspace.known import Known
from explorer.workspace.views import Contents, Detail, Hit, Overview, Progress


class Lazy(Sequence):
    def __init__(self, size, make):
        self.size, self.make, self.reads = size, make, 0

    def __len__(self):
        return self.size

    def __getitem__(self, index):
        if not 0 <= index < self.size:
            raise IndexError(index)
        self.reads += 1
        return self.make(index)


class StagedProblems:
    """Each group is a problem."""

    headline = ""

    def __init__(self, staged):
        self._staged = staged
        self.all = [
            Problem(each.id, "", each.title, each.kind, each.status, each.count, each.distinct, (each.id,))
            for each in staged.groups()
        ]

    def rows(self, problem):
        return self._staged.rows(problem)

    def first(self, problem):
        return self.rows(problem)[0]

    def parameters(self, failure):
        return {}

    def cases(self, problem, pause):
        return []

    def crash_of(self, failure):
        return None

    def is_new(self, problem):
        return False

    def new_failures(self, problem):
        return 0


class Staged:
    paths, follow, baseline, known = ("staged.log",), False, None, Known()
    problems = property(StagedProblems)

    def __init__(self, passing=0):
        self.version, self.progress = 0, Progress("reading", 10**8, 10**9, False)
        self.file = runs.LogFile("staged.log", 10**9, "bazel")
        self.attempt = runs.Attempt(self.file, 1, "gtest", (0, 10**9), "//a:b", number=1, status="failed")
        self.all_targets = Lazy(passing, lambda index: runs.Target(f"//pkg:t{index}", "passed", 1))
        self.all_tests = Lazy(passing, lambda index: runs.Test(f"Suite.t{index}", "passed", 0.1, self.attempt))
        self.closed = threading.Event()
        self._groups, self._rows = {}, {}

    def add(self, title, *names):
        rows = self._rows.setdefault(title, [])
        group = runs.Group(f"g{list(self._rows).index(title)}", title, "exception", "One error.")
        rows += [
            runs.Failure(name, name, "failed", self.attempt, "gtest", group, (), title, case=hash(name))
            for name in names
        ]
        self._groups[title] = replace(group, count=len(rows), distinct=len(rows))
        self.version += 1

    def finish(self):
        self.progress = self.progress._replace(finished=True)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.closed.set()

    def load(self):
        self.closed.wait()

    def overview(self):
        count = sum(group.count for group in self._groups.values())
        tests = {"failed": count, "passed": len(self.all_tests)}
        return Overview({}, tests, {}, 1, 1, count, count, [], not self.progress.finished)

    def groups(self):
        return sorted(self._groups.values(), key=lambda group: -group.count)

    def rows(self, group):
        return list(self._rows[group.title])

    def files_with(self, loose):
        return {}

    def contents(self, file, loose=False):
        return Contents("no_status", 0, {})

    def attempts_in(self, file):
        return []

    def files(self):
        return [self.file]

    def targets(self, failing_only=False):
        return self.all_targets

    def tests(self, attempt=None, failing_only=False):
        return self.all_tests

    def attempts(self, target):
        return []

    def change(self, failure):
        return None

    def shared(self, group, cancelled):
        return []

    def retry_counts(self):
        return {}

    def detail(self, failure):
        return Detail(failure, f"all about {failure.test}", [], [], [], [], None, None, "single", [])

    def search(self, query, limit, cancelled):
        return [Hit(f"answer to {query}", "test", (0,), "passed", None, None, 0)]

"""A workspace that a test feeds by hand, for what a real one does only by chance or at great size."""

import threading
from collections.abc import Sequence

from explorer.model import runs
from explorer.workspace.views import Detail, Hit, Overview, Progress
from tests.support import NamedFailure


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


class Staged:
    paths, follow, baseline = ("staged.log",), False, None

    def __init__(self, passing=0):
        self.version, self.progress = 0, Progress("reading", 10**8, 10**9, False)
        self.file = runs.LogFile("staged.log", 10**9, "bazel")
        self.attempt = runs.Attempt(self.file, 1, "gtest", (0, 10**9), "//a:b", number=1, status="failed")
        self.all_targets = Lazy(passing, lambda index: runs.Target(f"//pkg:t{index}", "passed", 1))
        self.all_tests = Lazy(passing, lambda index: runs.Test(f"Suite.t{index}", "passed", 0.1, self.attempt))
        self.closed = threading.Event()
        self._groups = {}

    def add(self, title, *names):
        group = self._groups.setdefault(title, runs.Group(f"g{len(self._groups)}", title, "exception", "One error."))
        for name in names:
            case = runs.Case([])
            case.failures.append(
                NamedFailure(name, name, "failed", self.attempt, "gtest", "", title, 0, runs.packed(()), group, case)
            )
            group.rows += case.failures
        group.count = len(group.rows)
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

    def loose_attempts(self):
        return {}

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

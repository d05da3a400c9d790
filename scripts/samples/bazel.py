"""The console output of `bazel test --test_output=errors`."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from scripts.samples.runners import Run, plural

OUTPUT = "/build/cache/execroot/lumen/bazel-out/k8-opt"
_WORDS = {"passed": "PASSED", "failed": "FAILED", "timeout": "TIMEOUT"}


@dataclass
class Known:
    """What a log holds, counted as it is written."""

    targets: Counter[str] = field(default_factory=Counter)
    tests: Counter[str] = field(default_factory=Counter)
    attempts: int = 0
    failures: int = 0

    def count(self, run: Run) -> None:
        self.tests.update(result.status for result in run.results)
        self.failures += run.failures


def banner(name: str, output: str) -> str:
    return f"{'=' * 20} Test output for {name}:\n{output}{'=' * 80}\n"


def log_head(label: str) -> str:
    """Return the lines that begin a test.log on disk."""
    return f'exec ${{PAGER:-/usr/bin/less}} "$0" || exit 1\nExecuting tests from {label}\n{"-" * 77}\n'


class Build:
    def __init__(self, rng: random.Random) -> None:
        self.known = Known()
        self._rng = rng
        self._output: list[str] = []
        self._summary: dict[str, list[str]] = {
            key: [] for key in ("build_failed", "passed", "flaky", "timeout", "failed")
        }

    def passes(self, label: str) -> None:
        self._verdict(label, "passed", f"PASSED in {self._rng.lognormvariate(1, 1.2):.1f}s")

    def fails_to_build(self, label: str, error: str) -> None:
        self._output.append(error + "\n")
        self._verdict(label, "build_failed", "FAILED TO BUILD")
        self.known.failures += 1

    def tests(self, label: str, shards: Sequence[Sequence[Run]]) -> None:
        """Add a target with the attempts of each shard, at least one of which fails."""
        folder = f"{OUTPUT}/testlogs/{label[2:].replace(':', '/')}"
        status, paths = "flaky", []
        for number, attempts in enumerate(shards, 1):
            name = f"{label} (shard {number} of {len(shards)})" if len(shards) > 1 else label
            place = f"{folder}/shard_{number}_of_{len(shards)}" if len(shards) > 1 else folder
            logs = []
            for attempt, run in enumerate(attempts, 1):
                if not run.failures:
                    continue
                last = attempt == len(attempts)
                timed_out = any(result.status == "timeout" for result in run.results)
                path = f"{place}/test.log" if last else f"{place}/test_attempts/attempt_{attempt}.log"
                logs = [path, *logs] if last else [*logs, path]
                status = ("timeout" if timed_out else "failed") if last else status
                self._output += [f"{'TIMEOUT' if timed_out else 'FAIL'}: {name} (see {path})\n", banner(name, run.text)]
                self.known.attempts += 1
                self.known.count(run)
            paths += logs
        runs = sum(map(len, shards))
        times = [300.0 if status == "timeout" else self._rng.uniform(3, 19) for _ in range(runs)]
        mean = sum(times) / runs
        deviation = (sum((time - mean) ** 2 for time in times) / runs) ** 0.5
        word = _WORDS.get(status, "FLAKY, failed")
        stats = f"max = {max(times):.1f}s, min = {min(times):.1f}s, avg = {mean:.1f}s, dev = {deviation:.1f}s"
        lines = [f"{word} in {len(paths)} out of {runs} in {max(times):.1f}s", f"Stats over {runs} runs: {stats}"]
        self._verdict(label, status, "\n  ".join(lines + paths))

    def _verdict(self, label: str, status: str, text: str) -> None:
        self._summary[status].append(f"{label:<72} {text}\n")
        self.known.targets[status] += 1

    def text(self) -> str:
        counts = self.known.targets
        total, passing, unbuilt = counts.total(), counts["passed"] + counts["flaky"], counts["build_failed"]
        failing = total - passing - unbuilt
        parts = [
            (passing, f"{plural(passing, 'test')} {'passes' if passing == 1 else 'pass'}"),
            (unbuilt, f"{unbuilt} {'fails' if unbuilt == 1 else 'fail'} to build"),
            (failing, f"{failing} {'fails' if failing == 1 else 'fail'} locally"),
        ]
        *first, last = (words for count, words in parts if count)
        listed = f"{', '.join(first)} and {last}" if first else last
        return "".join(
            [
                f"INFO: Analyzed {plural(total, 'target')} (212 packages loaded, 9140 targets configured).\n",
                f"INFO: Found {plural(total, 'test target')}...\n",
                *self._output,
                "INFO: Elapsed time: 1873.402s, Critical Path: 904.11s\n",
                "FAILED: Build did NOT complete successfully\n" * bool(unbuilt),
                *(line for lines in self._summary.values() for line in sorted(lines)),
                f"\nExecuted {total - unbuilt} out of {plural(total, 'test')}: {listed}.\n",
            ]
        )

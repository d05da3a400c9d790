"""A scratch folder, and commands that run in it under a clock."""

import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
EXPLORE = str(Path(sys.executable).with_name("explore"))
COMMAND_SECONDS = 1800


class BenchError(Exception):
    """A measure could not be taken."""


class Timed(NamedTuple):
    seconds: float
    megabytes: float
    """The peak memory of the largest process."""


def reap(child: subprocess.Popen[bytes], seconds: float) -> float:
    """Wait for a child that leads its own session, and return the peak megabytes of it or of any one descendant."""

    def kill() -> None:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)

    timer = threading.Timer(seconds, kill)
    timer.start()
    try:
        _, status, usage = os.wait4(child.pid, 0)
    except BaseException:
        kill()
        raise
    finally:
        timer.cancel()
    child.returncode = os.waitstatus_to_exitcode(status)
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def _write(kind: str, path: Path, size: int) -> int:
    from bench.logs import WRITERS

    return WRITERS[kind](path, size)


class Rig:
    def __init__(self, folder: Path, scale: float, repeats: int, cap: float) -> None:
        self.folder, self.scale, self.repeats, self.cap = folder, scale, repeats, cap
        self.cache = folder / "cache"
        kept = {key: value for key, value in os.environ.items() if key in ("PATH", "LD_LIBRARY_PATH")}
        self.env = {
            **kept,
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "EXPLORE_CACHE_DIR": str(self.cache),
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "LANG": "C.UTF-8",
        }

    def scaled(self, full: float) -> int:
        return max(round(full * self.scale), 1)

    def write(self, kind: str, full: float) -> tuple[Path, int]:
        """Write an input of the scaled size, and return it with its number of passing tests."""
        path, size = self.folder / f"{kind}-{full:.0f}.log", self.scaled(full)
        if shutil.disk_usage(self.folder).free < size * 1.3:
            raise BenchError(f"too little free space in {self.folder}; use --folder or --scale")
        # A child's peak memory starts from its parent's, so this process stays small and another does the writing.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            passed = pool.submit(_write, kind, path, size).result()
        os.sync()  # or writing it out to the disk would take a core from what is measured
        return path, passed

    def clear_cache(self) -> None:
        shutil.rmtree(self.cache, ignore_errors=True)

    def cache_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.cache.rglob("*") if path.is_file())

    def run(self, *command: str | Path, output: Path | None = None) -> Timed:
        errors = self.folder / "stderr"
        with open(output or os.devnull, "wb") as out, open(errors, "wb") as err:
            start = time.perf_counter()
            child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                env=self.env,
                cwd=ROOT,
                start_new_session=True,
            )
            megabytes = reap(child, COMMAND_SECONDS)
            seconds = time.perf_counter() - start
        if child.returncode:
            said = errors.read_text(errors="replace")[-200:]
            raise BenchError(f"{Path(command[0]).name} exited {child.returncode}: {said}")
        return Timed(seconds, megabytes)

    def cold_index(self, path: Path) -> Timed:
        self.clear_cache()
        return self.run(EXPLORE, "index", path)

    def check_passed(self, path: Path, passed: int) -> None:
        """A quick wrong answer is no result."""
        output = self.folder / "summary.json"
        self.run(EXPLORE, "summary", path, "--json", output=output)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            counted = pool.submit(_passed_in, output).result()
        if counted != passed:
            raise BenchError(f"explore counted {counted:,} passing tests in {path.name}, not {passed:,}")


def _passed_in(summary: Path) -> int:
    return int(json.loads(summary.read_bytes())["tests"].get("passed", 0))

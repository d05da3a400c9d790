"""`explore record` and `explore plugin`: a pytest run that keeps both sides of its failed comparisons."""

import argparse
import os
import selectors
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import IO

from explorer.errors import ExploreError
from explorer.model.marks import is_recording
from explorer.text import counted, one_line

LOG_NAME = "recorded.log"
MODULE = "explore_plugin"
_STEP = 1 << 16
_POLL_SECONDS = 0.2


def plugin_source() -> str:
    return files("explorer").joinpath("pytest_plugin.py").read_text(encoding="utf-8")


def print_plugin(_args: argparse.Namespace) -> int:
    sys.stdout.write(plugin_source())
    return 0


def record(args: argparse.Namespace) -> int:
    """Run the command, and return its exit status."""
    command = args.program[1:] if args.program[:1] == ["--"] else args.program
    if not command:
        raise ExploreError("name the command to run, as in `explore record -- pytest tests/`")
    if shutil.which(command[0]) is None:
        raise ExploreError(f"cannot run {command[0]}: there is no such program")
    folder = Path(args.output)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for earlier in _recordings(folder):
            earlier.unlink()
        log = open(folder / LOG_NAME, "wb", buffering=0)  # noqa: SIM115
    except OSError as error:
        raise ExploreError(f"cannot record into {folder}: {error.strerror}") from None
    with log, tempfile.TemporaryDirectory(prefix="explore-plugin-") as home:
        status = _run(command, _environment(Path(home), folder, args.limit), log)
    saved = counted(len(_recordings(folder)), "comparison")
    # A bare word could be taken for a command.
    shown = shlex.quote(os.path.join(folder, ""))
    print(f"explore: recorded the log and {saved}. To see them: explore {one_line(shown)}", file=sys.stderr)
    return status if status >= 0 else 128 - status


def _recordings(folder: Path) -> list[Path]:
    def is_ours(path: Path) -> bool:
        with suppress(OSError), open(path, "rb") as file:
            return is_recording(file.read(64))
        return False

    return list(filter(is_ours, folder.glob("tensors/*.safetensors")))


def _environment(home: Path, folder: Path, limit: int | None) -> dict[str, str]:
    """Install the plugin in `home`, as an entry point: a Python that ignores PYTHONPATH then still runs its tests."""
    (home / f"{MODULE}.py").write_text(plugin_source(), encoding="utf-8")
    (about := home / f"{MODULE}-1.dist-info").mkdir()
    (about / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {MODULE}\nVersion: 1\n")
    (about / "entry_points.txt").write_text(f"[pytest11]\n{MODULE} = {MODULE}\n")
    env = dict(os.environ, EXPLORE_RECORD_DIR=str(folder.resolve()))
    env["PYTHONPATH"] = os.pathsep.join(filter(None, (env.get("PYTHONPATH"), str(home))))
    if env.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD"):
        env["PYTEST_PLUGINS"] = ",".join(filter(None, (env.get("PYTEST_PLUGINS"), MODULE)))
    if limit:
        env["EXPLORE_RECORD_LIMIT"] = str(limit)
    if sys.stdout.isatty():  # pytest sees a pipe, but its reader has a terminal.
        env.setdefault("COLUMNS", str(shutil.get_terminal_size().columns))
        if not env.get("NO_COLOR"):
            env.setdefault("PY_COLORS", "1")
    return env


def _run(command: list[str], env: dict[str, str], log: IO[bytes]) -> int:
    """Pass the command's two outputs on, and write both to the log."""
    with (
        subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child,
        selectors.DefaultSelector() as selector,
    ):
        # The terminal sends Ctrl+C to the command too, which then prints its report.
        before = (
            signal.signal(signal.SIGINT, signal.SIG_IGN),
            signal.signal(signal.SIGTERM, lambda *_: child.terminate()),
        )
        try:
            assert child.stdout and child.stderr
            selector.register(child.stdout, selectors.EVENT_READ, sys.stdout.buffer)
            selector.register(child.stderr, selectors.EVENT_READ, sys.stderr.buffer)
            _copy(selector, child, log)
            return child.wait()
        finally:
            signal.signal(signal.SIGINT, before[0])
            signal.signal(signal.SIGTERM, before[1])


def _copy(selector: selectors.BaseSelector, child: "subprocess.Popen[bytes]", log: IO[bytes]) -> None:
    lost = None
    while selector.get_map():
        ended, ready = child.poll() is not None, selector.select(_POLL_SECONDS)
        if ended and not ready:
            break  # A server that the tests left running may hold the pipes open for ever.
        for key, _ in ready:
            if not (data := os.read(key.fd, _STEP)):
                selector.unregister(key.fileobj)
            with suppress(OSError):  # The tests go on without a reader,
                key.data.write(data)
                key.data.flush()
            try:
                log.write(data)
            except OSError as error:  # and on a full disk.
                lost = error
    if lost:
        print(f"explore: warning: part of the log could not be written: {lost.strerror}", file=sys.stderr)

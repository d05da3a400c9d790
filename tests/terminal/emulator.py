"""Runs a shell command on a real pseudo-terminal and shows what a user would see."""

import fcntl
import os
import re
import select
import signal
import struct
import subprocess
import sys
import termios
import threading
import time
from contextlib import suppress
from pathlib import Path

import pyte
import pytest

PATIENCE = 60

# Keyboard protocols and mode queries, which pyte would draw as text.
_UNKNOWN = re.compile(rb"\x1b\[(?:[<>=][0-9;]*[a-z]|\?[0-9]+\$p)")
_UNFINISHED = re.compile(rb"\x1b(?:\[[0-9;<>=?$]*)?\Z")
_MODE = re.compile(rb"\x1b\[\?([0-9]+)([hl])")
# Takes the terminal as the controlling one, and undoes what Python itself does to signals and a C locale.
_LOGIN = (
    "import fcntl, os, signal, sys, termios; fcntl.ioctl(0, termios.TIOCSCTTY, 0); "
    "signal.signal(signal.SIGPIPE, signal.SIG_DFL); "
    "os.execvpe('sh', ['sh', '-c', 'unset LC_CTYPE; ' + sys.argv[1]], os.environ)"
)


class Terminal:
    def __init__(self, command, cwd, environment, size=(80, 24)):
        self._tag = os.urandom(8).hex()  # marks our descendants, which inherit it
        self._master, self._slave = os.openpty()
        self._screen = pyte.Screen(*size)
        self._lock = threading.Lock()
        self._hung_up = threading.Event()
        self.output = b""
        self.resize(*size)
        self._settings = termios.tcgetattr(self._slave)
        self.process = subprocess.Popen(
            [sys.executable, "-S", "-c", _LOGIN, command],
            stdin=self._slave,
            stdout=self._slave,
            stderr=self._slave,
            cwd=cwd,
            env=environment | {"TERMINAL_TAG": self._tag},
            start_new_session=True,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        stream, held = pyte.ByteStream(self._screen), b""
        while not self._hung_up.is_set():
            if select.select([self._master], [], [], 0.05)[0]:
                with self._lock:
                    data = os.read(self._master, 1 << 16)
                    self.output += data
                    data = held + data
                    end = unfinished.start() if (unfinished := _UNFINISHED.search(data)) else len(data)
                    stream.feed(_UNKNOWN.sub(b"", data[:end]))
                    held = data[end:]

    @property
    def text(self):
        with self._lock:
            return "\n".join(self._screen.display)

    def type(self, keys):
        os.write(self._master, keys.encode())

    def resize(self, columns, rows):
        with self._lock:
            self._screen.resize(rows, columns)
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            assert time.monotonic() < deadline, f"the condition never held; the screen shows:\n{self.text}"
            time.sleep(0.03)
        return result

    def see(self, *present, without=()):
        def shown():
            text = self.text
            return all(part in text for part in present) and not any(part in text for part in without)

        self.until(shown)

    def rest(self, seconds=0.5):
        """Wait until nothing has been sent for that long."""

        def quiet():
            sent = len(self.output)
            time.sleep(seconds)
            return len(self.output) == sent

        self.until(quiet)

    def exit_status(self):
        self.until(lambda: self.process.poll() is not None)
        if not self._hung_up.is_set():
            self.until(lambda: not select.select([self._master], [], [], 0)[0])
        with self._lock:
            assert b"Traceback (most recent call last):\r\n  File" not in self.output.rpartition(b"\x1b[?1049l")[2]
        return self.process.returncode

    def changed_modes(self):
        """Return the private modes (alternate screen, mouse, hidden cursor ...) that are not as a shell expects."""
        last = {int(number): state == b"h" for number, state in _MODE.findall(self.output)}
        return {number for number, is_set in last.items() if is_set != (number in (7, 25))}

    def is_restored(self):
        return not self.changed_modes() and termios.tcgetattr(self._slave) == self._settings

    def processes(self):
        """Return the command line of each living process that descends from ours, orphans included, by id."""
        if not Path("/proc/self/environ").exists():
            pytest.skip("finding orphans needs /proc")
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if self._tag.encode() in (folder / "environ").read_bytes():
                    found[int(folder.name)] = (folder / "cmdline").read_bytes().replace(b"\0", b" ").decode()
        return found

    def hang_up(self):
        """Drop the line, as a lost connection does."""
        if not self._hung_up.is_set():
            self._hung_up.set()
            self._reader.join()
            os.close(self._slave)
            os.close(self._master)

    def close(self):
        self.hang_up()
        with suppress(pytest.skip.Exception):
            for pid in self.processes():
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        self.process.kill()
        self.process.wait()

"""Holds the terminal through a stuck screen, a keyboard that does not send UTF-8, and Ctrl+Z."""

import os
import signal
import termios
import threading
from contextlib import suppress
from typing import Any

from textual import events
from textual.app import App, SuspendNotSupported
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

STUCK_SECONDS = 2
"""How long the app has to answer Ctrl+C before the process ends without it."""
# Mouse, paste, focus, resize and key reports off; line wrap, the main screen and the cursor back.
_RESTORE = b"\x1b[?1000;1003;1015;1006;2004;1004;2048l\x1b[<u\x1b[?7h\x1b[?1049l\x1b[?25h\x1b[m"


class TerminalDriver(LinuxDriver):
    _watchdog: threading.Timer | None = None

    def run_input_thread(self) -> None:
        while True:
            with suppress(UnicodeDecodeError):
                return super().run_input_thread()

    def process_message(self, message: Message) -> None:
        # This runs in the input thread, which goes on when the UI thread does not.
        if isinstance(message, events.Key) and message.key == "ctrl+c" and self._watchdog is None:
            self._watchdog = threading.Timer(STUCK_SECONDS, self._abandon)
            self._watchdog.daemon = True
            self._watchdog.start()
        super().process_message(message)

    def close(self) -> None:
        if self._watchdog is not None:
            self._watchdog.cancel()
        super().close()

    def _abandon(self) -> None:
        with suppress(OSError, termios.error):
            os.write(2, _RESTORE)
            if self.attrs_before is not None:
                termios.tcsetattr(self.fileno, termios.TCSANOW, self.attrs_before)
        os._exit(128 + signal.SIGINT)


def stop_job(app: App[Any]) -> None:
    """Do what Ctrl+Z does in a plain terminal.

    Textual stops only its own process, which strands the shell in `make | explore -`, and it stops even where no shell
    could resume it, as under `ssh -t`. The kernel's own handling of SIGTSTP gets both right.
    """
    with suppress(SuspendNotSupported), app.suspend():
        handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        os.killpg(0, signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, handler)
    app.refresh(layout=True)

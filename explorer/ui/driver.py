"""Textual's terminal driver, made to outlast a stuck screen and a keyboard that does not send UTF-8."""

import os
import signal
import termios
import threading
from contextlib import suppress
from typing import cast

from textual import events
from textual._ansi_sequences import ANSI_SEQUENCES_KEYS
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

STUCK_SECONDS = 2
"""How long the app has to answer Ctrl+C before the process ends without it."""
# Mouse, paste, focus, resize and key reports off; line wrap, the main screen and the cursor back.
_RESTORE = b"\x1b[?1000;1003;1015;1006;2004;1004;2048l\x1b[<u\x1b[?7h\x1b[?1049l\x1b[?25h\x1b[m"
# Textual takes these for Alt chords on a Mac. Here they are Esc and a key of ours that arrived together.
for _key in "1234fb":
    cast("dict[str, object]", ANSI_SEQUENCES_KEYS).pop(f"\x1b{_key}", None)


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

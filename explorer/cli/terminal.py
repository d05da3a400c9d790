"""Whether the app can be shown, and where piped data is while it has the keyboard."""

import os
import sys


def take_terminal() -> int | None:
    """Put the terminal on standard input, where the app expects it.

    Return the descriptor at which piped data now is (0 if there is none), or None where there can be no app.
    """
    if not sys.stdout.isatty() or os.environ.get("TERM", "") in ("dumb", "unknown"):
        return None
    if os.isatty(0):
        return 0
    try:
        terminal = os.open("/dev/tty", os.O_RDWR)
    except OSError:
        return None
    data = os.dup(0)
    os.dup2(terminal, 0)
    os.close(terminal)
    return data

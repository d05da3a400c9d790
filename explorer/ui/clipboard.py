"""Sends text to the user's clipboard."""

import base64
import os
import shutil
import subprocess
import sys
from typing import Any, NamedTuple

from textual.app import App

MAX_OSC52_BYTES = 100_000
"""Terminals drop longer sequences without a word; this is the lowest common limit."""
CLIPBOARD_SECONDS = 3


class Copied(NamedTuple):
    sent: bool
    """The text went to the terminal, to tmux or to a clipboard program."""
    certain: bool
    """A clipboard program on the user's own desktop took it. OSC 52 never answers."""


def _pipe(command: list[str], data: bytes) -> bool:
    if shutil.which(command[0]) is None:
        return False
    try:
        quiet = subprocess.DEVNULL
        done = subprocess.run(command, input=data, stdout=quiet, stderr=quiet, timeout=CLIPBOARD_SECONDS, check=False)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0


def _desktop_commands() -> list[list[str]]:
    if "SSH_CONNECTION" in os.environ or "SSH_TTY" in os.environ:
        return []
    if sys.platform == "darwin":
        return [["pbcopy"]]
    commands = [["wl-copy"]] if os.environ.get("WAYLAND_DISPLAY") else []
    if os.environ.get("DISPLAY"):
        commands += [["xclip", "-selection", "clipboard"], ["xsel", "--clipboard", "--input"]]
    return commands


def copy_text(app: App[Any], text: str) -> Copied:
    """Send text towards the user's clipboard by every route there is. It blocks, so call it from a thread."""
    data = text.encode(errors="replace")
    certain = any(_pipe(command, data) for command in _desktop_commands())
    # By default tmux drops a program's OSC 52, but sends its own for `load-buffer -w` (tmux 3.2 and later).
    in_tmux = bool(os.environ.get("TMUX"))
    sent = in_tmux and (_pipe(["tmux", "load-buffer", "-w", "-"], data) or _pipe(["tmux", "load-buffer", "-"], data))
    if len(base64.b64encode(data)) <= MAX_OSC52_BYTES:
        app.call_from_thread(app.copy_to_clipboard, data.decode())
        sent = True
    return Copied(sent or certain, certain)

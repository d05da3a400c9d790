"""What lies outside the app's own screen: the locale, the clipboard, the editor and the shell."""

import base64
import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from textual.app import App, SuspendNotSupported

from explorer.errors import ExploreError

if TYPE_CHECKING:
    from explorer.ui.app import ExploreApp

MAX_OSC52_BYTES = 100_000
"""Terminals drop longer sequences without a word; this is the lowest common limit."""
CLIPBOARD_SECONDS = 3
_GOTO_EDITORS = ("code", "codium", "cursor")
_COLON_EDITORS = ("subl", "hx", "zed")


class Copied(NamedTuple):
    sent: bool
    """The text went to the terminal, to tmux or to a clipboard program."""
    certain: bool
    """A clipboard program on the user's own desktop took it. OSC 52 never answers."""


def needs_ascii(environ: Mapping[str, str]) -> bool:
    """Whether the user's locale is one that is not UTF-8."""
    # Python rewrites a C locale in LC_CTYPE, and turns on UTF-8 mode when it does.
    coerced = sys.flags.utf8_mode and environ.get("LC_CTYPE") in ("C.UTF-8", "C.utf8", "UTF-8")
    names = ("LC_ALL", "LANG") if coerced and environ.get("LANG") else ("LC_ALL", "LC_CTYPE", "LANG")
    locale = next((environ[name] for name in names if environ.get(name)), "")
    return bool(locale) and "utf8" not in locale.lower().replace("-", "")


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


def editor_command(path: Path, line: int | None) -> list[str]:
    variable = "VISUAL" if os.environ.get("VISUAL", "").strip() else "EDITOR"
    try:
        command = shlex.split(os.environ.get(variable, "")) or ["vi"]
    except ValueError as error:
        raise ExploreError(f"${variable} is not a command: {error}") from None
    # An absolute path cannot be taken for an option.
    file, name = str(path.absolute()), Path(command[0]).name
    if line is None:
        return [*command, file]
    if name in _GOTO_EDITORS:
        return [*command, "--goto", f"{file}:{line}"]
    return [*command, f"{file}:{line}"] if name in _COLON_EDITORS else [*command, f"+{line}", file]


def open_editor(app: App[Any], path: Path, line: int | None) -> None:
    """Hand the terminal to the user's editor until it ends."""
    command = editor_command(path, line)
    if shutil.which(command[0]) is None:
        raise ExploreError(f"The editor {command[0]} was not found; set $VISUAL or $EDITOR")
    problem = None
    try:
        with app.suspend():
            # An exception that left this block would leave the app suspended.
            handler = signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C now belongs to the editor.
            try:
                if status := subprocess.run(command, check=False).returncode:
                    problem = f"{command[0]} ended with status {status}"
            except OSError as error:
                problem = f"{command[0]} did not start: {error.strerror}"
            signal.signal(signal.SIGINT, handler)
    except SuspendNotSupported:
        problem = "This terminal cannot be handed to an editor"
    app.refresh(layout=True)
    if problem:
        raise ExploreError(problem)


def note_written(app: App[Any], path: Path) -> Path:
    """Have a file named again once the screen is gone, and return its absolute path."""
    cast("ExploreApp", app).written.append(path.absolute())
    return path.absolute()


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

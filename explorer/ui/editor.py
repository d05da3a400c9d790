"""Opens a source file in the user's editor."""

import os
import shlex
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from explorer.errors import ExploreError

_GOTO_EDITORS = ("code", "codium", "cursor")
_COLON_EDITORS = ("subl", "hx", "zed")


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

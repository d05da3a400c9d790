import os
import sys
from contextlib import ExitStack

import pytest

from tests.support import ROOT
from tests.terminal.emulator import Terminal
from tests.terminal.logs import SMALL

EXPLORE = f"""#!/bin/sh
PYTHONPATH='{ROOT}' exec '{sys.executable}' -c 'import sys; from explorer.cli.main import main; sys.exit(main())' "$@"
"""


@pytest.fixture
def folder(tmp_path):
    """The user's current folder, which holds small.log."""
    (tmp_path / "work").mkdir()
    (tmp_path / "work" / "small.log").write_text(SMALL)
    return tmp_path / "work"


@pytest.fixture
def environment(tmp_path):
    """A bare login with `explore` on the path. Nothing leads to the tester's own tmux, desktop or home."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "explore").write_text(EXPLORE)
    (tmp_path / "bin" / "explore").chmod(0o755)
    return {
        "PATH": f"{tmp_path}/bin:{os.environ['PATH']}",
        "HOME": str(tmp_path),
        "TERM": "xterm-256color",
        "LANG": "C.UTF-8",
        "SSH_TTY": "pretended",
        "PS1": "ready> ",
        **{name: os.environ[name] for name in ("EXPLORE_CACHE_DIR", "XDG_CONFIG_HOME")},
    }


@pytest.fixture
def run(folder, environment):
    """Start a shell command on a new terminal."""
    with ExitStack() as stack:

        def start(command, size=(80, 24), **variables):
            terminal = Terminal(command, folder, environment | variables, size)
            stack.callback(terminal.close)
            return terminal

        yield start

"""`--known FILE`, which several commands take."""

from __future__ import annotations

import argparse
import os
from typing import TYPE_CHECKING

from explorer.model.marks import KNOWN_FILE

if TYPE_CHECKING:
    from explorer.workspace.known_file import KnownFile

COMMANDS = (None, "summary", "failures", "export", "sql", "history")


def add_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--known",
        metavar="FILE",
        help=f"failures that --check excuses: TOML or a result list; by default ./{KNOWN_FILE}",
    )


def read(args: argparse.Namespace) -> KnownFile | None:
    """Return the list that a command is to use, if it takes one and there is one."""
    if args.command not in COMMANDS or (args.known is None and not os.path.lexists(KNOWN_FILE)):
        return None
    from explorer.workspace.known_file import read_known

    return read_known(args.known)

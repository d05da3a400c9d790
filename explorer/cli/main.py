"""The entry point: runs a command, and turns whatever stops it into one line and an exit status."""

import gc
import os
import sys
from collections.abc import Sequence

from explorer.cli.arguments import parse
from explorer.cli.streams import prepare_streams
from explorer.errors import ExploreError
from explorer.text import one_line

INTERRUPTED, CLOSED_PIPE = 130, 141
GC_THRESHOLD = 20_000
"""Nearly all that a load makes is kept, so looking for garbage every 700 objects only slows it."""


def run(arguments: Sequence[str]) -> int:
    try:
        try:
            args = parse(arguments)
            from explorer.cli.commands import dispatch

            return dispatch(args)
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return CLOSED_PIPE
    except (ExploreError, OSError) as error:
        print(f"explore: {one_line(str(error))}", file=sys.stderr)
        return 2


def main() -> None:
    gc.set_threshold(GC_THRESHOLD)
    prepare_streams()
    status = run(sys.argv[1:])
    sys.stderr.flush()
    # Freeing a million records one by one would take longer than printing them did.
    os._exit(status)

"""The entry point: runs a command, and turns whatever stops it into one line and an exit status."""

import os
import sys
import traceback
from collections.abc import Sequence

from explorer.cli.arguments import parse
from explorer.cli.streams import prepare_streams
from explorer.errors import ExploreError
from explorer.text import one_line

INTERRUPTED, CLOSED_PIPE = 130, 141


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
    except Exception:  # Python would exit with 1, which says that a test failed
        traceback.print_exc()
        return 2


def main() -> None:
    prepare_streams()
    status = run(sys.argv[1:])
    sys.stderr.flush()
    # Freeing a million records one by one would take longer than printing them did.
    os._exit(status)

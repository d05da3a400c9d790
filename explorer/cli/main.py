"""The entry point: runs a command, and turns whatever stops it into one line and an exit status."""

import gc
import os
import sys
import traceback
from collections.abc import Sequence

from explorer.cli.arguments import parse, parser_for
from explorer.cli.commands import dispatch
from explorer.cli.streams import prepare_streams
from explorer.errors import ExploreError, NoPathsError
from explorer.text import one_line

INTERRUPTED, CLOSED_PIPE = 130, 141
YOUNG_OBJECTS = 20_000
"""A piece of a log makes thousands of events. Python's default, 700, spends a twentieth of the time on walking them."""


def run(arguments: Sequence[str]) -> int:
    try:
        try:
            args = parse(arguments)
            return dispatch(args)
        except NoPathsError:
            parser_for(args.command).print_help(sys.stderr)
            return 2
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
    if "_ARGCOMPLETE" in os.environ:
        from explorer.cli.completion import complete

        complete()
    gc.set_threshold(YOUNG_OBJECTS)
    prepare_streams()
    status = run(sys.argv[1:])
    sys.stderr.flush()
    # Freeing a million records one by one would take longer than printing them did.
    os._exit(status)

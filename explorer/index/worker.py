"""A child process that reads the pieces it is sent, and ends when its parent does."""

import gc
import os
import pickle
import signal

from explorer.index.piece import read_piece

NICENESS = 10
"""The screen, and the builds of other users, come first."""


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl+C does
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.nice(NICENESS)
    gc.freeze()
    gc.set_threshold(200_000)
    gc.enable()
    with os.fdopen(0, "rb") as requests, os.fdopen(1, "wb") as answers:
        while requests.peek(1):
            pickle.dump([read_piece(task) for task in pickle.load(requests)], answers)
            answers.flush()


if __name__ == "__main__":
    main()

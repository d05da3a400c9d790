"""A child process that reads the pieces it is sent, and ends when its parent does."""

import os
import pickle
import signal
import traceback

import zstandard

from explorer.errors import BugError
from explorer.index.piece import read_piece
from explorer.index.task import Outcome


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl+C does
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    with os.fdopen(0, "rb") as requests, os.fdopen(1, "wb") as answers:
        while requests.peek(1):
            tasks = pickle.load(requests)
            answer: list[Outcome] | BugError
            try:
                answer = [read_piece(task) for task in tasks]
            except Exception:
                answer = BugError(f"a worker failed on {tasks[0].location.path}:\n{traceback.format_exc()}")
            pickle.dump(zstandard.compress(pickle.dumps(answer), -1), answers)
            answers.flush()


if __name__ == "__main__":
    main()

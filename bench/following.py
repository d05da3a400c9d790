"""Follows a log while it is written in many appends, and prints what the early and the late ones cost, as JSON."""

import json
import resource
import statistics
import sys
import time
from pathlib import Path

from explorer.workspace.workspace import Workspace


def main(whole: Path, appends: int) -> None:
    live, step = whole.with_name("live.log"), whole.stat().st_size // appends
    live.write_bytes(b"")
    seconds, megabytes = [], []
    with Workspace([str(live)], follow=True) as workspace, whole.open("rb") as source, live.open("ab", 0) as writer:
        workspace.indexer.problems.polled = True  # as in the app, which puts off working out rules
        for _ in range(appends):
            writer.write(source.read(step))
            start = time.process_time()
            workspace.refresh()
            workspace.overview()
            for group in workspace.groups()[:30]:
                workspace.rows(group)
            seconds.append(time.process_time() - start)
            megabytes.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    tenth = appends // 10
    early, late = statistics.mean(seconds[tenth : 2 * tenth]), statistics.mean(seconds[-tenth:])
    print(json.dumps({"seconds": [early, late], "megabytes": [megabytes[2 * tenth], megabytes[-1]]}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))

"""Starts the app, and ends it cleanly however it is stopped."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from explorer import pacing
from explorer.text import one_line
from explorer.ui.loader import Loader
from explorer.workspace.workspace import Workspace

if TYPE_CHECKING:
    from explorer.ui.app import Shell
    from explorer.workspace.history import History
    from explorer.workspace.tensors import Tensors

GRACE_SECONDS = 2
"""How long the app has to close after a hang-up, and the reading after that, before they are left behind."""
SWITCH_SECONDS = 0.0005
"""A key takes many turns of the event loop, and each waits this long for a busy thread. Python's default is 5 ms."""
MOST_THREADS = 256
"""So many that slow calls, which nobody may wait for any more, keep no other from starting."""
_SIGNALS = (signal.SIGHUP, signal.SIGTERM, signal.SIGINT)


def run_app(workspace: Workspace, *, theme: str | None, failure_id: str | None, source_roots: list[Path]) -> int:
    """Return the exit status. Raises ExploreError, once the terminal is restored, when the logs could not be read."""
    sys.setswitchinterval(SWITCH_SECONDS)
    loader = Loader(workspace)
    pacing.screen_starting()
    loader.start()
    try:
        from explorer.ui.app import ExploreApp

        # The workspace would import this for the first selection, and an import in a thread slows the first keys.
        import_module("explorer.workspace.details")
        app = ExploreApp(loader, theme=theme, failure_id=failure_id, source_roots=source_roots)
        return _run(app, workspace.close)
    finally:
        workspace.close()
        loader.join(GRACE_SECONDS)


def run_tensor_app(tensors: Tensors, theme: str | None) -> int:
    from explorer.ui.app import TensorApp

    return _run(TensorApp(tensors, theme), lambda: None)


def run_history_app(history: History, theme: str | None, source_roots: list[Path]) -> int:
    from explorer.ui.history.app import HistoryApp

    return _run(HistoryApp(history, theme, source_roots), history.close)


def _run(app: Shell, release: Callable[[], None]) -> int:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    from explorer.ui.background import PacedSelector

    def abandon(number: int) -> None:
        release()
        os._exit(128 + number)

    def stop(number: int, _frame: object) -> None:
        if number == signal.SIGHUP:
            # A failed write would end Textual's output thread, and the app would then block on its full queue.
            nowhere = os.open(os.devnull, os.O_RDWR)
            for descriptor in (0, 1, 2):
                os.dup2(nowhere, descriptor)
            watchdog = threading.Timer(GRACE_SECONDS, abandon, [number])
            watchdog.daemon = True
            watchdog.start()
        loop.call_soon_threadsafe(lambda: app.call_later(app.exit, return_code=128 + number))

    sys.setswitchinterval(SWITCH_SECONDS)
    gc.freeze()  # Python would otherwise walk every module once, which holds up a key for 50 ms.
    loop = asyncio.SelectorEventLoop(PacedSelector())
    loop.set_default_executor(ThreadPoolExecutor(MOST_THREADS))
    before = {number: signal.signal(number, stop) for number in _SIGNALS}
    try:
        app.run(loop=loop)
    finally:
        pacing.screen_idle()
        for number, handler in before.items():
            signal.signal(number, handler)
        # Textual leaves its own handlers in place, and they would take the terminal again.
        for number in (signal.SIGTSTP, signal.SIGCONT):
            signal.signal(number, signal.SIG_DFL)
    with suppress(OSError):
        for path in app.written:
            print(f"Wrote {one_line(str(path))}", file=sys.stderr)
    if app.fatal is not None:
        raise app.fatal
    return app.return_code or 0

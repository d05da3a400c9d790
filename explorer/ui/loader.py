"""Reads the logs in a thread. It imports no Textual, so reading can begin before that import."""

import threading

from explorer.workspace.workspace import Workspace


class Loader(threading.Thread):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(name="load", daemon=True)
        self.workspace = workspace
        self.error: Exception | None = None

    def run(self) -> None:
        try:
            self.workspace.load()
        except Exception as error:
            self.error = error

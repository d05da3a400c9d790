"""A file or folder on this machine."""

import os
import stat
from collections.abc import Iterable

from explorer.errors import ExploreError
from explorer.source.cache import Cache
from explorer.source.entry import Entry, Input, Watch
from explorer.source.local_entries import LocalEntries
from explorer.source.walk import File, special, walk


class LocalInput(Input):
    def __init__(self, argument: str, cache: Cache, follow: bool) -> None:
        super().__init__(os.path.realpath(argument))
        self._shown = argument
        self._path = os.path.join(os.getcwd(), argument) if argument[0] != "/" else argument
        self._cache = cache
        self._follow = follow
        self._local: LocalEntries | None = None

    def _find(self, watch: Watch) -> list[Entry]:
        self._local = self._local or LocalEntries(self._cache, self._cache.entry(self.key, self.key))
        path = os.path.realpath(self._path)  # each time, since a link such as `latest` may move while it is followed
        try:
            status = os.stat(path)
        except OSError as error:
            if self._follow:
                return []  # between the two steps of a rotation
            raise ExploreError(f"{self._shown}: {error.strerror}") from None
        is_folder = stat.S_ISDIR(status.st_mode)
        files: Iterable[File | Entry]
        if is_folder:
            files = walk(self._shown, path, watch)
        elif stat.S_ISREG(status.st_mode):
            files = [File(self._shown, path, status)]
        else:
            files = [special(self._shown, status.st_mode)]
        entries = self._local.entries(files, watch, scan=is_folder)
        if not entries and not self._follow:
            raise ExploreError(f"{self._shown}: the folder holds no files")
        return entries

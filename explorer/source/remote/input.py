"""A file or folder on another machine."""

import time

from explorer.errors import ExploreError
from explorer.source.cache import Cache
from explorer.source.entry import Entry, Input, Watch
from explorer.source.local_entries import LocalEntries
from explorer.source.remote.address import parse_address
from explorer.source.remote.listing import list_remote
from explorer.source.remote.mirror import Mirror
from explorer.source.remote.session import borrow_session, return_session

FOLLOW_SECONDS = 1.0  # the least time between two looks at the far side
FOLLOW_REST = 3  # and it rests this many times as long as the listing took


class RemoteInput(Input):
    def __init__(self, argument: str, cache: Cache, follow: bool) -> None:
        self._address = parse_address(argument)
        super().__init__(f"{self._address.destination}:{self._address.path.rstrip('/') or self._address.path}")
        self._shown = argument
        self._follow = follow
        folder = cache.entry(self.key, self.key)
        self._session = borrow_session(self._address.destination)
        self._borrowed = [self._session]
        self._mirror = Mirror(cache, folder, self._session)
        self._local = LocalEntries(cache, folder)
        self._entries: list[Entry] | None = None
        self._rests_until = 0.0

    def connect(self) -> None:
        self._session.connect(may_prompt=True)

    def close(self) -> None:
        try:
            session = self._borrowed.pop()  # atomic, so of two threads only one gets it
        except IndexError:
            return
        return_session(session)

    def _find(self, watch: Watch) -> list[Entry]:
        if self._entries is None or not self._follow:
            self._entries = self._fetch(watch)
        elif time.monotonic() >= self._rests_until:
            try:
                self._entries = self._fetch(watch)
            except ExploreError as error:
                if not self._entries:
                    raise
                # What was fetched stays on screen. Logging in again could prompt, or lock the account.
                warning = f"no longer followed: {error}"
                self._entries = [self._entries[0]._replace(warning=warning), *self._entries[1:]]
                self._rests_until = float("inf")
        return self._entries

    def _fetch(self, watch: Watch) -> list[Entry]:
        self._session.connect(may_prompt=False, waiting=watch.check)
        started = time.monotonic()
        listing = list_remote(self._session, self._address.word, self._shown, watch)
        self._rests_until = started + max(FOLLOW_SECONDS, (time.monotonic() - started) * (1 + FOLLOW_REST))
        if listing is None:
            if self._follow and self._entries is not None:
                return []  # between the two steps of a rotation
            raise ExploreError(f"{self._shown}: No such file or directory")
        files = self._mirror.update(listing.files, watch)
        entries = self._local.entries([*files, *listing.skips], watch, scan=listing.is_folder)
        if not entries and not self._follow:
            raise ExploreError(f"{self._shown}: the folder holds no files")
        return entries

"""The failures that await their reports, and the finding of them by name. A run may have any number of them."""

from collections.abc import Callable, Iterator
from hashlib import blake2b
from operator import attrgetter
from struct import Struct

from explorer.model.runs import FAILING
from explorer.scan.events import Draft
from explorer.scan.pages import Pages

_HASH_BYTES, _SHELVES = 8, 1024
_ENTRY = Struct(f"={_HASH_BYTES}si")
_REPORTED = attrgetter("reported")


class Waiting(Pages[Draft]):
    """They belong to the run of their scope, so the drafts themselves name none.

    In a followed log they are shown meanwhile. The first pages are then entered once, and withdrawn when they change.
    """

    shown_as: int | None = None
    """What the rows of those pages are known by."""
    shown_pages = 0
    outdated = False
    """One of them has been used since, and may have changed."""

    def add(self, draft: Draft) -> int:
        draft.run = None
        return self.append(draft)

    def prepend(self, earlier: "Waiting") -> None:
        super().prepend(earlier)
        self.shown_as, self.shown_pages, self.outdated = earlier.shown_as, earlier.shown_pages, earlier.outdated

    def only(self, wanted: Callable[[Draft], object]) -> "Waiting":
        """Sift them at the end of their run, where any that are shown are withdrawn."""
        kept = Waiting(filter(wanted, self.drain()))
        kept.shown_as = self.shown_as
        return kept

    def by(self, name_of: Callable[[Draft], str]) -> "ByName":
        names = ByName()
        for number, draft in self.numbered():
            names.add(name_of(draft), number)
        return names

    def in_turn(self, names: "ByName", name: str, has: Callable[[Draft], object] = _REPORTED) -> int | None:
        """Find whose turn it is to get a report: the first failure of a name that `has` none, else the last."""
        while (number := names.first(name)) is not None and has(self[number]) and number != names.last(name):
            names.drop_first(name)
        return number

    def show_more(self) -> Iterator[Draft]:
        """Yield the pages that are not shown yet, as long as they hold plain failures. The last two may soon change."""
        for page in self._older_pages()[self.shown_pages : -1]:
            if not all(draft.spans and draft.status in FAILING for draft in self._page(page)):
                return
            yield from self._page(page)
            self.shown_pages += 1

    def withdraw(self) -> int:
        """Forget that any are shown. Return what their rows were known by."""
        assert self.shown_as is not None
        key, self.shown_as, self.shown_pages, self.outdated = self.shown_as, None, 0, False
        return key

    def _page(self, page: int) -> list[Draft]:
        if page < self._first_page + self.shown_pages:
            self.outdated = True
        return super()._page(page)


class ByName:
    """Numbers filed under the hashes of names, in the order of filing. A dict would take twenty times the room."""

    def __init__(self) -> None:
        self._shelves: dict[int, bytearray] = {}

    def __bool__(self) -> bool:
        return any(self._shelves.values())

    def add(self, name: str, number: int) -> None:
        shelf, digest = self._shelf(name)
        shelf += _ENTRY.pack(digest, number)

    def first(self, name: str) -> int | None:
        shelf, digest = self._shelf(name)
        return _number_at(shelf, shelf.find(digest))

    def last(self, name: str) -> int | None:
        shelf, digest = self._shelf(name)
        return _number_at(shelf, shelf.rfind(digest))

    def all(self, name: str) -> Iterator[int]:
        (shelf, digest), at = self._shelf(name), -1
        while (number := _number_at(shelf, at := shelf.find(digest, at + 1))) is not None:
            yield number

    def drop_first(self, name: str) -> None:
        shelf, digest = self._shelf(name)
        at = shelf.index(digest)
        del shelf[at : at + _ENTRY.size]

    def _shelf(self, name: str) -> tuple[bytearray, bytes]:
        digest = blake2b(name.encode(), digest_size=_HASH_BYTES).digest()
        return self._shelves.setdefault(int.from_bytes(digest, "big") % _SHELVES, bytearray()), digest


def _number_at(shelf: bytearray, at: int) -> int | None:
    return None if at < 0 else _ENTRY.unpack_from(shelf, at)[1]

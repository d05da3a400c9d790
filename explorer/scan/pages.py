"""A list that keeps only its last few pages in use as objects. The others are packed, at a few bytes an item."""

import pickle
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import zstandard

if TYPE_CHECKING:
    from typing_extensions import Self

T = TypeVar("T")


class Pages(Generic[T]):
    """An item may be changed in place while its page is open. To come back to it after many others, keep its number."""

    SIZE, MOST_OPEN = 64, 16

    def __init__(self, items: Iterable[T] = ()) -> None:
        self._newest: list[T] = []
        """The page that is being filled. Most lists have no other."""
        self._open: dict[int, list[T]] = {}
        """The page that was used last comes last."""
        self._packed: dict[int, bytes] = {}
        self._first_page = self._newest_page = self._older_items = 0
        for item in items:
            self.append(item)

    def __len__(self) -> int:
        return self._older_items + len(self._newest)

    def __getitem__(self, number: int) -> T:
        page, place = divmod(number, self.SIZE)
        return (self._newest if page == self._newest_page else self._page(page))[place]

    def __iter__(self) -> Iterator[T]:
        return (item for _, item in self.numbered())

    @property
    def last(self) -> T:
        return (self._newest or self._page(self._newest_page - 1))[-1]

    def numbered(self) -> Iterator[tuple[int, T]]:
        for page in self._older_pages():
            yield from enumerate(self._page(page), page * self.SIZE)
        yield from enumerate(self._newest, self._newest_page * self.SIZE)

    def append(self, item: T) -> int:
        """Return its number."""
        if len(self._newest) == self.SIZE:
            self._turn_page()
        self._newest.append(item)
        return self._newest_page * self.SIZE + len(self._newest) - 1

    def prepend(self, earlier: "Self") -> None:
        """Put another list before this one. Its items get numbers below zero, so that ours keep theirs."""
        earlier.pack()
        for page in reversed(earlier._older_pages()):
            self._first_page -= 1
            self._packed[self._first_page] = earlier._packed[page]
        self._older_items += len(earlier)

    def drain(self, skipped_pages: int = 0) -> Iterator[T]:
        """Yield the items for the last time, which saves packing them again."""
        for page in self._older_pages()[skipped_pages:]:
            yield from self._open.pop(page, None) or self._unpack(self._packed.pop(page))
        yield from self._newest

    def pack(self) -> None:
        if self._newest:
            self._turn_page()
        self._keep_open(0)

    def _older_pages(self) -> range:
        return range(self._first_page, self._newest_page)

    def _turn_page(self) -> None:
        self._open[self._newest_page], self._older_items = self._newest, len(self)
        self._newest, self._newest_page = [], self._newest_page + 1
        self._keep_open(self.MOST_OPEN)

    def _page(self, page: int) -> list[T]:
        items = self._open.pop(page, None) or self._unpack(self._packed.pop(page))
        self._open[page] = items
        self._keep_open(self.MOST_OPEN)
        return items

    def _keep_open(self, pages: int) -> None:
        while len(self._open) > pages:
            oldest = next(iter(self._open))
            packed = zstandard.compress(pickle.dumps(self._plain(self._open.pop(oldest))), -1)
            self._packed[oldest] = bytes(memoryview(packed))  # zstandard's own holds on to the room of its input

    def _unpack(self, packed: bytes) -> list[T]:
        return self._items(pickle.loads(zstandard.decompress(packed)))

    def _plain(self, items: list[T]) -> Any:
        """Return the form in which a page is pickled. `_items` is its inverse."""
        return items

    def _items(self, plain: Any) -> list[T]:
        return list(plain)

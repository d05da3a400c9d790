"""A list that keeps only its last few pages in use as objects. The others are packed, at a few bytes an item."""

import pickle
from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeVar

import zstandard

T = TypeVar("T")


class Pages(Generic[T]):
    """An item may be changed in place while its page is open. To come back to it after many others, keep its number."""

    SIZE, MOST_OPEN = 64, 16

    def __init__(self, items: Iterable[T] = ()) -> None:
        self._open: dict[int, list[T]] = {}
        """The page that was used last comes last."""
        self._packed: dict[int, bytes] = {}
        self._first_page = self._next_number = self._length = 0
        for item in items:
            self.append(item)

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, number: int) -> T:
        return self._page(number // self.SIZE)[number % self.SIZE]

    def __iter__(self) -> Iterator[T]:
        for page in self._pages():
            yield from self._page(page)

    @property
    def last(self) -> T:
        return self._page((self._next_number - 1) // self.SIZE)[-1]

    def numbered(self) -> Iterator[tuple[int, T]]:
        for page in self._pages():
            yield from enumerate(self._page(page), page * self.SIZE)

    def append(self, item: T) -> int:
        """Return its number."""
        number = self._next_number
        self._page(number // self.SIZE).append(item)
        self._next_number, self._length = number + 1, self._length + 1
        return number

    def prepend(self, earlier: "Pages[T]") -> None:
        """Put another list before this one. Its items get numbers below zero, so that ours keep theirs."""
        earlier.pack()
        for page in reversed(earlier._pages()):
            self._first_page -= 1
            self._packed[self._first_page] = earlier._packed[page]
        self._length += len(earlier)

    def drain(self, skipped_pages: int = 0) -> Iterator[T]:
        """Yield the items for the last time, which saves packing them again."""
        for page in self._pages()[skipped_pages:]:
            yield from self._open.pop(page, None) or self._unpack(self._packed.pop(page))

    def pack(self, keep_open: int = 0) -> None:
        while len(self._open) > keep_open:
            oldest = next(iter(self._open))
            packed = zstandard.compress(pickle.dumps(self._plain(self._open.pop(oldest))), -1)
            self._packed[oldest] = bytes(memoryview(packed))  # zstandard's own holds on to the room of its input

    def _pages(self) -> range:
        return range(self._first_page, (self._next_number - 1) // self.SIZE + 1)

    def _page(self, page: int) -> list[T]:
        if (items := self._open.pop(page, None)) is None:
            items = self._unpack(self._packed.pop(page)) if page in self._packed else []
            if len(self._open) >= self.MOST_OPEN:
                self.pack(self.MOST_OPEN - 1)
        self._open[page] = items
        return items

    def _unpack(self, packed: bytes) -> list[T]:
        return self._items(pickle.loads(zstandard.decompress(packed)))

    def _plain(self, items: list[T]) -> Any:
        """Return the form in which a page is pickled. `_items` is its inverse."""
        return items

    def _items(self, plain: Any) -> list[T]:
        return list(plain)

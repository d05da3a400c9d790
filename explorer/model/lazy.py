"""Sequences that make each item when it is asked for."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import TypeVar, overload

T = TypeVar("T")


class Made(Sequence[T]):
    _length: int

    @abstractmethod
    def _item(self, at: int) -> T: ...

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, at: int) -> T: ...
    @overload
    def __getitem__(self, at: slice) -> list[T]: ...
    def __getitem__(self, at: int | slice) -> T | list[T]:
        places = range(self._length)[at]
        return self._item(places) if isinstance(places, int) else [self._item(place) for place in places]


class Lazy(Made[T]):
    def __init__(self, length: int, item: Callable[[int], T]) -> None:
        self._length, self._make = length, item

    def _item(self, at: int) -> T:
        return self._make(at)

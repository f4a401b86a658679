"""The values of one key."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


class ResultIterable(Iterable[T]):
    """The values that `groupByKey` or `cogroup` found for a key. It can be iterated many times."""

    def __init__(self, data: Collection[T]) -> None:
        self.data = data

    def __iter__(self) -> Iterator[T]:
        return iter(self.data)

    def __len__(self) -> int:
        return len(self.data)

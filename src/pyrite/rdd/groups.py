"""The values of one key."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")


class ResultIterable(Iterable[T]):
    """The values that `groupByKey` or `cogroup` found for a key, in memory or on disk. It can be read many times."""

    __slots__ = ("data",)

    def __init__(self, data: Any) -> None:
        self.data = data

    def __iter__(self) -> Iterator[T]:
        return iter(self.data)

    def __len__(self) -> int:
        return len(self.data)

    def __reduce__(self) -> tuple[Any, ...]:
        return ResultIterable, (self.data,)

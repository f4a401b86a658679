"""Stages whose tasks all run at the same time, and can wait for each other."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Generic, TypeVar

from pyrite.rdd.pipeline import Kind
from pyrite.rdd.transforms import WithoutNumber

if TYPE_CHECKING:
    from pyrite.rdd.rdd import RDD

T = TypeVar("T")
U = TypeVar("U")


class RDDBarrier(Generic[T]):
    """Its functions may use `BarrierTaskContext`. If one task fails, all are run again."""

    def __init__(self, rdd: RDD[T]) -> None:
        self.rdd = rdd

    def mapPartitions(self, f: Callable[[Iterable[T]], Iterable[U]], preservesPartitioning: bool = False) -> RDD[U]:
        return self.rdd._then(Kind.BARRIER, WithoutNumber(f), preservesPartitioning)

    def mapPartitionsWithIndex(
        self, f: Callable[[int, Iterable[T]], Iterable[U]], preservesPartitioning: bool = False
    ) -> RDD[U]:
        return self.rdd._then(Kind.BARRIER, f, preservesPartitioning)


def barrier(self: RDD[T]) -> RDDBarrier[T]:
    """Have the tasks of the next `mapPartitions` launched together."""
    return RDDBarrier(self)

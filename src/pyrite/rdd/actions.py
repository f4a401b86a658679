"""RDD actions: the calls that run a job."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from pyrite.rdd.rdd import RDD

T = TypeVar("T")

# `take` scans one partition, then this many times more in each further round.
_TAKE_GROWTH = 4


def collect(self: RDD[T]) -> list[T]:
    """All records, in partition order."""
    return list(chain.from_iterable(self.context._engine.run(self._dataset)))


def count(self: RDD[Any]) -> int:
    return sum(self.mapPartitions(_count_partition).collect())


def _count_partition(records: Iterable[Any]) -> list[int]:
    return [sum(1 for _ in records)]


def reduce(self: RDD[T], f: Callable[[T, T], T]) -> T:
    """Merge all records with an associative and commutative function."""
    partials = self.mapPartitions(functools.partial(_reduce_partition, f)).collect()
    if not partials:
        raise ValueError("An empty RDD has nothing to reduce.")
    return functools.reduce(f, partials)


def _reduce_partition(f: Callable[[T, T], T], records: Iterable[T]) -> Iterator[T]:
    records = iter(records)
    for first in records:
        yield functools.reduce(f, records, first)


def take(self: RDD[T], num: int) -> list[T]:
    """The first `num` records. Only as many partitions as it takes are computed."""
    taken: list[T] = []
    start, width = 0, 1
    while len(taken) < num and start < self.getNumPartitions():
        numbers = range(start, min(start + width, self.getNumPartitions()))
        taken += self.context.runJob(self, functools.partial(_head, num - len(taken)), numbers)
        start, width = numbers.stop, width * _TAKE_GROWTH
    return taken[:num]


def _head(length: int, records: Iterable[T]) -> Iterator[T]:
    return islice(records, length)


def first(self: RDD[T]) -> T:
    for record in self.take(1):
        return record
    raise ValueError("An empty RDD has no first record.")


def foreach(self: RDD[T], f: Callable[[T], object]) -> None:
    """Call `f` on each record, in the workers."""
    self.map(f).count()


def to_local_iterator(self: RDD[T], prefetchPartitions: bool = False) -> Iterator[T]:
    """The records, computed and fetched a partition at a time."""
    run, dataset = self.context._engine.run, self._dataset
    return chain.from_iterable(run(dataset, [number])[0] for number in range(dataset.num_partitions))


def take_sample(self: RDD[T], withReplacement: bool, num: int, seed: int | None = None) -> list[T]:
    """`num` records drawn at random."""
    from random import Random

    records = self.collect()
    return (
        Random(seed).choices(records, k=num)
        if withReplacement
        else Random(seed).sample(records, min(num, len(records)))
    )


def zip_with_index(self: RDD[T]) -> RDD[tuple[T, int]]:
    """Pair each record with its position."""
    starts = [0, *accumulate(self.mapPartitions(_count_partition).collect())]
    return self.mapPartitionsWithIndex(lambda n, records: ((r, i) for i, r in enumerate(records, starts[n])))

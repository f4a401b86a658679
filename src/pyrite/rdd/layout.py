"""RDD transformations that rearrange partitions, or that depend on where a record is."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, count, islice
from typing import TYPE_CHECKING, Any, TypeVar

from pyrite.engine.dataset import Dataset, Narrow, Union
from pyrite.engine.memory import Reservation, measured
from pyrite.engine.xorshift import XORShiftRandom
from pyrite.rdd.operators import Concatenation, Product, ShuffledRecords, Zip
from pyrite.rdd.partitioning import drain
from pyrite.rdd.pipeline import Kind

if TYPE_CHECKING:
    from pyrite.rdd.rdd import RDD

T = TypeVar("T")
U = TypeVar("U")

# PySpark deals records out ten at a time.
_HAND = 10
# Records are pickled twice as fast while they are still in the processor's cache.
_DEALT_BYTES_PER_REDUCER = 96 << 10
_MOST_DEALT_BYTES = 16 << 20


def union(self: RDD[T], other: RDD[U]) -> RDD[T | U]:
    """The records of both RDDs, duplicates included."""
    return self.context.union([self, other])


def add(self: RDD[T], other: RDD[U]) -> RDD[T | U]:
    return self.union(other) if isinstance(other, type(self)) else NotImplemented


def concatenate(rdds: Sequence[RDD[Any]]) -> Dataset:
    """All partitions of the RDDs in order; or, if they share a partitioner, their matching partitions joined."""
    partitioner = rdds[0].partitioner if rdds else None
    if partitioner is not None and all(rdd.partitioner == partitioner for rdd in rdds):
        aligned = [Narrow(rdd._dataset) for rdd in rdds]
        return Dataset(Concatenation(), partitioner.numPartitions, aligned, partitioner=partitioner)
    parents = []
    for rdd in rdds:
        # A union of unions is made flat, or each task of one that was built in a loop would walk them all.
        if isinstance(rdd._dataset, Union) and not rdd.is_cached and not rdd.is_checkpointed:
            parents += [dependency.parent for dependency in rdd._dataset.dependencies]
        else:
            parents.append(rdd._dataset)
    return Union(Concatenation(), parents)


def coalesce(self: RDD[T], numPartitions: int, shuffle: bool = False) -> RDD[T]:
    """Merge neighbouring partitions until at most `numPartitions` are left; or with `shuffle`, `repartition`."""
    if numPartitions < 1:
        raise ValueError(f"An RDD needs at least one partition, not {numPartitions}.")
    context = self.context
    if shuffle:
        dealt = self._then(Kind.PARTITION, partial(_deal, numPartitions))._dataset
        return context._rdd(Dataset(ShuffledRecords(), numPartitions, [context._engine.shuffle(dealt, numPartitions)]))
    before = self.getNumPartitions()
    after = min(numPartitions, before)
    merged = Narrow(self._dataset, lambda number: range(number * before // after, (number + 1) * before // after))
    return context._rdd(Dataset(Concatenation(), after, [merged]))


def repartition(self: RDD[T], numPartitions: int) -> RDD[T]:
    """Deal the records out evenly to `numPartitions` partitions."""
    return self.coalesce(numPartitions, shuffle=True)


def _deal(reducers: int, number: int, records: Iterable[T]) -> Iterator[tuple[int, list[T]]]:
    records = iter(records)
    hands = iter(lambda: list(islice(records, _HAND)), [])
    turn = XORShiftRandom(number).next_int(reducers)
    buckets: dict[int, list[T]] = defaultdict(list)
    held, most = 0, min(reducers * _DEALT_BYTES_PER_REDUCER, _MOST_DEALT_BYTES)
    with Reservation() as reservation:
        for piece, size in measured(hands):
            for hand in piece:
                turn = (turn + 1) % reducers
                buckets[turn] += hand
            held += size
            if not reservation.resize(2 * held) or held > most:
                yield from drain(buckets)
                held = 0
        yield from drain(buckets)


def cartesian(self: RDD[T], other: RDD[U]) -> RDD[tuple[T, U]]:
    """Each record of this RDD with each of `other`."""
    width = other.getNumPartitions()
    sides = [Narrow(self._dataset, lambda n: (n // width,)), Narrow(other._dataset, lambda n: (n % width,))]
    return self.context._rdd(Dataset(Product(), self.getNumPartitions() * width, sides))


def zip_records(self: RDD[T], other: RDD[U]) -> RDD[tuple[T, U]]:
    """Pair the records by position. The RDDs must have as many partitions, and as many records in each."""
    counts = self.getNumPartitions(), other.getNumPartitions()
    if counts[0] != counts[1]:
        raise ValueError("zip needs as many partitions on each side, not {} and {}.".format(*counts))
    return self.context._rdd(Dataset(Zip(), counts[0], [Narrow(self._dataset), Narrow(other._dataset)]))


def zip_with_index(self: RDD[T]) -> RDD[tuple[T, int]]:
    """Pair each record with its position. With several partitions, this runs a job to count them."""
    sizes = self._then(Kind.COUNT).collect() if self.getNumPartitions() > 1 else []
    return self.mapPartitionsWithIndex(partial(_numbered, [0, *accumulate(sizes)], 1))


def zip_with_unique_id(self: RDD[T]) -> RDD[tuple[T, int]]:
    """Pair the records of partition k, of n, with k, k + n, k + 2n and so on. No job is run."""
    partitions = self.getNumPartitions()
    return self.mapPartitionsWithIndex(partial(_numbered, range(partitions), partitions))


def _numbered(starts: Sequence[int], step: int, number: int, records: Iterable[T]) -> Iterator[tuple[T, int]]:
    return zip(records, count(starts[number], step))

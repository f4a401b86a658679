"""Sorting, with range partitioning, and the first records of an order."""

from __future__ import annotations

import heapq
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from operator import itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from pyrite.rdd.partitioning import PartitionFunc, portable_hash
from pyrite.rdd.pipeline import Kind
from pyrite.rdd.sampling import generator

if TYPE_CHECKING:
    from pyrite.rdd.rdd import RDD

K = TypeVar("K")
V = TypeVar("V")
KeyFunc = Callable[[Any], Any]

# PySpark's sample, so that the partitions' bounds are the same.
_SAMPLES_PER_PARTITION = 20
_SAMPLE_SEED = 1


class SortPairs(NamedTuple):
    """The function of the step that sorts a partition by key."""

    keyfunc: KeyFunc | None
    ascending: bool

    def __call__(self, _: int, pairs: Iterable[Any]) -> Iterator[Any]:
        from pyrite.rdd.mergesort import sort

        keyfunc = self.keyfunc
        return sort(pairs, itemgetter(0) if keyfunc is None else lambda pair: keyfunc(pair[0]), not self.ascending)


def repartition_and_sort_within_partitions(
    self: RDD[tuple[K, V]],
    numPartitions: int | None = None,
    partitionFunc: PartitionFunc = portable_hash,
    ascending: bool = True,
    keyfunc: KeyFunc | None = None,
) -> RDD[tuple[K, V]]:
    """`partitionBy`, and then each partition sorted by `keyfunc(key)`."""
    return self.partitionBy(numPartitions, partitionFunc)._then(Kind.PARTITION, SortPairs(keyfunc, ascending), True)


def sort_by_key(
    self: RDD[tuple[K, V]], ascending: bool = True, numPartitions: int | None = None, keyfunc: KeyFunc | None = None
) -> RDD[tuple[K, V]]:
    """Sort the pairs by `keyfunc(key)`. Equal keys keep their order. This runs a job to sample the keys."""
    count = self.context._reduce_partitions(numPartitions, self.getNumPartitions())
    if count == 1:
        whole = self.coalesce(1) if self.getNumPartitions() > 1 else self
        return whole._then(Kind.PARTITION, SortPairs(keyfunc, ascending), True)
    wanted = count * _SAMPLES_PER_PARTITION
    surveys = self._then(Kind.PARTITION, partial(_survey, wanted, keyfunc)).collect()
    total = sum(size for size, _ in surveys)
    if not total:
        return self
    sample = sorted(key for _, drawn in surveys for draw, key in drawn if draw < wanted / total)
    bounds = [sample[len(sample) * number // count] for number in range(1, count)] if sample else []
    function = partial(bisect_left, bounds)
    if keyfunc is not None or not ascending:
        function = partial(_range_of, bounds, keyfunc, ascending)
    return self.repartitionAndSortWithinPartitions(count, function, ascending, keyfunc)


def _survey(
    wanted: int, keyfunc: KeyFunc | None, number: int, pairs: Iterable[Any]
) -> Iterator[tuple[int, list[tuple[float, Any]]]]:
    """The partition's size, and each key with a random draw that is low enough for a sample of any total size."""
    draw_next = generator(_SAMPLE_SEED, number).random
    drawn = []
    size, threshold = 0, 1.0
    for size, pair in enumerate(pairs, 1):
        if (draw := draw_next()) < threshold:
            drawn.append((draw, pair[0]))
            threshold = wanted / size
    yield size, [(draw, key if keyfunc is None else keyfunc(key)) for draw, key in drawn if draw < wanted / size]


def _range_of(bounds: list[Any], keyfunc: KeyFunc | None, ascending: bool, key: Any) -> int:
    position = bisect_left(bounds, key if keyfunc is None else keyfunc(key))
    return position if ascending else len(bounds) - position


def sort_by(self: RDD[V], keyfunc: KeyFunc, ascending: bool = True, numPartitions: int | None = None) -> RDD[V]:
    """Sort the records by `keyfunc(record)`."""
    return self.keyBy(keyfunc).sortByKey(ascending, numPartitions).values()


def top(self: RDD[V], num: int, key: KeyFunc | None = None) -> list[V]:
    """The `num` largest records, largest first."""
    return _extremes(self, partial(heapq.nlargest, num, key=key))


def take_ordered(self: RDD[V], num: int, key: KeyFunc | None = None) -> list[V]:
    """The `num` smallest records, smallest first."""
    if num < 0:
        raise ValueError(f"The number of records can't be {num}.")
    return _extremes(self, partial(heapq.nsmallest, num, key=key))


def _extremes(rdd: RDD[V], select: Callable[[Iterable[Any]], list[Any]]) -> list[V]:
    return select(rdd.mapPartitions(select).collect())

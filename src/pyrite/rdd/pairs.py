"""Transformations of RDDs of `(key, value)` pairs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

from pyrite.engine.dataset import Dataset
from pyrite.rdd.groups import ResultIterable
from pyrite.rdd.operators import ShuffledRecords
from pyrite.rdd.partitioning import Partitioner, portable_hash
from pyrite.rdd.pipeline import Combiner, Kind

if TYPE_CHECKING:
    from pyrite.rdd.rdd import RDD

K = TypeVar("K")
V = TypeVar("V")
U = TypeVar("U")
PartitionFunc = Callable[[Any], int]


def keys(self: RDD[tuple[K, V]]) -> RDD[K]:
    return self._then(Kind.KEYS)


def values(self: RDD[tuple[K, V]]) -> RDD[V]:
    return self._then(Kind.VALUES)


def key_by(self: RDD[V], f: Callable[[V], K]) -> RDD[tuple[K, V]]:
    """Pair each record with its key `f(record)`."""
    return self._then(Kind.KEY_BY, f)


def map_values(self: RDD[tuple[K, V]], f: Callable[[V], U]) -> RDD[tuple[K, U]]:
    """Apply `f` to each value. The partitioner is kept."""
    return self._then(Kind.MAP_VALUES, f, True)


def flat_map_values(self: RDD[tuple[K, V]], f: Callable[[V], Iterable[U]]) -> RDD[tuple[K, U]]:
    """Pair each key with every item of `f(value)`. The partitioner is kept."""
    return self._then(Kind.FLAT_MAP_VALUES, f, True)


def partition_by(
    self: RDD[tuple[K, V]], numPartitions: int | None, partitionFunc: PartitionFunc = portable_hash
) -> RDD[tuple[K, V]]:
    """Move each pair to the partition `partitionFunc(key) % numPartitions`."""
    count = numPartitions or self.context._reduce_partitions(self.getNumPartitions())
    partitioner = Partitioner(count, partitionFunc)
    if self.partitioner == partitioner:
        return self
    routed = self._then(Kind.PARTITION, partitioner.route)
    shuffle = self.context._engine.shuffle(routed._dataset, count)
    return self.context._rdd(Dataset(ShuffledRecords(), count, [shuffle], partitioner=partitioner))


def _combine(
    self: RDD[Any], map_side: Combiner, merge: Callable[[U, U], U], count: int | None, function: PartitionFunc
) -> RDD[Any]:
    combined = self._then(Kind.COMBINE, map_side, True).partitionBy(count, function)
    return combined._then(Kind.COMBINE, Combiner(None, merge), True)


def combine_by_key(
    self: RDD[tuple[K, V]],
    createCombiner: Callable[[V], U],
    mergeValue: Callable[[U, V], U],
    mergeCombiners: Callable[[U, U], U],
    numPartitions: int | None = None,
    partitionFunc: PartitionFunc = portable_hash,
) -> RDD[tuple[K, U]]:
    """Fold each key's values within every partition, then merge the partitions' results."""
    return _combine(self, Combiner(createCombiner, mergeValue), mergeCombiners, numPartitions, partitionFunc)


def reduce_by_key(
    self: RDD[tuple[K, V]],
    func: Callable[[V, V], V],
    numPartitions: int | None = None,
    partitionFunc: PartitionFunc = portable_hash,
) -> RDD[tuple[K, V]]:
    """Merge each key's values with an associative and commutative function."""
    return _combine(self, Combiner(None, func), func, numPartitions, partitionFunc)


def group_by_key(
    self: RDD[tuple[K, V]], numPartitions: int | None = None, partitionFunc: PartitionFunc = portable_hash
) -> RDD[tuple[K, ResultIterable[V]]]:
    """Gather each key's values."""
    return self.combineByKey(lambda v: [v], _append, _extend, numPartitions, partitionFunc).mapValues(ResultIterable)


def _append(values: list[V], value: V) -> list[V]:
    values.append(value)
    return values


def _extend(values: list[V], more: list[V]) -> list[V]:
    values.extend(more)
    return values


def join(self: RDD[tuple[K, V]], other: RDD[tuple[K, U]], numPartitions: int | None = None) -> RDD[Any]:
    """`(key, (left, right))` for each two pairs with equal keys."""
    tagged = self.mapValues(lambda v: (0, v)).union(other.mapValues(lambda v: (1, v)))
    return tagged.groupByKey(numPartitions).flatMapValues(
        lambda group: [(v, w) for side, v in group if side == 0 for other, w in group if other == 1]
    )


def sort_by_key(
    self: RDD[tuple[K, V]], ascending: bool = True, numPartitions: int | None = None, keyfunc: Any = lambda k: k
) -> RDD[tuple[K, V]]:
    """Sort pairs by key."""
    return self.partitionBy(1).mapPartitions(lambda p: sorted(p, key=lambda kv: keyfunc(kv[0]), reverse=not ascending))

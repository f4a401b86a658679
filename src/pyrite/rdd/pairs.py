"""Operations on RDDs of `(key, value)` pairs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from pyrite.engine.dataset import Dataset, Shuffle
from pyrite.rdd.operators import MergeByKey, ShuffledPairs
from pyrite.rdd.partitioning import Partitioner, PartitionFunc, portable_hash
from pyrite.rdd.pipeline import Combiner, Kind

if TYPE_CHECKING:
    from pyrite.rdd.rdd import RDD

K = TypeVar("K")
V = TypeVar("V")
U = TypeVar("U")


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
    partitioner = Partitioner(self.context._reduce_partitions(numPartitions, self.getNumPartitions()), partitionFunc)
    if self.partitioner == partitioner:
        return self
    shuffle = shuffle_by(self, partitioner)
    return self.context._rdd(Dataset(ShuffledPairs(), shuffle.num_reducers, [shuffle], partitioner=partitioner))


def shuffle_by(rdd: RDD[Any], partitioner: Partitioner) -> Shuffle:
    routed = rdd._then(Kind.PARTITION, partitioner.route)
    return rdd.context._engine.shuffle(routed._dataset, partitioner.numPartitions)


def _combine(
    self: RDD[Any], map_side: Combiner, merge: Callable[[U, U], U], count: int | None, function: PartitionFunc
) -> RDD[Any]:
    combined = self._then(Kind.COMBINE, map_side, True).partitionBy(count, function)
    return combined._then(Kind.PARTITION, MergeByKey(merge), True)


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


def aggregate_by_key(
    self: RDD[tuple[K, V]],
    zeroValue: U,
    seqFunc: Callable[[U, V], U],
    combFunc: Callable[[U, U], U],
    numPartitions: int | None = None,
    partitionFunc: PartitionFunc = portable_hash,
) -> RDD[tuple[K, U]]:
    """Fold each key's values into a copy of `zeroValue` with `seqFunc`, and merge the results with `combFunc`."""
    from copy import deepcopy

    copier = None if deepcopy(zeroValue) is zeroValue else deepcopy
    create = partial(_start_from, zeroValue, copier, seqFunc)
    return self.combineByKey(create, seqFunc, combFunc, numPartitions, partitionFunc)


def _start_from(zero: U, copier: Callable[[U], U] | None, fold: Callable[[U, V], U], value: V) -> U:
    return fold(zero if copier is None else copier(zero), value)


def fold_by_key(
    self: RDD[tuple[K, V]],
    zeroValue: V,
    func: Callable[[V, V], V],
    numPartitions: int | None = None,
    partitionFunc: PartitionFunc = portable_hash,
) -> RDD[tuple[K, V]]:
    """`aggregateByKey` with one function for both steps."""
    return self.aggregateByKey(zeroValue, func, func, numPartitions, partitionFunc)


def reduce_by_key_locally(self: RDD[tuple[K, V]], func: Callable[[V, V], V]) -> dict[K, V]:
    """`reduceByKey` into a dict on the driver, with no shuffle."""
    merged: dict[K, V] = {}
    for key, value in self._then(Kind.COMBINE, Combiner(None, func)).collect():
        merged[key] = func(merged[key], value) if key in merged else value
    return merged


def count_by_key(self: RDD[tuple[K, V]]) -> dict[K, int]:
    return self.keys().countByValue()


def collect_as_map(self: RDD[tuple[K, V]]) -> dict[K, V]:
    """The pairs as a dict. Of a repeated key's values the last one stays."""
    return dict(self.collect())


def lookup(self: RDD[tuple[K, V]], key: K) -> list[V]:
    """The key's values. If the RDD has a partitioner, only the key's partition is computed."""
    found = self.filter(lambda pair: pair[0] == key).values()
    if self.partitioner is None:
        return found.collect()
    numbers = (
        self.context.parallelize([key], 1)._then(Kind.MAP, self.partitioner).collect()
    )  # The driver's hashes differ.
    return self.context.runJob(found, iter, numbers)

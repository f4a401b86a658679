"""Grouping, joins and set operations."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from pyrite.engine.dataset import Dataset, Narrow, Shuffle
from pyrite.rdd.groups import ResultIterable
from pyrite.rdd.operators import GroupByKey, Match
from pyrite.rdd.pairs import shuffle_by
from pyrite.rdd.partitioning import Partitioner, PartitionFunc, portable_hash
from pyrite.rdd.transforms import with_no_value

if TYPE_CHECKING:
    from pyrite.rdd.rdd import RDD

K = TypeVar("K")
V = TypeVar("V")
U = TypeVar("U")


def _match(
    match: Match, sides: Sequence[RDD[Any]], count: int | None, function: PartitionFunc = portable_hash
) -> RDD[Any]:
    """Bring the sides' equal keys together. A side that is already partitioned that way is not shuffled."""
    context, shared = sides[0].context, sides[0].partitioner
    if shared is not None and all(side.partitioner == shared for side in sides):
        of_input = shared.numPartitions
    else:
        of_input = sum(side.getNumPartitions() for side in sides)
    target = Partitioner(context._reduce_partitions(count, of_input), function)
    by_side = {
        side: Narrow(side._dataset) if side.partitioner == target else shuffle_by(side, target)
        for side in dict.fromkeys(sides)
    }
    dependencies = [by_side[side] for side in sides]
    operator = GroupByKey(match, [isinstance(dependency, Shuffle) for dependency in dependencies])
    return context._rdd(Dataset(operator, target.numPartitions, dependencies, partitioner=target, nesting=4))


def group_by_key(
    self: RDD[tuple[K, V]], numPartitions: int | None = None, partitionFunc: PartitionFunc = portable_hash
) -> RDD[tuple[K, ResultIterable[V]]]:
    """Gather each key's values, in the order of the input."""
    return _match(Match.GROUP, [self], numPartitions, partitionFunc)


def group_by(
    self: RDD[V], f: Callable[[V], K], numPartitions: int | None = None, partitionFunc: PartitionFunc = portable_hash
) -> RDD[tuple[K, ResultIterable[V]]]:
    """Gather the records by their key `f(record)`."""
    return self.keyBy(f).groupByKey(numPartitions, partitionFunc)


def cogroup(
    self: RDD[tuple[K, V]], other: RDD[tuple[K, U]], numPartitions: int | None = None
) -> RDD[tuple[K, tuple[ResultIterable[V], ResultIterable[U]]]]:
    """For each key of either RDD, its values in this one and its values in `other`."""
    return _match(Match.COGROUP, [self, other], numPartitions)


def group_with(
    self: RDD[tuple[K, Any]], other: RDD[tuple[K, Any]], *others: RDD[tuple[K, Any]]
) -> RDD[tuple[K, tuple[ResultIterable[Any], ...]]]:
    """`cogroup` for any number of RDDs."""
    return _match(Match.COGROUP, [self, other, *others], None)


def join(
    self: RDD[tuple[K, V]], other: RDD[tuple[K, U]], numPartitions: int | None = None
) -> RDD[tuple[K, tuple[V, U]]]:
    """`(key, (left, right))` for each two pairs with equal keys."""
    return _match(Match.INNER, [self, other], numPartitions)


def left_outer_join(
    self: RDD[tuple[K, V]], other: RDD[tuple[K, U]], numPartitions: int | None = None
) -> RDD[tuple[K, tuple[V, U | None]]]:
    """`join`, and this RDD's unmatched pairs with None."""
    return _match(Match.LEFT_OUTER, [self, other], numPartitions)


def right_outer_join(
    self: RDD[tuple[K, V]], other: RDD[tuple[K, U]], numPartitions: int | None = None
) -> RDD[tuple[K, tuple[V | None, U]]]:
    """`join`, and the unmatched pairs of `other` with None."""
    return _match(Match.RIGHT_OUTER, [self, other], numPartitions)


def full_outer_join(
    self: RDD[tuple[K, V]], other: RDD[tuple[K, U]], numPartitions: int | None = None
) -> RDD[tuple[K, tuple[V | None, U | None]]]:
    """`join`, and the unmatched pairs of both RDDs with None."""
    return _match(Match.FULL_OUTER, [self, other], numPartitions)


def subtract_by_key(
    self: RDD[tuple[K, V]], other: RDD[tuple[K, Any]], numPartitions: int | None = None
) -> RDD[tuple[K, V]]:
    """The pairs whose key is not in `other`."""
    return _match(Match.LEFT_ANTI, [self, other], numPartitions)


def subtract(self: RDD[V], other: RDD[V], numPartitions: int | None = None) -> RDD[V]:
    """The records that are not in `other`, duplicates included."""
    return self.map(with_no_value).subtractByKey(other.map(with_no_value), numPartitions).keys()


def intersection(self: RDD[V], other: RDD[V]) -> RDD[V]:
    """One of each record that is in both RDDs."""
    return self.map(with_no_value).cogroup(other.map(with_no_value)).filter(_is_on_all_sides).keys()


def _is_on_all_sides(pair: tuple[Any, tuple[ResultIterable[Any], ...]]) -> bool:
    return all(pair[1])

"""RDD transformations that do not look at keys."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from pyrite.engine.dataset import Dataset, Narrow
from pyrite.rdd.operators import Concatenation
from pyrite.rdd.pipeline import Kind

if TYPE_CHECKING:
    from pyrite.rdd.rdd import RDD

T = TypeVar("T")
U = TypeVar("U")


def map_records(self: RDD[T], f: Callable[[T], U], preservesPartitioning: bool = False) -> RDD[U]:
    """Apply `f` to each record."""
    return self._then(Kind.MAP, f, preservesPartitioning)


def flat_map(self: RDD[T], f: Callable[[T], Iterable[U]], preservesPartitioning: bool = False) -> RDD[U]:
    """Replace each record with the items of `f(record)`."""
    return self._then(Kind.FLAT_MAP, f, preservesPartitioning)


def filter_records(self: RDD[T], f: Callable[[T], object]) -> RDD[T]:
    """Keep the records for which `f` is true."""
    return self._then(Kind.FILTER, f, True)


def map_partitions(
    self: RDD[T], f: Callable[[Iterable[T]], Iterable[U]], preservesPartitioning: bool = False
) -> RDD[U]:
    """Replace each partition with `f(records)`."""
    return self._then(Kind.PARTITION, partial(_without_number, f), preservesPartitioning)


def _without_number(f: Callable[[Iterable[T]], Iterable[U]], _: int, records: Iterable[T]) -> Iterable[U]:
    return f(records)


def map_partitions_with_index(
    self: RDD[T], f: Callable[[int, Iterable[T]], Iterable[U]], preservesPartitioning: bool = False
) -> RDD[U]:
    """Replace each partition with `f(partition number, records)`."""
    return self._then(Kind.PARTITION, f, preservesPartitioning)


def glom(self: RDD[T]) -> RDD[list[T]]:
    """Turn each partition into one list."""
    return self.mapPartitions(_as_one_list)


def _as_one_list(records: Iterable[T]) -> list[list[T]]:
    return [list(records)]


def union(self: RDD[T], other: RDD[U]) -> RDD[T | U]:
    """The records of both RDDs, duplicates included."""
    return self.context.union([self, other])


def concatenate(parents: Sequence[Dataset]) -> Dataset:
    """All partitions of `parents` in order; or, if they share a partitioner, their matching partitions joined."""
    partitioner = parents[0].partitioner
    if partitioner is not None and all(parent.partitioner == partitioner for parent in parents):
        aligned = [Narrow(parent) for parent in parents]
        return Dataset(Concatenation(), parents[0].num_partitions, aligned, partitioner=partitioner)
    dependencies = []
    total = 0
    for parent in parents:
        dependencies.append(Narrow(parent, partial(_shifted, range(total, total + parent.num_partitions))))
        total += parent.num_partitions
    return Dataset(Concatenation(), total, dependencies)


def _shifted(span: range, number: int) -> Sequence[int]:
    return (number - span.start,) if number in span else ()


def distinct(self: RDD[T], numPartitions: int | None = None) -> RDD[T]:
    """One of each record."""
    return self.map(_with_no_value).reduceByKey(_first, numPartitions).keys()


def _with_no_value(record: T) -> tuple[T, None]:
    return record, None


def _first(first: Any, _: Any) -> Any:
    return first

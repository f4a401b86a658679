"""RDD transformations that do not look at keys."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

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
    return self._then(Kind.PARTITION, WithoutNumber(f), preservesPartitioning)


class WithoutNumber(NamedTuple):
    """A function of a partition's records, as the function of a step."""

    func: Callable[[Iterable[Any]], Iterable[Any]]

    def __call__(self, _: int, records: Iterable[Any]) -> Iterable[Any]:
        return self.func(records)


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


def distinct(self: RDD[T], numPartitions: int | None = None) -> RDD[T]:
    """One of each record."""
    return self.map(with_no_value).reduceByKey(_first, numPartitions).keys()


def with_no_value(record: T) -> tuple[T, None]:
    return record, None


def _first(first: Any, _: Any) -> Any:
    return first


def pipe(self: RDD[Any], command: str, env: dict[str, str] | None = None, checkCode: bool = False) -> RDD[str]:
    """Feed each partition to a command, a record a line, and take the lines that it prints.

    The command is split as a shell would split it, but no shell runs it. Its environment is just `env`.
    """
    from pyrite.rdd.piping import Pipe

    return self._then(Kind.PARTITION, Pipe(command, env or {}, checkCode))

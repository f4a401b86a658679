"""Which partition a key belongs to. Keys are hashed only in workers, where string hashes are fixed."""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

_ROUTED_AT_ONCE = 50_000
_TUPLE_SEED = 0x345678
_TUPLE_MULTIPLIER = 1000003


def portable_hash(x: Hashable) -> int:
    """A hash that is the same in every worker, also for None and for tuples that hold it."""
    if x is None:
        return 0
    if not isinstance(x, tuple):
        return hash(x)
    combined = _TUPLE_SEED
    for item in x:
        combined = ((combined ^ portable_hash(item)) * _TUPLE_MULTIPLIER) & sys.maxsize
    return combined ^ len(x)


class Partitioner(NamedTuple):
    numPartitions: int
    partitionFunc: Callable[[Any], int]

    def __call__(self, k: Any) -> int:
        return self.partitionFunc(k) % self.numPartitions

    def route(self, _: int, pairs: Iterable[Any]) -> Iterator[tuple[int, list[Any]]]:
        """Group pairs into `(reducer, batch)`, the form that a shuffle takes."""
        count, function = self
        pairs = iter(pairs)
        while chunk := list(islice(pairs, _ROUTED_AT_ONCE)):
            buckets: list[list[Any]] = [[] for _ in range(count)]
            for key, value in chunk:
                buckets[function(key) % count].append((key, value))
            yield from ((reducer, bucket) for reducer, bucket in enumerate(buckets) if bucket)

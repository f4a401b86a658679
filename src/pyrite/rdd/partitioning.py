"""Which partition a key belongs to. Keys are hashed only in workers, where string hashes are fixed."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from operator import index
from typing import Any, NamedTuple

from pyrite.engine.codec import Batched, Packed
from pyrite.engine.key_hashes import SIMPLE, stable_hash, with_stable_hash
from pyrite.engine.memory import Reservation, measured

PartitionFunc = Callable[[Any], int]

_TUPLE_SEED = 0x345678
_TUPLE_MULTIPLIER = 1000003
# Few enough bytes to stay in the processor's cache, unless that would make a reducer's batches tiny.
_ROUTED_BYTES = 1 << 19
_ROUTED_BYTES_PER_REDUCER = 1 << 17


def portable_hash(x: Hashable) -> int:
    """A hash that is the same in every worker, whatever the key holds. That of None or a tuple is PySpark's."""
    if x is None:
        return 0
    if not isinstance(x, tuple):
        return stable_hash(x)
    combined = _TUPLE_SEED
    for item in x:
        part = hash(item) if type(item) in SIMPLE else portable_hash(item)
        combined = ((combined ^ part) * _TUPLE_MULTIPLIER) & sys.maxsize
    return combined ^ len(x)


class Partitioner(NamedTuple):
    numPartitions: int
    partitionFunc: PartitionFunc

    def __call__(self, k: Any) -> int:
        return with_stable_hash(self.partitionFunc)(k) % self.numPartitions

    def route(self, _: int, pairs: Iterable[Any]) -> Iterator[tuple[int, list[Any]]]:
        """Group pairs into `(reducer, batch)`, the form that a shuffle takes.

        A batch holds keys and values in turn, which pickles in half the time that tuples take.
        """
        with Reservation() as reservation:
            most = min(max(_ROUTED_BYTES, self.numPartitions * _ROUTED_BYTES_PER_REDUCER), reservation.limit // 3)
            buckets: dict[int, list[Any]] = defaultdict(list)
            held = 0
            for piece, size in measured(pairs):
                self._deal(piece, buckets)
                held += size
                reservation.resize(held)
                if held >= most:
                    yield from drain(buckets)
                    held = 0
            yield from drain(buckets)

    def _deal(self, pairs: Iterable[Any], buckets: dict[int, list[Any]]) -> None:
        count, function = self
        if function is portable_hash:
            simple = SIMPLE
            for key, value in pairs:
                bucket = buckets[(hash(key) if type(key) in simple else function(key)) % count]
                bucket.append(key)
                bucket.append(value)
        else:
            function = function.fastest() if hasattr(function, "fastest") else with_stable_hash(function)
            for key, value in pairs:
                bucket = buckets[index(function(key)) % count]
                bucket.append(key)
                bucket.append(value)


def drain(buckets: dict[int, list[Any]]) -> Iterator[tuple[int, list[Any]]]:
    """Take out each bucket, with its number."""
    for number in sorted(buckets):
        yield number, buckets.pop(number)


def unroute(batches: Iterable[list[Any] | Packed]) -> Iterator[tuple[Any, Any]]:
    """The pairs in batches that `route` made, or its compiled form."""
    return Batched.of(batch if isinstance(batch, Packed) else _pairs(batch) for batch in batches)


def _pairs(in_turn: list[Any]) -> Iterator[tuple[Any, Any]]:
    items = iter(in_turn)
    return zip(items, items, strict=False)

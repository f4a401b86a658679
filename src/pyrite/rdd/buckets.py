"""Pairs on disk, split by key into parts that are small enough to handle one at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from pyrite.engine.spill import Spilled, SpillFile
from pyrite.rdd.partitioning import Partitioner, portable_hash, unroute

# A part that is still too large is split again, by the next prime.
_FAN_OUTS = (61, 59, 53, 47, 43)
LAST_LEVEL = len(_FAN_OUTS)


class Buckets:
    def __init__(self, level: int) -> None:
        file = SpillFile()
        self._partitioner = Partitioner(_FAN_OUTS[level], portable_hash)
        self._parts = [Spilled(file) for _ in range(_FAN_OUTS[level])]

    def add(self, pairs: Iterable[Any]) -> None:
        for number, batch in self._partitioner.route(0, pairs):
            self._parts[number].append(batch)

    def __iter__(self) -> Iterator[Iterator[tuple[Any, Any]]]:
        """The pairs of each part, in the order in which they were added."""
        return (unroute(part.batches()) for part in self._parts)

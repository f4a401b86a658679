"""A worker's decoded copies of blocks whose records no task can change, kept while the cache has memory to spare."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import chain
from typing import Any

from pyrite.engine import blocks, codec
from pyrite.engine.memory import ATOMS, size_of
from pyrite.engine.work import Address

_MAX_DEPTH = 6
# Making a copy costs as much as a few reads, so a block must first show that it is read often.
_READS_BEFORE_COPY = 2


class DecodedBlocks:
    def __init__(self) -> None:
        self._copies: dict[Address, tuple[list[list[Any]], int]] = {}
        self._unsuitable: set[Address] = set()
        self._reads: dict[Address, int] = {}
        self._size = 0
        self._limit = 0

    def read(self, address: Address) -> Iterator[Any]:
        if address in self._copies:
            return chain.from_iterable(self._copies[address][0])
        self._reads[address] = reads = self._reads.get(address, 0) + 1
        if reads <= _READS_BEFORE_COPY or address in self._unsuitable or self._size >= self._limit:
            return codec.decode_records(blocks.read(address))
        return chain.from_iterable(self._read_and_keep(address))

    def shrink_to(self, limit: int) -> None:
        self._limit = limit
        while self._size > limit and self._copies:
            self._drop(next(iter(self._copies)))

    def sweep(self) -> None:
        """Forget the blocks that were deleted."""
        for address in [address for address in self._reads if not os.path.exists(address[1])]:
            del self._reads[address]
            self._unsuitable.discard(address)
            if address in self._copies:
                self._drop(address)

    def _drop(self, address: Address) -> None:
        self._size -= self._copies.pop(address)[1]

    def _read_and_keep(self, address: Address) -> Iterator[list[Any]]:
        batches: list[list[Any]] = []
        size = 0
        for frame in blocks.read(address):
            batch = codec.decode(frame)
            if address not in self._unsuitable:
                size += max(size_of(batch), len(frame))
                batches.append(batch)
                if self._size + size > self._limit or not _is_immutable(batch):
                    self._unsuitable.add(address)
                    batches.clear()
            yield batch
        if address not in self._unsuitable and address not in self._copies:
            self._copies[address] = batches, size
            self._size += size


def _is_immutable(values: list[Any]) -> bool:
    for _ in range(_MAX_DEPTH):
        others = set(map(type, values)) - ATOMS
        if others != {tuple}:
            return not others
        values = [field for value in values if type(value) is tuple for field in value]
    return False

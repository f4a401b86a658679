"""Records that do not fit a task's memory, on disk."""

from __future__ import annotations

import os
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import lz4.block

from pyrite.engine import codec, task
from pyrite.engine.memory import Reservation, measured


class SpillFile:
    """A file without a name, so it is gone once nothing refers to it or its process dies."""

    def __init__(self) -> None:
        running = task.current()
        assert running is not None
        self._metrics = running.metrics
        self._file = tempfile.TemporaryFile(dir=running.site.folders.folder, buffering=0)  # noqa: SIM115
        self._size = 0
        weakref.finalize(self, self._file.close)

    def append(self, batch: list[Any]) -> tuple[int, int]:
        """Returns the batch's offset and length."""
        data = memoryview(lz4.block.compress(codec.encode(batch)))
        offset, length = self._size, len(data)
        while data:
            data = data[self._file.write(data) :]
        self._size += length
        self._metrics["spilled_bytes"] += length
        return offset, length

    def read(self, offset: int, length: int) -> list[Any]:
        return codec.decode(lz4.block.decompress(os.pread(self._file.fileno(), length, offset)))


class Spilled:
    """A sequence of records in a spill file, which it may share with others. It pickles as a list."""

    def __init__(self, file: SpillFile) -> None:
        self._file = file
        self._extents = array("Q")
        self._length = 0

    def append(self, batch: list[Any]) -> None:
        self._extents.extend(self._file.append(batch))
        self._length += len(batch)

    def extend(self, records: Iterable[Any]) -> None:
        """Append records in batches that are small enough to read many such sequences side by side."""
        for piece, _ in measured(records):
            self.append(list(piece))

    def batches(self) -> Iterator[list[Any]]:
        for offset, length in zip(self._extents[::2], self._extents[1::2], strict=True):
            yield self._file.read(offset, length)

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self.batches())

    def __len__(self) -> int:
        return self._length

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (), None, iter(self)


def spool(records: Iterable[Any], reservation: Reservation) -> list[Any] | Spilled:
    """All the records, to be read any number of times: in memory if they fit, else on disk."""
    records = iter(records)
    held: list[Any] = []
    total = 0
    for piece, size in measured(records):
        held += piece
        total += size
        if not reservation.resize(total):
            spilled = Spilled(SpillFile())
            spilled.extend(held)
            held.clear()
            reservation.resize(0)
            spilled.extend(records)
            return spilled
    return held

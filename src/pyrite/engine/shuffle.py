"""Shuffle files: one per map task, holding compressed batches and an index by reducer.

The layout, in unsigned 64-bit integers of the machine's byte order where it is not a batch:

    batches | (reducer, offset, length, CRC) of each batch, by slot | where each slot's entries start, and their end
    | S | the file's size

A reducer's slot is its number modulo S, the count of reducers that have batches, so the index does not grow with
those that have none. A reducer reads only its slot, and the driver none of the index.
"""

from __future__ import annotations

import os
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from zlib import crc32

import lz4.block

from pyrite.engine import codec
from pyrite.engine.failures import LostInput
from pyrite.engine.task import Task
from pyrite.engine.work import Address, MapOutput

_WORD = 8
_ENTRY = 4
# A limit, so that the driver's memory does not grow with maps times reducers.
_MAX_LISTED_REDUCERS = 128


def write(task: Task, routed: Iterable[tuple[int, codec.Batch]], num_reducers: int) -> MapOutput:
    """The output's checksum covers each reducer's batches and their order, but not the order among reducers."""
    path = task.new_file("shuffle")
    entries: dict[int, array[int]] = defaultdict(lambda: array("Q"))
    with open(path, "wb") as file:
        position = 0
        for reducer, batch in routed:
            data = lz4.block.compress(codec.encode(batch))
            del batch
            entries[reducer].extend((reducer, position, len(data), crc32(data)))
            position += file.write(data)
        if entries and not 0 <= min(entries) <= max(entries) < num_reducers:
            raise IndexError(f"A batch was sent to a reducer outside the {num_reducers} that there are.")
        slots = [array("Q") for _ in range(len(entries) or 1)]
        for reducer in sorted(entries):
            slots[reducer % len(slots)] += entries[reducer]
        index, starts = array("Q"), array("Q", [position])
        for slot in slots:
            index += slot
            starts.append(position + len(index) * _WORD)
        checksum = blake2b(index[::_ENTRY] + index[3::_ENTRY], digest_size=8).digest()
        size = position + (len(index) + len(starts) + 2) * _WORD
        file.write(index + starts + array("Q", (len(slots), size)))
    task.metrics["shuffle_written_bytes"] += size
    is_sparse = len(entries) <= min(num_reducers // 2, _MAX_LISTED_REDUCERS)
    return MapOutput((task.site.host, path), size, int.from_bytes(checksum), tuple(entries) if is_sparse else None)


def read(task: Task, files: Sequence[Address], reducer: int) -> Iterator[codec.Batch]:
    for address in files:
        try:
            descriptor = os.open(address[1], os.O_RDONLY)
        except FileNotFoundError:
            # All that are missing, so that they are computed again together.
            raise LostInput([address, *(other for other in files if not os.path.exists(other[1]))]) from None
        try:
            entries = _entries(descriptor, reducer)
            if entries is None:
                raise LostInput([address])
            for offset, length, checksum in entries:
                data = os.pread(descriptor, length, offset)
                if crc32(data) != checksum:
                    raise LostInput([address])
                task.metrics["shuffle_read_bytes"] += length
                yield codec.decode(lz4.block.decompress(data))
        finally:
            os.close(descriptor)


def _entries(descriptor: int, reducer: int) -> list[tuple[int, int, int]] | None:
    """The reducer's part of the index, or None if the file is damaged."""
    size = os.fstat(descriptor).st_size
    if size < 2 * _WORD:
        return None
    slots, written_size = _words(descriptor, size - 2 * _WORD, 2 * _WORD)
    if written_size != size or not 0 < slots <= size // _WORD - 3:
        return None
    own_start = size - (slots + 3 - reducer % slots) * _WORD
    start, end = _words(descriptor, own_start, 2 * _WORD)
    if not start <= end <= size or (end - start) % (_ENTRY * _WORD):
        return None
    words = _words(descriptor, start, end - start)
    entries = [(words[n + 1], words[n + 2], words[n + 3]) for n in range(0, len(words), _ENTRY) if words[n] == reducer]
    return entries if all(length and offset + length <= size for offset, length, _ in entries) else None


def _words(descriptor: int, offset: int, length: int) -> array[int]:
    return array("Q", os.pread(descriptor, length, offset))

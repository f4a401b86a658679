"""Shuffle files: one per map task, holding compressed batches and an index by reducer.

The layout, in unsigned 64-bit integers of the machine's byte order where it is not a batch:

    batches | (offset, length, CRC) of each batch, by reducer | where each reducer's entries start, and their end
    | R | the file's size

R is the number of reducers. A reducer reads only its own part of the index, and the driver none of it.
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
_ENTRY = 3


def write(task: Task, routed: Iterable[tuple[int, codec.Batch]], num_reducers: int) -> MapOutput:
    """The output's checksum covers each reducer's batches and their order, but not the order among reducers."""
    path = task.new_file("shuffle")
    entries: dict[int, array[int]] = defaultdict(lambda: array("Q"))
    with open(path, "wb") as file:
        position = 0
        for reducer, batch in routed:
            data = lz4.block.compress(codec.encode(batch))
            del batch
            entries[reducer].extend((position, len(data), crc32(data)))
            position += file.write(data)
        if entries and not 0 <= min(entries) <= max(entries) < num_reducers:
            raise IndexError(f"A batch was sent to a reducer outside the {num_reducers} that there are.")
        index, starts = array("Q"), array("Q")
        for reducer in range(num_reducers + 1):
            starts.append(position + len(index) * _WORD)
            index.extend(entries.get(reducer, ()))
        checksum = blake2b(starts + index[2::_ENTRY], digest_size=8).digest()
        size = position + (len(index) + len(starts) + 2) * _WORD
        file.write(index + starts + array("Q", (num_reducers, size)))
    task.metrics["shuffle_written_bytes"] += size
    return MapOutput((task.site.host, path), size, int.from_bytes(checksum))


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
    num_reducers, written_size = _words(descriptor, size - 2 * _WORD, 2 * _WORD)
    own_start = size - (num_reducers + 3 - reducer) * _WORD
    if written_size != size or reducer >= num_reducers or own_start < 0:
        return None
    start, end = _words(descriptor, own_start, 2 * _WORD)
    if not start <= end <= size or (end - start) % (_ENTRY * _WORD):
        return None
    words = _words(descriptor, start, end - start)
    entries = list(zip(words[::_ENTRY], words[1::_ENTRY], words[2::_ENTRY], strict=True))
    return entries if all(length and offset + length <= size for offset, length, _ in entries) else None


def _words(descriptor: int, offset: int, length: int) -> array[int]:
    return array("Q", os.pread(descriptor, length, offset))

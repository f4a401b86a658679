"""Shuffle files: one per map task, holding compressed batches and an index by reducer.

The layout, in unsigned 64-bit integers of the machine's byte order where it is not a batch:

    batches | (offset, length) of each batch, by reducer | where each reducer's entries start, and their end | R

R is the number of reducers. A reducer reads only its own part of the index, and the driver none of it.
"""

from __future__ import annotations

import os
from array import array
from collections.abc import Iterable, Iterator

import lz4.block

from pyrite.engine import codec

_WORD = 8


def write(path: str, routed: Iterable[tuple[int, codec.Batch]], num_reducers: int) -> None:
    entries: dict[int, list[int]] = {}
    with open(path, "wb") as file:
        position = 0
        for reducer, batch in routed:
            length = file.write(lz4.block.compress(codec.encode(batch)))
            entries.setdefault(reducer, []).extend((position, length))
            position += length
        index, starts = array("Q"), array("Q")
        for reducer in range(num_reducers + 1):
            starts.append(position + len(index) * _WORD)
            index.extend(entries.get(reducer, ()))
        starts.append(num_reducers)
        file.write(index + starts)


def read(paths: Iterable[str], reducer: int) -> Iterator[codec.Batch]:
    for path in paths:
        with open(path, "rb", buffering=0) as file:
            descriptor = file.fileno()
            last_word = os.fstat(descriptor).st_size - _WORD
            (num_reducers,) = _words(descriptor, last_word, _WORD)
            start, end = _words(descriptor, last_word - (num_reducers + 1 - reducer) * _WORD, 2 * _WORD)
            entries = _words(descriptor, start, end - start)
            for offset, length in zip(entries[::2], entries[1::2], strict=True):
                yield codec.decode(lz4.block.decompress(os.pread(descriptor, length, offset)))


def _words(descriptor: int, offset: int, length: int) -> array[int]:
    return array("Q", os.pread(descriptor, length, offset))

"""Cached partitions. A block is kept encoded, so a task that mutates a record can't change the cache.

A block is a file, in shared memory or on disk, that every executor of the host can read. It holds batches, each
after its length as a 64-bit integer, and ends with a length of zero.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import BinaryIO

from pyrite.engine.failures import LostInput
from pyrite.engine.task import Task
from pyrite.engine.work import Address, Block, BlockId, Keep

_LENGTH_BYTES = 8


def write_frames(file: BinaryIO, frames: Iterable[bytes]) -> None:
    for frame in chain(frames, [b""]):
        file.write(len(frame).to_bytes(_LENGTH_BYTES, "little"))
        file.write(frame)


def read_frames(file: BinaryIO) -> Iterator[bytes]:
    """Raises `EOFError` if the file is cut short."""
    while length := int.from_bytes(_read_exactly(file, _LENGTH_BYTES), "little"):
        yield _read_exactly(file, length)


def _read_exactly(file: BinaryIO, length: int) -> bytes:
    data = file.read(length)
    if len(data) != length:
        raise EOFError
    return data


def read(address: Address) -> Iterator[bytes]:
    try:
        with open(address[1], "rb") as file:
            yield from read_frames(file)
    except (FileNotFoundError, EOFError):
        raise LostInput([address]) from None


def write(task: Task, id: BlockId, frames: Iterator[bytes], keep: Keep) -> tuple[Block, Iterator[bytes] | None]:
    """Store a partition's frames. If they prove too large, the block has no address and they are handed back.

    The driver makes room only once the task is done. Until then a block counts against the task's own memory,
    and if it is larger than that it waits on disk.
    """
    size = 0

    def up_to(limit: float) -> Iterator[bytes]:
        nonlocal size
        for frame in frames:
            size += len(frame)
            yield frame
            if size > limit:
                return

    name = "block{}-{}".format(*id)
    in_memory = keep.memory > 0
    path = task.new_file(name, in_memory)
    limit = float("inf") if keep.disk else keep.memory
    first_limit = min(keep.memory, task.site.task_memory) if in_memory else limit
    with open(path, "wb") as file:
        write_frames(file, up_to(first_limit))
    if first_limit < size <= limit:
        path, in_memory = shutil.move(path, task.new_file(name + "-large")), False
        with open(path, "r+b") as moved:
            moved.seek(-_LENGTH_BYTES, os.SEEK_END)
            write_frames(moved, up_to(limit))
    if size <= limit:
        return Block(id, (task.site.host, path), size, in_memory), None
    partial = open(path, "rb")  # noqa: SIM115
    os.remove(path)
    return Block(id, None, size, False), _resumed(partial, frames)


def _resumed(partial: BinaryIO, rest: Iterator[bytes]) -> Iterator[bytes]:
    with partial:
        yield from read_frames(partial)
    yield from rest

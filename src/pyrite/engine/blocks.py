"""Cached partitions. A block is kept encoded, so a task that mutates a record can't change the cache."""

from __future__ import annotations

import os
import pickle
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from pyrite.engine import codec
from pyrite.engine.stage import BlockId


class BlockStore:
    """Blocks as files in the scratch folder, which every executor of the machine can read."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def __contains__(self, block: BlockId) -> bool:
        return os.path.exists(self._path(block))

    def put(self, block: BlockId, records: Iterable[Any], columnar: bool) -> None:
        """Store a block. If two tasks compute it at once the first one's stays, so all readers agree."""
        partial = f"{self._path(block)}.{os.getpid()}"
        try:
            with open(partial, "wb") as file:
                for data in map(codec.encode, records) if columnar else codec.encode_records(records):
                    pickle.dump(data, file)
            with suppress(FileExistsError):
                os.link(partial, self._path(block))
        finally:
            os.remove(partial)

    def get(self, block: BlockId, columnar: bool) -> Iterator[Any]:
        batches = self._batches(block)
        return batches if columnar else chain.from_iterable(batches)

    def drop(self, block: BlockId) -> None:
        with suppress(FileNotFoundError):
            os.remove(self._path(block))

    def _batches(self, block: BlockId) -> Iterator[codec.Batch]:
        with open(self._path(block), "rb") as file:
            while file.peek(1):
                yield codec.decode(pickle.load(file))

    def _path(self, block: BlockId) -> str:
        return os.path.join(self._folder, "block-{}-{}".format(*block))

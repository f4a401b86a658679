"""Runs one task. Workers and the driver use the same code."""

from __future__ import annotations

import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from pyrite.engine import shuffle
from pyrite.engine.blocks import BlockStore
from pyrite.engine.dataset import Partition
from pyrite.engine.events import TaskDone
from pyrite.engine.stage import BlockId, ShuffleInput, Work


def run_task(work: Work, folder: str, pack_result: Callable[[Iterator[Any]], Any]) -> TaskDone:
    """Compute the task's partition into a shuffle file in `folder`, or else into `pack_result`."""
    store = BlockStore(folder)
    stored: list[BlockId] = []

    def open_input(source: BlockId | ShuffleInput) -> Iterator[Any]:
        if isinstance(source, ShuffleInput):
            return shuffle.read(source.files, source.reducer)
        node = work.nodes[source]
        if not node.cached:
            return compute(source)
        if source not in store:
            store.put(source, compute(source), node.columnar)
            stored.append(source)
        return store.get(source, node.columnar)

    def compute(block: BlockId) -> Iterator[Any]:
        node = work.nodes[block]
        # Unpickled for each partition: what a function does to its closure stays in that partition.
        operator = pickle.loads(node.code) if isinstance(node.code, bytes) else node.code
        inputs = [partial(open_input, source) for source in node.inputs]
        return operator.compute(Partition(block[1], node.split, inputs))

    if work.num_reducers is None:
        return TaskDone(work.task, pack_result(open_input(work.root)), stored)
    path = os.path.join(folder, f"shuffle-{work.task}")
    try:
        shuffle.write(path, open_input(work.root), work.num_reducers)
    except BaseException:
        with suppress(FileNotFoundError):
            os.remove(path)
        raise
    return TaskDone(work.task, path, stored)

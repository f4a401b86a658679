"""Runs one task. Workers and the driver use the same code."""

from __future__ import annotations

import os
import pickle
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from pyrite.engine import blocks, codec, transport
from pyrite.engine.dataset import Partition
from pyrite.engine.events import InputLost, TaskDone
from pyrite.engine.failures import LostInput
from pyrite.engine.task import Site, Task, running
from pyrite.engine.work import Address, Block, BlockId, Cached, Computed, ShuffleInput, Work

# Iterators that are stacked deeper than this are cut apart, so that no lineage overflows the stack.
_MAX_NESTING = 200


def run_task(work: Work, site: Site, on_driver: bool = False) -> TaskDone | InputLost:
    """Compute the task's partition into a shuffle file, or else into its result. A failure leaves no file behind.

    On the driver the result is a list of records, and elsewhere a list of encoded batches.
    """
    task = Task(work.info, site)
    started = time.thread_time()
    try:
        with running(task, whole_process=not on_driver):
            inputs = _Inputs(task, work)
            records = inputs.open_root()
            output: Any
            if work.num_reducers is not None:
                from pyrite.engine import shuffle

                output = shuffle.write(task, records, work.num_reducers, work.is_measured)
            elif on_driver:
                output = list(records)
            else:
                output = list(codec.encode_records(records, work.nodes[work.root].columnar))
                task.metrics["result_bytes"] = sum(map(len, output))
            updates = codec.dumps(task.updates) if task.updates else None
        if task.lost:
            raise LostInput(task.lost)
    except BaseException as error:
        for path in task.files:
            with suppress(FileNotFoundError):
                os.remove(path)
        if task.lost and isinstance(error, Exception | LostInput):
            return InputLost(work.info.task, list(dict.fromkeys(task.lost)))
        raise
    task.metrics["cpu_seconds"] = time.thread_time() - started
    stored = list(inputs.stored.values())
    return TaskDone(work.info.task, output, stored, updates, dict(task.metrics), task.statements)


class _Inputs:
    """Opens the partitions that one task uses."""

    def __init__(self, task: Task, work: Work) -> None:
        self._task = task
        self._work = work
        self._spooled: dict[BlockId, Iterable[Any]] = {}
        self.stored: dict[BlockId, Block] = {}

    def open_root(self) -> Iterator[Any]:
        for block in self._cuts():
            from pyrite.engine.memory import Reservation
            from pyrite.engine.spill import spool

            self._spooled[block] = spool(self._open(block), Reservation())
        return self._open(self._work.root)

    def _cuts(self) -> list[BlockId]:
        """The partitions to compute ahead, inputs first, so that the nesting between them stays shallow."""
        computed = {block: node for block, node in self._work.nodes.items() if isinstance(node, Computed)}
        if sum(node.nesting for node in computed.values()) <= _MAX_NESTING:
            return []
        cuts = []
        depths: dict[BlockId | ShuffleInput, int] = {}
        for block in sorted(computed):  # A dataset's id is higher than its parents'.
            node = computed[block]
            parents = [source for source in node.inputs if not isinstance(source, ShuffleInput)]
            depths[block] = node.nesting + max((depths.get(parent, 0) for parent in parents), default=0)
            if depths[block] > _MAX_NESTING and block != self._work.root:
                cuts.append(block)
                depths[block] = 0
        return cuts

    def _open(self, source: BlockId | ShuffleInput) -> Iterator[Any]:
        if isinstance(source, ShuffleInput):
            from pyrite.engine import shuffle

            return shuffle.read(self._task, source.files, source.part)
        node = self._work.nodes[source]
        if source in self._spooled:  # Copied, since it may be opened again after its records were mutated.
            return codec.decode_records(codec.encode_records(self._spooled[source], node.columnar), node.columnar)
        if isinstance(node, Cached):
            self._task.metrics["blocks_read"] += 1
            if node.in_memory and not node.columnar and self._task.site.read_hot_block:
                return self._task.site.read_hot_block(node.address)
            return _records_of(node.address, node.columnar, node.in_memory)
        if node.keep is None:
            return self._compute(source, node)
        if source not in self.stored:
            records = self._compute(source, node, is_kept=True)
            frames = codec.encode_records(records, columnar=True) if node.columnar else codec.encode_block(records)
            self.stored[source], unstored = blocks.write(self._task, source, frames, node.keep)
            if unstored is not None:
                return codec.decode_records(unstored, node.columnar)
            self._task.metrics["blocks_written"] += 1
        address = self.stored[source].address
        if address is None:
            return self._compute(source, node)
        return _records_of(address, node.columnar, self.stored[source].in_memory)

    def _compute(self, block: BlockId, node: Computed, is_kept: bool = False) -> Iterator[Any]:
        # Unpickled for each partition: what a function does to its closure stays in that partition.
        operator = pickle.loads(node.code) if isinstance(node.code, bytes) else node.code
        inputs = [partial(self._open, source) for source in node.inputs]
        records = iter(operator.compute(Partition(block[1], node.split, inputs)))
        # An operator may have a better form for the records that are cached.
        return operator.pack(records) if is_kept and hasattr(operator, "pack") else records


def _records_of(address: Address, columnar: bool, in_memory: bool) -> Iterator[Any]:
    is_mapped = columnar and in_memory and transport.is_here(address)
    return codec.decode_records(blocks.read_mapped(address) if is_mapped else blocks.read(address), columnar)

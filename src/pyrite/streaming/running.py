"""One run of a StreamingContext: the work that it gives the micro-batch loop.

Batch n has the time `first + n * interval`. None is left out, even if its time passed while the driver was down.
"""

from __future__ import annotations

import logging
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from pyrite.engine.engine import Engine
from pyrite.model.errors import IllegalArgumentException
from pyrite.native.database import Database
from pyrite.sql.streaming.bus import Bus
from pyrite.sql.streaming.core.checkpoint import Checkpoint
from pyrite.sql.streaming.core.loop import Batch, Durations, Loop, Trigger, Work
from pyrite.sql.streaming.core.records import Record
from pyrite.storage.filesystems import LOCAL
from pyrite.streaming import graph
from pyrite.streaming.events import StreamingStarted
from pyrite.streaming.freezing import freeze
from pyrite.streaming.inputs.base import Input
from pyrite.streaming.recovery import Directory
from pyrite.streaming.reporting import BatchReport
from pyrite.streaming.state import KeyedState, SavedBatches
from pyrite.streaming.stored import Classes
from pyrite.streaming.util import as_datetime, now

if TYPE_CHECKING:
    from pyrite.streaming.context import StreamingContext

_log = logging.getLogger("pyrite.streaming")


class _KeyDatabase(Database):
    """The DuckDB with which the stores compare keys. That of a SparkSession, if any, stays the current one."""

    def __init__(self, engine: Engine) -> None:
        current = Database._current
        super().__init__(engine)
        Database._current = current


class Run(Work):
    def __init__(self, owner: StreamingContext, on_end: Callable[[], None]) -> None:
        """It raises if the graph can't run, or does not fit the checkpoint."""
        self._owner = owner
        self._context = owner.sparkContext
        self._interval = owner._interval
        self._on_end = on_end
        self._nodes = graph.needed_by(owner._outputs)
        self._inputs = [node for node in self._nodes if isinstance(node, Input)]
        self._next_time = 0
        self._last_time: int | None = None
        """That of the batch with which a graceful stop ends."""
        self._is_draining = False
        self._report: BatchReport | None = None
        self.error: BaseException | None = None
        self.bus = Bus()
        self.bus.listeners = owner._listeners
        for node in self._nodes:
            for parent in node.parents:
                parent.needed_for = max(parent.needed_for, node.looks_back)
        with ExitStack() as opened, ExitStack() as until_loop_starts:
            checkpoint = self._open_checkpoint(opened)
            until_loop_starts.callback(checkpoint.close)
            self._restore(checkpoint)
            self.loop = Loop(self._context, checkpoint, [each.feed for each in self._inputs], self, Trigger())
            until_loop_starts.pop_all()
            self._opened = opened.pop_all()

    def _open_checkpoint(self, opened: ExitStack) -> Checkpoint:
        engine, path = self._context._engine, self._owner._directory
        needs_path = any(isinstance(node, graph.Stateful) or node.checkpoint_interval for node in self._nodes)
        if path is None and (needs_path or self._owner._needs_checkpoint):
            raise IllegalArgumentException(
                "The checkpoint directory has not been set. State by key, a window with an inverse function and "
                "DStream.checkpoint need one: call StreamingContext.checkpoint."
            )
        database = _KeyDatabase(engine)
        opened.callback(database.close)
        self._directory = None if path is None else Directory(path, self._context._conf._settings)
        if self._directory is not None:
            return Checkpoint(self._directory.fs, self._owner._continues or self._directory.fresh(), database)
        folder = f"{engine.scratch.folder}/dstreams-{uuid.uuid4()}"
        opened.callback(LOCAL.delete, folder)
        return Checkpoint(LOCAL, folder, database)

    def _restore(self, checkpoint: Checkpoint) -> None:
        stateful = [node for node in self._nodes if isinstance(node, graph.Stateful)]
        windowed = [node for node in self._nodes if node.needed_for]
        layouts = [f"a batch every {self._interval} ms", *[node.layout for node in stateful]]
        layouts += [f"batches of {node.slide} ms, kept for {node.needed_for} ms" for node in windowed]
        checkpoint.check_shape([each.feed.kind for each in self._inputs], layouts)
        if self._directory is not None:
            frozen = freeze(self._owner._program)
            self._open_state(checkpoint, stateful, frozen.classes)
            self._open_windows(checkpoint, windowed, frozen.classes)
            self._directory.save_program(checkpoint.folder, self._interval, self._context._conf._settings, frozen)

    def _open_state(self, checkpoint: Checkpoint, nodes: Sequence[graph.Stateful], classes: Classes) -> None:
        for number, node in enumerate(nodes):
            node.state = KeyedState(self._context, checkpoint.store(f"keys-{number}", 1), node.partitions, classes)
            if checkpoint.committed is None:
                node.begin()

    def _open_windows(self, checkpoint: Checkpoint, nodes: Sequence[graph.Node], classes: Classes) -> None:
        for number, node in enumerate(nodes):
            node.saved = SavedBatches(self._context, checkpoint.store(f"window-{number}", 0), classes)
            for batch_time, rdd in node.saved.restored().items():
                node.remember(batch_time, rdd)

    def start(self) -> None:
        self.bus.post("onStreamingStarted", StreamingStarted(time=now()))
        for each in self._inputs:
            each.attach(self.bus, lambda: self._next_time)
        self.loop.start(str(uuid.uuid4()), f"DStreams of {self._context.appName}")

    def has(self, node: graph.Node) -> bool:
        return node in self._nodes

    def finish(self) -> None:
        """Have the loop end once it has run all batches that are due, and the one that is being filled."""
        self._last_time = self._last_time or self._next_boundary()

    def _next_boundary(self) -> int:
        return (now() // self._interval + 1) * self._interval

    def open(self, memo: Record) -> None:
        self._next_time = memo["time"] + self._interval if memo else self._next_boundary()

    def seconds_to_wait(self) -> float:
        if self._last_time is not None and not self._is_draining:
            self._is_draining = True
            for each in self._inputs:
                each.stop_receiving()
        return self._next_time / 1000 - time.time()

    def is_due(self, now: int) -> bool:
        return True

    def time_of_batch(self, now: int) -> int:
        return self._next_time

    def run(self, batch: Batch, durations: Durations) -> Record:
        age = (batch.id + 1) * self._interval
        infos = [each.take(start, end) for each, start, end in zip(self._inputs, batch.starts, batch.ends, strict=True)]
        outputs = {number: each for number, each in enumerate(self._owner._outputs) if age % each.node.slide == 0}
        names = {number: output.name for number, output in outputs.items()}
        report = BatchReport(self.bus, batch.time, {info.inputStreamId(): info for info in infos if info}, names)
        self._report = report
        for node in self._nodes:
            if age % node.slide == 0:
                node.generate(batch.time, age)
        for number, output in outputs.items():
            with report.output(number):
                if (rdd := output.node.batches.get(batch.time)) is not None:
                    output.write(graph.Moment(batch.time, batch.is_replay), rdd)
        for node in self._nodes:
            node.forget(batch.time, self._owner._remembers)
        return {"time": batch.time}

    def committed(self, batch: Batch, durations: Durations) -> None:
        assert self._report is not None
        self._report.complete()
        self.loop.report_batch(batch, durations, self._report.records, delay=max(now() - batch.time, 0) / 1000)
        self._report = None
        self._next_time = batch.time + self._interval
        if self._is_draining and batch.time >= (self._last_time or 0) and not batch.is_cut:
            self.loop.stop()

    def close(self, error: BaseException | None) -> None:
        self.error = error
        if error is not None and self.loop.is_open:
            _log.error("The stream has stopped at the batch of %s.", as_datetime(self._next_time), exc_info=error)
            if self._report is not None:
                self._report.complete()
        try:
            for node in self._nodes:
                node.close()
            self._opened.close()
        finally:
            self._on_end()

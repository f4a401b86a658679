"""The micro-batch loop: find new input, log it, run the batch, commit it."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from pyrite.engine.commands import error_text
from pyrite.rdd.context import SparkContext
from pyrite.sql.streaming.core.checkpoint import Checkpoint
from pyrite.sql.streaming.core.feed import Feed, Offset
from pyrite.sql.streaming.core.records import Record

_POLL_SECONDS = 0.01
# While nothing arrives, looking for data may take this share of a core.
_POLL_SHARE = 0.1
_MAX_POLL_SECONDS = 5
_GRACE_SECONDS = 0.25


class Trigger(NamedTuple):
    interval: float = 0
    """In seconds. Batches start at its multiples; with 0, as soon as there is data."""
    ends_at_present: bool = False
    is_once: bool = False
    """All that is there goes into one batch, or as few as Pyrite's bound on a batch allows."""


class Batch(NamedTuple):
    id: int
    time: int
    """When it was planned, in milliseconds since 1970. It is the same when the batch runs again."""
    starts: Sequence[Offset]
    ends: Sequence[Offset]
    is_cut: bool
    """See `Advance.is_cut`."""
    is_replay: bool
    """Whether an earlier run had begun it, and may have written some or all of its output."""


class Durations(dict[str, float]):
    """The seconds that each phase of a batch took, under Spark's names."""

    def __init__(self) -> None:
        self.began = time.time()

    @contextmanager
    def of(self, phase: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self[phase] = self.get(phase, 0) + time.perf_counter() - start


class Work:
    """What the loop runs. All calls come from its thread."""

    def open(self, memo: Record) -> None:
        """`memo` is that of the last commit, and empty before the first."""

    def seconds_to_wait(self) -> float:
        """How long it is until the next trigger, for work that keeps a schedule of its own."""
        return 0

    def is_due(self, now: int) -> bool:
        """Whether a batch should run although there is no new input."""
        return False

    def time_of_batch(self, now: int) -> int:
        """The `time` of the batch that is being planned."""
        return now

    def run(self, batch: Batch, durations: Durations) -> Record:
        """Compute and write a batch. Returns what to remember besides the state stores."""
        raise NotImplementedError

    def committed(self, batch: Batch, durations: Durations) -> None:
        """The batch is over."""

    def idle(self, offsets: Sequence[Offset], durations: Durations) -> None:
        """A trigger has found nothing to do."""

    def close(self, error: BaseException | None) -> None:
        """The loop has ended, and the checkpoint is free. `error` is what ended it, unless that was `stop`."""


class Loop:
    """It closes the checkpoint and the feeds when it ends."""

    def __init__(
        self, context: SparkContext, checkpoint: Checkpoint, feeds: Sequence[Feed], work: Work, trigger: Trigger
    ) -> None:
        self._context = context
        self._checkpoint = checkpoint
        self._feeds = feeds
        self._work = work
        self._trigger = trigger
        self._offsets: Sequence[Offset] = ()
        self._changed = threading.Condition()
        self._is_stopping = self._has_cancelled = False
        self._asked = self._answered = 0
        """How often `await_idle` was called, and how many of those calls came before a trigger that was idle."""
        self._thread: threading.Thread | None = None
        self._group = ""
        self.is_open = False
        self.has_ended = False
        self.is_in_batch = False
        self.error: BaseException | None = None

    def start(self, group: str, description: str) -> None:
        """Returns once the query knows where it starts, or has failed. Its jobs are in the job group `group`."""
        properties = self._context._engine.thread.properties

        def run() -> None:
            self._context._engine.thread.properties = properties
            self._context.setJobGroup(group, description, interruptOnCancel=True)
            self._run()

        self._group = group
        self._context._engine.report("stream started", stream=group, name=description)
        self._thread = threading.Thread(target=run, name=f"pyrite-stream-{group}", daemon=True)
        self._thread.start()
        try:
            self._await(lambda: self.is_open)
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        """Wait for the end. A batch that does not finish in a moment is cancelled, and runs again at a restart."""
        self._announce(_is_stopping=True)
        patience = _GRACE_SECONDS
        while not self.is_own_thread and not self.await_end(patience):
            self._has_cancelled, patience = True, _POLL_SECONDS
            self._context.cancelJobGroup(self._group)

    @property
    def is_own_thread(self) -> bool:
        return threading.current_thread() is self._thread

    def await_end(self, timeout: float | None = None) -> bool:
        return self._await(lambda: False, timeout)

    def await_idle(self) -> None:
        """Wait until all input that is there now has been committed."""
        with self._changed:
            self._asked = ticket = self._asked + 1
            self._changed.notify_all()
        self._await(lambda: self._answered >= ticket)

    def _await(self, condition: Callable[[], bool], timeout: float | None = None) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: self.has_ended or condition(), timeout)

    def _announce(self, **changes: object) -> None:
        with self._changed:
            vars(self).update(changes)
            self._changed.notify_all()

    def _run(self) -> None:
        try:
            with ExitStack() as opened:
                opened.callback(self._checkpoint.close)
                self._open(opened)
                self._announce(is_open=True)
                self._run_triggers()
        except BaseException as error:
            self.error = None if self._is_stopping else error
        try:
            self._work.close(self.error)
        finally:
            failure = {} if self.error is None else {"error": error_text(self.error)}
            self._context._engine.report("stream ended", stream=self._group, succeeded=not failure, **failure)
            self._announce(has_ended=True)

    def report_batch(self, batch: Batch, durations: Durations, rows: int, **more: float) -> None:
        """Tell the engine's observers of a batch that has been committed."""
        figures = {"rows": rows, "seconds": time.time() - durations.began, "phases": dict(durations), **more}
        self._context._engine.report("batch ended", stream=self._group, batch=batch.id, **figures)

    def _open(self, opened: ExitStack) -> None:
        checkpoint = self._checkpoint
        for number, feed in enumerate(self._feeds):
            opened.callback(feed.close)
            feed.open(checkpoint, f"source-{number}")
        if checkpoint.committed is None:
            checkpoint.begin([feed.first_offset() for feed in self._feeds])
        assert checkpoint.committed is not None
        self._offsets = checkpoint.committed["offsets"]
        self._work.open(checkpoint.committed["memo"])

    def _run_triggers(self) -> None:
        trigger = self._trigger
        if self._checkpoint.unfinished is not None:
            self._run_batch(self._checkpoint.unfinished, Durations(), is_replay=True)
        if trigger.ends_at_present:
            for feed, offset in zip(self._feeds, self._offsets, strict=True):
                feed.end_at_present(offset)
        while not self._is_stopping:
            if (seconds := self._work.seconds_to_wait()) > 0:
                self._pause(seconds, lambda: False)
                continue
            asked, began = self._asked, time.time()
            batch = self._run_trigger()
            if batch is None:
                self._announce(_answered=asked)
            if trigger.ends_at_present and (batch is None or (trigger.is_once and not batch.is_cut)):
                return
            if trigger.interval:
                self._pause((began // trigger.interval + 1) * trigger.interval - time.time(), lambda: False)
            elif batch is None:
                seconds = min(max((time.time() - began) / _POLL_SHARE, _POLL_SECONDS), _MAX_POLL_SECONDS)
                self._pause(seconds, lambda: self._asked > self._answered)

    def _pause(self, seconds: float, is_wanted: Callable[[], bool]) -> None:
        self._await(lambda: self._is_stopping or is_wanted(), seconds)

    def _run_trigger(self) -> Batch | None:
        durations, now = Durations(), time.time_ns() // 1_000_000
        inputs = list(zip(self._feeds, self._offsets, strict=True))
        with durations.of("latestOffset"):
            advances = [feed.advance(start, not self._trigger.is_once) for feed, start in inputs]
        if not any(advances) and not self._work.is_due(now):
            self._work.idle(self._offsets, durations)
            return None
        ends = [advance.end if advance else start for advance, start in zip(advances, self._offsets, strict=True)]
        is_cut = any(advance and advance.is_cut for advance in advances)
        record = {"time": self._work.time_of_batch(now), "offsets": ends, "cut": is_cut}
        with durations.of("walCommit"):
            self._checkpoint.plan(self._checkpoint.last_id + 1, record)
        return self._run_batch(record, durations, is_replay=False)

    def _run_batch(self, record: Record, durations: Durations, is_replay: bool) -> Batch:
        checkpoint = self._checkpoint
        batch = Batch(
            checkpoint.last_id + 1, record["time"], self._offsets, record["offsets"], record["cut"], is_replay
        )
        self.is_in_batch = True
        try:
            memo = self._work.run(batch, durations)
            if self._has_cancelled:
                # The user's code may have caught the error of a cancelled job, and so not have written the batch.
                raise InterruptedError
            with durations.of("commitOffsets"):
                checkpoint.commit(batch.id, batch.ends, memo)
        finally:
            self.is_in_batch = False
        self._offsets = batch.ends
        self._work.committed(batch, durations)
        for feed, start, end in zip(self._feeds, batch.starts, batch.ends, strict=True):
            if start != end:
                feed.release(end)
        return batch

"""One run of a streaming query: joins its execution to the loop, and tells the listeners how it goes."""

from __future__ import annotations

import time
import traceback
import uuid
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyrite.model.errors import PySparkException, StreamingQueryException
from pyrite.sql.streaming.core.checkpoint import Checkpoint
from pyrite.sql.streaming.core.feed import Offset
from pyrite.sql.streaming.core.loop import Batch, Durations, Loop, Trigger, Work
from pyrite.sql.streaming.core.records import Record
from pyrite.sql.streaming.execution import Execution
from pyrite.sql.streaming.listener import QueryIdleEvent, QueryProgressEvent, QueryStartedEvent, QueryTerminatedEvent
from pyrite.sql.streaming.progress import time_text
from pyrite.sql.streaming.reporting import Reporter

if TYPE_CHECKING:
    from pyrite.sql.streaming.query import StreamingQueryManager

_IDLE_REPORT_SECONDS = 10


class Run(Work):
    def __init__(
        self,
        manager: StreamingQueryManager,
        execution: Execution,
        checkpoint: Checkpoint,
        trigger: Trigger,
        name: str | None,
        is_temporary: bool,
    ) -> None:
        """A checkpoint that `is_temporary` is deleted at the end."""
        self.id, self.run_id, self.name = checkpoint.id, str(uuid.uuid4()), name
        self.execution = execution
        self.checkpoint = checkpoint
        self.reporter = Reporter(execution, self.id, self.run_id, name)
        self.loop = Loop(execution.session.sparkContext, checkpoint, execution.sources, self, trigger)
        self.exception: StreamingQueryException | None = None
        self._manager = manager
        self._is_temporary = is_temporary
        self._ids = uuid.UUID(self.id), uuid.UUID(self.run_id)
        self._last_event = time.monotonic()

    def start(self) -> None:
        tags = self.execution.session.getTags()
        self._manager._bus.call("onQueryStarted", QueryStartedEvent(*self._ids, self.name, _now(), tags))
        self.loop.start(self.run_id, f"{self.name or 'Stream'} (id {self.id})")

    def is_due(self, now: int) -> bool:
        return self.execution.is_due(now)

    def run(self, batch: Batch, durations: Durations) -> Record:
        return self.execution.run(batch, durations)

    def committed(self, batch: Batch, durations: Durations) -> None:
        progress = self.reporter.report(batch.id, batch.starts, batch.ends, durations, is_idle=False)
        state = {"state_rows": sum(each.numRowsTotal for each in progress.stateOperators)}
        self.loop.report_batch(batch, durations, progress.numInputRows, **state if progress.stateOperators else {})
        self._manager._bus.post("onQueryProgress", QueryProgressEvent(progress))
        self._last_event = time.monotonic()

    def idle(self, offsets: Sequence[Offset], durations: Durations) -> None:
        is_due = time.monotonic() - self._last_event >= _IDLE_REPORT_SECONDS
        if is_due or not self.reporter.recent:
            self.reporter.report(self.checkpoint.last_id + 1, offsets, offsets, durations, is_idle=True)
        if is_due:
            self._manager._bus.post("onQueryIdle", QueryIdleEvent(*self._ids, _now()))
            self._last_event = time.monotonic()

    def close(self, error: BaseException | None) -> None:
        try:
            self.execution.sink.close()
        except Exception as closing_error:
            error = error or closing_error
        if self._is_temporary:
            self.checkpoint.fs.delete(self.checkpoint.folder)
        self.exception = None if error is None else self._failure(error)
        condition = error.getCondition() if isinstance(error, PySparkException) else None
        text = None if self.exception is None else str(self.exception)
        self._manager._bus.post("onQueryTerminated", QueryTerminatedEvent(*self._ids, text, condition))
        self._manager._ended(self)

    def _failure(self, error: BaseException) -> StreamingQueryException:
        is_ours = isinstance(error, PySparkException)
        reason = str(error) if is_ours else "".join(traceback.format_exception(error)).rstrip()
        message = f"The query {self.name + ' ' if self.name else ''}[id = {self.id}, runId = {self.run_id}] failed: "
        failure = StreamingQueryException(message + reason, "STREAM_FAILED")
        failure.__cause__ = error
        return failure


def _now() -> str:
    return time_text(time.time_ns() // 1_000_000)

"""The handle of a running query, and `spark.streams`."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any

from pyrite.model.errors import IllegalArgumentException, PySparkValueError, StreamingQueryException
from pyrite.planner.explain import tree_text
from pyrite.sql.dataframe.display import in_sections
from pyrite.sql.streaming.bus import Bus

if TYPE_CHECKING:
    from pyrite.sql.session import SparkSession
    from pyrite.sql.streaming.listener import StreamingQueryListener
    from pyrite.sql.streaming.progress import StreamingQueryProgress
    from pyrite.sql.streaming.running import Run


def _check_timeout(timeout: float | None) -> None:
    if timeout is not None and (not isinstance(timeout, int | float) or timeout <= 0):
        raise PySparkValueError(f"`timeout` must be a positive number, not {timeout!r}.", "VALUE_NOT_POSITIVE")


class StreamingQuery:
    def __init__(self, run: Run) -> None:
        self._run = run

    @property
    def id(self) -> str:
        """The same in each run from one checkpoint."""
        return self._run.id

    @property
    def runId(self) -> str:
        return self._run.run_id

    @property
    def name(self) -> str | None:
        return self._run.name

    @property
    def isActive(self) -> bool:
        return self.runId in self._run._manager._queries

    @property
    def status(self) -> dict[str, Any]:
        is_busy = self._run.loop.is_in_batch
        message = "Processing new data" if is_busy else "Waiting for data to arrive"
        if not self.isActive:
            message = f"Terminated with exception: {self._run.exception}" if self._run.exception else "Stopped"
        return {"message": message, "isDataAvailable": is_busy, "isTriggerActive": is_busy}

    @property
    def recentProgress(self) -> list[StreamingQueryProgress]:
        return list(self._run.reporter.recent.copy())

    @property
    def lastProgress(self) -> StreamingQueryProgress | None:
        return next(reversed(self.recentProgress), None)

    def awaitTermination(self, timeout: float | None = None) -> bool | None:
        """Wait for the end, and raise if it was a failure. With `timeout` seconds, say whether it came."""
        _check_timeout(timeout)
        self._refuse_own_thread()
        has_ended = self._run.loop.await_end(timeout)
        self._raise_failure()
        return None if timeout is None else has_ended

    def processAllAvailable(self) -> None:
        """Wait until a trigger finds no new data."""
        self._refuse_own_thread()
        self._run.loop.await_idle()
        self._raise_failure()

    def stop(self) -> None:
        self._run.loop.stop()

    def exception(self) -> StreamingQueryException | None:
        return self._run.exception

    def explain(self, extended: bool = False) -> None:
        """Print the plan of each batch, and the state that it keeps."""
        execution = self._run.execution
        frame, plan = execution.frame, execution.query.plan
        logical = {"Parsed": frame._query, "Analyzed": frame._plan, "Optimized": plan} if extended else {}
        sections = {f"{stage} Logical Plan": tree_text(tree) for stage, tree in logical.items()}
        lines = [execution.sink.describe(), "+- " + tree_text(plan).replace("\n", "\n   ")]
        lines += [f"State of {operator.name}: {operator.layout}" for operator in execution.operators]
        print(in_sections(sections | {"Physical Plan": "\n".join(lines)}))

    def _refuse_own_thread(self) -> None:
        if self._run.loop.is_own_thread:
            raise IllegalArgumentException("A query can't wait for itself, as in its own foreachBatch.")

    def _raise_failure(self) -> None:
        if self._run.exception is not None:
            raise self._run.exception


class StreamingQueryManager:
    def __init__(self, session: SparkSession) -> None:
        self._session = session
        self._bus = Bus()
        self._queries: dict[str, StreamingQuery] = {}
        """The active ones, by the id of their run."""
        self._changed = threading.Condition()
        self._last_ended: Run | None = None
        session.sparkContext._stop_callbacks.insert(0, self._stop_all)

    @property
    def active(self) -> list[StreamingQuery]:
        return list(self._queries.copy().values())

    def get(self, id: str) -> StreamingQuery | None:
        return next((query for query in self.active if query.id == str(id)), None)

    def awaitAnyTermination(self, timeout: float | None = None) -> bool | None:
        """Wait until a query has ended since `resetTerminated`, and raise if it failed."""
        _check_timeout(timeout)
        with self._changed:
            ended = self._changed.wait_for(lambda: self._last_ended, timeout)
        if ended and ended.exception:
            raise ended.exception
        return None if timeout is None else ended is not None

    def resetTerminated(self) -> None:
        self._last_ended = None

    def addListener(self, listener: StreamingQueryListener) -> None:
        listener.spark = listener.spark or self._session
        self._bus.listeners.append(listener)

    def removeListener(self, listener: StreamingQueryListener) -> None:
        if listener in self._bus.listeners:
            self._bus.listeners.remove(listener)

    def _refuse_taken(self, name: str | None) -> None:
        if name is not None and any(query.name == name for query in self.active):
            raise IllegalArgumentException(f"A query named {name} is already running. Stop it first.")

    def _start(self, run: Run) -> StreamingQuery:
        query = self._queries[run.run_id] = StreamingQuery(run)
        run.start()
        return query

    def _ended(self, run: Run) -> None:
        with self._changed:
            del self._queries[run.run_id]
            if self._last_ended is None or run.exception:
                self._last_ended = run
            self._changed.notify_all()

    def _stop_all(self) -> None:
        for query in self.active:
            query.stop()
        self._bus.close()

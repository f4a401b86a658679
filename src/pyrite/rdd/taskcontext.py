"""What a user's function can learn about the task that runs it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pyrite.engine import task
from pyrite.model.errors import PySparkRuntimeError, PySparkTypeError

if TYPE_CHECKING:
    from decimal import Decimal


class TaskContext:
    def __init__(self, running: task.Task) -> None:
        self._info = running.info
        self._site = running.site

    @classmethod
    def get(cls) -> TaskContext | None:
        """The running task's context, or None outside a task."""
        running = task.current()
        if running is None:
            return None
        return TaskContext(running) if running.info.peers is None else BarrierTaskContext(running)

    def stageId(self) -> int:
        return self._info.stage

    def partitionId(self) -> int:
        return self._info.partition

    def attemptNumber(self) -> int:
        """How many attempts at this partition came before."""
        return self._info.attempt

    def taskAttemptId(self) -> int:
        """A number that no other attempt at any task of the application has."""
        return self._info.task

    def getLocalProperty(self, key: str) -> str | None:
        """A property of the driver's thread that submitted the job."""
        return self._info.properties.get(key)

    def cpus(self) -> int:
        return 1

    def cpuAmount(self) -> Decimal:
        from decimal import Decimal

        return Decimal(self.cpus())

    def resources(self) -> dict[str, Any]:
        return {}


class BarrierTaskInfo:
    def __init__(self, address: str) -> None:
        self.address = address


class BarrierTaskContext(TaskContext):
    @classmethod
    def get(cls) -> BarrierTaskContext:
        context = TaskContext.get()
        if not isinstance(context, BarrierTaskContext):
            raise PySparkRuntimeError("This is not a task of a barrier stage.", "NOT_IN_BARRIER_STAGE")
        return context

    def barrier(self) -> None:
        """Wait until all tasks of the stage have called this."""
        self.allGather()

    def allGather(self, message: str = "") -> list[str]:
        """Wait until all tasks of the stage have called this, and return their messages in partition order."""
        if not isinstance(message, str):
            raise PySparkTypeError(f"The message must be a str, not {type(message).__name__}.", "NOT_STR")
        assert self._site.wait_at_barrier is not None
        return list(self._site.wait_at_barrier(self._info.task, message))

    def getTaskInfos(self) -> list[BarrierTaskInfo]:
        """Where each task of the stage runs, in partition order. Executors listen on no port, so that is 0."""
        return [BarrierTaskInfo(f"{host}:0") for host in self._info.peers or ()]

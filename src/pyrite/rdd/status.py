"""The progress of jobs and stages, for a program that watches its own."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from pyrite.rdd.jobs import GROUP

if TYPE_CHECKING:
    from pyrite.engine.engine import Engine


class SparkJobInfo(NamedTuple):
    jobId: int
    stageIds: list[int]
    status: str


class SparkStageInfo(NamedTuple):
    stageId: int
    currentAttemptId: int
    name: str
    numTasks: int
    numActiveTasks: int
    numCompletedTasks: int
    numFailedTasks: int


class SparkExecutorInfo(NamedTuple):
    host: str
    port: int
    cacheSize: int
    numRunningTasks: int
    usedOnHeapStorageMemory: int
    usedOffHeapStorageMemory: int
    totalOnHeapStorageMemory: int
    totalOffHeapStorageMemory: int


class StatusTracker:
    """It knows the running jobs and the last thousand that ended."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._status = engine.status

    def getJobIdsForGroup(self, jobGroup: str | None = None) -> list[int]:
        """The jobs of a group, or those of none, newest first."""
        jobs = self._status.jobs.copy()
        return sorted((id for id, job in jobs.items() if job.properties.get(GROUP) == jobGroup), reverse=True)

    def getActiveJobsIds(self) -> list[int]:
        return sorted(id for id, job in self._status.jobs.copy().items() if job.state == "RUNNING")

    def getActiveStageIds(self) -> list[int]:
        stages = self._status.stages.copy()
        return sorted(id for id, stage in stages.items() if stage.is_open and stage.active + stage.completed)

    def getJobInfo(self, jobId: int) -> SparkJobInfo | None:
        job = self._status.jobs.get(jobId)
        return None if job is None else SparkJobInfo(jobId, sorted({stage.id for stage in job.stages}), job.state)

    def getStageInfo(self, stageId: int) -> SparkStageInfo | None:
        stage = self._status.stages.get(stageId)
        if stage is None:
            return None
        counts = stage.tasks, stage.active, stage.completed, stage.failed
        return SparkStageInfo(stageId, stage.attempt, stage.name, *counts)

    def getExecutorInfos(self) -> list[SparkExecutorInfo]:
        """One entry for the machine, whose workers share a cache."""
        engine = self._engine
        running = sum(stage.active for stage in self._status.stages.copy().values())
        used = engine.cache_used
        return [SparkExecutorInfo(engine.backend.driver_host, 0, used, running, used, 0, engine.budget.cache, 0)]

"""Jobs, stages, tasks and executors, with the field names and units of Spark's REST API."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from pyrite.engine.commands import DRIVER
from pyrite.engine.status import ExecutorStatus, JobStatus, Span, StageStatus
from pyrite.engine.tallies import OUTCOMES
from pyrite.model.version import SPARK_VERSION
from pyrite.ui.application import Application, description, skipped_stages, stages_of
from pyrite.ui.tasks import Tasks

Json = dict[str, Any]

TASK_STATES = dict.fromkeys(OUTCOMES, "FAILED") | {"succeeded": "SUCCESS", "discarded": "KILLED", "running": "RUNNING"}


def _zeros(names: str) -> dict[str, int]:
    return dict.fromkeys(names.split(), 0)


_UNMEASURED = _zeros(
    "executorDeserializeTime executorDeserializeCpuTime jvmGcTime resultSerializationTime peakExecutionMemory "
    "memoryBytesSpilled"
)
_OF_STAGE = _UNMEASURED | _zeros(
    "inputBytes inputRecords outputBytes outputRecords shuffleRemoteBlocksFetched shuffleFetchWaitTime "
    "shuffleRemoteBytesReadToDisk shuffleReadRecords shuffleCorruptMergedBlockChunks shuffleMergedFetchFallbackCount "
    "shuffleMergedRemoteBlocksFetched shuffleMergedLocalBlocksFetched shuffleMergedRemoteChunksFetched "
    "shuffleMergedLocalChunksFetched shuffleMergedRemoteBytesRead shuffleMergedLocalBytesRead "
    "shuffleRemoteReqsDuration shuffleMergedRemoteReqsDuration shuffleWriteTime shuffleWriteRecords "
    "resourceProfileId shuffleMergersCount"
)
_OF_READS = _zeros("remoteBlocksFetched fetchWaitTime remoteBytesReadToDisk remoteReqsDuration")
_OF_EXECUTOR_IN_STAGE = _zeros(
    "inputBytes inputRecords outputBytes outputRecords shuffleReadRecords shuffleWriteRecords memoryBytesSpilled"
)


def _date(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "GMT")


def _millis(seconds: float) -> int:
    return round(seconds * 1000)


def _present(**fields: Any) -> Json:
    """Spark leaves out the fields that have no value."""
    return {name: value for name, value in fields.items() if value}


def _times(span: Span) -> Json:
    return _present(submissionTime=_date(span.started), completionTime=span.ended and _date(span.ended))


def application(app: Application) -> Json:
    end = app.last_event if app.has_ended else -0.001
    attempt = {
        "startTime": _date(app.started),
        "endTime": _date(end),
        "lastUpdated": _date(app.last_event),
        "duration": _millis(app.now - app.started),
        "sparkUser": app.user,
        "completed": app.has_ended,
        "appSparkVersion": SPARK_VERSION,
        "startTimeEpoch": _millis(app.started),
        "endTimeEpoch": _millis(end),
        "lastUpdatedEpoch": _millis(app.last_event),
    }
    return {"id": app.id, "name": app.censor.text(app.name), "attempts": [attempt]}


def _state(stage: StageStatus) -> str:
    if stage.is_open:
        return "ACTIVE" if stage.active or stage.tally.seconds else "PENDING"
    if stage.state == "SUCCEEDED":
        return "COMPLETE"
    return "FAILED" if stage.tally.seconds else "SKIPPED"


def job(app: Application, job: JobStatus) -> Json:
    stages, text = stages_of([job]), app.censor.text
    states, skipped = [_state(stage) for stage in stages], skipped_stages(stages)
    return {
        "jobId": job.id,
        "name": text(job.name),
        **_present(description=text(description(job)), jobGroup=text(job.properties.get("spark.jobGroup.id", ""))),
        **_times(job),
        "stageIds": sorted({*skipped, *(stage.id for stage in stages)}),
        "jobTags": [text(tag) for tag in job.properties.get("spark.job.tags", "").split(",") if tag],
        "status": job.state,
        "numTasks": sum(stage.tasks for stage in stages) + sum(skipped.values()),
        "numActiveTasks": sum(stage.active for stage in stages),
        "numCompletedTasks": sum(stage.tally.succeeded for stage in stages),
        "numSkippedTasks": sum(skipped.values()),
        "numFailedTasks": sum(stage.failed for stage in stages),
        "numKilledTasks": sum(stage.tally.discarded for stage in stages),
        "numCompletedIndices": sum(stage.completed for stage in stages),
        "numActiveStages": states.count("ACTIVE"),
        "numCompletedStages": states.count("COMPLETE"),
        "numSkippedStages": len(skipped) + states.count("SKIPPED"),
        "numFailedStages": states.count("FAILED"),
        "killedTasksSummary": {},
    }


def _work(seconds: float, metrics: Any) -> Json:
    return {
        "executorRunTime": _millis(seconds),
        "executorCpuTime": round(metrics["cpu_seconds"] * 1e9),
        "resultSize": int(metrics["result_bytes"]),
        "diskBytesSpilled": int(metrics["spilled_bytes"]),
    }


def stage(app: Application, stage: StageStatus) -> Json:
    tally, text, state = stage.tally, app.censor.text, _state(stage)
    last_job = app.status.jobs.get(stage.last_job)
    reason = last_job.error if last_job and state == "FAILED" else ""
    launched = tally.first_start and _date(tally.first_start)
    return {
        "status": state,
        "stageId": stage.id,
        "attemptId": stage.attempt,
        "numTasks": stage.tasks,
        "numActiveTasks": stage.active,
        "numCompleteTasks": tally.succeeded,
        "numFailedTasks": tally.failed,
        "numKilledTasks": tally.discarded,
        "numCompletedIndices": stage.completed,
        **_times(stage),
        **_present(firstTaskLaunchedTime=launched, failureReason=text(reason), description=text(description(stage))),
        **_work(tally.seconds, tally),
        "shuffleLocalBlocksFetched": tally["shuffle_fetches"],
        "shuffleRemoteBytesRead": tally["shuffle_remote_bytes"],
        "shuffleLocalBytesRead": max(tally["shuffle_read_bytes"] - tally["shuffle_remote_bytes"], 0),
        "shuffleReadBytes": tally["shuffle_read_bytes"],
        "shuffleWriteBytes": tally["shuffle_written_bytes"],
        **_OF_STAGE,
        "name": text(stage.name),
        "details": text("\n".join(stage.steps)),
        "schedulingPool": text(stage.properties.get("spark.scheduler.pool", "default")),
        "rddIds": [],
        "accumulatorUpdates": [],
        "killedTasksSummary": {},
        "isShufflePushEnabled": False,
    }


def stage_details(app: Application, tasks: Tasks) -> Json:
    return {
        "tasks": {str(each["task"]): task(app, each) for each in tasks},
        "executorSummary": {name: _executor_in_stage(own) for name, own in tasks.by_executor().items()},
    }


def _executor_in_stage(tasks: Tasks) -> Json:
    return {
        "taskTime": _millis(tasks["seconds"].sum()),
        "failedTasks": len(tasks.of_kind("failed")),
        "succeededTasks": len(tasks.with_outcome("succeeded")),
        "killedTasks": len(tasks.with_outcome("discarded")),
        "shuffleRead": int(tasks["shuffle_read_bytes"].sum()),
        "shuffleWrite": int(tasks["shuffle_written_bytes"].sum()),
        "diskBytesSpilled": int(tasks["spilled_bytes"].sum()),
        **_OF_EXECUTOR_IN_STAGE,
        "isBlacklistedForStage": False,
        "isExcludedForStage": False,
    }


def task(app: Application, task: Mapping[str, Any]) -> Json:
    reads = {
        "localBlocksFetched": int(task["shuffle_fetches"]),
        "remoteBytesRead": int(task["shuffle_remote_bytes"]),
        "localBytesRead": int(max(task["shuffle_read_bytes"] - task["shuffle_remote_bytes"], 0)),
        "recordsRead": 0,
    }
    metrics = {
        **_work(task["seconds"], task),
        **_UNMEASURED,
        "inputMetrics": {"bytesRead": 0, "recordsRead": 0},
        "outputMetrics": {"bytesWritten": 0, "recordsWritten": 0},
        "shuffleReadMetrics": reads | _OF_READS,
        "shuffleWriteMetrics": {
            "bytesWritten": int(task["shuffle_written_bytes"]),
            "writeTime": 0,
            "recordsWritten": 0,
        },
    }
    return {
        "taskId": task["task"],
        "index": task["partition"],
        "attempt": task["attempt"],
        "partitionId": task["partition"],
        "launchTime": _date(task["started"]),
        "duration": _millis(task["seconds"]),
        "executorId": task["executor"],
        "host": app.host_of(task["executor"]),
        "status": TASK_STATES[task["outcome"]],
        "taskLocality": "ANY",
        "speculative": False,
        "accumulatorUpdates": [],
        **_present(errorMessage=task["error"] and app.censor.text(task["error"])),
        "taskMetrics": metrics,
        "executorLogs": {},
        "schedulerDelay": 0,
        "gettingResultTime": 0,
    }


def task_summary(tasks: Tasks, fractions: Sequence[float]) -> Json:
    def of(column: str, unit: Callable[[float], float] = float) -> list[float]:
        return [float(unit(value)) for value in tasks.quantiles(column, fractions)]

    def none(*names: str) -> Json:
        return {name: [0.0] * len(fractions) for name in names}

    return {
        "quantiles": fractions,
        "duration": of("seconds", _millis),
        "executorRunTime": of("seconds", _millis),
        "executorCpuTime": of("cpu_seconds", lambda seconds: round(seconds * 1e9)),
        "resultSize": of("result_bytes"),
        "diskBytesSpilled": of("spilled_bytes"),
        **none(*_UNMEASURED, "gettingResultTime", "schedulerDelay"),
        "inputMetrics": none("bytesRead", "recordsRead"),
        "outputMetrics": none("bytesWritten", "recordsWritten"),
        "shuffleReadMetrics": {
            "readBytes": of("shuffle_read_bytes"),
            "remoteBytesRead": of("shuffle_remote_bytes"),
            "localBlocksFetched": of("shuffle_fetches"),
            "totalBlocksFetched": of("shuffle_fetches"),
            **none(*_OF_READS, "readRecords"),
        },
        "shuffleWriteMetrics": {"writeBytes": of("shuffle_written_bytes"), **none("writeRecords", "writeTime")},
    }


def executors(app: Application, found: Sequence[ExecutorStatus]) -> list[Json]:
    """A host's cache is shared by its executors. It is counted with the first of them, so that sums are right."""
    stored: dict[str, list[int]] = {executor.name: [0, 0, 0, app.cache_bytes] for executor in found}
    for cache in app.caches():
        for host, figures in cache.get("hosts", {app.host_of(DRIVER): (1, cache["memory"], 0)}).items():
            for position, figure in enumerate(figures if host in stored and cache["memory"] + cache["disk"] else ()):
                stored[host][position] += figure
    running = app.running_tasks()
    return [_executor(app, each, running.get(each.id, 0), *stored.pop(each.name, [0] * 4)) for each in found]


def _executor(
    app: Application, executor: ExecutorStatus, running: int, blocks: int, memory: int, disk: int, capacity: int
) -> Json:
    tally, cores = executor.tally, int(executor.id != DRIVER)
    return {
        "id": executor.id,
        "hostPort": f"{executor.name}:0",
        "isActive": executor.ended is None,
        "rddBlocks": blocks,
        "memoryUsed": memory,
        "diskUsed": disk,
        "totalCores": cores,
        "maxTasks": cores,
        "activeTasks": running,
        "failedTasks": tally.failed,
        "completedTasks": tally.succeeded,
        "totalTasks": running + tally.failed + tally.succeeded + tally.discarded,
        "totalDuration": _millis(tally.seconds),
        "totalShuffleRead": tally["shuffle_read_bytes"],
        "totalShuffleWrite": tally["shuffle_written_bytes"],
        "maxMemory": capacity,
        "addTime": _date(executor.started),
        **_present(removeTime=executor.ended and _date(executor.ended), removeReason=app.censor.text(executor.error)),
        "memoryMetrics": {
            "usedOnHeapStorageMemory": memory,
            "totalOnHeapStorageMemory": capacity,
            **_zeros("usedOffHeapStorageMemory totalOffHeapStorageMemory"),
        },
        **_zeros("totalGCTime totalInputBytes resourceProfileId"),
        **dict.fromkeys(("isBlacklisted", "isExcluded"), False),
        **dict.fromkeys(("blacklistedInStages", "excludedInStages"), ()),
        **{name: {} for name in ("executorLogs", "attributes", "resources")},
    }


def cache(app: Application, cache: Mapping[str, Any]) -> Json:
    return {
        "id": cache["cache"],
        "name": app.censor.text(cache["name"]),
        "numPartitions": cache.get("partitions", 1),
        "numCachedPartitions": cache.get("cached", 1),
        "storageLevel": cache.get("level", "Disk Memory Deserialized 1x Replicated"),
        "memoryUsed": cache["memory"],
        "diskUsed": cache["disk"],
        "dataDistribution": [
            {"address": f"{host}:0", "memoryUsed": memory, "diskUsed": disk}
            for host, (_, memory, disk) in cache.get("hosts", {}).items()
        ],
    }

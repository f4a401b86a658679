"""The scheduler's vocabulary: events go in, commands come out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pyrite.engine.stage import BlockId, Stage

DRIVER = "driver"
"""The executor that stands for the thread that submitted a job. It is never busy or lost."""


class JobSubmitted(NamedTuple):
    job: int
    stage: Stage
    partitions: Sequence[int]


class JobCancelled(NamedTuple):
    job: int
    error: BaseException


class TaskDone(NamedTuple):
    task: int
    output: Any
    """The path of a shuffle file, or the partition's result."""
    blocks: Sequence[BlockId] = ()
    """The blocks that the task cached."""


class TaskFailed(NamedTuple):
    task: int
    error: BaseException


class ExecutorLost(NamedTuple):
    """The executor died with its task. The back end starts a new one under the same name."""

    executor: str
    reason: str


class ShuffleReleased(NamedTuple):
    shuffle: int


class DatasetReleased(NamedTuple):
    dataset: int


Event = JobSubmitted | JobCancelled | TaskDone | TaskFailed | ExecutorLost | ShuffleReleased | DatasetReleased


class Launch(NamedTuple):
    task: int
    executor: str
    job: int
    stage: Stage
    partition: int
    shuffle_files: Mapping[int, Sequence[str]]


class Kill(NamedTuple):
    task: int
    executor: str


class FinishJob(NamedTuple):
    job: int
    results: Mapping[int, Any]


class FailJob(NamedTuple):
    job: int
    error: BaseException


class DeleteFiles(NamedTuple):
    paths: Sequence[str]


class DropBlocks(NamedTuple):
    blocks: Sequence[BlockId]


Command = Launch | Kill | FinishJob | FailJob | DeleteFiles | DropBlocks

"""The scheduler's output: what to do, and notices of its progress."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pyrite.engine.work import Address, Block, Work

DRIVER = "driver"
"""The executor that stands for the thread that submitted a job. It is never busy or lost."""


class Launch(NamedTuple):
    executor: str
    job: int
    work: Work


class Kill(NamedTuple):
    task: int
    executor: str


class Resume(NamedTuple):
    """Let a task pass a barrier, with every task's message."""

    executor: str
    messages: Sequence[str]


class Accumulate(NamedTuple):
    job: int
    updates: Sequence[bytes]


class FinishJob(NamedTuple):
    job: int
    results: Mapping[int, Any]


class FailJob(NamedTuple):
    job: int
    error: BaseException


class DeleteFiles(NamedTuple):
    addresses: Sequence[Address]


class CopyBlock(NamedTuple):
    """Copy a block to another host, or between the memory and the disk of its own."""

    source: Block
    host: str
    in_memory: bool


class Merge(NamedTuple):
    """Have `host` gather what some shuffle files have for the reducers into one file. It need not succeed."""

    host: str
    files: Sequence[Address]
    reducers: range
    size: int
    """An estimate of the bytes."""


class SetTimer(NamedTuple):
    """Send a `Tick` at this time, in place of any that was asked for before."""

    time: float


class JobStarted(NamedTuple):
    job: int
    name: str
    properties: Mapping[str, str]


class StageStarted(NamedTuple):
    """Sent for each job that needs the stage. `tasks` counts only the partitions that are missing."""

    job: int
    stage: int
    tasks: int


class TaskEnded(NamedTuple):
    job: int
    stage: int
    task: int
    partition: int
    attempt: int
    executor: str
    outcome: str
    """`succeeded`, `failed`, `crashed`, `executor lost`, `input lost`, or `discarded` if it was no longer wanted."""
    seconds: float
    metrics: Mapping[str, float]
    error: str = ""
    statements: Sequence[Any] = ()


class StageRolledBack(NamedTuple):
    stage: int


class StageEnded(NamedTuple):
    stage: int
    succeeded: bool


class Report(NamedTuple):
    """Any other event of the event log. Its fields are data for JSON, so they keep no lineage alive."""

    event: str
    fields: Mapping[str, Any]


def error_text(error: BaseException) -> str:
    """An error as notices have it."""
    try:
        return shortened(f"{type(error).__name__}: {error}", 10_000)
    except Exception:  # A user's `__str__` must not end the scheduler's thread.
        return type(error).__name__


def shortened(text: str, length: int) -> str:
    """It is cut between words, since half of a URL would no longer show which part is its password."""
    return text if len(text) <= length else text[:length].rpartition(" ")[0] + " …"


Notice = JobStarted | StageStarted | TaskEnded | StageRolledBack | StageEnded | Report
Command = (
    Launch | Kill | Resume | Accumulate | FinishJob | FailJob | DeleteFiles | CopyBlock | Merge | SetTimer | Notice
)

"""The scheduler's input: what happened."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pyrite.engine.commands import Merge
from pyrite.engine.levels import StorageLevel
from pyrite.engine.stage import Stage
from pyrite.engine.work import Address, Block


class JobSubmitted(NamedTuple):
    job: int
    stage: Stage
    partitions: Sequence[int]
    properties: Mapping[str, str] = {}
    name: str = ""


class JobCancelled(NamedTuple):
    job: int
    error: BaseException


class TaskDone(NamedTuple):
    task: int
    output: Any
    """A `MapOutput`, or the partition's result."""
    blocks: Sequence[Block] = ()
    """The blocks that the task cached."""
    updates: bytes | None = None
    """What the task added to accumulators."""
    metrics: Mapping[str, float] = {}
    statements: Sequence[Any] = ()


class TaskFailed(NamedTuple):
    task: int
    error: BaseException


class InputLost(NamedTuple):
    """The task ended because shuffle files or blocks are gone or damaged."""

    task: int
    addresses: Sequence[Address]


class BarrierReached(NamedTuple):
    """The task waits for a `Resume`."""

    task: int
    message: str


class ExecutorAdded(NamedTuple):
    executor: str
    host: str


class ExecutorLost(NamedTuple):
    """The executor died with its task. If it is `replaced`, the back end starts a new one under the same name."""

    executor: str
    reason: str
    replaced: bool = True
    blames_task: bool = True
    """False if its whole host is gone, or if it had not begun the task."""


class HostLost(NamedTuple):
    """The host's files are gone. The loss of each of its executors is an event of its own."""

    host: str


class BlockCopied(NamedTuple):
    """The answer to a `CopyBlock`. The copy is None if it could not be made."""

    source: Block
    copy: Block | None


class FilesMerged(NamedTuple):
    command: Merge
    address: Address


class DatasetPersisted(NamedTuple):
    dataset: int
    level: StorageLevel


class Dropped(NamedTuple):
    """The files of a shuffle or of a cached dataset are not wanted. With `forever`, nothing can ask for them again."""

    id: int
    forever: bool


class Tick(NamedTuple):
    """The time that a `SetTimer` asked for has come."""


Event = (
    JobSubmitted
    | JobCancelled
    | TaskDone
    | TaskFailed
    | InputLost
    | BarrierReached
    | ExecutorAdded
    | ExecutorLost
    | HostLost
    | BlockCopied
    | FilesMerged
    | DatasetPersisted
    | Dropped
    | Tick
)

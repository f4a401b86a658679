"""The state of jobs, of the stages that they need, and of the attempts at those stages' tasks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from pyrite.engine.scheduler.pending import Pending
from pyrite.engine.scheduler.policy import POOL_PROPERTY, Speculation
from pyrite.engine.stage import Stage
from pyrite.engine.work import Address, BlockId, TaskInfo


class Job:
    def __init__(self, id: int, properties: Mapping[str, str]) -> None:
        self.id = id
        self.properties = properties
        self.pool = properties.get(POOL_PROPERTY, "default")
        self.runs: dict[Run, None] = {}


class Run:
    """A stage that some job still needs."""

    def __init__(self, stage: Stage, partitions: Iterable[int]) -> None:
        self.stage = stage
        self.id = stage.id
        self.jobs: dict[Job, None] = {}
        self.parents: dict[Run, None] = {}
        """The runs that must finish before more of this one's tasks can start."""
        self.children: dict[Run, None] = {}
        self.missing = dict.fromkeys(partitions)
        self.size = len(self.missing)
        self.barrier = False
        self.pending = Pending()
        self.running: dict[int, list[Attempt]] = {}
        """The attempts whose results are wanted, by partition, oldest first."""
        self.results: dict[int, Any] = {}
        self.updates: dict[int, bytes] = {}
        self.launches: Counter[int] = Counter()
        self.setbacks: Counter[tuple[str, int]] = Counter()
        """How often each partition has ended with each outcome."""
        self.losses: Counter[tuple[int, int]] = Counter()
        """How often its tasks have found each map output or block to be lost."""
        self.durations: list[float] = []
        """Of the successful attempts, sorted. Kept only for speculation."""
        self.at_barrier: dict[int, str] = {}

    @property
    def job(self) -> Job:
        """The job that the run's tasks count under."""
        return next(iter(self.jobs))

    def straggler(self, rule: Speculation) -> tuple[int, float] | None:
        """The oldest partition with just one attempt, and the time from which it deserves another."""
        if self.barrier or len(self.durations) < max(1, int(rule.quantile * self.size)):
            return None
        patience = max(rule.multiplier * self.durations[len(self.durations) // 2], rule.min_seconds)
        for partition, attempts in self.running.items():
            if len(attempts) == 1:
                return partition, attempts[0].start + patience
        return None


class Attempt:
    """A task that an executor has not answered yet."""

    def __init__(self, run: Run, info: TaskInfo, executor: str, start: float) -> None:
        self.run: Run | None = run
        """None once the result is no longer wanted."""
        self.job = run.job
        self.info = info
        self.executor = executor
        self.start = start
        self.reads: list[Address] = []
        """The blocks that must not be deleted under it."""
        self.claims: list[BlockId] = []
        """The blocks that it is computing for the cache."""
        self.followers: list[tuple[Run, int]] = []
        """The partitions that wait for those blocks."""

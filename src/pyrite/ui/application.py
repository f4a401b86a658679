"""An application as the pages see it, whether it runs in this process or has left a log."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

from pyrite.engine.status import QUERY, JobStatus, Span, StageStatus, Status, query_of
from pyrite.model.censor import Censor


class Application:
    def __init__(self, facts: Mapping[str, Any], started: float, status: Status) -> None:
        """`facts` are those of the event log's first line."""
        self.id: str = facts["id"]
        self.name: str = facts["name"] or ""
        self.cores: int = facts["cores"]
        self.user: str = facts.get("user", "unknown")
        self.cache_bytes: int = facts.get("cache_bytes", 0)
        self.started = self.last_event = started
        self.status = status
        self.is_live = self.has_ended = False
        self.damaged_lines = 0
        self.censor = Censor()
        self.settings: dict[str, str] = {}
        """With the secrets hidden."""

    def take_settings(self, settings: Mapping[str, str]) -> None:
        self.censor.learn(settings)
        self.settings = self.censor.settings(dict(sorted(settings.items())))

    def learn_properties(self) -> None:
        """A job's local properties may be secrets too."""
        jobs = self.status.jobs.copy().values()
        for key, value in {pair for job in jobs for pair in job.properties.items() if pair[0] != QUERY}:
            self.censor.learn({key: value})

    @property
    def now(self) -> float:
        return time.time() if self.is_live else self.last_event

    def seconds(self, span: Span) -> float:
        return (span.ended or self.now) - span.started

    def working_seconds(self, stage: StageStatus) -> float:
        """Without the time that it waited for the stages before it."""
        running = self.status.running.copy().values() if stage.is_open else ()
        starts = [stage.tally.first_start, *(task.started for task in running if task.stage == stage.id)]
        end = stage.ended or self.now
        return max(end - min(filter(None, starts), default=end), 0)

    def jobs(self) -> list[JobStatus]:
        """Newest first, as all lists are."""
        return sorted(self.status.jobs.copy().values(), key=lambda job: -job.id)

    def stages(self) -> list[StageStatus]:
        """Each attempt."""
        return sorted(stages_of(self.jobs()), key=lambda stage: (-stage.id, -stage.attempt))

    def jobs_by_query(self) -> dict[int, list[JobStatus]]:
        found: dict[int, list[JobStatus]] = {}
        for job in reversed(self.jobs()):
            found.setdefault(query_of(job.properties), []).append(job)
        return found

    def running_tasks(self) -> dict[str, int]:
        """How many each executor has."""
        executors = [task.executor for task in self.status.running.copy().values()]
        return {executor: executors.count(executor) for executor in set(executors)}

    def host_of(self, executor: str) -> str:
        found = self.status.executors.get(executor)
        return found.name if found else "unknown"

    def caches(self) -> list[dict[str, Any]]:
        """Each with the bytes that it has in memory and on disk, on all hosts."""
        caches = []
        for cache in self.status.caches.copy().values():
            hosts = cache.get("hosts", {}).values()
            memory = cache.get("estimated_bytes", sum(host[1] for host in hosts))
            caches.append({**cache, "memory": memory, "disk": sum(host[2] for host in hosts)})
        return caches


class Applications(Protocol):
    """What a server shows."""

    def summaries(self) -> Sequence[Application]:
        """All of them, though perhaps without their jobs."""

    def find(self, id: str) -> Application | None: ...


def stages_of(jobs: Iterable[JobStatus]) -> list[StageStatus]:
    return list(dict.fromkeys(stage for job in jobs for stage in list(job.stages)))


def skipped_stages(stages: Sequence[StageStatus]) -> dict[int, int]:
    """The number of tasks of each stage whose output these read, and that did not have to run with them."""
    ran = {stage.id for stage in stages}
    return {id: tasks for stage in stages for id, tasks in stage.reads if id not in ran}


def description(span: JobStatus | StageStatus) -> str:
    return span.properties.get("spark.job.description", "")

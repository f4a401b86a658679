"""What an application is doing and has lately done, for the status tracker, progress bars and the web UI.

It is built from the notices that the event log holds, as they happen or from that file. One thread at a time writes
it. Other threads read it, and copy a table before they loop over it. Its text is raw: whoever shows it hides secrets.
"""

from __future__ import annotations

from collections import OrderedDict, deque
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pyrite.engine import commands as cmd
from pyrite.engine.tallies import Profile, Tally, TaskTable

QUERY = "spark.sql.execution.id"
"""The local property of the jobs that run for a SQL query."""

_PLANS_OF_QUERY = 10


class Retained(NamedTuple):
    """How many that have ended are remembered."""

    jobs: int
    tasks: int
    queries: int
    batches: int
    """Of each stream."""
    others: int
    """Of streams, and of executors."""


class Span:
    """Something that runs for a while. Its `state` is RUNNING, SUCCEEDED or FAILED."""

    state = "RUNNING"
    ended: float | None = None
    error = ""

    def __init__(self, id: Any, name: str, now: float) -> None:
        self.id = id
        self.name = name
        self.started = now

    def end(self, now: float, succeeded: bool, error: str = "") -> None:
        self.ended, self.error, self.state = now, error, "SUCCEEDED" if succeeded else "FAILED"


class JobStatus(Span):
    def __init__(self, notice: cmd.JobStarted, now: float) -> None:
        super().__init__(notice.job, notice.name, now)
        self.properties = notice.properties
        self.stages: list[StageStatus] = []


class StageStatus(Span):
    """One attempt at a stage."""

    steps: Sequence[str] = ()
    reads: Sequence[Sequence[int]] = ()
    """The id and the number of tasks of each stage whose output it reads."""
    active = completed = rollbacks = 0

    def __init__(self, notice: cmd.StageStarted, job: JobStatus, attempt: int, now: float) -> None:
        super().__init__(notice.stage, job.name, now)
        self.tasks = notice.tasks
        self.attempt = attempt
        self.last_job = job.id
        self.properties = job.properties
        self.tally = Tally()
        self.table = TaskTable()
        self.profile = Profile()

    @property
    def is_open(self) -> bool:
        return self.ended is None

    @property
    def failed(self) -> int:
        return self.tally.failed


class ExecutorStatus(Span):
    def __init__(self, id: str, host: str, now: float) -> None:
        super().__init__(id, host, now)
        self.tally = Tally()


class QueryStatus(Span):
    """Its name is that of its first job."""

    def __init__(self, id: int, now: float) -> None:
        super().__init__(id, "", now)
        self.text = ""
        self.plans: list[Mapping[str, Any]] = []


class StreamStatus(Span):
    def __init__(self, id: str, name: str, now: float, retained: int) -> None:
        super().__init__(id, name, now)
        self.batches: deque[Mapping[str, Any]] = deque(maxlen=retained)


class RunningTask(NamedTuple):
    stage: int
    partition: int
    attempt: int
    executor: str
    started: float


class Status:
    def __init__(self, retained: Retained) -> None:
        self.jobs: dict[int, JobStatus] = {}
        self.stages: dict[int, StageStatus] = {}
        """The last attempt at each. Earlier ones are among their jobs' stages."""
        self.running: dict[int, RunningTask] = {}
        self.executors: dict[str, ExecutorStatus] = {}
        self.queries: dict[int, QueryStatus] = {}
        self.streams: dict[str, StreamStatus] = {}
        self.caches: dict[int, Mapping[str, Any]] = {}
        self._retained = retained
        self._ended_jobs: deque[int] = deque()
        self._ended_queries: deque[int] = deque()
        self._with_tasks: OrderedDict[StageStatus, None] = OrderedDict()
        self._tasks = 0

    def observe(self, command: cmd.Command, now: float) -> None:
        match command:
            case cmd.Launch(executor, _, work):
                info = work.info
                self.stages[info.stage].active += 1
                self.running[info.task] = RunningTask(info.stage, info.partition, info.attempt, executor, now)
            case cmd.TaskEnded():
                self._end_task(command, now)
            case cmd.Report(event, fields):
                self._take_report(event, fields, now)
            case cmd.JobStarted(job, name, properties):
                self.jobs[job] = JobStatus(command, now)
                if query := self.queries.get(query_of(properties)):
                    query.name = query.name or name
            case cmd.StageStarted():
                self._start_stage(command, now)
            case cmd.StageRolledBack(id):
                self.stages[id].completed = 0
                self.stages[id].rollbacks += 1
            case cmd.StageEnded(id, succeeded):
                self.stages[id].end(now, succeeded)
                self.stages[id].active = 0
            case cmd.FinishJob(job):
                self.end_job(job, now, succeeded=True)
            case cmd.FailJob(job, error):
                self.end_job(job, now, succeeded=False, error=cmd.error_text(error))

    def end_job(self, job: int, now: float, succeeded: bool, error: str = "") -> None:
        self.jobs[job].end(now, succeeded, error)
        self._ended_jobs.append(job)
        if len(self._ended_jobs) > self._retained.jobs:
            oldest = self.jobs.pop(self._ended_jobs.popleft())
            for stage in oldest.stages:
                if stage.last_job == oldest.id and not stage.is_open:
                    self._forget_tasks(stage)
                    if self.stages.get(stage.id) is stage:
                        del self.stages[stage.id]

    def _start_stage(self, notice: cmd.StageStarted, now: float) -> None:
        job, stage = self.jobs[notice.job], self.stages.get(notice.stage)
        if stage is None or not stage.is_open:
            stage = self.stages[notice.stage] = StageStatus(notice, job, stage.attempt + 1 if stage else 0, now)
        stage.last_job = job.id
        job.stages.append(stage)

    def _end_task(self, task: cmd.TaskEnded, now: float) -> None:
        self.running.pop(task.task, None)
        if task.executor not in self.executors:
            self.executors[task.executor] = ExecutorStatus(task.executor, "localhost", now - task.seconds)
        self.executors[task.executor].tally.add(task, now)
        if (stage := self.stages.get(task.stage)) is None:
            return
        if stage.is_open:
            stage.active = max(0, stage.active - 1)
            stage.completed += task.outcome == "succeeded"
        stage.tally.add(task, now)
        stage.table.add(task, now)
        if task.statements and task.outcome == "succeeded":
            stage.profile.add(task.statements)
        self._with_tasks[stage] = None
        self._tasks += 1
        if self._tasks > self._retained.tasks:
            oldest = next(iter(self._with_tasks))
            self._forget_tasks(oldest, most=self._retained.tasks // 10 + 1)

    def _forget_tasks(self, stage: StageStatus, most: int | None = None) -> None:
        self._tasks -= stage.table.drop_first(len(stage.table) if most is None else most)
        if not len(stage.table):
            self._with_tasks.pop(stage, None)

    def _take_report(self, event: str, fields: Mapping[str, Any], now: float) -> None:
        match event:
            case "stage planned":
                stage = self.stages[fields["stage"]]
                stage.steps, stage.reads = fields["steps"], fields["reads"]
            case "query started":
                self.queries[fields["query"]] = QueryStatus(fields["query"], now)
                self.queries[fields["query"]].text = fields.get("text", "")
            case "query planned" if query := self.queries.get(fields["query"]):
                query.text = query.text or fields["text"]
                if len(query.plans) < _PLANS_OF_QUERY and fields not in query.plans:
                    query.plans.append(fields)
            case "query ended":
                self.queries[fields["query"]].end(now, fields["succeeded"], fields.get("error", ""))
                self._ended_queries.append(fields["query"])
                if len(self._ended_queries) > self._retained.queries:
                    del self.queries[self._ended_queries.popleft()]
            case "cache added":
                self.caches[fields["cache"]] = {**self.caches.get(fields["cache"], {}), **fields}
            case "cache changed" if fields["cache"] in self.caches:
                self.caches[fields["cache"]] = {**self.caches[fields["cache"]], **fields}
            case "cache dropped":
                self.caches.pop(fields["cache"], None)
            case "executor added":
                self.executors[fields["executor"]] = ExecutorStatus(fields["executor"], fields["host"], now)
            case "executor removed" if executor := self.executors.get(fields["executor"]):
                executor.end(now, True, fields["reason"])
                self._forget_ended(self.executors)
            case "stream started":
                id = fields["stream"]
                self.streams[id] = StreamStatus(id, fields["name"], now, self._retained.batches)
            case "batch ended":
                self.streams[fields["stream"]].batches.append({**fields, "time": now})
            case "stream ended":
                self.streams[fields["stream"]].end(now, fields["succeeded"], fields.get("error", ""))
                self._forget_ended(self.streams)

    def _forget_ended(self, spans: dict[str, Any]) -> None:
        ended = [span for span in spans.values() if span.ended is not None]
        if len(ended) > self._retained.others:
            del spans[min(ended, key=lambda span: span.ended).id]


def query_of(properties: Mapping[str, str]) -> int:
    """The query that a job with these properties runs for, or -1."""
    text = properties.get(QUERY, "")
    return int(text) if text.isdecimal() else -1

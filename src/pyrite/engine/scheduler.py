"""The scheduler: a pure state machine with no clock, thread or socket."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, assert_never

from pyrite.engine import events as ev
from pyrite.engine.stage import Stage
from pyrite.model.errors import SparkRuntimeException

MAX_CRASHES = 3
"""How many executors a task may take down before its job fails."""


class _Run:
    """A stage that some job still needs, and the state of its tasks."""

    def __init__(self, stage: Stage, partitions: Iterable[int], outputs: dict[int, Any]) -> None:
        self.stage = stage
        self.outputs = outputs
        self.pending = dict.fromkeys(p for p in partitions if p not in outputs)
        self.unfinished = len(self.pending)
        self.jobs: dict[int, None] = {}
        self.waits_for: set[int] = set()
        self.waiters: list[_Run] = []
        self.shuffle_files: dict[int, list[str]] = {}
        self.anywhere: deque[int] = deque(self.pending)
        self.local: dict[str, deque[int]] = defaultdict(deque)
        self.failures: Counter[int] = Counter()
        self.crashes: Counter[int] = Counter()

    def take(self, executor: str) -> int:
        """A pending partition, one that prefers `executor` if there is one."""
        for queue in (self.local[executor], self.anywhere):
            while queue:
                partition = queue.popleft()
                if partition in self.pending:
                    del self.pending[partition]
                    return partition
        raise AssertionError("no partition is pending")

    def retry(self, partition: int) -> None:
        self.pending[partition] = None
        self.anywhere.appendleft(partition)


class _Task(NamedTuple):
    run: _Run
    partition: int
    executor: str
    job: int


class Scheduler:
    """Turns jobs into task launches, first in first out. Each executor runs one task at a time."""

    def __init__(self, executors: Sequence[str], max_failures: int = 1) -> None:
        self._idle = dict.fromkeys(executors)
        self._order = {executor: position for position, executor in enumerate(executors)}
        self._max_failures = max_failures
        self._jobs: dict[int, list[_Run]] = {}
        self._runs: dict[int, _Run] = {}
        self._ready: dict[int, _Run] = {}
        self._tasks: dict[int, _Task] = {}
        self._next_task = 0
        self._map_outputs: dict[int, dict[int, str]] = defaultdict(dict)
        self._block_holders: dict[int, dict[int, str]] = defaultdict(dict)
        self._commands: list[ev.Command] = []

    def handle(self, event: ev.Event) -> list[ev.Command]:
        match event:
            case ev.JobSubmitted(job, stage, partitions):
                self._submit(job, stage, partitions)
            case ev.JobCancelled(job, error):
                self._fail_job(job, error)
            case ev.TaskDone():
                self._task_done(event)
            case ev.TaskFailed(task, error):
                self._task_failed(task, error)
            case ev.ExecutorLost(executor, reason):
                self._executor_lost(executor, reason)
            case ev.ShuffleReleased(shuffle):
                self._commands.append(ev.DeleteFiles(list(self._map_outputs.pop(shuffle, {}).values())))
            case ev.DatasetReleased(dataset):
                self._commands.append(ev.DropBlocks([(dataset, n) for n in self._block_holders.pop(dataset, {})]))
            case _:
                assert_never(event)
        self._assign()
        commands, self._commands = self._commands, []
        return commands

    def _submit(self, job: int, stage: Stage, partitions: Sequence[int]) -> None:
        """Register the job's last stage, and every ancestor whose shuffle is not complete."""
        last = self._runs[stage.id] = _Run(stage, partitions, {})
        last.jobs[job] = None
        runs = self._jobs[job] = [last]
        created = [last]
        for run in runs:
            for parent in run.stage.parents:
                if len(self._map_outputs[parent.id]) == parent.num_partitions:
                    continue
                if parent.id not in self._runs:
                    self._runs[parent.id] = _Run(parent, range(parent.num_partitions), self._map_outputs[parent.id])
                    created.append(self._runs[parent.id])
                needed = self._runs[parent.id]
                if parent.id not in run.waits_for:
                    run.waits_for.add(parent.id)
                    needed.waiters.append(run)
                if job not in needed.jobs:
                    needed.jobs[job] = None
                    runs.append(needed)
        for run in created:
            if not run.waits_for:
                self._start(run)

    def _start(self, run: _Run) -> None:
        if not run.unfinished:
            self._finish(run)
            return
        for parent in run.stage.parents:
            outputs = self._map_outputs[parent.id]
            run.shuffle_files[parent.id] = [outputs[n] for n in range(parent.num_partitions)]
        for partition in run.pending:
            for executor in self._preferred(run.stage, partition):
                run.local[executor].append(partition)
        self._ready[run.stage.id] = run

    def _preferred(self, stage: Stage, partition: int) -> Sequence[str]:
        for dataset, number in stage.cached_blocks(partition):
            if holder := self._block_holders[dataset].get(number):
                return [holder]
        return stage.locations(partition)

    def _assign(self) -> None:
        for run in self._ready.values():
            while run.pending and (run.stage.on_driver or self._idle):
                executor = ev.DRIVER if run.stage.on_driver else self._take_executor()
                task = self._tasks[self._next_task] = _Task(run, run.take(executor), executor, next(iter(run.jobs)))
                launch = ev.Launch(self._next_task, executor, task.job, run.stage, task.partition, run.shuffle_files)
                self._commands.append(launch)
                self._next_task += 1

    def _take_executor(self) -> str:
        # The lowest first, so that a back end which starts executors on demand starts as few as it can.
        executor = min(self._idle, key=self._order.__getitem__)
        del self._idle[executor]
        return executor

    def _end_task(self, task_id: int) -> _Task | None:
        """Free the task's executor. Returns the task if its stage is still wanted."""
        task = self._tasks.pop(task_id, None)
        if task is None:
            return None
        if task.executor != ev.DRIVER:
            self._idle[task.executor] = None
        return task if task.run.jobs else None

    def _task_done(self, event: ev.TaskDone) -> None:
        known = self._tasks.get(event.task)
        if known is None:
            return
        for dataset, number in event.blocks:
            self._block_holders[dataset][number] = known.executor
        task = self._end_task(event.task)
        if task is None:
            if known.run.stage.output is not None:
                self._commands.append(ev.DeleteFiles([event.output]))
            return
        task.run.outputs[task.partition] = event.output
        task.run.unfinished -= 1
        if not task.run.unfinished:
            self._finish(task.run)

    def _finish(self, run: _Run) -> None:
        self._forget(run)
        if run.stage.output is None:
            (job,) = run.jobs
            del self._jobs[job]
            self._commands.append(ev.FinishJob(job, run.outputs))
        waiters, run.waiters = run.waiters, []
        for waiter in waiters:
            waiter.waits_for.remove(run.stage.id)
            if waiter.jobs and not waiter.waits_for:
                self._start(waiter)

    def _forget(self, run: _Run) -> None:
        self._runs.pop(run.stage.id, None)
        self._ready.pop(run.stage.id, None)

    def _task_failed(self, task_id: int, error: BaseException) -> None:
        if task := self._end_task(task_id):
            self._retry_or_fail(task, task.run.failures, self._max_failures, error)

    def _executor_lost(self, executor: str, reason: str) -> None:
        for task_id in [task_id for task_id, task in self._tasks.items() if task.executor == executor]:
            if task := self._end_task(task_id):
                message = f"A worker died each of the {MAX_CRASHES} times it ran partition {task.partition}: {reason}."
                self._retry_or_fail(task, task.run.crashes, MAX_CRASHES, SparkRuntimeException(message))

    def _retry_or_fail(self, task: _Task, counts: Counter[int], limit: int, error: BaseException) -> None:
        counts[task.partition] += 1
        if counts[task.partition] < limit:
            task.run.retry(task.partition)
            return
        for job in list(task.run.jobs):
            self._fail_job(job, error)

    def _fail_job(self, job: int, error: BaseException) -> None:
        if job not in self._jobs:
            return
        for run in self._jobs.pop(job):
            del run.jobs[job]
            if not run.jobs and self._runs.get(run.stage.id) is run:
                self._forget(run)
        for task_id, task in list(self._tasks.items()):
            if task.executor == ev.DRIVER and task.job == job:
                # The job's own thread was to run it; another job that shares the stage must take over.
                del self._tasks[task_id]
                task.run.retry(task.partition)
                self._commands.append(ev.Kill(task_id, task.executor))
            elif not task.run.jobs:
                self._commands.append(ev.Kill(task_id, task.executor))
        self._commands.append(ev.FailJob(job, error))

"""Jobs and stages: what has to run, and what to do when a task ends in whatever way."""

from __future__ import annotations

from bisect import insort
from collections.abc import Iterable, Mapping, Sequence
from typing import assert_never

from pyrite.engine import commands as cmd
from pyrite.engine import events as ev
from pyrite.engine.dataset import Dataset, Shuffle
from pyrite.engine.scheduler.pending import Pending
from pyrite.engine.scheduler.policy import Policy
from pyrite.engine.scheduler.runs import Attempt, Job, Run
from pyrite.engine.scheduler.tasks import Tasks
from pyrite.engine.stage import Stage, shuffles_of
from pyrite.engine.work import Address, MapOutput
from pyrite.model.errors import SparkRuntimeException

_DESCRIBED_DATASETS = 12


class Scheduler:
    """Turns events into commands. `hosts` gives the host of each executor.

    Losses are noticed late: a stage learns that its input is incomplete when it tries to launch a task, and
    then waits for just the missing partitions.
    """

    def __init__(self, hosts: Mapping[str, str], driver_host: str, policy: Policy) -> None:
        self._policy = policy
        self._commands: list[cmd.Command] = []
        self._emit = self._commands.append
        self._tasks = Tasks(hosts, driver_host, policy, self._emit)
        self.cache = self._tasks.cache
        self.outputs = self._tasks.outputs
        self.new_task_id = self._tasks.new_id
        """Any thread may call it."""
        self._jobs: dict[int, Job] = {}
        self._runs: dict[int, Run] = {}

    @property
    def demand(self) -> int:
        """How many executors could be kept busy."""
        return self._tasks.demand

    def handle(self, event: ev.Event, now: float) -> list[cmd.Command]:
        """The commands that follow from an event at the time `now`, in seconds."""
        self._tasks.now = now
        match event:
            case ev.TaskDone():
                self._task_done(event)
            case ev.JobSubmitted():
                self._submit(event)
            case ev.JobCancelled(job, error):
                if job in self._jobs:
                    self._fail_job(self._jobs[job], error)
            case ev.TaskFailed(task, error):
                self._set_back(self._tasks.attempts.get(task), "failed", self._policy.max_failures, error)
            case ev.InputLost(task, addresses):
                self._input_lost(task, addresses)
            case ev.BarrierReached(task, message):
                self._barrier_reached(task, message)
            case ev.ExecutorAdded(executor, host):
                self._tasks.slots.add(executor, host)
                self._emit(cmd.Report("executor added", {"executor": executor, "host": host}))
            case ev.ExecutorLost():
                self._executor_lost(event)
            case ev.HostLost(host):
                self.cache.lose_host(host)
                self.cache.report_changes()
                self._lose_files(self.outputs.on_host(host))
            case ev.BlockCopied(source, copy):
                self.cache.copied(source, copy)
            case ev.FilesMerged(command, address):
                self._tasks.merges.merged(command, address)
            case ev.DatasetPersisted(dataset, level):
                self.cache.persist(dataset, level)
            case ev.Dropped(id, forever):
                self._drop(id, forever)
            case ev.Tick():
                pass
            case _:
                assert_never(event)
        while starved := self._tasks.assign():
            self._plan(starved)
        commands = self._commands.copy()
        self._commands.clear()
        return commands

    def _submit(self, event: ev.JobSubmitted) -> None:
        job = self._jobs[event.job] = Job(event.job, event.properties)
        self._emit(cmd.JobStarted(job.id, event.name, job.properties))
        run = self._runs[event.stage.id] = Run(event.stage, event.partitions)
        self._enlist(run, [job])
        if run.missing:
            self._plan(run)
        else:
            self._finish(run)

    def _enlist(self, run: Run, jobs: Iterable[Job]) -> bool:
        """Note that the jobs need the run. Returns whether any of them is new to it."""
        new = [job for job in jobs if job not in run.jobs]
        for job in new:
            run.jobs[job] = job.runs[run] = None
            self._emit(cmd.StageStarted(job.id, run.id, run.size))
        return bool(new)

    def _plan(self, root: Run) -> None:
        """Make the run wait for each incomplete shuffle that it needs, and so on up the lineage."""
        unplanned = [root]
        while unplanned:
            run = unplanned.pop()
            if not run.jobs:
                continue
            datasets = run.stage.datasets(self.cache.has_all)
            shuffles = shuffles_of(datasets)
            self._report_plan(run, datasets, shuffles)
            for shuffle in shuffles:
                if self.outputs.files(shuffle) is None:
                    if shuffle.id not in self._runs:
                        self._runs[shuffle.id] = Run(Stage(shuffle.parent, shuffle), self.outputs.missing(shuffle))
                    parent = self._runs[shuffle.id]
                    run.parents[parent] = parent.children[run] = None
            unplanned += [parent for parent in run.parents if self._enlist(parent, run.jobs)]
            barrier_sizes = {dataset.num_partitions for dataset in datasets if dataset.barrier}
            if barrier_sizes and (problem := self._barrier_problem(run, barrier_sizes)):
                self._fail_run(run, SparkRuntimeException(problem))
                continue
            if barrier_sizes and not run.barrier:
                run.barrier = True
                self._restart(run)
            if run.parents:
                self._tasks.ready.pop(run, None)
                run.pending = Pending()
            else:
                self._start(run)

    def _report_plan(self, run: Run, datasets: Sequence[Dataset], shuffles: Sequence[Shuffle]) -> None:
        shown = datasets[:_DESCRIBED_DATASETS]
        steps = {dataset.id: dataset.describe() for dataset in shown}
        parents = [each.parent for dataset in shown for each in dataset.dependencies if not isinstance(each, Shuffle)]
        stored = [dataset for dataset in (run.stage.dataset, *parents) if self.cache.has_all(dataset)]
        steps |= {dataset.id: f"{dataset.describe()} (from the cache)" for dataset in stored[:_DESCRIBED_DATASETS]}
        lines = ["…"] * (len(datasets) > len(shown)) + [steps[id] for id in sorted(steps)]
        reads = [(shuffle.id, shuffle.parent.num_partitions) for shuffle in shuffles]
        self._emit(cmd.Report("stage planned", {"stage": run.id, "steps": lines, "reads": reads}))

    def _start(self, run: Run) -> None:
        if run in self._tasks.ready:
            return
        self._tasks.ready[run] = None
        if run.barrier:
            self._restart(run)
        for partition in run.missing:
            self._tasks.enqueue(run, partition)

    def _restart(self, run: Run) -> None:
        """Throw away all that the run has done. A barrier stage runs whole, even for a job that wants a part."""
        self._tasks.kill_all(run)
        run.updates.clear()
        whole = run.barrier or run.stage.output is not None
        partitions = range(run.stage.num_partitions) if whole else sorted({*run.missing, *run.results})
        run.missing = dict.fromkeys(partitions)
        run.size = len(run.missing)
        run.results.clear()
        self._discard_outputs(self.outputs.of_shuffle(run.id))
        for partition in run.missing:
            self._tasks.enqueue(run, partition)

    def _end_attempt(self, attempt: Attempt, outcome: str, done: ev.TaskDone | None = None, error: str = "") -> None:
        task, stage, partition, number, *_ = attempt.info
        outcome = outcome if attempt.run else "discarded"
        seconds = self._tasks.now - attempt.start
        metrics, statements = (done.metrics, done.statements) if done else ({}, ())
        ended = cmd.TaskEnded(
            attempt.job.id,
            stage,
            task,
            partition,
            number,
            attempt.executor,
            outcome,
            seconds,
            metrics,
            error,
            statements,
        )
        self._emit(ended)
        self._tasks.end(attempt)

    def _task_done(self, event: ev.TaskDone) -> None:
        attempt = self._tasks.attempts.get(event.task)
        run = attempt.run if attempt else None
        if attempt is None or run is None:
            self._discard_answer(event)
            if attempt:
                self._end_attempt(attempt, "discarded", event)
            return
        partition = attempt.info.partition
        for block in event.blocks:
            self.cache.add(block, attempt.executor)
        self._end_attempt(attempt, "succeeded", event)
        for rival in list(run.running.get(partition, ())):
            self._tasks.kill(rival)
        del run.missing[partition]
        run.pending.discard(partition)
        if event.updates is not None:
            run.updates.setdefault(partition, event.updates)
        if self._policy.speculation:
            insort(run.durations, self._tasks.now - attempt.start)
        if run.stage.output is None:
            run.results[partition] = event.output
        else:
            self._add_output(run.stage.output, partition, event.output)
        if not run.missing:
            self._finish(run)
        elif run.at_barrier:
            self._check_barrier(run)

    def _add_output(self, shuffle: Shuffle, partition: int, output: MapOutput) -> None:
        if output.sizes is not None:
            self.outputs.measure(shuffle, partition, output.sizes)
            output = output._replace(sizes=None)
        if self.outputs.add(shuffle.id, partition, output):
            self._roll_back_readers(shuffle.id)
        self._tasks.merges.offer(shuffle, output)

    def _discard_answer(self, event: ev.TaskDone) -> None:
        """Delete the files of a late answer. Those of a repeated answer are in use, and stay."""
        files = [block.address for block in event.blocks if block.address and block.address not in self.cache]
        if isinstance(event.output, MapOutput) and event.output.address not in self.outputs:
            files.append(event.output.address)
        if files:
            self._emit(cmd.DeleteFiles(files))

    def _finish(self, run: Run) -> None:
        job, children = run.job, list(run.children)
        self._tasks.merges.flush(run.id)
        self._retire(run, succeeded=True)
        if run.stage.output is None:
            self._end_job(job)
            self._emit(cmd.FinishJob(job.id, run.results))
        for child in children:
            if not child.parents:
                self._start(child)

    def _retire(self, run: Run, succeeded: bool) -> None:
        """Take the run off the books, and count its accumulator updates unless an earlier run has."""
        del self._runs[run.id]
        self._tasks.ready.pop(run, None)
        self._tasks.kill_all(run)
        counted: set[int] = set() if run.stage.output is None else self.outputs.counted(run.id)
        if updates := [update for partition, update in sorted(run.updates.items()) if partition not in counted]:
            self._emit(cmd.Accumulate(run.job.id, updates))
            counted.update(run.updates)
        if run.stage.output is None:
            self._tasks.provenance.forget(run.id)
        elif not succeeded and not self.outputs.was_complete(run.stage.output):
            self._discard_outputs(self.outputs.of_shuffle(run.id))  # The job may have failed for want of space.
        for job in run.jobs:
            del job.runs[run]
        for parent in run.parents:
            del parent.children[run]
        for child in run.children:
            del child.parents[run]
        run.jobs, run.parents, run.children = {}, {}, {}
        self.cache.report_changes()
        self._emit(cmd.StageEnded(run.id, succeeded))

    def _end_job(self, job: Job) -> None:
        del self._jobs[job.id]
        for run in list(job.runs):
            if len(run.jobs) == 1:
                self._retire(run, succeeded=False)
                continue
            del run.jobs[job], job.runs[run]
            if run.stage.on_driver:
                # The job's own thread was to run these; another job that shares the stage must take over.
                for attempt in [each for attempts in run.running.values() for each in attempts if each.job is job]:
                    self._tasks.kill(attempt)
                    self._tasks.enqueue(run, attempt.info.partition)

    def _fail_job(self, job: Job, error: BaseException) -> None:
        self._end_job(job)
        self._emit(cmd.FailJob(job.id, error))

    def _fail_run(self, run: Run, error: BaseException) -> None:
        for job in list(run.jobs):
            self._fail_job(job, error)

    def _set_back(self, attempt: Attempt | None, outcome: str, limit: int, error: BaseException) -> None:
        """Retry an attempt that did not succeed, or fail its jobs if its partition has ended so `limit` times."""
        if attempt is None:
            return
        run, partition = attempt.run, attempt.info.partition
        self._end_attempt(attempt, outcome, error=cmd.error_text(error))
        if run is None:
            return
        run.setbacks[outcome, partition] += 1
        if run.setbacks[outcome, partition] >= limit or run.stage.on_driver:
            self._fail_run(run, error)
        else:
            self._retry(run, partition)

    def _retry(self, run: Run, partition: int) -> None:
        if run.barrier:
            self._restart(run)
        else:
            self._tasks.enqueue(run, partition)

    def _executor_lost(self, event: ev.ExecutorLost) -> None:
        if not event.replaced:
            self._tasks.slots.remove(event.executor)
            self._emit(cmd.Report("executor removed", {"executor": event.executor, "reason": event.reason}))
        attempt = self._tasks.on_executor.get(event.executor)
        if attempt and not event.blames_task:
            limit = self._policy.max_interruptions
            message = f"A task lost its executor {limit} times. The last time, {event.reason}."
            self._set_back(attempt, "executor lost", limit, SparkRuntimeException(message))
        elif attempt:
            limit, info = self._policy.max_crashes, attempt.info
            message = (
                f"A worker died each of the {limit} times that it ran partition {info.partition} of stage "
                f"{info.stage}, so the task itself is the likely cause. The last time, {event.reason}."
            )
            self._set_back(attempt, "crashed", limit, SparkRuntimeException(message))

    def _input_lost(self, task: int, addresses: Sequence[Address]) -> None:
        attempt = self._tasks.attempts.get(task)
        run = attempt.run if attempt else None
        owners = [owner for each in addresses if (owner := self.outputs.owner(each) or self.cache.owner(each))]
        if attempt:
            self._end_attempt(attempt, "input lost")
        self._lose_files(addresses)
        if attempt is None or run is None:
            return
        run.losses.update(owners)
        if any(run.losses[owner] >= self._policy.max_losses for owner in owners):
            host, path = addresses[0]
            message = f"A task's input was lost each time that it had been computed again, last {path} on {host}."
            self._fail_run(run, SparkRuntimeException(message))
        else:
            self._retry(run, attempt.info.partition)

    def _lose_files(self, addresses: Sequence[Address]) -> None:
        self.cache.remove(addresses)
        for shuffle, partition in self._discard_outputs(addresses):
            if (run := self._runs.get(shuffle)) and run.barrier:
                self._restart(run)
            elif run:
                run.missing[partition] = None
                self._tasks.enqueue(run, partition)

    def _discard_outputs(self, addresses: Sequence[Address]) -> list[tuple[int, int]]:
        if known := [each for each in addresses if each in self.outputs] + self.outputs.remove_merged(addresses):
            self._emit(cmd.DeleteFiles(known))
        return self.outputs.remove(addresses)

    def _roll_back_readers(self, shuffle: int) -> None:
        """The shuffle's content has changed. To mix what came of the old with the new would lose or repeat rows.

        Stages further down are left alone until a map output that they have read changes in its turn.
        """
        tainted = self._tasks.provenance.readers(shuffle)
        seen = set(tainted)
        for reader in tainted:
            if run := self._runs.get(reader):
                if run.running or len(run.missing) < run.size:
                    self._emit(cmd.StageRolledBack(reader))
                self._restart(run)
            elif self.outputs.knows(reader):
                self._discard_outputs(self.outputs.of_shuffle(reader))
            else:
                self.cache.clear(reader)
                further = [each for each in self._tasks.provenance.readers(reader) if each not in seen]
                seen.update(further)
                tainted += further

    def _drop(self, id: int, forever: bool) -> None:
        self.cache.unpersist(id)
        self._lose_files(self.outputs.of_shuffle(id))
        if forever:
            self.outputs.forget(id)
            self._tasks.merges.forget(id)
            self._tasks.provenance.forget(id)

    def _barrier_problem(self, run: Run, sizes: set[int]) -> str | None:
        count, executors = run.stage.num_partitions, max(len(self._tasks.slots.host_of), self._policy.executors)
        if sizes != {count}:
            return "A barrier RDD can't be followed by union, coalesce or cartesian in the same stage."
        if count > executors:
            return f"A barrier stage runs its {count} tasks at once, but there are only {executors} cores."
        return None

    def _barrier_reached(self, task: int, message: str) -> None:
        attempt = self._tasks.attempts.get(task)
        if attempt and attempt.run:
            attempt.run.at_barrier[attempt.info.partition] = message
            self._check_barrier(attempt.run)

    def _check_barrier(self, run: Run) -> None:
        if len(run.missing) < run.stage.num_partitions:
            message = "A task of a barrier stage ended while others wait for it. All must call barrier() equally often."
            self._fail_run(run, SparkRuntimeException(message))
        elif len(run.at_barrier) == run.stage.num_partitions:
            messages = [run.at_barrier.pop(partition) for partition in range(run.stage.num_partitions)]
            for attempts in run.running.values():
                self._emit(cmd.Resume(attempts[0].executor, messages))

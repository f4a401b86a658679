"""The engine as the APIs see it: it runs jobs, and frees what their lineage no longer needs."""

from __future__ import annotations

import itertools
import os
import pickle
import sys
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from queue import Empty, SimpleQueue
from types import FrameType
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

from pyrite.engine import codec, config
from pyrite.engine import commands as cmd
from pyrite.engine import events as ev
from pyrite.engine.backend import Backend
from pyrite.engine.dataset import Dataset, Operator, Part, Partition, Shuffle, new_id
from pyrite.engine.executor import run_task
from pyrite.engine.failures import is_own_file
from pyrite.engine.levels import StorageLevel
from pyrite.engine.local.backend import LocalBackend
from pyrite.engine.loop import DriverTask, Loop, Mailbox
from pyrite.engine.scheduler import Scheduler
from pyrite.engine.scratch import Scratch
from pyrite.engine.solo import SoloJob
from pyrite.engine.stage import Stage
from pyrite.engine.status import Status
from pyrite.engine.task import Site
from pyrite.engine.work import Statistics, TaskInfo
from pyrite.model.collector import collector_paused
from pyrite.model.errors import IllegalArgumentException, SparkRuntimeException, not_implemented

if TYPE_CHECKING:
    from pyrite.engine.eventlog import EventLog

_REDRAW_SECONDS = 0.4


class Total(Protocol):
    """The driver's side of an accumulator."""

    def add(self, term: Any) -> None: ...


class _Job(NamedTuple):
    id: int
    dataset: Dataset
    partitions: Sequence[int]
    mailbox: Mailbox


class _Nothing:
    def compute(self, partition: Partition) -> Iterator[Any]:
        return iter(())


class _ThreadState(threading.local):
    properties: Mapping[str, str] = {}


class Engine:
    """Runs jobs for one application. Any thread may call it."""

    watches_all: ClassVar[bool] = False
    """Set where a person is at the keyboard: each engine `is_watched` from its start."""

    def __init__(
        self, master: str, settings: Mapping[str, str], later_settings: Callable[[], Mapping[str, str]] = dict
    ) -> None:
        """`later_settings` gives those that the program has set since, for observers to show."""
        self.settings = lambda: {**settings, **later_settings()}
        self.is_cluster = config.is_cluster(master)
        self.cores, max_failures = (config.machine_cores(), None) if self.is_cluster else config.parse_master(master)
        """Those of the executors."""
        self.driver_cores = self.cores
        self.memory = config.MEMORY.find(settings)
        """The memory budget, if the user has set one."""
        self.budget = config.Budget.of(settings, self.cores)
        self.scratch = Scratch(config.LOCAL_DIR.find(settings), self.budget.cache + self.cores * self.budget.task // 4)
        self.status = Status(config.retained(settings))
        self.accumulators: weakref.WeakValueDictionary[int, Total] = weakref.WeakValueDictionary()
        self.thread = _ThreadState()
        """Its `properties` go with each job of the calling thread. Replace them; never change them in place."""
        policy = config.policy_of(settings, max_failures, self.budget)
        self.shows_progress = config.SHOW_PROGRESS.get(settings)
        self._log = self._open_log(settings)
        self.is_watched = self.watches_all or self._log is not None
        """Whether it is worth some time to describe and profile each query."""
        self.backend: Backend
        if self.is_cluster:
            from pyrite.engine import ray

            self.backend, self.cores, of_node = ray.start(master, self.scratch, settings)
            self.budget = of_node._replace(total=self.budget.total)
            policy = ray.adapted(policy, settings, self.cores, of_node)
        else:
            self.backend = LocalBackend(self.cores, self.scratch, self.budget.task, settings)
        self._site = Site(self.backend.driver_host, self.scratch, self.budget.task)
        self._scheduler = Scheduler(self.backend.hosts, self.backend.driver_host, policy)
        self._job_ids = itertools.count()
        self.query_ids = itertools.count()
        self._running: dict[int, tuple[Mapping[str, str], Callable[[BaseException], None]]] = {}
        """Each job's properties, and how to cancel it."""
        self._preparations: weakref.WeakKeyDictionary[Dataset, Callable[[Dataset], None]] = weakref.WeakKeyDictionary()
        self.held: dict[int, int] = {}
        """The bytes of arrays that the libraries keep in the driver's memory, by their owner's id."""
        self._pid = os.getpid()
        observers = [self.status.observe, *([self._log.observe] if self._log else [])]
        hosts = {cmd.DRIVER: self.backend.driver_host, **self.backend.hosts}
        self._loop = Loop(self._scheduler, self.backend, observers)
        for executor, host in hosts.items():
            self.report("executor added", executor=executor, host=host)

    def facts(self) -> dict[str, Any]:
        """What the event log's first line says of the application."""
        from getpass import getuser

        settings = self.settings()
        try:
            user = os.environ.get("SPARK_USER") or getuser()
        except (KeyError, OSError):  # A container may run as a user who has no name.
            user = "unknown"
        id, name = settings.get("spark.app.id", "local"), settings.get("spark.app.name", "")
        return {"id": id, "name": name, "cores": self.cores, "user": user, "cache_bytes": self.budget.cache}

    def report(self, event: str, **fields: Any) -> None:
        """Tell the observers of an event that the scheduler knows nothing of."""
        if os.getpid() == self._pid:
            self._loop.announce(cmd.Report(event, fields))

    def post_report(self, event: str, **fields: Any) -> None:
        """As `report`, but after all that the scheduler has been told so far. A finalizer may call it."""
        self._loop.post(partial(self._loop.announce, cmd.Report(event, fields)))

    def report_cache(self, owner: object, **fields: Any) -> None:
        """Tell the observers of data that is kept outside the engine's blocks, for as long as `owner` lives."""
        id = new_id()
        self.report("cache added", cache=id, **fields, site=_call_site())
        weakref.finalize(owner, self.post_report, "cache dropped", cache=id).atexit = False

    @property
    def cache_used(self) -> int:
        """The bytes of the blocks in the memory of the driver's host."""
        return self._scheduler.cache.memory_used(self.backend.driver_host) + sum(list(self.held.values()))

    @property
    def sql_memory(self) -> int:
        """The bytes that the driver's DuckDB may use now: the budget, less the cache and any workers' share."""
        workers = self.cores * self.budget.task if self.backend.has_started_executors else 0
        return max(self.budget.total - self.cache_used - workers, self.budget.total // 4)

    def run(self, dataset: Dataset, partitions: Sequence[int] | None = None) -> list[list[Any]]:
        """Compute partitions of `dataset`, by default all, and return the records of each."""
        with self._submitted(dataset, partitions) as job:
            return self._finish(job)

    def run_here(self, operator: Operator) -> list[Any]:
        """The records of an operator that has no input, from a job of one task in the calling thread."""
        self._check_process()
        id, properties = next(self._job_ids), self.thread.properties
        info = TaskInfo(self._scheduler.new_task_id(), new_id(), 0, 0, properties)
        job = SoloJob(id, _call_site(), info, self._loop.announce)
        try:
            self._running[id] = properties, job.cancel
            if self._loop.ended is not None:
                raise self._loop.ended
            done = job.run(operator, self._site)
        finally:
            self._running.pop(id, None)
        self._accumulate([done.updates] if done.updates else [])
        assert isinstance(done.output, list)
        return done.output

    def run_in_turns(
        self, dataset: Dataset, turns: Iterable[Sequence[int]], prefetch: bool = False
    ) -> Iterator[list[Any]]:
        """The records of each partition, from a job for each turn that starts only when it is needed, or one ahead."""
        shuffles = [each.id for d in dataset.ancestors() for each in d.dependencies if isinstance(each, Shuffle)]
        expected: list[int | None] = []

        def finish(job: _Job) -> list[list[Any]]:
            results = self._finish(job)
            versions = [self._scheduler.outputs.versions.get(shuffle) for shuffle in shuffles]
            if expected and versions != expected:
                raise SparkRuntimeException(
                    "Shuffle files were lost, and came out differently when they were computed again. The records "
                    "still to come don't match those already returned, so start again."
                )
            expected[:] = versions
            return results

        ready: list[list[Any]] = []
        for partitions in turns:
            with self._submitted(dataset, partitions) as job:
                yield from ready
                ready = finish(job)
            if not prefetch:
                yield from ready
                ready = []
        yield from ready

    def shuffle(self, parent: Dataset, num_reducers: int) -> Shuffle:
        """A wide dependency on `parent`, whose files are deleted once nothing refers to it."""
        shuffle = Shuffle(parent, num_reducers)
        self._drop_when_collected(shuffle)
        return shuffle

    def map_statistics(self, shuffle: Shuffle) -> Statistics:
        """What the shuffle has for each reducer. Its map stage runs if it has not, or was not measured."""
        shuffle.is_measured = True
        found: list[Statistics | None] = []
        while True:
            self.run(Dataset(_Nothing(), 1, [shuffle.regrouped([Part(range(0))])], on_driver=True))
            self._call(lambda: found.append(self._scheduler.outputs.statistics(shuffle)))
            if found and (statistics := found.pop()) is not None:
                return statistics
            self.drop(shuffle)

    def cache(self, dataset: Dataset, level: StorageLevel = StorageLevel.MEMORY_ONLY, name: str | None = None) -> None:
        self._loop.post(ev.DatasetPersisted(dataset.id, level))
        facts = {"name": str(name or dataset.describe()), "level": str(level), "partitions": dataset.num_partitions}
        self.post_report("cache added", cache=dataset.id, **facts, site=_call_site())
        self._drop_when_collected(dataset)

    def drop(self, owner: Dataset | Shuffle, blocking: bool = False) -> None:
        """Stop caching a dataset, or delete a shuffle's files. They are computed again if they are needed."""
        self._loop.post(ev.Dropped(owner.id, forever=False))
        if blocking:
            self._call(lambda: None)

    def before_first_use(self, dataset: Dataset, prepare: Callable[[Dataset], None]) -> None:
        """Have `prepare(dataset)` called before the next job that derives from the dataset."""
        self._preparations[dataset] = prepare

    def cut_lineage(self, dataset: Dataset, source: Dataset) -> None:
        """From now on, get the records of `dataset` in the way that `source` does."""
        self._call(lambda: dataset.become(source))

    def cancel(self, is_chosen: Callable[[Mapping[str, str]], bool], reason: str) -> None:
        """Cancel the running jobs whose properties are chosen."""
        for job, (properties, cancel) in list(self._running.items()):
            if is_chosen(properties):
                cancel(SparkRuntimeException(f"Job {job} was cancelled {reason}.", "SPARK_JOB_CANCELLED"))

    def stop(self) -> None:
        self._loop.stop()
        for _, cancel in list(self._running.values()):
            cancel(SparkRuntimeException("The SparkContext is stopped."))
        self.backend.stop()
        self.scratch.close()
        if self._log:
            self._log.close()

    def _open_log(self, settings: Mapping[str, str]) -> EventLog | None:
        if not config.EVENT_LOG.get(settings):
            return None
        from pyrite.engine.eventlog import EventLog

        folder = config.EVENT_LOG_DIR.get(settings).removeprefix("file://").removeprefix("file:")
        if "://" in folder:
            raise not_implemented(f"an event log at {folder}")
        return EventLog(folder, self.settings, self.facts())

    def _drop_when_collected(self, owner: Dataset | Shuffle) -> None:
        weakref.finalize(owner, self._loop.post, ev.Dropped(owner.id, forever=True)).atexit = False

    def _call(self, function: Callable[[], object]) -> None:
        """Call a function in the scheduler's thread, after all that was posted before, and wait for that."""
        done = threading.Event()
        self._loop.post(function)
        self._loop.post(done.set)
        while self._loop.ended is None and not done.wait(_REDRAW_SECONDS):
            pass

    @contextmanager
    def _submitted(self, dataset: Dataset, partitions: Sequence[int] | None) -> Iterator[_Job]:
        """Start a job. It is cancelled if the block ends with an exception, such as that of Ctrl-C."""
        self._check_process()
        existing = range(dataset.num_partitions)
        for number in partitions or ():
            if number not in existing:
                raise IllegalArgumentException(f"There is no partition {number} among the {len(existing)}.")
        if self._preparations:
            self._prepare(dataset)
        job = _Job(next(self._job_ids), dataset, existing if partitions is None else partitions, SimpleQueue())
        properties = self.thread.properties
        try:
            self._loop.mailboxes[job.id] = job.mailbox
            if self._loop.ended is not None:
                raise self._loop.ended
            # In this order, so that a job that other threads can see is one that they can cancel.
            self._running[job.id] = properties, lambda error: self._loop.post(ev.JobCancelled(job.id, error))
            self._loop.post(ev.JobSubmitted(job.id, Stage(dataset), job.partitions, properties, _call_site()))
            yield job
        except BaseException as error:
            reason = SparkRuntimeException(f"The job's thread got {type(error).__name__}.")
            self._loop.post(ev.JobCancelled(job.id, reason))
            raise
        finally:
            self._loop.mailboxes.pop(job.id, None)
            self._running.pop(job.id, None)

    def _check_process(self) -> None:
        if os.getpid() != self._pid:
            raise SparkRuntimeException("A SparkContext can't run jobs in a forked process. Use threads instead.")

    def _prepare(self, dataset: Dataset) -> None:
        due = [ancestor for ancestor in dataset.ancestors() if ancestor in self._preparations]
        for ancestor in sorted(due, key=lambda ancestor: ancestor.id):
            if prepare := self._preparations.pop(ancestor, None):
                try:
                    prepare(ancestor)
                except BaseException:
                    self._preparations[ancestor] = prepare
                    raise

    def _finish(self, job: _Job) -> list[list[Any]]:
        """Wait for the job, and meanwhile do what it needs of its own thread."""
        while not isinstance(message := self._next_message(job), cmd.FinishJob):
            if isinstance(message, cmd.FailJob):
                raise message.error
            if isinstance(message, DriverTask):
                self._run_on_driver(message)
            else:
                self._accumulate(message.updates)
        results = [message.results[number] for number in job.partitions]
        if job.dataset.on_driver:
            return results
        with collector_paused():
            return [list(codec.decode_records(result, job.dataset.columnar)) for result in results]

    def _next_message(self, job: _Job) -> DriverTask | cmd.Accumulate | cmd.FinishJob | cmd.FailJob:
        bars = None
        try:
            while True:
                try:
                    return job.mailbox.get(timeout=_REDRAW_SECONDS)
                except Empty:
                    pass
                if self.shows_progress and sys.stderr is not None and sys.stderr.isatty():
                    from pyrite.engine.progress import ProgressBars

                    bars = bars or ProgressBars(self.status, job.id)
                    bars.draw()
        finally:
            if bars:
                bars.close()

    def _run_on_driver(self, task: DriverTask) -> None:
        if task.cancellation.cancelled:
            return
        try:
            with task.cancellation.bound():
                self._loop.post(run_task(task.work, self._site, on_driver=True))
        except Exception as error:
            self._loop.post(ev.TaskFailed(task.work.info.task, error))

    def _accumulate(self, updates: Sequence[bytes]) -> None:
        for update in updates:
            for id, term in pickle.loads(update).items():
                if (total := self.accumulators.get(id)) is not None:
                    total.add(term)


def _call_site() -> str:
    """The API call that the user made, and where."""
    frame: FrameType | None = sys._getframe()
    call = "job"
    while frame is not None and (is_own_file(frame.f_code.co_filename) or frame.f_code.co_name == "__enter__"):
        call, frame = frame.f_code.co_name, frame.f_back
    return call if frame is None else f"{call} at {os.path.basename(frame.f_code.co_filename)}:{frame.f_lineno}"

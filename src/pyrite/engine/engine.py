"""The shell around the scheduler: it owns the threads, feeds it events and carries out its commands."""

from __future__ import annotations

import os
import re
import threading
import weakref
from collections.abc import Mapping, Sequence
from itertools import chain
from queue import SimpleQueue
from typing import Any, assert_never

from pyrite.engine import codec
from pyrite.engine import events as ev
from pyrite.engine.backend import Backend
from pyrite.engine.dataset import Dataset, Shuffle, new_id
from pyrite.engine.executor import run_task
from pyrite.engine.local.backend import LocalBackend
from pyrite.engine.scheduler import Scheduler
from pyrite.engine.scratch import Scratch
from pyrite.engine.stage import Stage
from pyrite.model.errors import IllegalArgumentException, SparkRuntimeException, not_implemented
from pyrite.model.settings import Setting, byte_size

LOCAL_DIR = Setting("spark.local.dir", None, lambda folders: folders.split(",")[0])
MEMORY = Setting("spark.pyrite.memory", None, byte_size)

_Mailbox = SimpleQueue[ev.Launch | ev.FinishJob | ev.FailJob]


def _parse_master(master: str) -> tuple[int, int]:
    """The number of cores, and of attempts per task."""
    match = re.fullmatch(r"local(?:\[\s*(\*|[1-9]\d*)\s*(?:,\s*([1-9]\d*)\s*)?\])?", master)
    if match is None:
        if master.startswith("local") and not master.startswith("local-cluster"):
            raise IllegalArgumentException(f"The master {master!r} is not local, local[n], local[*] or local[n,f].")
        raise not_implemented(f"the master {master!r}; use local[*]")
    if match[1] == "*":
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    else:
        cores = int(match[1] or 1)
    return cores, int(match[2] or 1)


class Engine:
    """Runs jobs for one application. Any thread may call it.

    The scheduler has a thread of its own, where neither Ctrl-C nor a finalizer can interrupt it half-way.
    """

    def __init__(self, master: str, settings: Mapping[str, str]) -> None:
        self.cores, max_failures = _parse_master(master)
        self.memory = MEMORY.find(settings)
        self.sql_memory = self.memory
        self.scratch = Scratch(LOCAL_DIR.find(settings))
        self._events: SimpleQueue[ev.Event | None] = SimpleQueue()
        self._backend: Backend = LocalBackend(self.cores, self.scratch, settings, self._events.put)
        self._scheduler = Scheduler(self._backend.executors, max_failures)
        self._mailboxes: dict[int, _Mailbox] = {}
        self._ended: BaseException | None = None
        self._thread = threading.Thread(target=self._loop, name="pyrite-scheduler", daemon=True)
        self._thread.start()

    def run(self, dataset: Dataset, partitions: Sequence[int] | None = None) -> list[list[Any]]:
        """Compute partitions of `dataset`, by default all, and return the records of each."""
        if partitions is None:
            partitions = range(dataset.num_partitions)
        job = new_id()
        mailbox = self._mailboxes[job] = SimpleQueue()
        try:
            if self._ended is not None:
                raise self._ended
            self._events.put(ev.JobSubmitted(job, Stage(dataset), partitions))
            while isinstance(message := mailbox.get(), ev.Launch):
                self._run_on_driver(message)
        except BaseException as error:
            self._events.put(ev.JobCancelled(job, error))
            raise
        finally:
            del self._mailboxes[job]
        if isinstance(message, ev.FailJob):
            raise message.error
        results = [message.results[number] for number in partitions]
        if dataset.on_driver:
            return results
        return [list(chain.from_iterable(map(codec.decode, result))) for result in results]

    def shuffle(self, parent: Dataset, num_reducers: int) -> Shuffle:
        """A wide dependency on `parent`, whose files are deleted once nothing refers to it."""
        shuffle = Shuffle(parent, num_reducers)
        weakref.finalize(shuffle, self._events.put, ev.ShuffleReleased(shuffle.id)).atexit = False
        return shuffle

    def cache(self, dataset: Dataset) -> None:
        dataset.cached = True
        weakref.finalize(dataset, self._events.put, ev.DatasetReleased(dataset.id)).atexit = False

    def uncache(self, dataset: Dataset) -> None:
        dataset.cached = False
        self._events.put(ev.DatasetReleased(dataset.id))

    def stop(self) -> None:
        self._events.put(None)
        self._thread.join()
        self._backend.stop()
        self.scratch.close()

    def _run_on_driver(self, launch: ev.Launch) -> None:
        work = launch.stage.work(launch.task, launch.partition, launch.shuffle_files)
        try:
            self._events.put(run_task(work, self.scratch.folder, list))
        except Exception as error:
            self._events.put(ev.TaskFailed(launch.task, error))

    def _loop(self) -> None:
        try:
            while self._step():
                pass
            self._ended = SparkRuntimeException("The SparkContext is stopped.")
        except BaseException as error:
            self._ended = error
        for job, mailbox in list(self._mailboxes.items()):
            mailbox.put(ev.FailJob(job, self._ended))

    def _step(self) -> bool:
        """Handle one event. A function of its own, so that no local keeps a finished job's lineage alive."""
        event = self._events.get()
        if event is None:
            return False
        for command in self._scheduler.handle(event):
            self._carry_out(command)
        return True

    def _carry_out(self, command: ev.Command) -> None:
        match command:
            case ev.Launch(executor=ev.DRIVER) | ev.FinishJob() | ev.FailJob():
                if mailbox := self._mailboxes.get(command.job):
                    mailbox.put(command)
            case ev.Launch(task, executor, _, stage, partition, shuffle_files):
                self._backend.launch(executor, stage.work(task, partition, shuffle_files))
            case ev.Kill(task, executor):
                if executor != ev.DRIVER:
                    self._backend.kill(executor, task)
            case ev.DeleteFiles(paths):
                self._backend.delete_files(paths)
            case ev.DropBlocks(blocks):
                self._backend.drop_blocks(blocks)
            case _:
                assert_never(command)

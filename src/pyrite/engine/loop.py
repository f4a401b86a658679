"""The scheduler's thread: it feeds the scheduler events and carries out its commands.

Neither Ctrl-C nor a finalizer can interrupt it half-way there.
"""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import NamedTuple

from pyrite.engine import commands as cmd
from pyrite.engine import events as ev
from pyrite.engine.backend import Backend
from pyrite.engine.cancellation import Cancellation
from pyrite.engine.scheduler import Scheduler
from pyrite.engine.work import Work
from pyrite.model.errors import SparkRuntimeException


class DriverTask(NamedTuple):
    work: Work
    cancellation: Cancellation


Mailbox = SimpleQueue[DriverTask | cmd.Accumulate | cmd.FinishJob | cmd.FailJob]
"""What the thread that waits for a job is told."""


class Loop:
    def __init__(
        self, scheduler: Scheduler, backend: Backend, observers: Sequence[Callable[[cmd.Command, float], None]]
    ) -> None:
        self.mailboxes: dict[int, Mailbox] = {}
        self.ended: BaseException | None = None
        """Why no more jobs can run."""
        self._scheduler = scheduler
        self._backend = backend
        self._observers = observers
        self._observing = threading.RLock()
        self._inbox: deque[ev.Event | Callable[[], object]] = deque()
        self._driver_tasks: dict[int, Cancellation] = {}
        self._timer: float | None = None
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="pyrite-scheduler", daemon=True)
        self._thread.start()

    def post(self, item: ev.Event | Callable[[], object]) -> None:
        """Hand over an event, or a function to call between events. Any thread or finalizer may."""
        self._inbox.append(item)
        self._backend.wake()

    def announce(self, *commands: cmd.Command) -> None:
        """Tell the observers. Any thread may."""
        with self._observing:
            now = time.time()
            for command in commands:
                for observe in self._observers:
                    observe(command, now)

    def stop(self) -> None:
        self._stopping = True
        self._backend.wake()
        self._thread.join()

    def _run(self) -> None:
        try:
            while not self._stopping:
                self._step()
            self.ended = SparkRuntimeException("The SparkContext is stopped.")
        except BaseException as error:
            self.ended = error
        for cancellation in self._driver_tasks.values():
            cancellation.cancel()
        for job, mailbox in list(self.mailboxes.items()):
            mailbox.put(cmd.FailJob(job, self.ended))

    def _step(self) -> None:
        """A function of its own, so that no local keeps a finished job's lineage alive during the next wait."""
        timeout = None if self._timer is None else max(0.0, self._timer - time.monotonic())
        for event in self._backend.wait(timeout, self._scheduler.demand):
            self._handle(event)
        while self._inbox:
            item = self._inbox.popleft()
            if callable(item):
                item()
            else:
                self._handle(item)
        if self._timer is not None and self._timer <= time.monotonic():
            self._timer = None
            self._handle(ev.Tick())

    def _handle(self, event: ev.Event) -> None:
        for command in self._scheduler.handle(event, time.monotonic()):
            self.announce(command)
            self._carry_out(command)

    def _carry_out(self, command: cmd.Command) -> None:
        match command:
            case cmd.Launch(executor, job, work):
                if executor != cmd.DRIVER:
                    self._backend.launch(executor, work)
                elif mailbox := self.mailboxes.get(job):
                    cancellation = self._driver_tasks[work.info.task] = Cancellation()
                    mailbox.put(DriverTask(work, cancellation))
            case cmd.TaskEnded():
                self._driver_tasks.pop(command.task, None)
            case cmd.Accumulate() | cmd.FinishJob() | cmd.FailJob():
                if mailbox := self.mailboxes.get(command.job):
                    mailbox.put(command)
            case cmd.Kill(task, executor):
                if executor != cmd.DRIVER:
                    self._backend.kill(executor, task)
                elif killed := self._driver_tasks.pop(task, None):
                    killed.cancel()
            case cmd.Resume(executor, messages):
                self._backend.resume(executor, messages)
            case cmd.DeleteFiles(addresses):
                self._backend.delete_files(addresses)
            case cmd.CopyBlock(source, host, in_memory):
                self._backend.copy_block(source, host, in_memory)
            case cmd.Merge():
                self._backend.merge(command)
            case cmd.SetTimer(at):
                self._timer = at

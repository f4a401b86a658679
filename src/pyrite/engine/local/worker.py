"""The main loop of a worker process."""

from __future__ import annotations

import faulthandler
import gc
import importlib
import os
import pickle
import signal
import sys
import time
import traceback
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple, NoReturn

from pyrite.engine import broadcasts, pickling  # noqa: F401  Loaded once, before the workers are forked.
from pyrite.engine import events as ev
from pyrite.engine.decoded import DecodedBlocks
from pyrite.engine.executor import run_task
from pyrite.engine.failures import for_driver
from pyrite.engine.files import set_files_folder
from pyrite.engine.local.protocol import HEADER, HOST, Environment, frame
from pyrite.engine.task import Site
from pyrite.engine.work import Work
from pyrite.model.activation import activate

# Opening a stage's inputs nests a few calls per dataset.
_RECURSION_LIMIT = 4000
# Tasks make records by the million and few cycles. At the default of 700, collecting takes half of a shuffle's time.
_GC_THRESHOLDS = (20_000, 20, 20)


class _Cancelled(BaseException):
    """Not an `Exception`, so that the user's handlers let it through."""


class _Folders(NamedTuple):
    folder: str
    memory_folder: str


class _Worker:
    def __init__(self, descriptor: int, folders: _Folders, task_memory: int) -> None:
        self._input = open(descriptor, "rb", closefd=False)  # noqa: SIM115
        self._output = open(descriptor, "wb", closefd=False)  # noqa: SIM115
        self._decoded = DecodedBlocks()
        self._site = Site(HOST, folders, task_memory, self._wait_at_barrier, self._decoded.read)
        self._pid = os.getpid()
        self._in_task = False

    def serve(self) -> None:
        while True:
            answer = self._run(*self._receive())
            if os.getpid() != self._pid:  # The task forked, and this is the child.
                return
            self._send(answer)
            del answer

    def terminate(self, *_: object) -> None:
        """Unwind the task, so that the user's `finally` blocks run."""
        if not self._in_task:
            os._exit(1)
        self._in_task = False
        raise _Cancelled

    def _run(self, environment: Environment | None, work: Work) -> ev.Event:
        try:
            try:
                self._in_task = True
                if environment is not None:
                    _adopt(environment)
                    self._decoded.sweep()
                self._decoded.shrink_to(work.spare_memory)
                return run_task(work, self._site)
            finally:
                self._in_task = False
                with suppress(OSError, ValueError):
                    sys.stdout.flush()
        except _Cancelled:
            os._exit(128 + signal.SIGTERM)
        except BaseException as error:
            return ev.TaskFailed(work.info.task, for_driver(error))

    def _wait_at_barrier(self, task: int, message: str) -> Sequence[str]:
        self._send(ev.BarrierReached(task, message))
        return self._receive()

    def _receive(self) -> Any:
        header = self._input.read(HEADER.size)
        if len(header) < HEADER.size:
            raise EOFError
        return pickle.loads(self._input.read(*HEADER.unpack(header)))

    def _send(self, event: ev.Event) -> None:
        self._output.write(frame(event))
        self._output.flush()


def _adopt(environment: Environment) -> None:
    sys.path[:] = environment.path
    importlib.invalidate_caches()
    broadcasts.sweep()
    if environment.folder is not None:
        with suppress(FileNotFoundError):
            os.chdir(environment.folder)
    if environment.time_zone is None:
        os.environ.pop("TZ", None)
    else:
        os.environ["TZ"] = environment.time_zone
    time.tzset()
    if environment.activated:
        activate()


def _disconnect(descriptor: int) -> None:
    """A child that held the socket open would hide the worker's death from the driver."""
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), descriptor, inheritable=False)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def main(descriptor: int, folder: str, memory_folder: str, task_memory: int) -> NoReturn:
    """Serve the driver on the socket `descriptor` until it is gone."""
    try:
        sys.setrecursionlimit(_RECURSION_LIMIT)
        gc.set_threshold(*_GC_THRESHOLDS)
        faulthandler.enable()
        set_files_folder(folder)
        os.set_inheritable(descriptor, False)
        os.register_at_fork(after_in_child=lambda: _disconnect(descriptor))
        worker = _Worker(descriptor, _Folders(folder, memory_folder), task_memory)
        signal.signal(signal.SIGTERM, worker.terminate)
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            worker.serve()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)

"""The main loop of a worker process."""

from __future__ import annotations

import importlib
import os
import pickle
import signal
import socket
import sys
import time
from collections.abc import Iterator
from typing import Any

from pyrite.engine import codec
from pyrite.engine.events import TaskDone, TaskFailed
from pyrite.engine.executor import run_task
from pyrite.engine.failures import for_driver
from pyrite.engine.files import set_files_folder
from pyrite.engine.local.protocol import CANCEL_SIGNAL, Environment
from pyrite.engine.stage import Work
from pyrite.model.activation import activate

# Opening a stage's inputs nests a few calls per dataset.
_RECURSION_LIMIT = 20_000


class _Cancelled(BaseException):
    """Not an `Exception`, so that the user's handlers let it through."""


class _Worker:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._environment: Environment | None = None
        self._in_task = False

    def run(self, environment: Environment, work: Work) -> TaskDone | TaskFailed:
        try:
            try:
                self._adopt(environment)
                self._in_task = True
                return run_task(work, self._folder, _pack_result)
            finally:
                self._in_task = False
        except BaseException as error:
            return TaskFailed(work.task, for_driver(error))
        finally:
            sys.stdout.flush()

    def cancel(self, *_: object) -> None:
        if self._in_task:
            self._in_task = False
            raise _Cancelled

    def _adopt(self, environment: Environment) -> None:
        if environment == self._environment:
            return
        sys.path[:] = environment.path
        importlib.invalidate_caches()
        os.chdir(environment.folder)
        if environment.time_zone is not None:
            os.environ["TZ"] = environment.time_zone
            time.tzset()
        if environment.activated:
            activate()
        self._environment = environment


def _pack_result(records: Iterator[Any]) -> list[bytes]:
    return list(codec.encode_records(records))


def main() -> None:
    descriptor, folder = sys.argv[1:3]
    del sys.argv[1:]
    sys.setrecursionlimit(_RECURSION_LIMIT)
    set_files_folder(folder)
    worker = _Worker(folder)
    signal.signal(CANCEL_SIGNAL, worker.cancel)
    connection = socket.socket(fileno=int(descriptor))
    connection.set_inheritable(False)
    channel = connection.makefile("rwb")
    try:
        while True:
            pickle.dump(worker.run(*pickle.load(channel)), channel, pickle.HIGHEST_PROTOCOL)
            channel.flush()
    except (EOFError, OSError, pickle.UnpicklingError):
        os._exit(0)  # The driver is gone.

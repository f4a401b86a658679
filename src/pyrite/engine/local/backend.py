"""Starts, feeds and stops the worker processes."""

from __future__ import annotations

import os
import pickle
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from io import BufferedRWPair
from queue import SimpleQueue

from pyrite.engine import events as ev
from pyrite.engine.blocks import BlockStore
from pyrite.engine.local.protocol import CANCEL_SIGNAL, Environment
from pyrite.engine.scratch import Scratch
from pyrite.engine.stage import BlockId, Work

_ENV_PREFIX = "spark.executorEnv."
_CANCEL_GRACE_SECONDS = 1.0
# A fresh interpreter, never a fork, that does not import the user's script: it needs no `__main__` guard.
_BOOT = "import sys; sys.path[:] = sys.argv[3:]; from pyrite.engine.local.worker import main; main()"


class LocalBackend:
    def __init__(
        self, cores: int, scratch: Scratch, settings: Mapping[str, str], post: Callable[[ev.Event], None]
    ) -> None:
        self.executors: Sequence[str] = [str(number) for number in range(cores)]
        self._scratch = scratch
        self._post = post
        self._variables = {k.removeprefix(_ENV_PREFIX): v for k, v in settings.items() if k.startswith(_ENV_PREFIX)}
        self._workers: dict[str, _Worker] = {}

    def launch(self, executor: str, work: Work) -> None:
        if executor not in self._workers:
            self._workers[executor] = _Worker(executor, self._scratch, self._variables, self._post)
        self._workers[executor].launch(work)

    def kill(self, executor: str, task: int) -> None:
        self._workers[executor].cancel(task)

    def delete_files(self, paths: Sequence[str]) -> None:
        for path in paths:
            with suppress(FileNotFoundError):
                os.remove(path)

    def drop_blocks(self, blocks: Sequence[BlockId]) -> None:
        for block in blocks:
            BlockStore(self._scratch.folder).drop(block)

    def stop(self) -> None:
        for worker in self._workers.values():
            worker.stop()


class _Worker:
    """One worker process, replaced when it dies, and the driver thread that talks to it."""

    def __init__(
        self, name: str, scratch: Scratch, variables: Mapping[str, str], post: Callable[[ev.Event], None]
    ) -> None:
        self._name = name
        self._scratch = scratch
        self._variables = variables
        self._post = post
        self._inbox: SimpleQueue[Work | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._channel: BufferedRWPair
        self._task: int | None = None
        self._stopped = False
        self._thread = threading.Thread(target=self._serve, name=f"pyrite-worker-{name}", daemon=True)
        self._thread.start()

    def launch(self, work: Work) -> None:
        self._task = work.task
        self._inbox.put(work)

    def cancel(self, task: int) -> None:
        """Interrupt the task. If it does not end soon, as in a long native call, kill the process."""
        self._signal(CANCEL_SIGNAL, task)
        timer = threading.Timer(_CANCEL_GRACE_SECONDS, self._signal, (signal.SIGKILL, task))
        timer.daemon = True
        timer.start()

    def stop(self) -> None:
        self._stopped = True
        self._signal(signal.SIGKILL, self._task)
        self._inbox.put(None)
        self._thread.join()

    def _signal(self, number: int, task: int | None) -> None:
        with self._lock, suppress(ProcessLookupError):
            if self._process is not None and self._task == task:
                os.kill(self._process.pid, number)

    def _serve(self) -> None:
        while (work := self._inbox.get()) is not None:
            event = self._run(work)
            with self._lock:
                self._task = None
            self._post(event)
            del work, event
        self._reap()

    def _run(self, work: Work) -> ev.Event:
        try:
            request = pickle.dumps((Environment.current(), work), pickle.HIGHEST_PROTOCOL)
            if self._process is None:
                self._start()
        except Exception as error:
            return ev.TaskFailed(work.task, error)
        try:
            self._channel.write(request)
            self._channel.flush()
            return pickle.load(self._channel)
        except (EOFError, OSError, pickle.UnpicklingError):
            return ev.ExecutorLost(self._name, self._reap())

    def _start(self) -> None:
        # One thread each for NumPy's libraries, since there is already a worker per core.
        variables = {"OMP_NUM_THREADS": "1", **os.environ, "PYTHONHASHSEED": "0", **self._variables}
        ours, theirs = socket.socketpair()
        with ours, theirs, self._lock:
            if self._stopped:
                raise RuntimeError("The SparkContext is stopped.")
            self._process = subprocess.Popen(
                [sys.executable, "-c", _BOOT, str(theirs.fileno()), self._scratch.folder, *map(str, sys.path)],
                stdin=subprocess.DEVNULL,
                stdout=2,  # What tasks print goes to standard error, as on Spark.
                env=variables,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is the driver's to handle.
            )
            ours.setblocking(True)
            self._channel = ours.makefile("rwb")
            self._scratch.track(self._process.pid)

    def _reap(self) -> str:
        """End the process and whatever it started. Returns how it ended."""
        with self._lock:
            process, self._process = self._process, None
        if process is None:
            return ""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        self._scratch.untrack(process.pid)
        code = process.wait()
        with suppress(OSError):
            self._channel.close()
        return f"it got the signal {signal.Signals(-code).name}" if code < 0 else f"it exited with the status {code}"

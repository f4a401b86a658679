"""One worker process, from the driver's side. Nothing here waits for the worker."""

from __future__ import annotations

import os
import pickle
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pyrite.engine.local.protocol import HEADER, Environment, frame
from pyrite.engine.scratch import Scratch

# A fresh interpreter, never a fork, that does not import the user's script: it needs no `__main__` guard.
_BOOT = "import sys; sys.path[:] = sys.argv[5:]; from pyrite.engine.local.worker import main; main()"
_READ_BYTES = 1 << 16
# A task that is no longer wanted may end by itself at first. Then it is interrupted, and at last killed.
_ESCALATION = ((0.1, signal.SIGTERM), (1.1, signal.SIGKILL))


class WorkerProcess:
    def __init__(self, name: str, scratch: Scratch, task_memory: int, variables: Mapping[str, str]) -> None:
        self.name = name
        self.task: int | None = None
        self.environment: Environment | None = None
        self.signals: list[tuple[float, int]] = []
        """When to send which signal, unless the task has ended."""
        self.signalled = False
        self._scratch = scratch
        self._outgoing = memoryview(b"")
        self._incoming = bytearray()
        self._socket, theirs = socket.socketpair()
        with theirs:
            arguments = [theirs.fileno(), scratch.folder, scratch.memory_folder, task_memory, *sys.path]
            self._process = subprocess.Popen(
                [sys.executable, "-c", _BOOT, *map(str, arguments)],
                stdin=subprocess.DEVNULL,
                stdout=2,  # What tasks print goes to standard error, as on Spark.
                # One thread each for NumPy's libraries, since there is already a worker per core.
                env={"OMP_NUM_THREADS": "1", **os.environ, "PYTHONHASHSEED": "0", **variables},
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is the driver's to handle.
            )
        self._socket.setblocking(False)
        self.descriptor = self._socket.fileno()
        scratch.track(self._process.pid)

    def send(self, message: object) -> bool:
        """Returns whether all of it has gone out. If not, call `flush` when the socket has room."""
        self._outgoing = memoryview(frame(message))
        return self.flush()

    def flush(self) -> bool:
        try:
            while self._outgoing:
                self._outgoing = self._outgoing[self._socket.send(self._outgoing) :]
        except BlockingIOError:
            return False
        except OSError:
            pass  # The process is dead, which `receive` will find.
        self._outgoing = memoryview(b"")
        return True

    def receive(self) -> Any:
        """The next message, or None if it is not complete. Raises `EOFError` if the process is dead."""
        try:
            while data := self._socket.recv(_READ_BYTES):
                self._incoming += data
                if len(self._incoming) < HEADER.size:
                    continue
                if len(self._incoming) == HEADER.size + HEADER.unpack_from(self._incoming)[0]:
                    message, self._incoming = self._incoming, bytearray()
                    return pickle.loads(memoryview(message)[HEADER.size :])
        except BlockingIOError:
            return None
        except OSError:
            pass
        raise EOFError

    def cancel(self, now: float) -> None:
        self.signals = self.signals or [(now + delay, number) for delay, number in _ESCALATION]

    def send_due_signals(self, now: float) -> None:
        while self.signals and self.signals[0][0] <= now:
            self.signalled = True
            self._process.send_signal(self.signals.pop(0)[1])

    def reap(self) -> str:
        """End the process and whatever it started. Returns how it ended."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._scratch.untrack(self._process.pid)
        code = self._process.wait()
        self._socket.close()
        if code == -signal.SIGKILL:
            return "it got the signal SIGKILL, which the system sends when it runs out of memory"
        if code < 0:
            return f"it got the signal {next((each.name for each in signal.Signals if each == -code), -code)}"
        return f"it exited with the status {code}"

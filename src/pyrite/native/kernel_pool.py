"""Processes that run row kernels for the driver's DuckDB, whose threads would else take turns at Python's lock.

They are only a short cut. A row kernel has no effects, so whatever goes wrong there, the batch is computed in the
driver, which then raises any error in the usual way.
"""

from __future__ import annotations

import pickle
import socket
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING

from pyrite.native.arrow import in_one_piece

if TYPE_CHECKING:
    import pyarrow as pa

    from pyrite.engine.scratch import Scratch
    from pyrite.native.kernels import Kernel

# Arrow would import pandas, which no kernel uses.
_BOOT = (
    "import sys; sys.path[:] = sys.argv[2:]; sys.modules['pandas'] = None; "
    "from pyrite.native.kernel_pool import serve; serve(int(sys.argv[1]))"
)
# A shorter batch is done sooner than it is sent.
_LONG_BATCH_SECONDS = 0.0005
# Threads count as crowded for so long after two have met. Processes start once that has lasted as long.
_CROWDED_SECONDS = 0.1
_IDLE_SECONDS = 60
_LARGEST_BATCH = 32 << 20
# There is at most one process for so many bytes of the memory budget. It takes about a tenth of that.
_BUDGET_PER_PROCESS = 512 << 20


@dataclass
class _Record:
    """What is known of one kernel."""

    seconds_per_row: float = 0.0
    pickled: bytes = b""
    can_move: bool = True


class _Process:
    def __init__(self, scratch: Scratch) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            ours.setblocking(True)
            theirs.setblocking(True)
            self._process = subprocess.Popen(
                [sys.executable, "-c", _BOOT, str(theirs.fileno()), *sys.path],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is the driver's to handle.
            )
            self._connection = Connection(ours.detach())
        self._scratch = scratch
        self._has_started = False
        scratch.track(self._process.pid)

    def run(self, record: _Record, arrays: Sequence[pa.Array]) -> pa.Array | None:
        """None while it is still starting, or if the kernel fails."""
        self._has_started = self._has_started or (self._connection.poll() and self._connection.recv())
        if not self._has_started:
            return None
        self._connection.send((record.pickled, arrays))
        result, seconds = self._connection.recv()
        record.can_move, record.seconds_per_row = result is not None, seconds / len(arrays[0])
        return result

    def close(self) -> int:
        """Returns its exit code. The socket goes with this object, since another thread may still be reading it."""
        self._process.kill()
        self._scratch.untrack(self._process.pid)
        return self._process.wait()


class KernelPool:
    def __init__(self, scratch: Scratch, cores: int, budget: int) -> None:
        self._scratch = scratch
        self._size = min(cores, budget // _BUDGET_PER_PROCESS)
        self._lock = threading.Lock()
        self._processes: set[_Process] = set()
        self._idle: list[_Process] = []
        self._records: weakref.WeakKeyDictionary[Kernel, _Record] = weakref.WeakKeyDictionary()
        self._inside = 0
        """The threads that are in a long batch."""
        self._crowded_since = self._crowded_at = -_CROWDED_SECONDS

    def run(self, kernel: Kernel, *columns: pa.Array | pa.ChunkedArray) -> pa.Array:
        record = self._records.setdefault(kernel, _Record())
        arrays = list(map(in_one_piece, columns))
        is_long = record.can_move and record.seconds_per_row * len(arrays[0]) > _LONG_BATCH_SECONDS
        try:
            if is_long and self._enter() and (result := self._run_outside(kernel, record, arrays)) is not None:
                return result
            start = time.thread_time()
            result = kernel.run(*arrays)
            record.seconds_per_row = (time.thread_time() - start) / max(len(result), 1)
            return result
        finally:
            with self._lock:
                self._inside -= is_long

    def close(self) -> None:
        with self._lock:
            self._size = 0
            self._idle.clear()
            while self._processes:
                self._processes.pop().close()

    def _enter(self) -> bool:
        """Returns whether the threads are crowded enough for the batch to go outside."""
        with self._lock:
            now = time.monotonic()
            self._inside += 1
            if self._inside > 1:
                self._crowded_at = now
            elif now - self._crowded_at > _CROWDED_SECONDS:
                self._crowded_since = now
                return False
            return bool(self._processes) or now - self._crowded_since > _CROWDED_SECONDS

    def _run_outside(self, kernel: Kernel, record: _Record, arrays: Sequence[pa.Array]) -> pa.Array | None:
        if sum(array.get_total_buffer_size() for array in arrays) > _LARGEST_BATCH:
            return None
        try:
            record.pickled = record.pickled or pickle.dumps(kernel)
            process = self._take()
        except (pickle.PicklingError, AttributeError, TypeError, OSError):
            record.can_move = False
            return None
        if process is None:
            return None
        try:
            result = process.run(record, arrays)
        except (EOFError, OSError):
            self._drop(process)
            return None
        except BaseException:
            self._drop(process)
            raise
        with self._lock:
            if process in self._processes:
                self._idle.append(process)
        return result

    def _take(self) -> _Process | None:
        with self._lock:
            if self._idle:
                return self._idle.pop()
            if len(self._processes) >= self._size:
                return None
            self._processes.add(process := _Process(self._scratch))
            return process

    def _drop(self, process: _Process) -> None:
        with self._lock:
            if process in self._processes:
                self._processes.remove(process)
                if process.close() > 0:  # It could not start, and nor would another.
                    self._size = 0


def serve(descriptor: int) -> None:
    """Answer the driver on the socket `descriptor`, until it is gone or has long had nothing to ask."""
    driver, load = Connection(descriptor), lru_cache(maxsize=64)(pickle.loads)
    with suppress(EOFError, OSError):
        driver.send(True)
        while driver.poll(_IDLE_SECONDS):
            pickled, arrays = driver.recv()
            start, result = time.thread_time(), None
            with suppress(Exception):
                result = load(pickled).run(*arrays)
            driver.send((result, time.thread_time() - start))

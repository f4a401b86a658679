"""The driver's threads, for kernels that run without Python's lock."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MANY_ROWS = 1024
_lock = threading.Lock()
_running = 0
_former: list[tuple[Any, int]] = []
"""Each BLAS, and how many threads it had."""


@cache
def pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "pyrite-arrays")


def side_by_side(function: Callable[[T], R], items: Sequence[T], threads: int, stop: Callable[[], object]) -> list[R]:
    """Like `map`. The caller takes the first item itself. After an error, `stop` tells the others to end soon."""
    if len(items) < 2:
        return list(map(function, items))
    with one_blas_thread():
        futures = [pool(threads).submit(function, item) for item in items[1:]]
        try:
            return [function(items[0]), *[future.result() for future in futures]]
        except BaseException:
            stop()
            wait(futures)
            raise


@cache
def _libraries(has_scipy: bool) -> list[Any]:
    """SciPy brings a BLAS of its own, so they are looked for again once it is loaded."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


def _set_threads(blas: Any, count: int) -> None:
    """From version 3.8, threadpoolctl ignores all threads but the first that has done this, unless that one lets go."""
    blas.set_num_threads(count)
    if hasattr(blas, "clear_controlling_thread"):
        blas.clear_controlling_thread()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """While all cores have a block, threads inside the matrix products would only wait for each other."""
    global _running
    with _lock:
        if not _running:
            _former[:] = [(blas, blas.num_threads) for blas in _libraries("scipy.linalg" in sys.modules)]
            for blas, _ in _former:
                _set_threads(blas, 1)
        _running += 1
    try:
        yield
    finally:
        with _lock:
            _running -= 1
            if not _running:
                for blas, count in _former:
                    _set_threads(blas, count)


def blas_for_batch(rows: int) -> AbstractContextManager[None]:
    """For a kernel that multiplies matrices. If its batch is large, DuckDB probably has one for each core."""
    return one_blas_thread() if rows >= _MANY_ROWS else nullcontext()

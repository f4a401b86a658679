"""Estimates the memory that records take, and shares a task's memory among its sorts and tables.

Estimates come from samples at fixed positions, never from the process's real size. So a task that is run again
spills at the same records, and gives its output in the same order.
"""

from __future__ import annotations

import gc
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from sys import getsizeof
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from pyrite.engine import task

ATOMS = frozenset({int, float, str, bytes, bool, complex, type(None)})
_SHARED = (type, ModuleType, FunctionType, BuiltinFunctionType)
_POINTER = 8
_MAX_DEPTH = 8
_SAMPLES = 5
_MAX_FIELDS = 64
# A prime, so that the samples do not fall in step with records that repeat a pattern.
_MAX_SLICE = 1021
_SLICE_BYTES = 1 << 18


def size_of(value: Any) -> int:
    """About how many bytes `value` keeps alive."""
    return _size(value, _MAX_DEPTH, set())


def _size(value: Any, depth: int, seen: set[int]) -> int:
    if type(value) in ATOMS:
        return getsizeof(value) + _POINTER  # The allocator rounds up.
    if not depth or id(value) in seen or isinstance(value, _SHARED):
        return 0
    seen.add(id(value))
    depth -= 1
    if isinstance(value, tuple) and len(value) <= _MAX_FIELDS:
        return 48 + sum([_size(field, depth, seen) + _POINTER for field in value])
    if isinstance(value, list | tuple):
        sample = value[:: len(value) // _SAMPLES + 1]
        return 88 + _POINTER * len(value) + _scaled(sample, len(value), depth, seen)
    if isinstance(value, dict):
        sample = [part for item in islice(value.items(), _MAX_FIELDS) for part in item]
        return getsizeof(value) + _scaled(sample, 2 * len(value), depth, seen)
    if isinstance(value, set | frozenset | deque):
        return getsizeof(value) + _scaled(list(islice(value, _SAMPLES)), len(value), depth, seen)
    if isinstance(buffer := getattr(value, "nbytes", None), int):
        return buffer + 128
    parts = gc.get_referents(value)
    return getsizeof(value) + 32 + _scaled(parts[:_MAX_FIELDS], len(parts), depth, seen)


def _scaled(sample: Collection[Any], count: int, depth: int, seen: set[int]) -> int:
    return sum([_size(item, depth, seen) for item in sample]) * count // len(sample) if sample else 0


def measured(records: Iterable[Any]) -> Iterator[tuple[Iterable[Any], int]]:
    """The records in lazy slices, each with its size. A slice must be used up before the next is taken."""
    records = iter(records)
    length, typical = 0, 0
    for first in records:
        size = size_of(first) + _POINTER
        typical = max(size, (3 * typical + size) // 4)
        length = max(1, min(2 * length + 1, _MAX_SLICE, _SLICE_BYTES // typical))
        yield chain((first,), islice(records, length - 1)), typical * length


class Reservation:
    """One structure's part of the running task's memory: most of what the others leave, and never next to nothing."""

    def __init__(self) -> None:
        running = task.current()
        assert running is not None
        self._task = running
        self._size = 0

    @property
    def limit(self) -> int:
        total = self._task.site.task_memory
        return max((total - self._task.reserved + self._size) * 3 // 4, total // 8)

    def resize(self, size: int) -> bool:
        """Record the structure's size. Returns whether that is within the limit."""
        self._task.reserved += size - self._size
        self._size = size
        return size <= self.limit

    def __enter__(self) -> Reservation:
        return self

    def __exit__(self, *_: object) -> None:
        self.resize(0)

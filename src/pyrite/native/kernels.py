"""Python functions that DuckDB calls, for what its built-ins can't do exactly.

Prefer `CASE WHEN safe THEN native ELSE kernel END`: a kernel runs only for the rows that reach it.
"""

from __future__ import annotations

import os
import re
import threading
import weakref
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, Any

from pyrite.engine import task
from pyrite.model import types as t
from pyrite.native.sql import ONCE, RAISES
from pyrite.native.types import duck_type

if TYPE_CHECKING:
    import pyarrow as pa

Argument = tuple[str, t.DataType]
"""An argument's SQL and its type."""

_NAME = re.compile(r"\bkernel_\d+_\w+(?=\()")
# A worker has kernels of its own beside those that it adopts from the driver.
_PROCESS = f"{int.from_bytes(os.urandom(4)):010}"
_lock = threading.Lock()
_numbers = count()
_shared: weakref.WeakValueDictionary[Hashable, Kernel] = weakref.WeakValueDictionary()
"""By all that makes them what they are, so that equal calls have equal SQL."""
_lasting: list[Kernel] = []
_owned: weakref.WeakKeyDictionary[object, set[Kernel]] = weakref.WeakKeyDictionary()
_kernels: weakref.WeakValueDictionary[str, Kernel] = weakref.WeakValueDictionary()
_adopted: weakref.WeakKeyDictionary[task.Task, set[Kernel]] = weakref.WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Kernel:
    name: str
    function: Callable[..., Any]
    constants: tuple[Hashable, ...]
    takes: tuple[t.DataType, ...]
    returns: t.DataType
    by_row: bool
    sees_nulls: bool
    stays: bool
    """Whether DuckDB must not move it, to where it would see more rows."""
    lasts: bool = True
    """If not, it is forgotten with the last plan or task that holds it."""

    def call(self, arguments: Sequence[str]) -> str:
        values = (f"CAST({sql} AS {duck_type(kind)})" for sql, kind in zip(arguments, self.takes, strict=True))
        return f"{ONCE}{self.name}({', '.join(values)})"

    def run(self, *columns: pa.Array | pa.ChunkedArray) -> pa.Array:
        from pyrite.native.arrow import array_of, in_one_piece, values_of

        arrays = list(map(in_one_piece, columns))
        if not self.by_row:
            return self.function(*self.constants, *arrays)
        function, constants = self.function, self.constants
        rows = zip(*[values_of(array, kind) for array, kind in zip(arrays, self.takes, strict=True)], strict=True)
        if self.sees_nulls or not any(array.null_count for array in arrays):
            results = [function(*constants, *row) for row in rows]
        else:
            results = [None if None in row else function(*constants, *row) for row in rows]
        return array_of(results, self.returns)


def row_kernel(
    function: Callable[..., Any],
    returns: t.DataType,
    *arguments: Argument,
    constants: Sequence[Hashable] = (),
    sees_nulls: bool = False,
    raises: bool = True,
) -> str:
    """SQL that calls `function(*constants, *values)` for each row, with values in their internal form.

    A NULL argument gives NULL, unless it `sees_nulls`. It may return None, or raise one of Spark's errors.
    One that never `raises` needs no guard, so it can be a join's key beside other conditions.
    It must be defined once, at module level: each function and set of constants is registered for good.
    """
    return RAISES * raises + _call(function, returns, arguments, constants, True, sees_nulls)


def arrow_kernel(
    function: Callable[..., Any],
    returns: t.DataType,
    *arguments: Argument,
    constants: Sequence[Hashable] = (),
    stays: bool = False,
    owner: object = None,
) -> str:
    """Like `row_kernel`, but the function takes and returns internal Arrow arrays, nulls included.

    With an `owner`, which the plan must hold and the constants must not, it is forgotten with its last owner.
    """
    return RAISES + _call(function, returns, arguments, constants, False, True, stays, owner)


def owned_kernel(function: Callable[..., Any], takes: Sequence[t.DataType], returns: t.DataType) -> Kernel:
    """An Arrow kernel whose function holds data, such as a model. It lives for as long as something refers to it."""
    with _lock:
        return _new("owned", function, (), tuple(takes), returns, False, True, True, False)


def _new(label: str, *details: Any) -> Kernel:
    name = f"kernel_{_PROCESS}{next(_numbers)}_" + re.sub(r"\W", "", label).strip("_")
    kernel = _kernels[name] = Kernel(name, *details)
    return kernel


def _call(
    function: Callable[..., Any],
    returns: t.DataType,
    arguments: Sequence[Argument],
    constants: Sequence[Hashable],
    by_row: bool,
    sees_nulls: bool,
    stays: bool = False,
    owner: object = None,
) -> str:
    takes = tuple(kind for _, kind in arguments)
    details = (function, tuple(constants), takes, returns, by_row, sees_nulls, stays, owner is None)
    # With its repr, since 1, 1.0 and True are equal but are not the same constant.
    key = (details, repr(constants))
    with _lock:
        if (kernel := _shared.get(key)) is None:
            kernel = _shared[key] = _new(function.__name__, *details)
            if kernel.lasts:
                _lasting.append(kernel)
        if owner is not None:
            _owned.setdefault(owner, set()).add(kernel)
    return kernel.call([sql for sql, _ in arguments])


def find(name: str) -> Kernel | None:
    return _kernels.get(name)


def kernels_in(sql: str) -> list[Kernel]:
    return list(filter(None, map(find, set(_NAME.findall(sql))))) if "kernel_" in sql else []


def adopt(kernels: Sequence[Kernel]) -> None:
    """Have those of another process found by name, until the task ends."""
    running = task.current()
    for kernel in kernels:
        known = _kernels.setdefault(kernel.name, kernel)
        if running is not None:
            _adopted.setdefault(running, set()).add(known)

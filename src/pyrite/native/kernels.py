"""Python functions that DuckDB calls, for what its built-ins can't do exactly.

Prefer `CASE WHEN safe THEN native ELSE kernel END`: a kernel runs only for the rows that reach it.

SQL only names a kernel. It lives for as long as it has an `Owner`, and DuckDB then forgets it too.
"""

from __future__ import annotations

import os
import re
import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any

from pyrite.engine import task
from pyrite.model import types as t
from pyrite.native.sql import ONCE, RAISES, is_plain, unless_null
from pyrite.native.types import duck_type

if TYPE_CHECKING:
    import pyarrow as pa

Argument = tuple[str, t.DataType]
"""An argument's SQL and its type."""

Owner = set["Kernel"]
"""Keeps kernels alive. It is held by whatever holds their SQL."""

_RECENT = 256
# At the start of a word only. A leading \b would say so too, but `re` could then not skip to the prefix.
_NAME = re.compile(r"kernel_(?<!\wkernel_)\d+_\w+(?=\()")
# A worker has kernels of its own beside those that it adopts from the driver.
_PROCESS = f"{int.from_bytes(os.urandom(4)):010}"
_lock = threading.Lock()
_numbers = count()
_shared: weakref.WeakValueDictionary[Hashable, Kernel] = weakref.WeakValueDictionary()
"""By all that makes them what they are, so that equal calls have equal SQL."""
_of_process: Owner = set()
_owner: ContextVar[Owner] = ContextVar("owner", default=_of_process)
_recent: OrderedDict[Kernel, None] = OrderedDict()
"""Those that linger, so that the next query or task need not register them again."""
_kernels: weakref.WeakValueDictionary[str, Kernel] = weakref.WeakValueDictionary()
_adopted: weakref.WeakKeyDictionary[task.Task, Owner] = weakref.WeakKeyDictionary()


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
    lingers: bool
    """Whether it is kept a while past its last owner."""

    def call(self, arguments: Sequence[str]) -> str:
        values = (f"CAST({sql} AS {duck_type(kind)})" for sql, kind in zip(arguments, self.takes, strict=True))
        return f"{ONCE}{self.name}({', '.join(values)})"

    def run(self, *columns: pa.Array | pa.ChunkedArray) -> pa.Array:
        from pyrite.native.arrow import array_of, in_one_piece

        arrays = list(map(in_one_piece, columns))
        if not self.by_row:
            return self.function(*self.constants, *arrays)
        function = partial(self.function, *self.constants) if self.constants else self.function
        values = list(map(_values, arrays, self.takes))
        if self.sees_nulls or not any(array.null_count for array in arrays):
            results = list(map(function, *values))
        elif len(values) == 1:
            results = [None if value is None else function(value) for value in values[0]]
        else:
            results = [None if None in row else function(*row) for row in zip(*values, strict=True)]
        return array_of(results, self.returns)


def _values(array: pa.Array, kind: t.DataType) -> list[Any]:
    """A pattern or a key is mostly the same in all rows. It is converted once."""
    from pyrite.native.arrow import values_of

    if kind in (t.STRING, t.BINARY) and array[1:].equals(array[:-1]):
        return values_of(array[:1], kind) * len(array)
    return values_of(array, kind)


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
    It must be defined once, at module level, so that equal calls share a kernel. It must have no effects,
    since it may run in another process, or twice.
    """
    sql = RAISES * raises + _call(function, returns, arguments, constants, True, sees_nulls)
    # The NULLs that fail a fast path's test would else cost a call for each batch.
    first = arguments[0][0]
    return unless_null([first], sql) if is_plain(first) and not sees_nulls else sql


def arrow_kernel(
    function: Callable[..., Any],
    returns: t.DataType,
    *arguments: Argument,
    constants: Sequence[Hashable] = (),
    stays: bool = False,
    owner: Owner | None = None,
) -> str:
    """Like `row_kernel`, but the function takes and returns internal Arrow arrays, nulls included.

    One that holds data, such as a model, names its `owner`, and is forgotten as soon as that is.
    """
    return RAISES + _call(function, returns, arguments, constants, False, True, stays, owner)


def distinct_kernel(
    function: Callable[..., Any], returns: t.DataType, argument: Argument, constants: Sequence[Hashable] = ()
) -> str:
    """Like `row_kernel`, for an argument that has few different values: each is computed once in a batch."""
    return arrow_kernel(_for_distinct, returns, argument, constants=(function, tuple(constants), argument[1], returns))


def _for_distinct(
    function: Callable[..., Any], constants: Sequence[Any], takes: t.DataType, returns: t.DataType, values: pa.Array
) -> pa.Array:
    from pyrite.native.arrow import array_of, values_of

    encoded = values.dictionary_encode()
    results = [function(*constants, value) for value in values_of(encoded.dictionary, takes)]
    return array_of(results, returns).take(encoded.indices)


@contextmanager
def owned_by(owner: Owner) -> Iterator[None]:
    """Give it the kernels that are made inside. Any others belong to the process."""
    token = _owner.set(owner)
    try:
        yield
    finally:
        _owner.reset(token)


def _call(
    function: Callable[..., Any],
    returns: t.DataType,
    arguments: Sequence[Argument],
    constants: Sequence[Hashable],
    by_row: bool,
    sees_nulls: bool,
    stays: bool = False,
    owner: Owner | None = None,
) -> str:
    takes = tuple(kind for _, kind in arguments)
    details = (tuple(constants), takes, returns, by_row, sees_nulls, stays, owner is None)
    # With the repr, since 1, 1.0 and True are equal but are not the same constant. A function may refer to its owner.
    key = (id(function), details, repr(constants))
    with _lock:
        if (kernel := _shared.get(key)) is None:
            label = re.sub(r"\W", "", getattr(function, "__name__", "partial")).strip("_")
            name = f"kernel_{_PROCESS}{next(_numbers)}_{label}"
            kernel = _shared[key] = _kernels[name] = Kernel(name, function, *details)
        _keep(kernel, _owner.get() if owner is None else owner)
    return kernel.call([sql for sql, _ in arguments])


def _keep(kernel: Kernel, owner: Owner) -> None:
    owner.add(kernel)
    if kernel.lingers:
        _recent[kernel] = None
        _recent.move_to_end(kernel)
        while len(_recent) > _RECENT:
            _recent.popitem(last=False)


def find(name: str) -> Kernel | None:
    return _kernels.get(name)


def kernels_in(sql: str) -> list[Kernel]:
    return list(filter(None, map(find, set(_NAME.findall(sql))))) if "kernel_" in sql else []


def adopt(kernels: Sequence[Kernel]) -> None:
    """Have those of another process found by name, until the task ends."""
    running = task.current()
    with _lock:
        owner = set() if running is None else _adopted.setdefault(running, set())
        for kernel in kernels:
            _keep(_kernels.setdefault(kernel.name, kernel), owner)

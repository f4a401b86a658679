"""The operator for functions that give one value for each row."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.engine.dataset import Partition
from pyrite.model import types as t
from pyrite.native.arrow import arrow_type
from pyrite.native.batches import batch_from, resized
from pyrite.native.buffers import bitmap, flags
from pyrite.native.convert.objects import python_values, rows_from
from pyrite.native.convert.results import CONVERSION_ERRORS, bad_result, coerced, misfit, nulled_if_wrong
from pyrite.planner.python.function import EvalType, Invocation
from pyrite.planner.python.libraries import library_of

Batches = Iterator[pa.RecordBatch]


class Step(NamedTuple):
    call: Invocation
    guard: int | None
    """The column that says which rows the function is called for. The others get NULL."""


class CallForEachRow(NamedTuple):
    """Each step adds a column, which the later ones may read."""

    steps: Sequence[Step]
    output: Sequence[int]

    def compute(self, partition: Partition) -> Batches:
        batches = partition.inputs[0]()
        if sizes := [call.options.batch_rows for call, _ in self.steps if call.function.eval_type.has("SCALAR")]:
            batches = resized(batches, min(sizes))
        for step in self.steps:
            batches = (_by_iterator if step.call.function.eval_type.has("ITER") else _by_batch)(step, batches)
        return (batch_from(batch.select(self.output).columns, len(batch)) for batch in batches)


def _arguments(step: Step, batch: pa.RecordBatch) -> pa.RecordBatch:
    arguments = batch.select(step.call.positions)
    return arguments if step.guard is None else arguments.filter(batch.column(step.guard))


def _extended(step: Step, batch: pa.RecordBatch, results: pa.Array) -> pa.RecordBatch:
    if not len(results):
        results = pa.nulls(len(batch), results.type)
    elif len(results) < len(batch):
        reached = flags(batch.column(step.guard))
        places = pa.py_buffer(np.cumsum(reached, dtype="int64") - 1)
        results = results.take(pa.Array.from_buffers(pa.int64(), len(batch), [bitmap(reached), places]))
    return batch_from([*batch.columns, results], len(batch))


def _by_batch(step: Step, batches: Batches) -> Batches:
    call, function = step.call, None
    library = library_of(call) if call.function.eval_type.has("SCALAR") else None
    for batch in batches:
        arguments = _arguments(step, batch)
        function = function or call.load()
        if not len(arguments):
            results = pa.nulls(0, arrow_type(call.returns))
        elif library:
            results = library.from_column(function(*library.columns(arguments)), call.returns)
        else:
            results = _row_by_row(call, function, arguments)
        if len(results) != len(arguments):
            raise _wrong_length(call, f"{len(results)} values for {len(arguments)} rows")
        yield _extended(step, batch, results)


def _row_by_row(call: Invocation, function: Any, arguments: pa.RecordBatch) -> pa.Array:
    kinds = [field.dataType for field in call.schema]
    return call_for_each_row(function, call.function.name, call.function.eval_type, arguments, kinds, call.returns)


def call_for_each_row(
    function: Any,
    name: str,
    eval_type: EvalType,
    arguments: pa.RecordBatch,
    kinds: Sequence[t.DataType],
    returns: t.DataType,
) -> pa.Array:
    columns = [python_values(array, kind) for array, kind in zip(arguments.columns, kinds, strict=True)]
    # A call from Python code, with its arguments spelled out, is faster than one from `map`.
    match columns:
        case [only]:
            values = [function(a) for a in only]
        case [first, second]:
            values = [function(a, b) for a, b in zip(first, second, strict=True)]
        case _:
            values = [function(*row) for row in rows_from(columns, len(arguments))]
    if eval_type is EvalType.SQL_BATCHED_UDF:
        return nulled_if_wrong(values, returns)
    try:
        return coerced(values, returns)
    except CONVERSION_ERRORS as error:
        raise misfit(name, returns, error) from None


def _by_iterator(step: Step, batches: Batches) -> Batches:
    """The function may return its values in other portions than it took the rows in."""
    call = step.call
    first = next(batches, None)
    if first is None:
        return
    library = library_of(call)
    waiting: deque[tuple[pa.RecordBatch, int]] = deque()

    def inputs() -> Iterator[Any]:
        for batch in chain([first], batches):
            arguments = _arguments(step, batch)
            waiting.append((batch, len(arguments)))
            if len(arguments):
                columns = library.columns(arguments)
                yield columns[0] if len(columns) == 1 else tuple(columns)

    unread = inputs()
    ready = pa.nulls(0, arrow_type(call.returns))
    for result in library.iterated(call.function.load()(unread)):
        values = library.from_column(result, call.returns)
        ready = pa.concat_arrays([ready, values]) if len(ready) else values
        while waiting and waiting[0][1] <= len(ready):
            batch, count = waiting.popleft()
            yield _extended(step, batch, ready[:count])
            ready = ready[count:]
        if len(ready) and not waiting:
            raise _wrong_length(call, "more values than it had taken rows")
    if next(unread, None) is not None or any(count for _, count in waiting):
        raise _wrong_length(call, "fewer values than it has rows")
    yield from (_extended(step, batch, ready) for batch, _ in waiting)


def _wrong_length(call: Invocation, returned: str) -> Exception:
    return bad_result(f"`{call.function.name}` returned {returned}.", "RESULT_ROWS_MISMATCH")

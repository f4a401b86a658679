"""The operator for user-defined table functions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.engine.dataset import Partition
from pyrite.model import types as t
from pyrite.model.batching import batched
from pyrite.native.arrow import arrow_type
from pyrite.native.batches import batch_from, groups, resized
from pyrite.native.buffers import as_arrow
from pyrite.native.convert.objects import python_values, rows_from
from pyrite.native.convert.results import CONVERSION_ERRORS, bad_result, coerced, misfit, nulled_if_wrong
from pyrite.native.convert.values import field_values
from pyrite.planner.python.function import EvalType, Invocation, SkipRestOfInputTableException, by_position
from pyrite.planner.python.libraries import Arrow

Batches = Iterator[pa.RecordBatch]

_OUTPUT_ROWS = 10_000


class CallTableFunction(NamedTuple):
    """The function is a class. Each partition, or each group if there are `keys`, has an instance of its own."""

    call: Invocation
    kept: Sequence[int] = ()
    """The columns that are repeated for each row that `eval` gives. Those of `terminate` get the last row's."""
    outer: bool = False
    keys: Sequence[int] | None = None
    table: int | None = None
    """Which argument is a TABLE's row."""
    kept_types: Sequence[t.DataType] = ()

    def compute(self, partition: Partition) -> Batches:
        make, batches = self.call.function.load(), partition.inputs[0]()
        run = self._by_batch if self.call.function.eval_type is EvalType.SQL_ARROW_UDTF else self._by_row
        for rows in groups(batches, self.keys) if self.keys else [batches]:
            instance = make()
            try:
                yield from run(instance, rows)
            finally:
                if hasattr(instance, "cleanup"):
                    instance.cleanup()

    def _by_batch(self, instance: Any, batches: Batches) -> Batches:
        call, library = self.call, Arrow(self.call)
        evaluate = by_position(instance.eval, call.keywords)

        def results() -> Iterator[Any]:
            with suppress(SkipRestOfInputTableException):
                for batch in resized(batches, call.options.batch_rows):
                    arguments = library.columns(batch.select(call.positions))
                    if self.table is not None:
                        arguments[self.table] = pa.RecordBatch.from_struct_array(arguments[self.table])
                    yield from self._iterable(evaluate(*arguments))
            yield from self._terminate(instance)

        return (batch for result in results() if (batch := library.from_table(result)) is not None)

    def _by_row(self, instance: Any, batches: Batches) -> Batches:
        evaluate = by_position(instance.eval, self.call.keywords)
        last = batch_from([pa.nulls(1, arrow_type(kind)) for kind in self.kept_types], 1)
        is_done = False

        def results(rows: Iterable[Sequence[Any]]) -> Iterator[tuple[int, Any]]:
            nonlocal is_done
            try:
                for position, row in enumerate(rows):
                    is_empty = True
                    for result in self._iterable(evaluate(*row)):
                        is_empty = False
                        yield position, result
                    if is_empty and self.outer:
                        yield position, None
            except SkipRestOfInputTableException:
                is_done = True

        for batch in batches:
            arrays = zip(batch.select(self.call.positions).columns, self.call.schema, strict=True)
            columns = [python_values(array, field.dataType) for array, field in arrays]
            kept = batch.select(self.kept)
            yield from self._beside(kept, results(rows_from(columns, len(batch))))
            last = kept[-1:]
            if is_done:
                break
        yield from self._beside(last, zip(repeat(0), self._terminate(instance)))

    def _terminate(self, instance: Any) -> Iterable[Any]:
        return self._iterable(instance.terminate()) if hasattr(instance, "terminate") else ()

    def _iterable(self, results: Any) -> Iterable[Any]:
        if results is not None and not hasattr(results, "__iter__"):
            message = f"`{self.call.function.name}` must yield its rows, but returned {type(results).__name__}."
            raise bad_result(message, "UDTF_RETURN_NOT_ITERABLE")
        return () if results is None else results

    def _beside(self, kept: pa.RecordBatch, results: Iterator[tuple[int, Any]]) -> Batches:
        """Each result, after the row of `kept` that it came from."""
        for some in batched(results, _OUTPUT_ROWS):
            positions, rows = zip(*some, strict=True)
            repeated = kept.take(as_arrow(np.array(positions))).columns if self.kept else []
            yield batch_from([*repeated, *self._arrays(rows)], len(some))

    def _arrays(self, rows: Sequence[Any]) -> list[pa.Array]:
        schema, name = self.call.returns, self.call.function.name
        assert isinstance(schema, t.StructType)
        if set(map(type, rows)) != {tuple} or set(map(len, rows)) != {len(schema)}:
            rows = [self._values(row, schema) for row in rows]
        convert = nulled_if_wrong if self.call.function.eval_type is EvalType.SQL_TABLE_UDF else coerced
        try:
            columns = zip(*rows, strict=True)
            return [convert(list(values), field.dataType) for values, field in zip(columns, schema, strict=True)]
        except CONVERSION_ERRORS as error:
            raise misfit(name, schema, error) from None

    def _values(self, row: Any, schema: t.StructType) -> Sequence[Any]:
        if row is None:
            return [None] * len(schema)
        if isinstance(row, dict):
            return field_values(schema)(row)
        values = row if isinstance(row, tuple | list) else [row]
        if len(values) != len(schema):
            message = f"`{self.call.function.name}` gave a row of {len(values)} values for {len(schema)} columns."
            raise bad_result(message, "UDTF_RETURN_SCHEMA_MISMATCH")
        return values

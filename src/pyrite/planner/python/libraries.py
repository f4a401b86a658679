"""The forms in which vectorised functions take and return their data: pandas and Arrow."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import pyarrow as pa

from pyrite.model import types as t
from pyrite.model.batching import batched
from pyrite.native.arrow import in_one_piece
from pyrite.native.batches import batch_from
from pyrite.native.convert.arrays import Array, external_type, to_internal, viewed
from pyrite.native.convert.results import CONVERSION_ERRORS, bad_result, coerced, misfit
from pyrite.planner.python.function import Invocation

_FEW_BYTES = 64 << 10
_TABLES_AT_ONCE = 256


class Library:
    """Converts the arguments and the results of one call."""

    def __init__(self, call: Invocation) -> None:
        self._call = call
        self._name = call.function.name
        self._zone, _, self._safe = call.options

    def column(self, array: Array, position: int) -> Any:
        raise NotImplementedError

    def table(self, batches: Sequence[pa.RecordBatch], schema: t.StructType) -> Any:
        raise NotImplementedError

    def batch(self, batch: pa.RecordBatch, schema: t.StructType) -> Any:
        return self.table([batch], schema)

    def key(self, row: pa.RecordBatch, schema: t.StructType) -> tuple[Any, ...]:
        raise NotImplementedError

    def _from_column(self, result: Any, kind: t.DataType) -> Array:
        raise NotImplementedError

    def _from_values(self, values: list[Any]) -> pa.Array:
        raise NotImplementedError

    def _labelled_columns(self, result: Any) -> tuple[Sequence[Any], list[Any]]:
        raise NotImplementedError

    def columns(self, arguments: pa.RecordBatch | pa.Table) -> list[Any]:
        return [self.column(array, position) for position, array in enumerate(arguments.columns)]

    def from_column(self, result: Any, kind: t.DataType) -> pa.Array:
        try:
            return in_one_piece(self._from_column(result, kind))
        except CONVERSION_ERRORS as error:
            raise misfit(self._name, kind, error) from None

    def from_values(self, values: list[Any]) -> pa.Array:
        """The results of an aggregate."""
        try:
            return self._from_values(values)
        except CONVERSION_ERRORS as error:
            raise misfit(self._name, self._call.returns, error) from None

    def from_table(self, result: Any, by_name: bool = True, allows_more: bool = False) -> pa.RecordBatch | None:
        """None for a result with no rows. Columns are matched by name, unless none has a string for its label."""
        schema = self._call.returns
        assert isinstance(schema, t.StructType)
        labels, columns = self._labelled_columns(result)
        if not len(result):
            return None
        if by_name and list(labels) != schema.names and any(isinstance(label, str) for label in labels):
            columns = self._named(labels, columns, schema.names, allows_more)
        elif len(columns) < len(schema) or (len(columns) > len(schema) and not allows_more):
            message = f"`{self._name}` returned {len(columns)} columns, and its schema has {len(schema)}."
            raise bad_result(message, "RESULT_COLUMN_SCHEMA_MISMATCH")
        arrays = [self.from_column(column, field.dataType) for column, field in zip(columns, schema, strict=False)]
        for array, field in zip(arrays, schema, strict=True):
            if array.null_count and not field.nullable:
                raise bad_result(f"`{self._name}` returned a NULL in `{field.name}`, which is not nullable.")
        return batch_from(arrays, len(result))

    def from_tables(self, results: Iterable[Any]) -> Iterator[pa.RecordBatch]:
        return (batch for result in results if (batch := self.from_table(result)) is not None)

    def _named(self, labels: Sequence[Any], columns: list[Any], names: list[str], allows_more: bool) -> list[Any]:
        named = dict(zip(labels, columns, strict=True))
        missing = [name for name in names if name not in named]
        unexpected = [] if allows_more else [label for label in labels if label not in names]
        if missing or unexpected:
            message = f"The columns of `{self._name}` are not its schema's. Missing: {missing}. Extra: {unexpected}."
            raise bad_result(message, "RESULT_COLUMN_NAMES_MISMATCH")
        return [named[name] for name in names]

    def iterated(self, results: Any) -> Iterator[Any]:
        if not isinstance(results, Iterable) or hasattr(results, "shape"):
            raise self._wrong_class(results, "an iterator")
        return iter(results)

    def _wrong_class(self, result: Any, expected: str) -> Exception:
        return bad_result(f"`{self._name}` must return {expected}, not {type(result).__name__}.", "UDF_RETURN_TYPE")


def _small_schema(result: Any) -> pa.Schema | None:
    is_small = isinstance(result, pa.Table) and result.nbytes <= _FEW_BYTES
    return result.schema if is_small else None


class Arrow(Library):
    def __init__(self, call: Invocation) -> None:
        super().__init__(call)
        self._schemas: dict[int, tuple[t.StructType, pa.Schema, list[pa.DataType]]] = {}

    def column(self, array: Array, position: int) -> Array:
        return viewed(array, external_type(self._call.schema[position].dataType, self._zone))

    def batch(self, batch: pa.RecordBatch, schema: t.StructType) -> pa.RecordBatch:
        if not schema.fields:
            return batch
        arrow, types = self._external(schema)
        return pa.RecordBatch.from_arrays(list(map(viewed, batch.columns, types)), schema=arrow)

    def table(self, batches: Sequence[pa.RecordBatch], schema: t.StructType) -> pa.Table:
        return pa.Table.from_batches([self.batch(batch, schema) for batch in batches], self._external(schema)[0])

    def key(self, row: pa.RecordBatch, schema: t.StructType) -> tuple[Any, ...]:
        return tuple(column[0] for column in self.batch(row, schema).columns)

    def from_tables(self, results: Iterable[Any]) -> Iterator[pa.RecordBatch]:
        """Small tables with one schema are converted together."""
        for schema, alike in groupby(results, _small_schema):
            if schema is None:
                yield from super().from_tables(alike)
            for some in batched(alike, _TABLES_AT_ONCE):
                yield from super().from_tables([pa.concat_tables(some).combine_chunks()])

    def _external(self, schema: t.StructType) -> tuple[pa.Schema, list[pa.DataType]]:
        if id(schema) not in self._schemas:
            types = [external_type(field.dataType, self._zone) for field in schema]
            nullable = [field.nullable or field.dataType == t.VOID for field in schema]
            self._schemas[id(schema)] = schema, pa.schema(map(pa.field, schema.names, types, nullable)), types
        return self._schemas[id(schema)][1:]

    def _from_column(self, result: Any, kind: t.DataType) -> Array:
        if not isinstance(result, pa.Array | pa.ChunkedArray):
            raise self._wrong_class(result, "a pyarrow.Array")
        return to_internal(result, kind, self._zone)

    def _from_values(self, values: list[Any]) -> pa.Array:
        return coerced([v.as_py() if isinstance(v, pa.Scalar) else v for v in values], self._call.returns)

    def _labelled_columns(self, result: Any) -> tuple[Sequence[Any], list[Any]]:
        if not isinstance(result, pa.Table | pa.RecordBatch):
            raise self._wrong_class(result, "a pyarrow.Table or RecordBatch")
        return result.schema.names, result.columns


class Pandas(Library):
    def __init__(self, call: Invocation) -> None:
        import pandas

        from pyrite.native.convert import frames

        super().__init__(call)
        self._pandas, self._frames = pandas, frames

    def column(self, array: Array, position: int) -> Any:
        kind = self._call.schema[position].dataType
        if isinstance(kind, t.StructType) and self._call.function.eval_type.has("SCALAR"):
            return self._frames.to_frame(array.flatten(), len(array), kind, self._zone)
        return self._frames.to_series(array, kind, self._zone, f"_{position}", isinstance(kind, t.ArrayType))

    def table(self, batches: Sequence[pa.RecordBatch], schema: t.StructType) -> Any:
        rows = batches[0] if len(batches) == 1 else pa.Table.from_batches(batches)
        return self._frames.to_frame(rows.columns, len(rows), schema, self._zone)

    def key(self, row: pa.RecordBatch, schema: t.StructType) -> tuple[Any, ...]:
        columns = zip(row.columns, schema, strict=True)
        return tuple(self._frames.to_series(array, field.dataType, self._zone).iloc[0] for array, field in columns)

    def _from_column(self, result: Any, kind: t.DataType) -> Array:
        if isinstance(result, self._pandas.DataFrame) and kind is self._call.returns and isinstance(kind, t.StructType):
            fields = self.from_table(result, allows_more=True)
            return to_internal(pa.nulls(0), kind, self._zone) if fields is None else fields.to_struct_array()
        if not isinstance(result, self._pandas.Series):
            raise self._wrong_class(result, "a pandas.Series, or a DataFrame for a struct")
        return self._frames.from_series(result, kind, self._zone, self._safe)

    def _from_values(self, values: list[Any]) -> pa.Array:
        series = self._pandas.Series(values, dtype=object)
        return in_one_piece(self._frames.from_series(series, self._call.returns, self._zone, self._safe))

    def _labelled_columns(self, result: Any) -> tuple[Sequence[Any], list[Any]]:
        if not isinstance(result, self._pandas.DataFrame):
            raise self._wrong_class(result, "a pandas.DataFrame")
        return result.columns.tolist(), [column for _, column in result.items()]


def library_of(call: Invocation) -> Library:
    return Pandas(call) if call.function.eval_type.has("PANDAS") else Arrow(call)

"""Tables cross between R and Python as Arrow streams."""

from __future__ import annotations

from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from pyrite.model.errors import PySparkValueError

_NA_OF_R = -(2**31)


def to_r(table: pa.Table) -> bytearray:
    table = pa.table([_as_r_takes_it(column) for column in table.columns], names=table.column_names)
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return bytearray(sink.getvalue())


def _as_r_takes_it(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A bigint is a double, as in SparkR, unless that would lose digits. So is an int that R would take for NA."""
    if column.type == pa.int32() and pc.min(column).as_py() == _NA_OF_R:
        return column.cast(pa.float64())
    with suppress(pa.ArrowInvalid):
        return column.cast(_with_doubles(column.type))
    return column


def _with_doubles(kind: pa.DataType) -> pa.DataType:
    def within(field: pa.Field) -> pa.Field:
        return field.with_type(_with_doubles(field.type))

    if pa.types.is_map(kind):
        return pa.map_(within(kind.key_field), within(kind.item_field))
    if pa.types.is_list(kind):
        return pa.list_(within(kind.value_field))
    if pa.types.is_struct(kind):
        return pa.struct(list(map(within, kind)))
    return pa.float64() if kind == pa.int64() else kind


def from_r(stream: bytes | bytearray) -> pa.Table:
    """A factor becomes its strings."""
    table = pa.ipc.open_stream(stream).read_all()
    columns = [each.cast(each.type.value_type) if pa.types.is_dictionary(each.type) else each for each in table.columns]
    return pa.table(columns, names=table.column_names)


def fitted(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """What an R function returned, as the schema that was declared for it. Columns go by position."""
    if not table.num_rows:
        return schema.empty_table()
    if table.num_columns != len(schema):
        raise PySparkValueError(f"The R function returned {table.num_columns} columns. Its schema has {len(schema)}.")
    columns = []
    for column, field in zip(table.columns, schema, strict=True):
        try:
            # R's plain NA is a logical.
            is_blank = column.null_count == len(column)
            columns.append(pa.nulls(len(column), field.type) if is_blank else column.cast(field.type))
        except pa.ArrowException as error:
            raise PySparkValueError(f"The R function's values don't fit the column `{field.name}`: {error}") from None
    return pa.table(columns, schema=schema)

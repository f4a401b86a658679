"""Sources that are not files."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence, Sized
from typing import TYPE_CHECKING, Any

from pyrite.engine.dataset import Dataset
from pyrite.model import types as t
from pyrite.native.literals import literal
from pyrite.native.types import typed
from pyrite.storage.source import SMALL_ROWS, InDataset, Reading, Request, Source

if TYPE_CHECKING:
    import pyarrow as pa

# Up to this much, writing rows as SQL beats going through Arrow, and spares a small program its import.
_MAX_INLINE_VALUES = 400
_MAX_INLINE_BYTES = 32 << 10
_DEALT_AT_ONCE = 1024
_ROWS_PER_BATCH = 1 << 16


def _even_slice(position: str, length: int, count: int) -> str:
    """Which of `count` slices holds a position, when slice n starts at n * length // count."""
    return f"CAST(((CAST({position} AS HUGEINT) + 1) * {count} - 1) // {max(length, 1)} AS INTEGER)"


class Range(Source):
    def __init__(self, values: range, num_partitions: int) -> None:
        self.schema = t.StructType([t.StructField("id", t.LONG, False)])
        self.values = values
        self.num_partitions = num_partitions
        self._length = max(0, -((values.start - values.stop) // values.step))
        self.is_small = self._length <= SMALL_ROWS
        self.size = 8 * self._length

    def read(self, request: Request) -> Reading:
        start, stop, step = (literal(n, t.LONG) for n in (self.values.start, self.values.stop, self.values.step))
        value = f"{request.alias}.id"
        position = f"((CAST({value} AS HUGEINT) - {start}) // {step})"
        assert self.num_partitions is not None
        return Reading(
            f"range({start}, {stop}, {step}) AS {request.alias}(id)",
            [value for _ in request.positions],
            [value if self.values.step > 0 else f"(~{value})"],
            _even_slice(position, self._length, self.num_partitions),
        )

    def identity(self) -> Hashable:
        return self.values, self.num_partitions

    def describe(self) -> str:
        return f"Range({self.values.start}, {self.values.stop}, step={self.values.step})"


class _Local(Source):
    """Rows in the driver, partitioned as `parallelize` would."""

    length: int

    def _partition_of(self, position: str) -> str:
        assert self.num_partitions is not None
        batch = max(1, min(self.length // self.num_partitions, _DEALT_AT_ONCE))
        return _even_slice(f"{position} // {batch}", -(-self.length // batch), self.num_partitions)

    def describe(self) -> str:
        return f"LocalData({self.length} rows)"


class InlineRows(_Local):
    def __init__(self, values_sql: str, length: int, schema: t.StructType, num_partitions: int) -> None:
        self._values_sql = values_sql
        self.length = length
        self.schema = schema
        self.num_partitions = num_partitions
        self.is_small = True
        self.size = len(values_sql)

    def read(self, request: Request) -> Reading:
        alias = request.alias
        names = "".join(f", f{n}" for n in range(len(self.schema)))
        columns = [f"{alias}.f{n}" for n in request.positions]
        position = f"{alias}.position"
        return Reading(
            f"({self._values_sql}) AS {alias}(position{names})", columns, [position], self._partition_of(position)
        )


class ArrowRows(_Local):
    def __init__(self, table: pa.Table, schema: t.StructType, num_partitions: int) -> None:
        """`table` is internal data."""
        self.table = table
        self.length = table.num_rows
        self.schema = schema
        self.num_partitions = num_partitions
        self.is_small = self.length <= SMALL_ROWS
        self.size = table.nbytes

    def read(self, request: Request) -> Reading:
        import pyarrow as pa

        table, alias = self.table, request.alias
        if request.numbered or request.partitioned or not table.num_columns:
            import numpy as np

            from pyrite.native.buffers import as_arrow

            positions = as_arrow(np.arange(self.length))
            table = pa.table([*table.columns, positions], [*table.column_names, "position"])
        columns = [typed(f"{alias}.f{n}", self.schema[n].dataType) for n in request.positions]
        position = f"{alias}.position"
        return Reading(f"{request.inputs.arrow(table)} AS {alias}", columns, [position], self._partition_of(position))


def local_columns(columns: Sequence[Sequence[Any]], length: int, schema: t.StructType, num_partitions: int) -> Source:
    """A source of values that are in their internal form."""
    kinds = [field.dataType for field in schema]
    if length * max(len(kinds), 1) <= _MAX_INLINE_VALUES and _are_short(columns):
        # With no rows, one of NULLs gives the columns their types.
        cells = [_cells(column or [None], kind) for column, kind in zip(columns, kinds, strict=True)]
        rows = zip(map(str, range(length or 1)), *cells, strict=True)
        sql = f"VALUES ({'), ('.join(map(', '.join, rows))})"
        if len(sql) <= _MAX_INLINE_BYTES:
            return InlineRows(sql if length else f"SELECT * FROM ({sql}) WHERE false", length, schema, num_partitions)
    import pyarrow as pa

    from pyrite.native.arrow import batch_of

    starts = range(0, max(length, 1), _ROWS_PER_BATCH)
    pieces = ([column[start : start + _ROWS_PER_BATCH] for column in columns] for start in starts)
    batches = [
        batch_of(piece, min(length - start, _ROWS_PER_BATCH), schema)
        for start, piece in zip(starts, pieces, strict=True)
    ]
    return ArrowRows(pa.Table.from_batches(batches), schema, num_partitions)


def _cells(values: Sequence[Any], kind: t.DataType) -> list[str]:
    """The first gives the column its type, so later integers need no cast, which takes DuckDB time to plan."""
    is_whole = kind in (t.INT, t.LONG)
    return [f"{x:d}" if n and is_whole and x is not None and x >= 0 else literal(x, kind) for n, x in enumerate(values)]


def _are_short(values: Iterable[Any]) -> bool:
    """Whether they may fit in a statement. It looks no further than it takes to tell."""
    room, unvisited = _MAX_INLINE_BYTES, list(values)
    while unvisited:
        if isinstance(value := unvisited.pop(), Sized):
            if (room := room - len(value)) < 0:
                return False
            if isinstance(value, list | tuple | dict):
                unvisited += value.items() if isinstance(value, dict) else value
    return True


class DatasetRows(Source):
    """The rows of a columnar dataset, such as an RDD after its conversion to Arrow."""

    def __init__(self, dataset: Dataset, schema: t.StructType) -> None:
        self.dataset = dataset
        self.schema = schema
        self.num_partitions = dataset.num_partitions

    def read(self, request: Request) -> Reading:
        alias = request.alias
        columns = [typed(f"{alias}.f{n}", self.schema[n].dataType) for n in request.positions]
        return Reading(f"{request.inputs.dataset(self.dataset, self.schema)} AS {alias}", columns, (), f"{alias}.part")

    def as_dataset(self, positions: Sequence[int]) -> InDataset:
        return InDataset(self.dataset, self.schema, positions)

    def describe(self) -> str:
        return "ExistingRDD"

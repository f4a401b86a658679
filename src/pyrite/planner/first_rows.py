"""The first rows that pass a filter on Python code, found without running the code on all the input."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pyrite.native.database import Database
from pyrite.native.types import typed
from pyrite.planner import plans as p
from pyrite.planner.partitions import observed_partitions
from pyrite.planner.physical import Fragment
from pyrite.storage.source import Reading, Request, Source

if TYPE_CHECKING:
    import pyarrow as pa
    from duckdb import DuckDBPyConnection as Cursor

MAX_ROWS = 100_000
"""The rows are held in the driver's memory."""
_FIRST_PORTION = 1024
_MAX_GROWTH = 32
_MAX_PORTION_BYTES = 128 << 20


class _Portion(Source):
    """Internal batches. If the input has partitions, a last column has each row's."""

    def __init__(self, batches: list[pa.RecordBatch], origin: p.Plan, partitions: int | None) -> None:
        import pyarrow as pa

        self._table = pa.Table.from_batches(batches)
        self.schema = origin.schema
        self.num_partitions = partitions
        self.size = self._table.nbytes

    def read(self, request: Request) -> Reading:
        return _reading(self, request, request.inputs.arrow(self._table))._replace(partition=f"{request.alias}.part")


def _reading(source: Source, request: Request, table: str) -> Reading:
    columns = [typed(f"{request.alias}.f{n}", source.schema[n].dataType) for n in request.positions]
    return Reading(f"{table} AS {request.alias}", columns)


class FirstRows(Source):
    """At least `count` rows of `chain[0]`, if it has them. Each node of the chain reads the next, row by row.

    The last node's input is read in growing portions, each of which is run through the chain as a query of its own.
    """

    def __init__(self, chain: Sequence[p.Plan], count: int) -> None:
        self.schema = chain[0].schema
        self._chain = chain
        self._count = count
        self._input = chain[-1].children[0]
        self._partitions = observed_partitions(self._input)
        self._rows: Any = None

    def read(self, request: Request) -> Reading:
        request.inputs.before_running(self._fill)
        return _reading(self, request, request.inputs.arrow(self))

    def describe(self) -> str:
        labels = [node.label for node in self._chain if isinstance(node, p.MapBatches)]
        return f"FirstRows({self._count}, MapBatches {', '.join(labels)})"

    def __arrow_c_schema__(self) -> object:
        return self._rows.schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._rows.__arrow_c_stream__()

    def _fill(self) -> None:
        fragment = Fragment(self._input, Database.current(), partitioned=self._partitions is not None)
        self._rows = fragment.run(self._gather)

    def _gather(self, cursor: Cursor, sql: str) -> pa.Table:
        import pyarrow as pa

        reader = cursor.sql(sql).to_arrow_reader(_FIRST_PORTION)
        nothing = pa.record_batch([pa.nulls(0, kind) for kind in reader.schema.types], schema=reader.schema)
        found = [self._run(_take(reader, 1) or [nothing], self._count)]
        missing, length = self._count - len(found[0]), 1
        while missing:
            # As many as should be enough, going by the share of the last portion that passed.
            length *= min(_MAX_GROWTH, 2 + missing * 3 // (2 * len(found[-1]) + 1))
            if not (portion := _take(reader, length)):
                break
            found.append(self._run(portion, missing))
            missing -= len(found[-1])
        return pa.concat_tables(found)

    def _run(self, portion: list[pa.RecordBatch], count: int) -> pa.Table:
        source = _Portion(portion, self._input, self._partitions)
        plan: p.Plan = p.Scan(source, list(self._input.output), tuple(range(len(source.schema))))
        for node in reversed(self._chain):
            plan = node.replace(child=plan)
        fragment = Fragment(p.Limit(count, 0, plan), Database.current())
        return fragment.run(lambda cursor, sql: cursor.sql(sql).to_arrow_table())


def _take(reader: pa.RecordBatchReader, count: int) -> list[pa.RecordBatch]:
    """The next batches, or as many as fit in a portion."""
    portion, size = [], 0
    for batch in reader:
        portion.append(batch)
        size += batch.nbytes
        if len(portion) == count or size > _MAX_PORTION_BYTES:
            break
    return portion

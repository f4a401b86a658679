"""The physical planner: turns a plan into datasets that the engine runs.

A plan is one fragment, a DuckDB statement that runs in the driver on all cores. It is cut only at Python code and
where its rows leave SQL; the pieces meet through the engine's shuffle, as Arrow batches.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from pyrite.engine.dataset import Dataset, Narrow, Partition, Shuffle
from pyrite.model import types as t
from pyrite.model.tree import deep_stack, new_id
from pyrite.native.database import Database
from pyrite.native.types import duck_type
from pyrite.planner import plans as p
from pyrite.planner.codegen.generator import Generator
from pyrite.planner.codegen.relation import Need, Order
from pyrite.planner.partitions import free_partitions, observed_partitions
from pyrite.storage.memory import DatasetRows

if TYPE_CHECKING:
    import pyarrow as pa
    from duckdb import DuckDBPyConnection as Cursor

T = TypeVar("T")

BATCH_ROWS = 16_384

Consumer = Callable[["Cursor", str], Iterator[Any]]
"""Runs a fragment's SELECT, and yields the fragment's records."""


class Fragment:
    """One SELECT statement and the data that it reads. Its columns are called f0, f1, …"""

    def __init__(self, plan: p.Plan, database: Database, order: Order = Order.STREAM, partitioned: bool = False):
        """If `partitioned`, a last column, `part`, has each row's partition."""
        self._database = database
        self._tables: dict[str, Any] = {}
        self._streams: list[tuple[str, int, t.StructType]] = []
        self._shuffles: dict[Dataset, Shuffle] = {}
        self._cuts: dict[p.MapBatches, DatasetRows] = {}
        self._preparations: list[Callable[[], None]] = []
        generator = Generator(self, self._cut)
        with deep_stack():
            relation = generator.relation(plan, Need(order, partitioned))
        relation = relation.with_plain(relation.hidden_ids)
        void = '"NULL"'
        items = [
            f"CAST({relation.columns[column.id]} AS {duck_type(column.type, void=void)}) AS f{position}"
            for position, column in enumerate(plan.output)
        ]
        items += [f"{relation.partition_sql} AS part"] if partitioned else []
        self.sql = generator.statement(relation, items, relation.order_by())

    def arrow(self, data: Any) -> str:
        name = f"input{new_id()}"
        self._tables[name] = data
        return name

    def dataset(self, dataset: Dataset, schema: t.StructType) -> str:
        if dataset not in self._shuffles:
            gathered = Dataset(_ToDriver(), dataset.num_partitions, [Narrow(dataset)])
            self._shuffles[dataset] = self._database.engine.shuffle(gathered, 1)
        name = f"input{new_id()}"
        self._streams.append((name, list(self._shuffles).index(dataset), schema))
        return name

    def before_running(self, prepare: Callable[[], None]) -> None:
        self._preparations.append(prepare)

    def _cut(self, node: p.MapBatches) -> DatasetRows:
        if node not in self._cuts:
            batches = distribute(node.child, self._database)
            mapped = Dataset(node.operator, batches.num_partitions, [Narrow(batches)], columnar=True)
            self._cuts[node] = DatasetRows(mapped, node.schema)
        return self._cuts[node]

    def statements(self) -> list[str]:
        """The SQL of the fragments that feed this one through Python code, and then its own."""
        feeding = [sql for cut in self._cuts for sql in Fragment(cut.child, self._database).statements()]
        return [*feeding, self.sql]

    def as_dataset(self, consume: Consumer) -> Dataset:
        operator = _RunStatement(self._database, self.sql, self._tables, self._streams, self._preparations, consume)
        return Dataset(operator, 1, list(self._shuffles.values()), on_driver=True)

    def run(self, consume: Callable[[Cursor, str], T]) -> T:
        """Run it as a job. `consume` is given a cursor and the SELECT."""
        dataset = self.as_dataset(lambda cursor, sql: iter([consume(cursor, sql)]))
        return self._database.engine.run(dataset)[0][0]


class _RunStatement(NamedTuple):
    database: Database
    sql: str
    tables: dict[str, Any]
    streams: Sequence[tuple[str, int, t.StructType]]
    preparations: Sequence[Callable[[], None]]
    consume: Consumer

    def compute(self, partition: Partition) -> Iterator[Any]:
        for prepare in self.preparations:
            prepare()
        streams = {name: _Stream(partition.inputs[position], schema) for name, position, schema in self.streams}
        with self.database.cursor(self.sql, self.tables | streams) as cursor:
            yield from self.consume(cursor, self.sql)


class _Stream:
    """A shuffle's batches as an Arrow stream, which DuckDB may open more than once."""

    def __init__(self, open_input: Callable[[], Iterator[pa.RecordBatch]], schema: t.StructType) -> None:
        import pyarrow as pa

        from pyrite.native.arrow import arrow_schema

        self._open = open_input
        self._schema = arrow_schema(schema).append(pa.field("part", pa.int32()))

    def __arrow_c_schema__(self) -> object:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        import pyarrow as pa

        from pyrite.native.arrow import relabel

        batches = (relabel(batch, self._schema) for batch in self._open())
        return pa.RecordBatchReader.from_batches(self._schema, batches).__arrow_c_stream__()


class _ToDriver:
    """Sends every batch to the one reducer, with its partition's number as a last column."""

    def compute(self, partition: Partition) -> Iterator[tuple[int, pa.RecordBatch]]:
        import pyarrow as pa

        number = partition.number.to_bytes(4, "little")
        for batch in partition.inputs[0]():
            numbers = pa.Array.from_buffers(pa.int32(), batch.num_rows, [None, pa.py_buffer(number * batch.num_rows)])
            yield 0, pa.record_batch([*batch.columns, numbers], [*batch.schema.names, "part"])


class _Batches:
    def compute(self, partition: Partition) -> Iterator[pa.RecordBatch]:
        return partition.inputs[0]()


def distribute(plan: p.Plan, database: Database) -> Dataset:
    """The plan's rows as a columnar dataset of internal batches, for workers to read."""
    observed = observed_partitions(plan)
    count = observed or free_partitions(plan, database.engine.cores)
    width = len(plan.output)
    fragment = Fragment(plan, database, partitioned=count > 1 and observed is not None)

    def route(cursor: Cursor, sql: str) -> Iterator[tuple[int, pa.RecordBatch]]:
        reader = cursor.sql(sql).to_arrow_reader(BATCH_ROWS)
        if count == 1:
            routed: Iterator[tuple[int, pa.RecordBatch]] = ((0, batch) for batch in reader)
        elif observed:
            routed = (piece for batch in reader for piece in _by_partition(batch))
        else:
            routed = _in_even_runs(reader, count, database.engine.scratch.folder)
        return ((number, batch.select(range(width))) for number, batch in routed)

    shuffle = database.engine.shuffle(fragment.as_dataset(route), count)
    return Dataset(_Batches(), count, [shuffle], columnar=True)


def _by_partition(batch: pa.RecordBatch) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Rows are nearly always sorted by partition already, so a batch has few runs."""
    import numpy as np

    column = batch.column("part")
    numbers = np.frombuffer(column.buffers()[1], np.int32, len(column), column.offset * 4)
    starts = [0, *(np.flatnonzero(np.diff(numbers)) + 1).tolist()]
    for start, end in zip(starts, [*starts[1:], len(numbers)], strict=True):
        if end > start:
            yield int(numbers[start]), batch.slice(start, end - start)


def _in_even_runs(reader: pa.RecordBatchReader, count: int, folder: str) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Cut rows into `count` consecutive runs. They are spooled first, since their number is not known before."""
    import pyarrow as pa

    path = os.path.join(folder, f"spool-{new_id()}")
    try:
        total = 0
        with pa.ipc.new_stream(path, reader.schema) as spool:
            for batch in reader:
                spool.write_batch(batch)
                total += batch.num_rows
        run_length = max(1, -(-total // count))
        position = 0
        with pa.OSFile(path) as file:
            for batch in pa.ipc.open_stream(file):
                while batch.num_rows:
                    number, filled = divmod(position, run_length)
                    piece, batch = (
                        batch.slice(0, run_length - filled),
                        batch.slice(min(run_length - filled, len(batch))),
                    )
                    position += piece.num_rows
                    yield number, piece
    finally:
        if os.path.exists(path):
            os.remove(path)

"""The physical planner: turns a plan into datasets that the engine runs.

A plan is one fragment, a DuckDB statement that runs in the driver on all cores. It is cut only at Python code and
where its rows leave SQL; the pieces meet through `spool`, as Arrow batches.
"""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from pyrite.engine.dataset import Dataset, Narrow, Partition, Shuffle
from pyrite.model import types as t
from pyrite.model.errors import not_implemented
from pyrite.model.expressions import Binding, OuterReference
from pyrite.model.tree import deep_stack, new_id
from pyrite.native.database import Database
from pyrite.native.streams import ReopenableStream
from pyrite.native.types import duck_type
from pyrite.planner import plans as p
from pyrite.planner.codegen.generator import Generator
from pyrite.planner.codegen.relation import Need, Order
from pyrite.planner.partitions import free_partitions, observed_partitions, python_tasks, with_keys_together
from pyrite.storage.memory import DatasetRows

if TYPE_CHECKING:
    import pyarrow as pa
    from duckdb import DuckDBPyConnection as Cursor

T = TypeVar("T")

BATCH_ROWS = 20_000
"""A multiple of the batches that vectorised functions get by default."""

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
            from pyrite.planner.spool import ToDriver

            def senders(folder: str) -> Dataset:
                return Dataset(ToDriver(folder), dataset.num_partitions, [Narrow(dataset)])

            self._shuffles[dataset] = _spooled_shuffle(self._database, senders, 1)
        name = f"input{new_id()}"
        self._streams.append((name, list(self._shuffles).index(dataset), schema))
        return name

    def before_running(self, prepare: Callable[[], None]) -> None:
        self._preparations.append(prepare)

    def _cut(self, node: p.MapBatches) -> DatasetRows:
        if node not in self._cuts:
            self._cuts[node] = DatasetRows(_run_python(node, self._database), node.schema)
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


class _Stream(ReopenableStream):
    """What the workers sent, with the number of the part that each row is from."""

    def __init__(self, open_input: Callable[[], Iterator[Any]], schema: t.StructType) -> None:
        import pyarrow as pa

        from pyrite.native.arrow import arrow_schema

        self._runs = [numbered for batch in open_input() for numbered in batch]
        self._schema = arrow_schema(schema).append(pa.field("part", pa.int32()))

    def _batches(self) -> Iterator[pa.RecordBatch]:
        import numpy as np

        from pyrite.native.arrow import relabel
        from pyrite.native.batches import batch_from
        from pyrite.native.buffers import as_arrow

        for number, run in self._runs:
            for batch in run.read():
                numbers = as_arrow(np.full(len(batch), number, "int32"))
                yield relabel(batch_from([*batch.columns, numbers], len(batch)), self._schema)


def _spooled_shuffle(database: Database, senders: Callable[[str], Dataset], reducers: int) -> Shuffle:
    """`senders` is given the folder for its spool files, which is removed when the shuffle is."""
    import shutil

    folder = os.path.join(database.engine.scratch.folder, f"spool-{new_id()}")
    shuffle = database.engine.shuffle(senders(folder), reducers)
    weakref.finalize(shuffle, shutil.rmtree, folder, ignore_errors=True).atexit = False
    return shuffle


def distribute(plan: p.Plan, database: Database) -> Dataset:
    """The plan's rows as a columnar dataset of internal batches, for workers to read."""
    plan = with_keys_together(plan, database.engine.cores)
    if isinstance(plan, p.MapBatches):
        mapped = _run_python(plan, database)
        if observed_partitions(plan) in (None, mapped.num_partitions):
            return mapped
    return _send(plan, database)


def _run_python(node: p.MapBatches, database: Database) -> Dataset:
    from pyrite.planner.spool import FirstOf

    _refuse_dependent(node.child)
    tasks = python_tasks(node, database.engine.cores)
    limit = node.limit if node.is_row_wise else None
    if tasks is None and limit is None:
        batches = distribute(node.child, database)
    else:
        batches = _send(node.child, database, tasks, node.keys, limit)
    operator = node.operator if node.limit is None else FirstOf(node.operator, node.limit)
    return Dataset(operator, batches.num_partitions, [Narrow(batches)], columnar=True, barrier=node.barrier)


def _refuse_dependent(plan: p.Plan) -> None:
    """The input of Python code is computed once, before the statement that reads its output."""
    nodes = list(plan.walk())
    exprs = [expr for node in nodes for expr in node.expressions]
    bound = {binding.id for expr in exprs for binding in expr.find(Binding)}
    if any(use.id not in bound for expr in exprs for use in expr.find(OuterReference)):
        raise not_implemented("a Python function whose input depends on the row of an enclosing query")
    recursions = {node.id for node in nodes if isinstance(node, p.Recursion)}
    if any(isinstance(node, p.PreviousLevel) and node.id not in recursions for node in nodes):
        raise not_implemented("a Python function in the step of a recursive query")


def _send(
    plan: p.Plan,
    database: Database,
    tasks: int | None = None,
    keys: Sequence[int] | None = None,
    limit: int | None = None,
) -> Dataset:
    """The plan's rows, or the first `limit`, in its own partitions or else divided evenly among `tasks`."""
    from pyrite.planner import spool

    observed = None if tasks else observed_partitions(plan)
    count = tasks or observed or free_partitions(plan, database.engine.cores)
    width, is_partitioned = len(plan.output), count > 1 and observed is not None
    fragment = Fragment(plan, database, partitioned=is_partitioned)

    def route(folder: str, cursor: Cursor, sql: str) -> Iterator[Any]:
        batches = cursor.sql(sql if limit is None else f"{sql} LIMIT {limit}").to_arrow_reader(BATCH_ROWS)
        if is_partitioned:
            return spool.by_last_column(batches, width, folder)
        return spool.in_even_runs((batch.select(range(width)) for batch in batches), count, keys, folder)

    shuffle = _spooled_shuffle(database, lambda folder: fragment.as_dataset(partial(route, folder)), count)
    return Dataset(spool.Received(), count, [shuffle], columnar=True)

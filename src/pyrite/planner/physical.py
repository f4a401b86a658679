"""The physical planner: turns a plan into datasets that the engine runs.

A plan is one fragment, a DuckDB statement that runs in the driver on all cores. It is cut only at Python code and
where its rows leave SQL. A pipeline that feeds Python code runs in the workers, beside that code. Other pieces meet
through `spool`, as Arrow batches.
"""

from __future__ import annotations

import os
import weakref
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from pyrite.engine.dataset import Dataset, Input, Narrow, Partition, Shuffle
from pyrite.model import types as t
from pyrite.model.errors import not_implemented
from pyrite.model.expressions import Binding, OuterReference
from pyrite.model.tree import deep_stack, new_id
from pyrite.native.database import Database, arrow_batches
from pyrite.native.kernels import Kernel, Owner, kernels_in, owned_by
from pyrite.planner import plans as p
from pyrite.planner.codegen.generator import Generator
from pyrite.planner.codegen.relation import Need, Order
from pyrite.planner.partitions import free_partitions, observed_partitions, python_tasks, with_keys_together
from pyrite.planner.reporting import Reported
from pyrite.storage.memory import DatasetRows

if TYPE_CHECKING:
    import pyarrow as pa
    from duckdb import DuckDBPyConnection as Cursor

T = TypeVar("T")

Consumer = Callable[["Cursor", str], Iterator[Any]]
"""Runs a fragment's SELECT, and yields the fragment's records."""


class Fragment:
    """One SELECT statement and the data that it reads. Its columns are called f0, f1, …"""

    def __init__(self, plan: p.Plan, database: Database, order: Order = Order.STREAM, partitioned: bool = False):
        """If `partitioned`, a last column, `part`, has each row's partition."""
        self._plan = plan
        self._database = database
        self.tables: dict[str, Any] = {}
        self._streams: dict[str, tuple[Dataset, t.StructType]] = {}
        self._shuffles: dict[Dataset, Shuffle] = {}
        self._cuts: dict[p.MapBatches, DatasetRows] = {}
        self._preparations: list[Callable[[], None]] = []
        if isinstance(plan, p.Staged):
            plan = _from_stages(plan, database, order, partitioned)
        self._kernels: Owner = set()
        with deep_stack(), owned_by(self._kernels):
            self.sql = Generator(self, self._cut).select(plan, Need(order, partitioned))

    def arrow(self, data: Any) -> str:
        name = f"input{new_id()}"
        self.tables[name] = data
        return name

    def dataset(self, dataset: Dataset, schema: t.StructType) -> str:
        name = f"input{new_id()}"
        self._streams[name] = dataset, schema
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
        def run(tables: dict[str, Any]) -> Iterator[Any]:
            with database.cursor(sql, tables, is_query=True) as cursor:
                yield from consume(cursor, sql)

        database, sql = self._database, self.sql
        return self._on_driver(run)

    def run(self, consume: Callable[[Cursor, str], T], only_fetches: bool = False) -> T:
        """Run it as a job. `consume` is given a cursor and the SELECT.

        If it `only_fetches` the whole result, the cursor of a small query is kept for the next.
        """

        def run(tables: dict[str, Any]) -> Iterator[T]:
            reused = only_fetches and self._plan.is_small
            with self._database.cursor(self.sql, tables, reused, is_query=True) as cursor:
                return iter([consume(cursor, self.sql)])

        return self._job(run)

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Its rows, computed as they are read. The job ends with the first batch."""

        def start(tables: dict[str, Any]) -> Iterator[Any]:
            rest = self._database.batches(self.sql, tables, kernels_in(self.sql))
            yield chain(list(islice(rest, 1)), rest)

        yield from self._job(start)

    def shipped(self) -> bytes | None:
        """The statement for a worker to run, unless it reads what only the driver has."""
        from pyrite.planner.shipping import ship

        leaves = [node for node in self._plan.walk() if isinstance(node, p.Scan) and not self._streams]
        files = [path for leaf in leaves for path in leaf.source.files]
        return None if self._preparations else ship(self.sql, len(self._plan.output), self.tables, files)

    def in_workers(self) -> Dataset | None:
        """For a pipeline over a dataset: its rows, computed in that dataset's tasks."""
        from pyrite.planner.shipping import RunOverInput

        ((name, (dataset, schema)),) = self._streams.items()
        if (statement := self.shipped()) is None:
            return None
        return Dataset(RunOverInput(statement, name, schema), dataset.num_partitions, [Narrow(dataset)], columnar=True)

    def _job(self, run: Callable[[dict[str, Any]], Iterator[T]]) -> T:
        """The one record that `run` gives."""
        dataset, engine = self._on_driver(run), self._database.engine
        with Reported(engine, self._plan):
            return engine.run(dataset)[0][0] if dataset.dependencies else engine.run_here(dataset.operator)[0]

    def _on_driver(self, run: Callable[[dict[str, Any]], Iterator[Any]]) -> Dataset:
        """`run` is given the tables that the statement reads."""
        for dataset, _ in self._streams.values():
            if dataset not in self._shuffles:
                self._shuffles[dataset] = _to_driver(dataset, self._database)
        positions = {dataset: position for position, dataset in enumerate(self._shuffles)}
        streams = [(name, positions[dataset], schema) for name, (dataset, schema) in self._streams.items()]
        operator = _RunStatement(self.tables, streams, self._preparations, run, kernels_in(self.sql))
        return Dataset(operator, 1, list(self._shuffles.values()), on_driver=True)


def _from_stages(plan: p.Staged, database: Database, order: Order, partitioned: bool) -> p.Scan:
    from pyrite.planner.staged.results import Collected

    source = DatasetRows(distribute(plan, database), plan.schema) if partitioned else Collected(plan, database, order)
    return p.Scan(source, list(plan.output), tuple(range(len(plan.output))))


class _RunStatement(NamedTuple):
    tables: dict[str, Any]
    streams: Sequence[tuple[str, int, t.StructType]]
    preparations: Sequence[Callable[[], None]]
    run: Callable[[dict[str, Any]], Iterator[Any]]
    kernels: Sequence[Kernel]
    """Kept alive, since the dataset may outlive the plan."""

    def compute(self, partition: Partition) -> Iterator[Any]:
        for prepare in self.preparations:
            prepare()
        streams = {name: _received(partition.inputs[position], schema) for name, position, schema in self.streams}
        return self.run(self.tables | streams)


def _received(open_input: Input, schema: t.StructType) -> object:
    from pyrite.planner.spool import NumberedBatches

    return NumberedBatches([(number, run.read) for runs in open_input() for number, run in runs], schema)


def _to_driver(dataset: Dataset, database: Database) -> Shuffle:
    from pyrite.planner.spool import ToDriver

    def senders(folder: str) -> Dataset:
        return Dataset(ToDriver(folder), dataset.num_partitions, [Narrow(dataset)])

    return _spooled_shuffle(database, senders, 1)


def _spooled_shuffle(database: Database, senders: Callable[[str], Dataset], reducers: int) -> Shuffle:
    """`senders` is given the folder for its spool files, which is removed when the shuffle is."""
    import shutil

    folder = os.path.join(database.engine.scratch.folder, f"spool-{new_id()}")
    shuffle = database.engine.shuffle(senders(folder), reducers)
    weakref.finalize(shuffle, shutil.rmtree, folder, ignore_errors=True).atexit = False
    return shuffle


def distribute(plan: p.Plan, database: Database) -> Dataset:
    """The plan's rows as a columnar dataset of internal batches, for workers to read."""
    if isinstance(plan, p.Staged):
        from pyrite.planner.staged import results

        return results.distribute(plan, database)
    plan = with_keys_together(plan, database.engine.cores)
    if isinstance(plan, p.MapBatches):
        rows = _run_python(plan, database)
        return rows if observed_partitions(plan) in (None, rows.num_partitions) else send(plan, database)
    return _streamed(plan, database) or send(plan, database)


def spooled(plan: p.Plan, database: Database) -> p.Plan:
    """For a statement in the driver that streams many rows: those of a staged plan reach it by way of its disk."""
    return p.Scan.of(DatasetRows(distribute(plan, database), plan.schema)) if isinstance(plan, p.Staged) else plan


def _streamed(plan: p.Plan, database: Database, tasks: int | None = None) -> Dataset | None:
    """The rows of a pipeline, computed in the workers: in its own partitions, or else shared among about `tasks`."""
    from pyrite.planner import pipelines, shipping

    cores = database.engine.cores
    if pipelines.Pipeline.of(plan).starts_in_workers:
        dataset = _continued(plan, database)
        if dataset is None or dataset.num_partitions < min(tasks or 1, cores):
            return None
        return dataset if observed_partitions(plan) in (None, dataset.num_partitions) else None
    if not pipelines.is_splittable(plan):
        return None
    Fragment(plan, database)  # So that a format decides once, from all its files, how to read them.
    parts = pipelines.split(plan, tasks or free_partitions(plan, cores), cores, for_balance=tasks is not None)
    statements = [Fragment(part, database).shipped() for part in parts]
    if not statements or None in statements:
        return None
    return Dataset(shipping.RunSplit(), len(statements), splits=statements, columnar=True)


def _continued(plan: p.Plan, database: Database) -> Dataset | None:
    """A pipeline over rows that are in the workers, as more work for the same tasks."""
    from pyrite.planner.pipelines import Pipeline, follows_python
    from pyrite.planner.spool import Selected

    pipeline = Pipeline.of(plan)
    if (selection := pipeline.selection()) is None:
        return Fragment(plan, database).in_workers() if follows_python(plan) else None
    leaf: Any = pipeline.leaf
    rows = _run_python(leaf, database) if isinstance(leaf, p.MapBatches) else leaf.source.dataset
    return Dataset(Selected(*selection), rows.num_partitions, [Narrow(rows)], columnar=True)


def _run_python(node: p.MapBatches, database: Database) -> Dataset:
    refuse_dependent(node.child)
    tasks = python_tasks(node, database.engine.cores)
    limit = node.limit if node.is_row_wise else None
    if tasks is None and limit is None:
        batches = distribute(node.child, database)
    else:
        streamed = _streamed(node.child, database, tasks) if limit is None and node.keys is None else None
        batches = streamed or send(node.child, database, tasks, node.keys, limit)
    return mapped(node, batches)


def mapped(node: p.MapBatches, batches: Dataset) -> Dataset:
    """What the node's Python code makes of the batches of its input."""
    from pyrite.planner.spool import FirstOf

    operator = node.operator if node.limit is None else FirstOf(node.operator, node.limit)
    return Dataset(operator, batches.num_partitions, [Narrow(batches)], columnar=True, barrier=node.barrier)


def refuse_dependent(plan: p.Plan) -> None:
    """The input of Python code is computed once, before the statement that reads its output."""
    nodes = list(plan.walk())
    exprs = [expr for node in nodes for expr in node.expressions]
    bound = {binding.id for expr in exprs for binding in expr.find(Binding)}
    if any(use.id not in bound for expr in exprs for use in expr.find(OuterReference)):
        raise not_implemented("a Python function whose input depends on the row of an enclosing query")
    recursions = {node.id for node in nodes if isinstance(node, p.Recursion)}
    if any(isinstance(node, p.PreviousLevel) and node.id not in recursions for node in nodes):
        raise not_implemented("a Python function in the step of a recursive query")


def send(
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
        batches = arrow_batches(cursor, sql if limit is None else f"{sql} LIMIT {limit}")
        if is_partitioned:
            return spool.by_last_column(batches, width, folder)
        return spool.in_even_runs((batch.select(range(width)) for batch in batches), count, keys, folder)

    shuffle = _spooled_shuffle(database, lambda folder: fragment.as_dataset(partial(route, folder)), count)
    return Dataset(spool.Received(), count, [shuffle], columnar=True)

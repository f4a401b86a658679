"""Runs a plan into a store, and commits it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import pyarrow as pa

from pyrite.engine import task
from pyrite.engine.dataset import Dataset, Narrow, Partition, new_id
from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.secrets import Secrets
from pyrite.native.arrow import arrow_schema, relabel
from pyrite.native.database import arrow_batches
from pyrite.planner import plans as p
from pyrite.planner.physical import Fragment, distribute, spooled
from pyrite.storage.commit import SaveMode
from pyrite.storage.files import check_names
from pyrite.storage.stores.base import Sink, Store

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Cursor

    from pyrite.native.database import Database
    from pyrite.sql.session import SparkSession
    from pyrite.storage.stores.delta import Delta

_BATCH_ROWS = 1 << 16


def write_store(
    session: SparkSession, plan: p.Plan, store: Store, mode: SaveMode, partition_by: Sequence[str] = ()
) -> None:
    if store.name == "delta" and "delta" not in session._catalog.data_sources:
        from pyrite.sql import delta

        # It rewrites plans, which a sink can't.
        delta.write(session, plan, cast("Delta", store), mode, partition_by)
        return
    if partition_by and not store.takes_partition_by:
        raise AnalysisException(f"The data source {store.name} has no partitionBy.", "UNSUPPORTED_FEATURE")
    if mode is SaveMode.OVERWRITE and store.empties_before_overwriting:
        sources = [node.source for node in plan.walk() if isinstance(node, p.Scan)]
        if any(source.store_table == store.table for source in sources):
            raise AnalysisException(
                f"{store.describe()} can't be overwritten from itself.", "UNSUPPORTED_OVERWRITE.TABLE"
            )
    check_names(plan.schema.names, store.options)
    with Secrets(store.options.values).guard(store.describe()):
        sink = store.sink(plan.schema, mode, partition_by)
    if sink is not None:
        run_sink(session, plan, store, sink)


def run_sink(session: SparkSession, plan: p.Plan, store: Store, sink: Sink) -> None:
    write = _Write(sink, plan.schema, Secrets(store.options.values), store.describe(), new_id())
    messages = _Messages()
    try:
        _write_rows(session._database, session._optimized(plan), write, messages)
        with write.secrets.guard(write.subject):
            sink.commit(messages.values)
    except BaseException:
        with write.secrets.guard(write.subject):
            sink.abort(messages.values)
        raise
    finally:
        refresh_table(session, store.table)


def refresh_table(session: SparkSession, table: Hashable) -> None:
    """Have the caches that read a store's table filled again."""
    session._cache.invalidate(lambda source: source.store_table == table)


class _Messages:
    """Each task's message. They travel as an accumulator, so that they arrive even if another task fails."""

    def __init__(self) -> None:
        self.values: list[Any] = []

    def add(self, term: tuple[int, Any]) -> None:
        number, message = term
        self.values[number] = message


class _Write(NamedTuple):
    sink: Sink
    schema: t.StructType
    secrets: Secrets
    subject: str
    accumulator: int
    forbids_speculation: bool = False

    def compute(self, partition: Partition) -> Iterator[Any]:
        running = task.current()
        assert running is not None
        running.updates[self.accumulator] = partition.number, self.run(partition.inputs[0]())
        return iter(())

    def run(self, batches: Iterable[pa.RecordBatch]) -> Any:
        """If the query fails, that error is raised, whatever the store's client makes of it."""
        external = arrow_schema(self.schema, external=True)
        failures: list[Exception] = []

        def rows() -> Iterator[pa.RecordBatch]:
            try:
                yield from (relabel(batch, external) for batch in batches)
            except Exception as error:
                failures.append(error)
                raise

        try:
            with self.secrets.guard(self.subject):
                return self.sink.write(rows())
        finally:
            if failures:
                raise failures[0] from None


def _write_rows(database: Database, plan: p.Plan, write: _Write, messages: _Messages) -> None:
    """`plan` is optimized."""
    if isinstance(plan, p.Staged) and (sink := write.sink.for_tasks()):
        from pyrite.planner.staged import results

        write = write._replace(sink=sink, forbids_speculation=True)
        _in_workers(database, results.for_sink(plan, database), write, messages)
    elif write.sink.in_workers:
        _in_workers(database, distribute(plan, database), write, messages)
    else:
        _in_driver(database, plan, write, messages)


def _in_driver(database: Database, plan: p.Plan, write: _Write, messages: _Messages) -> None:
    def consume(cursor: Cursor, select: str) -> Any:
        return write.run(arrow_batches(cursor, select, _BATCH_ROWS))

    messages.values = [None]
    messages.values = [Fragment(spooled(plan, database), database).run(consume)]


def _in_workers(database: Database, batches: Dataset, write: _Write, messages: _Messages) -> None:
    engine = database.engine
    messages.values = [None] * batches.num_partitions
    engine.accumulators[write.accumulator] = messages
    engine.run(Dataset(write, batches.num_partitions, [Narrow(batches)]))

"""The calls that run a query and bring back its rows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar

from pyrite.engine.dataset import Dataset, Narrow
from pyrite.model.collector import collector_paused
from pyrite.model.expressions import Attribute, Expr
from pyrite.model.row import Row, make_rows
from pyrite.model.types import StructType
from pyrite.native.database import arrow_batches, arrow_table
from pyrite.native.rows import can_fetch_directly, rows_of
from pyrite.planner import queries as q
from pyrite.planner import syntax as s
from pyrite.planner.partitions import has_few_rows
from pyrite.planner.physical import Fragment, distribute
from pyrite.planner.plans import Plan, Project, Scan, Staged
from pyrite.planner.slicing import run_spilling
from pyrite.planner.staging import unless_generated
from pyrite.rdd.rdd import RDD
from pyrite.sql.arguments import value_expr

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    from duckdb import DuckDBPyConnection as Cursor

    from pyrite.sql.dataframe.frame import DataFrame

T = TypeVar("T")


def _run(frame: DataFrame, fetch: Callable[[Cursor, str], T]) -> T:
    session = frame.sparkSession
    return run_spilling(session._optimized(frame._plan), session._database, fetch)


def collect(self: DataFrame) -> list[Row]:
    schema = self._plan.schema

    def fetch(cursor: Cursor, sql: str) -> list[Row]:
        with collector_paused():
            if not can_fetch_directly(schema) or not has_few_rows(self._plan):
                return [row for batch in arrow_batches(cursor, sql) for row in rows_of(batch, schema)]
            records = cursor.execute(sql).fetchall()
            return make_rows(schema.names, records if schema.fields else [()] * len(records))

    session = self.sparkSession
    plan = session._optimized(self._plan)
    if columns := _at_hand(plan):
        return make_rows(schema.names, zip(*columns, strict=True))
    return run_spilling(plan, session._database, fetch)


def _at_hand(plan: Plan) -> list[Sequence[Any]] | None:
    """Its columns, if it only picks and renames a source's `python_columns`."""
    columns: list[Expr] = list(plan.output)
    while isinstance(plan, Project):
        values = {alias.id: alias.child for alias in plan.aliases}
        columns = [values.get(column.id, column) if type(column) is Attribute else column for column in columns]
        plan = plan.child
    if not isinstance(plan, Scan) or (known := plan.source.python_columns) is None:
        return None
    by_id = {column.id: known[position] for column, position in zip(plan.columns, plan.positions, strict=True)}
    found = [by_id[column.id] for column in columns if type(column) is Attribute]
    return found if len(found) == len(columns) else None


def internal_table(self: DataFrame) -> pa.Table:
    return _run(self, arrow_table)


def internal_columns(self: DataFrame) -> list[list[Any]]:
    """Each column's values, in their internal form."""
    from pyrite.native.arrow import values_of

    return [
        values_of(column, f.dataType)
        for column, f in zip(internal_table(self).columns, self._plan.schema, strict=False)
    ]


def to_arrow(self: DataFrame) -> pa.Table:
    from pyrite.sql.interop.tables import to_external

    return to_external(internal_table(self), self._plan.schema)


def to_pandas(self: DataFrame) -> pd.DataFrame:
    from pyrite.sql.interop import tables

    return tables.to_pandas(internal_table(self), self._plan.schema, self.sparkSession._semantics)


def count(self: DataFrame) -> int:
    return self._derive(q.Select((s.call("count", value_expr(1)),), self._plan)).collect()[0][0]


def is_empty(self: DataFrame) -> bool:
    return not self.select().take(1)


def take(self: DataFrame, num: int) -> list[Row]:
    return self.limit(num).collect()


def head(self: DataFrame, n: int | None = None) -> Any:
    """The first `n` rows; without `n`, the first row or None."""
    return first(self) if n is None else self.take(n)


def first(self: DataFrame) -> Row | None:
    return next(iter(self.take(1)), None)


def tail(self: DataFrame, num: int) -> list[Row]:
    from pyrite.native.batches import last_of

    schema = self._plan.schema

    def last_rows(cursor: Cursor, sql: str) -> list[Row]:
        return list(_rows(last_of(arrow_batches(cursor, sql), num), schema))

    session = self.sparkSession
    if not isinstance(plan := session._optimized(self._plan), Staged):
        return run_spilling(plan, session._database, last_rows)
    from pyrite.planner.staged import results

    return list(_rows(results.last_batches(plan, session._database, num), schema))


def to_local_iterator(self: DataFrame, prefetchPartitions: bool = False) -> Iterator[Row]:
    """The rows, computed as they are read. Those that come from Python code come a partition at a time."""
    from pyrite.planner.pipelines import follows_python

    session = self.sparkSession
    plan = unless_generated(session._optimized(self._plan))
    if isinstance(plan, Staged):
        from pyrite.planner.staged import results

        dataset = results.in_tasks(plan, session._database)
    elif follows_python(plan):
        dataset = distribute(plan, session._database)
    else:
        return _rows(Fragment(plan, session._database).batches(), self._plan.schema)
    turns = ([number] for number in range(dataset.num_partitions))
    partitions = session._database.engine.run_in_turns(dataset, turns, prefetchPartitions)
    return _rows(chain.from_iterable(partitions), self._plan.schema)


def _rows(batches: Iterable[pa.RecordBatch], schema: StructType) -> Iterator[Row]:
    for batch in batches:
        yield from rows_of(batch, schema)


class _SplitRows(RDD[Row]):
    """The RDD of a pipeline over splits. Its rows are the same each time, so the driver may as well compute them."""

    fragment: Callable[[], Fragment]
    schema: StructType

    def toLocalIterator(self, prefetchPartitions: bool = False) -> Iterator[Row]:
        if self.is_cached or self.is_checkpointed:
            return super().toLocalIterator(prefetchPartitions)
        return _rows(self.fragment().batches(), self.schema)


def as_rdd(self: DataFrame) -> RDD[Row]:
    """The rows as an RDD."""
    from pyrite.planner.pipelines import is_splittable
    from pyrite.rdd.columnar.sources import rows_operator

    session = self.sparkSession
    plan = session._optimized(self._plan)
    batches = distribute(plan, session._database)
    operator = rows_operator(plan, self._plan.schema, session._semantics.settings)
    dataset = Dataset(operator, batches.num_partitions, [Narrow(batches)])
    if not is_splittable(plan := unless_generated(plan)):
        return session.sparkContext._rdd(dataset)
    rdd = _SplitRows(session.sparkContext, lambda: dataset)
    rdd.fragment, rdd.schema = partial(Fragment, plan, session._database), self._plan.schema
    return rdd


def to_json(self: DataFrame, use_unicode: bool = True) -> RDD[Any]:
    """The rows as an RDD of JSON objects: strings, or else bytes."""
    texts = self.selectExpr("to_json(struct(*))").rdd
    return texts.map(lambda row: row[0] if use_unicode else row[0].encode())


def foreach(self: DataFrame, f: Callable[[Row], None]) -> None:
    self.rdd.foreach(f)


def foreach_partition(self: DataFrame, f: Callable[[Iterable[Row]], None]) -> None:
    self.rdd.foreachPartition(f)

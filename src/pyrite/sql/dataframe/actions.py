"""The calls that run a query and bring back its rows."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from pyrite.engine.dataset import Dataset, Narrow
from pyrite.model.row import Row, make_rows
from pyrite.native.convert.rdds import ArrowToRows
from pyrite.native.rows import can_fetch_directly, collector_paused, rows_of
from pyrite.planner import queries as q
from pyrite.planner import syntax as s
from pyrite.planner.partitions import has_few_rows
from pyrite.planner.physical import BATCH_ROWS, distribute
from pyrite.rdd.rdd import RDD
from pyrite.sql.arguments import value_expr

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    from duckdb import DuckDBPyConnection as Cursor

    from pyrite.sql.dataframe.frame import DataFrame


def collect(self: DataFrame) -> list[Row]:
    schema = self.schema

    def fetch(cursor: Cursor, sql: str) -> list[Row]:
        with collector_paused():
            if not can_fetch_directly(schema) or not has_few_rows(self._plan):
                return [row for batch in cursor.sql(sql).to_arrow_reader(BATCH_ROWS) for row in rows_of(batch, schema)]
            records = cursor.execute(sql).fetchall()
            return make_rows(schema.names, records if schema.fields else [()] * len(records))

    return self.sparkSession._fragment(self._plan).run(fetch)


def internal_table(self: DataFrame) -> pa.Table:
    return self.sparkSession._fragment(self._plan).run(lambda cursor, sql: cursor.sql(sql).to_arrow_table())


def internal_columns(self: DataFrame) -> list[list[Any]]:
    """Each column's values, in their internal form."""
    from pyrite.native.arrow import values_of

    return [values_of(column, f.dataType) for column, f in zip(internal_table(self).columns, self.schema, strict=False)]


def to_arrow(self: DataFrame) -> pa.Table:
    from pyrite.sql.interop.tables import to_external

    return to_external(internal_table(self), self.schema)


def to_pandas(self: DataFrame) -> pd.DataFrame:
    from pyrite.sql.interop import tables

    return tables.to_pandas(internal_table(self), self.schema, self.sparkSession._semantics)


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
    schema = self.schema

    def last_rows(cursor: Cursor, sql: str) -> list[Row]:
        batches: deque[pa.RecordBatch] = deque()
        length = 0
        for batch in cursor.sql(sql).to_arrow_reader(BATCH_ROWS):
            batches.append(batch)
            length += batch.num_rows
            while batches and length - batches[0].num_rows >= num:
                length -= batches.popleft().num_rows
        return [row for batch in batches for row in rows_of(batch, schema)][max(length - num, 0) :]

    return self.sparkSession._fragment(self._plan).run(last_rows)


def to_local_iterator(self: DataFrame, prefetchPartitions: bool = False) -> Iterator[Row]:
    """The rows, a batch at a time. The result waits on disk, so it may be larger than memory."""
    import tempfile

    import pyarrow as pa

    schema, session = self.schema, self.sparkSession
    with tempfile.TemporaryFile(dir=session._database.engine.scratch.folder) as file:

        def spool(cursor: Cursor, sql: str) -> None:
            reader = cursor.sql(sql).to_arrow_reader(BATCH_ROWS)
            with pa.ipc.new_stream(file, reader.schema) as writer:
                for batch in reader:
                    writer.write_batch(batch)

        session._fragment(self._plan).run(spool)
        file.seek(0)
        for batch in pa.ipc.open_stream(file):
            yield from rows_of(batch, schema)


def as_rdd(self: DataFrame) -> RDD[Row]:
    """The rows as an RDD."""
    session = self.sparkSession
    batches = distribute(session._optimized(self._plan), session._database)
    return session.sparkContext._rdd(Dataset(ArrowToRows(self.schema), batches.num_partitions, [Narrow(batches)]))


def to_json(self: DataFrame, use_unicode: bool = True) -> RDD[Any]:
    """The rows as an RDD of JSON objects: strings, or else bytes."""
    texts = self.selectExpr("to_json(struct(*))").rdd
    return texts.map(lambda row: row[0] if use_unicode else row[0].encode())


def foreach(self: DataFrame, f: Callable[[Row], None]) -> None:
    self.rdd.foreach(f)


def foreach_partition(self: DataFrame, f: Callable[[Iterable[Row]], None]) -> None:
    self.rdd.foreachPartition(f)

"""The first rows that pass a filter on Python code, found without running the code on all the input."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from pyrite.engine.dataset import Dataset, Narrow
from pyrite.native.database import READ_LITTLE_AHEAD, Database, arrow_table
from pyrite.native.types import typed
from pyrite.planner import plans as p
from pyrite.planner.partitions import observed_partitions
from pyrite.planner.physical import Fragment, distribute
from pyrite.storage.memory import DatasetRows
from pyrite.storage.source import Reading, Request, Source

if TYPE_CHECKING:
    import pyarrow as pa
    from duckdb import DuckDBPyConnection as Cursor

MAX_ROWS = 100_000
"""The rows are held in the driver's memory."""
_HEAD_ROWS = 1 << 16
_HEAD_BATCH_ROWS = 2048
_FIRST_PORTION = 1024
_MAX_GROWTH = 32
_MAX_PORTION_BYTES = 128 << 20


class FirstRows(Source):
    """At least `count` rows of `chain[0]`, if it has them. Each node of the chain reads the next, row by row.

    The last node's input is read in growing portions, each of which is run through the chain as a job of its own.
    """

    def __init__(self, chain: Sequence[p.Plan], count: int) -> None:
        self.schema = chain[0].schema
        self.plan = chain[0]
        self._chain = chain
        self._count = count
        self._input = chain[-1].children[0]
        self._partitions = observed_partitions(self._input)
        self._found: list[pa.RecordBatch] = []

    def read(self, request: Request) -> Reading:
        from pyrite.planner.spool import NumberedBatches

        request.inputs.before_running(self._fill)
        table = request.inputs.arrow(NumberedBatches([(0, lambda: iter(self._found))], self.schema))
        columns = [typed(f"{request.alias}.f{n}", self.schema[n].dataType) for n in request.positions]
        return Reading(f"{table} AS {request.alias}", columns)

    def describe(self) -> str:
        labels = [node.label for node in self._chain if isinstance(node, p.MapBatches)]
        return f"FirstRows({self._count}, MapBatches {', '.join(labels)})"

    def _fill(self) -> None:
        self._found = []
        fragment = Fragment(self._input, Database.current(), partitioned=self._partitions is not None)
        head = self._head(fragment)
        if head is not None:
            self._run(head)
        if self._missing > 0:
            fragment.run(partial(self._gather, 0 if head is None else _HEAD_ROWS))

    @property
    def _missing(self) -> int:
        return self._count - sum(map(len, self._found))

    def _head(self, fragment: Fragment) -> DatasetRows | None:
        """The start of large files, read by the task that runs the chain, which so stops at the last row it needs."""
        from pyrite.planner.pipelines import is_splittable
        from pyrite.planner.shipping import RunSplit
        from pyrite.planner.spool import FirstOf

        if self._partitions or not is_splittable(self._input) or (statement := fragment.shipped()) is None:
            return None
        operator = FirstOf(RunSplit(_HEAD_BATCH_ROWS), _HEAD_ROWS)
        return DatasetRows(Dataset(operator, 1, splits=[statement], columnar=True), self._input.schema)

    def _gather(self, skipped: int, cursor: Cursor, sql: str) -> None:
        from tempfile import TemporaryDirectory

        engine = Database.current().engine
        cursor.execute(READ_LITTLE_AHEAD)
        reader = cursor.sql(f"{sql} OFFSET {skipped}" if skipped else sql).to_arrow_reader(_FIRST_PORTION)
        taken = skipped // _FIRST_PORTION
        while self._missing > 0:
            # As many batches as should be enough, going by the share that has passed.
            likely = taken * self._missing * 3 // (2 * (self._count - self._missing) + 1)
            if not (portion := _take(reader, max(min(likely, taken * _MAX_GROWTH), taken // 2, 1))):
                return
            taken += len(portion)
            with TemporaryDirectory(dir=engine.scratch.folder) as folder:
                self._run(self._sent(portion, folder, engine.cores))

    def _run(self, source: DatasetRows) -> None:
        """Run some of the input through the chain, until no rows are missing."""
        from pyrite.planner.pipelines import Pipeline, follows_python
        from pyrite.planner.spool import FirstOf, Selected

        database = Database.current()
        plan: p.Plan = p.Scan(source, list(self._input.output), tuple(range(len(source.schema))))
        for node in reversed(self._chain):
            plan = node.replace(child=plan)
        if Pipeline.of(plan).selection() is None and not follows_python(plan):
            fragment = Fragment(p.Limit(self._missing, 0, plan), database)
            self._found += fragment.run(lambda cursor, sql: arrow_table(cursor, sql).to_batches())
            return
        rows = distribute(plan, database)
        first = FirstOf(Selected(range(len(plan.output))), self._missing)
        for batches in database.engine.run(Dataset(first, rows.num_partitions, [Narrow(rows)], columnar=True)):
            self._found += batches

    def _sent(self, portion: list[pa.RecordBatch], folder: str, cores: int) -> DatasetRows:
        """The portion as the workers read it: in the input's partitions, if it has any."""
        from pyrite.planner import spool

        width = len(self._input.output)
        count = self._partitions or min(cores, len(portion))
        if self._partitions:
            runs = dict(spool.by_last_column(portion, width, folder))
        else:
            runs = dict(spool.in_even_runs([batch.select(range(width)) for batch in portion], count, None, folder))
        dataset = Dataset(spool.Given(), count, splits=[runs.get(n, []) for n in range(count)], columnar=True)
        source = DatasetRows(dataset, self._input.schema)
        source.size = sum(batch.nbytes for batch in portion)
        return source


def _take(reader: pa.RecordBatchReader, count: int) -> list[pa.RecordBatch]:
    """The next batches, or as many as fit in a portion."""
    portion, size = [], 0
    for batch in reader:
        portion.append(batch)
        size += batch.nbytes
        if len(portion) == count or size > _MAX_PORTION_BYTES:
            break
    return portion

"""What can be done with a `Staged` plan. The rest of Pyrite enters the staged planner only here."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from pyrite.engine.cancellation import on_cancel
from pyrite.engine.dataset import Dataset, Narrow, Partition
from pyrite.model.tree import deep_stack
from pyrite.native import kernels
from pyrite.native.batches import last_of
from pyrite.native.database import Database, worker_instance
from pyrite.native.types import typed
from pyrite.planner import plans as p
from pyrite.planner.codegen.relation import Need, Order
from pyrite.planner.reporting import Reported
from pyrite.planner.spool import NumberedBatches
from pyrite.planner.staged import tasks
from pyrite.planner.staged.caching import CachedPartitions
from pyrite.planner.staged.options import Options
from pyrite.planner.staged.ordering import in_order
from pyrite.planner.staged.partitions import partitioned
from pyrite.planner.staged.python import for_python
from pyrite.planner.staged.report import Report
from pyrite.planner.staged.stager import Stager
from pyrite.planner.staged.statements import Stage, shares_of, sql_of
from pyrite.storage import commit
from pyrite.storage.source import Reading, Request, Source

if TYPE_CHECKING:
    import pyarrow as pa

    from pyrite.planner.cache import Keeping
    from pyrite.planner.staged.pieces import Piece
    from pyrite.storage.filesystems import FileSystem
    from pyrite.storage.writing import Arrangement, FileWriter


@contextmanager
def _staging(plan: p.Staged, database: Database) -> Iterator[Stager]:
    report = Report(is_detailed=False)
    plan.runs[:] = [report]
    stager = Stager(database, Options.of(plan.settings, database.engine), report)
    with Reported(database.engine, plan), deep_stack(), on_cancel(stager.cancel):
        yield stager


def _ordered(stager: Stager, plan: p.Plan, order: Order) -> Piece:
    piece = stager.stage(plan, Need(order))
    return in_order(stager, piece) if order else piece


class Collected(Source):
    """A staged plan's rows, as the driver's statement reads them. The stages run just before that does."""

    def __init__(self, plan: p.Staged, database: Database, order: Order) -> None:
        self.schema = plan.schema
        self.is_small = plan.is_small
        self._plan = plan
        self._database = database
        self._order = order
        self._batches: list[pa.RecordBatch] = []

    def _fetch(self) -> None:
        with _staging(self._plan, self._database) as stager:
            piece = _ordered(stager, self._plan.child, self._order)
            self._batches[:] = [batch for some in stager.fetch(piece, self._order, "") for batch in some]

    def read(self, request: Request) -> Reading:
        request.inputs.before_running(self._fetch)
        table = request.inputs.arrow(NumberedBatches([(0, self._batches.__iter__)], self.schema))
        columns = [typed(f"{request.alias}.f{n}", self.schema[n].dataType) for n in request.positions]
        return Reading(f"{table} AS {request.alias}", columns)


def distribute(plan: p.Staged, database: Database) -> Dataset:
    """The rows in the plan's partitions. All stages but the last may run now."""
    with _staging(plan, database) as stager:
        return stager.dataset(for_python(stager, plan.child), Order.STREAM, "to Python code")


def in_tasks(plan: p.Staged, database: Database) -> Dataset:
    """The rows in order, in partitions of the planner's choice."""
    with _staging(plan, database) as stager:
        return stager.dataset(_ordered(stager, plan.child, Order.STREAM), Order.STREAM, "to the driver")


def for_sink(plan: p.Staged, database: Database) -> Dataset:
    """The rows in the plan's partitions. None is cut up to keep cores busy, so the order within each holds."""
    with _staging(plan, database) as stager:
        return stager.dataset(partitioned(stager, plan.child, Order.STREAM), Order.STREAM, "to a store")


class _Last(NamedTuple):
    rows: int

    def compute(self, partition: Partition) -> Iterator[pa.RecordBatch]:
        return iter(last_of(partition.inputs[0](), self.rows))


def last_batches(plan: p.Staged, database: Database, rows: int) -> list[pa.RecordBatch]:
    """The last so many rows. Partitions are computed from the end, until there are enough."""
    dataset, width = _last_of_each(plan, database, rows), database.engine.cores
    turns = (range(end - 1, max(end - width, 0) - 1, -1) for end in range(dataset.num_partitions, 0, -width))
    found: list[pa.RecordBatch] = []
    for batches in database.engine.run_in_turns(dataset, turns):
        found[:0] = batches
        if sum(map(len, found)) >= rows:
            break
    return last_of(found, rows)


def _last_of_each(plan: p.Staged, database: Database, rows: int) -> Dataset:
    batches = in_tasks(plan, database)
    return Dataset(_Last(rows), batches.num_partitions, [Narrow(batches)], columnar=True)


def discard(plan: p.Staged, database: Database) -> None:
    """Compute every value and keep none."""
    database.engine.run(_last_of_each(plan, database, 0))


def cache(plan: p.Staged, database: Database, keeping: Keeping) -> CachedPartitions:
    with _staging(plan, database) as stager:
        return CachedPartitions(stager, plan.child, keeping)


@dataclass(frozen=True)
class _WriteFiles:
    writer: FileWriter
    kernels: list[kernels.Kernel]
    arrangement: Arrangement
    describe: commit.Describer | None

    def __call__(self, folder: str, partition: Partition) -> commit.Filled:
        (statement,) = partition.inputs[0]()
        kernels.adopt(self.kernels)
        try:
            sql = f"{statement.sql} {self.writer.sql}"
            with worker_instance().cursor(sql, statement.tables, is_query=True) as cursor:
                for setup in statement.setup:
                    cursor.execute(setup)
                folders = self.writer.write(cursor, statement.sql, self.arrangement, folder, partition.number)
        except Exception:
            statement.raise_from_input()
            raise
        return commit.Filled.of(folder, folders, self.describe)


def write(
    plan: p.Staged,
    database: Database,
    writer: FileWriter,
    arrangement: Arrangement,
    place: tuple[str, str, FileSystem],
    describe: commit.Describer | None,
) -> commit.Filled:
    """Each task writes its own files, and describes them.

    `place` is the hidden folder to fill, its target, and the target's file system.
    """
    order = Order.STREAM if writer.keeps_order(arrangement) else Order.NONE
    with _staging(plan, database) as stager:
        if arrangement.is_repartitioned:
            piece = partitioned(stager, plan.child, order)
        elif plan.is_small:
            piece = partitioned(stager, p.Repartition(1, None, (), False, plan.child), order)
        else:
            piece = _ordered(stager, plan.child, order)
        stager.report.stage(piece.plan, piece.tasks, "to files")
        statements = Stage(tasks.Open(), shares_of(piece.plan, order, range(piece.tasks)))
    own = arrangement._replace(has_parts=False, is_single=arrangement.is_single or arrangement.has_parts)
    task = _WriteFiles(writer, kernels.kernels_in(writer.sql), own, describe)
    return commit.Filled.by_all(commit.fill_from_tasks(database.engine, statements, *place, task))


def explanation(plan: p.Staged, database: Database, as_sql: bool) -> str:
    """The stages that the guessed sizes lead to; and the last run's, with the sizes that it measured."""
    report = Report(True, partial(sql_of, order=Order.STREAM) if as_sql else None)
    stager = Stager(database, Options.of(plan.settings, database.engine), report, is_dry=True)
    with deep_stack():
        stager.fetch(_ordered(stager, plan.child, Order.STREAM), Order.STREAM, "")
    text = report.text().replace("\x01", "$").replace("\x02", "")
    return text if as_sql or not plan.runs else f"{text}\n\n== Last Run ==\n{plan.runs[0].text()}"

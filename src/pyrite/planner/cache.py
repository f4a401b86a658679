"""Cached plans. A cache is a DuckDB table, filled when a query first needs it."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

from pyrite.engine.dataset import Dataset
from pyrite.model.tree import deep_stack, new_id
from pyrite.native.database import Database
from pyrite.native.types import duck_type
from pyrite.planner import plans as p
from pyrite.planner.fingerprint import fingerprint
from pyrite.planner.partitions import observed_partitions
from pyrite.planner.physical import Fragment
from pyrite.planner.rules.traversal import replace_outermost
from pyrite.storage.memory import DatasetRows
from pyrite.storage.source import SMALL_ROWS, Reading, Request, Source

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Cursor

    from pyrite.planner.staged.caching import CachedPartitions

_BYTES_PER_VALUE = 8
_NAMED_COLUMNS = 12


class Keeping(NamedTuple):
    """How the executors keep the rows of a staged plan."""

    replicas: int = 1
    checkpoint: Callable[[Dataset], None] | None = None
    """Has their dataset saved and its lineage cut, so that they are never computed again."""


class StoredRows(Source):
    """The rows of a plan, in a table that is dropped when nothing refers to it any more.

    DuckDB compresses it, keeps the minimum and maximum of each block, and moves blocks to disk when memory is short.
    The rows of a staged plan stay in the executors, and get a table only if a statement in the driver reads them.
    """

    in_executors: CachedPartitions | None = None
    keeping = Keeping()

    def __init__(self, plan: p.Plan, database: Database, optimize: Callable[[p.Plan], p.Plan]) -> None:
        self.schema = plan.schema
        self.num_partitions = observed_partitions(plan)
        self.is_small = plan.is_small
        self._plan: p.Plan | None = plan
        self._database = database
        self._optimize = optimize
        self._lock = threading.Lock()
        self._has_table = False
        self._name = f"stored{new_id()}"

    def fill(self) -> None:
        with self._lock:
            if self._plan is None:
                return
            weakref.finalize(self, self._database.detach_later, self._name).atexit = False
            plan = self._optimize(self._plan)
            self._has_table = not isinstance(plan, p.Staged)
            length = self._store_in_executors(plan) if isinstance(plan, p.Staged) else self._store(plan)
            self._plan = None
            self.is_small = length <= SMALL_ROWS
            self.size = length * len(self.schema) * _BYTES_PER_VALUE
            self._report(length)

    def _report(self, length: int) -> None:
        engine, name = self._database.engine, f"DataFrame[{', '.join(self.schema.names[:_NAMED_COLUMNS])}]"
        if self.in_executors is None:
            engine.report_cache(self, name=name, rows=length, estimated_bytes=self.size)
        else:
            engine.post_report("cache changed", cache=self.in_executors.dataset.id, name=name)

    @property
    def waiting_plan(self) -> p.Plan | None:
        """The plan, until its rows are stored."""
        return self._plan

    def _store_in_executors(self, plan: p.Staged) -> int:
        from pyrite.planner.staged import results

        self.in_executors = results.cache(plan, self._database, self.keeping)
        return self.in_executors.length

    def _fill_table(self) -> None:
        self.fill()
        with self._lock:
            if self.in_executors is not None and not self._has_table:
                self._store(p.Scan.of(DatasetRows(self.in_executors.dataset, self.schema)))
                self._has_table = True

    @property
    def _is_partitioned(self) -> bool:
        return (self.num_partitions or 1) > 1

    def _store(self, plan: p.Plan) -> int:
        """Create the table. Returns its number of rows."""
        return Fragment(plan, self._database, partitioned=self._is_partitioned).run(self._create)

    def _create(self, cursor: Cursor, select: str) -> int:
        columns = [f"CAST(f{n} AS {duck_type(field.dataType)}) AS f{n}" for n, field in enumerate(self.schema)]
        if self._is_partitioned:  # Once it is given filters, a source may have more partitions than were counted.
            columns.append(f"least(part, {self.num_partitions} - 1) AS part")
        # A database of its own can be compressed, and later freed, without waiting for any other query.
        cursor.execute(f"ATTACH OR REPLACE ':memory:' AS {self._name} (COMPRESS)")
        rows = f"SELECT {', '.join(columns) or '0'} FROM ({select})"
        ((length,),) = cursor.execute(f"CREATE TABLE {self._name}.main.data AS {rows}").fetchall()
        if length > SMALL_ROWS:
            cursor.execute(f"CHECKPOINT {self._name}")
        return length

    def read(self, request: Request) -> Reading:
        request.inputs.before_running(self._fill_table)
        alias = request.alias
        columns = [f"{alias}.f{position}" for position in request.positions]
        partition = f"{alias}.part" if self._is_partitioned else None
        return Reading(f"{self._name}.main.data AS {alias}", columns, [f"{alias}.rowid"], partition)

    def describe(self) -> str:
        return "InMemoryRelation"


class _Entry:
    def __init__(self, plan: p.Plan, level: Any) -> None:
        self.plan = plan
        self.level = level
        self.rows: StoredRows | None = None


class CacheManager:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._entries: dict[Hashable, _Entry] = {}

    def add(self, plan: p.Plan, level: Any) -> None:
        self._entries.setdefault(_key(plan), _Entry(plan, level))

    def remove(self, plan: p.Plan) -> None:
        self._entries.pop(_key(plan), None)

    @property
    def is_empty(self) -> bool:
        return not self._entries

    def clear(self) -> None:
        self._entries.clear()

    def level_of(self, plan: p.Plan) -> Any:
        """The storage level that the plan was cached with, or None."""
        entry = self._entries.get(_key(plan)) if self._entries else None
        return entry and entry.level

    def invalidate(self, is_stale: Callable[[Source], bool]) -> None:
        """Have the caches that read such a source computed again at their next use."""
        for entry in list(self._entries.values()):
            # Every source is asked, since one that is stale may refresh itself.
            if [node for node in entry.plan.walk() if isinstance(node, p.Scan) and is_stale(node.source)]:
                entry.rows = None

    def apply(self, plan: p.Plan, optimize: Callable[[p.Plan], p.Plan]) -> p.Plan:
        """`plan`, reading from the caches wherever it holds a cached plan. `optimize` must not apply them again."""
        if not self._entries:
            return plan

        def from_cache(node: p.Plan) -> p.Plan | None:
            entry = self._entries.get(fingerprint(node))
            if entry is None:
                return None
            if entry.rows is None:
                inner = entry.plan
                while isinstance(inner, p.Project) and fingerprint(inner.child) == fingerprint(inner):
                    inner = inner.child
                inner = inner.map_children(lambda child: replace_outermost(child, from_cache))
                entry.rows = StoredRows(inner, self._database, optimize)
                entry.rows.keeping = Keeping(entry.level.replication)
            return p.Scan(entry.rows, list(node.output), tuple(range(len(node.output))))

        return replace_outermost(plan, from_cache)


def _key(plan: p.Plan) -> Hashable:
    with deep_stack():
        return fingerprint(plan)

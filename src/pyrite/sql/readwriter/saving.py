"""Runs a plan into the files of a folder, and commits them."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from pyrite.model.errors import AnalysisException, suggestion
from pyrite.model.expressions import SortOrder
from pyrite.model.semantics import Semantics
from pyrite.model.settings import Setting
from pyrite.native.database import arrow_batches
from pyrite.planner import plans as p
from pyrite.planner import queries as q
from pyrite.planner import syntax as s
from pyrite.planner.codegen.relation import Order
from pyrite.planner.partitions import observed_partitions
from pyrite.planner.physical import Fragment, spooled
from pyrite.planner.reporting import Reported
from pyrite.planner.staging import is_private
from pyrite.storage import commit, filesystems
from pyrite.storage.commit import SaveMode
from pyrite.storage.files import FileSource
from pyrite.storage.formats.base import FileFormat
from pyrite.storage.writing import Arrangement, FileWriter

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Cursor

    from pyrite.sql.session import SparkSession

OVERWRITE_MODE = Setting("spark.sql.sources.partitionOverwriteMode", "STATIC", str)

Listener = Callable[[set[str]], None]
"""Is told the folders of the partitions that were written."""


class WriteJob:
    def __init__(
        self,
        session: SparkSession,
        plan: p.Plan,
        format: FileFormat,
        partition_by: Sequence[str] = (),
        buckets: tuple[int, Sequence[str], Sequence[str]] | None = None,
    ) -> None:
        """`buckets` are their number, the columns that are hashed, and those that each is sorted by."""
        self._session = session
        self._options = format.options
        self._scratch = session._database.engine.scratch
        positions = column_positions(
            plan.schema.names, partition_by, session._semantics, "PARTITION_COLUMN_NOT_FOUND_IN_SCHEMA"
        )
        self._writer = FileWriter(format, plan.schema, positions)
        self._plan = plan if buckets is None else _in_buckets(session, plan, *buckets)
        self._arrangement = _arrangement(self._plan)._replace(are_buckets=buckets is not None)
        default = OVERWRITE_MODE.get(format.options.settings)
        mode = format.options.choice("partitionOverwriteMode", ("static", "dynamic"), default)
        self.is_dynamic = bool(positions) and mode == "dynamic"

    def run(
        self, target: str, mode: SaveMode, is_dynamic: bool = False, before_commit: Listener = lambda folders: None
    ) -> set[str]:
        """Returns the folders of the partitions that were written. If it `is_dynamic`, only those are overwritten."""
        if is_dynamic and mode is SaveMode.OVERWRITE:
            return self.run_by_partition(target, True, {}, before_commit)
        try:
            with commit.staged_output(target, mode, self._scratch, self._file_system(target)) as staging:
                folders = self._fill(staging, target)
                before_commit(folders)
                return folders
        finally:
            refresh_path(self._session, target)

    def run_by_partition(
        self, target: str, overwrites: bool, elsewhere: Mapping[str, str], before_commit: Listener
    ) -> set[str]:
        """Commit the partitions under `target` together, and each that has a location `elsewhere` on its own."""
        mode = SaveMode.OVERWRITE if overwrites else SaveMode.APPEND
        try:
            with commit.hidden_folder(target, self._scratch) as staging:
                folders = self._fill(staging, target)
                before_commit(folders)
                for folder in sorted(folders & elsewhere.keys()):
                    written, location = os.path.join(staging, folder), elsewhere[folder]
                    with commit.staged_output(location, mode, self._scratch, self._file_system(location)) as partition:
                        for name in os.listdir(written):
                            shutil.move(os.path.join(written, name), partition)
                replaced = folders - elsewhere.keys() if overwrites else ()
                commit.publish_partitions(staging, target, self._file_system(target), replaced)
                return folders
        finally:
            refresh_path(self._session, target)

    def append(self, target: str, marker: str, before_commit: Listener) -> None:
        """Add the files, and in the same step an empty one named `marker`."""
        try:
            with commit.hidden_folder(target, self._scratch) as staging:
                folders = self._fill(staging, target)
                filesystems.LOCAL.write(os.path.join(staging, marker), b"")
                before_commit(folders)
                commit.publish_partitions(staging, target, self._file_system(target), ())
        finally:
            refresh_path(self._session, target)

    def _file_system(self, path: str) -> filesystems.FileSystem:
        return filesystems.at(path, self._options.settings, self._options.values)

    def _fill(self, folder: str, target: str) -> set[str]:
        return self.fill(folder, target, self._file_system(target)).folders

    def fill(
        self, folder: str, target: str, fs: filesystems.FileSystem, describe: commit.Describer | None = None
    ) -> commit.Filled:
        """Write without committing. `folder` is a hidden one for `target`. `describe` runs where a file is written."""
        session, arrangement = self._session, self._arrangement
        plan = session._optimized(self._plan)
        if isinstance(plan, p.Staged) and is_private(target, session._database.engine):
            plan = spooled(plan, session._database)
        if isinstance(plan, p.Staged):
            from pyrite.planner.staged import results

            with Reported(session._database.engine):
                return results.write(plan, session._database, self._writer, arrangement, (folder, target, fs), describe)
        arrangement = arrangement._replace(has_no_order=_has_no_order(plan))
        order = Order.STREAM if self._writer.keeps_order(arrangement) else Order.NONE
        fragment = Fragment(plan, session._database, order, arrangement.has_parts)

        def write(cursor: Cursor, select: str) -> set[str]:
            with session._database.cursor(self._writer.sql):
                pass  # That has registered the kernels which the writer calls.
            return self._writer.write(cursor, select, arrangement, folder)

        return commit.Filled.of(folder, fragment.run(write), describe)


def refresh_path(session: SparkSession, path: str) -> None:
    """Have the caches that read files at `path` filled again."""
    session._cache.invalidate(lambda source: isinstance(source, FileSource) and source.refresh_under(path))


def discard(session: SparkSession, plan: p.Plan) -> None:
    """Compute every value and keep none: the format "noop"."""

    def drain(cursor: Cursor, select: str) -> None:
        for _ in arrow_batches(cursor, select):
            pass

    if isinstance(plan := session._optimized(plan), p.Staged):
        from pyrite.planner.staged import results

        results.discard(plan, session._database)
    else:
        Fragment(plan, session._database).run(drain)


def column_positions(columns: Sequence[str], names: Sequence[str], semantics: Semantics, condition: str) -> list[int]:
    """`condition` is that of the error for a name that is not among the columns."""
    folded = list(map(semantics.fold, columns))
    for name in names:
        if semantics.fold(name) not in folded:
            message = f"There is no column `{name}`.{suggestion(name, list(columns))}"
            raise AnalysisException(message, condition)
    positions = [folded.index(semantics.fold(name)) for name in names]
    if len(set(positions)) < len(positions):
        raise AnalysisException(f"A column is named twice in {', '.join(names)}.", "COLUMN_ALREADY_EXISTS")
    return positions


def _in_buckets(session: SparkSession, plan: p.Plan, count: int, by: Sequence[str], sort_by: Sequence[str]) -> p.Plan:
    query: q.Query = q.Distributed(count, tuple(s.Name((name,)) for name in by), True, plan)
    if sort_by:
        query = q.OrderBy(tuple(SortOrder(s.Name((name,))) for name in sort_by), query, is_global=False)
    return session._analyzer().analyze(query)


def _arrangement(plan: p.Plan) -> Arrangement:
    """Only `repartition` and `coalesce` choose the files. Other partitions would give a flood of small ones."""
    count = observed_partitions(plan)
    is_chosen = is_shuffled = is_repartitioned = False
    is_ordered = plan.is_small
    while len(plan.children) == 1 and isinstance(plan, p.RowByRow | p.MapBatches):
        if isinstance(plan, p.Repartition):
            is_chosen, is_repartitioned = count is not None, True
            is_shuffled = is_shuffled or (plan.shuffles and plan.count > 1)
        is_ordered = is_ordered or (isinstance(plan, p.Sort) and not is_shuffled)
        plan = plan.children[0]
    is_single = is_chosen and count == 1
    is_ordered = is_ordered or (is_chosen and not is_shuffled)
    return Arrangement(is_chosen and not is_single, is_single, is_ordered, is_repartitioned=is_repartitioned)


def _has_no_order(plan: p.Plan) -> bool:
    """For an optimized plan, in which a cache has its own order."""
    while isinstance(plan, p.Project | p.Filter):
        plan = plan.child
    return isinstance(plan, p.Join | p.Aggregate | p.Distinct) and not plan.is_small

"""What every command works with: a SparkSession's catalog, and ways to look names up in it."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, PySparkException
from pyrite.planner import queries as q
from pyrite.planner.analyzer import Analyzer
from pyrite.planner.analyzer.tables import is_path_table, qualify, store_paths, table_plan
from pyrite.planner.plans import Project, Scan
from pyrite.sql.readwriter.saving import refresh_path
from pyrite.storage import filesystems, paths
from pyrite.storage.catalog import CURRENT_CATALOG
from pyrite.storage.catalog.entries import CATALOG, EXTERNAL, VIEW, DatabaseEntry, TableEntry
from pyrite.storage.filesystems import FileSystem
from pyrite.storage.options import Options
from pyrite.storage.stores.providers import is_store, open_store, provider_name

if TYPE_CHECKING:
    from pyrite.sql.dataframe import DataFrame
    from pyrite.sql.session import SparkSession
    from pyrite.storage.stores.base import Store
    from pyrite.storage.stores.delta import Delta

F = TypeVar("F", bound=Callable[..., Any])
Path = Sequence[str]

ACTIONS: dict[str, Callable[..., DataFrame | None]] = {}


def action(function: F) -> F:
    """Have the parser's `Command` of this function's name call it, with a `Context` and the command's arguments."""
    ACTIONS[function.__name__] = function
    return function


def or_delta(function: F) -> F:
    """For a Delta table, call in its place the function of the same name in `pyrite.sql.delta.commands`."""

    @wraps(function)
    def choose(context: Context, path: Path, *args: Any, **kwargs: Any) -> Any:
        table = context.delta(path)
        if table is None:
            return function(context, path, *args, **kwargs)
        from pyrite.sql.delta import commands

        return getattr(commands, function.__name__)(context, table, *args, **kwargs)

    return cast(F, choose)


def is_delta(table: TableEntry) -> bool:
    return provider_name(table.provider) == "delta"


def unsupported(name: str, operation: str, error: type[PySparkException] = AnalysisException) -> PySparkException:
    return error(f"The table {name} does not support {operation}.", "UNSUPPORTED_FEATURE.TABLE_OPERATION")


class Context:
    def __init__(self, session: SparkSession, analyzer: Analyzer | None = None) -> None:
        self.session = session
        self.analyzer = analyzer or session._analyzer()
        self.semantics = self.analyzer.semantics
        self.catalog = session._catalog
        self.store = self.catalog.shared.store

    @property
    def current_catalog(self) -> str:
        return self.semantics.settings.get(CURRENT_CATALOG, CATALOG)

    def catalog_names(self, pattern: str | None) -> list[str]:
        named = [re.fullmatch(r"spark\.sql\.catalog\.([^.]+)", key) for key in self.semantics.settings]
        return sorted(name for name in {CATALOG, *[match[1] for match in named if match]} if matches(name, pattern))

    def database_name(self, path: Path) -> str:
        """An empty path is the current database."""
        return qualify((*path, ""), self.semantics)[0]

    def database(self, path: Path) -> DatabaseEntry:
        name = self.database_name(path)
        database = self.store.database(name)
        if database is None:
            raise AnalysisException(f"There is no database `{name}` in {CATALOG}.", "SCHEMA_NOT_FOUND")
        return database

    def find(self, path: Path) -> TableEntry | None:
        """A table or a permanent view."""
        return self.store.table(*qualify(path, self.semantics))

    def entry(self, path: Path) -> TableEntry:
        entry = self.find(path)
        if entry is None:
            raise self.catalog.not_found(path)
        return entry

    def at_path(self, path: Path) -> TableEntry | None:
        """The table that delta.`/some/path` stands for. It is in no catalog."""
        if path[0].lower() != "delta" or not is_path_table(path, self.analyzer):
            return None
        return TableEntry("delta", path[1], EXTERNAL, t.StructType(), 0, "delta", paths.resolve(path[1]))

    def any_table(self, path: Path) -> TableEntry:
        """A table of files or of a store."""
        if self.catalog.temporary_view(path) is not None or (table := self.entry(path)).kind == VIEW:
            message = f"`{'.'.join(path)}` is a view, but this needs a table."
            raise AnalysisException(message, "EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE")
        return table

    def table(self, path: Path) -> TableEntry:
        """A table of plain files."""
        table = self.at_path(path) or self.any_table(path)
        if self.is_in_store(table):
            raise unsupported(table.full_name, f"this statement, as it is kept in {table.provider}")
        return table

    def described(self, path: Path) -> TableEntry:
        """A table or a permanent view, with what only its store knows filled in."""
        table = self.at_path(path) or self.entry(path)
        if is_delta(table):
            now = cast("Delta", self.open_store(table)).snapshot().metadata
            table = replace(table, schema=now.columns, partition_by=now.partition_by)
            return replace(table, comment=now.comment, properties=now.properties)
        return replace(table, schema=self.frame(path).schema) if self.is_in_store(table) else table

    def is_in_store(self, table: TableEntry) -> bool:
        return is_store(table.provider, self.catalog.data_sources)

    def open_store(self, table: TableEntry, options: Mapping[str, str] | None = None) -> Store:
        merged = Options({**table.options, **(options or {})}, self.semantics)
        return open_store(table.provider, merged, self.catalog.data_sources, store_paths(table))

    def delta(self, path: Path, options: Mapping[str, str] | None = None, through_view: bool = False) -> Delta | None:
        """None unless `path` names a Delta table."""
        if self.catalog.temporary_view(path) is not None:
            store = self.store_of_view(path) if through_view else None
            if store is None or store.name != "delta":
                return None
            return cast("Delta", type(store)(Options({**store.options.values, **(options or {})}, self.semantics)))
        table = self.at_path(path) or self.find(path)
        return cast("Delta", self.open_store(table, options)) if table and is_delta(table) else None

    def store_of_view(self, path: Path) -> Store | None:
        """The store whose table a temporary view shows, if it shows all of that as it is."""
        if self.catalog.temporary_view(path) is None:
            return None
        plan = self.frame(path)._plan
        while isinstance(plan, Project) and plan.ids == plan.child.ids and plan.schema == plan.child.schema:
            plan = plan.child
        return getattr(plan.source, "store", None) if isinstance(plan, Scan) and plan.source.store_table else None

    def fs(self, location: str, table: TableEntry | None = None) -> FileSystem:
        return filesystems.at(location, self.semantics.settings, table.options if table else None)

    def frame(self, path: Path) -> DataFrame:
        return self.session._frame(self.analyzer.analyze(q.Table(tuple(path))))

    def rows(self, rows: Iterable[Sequence[Any]], schema: str) -> DataFrame:
        return self.session.createDataFrame([tuple(row) for row in rows], schema)

    def changed(self, table: TableEntry) -> None:
        """Have the caches that read the table filled again."""
        if table.location:
            refresh_path(self.session, table.location)

    def drop_samples(self, table: TableEntry) -> None:
        """Those of approximate queries hold copies of a table's rows, which must not outlive it."""
        folder = self.store.samples_folder(self.semantics.settings)
        if table.location and ("pyrite.approx.library" in sys.modules or (folder and self.fs(folder).exists(folder))):
            from pkgutil import resolve_name

            resolve_name("pyrite.approx.commands:drop_under")(self.session, table.location)

    def uncache(self, table: TableEntry) -> None:
        if not self.session._cache.is_empty:
            try:
                self.session._cache.remove(table_plan(table, self.analyzer))
            except PySparkException:
                return  # Its data, or a view's tables, are gone.


def check_name(name: str) -> None:
    """It becomes the name of a folder."""
    if not re.fullmatch(r"\w+", name, re.ASCII):
        message = f"`{name}` can't name a table or a database. Use letters, digits and underscores."
        raise AnalysisException(message, "INVALID_SCHEMA_OR_RELATION_NAME")


def matches(name: str, pattern: str | None) -> bool:
    """The patterns of SHOW: `*` is any text, and `|` separates choices."""
    if pattern is None:
        return True
    try:
        return any(
            re.fullmatch(choice.replace("*", ".*"), name, re.IGNORECASE) for choice in pattern.strip().split("|")
        )
    except re.error:
        return False

"""What every command works with: a SparkSession's catalog, and ways to look names up in it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from pyrite.model.errors import AnalysisException
from pyrite.planner import queries as q
from pyrite.planner.analyzer import Analyzer
from pyrite.planner.analyzer.tables import qualify, table_plan
from pyrite.planner.catalog import current_database
from pyrite.sql.readwriter.saving import refresh_path
from pyrite.storage.catalog.entries import CATALOG, VIEW, DatabaseEntry, TableEntry

if TYPE_CHECKING:
    from pyrite.sql.dataframe import DataFrame
    from pyrite.sql.session import SparkSession

F = TypeVar("F", bound=Callable[..., Any])
Path = Sequence[str]

ACTIONS: dict[str, Callable[..., DataFrame | None]] = {}


def action(function: F) -> F:
    """Have the parser's `Command` of this function's name call it, with a `Context` and the command's arguments."""
    ACTIONS[function.__name__] = function
    return function


class Context:
    def __init__(self, session: SparkSession, analyzer: Analyzer | None = None) -> None:
        self.session = session
        self.analyzer = analyzer or session._analyzer()
        self.semantics = self.analyzer.semantics
        self.catalog = session._catalog
        self.store = self.catalog.shared.store

    def database_name(self, path: Path) -> str:
        """An empty path is the current database."""
        if not path:
            return current_database(self.semantics)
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

    def table(self, path: Path) -> TableEntry:
        """A table that has files."""
        if self.catalog.temporary_view(path) is not None or (table := self.entry(path)).kind == VIEW:
            message = f"`{'.'.join(path)}` is a view, but this needs a table."
            raise AnalysisException(message, "EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE")
        return table

    def frame(self, path: Path) -> DataFrame:
        return self.session._frame(self.analyzer.analyze(q.Table(tuple(path))))

    def rows(self, rows: Iterable[Sequence[Any]], schema: str) -> DataFrame:
        return self.session.createDataFrame([tuple(row) for row in rows], schema)

    def changed(self, table: TableEntry) -> None:
        """Have the caches that read the table filled again."""
        if table.location:
            refresh_path(self.session, table.location)

    def uncache(self, table: TableEntry) -> None:
        if not self.session._cache.is_empty:
            try:
                self.session._cache.remove(table_plan(table, self.analyzer))
            except AnalysisException:
                return  # A view whose tables are gone.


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

"""The plans of tables and permanent views."""

from __future__ import annotations

from collections.abc import Sequence

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.expressions import Alias, Expr
from pyrite.model.semantics import Semantics
from pyrite.planner import coercion
from pyrite.planner import queries as q
from pyrite.planner.analyzer import Analyzer, chars
from pyrite.planner.analyzer.expressions import plain_strings
from pyrite.planner.catalog import Catalog, current_database
from pyrite.planner.functions.parameters import cast_to
from pyrite.planner.parser import parse_statement
from pyrite.planner.plans import Plan, Project, Scan
from pyrite.storage.catalog.data import table_source
from pyrite.storage.catalog.entries import CATALOG, VIEW, TableEntry
from pyrite.storage.files import open_files
from pyrite.storage.formats import is_format, open_format
from pyrite.storage.options import Options


def qualify(path: Sequence[str], semantics: Semantics) -> tuple[str, str]:
    """The database and the name that a table's path stands for."""
    parts = [part.lower() for part in path]
    if len(parts) > 2 and parts[0] == CATALOG:
        parts = parts[1:]
    if len(parts) > 2:
        message = f"`{'.'.join(path)}` has too many parts: the one catalog is {CATALOG}, and databases don't nest."
        raise AnalysisException(message, "REQUIRES_SINGLE_PART_NAMESPACE")
    return (current_database(semantics), parts[0]) if len(parts) == 1 else (parts[0], parts[1])


def find_table(path: Sequence[str], analyzer: Analyzer) -> tuple[Plan, tuple[str, ...]] | None:
    """A table, a permanent view, or files that are named as in parquet.`/some/path`."""
    semantics, store = analyzer.semantics, analyzer.catalog.shared.store
    database, name = qualify(path, semantics)
    if table := store.table(database, name):
        return table_plan(table, analyzer), table.path
    if len(path) != 2 or not is_format(database) or store.database(database):
        return None
    return Scan.of(open_files(open_format(database, Options.for_reading({}, semantics)), path[1:], None)), tuple(path)


def table_plan(table: TableEntry, analyzer: Analyzer) -> Plan:
    if table.kind == VIEW:
        return _view_plan(table, analyzer)
    fields = [t.StructField(f.name, plain_strings(f.dataType), True, chars.marked(f)) for f in table.schema]
    source = table_source(analyzer.catalog.shared.store, table, t.StructType(fields), analyzer.semantics)
    return chars.padded_columns(Scan.of(source), analyzer)


def analyze_view_text(name: str, text: str, settings: dict[str, str], analyzer: Analyzer) -> Plan:
    """A permanent view's query sees no temporary object, and has the settings under which it was written."""
    if name in analyzer.catalog.enclosing_views:
        raise AnalysisException(f"The view {name} would be defined in terms of itself.", "RECURSIVE_VIEW")
    catalog = Catalog(analyzer.catalog.shared)
    catalog.global_views = {}
    catalog.enclosing_views = (*analyzer.catalog.enclosing_views, name)
    query = parse_statement(text)
    assert isinstance(query, q.Query)
    semantics = Semantics.of({**analyzer.semantics.settings, **settings})
    return Analyzer(catalog, semantics, analyzer.parallelism).analyze(query)


def _view_plan(view: TableEntry, analyzer: Analyzer) -> Plan:
    """A view keeps the columns that it was made with, whatever its tables have gained since."""
    plan = analyze_view_text(view.full_name, view.view_text, view.view_settings, analyzer)
    unused, items = list(plan.output), []
    for name, field in zip(view.view_columns, view.schema, strict=True):
        column = next((column for column in unused if column.name.lower() == name.lower()), None)
        if column is None or not coercion.can_cast(column.type, field.dataType, True):
            message = f"The view {view.full_name} has lost its column `{name}`. Create the view again."
            raise AnalysisException(message, "INCOMPATIBLE_VIEW_SCHEMA_CHANGE")
        unused.remove(column)
        value: Expr = cast_to(column, field.dataType, analyzer.semantics._replace(ansi=True))
        items.append(Alias.new(value, field.name, field.metadata))
    return Project(tuple(items), plan, opaque=True)

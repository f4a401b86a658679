"""SHOW."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.planner.catalog import GLOBAL_DATABASE
from pyrite.planner.functions.registry import FUNCTIONS
from pyrite.sql.catalog import partitions
from pyrite.sql.catalog.context import Context, Path, action, matches
from pyrite.sql.catalog.describing import details_of, redacted
from pyrite.storage.catalog.entries import CATALOG, DEFAULT_KEY, EXTERNAL, VIEW, TableEntry

if TYPE_CHECKING:
    from pyrite.sql.dataframe import DataFrame

Listed = tuple[str, str, TableEntry | None]
"""A database, a name, and the entry unless it is a temporary view."""


def listed_tables(context: Context, database: Path, pattern: str | None) -> list[Listed]:
    found: list[Listed]
    if context.database_name(database) == GLOBAL_DATABASE:
        found = [(GLOBAL_DATABASE, name, None) for name in sorted(context.catalog.global_views)]
    else:
        found = [(table.database, table.name, table) for table in context.store.tables(context.database(database).name)]
    found += [("", name, None) for name in sorted(context.catalog.views)]
    return [listed for listed in found if matches(listed[1], pattern)]


def function_names(context: Context, scope: str = "ALL") -> list[str]:
    users = {*context.catalog.functions, *context.catalog.table_functions} if scope != "SYSTEM" else set()
    built_in = {name for name in FUNCTIONS if not name.startswith("$")} if scope != "USER" else set()
    return sorted(users | built_in)


def properties_of(context: Context, path: Path) -> dict[str, str]:
    if context.catalog.temporary_view(path) is not None:
        return {}
    table = context.entry(path)
    return redacted(table.properties | {f"option.{key}": value for key, value in table.options.items()})


@action
def show_databases(context: Context, pattern: str | None) -> DataFrame:
    names = [database.name for database in context.store.databases() if matches(database.name, pattern)]
    return context.rows(zip(names), "namespace string not null")


@action
def show_catalogs(context: Context, pattern: str | None) -> DataFrame:
    return context.rows([[CATALOG]] if matches(CATALOG, pattern) else [], "catalog string not null")


@action
def show_current_database(context: Context) -> DataFrame:
    return context.rows([(CATALOG, context.database_name(()))], "catalog string not null, namespace string not null")


def _listing_schema(name_column: str) -> str:
    return f"namespace string not null, {name_column} string not null, isTemporary boolean not null"


@action
def show_tables(context: Context, database: Path, pattern: str | None) -> DataFrame:
    rows = [(space, name, entry is None) for space, name, entry in listed_tables(context, database, pattern)]
    return context.rows(rows, _listing_schema("tableName"))


@action
def show_views(context: Context, database: Path, pattern: str | None) -> DataFrame:
    found = listed_tables(context, database, pattern)
    rows = [(space, name, entry is None) for space, name, entry in found if entry is None or entry.kind == VIEW]
    return context.rows(rows, _listing_schema("viewName"))


@action
def show_table_details(context: Context, database: Path, pattern: str | None) -> DataFrame:
    rows = []
    for space, name, entry in listed_tables(context, database, pattern):
        details = details_of(entry) if entry else {"Table": name, "Type": VIEW}
        details["Schema"] = (entry or context.frame([space, name] if space else [name])).schema.treeString()
        rows.append((space, name, entry is None, "".join(f"{key}: {value}\n" for key, value in details.items())))
    return context.rows(rows, _listing_schema("tableName") + ", information string not null")


@action
def show_columns(context: Context, path: Path) -> DataFrame:
    return context.rows(zip(context.frame(path).columns), "col_name string not null")


@action
def show_partitions(context: Context, path: Path, spec: partitions.WrittenSpec) -> DataFrame:
    folders = partitions.matching(context, partitions.partitioned_table(context, path), spec)
    return context.rows(zip(folders), "partition string not null")


@action
def show_properties(context: Context, path: Path, key: str | None) -> DataFrame:
    properties = properties_of(context, path)
    if key is not None:
        properties = {key: properties.get(key, f"The table {'.'.join(path)} has no property {key}.")}
    return context.rows(sorted(properties.items()), "key string not null, value string not null")


@action
def show_functions(context: Context, scope: str, pattern: str | None) -> DataFrame:
    names = [name for name in function_names(context, scope) if matches(name, pattern)]
    return context.rows(zip(names), "function string not null")


@action
def show_create(context: Context, path: Path) -> DataFrame:
    return context.rows([[create_statement(context, path)]], "createtab_stmt string not null")


def create_statement(context: Context, path: Path) -> str:
    if context.catalog.temporary_view(path) is not None:
        raise AnalysisException("A temporary view has no CREATE statement.", "EXPECT_PERMANENT_VIEW_NOT_TEMP")
    table = context.entry(path)
    is_view = table.kind == VIEW
    columns = ",".join(f"\n  {_column(column, is_view)}" for column in table.schema)
    name = f"VIEW {table.database}.{table.name}" if is_view else f"TABLE {table.full_name}"
    clauses = {
        f"CREATE {name} ({columns})": True,
        f"USING {table.provider}": table.provider,
        f"OPTIONS ({_pairs(table.options)})": table.options,
        f"PARTITIONED BY ({_names(table.partition_by)})": table.partition_by,
        f"CLUSTER BY ({_names(table.cluster_by)})": table.cluster_by,
        f"CLUSTERED BY ({_names(table.bucket_by)})": table.bucket_by,
        f"SORTED BY ({_names(table.sort_by)})": table.sort_by,
        f"INTO {table.bucket_count} BUCKETS": table.bucket_count,
        f"COMMENT {_string(table.comment or '')}": table.comment,
        f"LOCATION {_string('file:' + table.location)}": table.kind == EXTERNAL,
        f"TBLPROPERTIES ({_pairs(table.properties)})": table.properties,
        f"WITH SCHEMA COMPENSATION\nAS {table.view_text}": is_view,
    }
    return "".join(f"{clause}\n" for clause, applies in clauses.items() if applies)


def _column(column: t.StructField, is_view: bool) -> str:
    text = t.quote_name(column.name) + ("" if is_view else f" {t.sql_name(column.dataType)}")
    if DEFAULT_KEY in column.metadata and not is_view:
        text += f" DEFAULT {column.metadata[DEFAULT_KEY]}"
    return f"{text} COMMENT {_string(column.metadata['comment'])}" if "comment" in column.metadata else text


def _string(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _pairs(pairs: dict[str, str]) -> str:
    return ",".join(f"\n  {_string(key)} = {_string(value)}" for key, value in sorted(redacted(pairs).items()))


def _names(names: list[str]) -> str:
    return ", ".join(map(t.quote_name, names))

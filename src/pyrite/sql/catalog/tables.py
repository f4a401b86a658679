"""Creating and dropping tables."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.expressions import Expr, Literal
from pyrite.planner import queries as q
from pyrite.planner.analyzer.assignment import assigned
from pyrite.planner.analyzer.expressions import plain_strings
from pyrite.planner.analyzer.tables import qualify
from pyrite.planner.parser import parse_expression
from pyrite.planner.plans import Plan
from pyrite.sql.catalog.context import Context, Path, action, check_name
from pyrite.sql.readwriter.common import DEFAULT_FORMAT
from pyrite.sql.readwriter.saving import WriteJob, column_positions
from pyrite.storage import paths
from pyrite.storage.catalog import data
from pyrite.storage.catalog.entries import DEFAULT_KEY, EXTERNAL, MANAGED, VIEW, TableEntry
from pyrite.storage.commit import SaveMode
from pyrite.storage.files import check_names, open_files
from pyrite.storage.formats import open_format
from pyrite.storage.options import Options
from pyrite.storage.writing import check_partition_columns

_MAX_BUCKETS = 100_000


@dataclass
class Definition:
    """A table as the user describes it."""

    columns: Sequence[t.StructField] = ()
    provider: str | None = None
    is_hive: bool = False
    options: Mapping[str, str] = field(default_factory=dict)
    location: str | None = None
    partition_by: Sequence[str | t.StructField] = ()
    """Columns by name, or further ones with their types."""
    bucket_count: int = 0
    bucket_by: Sequence[str] = ()
    sort_by: Sequence[str] = ()
    cluster_by: Sequence[str] = ()
    comment: str | None = None
    properties: Mapping[str, str] = field(default_factory=dict)


def resolve_location(location: str, base: str) -> str:
    """A relative location is under `base`."""
    is_relative = location and not os.path.isabs(location) and ":" not in location
    return paths.local_path(os.path.join(base, location) if is_relative else location)


@action
def create_table(
    context: Context, path: Path, clauses: dict[str, Any], query: q.Input | None, like: Path | None, mode: str
) -> None:
    if like is not None:
        model = None if context.catalog.temporary_view(like) else context.entry(like)
        copied = ("provider", "options", "partition_by", "bucket_count", "bucket_by", "sort_by")
        inherited = {name: getattr(model, name) for name in copied} if model and model.kind != VIEW else {}
        clauses = inherited | clauses | {"columns": (model or context.frame(like)).schema.fields}
    plan = None if query is None else context.analyzer.analyze(query)
    create(context, path, Definition(**clauses), plan, SaveMode(mode))


def create(context: Context, path: Path, definition: Definition, plan: Plan | None, mode: SaveMode) -> None:
    """Make a table, and fill it with the rows of `plan`. An old one is replaced only when these are written."""
    existing = context.find(path)
    if existing and mode is SaveMode.IGNORE:
        return
    if existing and (mode is not SaveMode.OVERWRITE or existing.kind == VIEW):
        raise already_exists(existing)
    table = _entry(context, path, definition, plan)
    # The folder that goes with the old table.
    old_folder = existing.location if existing and existing.kind == MANAGED else None
    if existing:
        data.refuse_foreign_data(context.store, existing)
        context.uncache(existing)
    may_hold_files = table.kind == EXTERNAL and (plan is None or mode in (SaveMode.APPEND, SaveMode.OVERWRITE))
    if table.location != old_folder and not may_hold_files and data.has_files(table.location):
        message = f"The folder {table.location} of the new table {table.full_name} is not empty. Remove it first."
        raise AnalysisException(message, "LOCATION_ALREADY_EXISTS")
    if plan is not None:
        write_job(context, table, plan).run(table.location, _folder_mode(table.location, mode))
    _record(context, table, replaces=existing is not None, finds_partitions=plan is not None or not definition.columns)
    if old_folder and not (data.is_within(table.location, old_folder) and (plan is not None or table.kind == EXTERNAL)):
        data.delete(old_folder)
    if table.kind == MANAGED:
        os.makedirs(table.location, exist_ok=True)
    context.changed(existing or table)


def _folder_mode(folder: str, mode: SaveMode) -> SaveMode:
    """A folder that is not there yet is claimed by creating it, which only one of two rivals can do."""
    if mode is SaveMode.OVERWRITE:
        return mode
    return SaveMode.APPEND if os.path.lexists(folder) else SaveMode.ERROR


def _record(context: Context, table: TableEntry, replaces: bool, finds_partitions: bool) -> None:
    with context.store.transaction():
        if not replaces and (rival := context.find(table.path)):
            raise already_exists(rival)
        context.store.remove_table(table)
        context.store.put_table(table)
        if table.partition_by and finds_partitions:
            context.store.put_partitions(table, data.partitions_on_disk(table))


def already_exists(table: TableEntry) -> AnalysisException:
    return AnalysisException(f"The table or view {table.full_name} already exists.", "TABLE_OR_VIEW_ALREADY_EXISTS")


def write_job(context: Context, table: TableEntry, plan: Plan, options: Mapping[str, str] | None = None) -> WriteJob:
    file_format = open_format(table.provider, Options({**table.options, **(options or {})}, context.semantics))
    buckets = (table.bucket_count, table.bucket_by, table.sort_by) if table.bucket_count else None
    return WriteJob(context.session, plan, file_format, table.partition_by, buckets)


def _entry(context: Context, path: Path, definition: Definition, plan: Plan | None) -> TableEntry:
    database_name, name = qualify(path, context.semantics)
    database = context.database([database_name])
    check_name(name)
    if definition.is_hive and not context.store.is_persistent:
        message = "STORED AS and ROW FORMAT need enableHiveSupport(). Without it, write USING and a format."
        raise AnalysisException(message, "NOT_SUPPORTED_COMMAND_WITHOUT_HIVE_SUPPORT")
    provider = definition.provider or ("hive" if definition.is_hive else DEFAULT_FORMAT.get(context.semantics.settings))
    options = {key: value for key, value in definition.options.items() if key.lower() != "path"}
    given = [value for key, value in definition.options.items() if key.lower() == "path"]
    given += [] if definition.location is None else [definition.location]
    if len(given) > 1:
        raise AnalysisException("Give the table a LOCATION or the option path, not both.", "PATH_GIVEN_TWICE")
    if provider.lower() == "hive":
        options |= definition.properties
    location = resolve_location(given[0] if given else name, database.location)
    table = TableEntry(
        database_name, name, EXTERNAL if given else MANAGED, t.StructType(), time.time_ns(), provider, location, options
    )
    table = _with_columns(context, table, definition, plan)
    if definition.bucket_by and not 0 < definition.bucket_count <= _MAX_BUCKETS:
        raise AnalysisException(f"The number of buckets must be from 1 to {_MAX_BUCKETS}.", "INVALID_BUCKET_COUNT")
    stored_names = table.schema.names[: len(table.schema) - len(table.partition_by)]
    return replace(
        table,
        bucket_count=definition.bucket_count,
        bucket_by=_spelt(context, stored_names, definition.bucket_by),
        sort_by=_spelt(context, stored_names, definition.sort_by),
        cluster_by=_spelt(context, stored_names, definition.cluster_by),
        comment=definition.comment,
        properties=dict(definition.properties),
    )


def _spelt(context: Context, columns: list[str], names: Sequence[str]) -> list[str]:
    return [columns[n] for n in column_positions(columns, names, context.semantics, "COLUMN_NOT_DEFINED_IN_TABLE")]


def _with_columns(context: Context, table: TableEntry, definition: Definition, plan: Plan | None) -> TableEntry:
    options = Options.for_reading(table.options, context.semantics)
    file_format = open_format(table.provider, options)
    fields = list(definition.columns if plan is None else plan.schema)
    partition_by = [column if isinstance(column, str) else column.name for column in definition.partition_by]
    if not fields and plan is None:
        if table.kind == MANAGED or partition_by:
            raise AnalysisException(f"The table {table.full_name} needs columns.", "UNABLE_TO_INFER_SCHEMA")
        source = open_files(file_format, [table.location], None)
        fields, partition_by = list(source.schema), source.partition_schema.names
    fields += [column for column in definition.partition_by if isinstance(column, t.StructField)]
    schema = t.StructType(fields).toNullable()
    check_names(schema.names, options)
    positions = column_positions(schema.names, partition_by, context.semantics, "COLUMN_NOT_DEFINED_IN_TABLE")
    check_partition_columns(schema, positions)
    stored = t.StructType([column for n, column in enumerate(schema) if n not in positions])
    file_format.check_types(plain_strings(stored))  # type: ignore[arg-type]
    for column in schema:
        default_of(context, column)
    partitions = [schema[n] for n in positions]
    return replace(table, schema=t.StructType([*stored, *partitions]), partition_by=[f.name for f in partitions])


def default_of(context: Context, column: t.StructField) -> Expr:
    """The value of a column that an INSERT leaves out."""
    if DEFAULT_KEY not in column.metadata:
        return Literal(None, plain_strings(column.dataType))
    resolver = context.analyzer.resolver()
    try:
        return assigned(resolver, resolver.resolve(parse_expression(column.metadata[DEFAULT_KEY])), column, False)
    except AnalysisException as error:
        problem = "DATA_TYPE" if "INCOMPATIBLE" in str(error.getCondition()) else "UNRESOLVED_EXPRESSION"
        message = f"The default of `{column.name}` is not valid: {error}"
        raise AnalysisException(message, f"INVALID_DEFAULT_VALUE.{problem}") from None


@action
def drop_table(context: Context, path: Path, if_exists: bool, only_view: bool = False) -> None:
    """The files are deleted only if the table is managed."""
    if (view := context.catalog.drop_view(path)) is not None:
        context.session._cache.remove(view)
        return
    with context.store.transaction():
        if if_exists and context.find(path) is None:
            return
        table = context.entry(path)
        if only_view and table.kind != VIEW:
            message = f"{table.full_name} is a table, not a view. Use DROP TABLE."
            raise AnalysisException(message, "WRONG_COMMAND_FOR_OBJECT_TYPE")
        data.refuse_foreign_data(context.store, table)
        context.uncache(table)
        context.store.remove_table(table)
    if table.kind == MANAGED:
        data.delete(table.location)
    context.changed(table)

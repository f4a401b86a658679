"""Creating and dropping tables."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, ParseException, not_implemented
from pyrite.model.expressions import Expr, Literal
from pyrite.planner import queries as q
from pyrite.planner.analyzer.assignment import assigned
from pyrite.planner.analyzer.tables import VERSIONED, qualify, table_plan
from pyrite.planner.parser import parse_expression
from pyrite.planner.plans import Plan
from pyrite.sql.catalog.context import Context, Path, action, check_name, is_delta, unsupported
from pyrite.sql.readwriter.common import DEFAULT_FORMAT
from pyrite.sql.readwriter.saving import WriteJob, column_positions
from pyrite.storage import commit, paths
from pyrite.storage.catalog import data, serdes
from pyrite.storage.catalog.entries import (
    DEFAULT_KEY,
    EXTERNAL,
    GENERATED_KEY,
    MANAGED,
    VIEW,
    TableEntry,
    already_exists,
)
from pyrite.storage.commit import SaveMode
from pyrite.storage.files import check_names, open_files
from pyrite.storage.formats import open_format
from pyrite.storage.options import Options
from pyrite.storage.stores.providers import is_store, provider_name
from pyrite.storage.writing import check_partition_columns

_MAX_BUCKETS = 100_000
# The options of `USING hive`, and the SerDe's properties that they set.
_HIVE_OPTIONS = {
    "fielddelim": "field.delim",
    "escapedelim": "escape.delim",
    "collectiondelim": "collection.delim",
    "mapkeydelim": "mapkey.delim",
    "linedelim": "line.delim",
}


@dataclass
class Definition:
    """A table as the user describes it."""

    columns: Sequence[t.StructField] = ()
    provider: str | None = None
    stored_as: str | None = None
    row_format: q.RowFormat | None = None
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
    replaces: bool = False
    """Set by REPLACE TABLE: nothing of an old Delta table's definition stays."""


def resolve_location(location: str, base: str) -> str:
    """A relative location is under `base`."""
    is_relative = location and not os.path.isabs(location) and ":" not in location
    return paths.resolve(os.path.join(base, location) if is_relative else location)


@action
def create_table(
    context: Context,
    path: Path,
    clauses: dict[str, Any],
    query: q.Input | None,
    like: Path | None,
    mode: str,
    must_exist: bool = False,
) -> None:
    if must_exist:
        context.described(path)
    if like is not None:
        model = None if context.catalog.temporary_view(like) else context.described(like)
        copied = ("provider", "options", "partition_by", "bucket_count", "bucket_by", "sort_by", "is_hive")
        inherited = {name: getattr(model, name) for name in copied} if model and model.kind != VIEW else {}
        if clauses.keys() & {"provider", "stored_as", "row_format"}:
            inherited |= {"provider": None, "options": {}, "is_hive": False}
        clauses = inherited | clauses | {"columns": (model or context.frame(like)).schema.fields}
    plan = None if query is None else context.analyzer.analyze(query)
    create(context, path, Definition(**clauses, replaces=mode == "overwrite"), plan, SaveMode(mode))


def create(context: Context, path: Path, definition: Definition, plan: Plan | None, mode: SaveMode) -> None:
    """Make a table, and fill it with the rows of `plan`. An old one is replaced only when these are written."""
    if at_path := context.at_path(path):
        if mode is SaveMode.ERROR and context.open_store(at_path).exists():  # type: ignore[attr-defined]
            raise already_exists(at_path)
        _fill_store(context, replace(at_path, options=dict(definition.options)), definition, plan, mode)
        return
    existing = context.find(path)
    if existing and mode is SaveMode.IGNORE:
        return
    if existing and (mode is not SaveMode.OVERWRITE or existing.kind == VIEW):
        raise already_exists(existing)
    table = _entry(context, path, definition, existing)
    is_in_store = context.is_in_store(table)
    if not is_in_store:
        table = _with_layout(context, _with_columns(context, table, definition, plan), definition)
    # The folder that goes with the old table.
    old_folder = existing.location if existing and existing.kind == MANAGED else None
    if existing:
        data.refuse_foreign_data(context.store, existing)
        context.uncache(existing)
    fs = context.fs(table.location, table)
    may_hold_files = plan is None or is_in_store or mode in (SaveMode.APPEND, SaveMode.OVERWRITE)
    is_free = table.location == old_folder or (table.kind == EXTERNAL and may_hold_files)
    if not is_free and data.has_files(table.location, fs):
        message = f"The folder {table.location} of the new table {table.full_name} is not empty. Remove it first."
        raise AnalysisException(message, "LOCATION_ALREADY_EXISTS")
    if existing and table.location == existing.location and is_delta(table) and not is_delta(existing):
        raise AnalysisException(f"{table.full_name} is not a Delta table. Drop it first.", "DELTA_NOT_A_DELTA_TABLE")
    if is_in_store:
        table = _fill_store(context, table, definition, plan, mode)
    elif plan is not None:
        write_job(context, table, plan).run(table.location, _folder_mode(fs.exists(table.location), mode))
    if existing and is_delta(existing) and replace(table, created=existing.created) == replace(existing, properties={}):
        return
    with context.store.transaction():
        context.store.add_table(table, replaces=existing is not None)
        if table.partition_by and (plan is not None or not definition.columns):
            context.store.put_partitions(table, data.partitions_on_disk(table, context.semantics.settings))
    holds_rows = plan is not None or table.kind == EXTERNAL or is_in_store
    if old_folder and not (holds_rows and table.location and data.is_within(table.location, old_folder)):
        commit.delete(old_folder, context.fs(old_folder, existing))
    if table.kind == MANAGED:
        fs.make_folder(table.location)
    context.changed(existing or table)


def _folder_mode(exists: bool, mode: SaveMode) -> SaveMode:
    """A folder that is not there yet is claimed by creating it, which only one of two rivals can do."""
    if mode is SaveMode.OVERWRITE:
        return mode
    return SaveMode.APPEND if exists else SaveMode.ERROR


def _fill_store(
    context: Context, table: TableEntry, definition: Definition, plan: Plan | None, mode: SaveMode
) -> TableEntry:
    """Make or check the table in its store. Returns what the catalog is to record."""
    if definition.cluster_by:
        raise not_implemented(f"CLUSTER BY for a table in {table.provider}")
    if definition.bucket_by:
        raise AnalysisException(f"A table in {table.provider} has no buckets.", "UNSUPPORTED_FEATURE.BUCKET_BY")
    if is_delta(table):
        from pyrite.sql.delta.writing import create_table

        create_table(context, context.open_store(table), definition, plan, mode)  # type: ignore[arg-type]
        # The options of one write, such as replaceWhere, must not apply to the next.
        options = {key: value for key, value in table.options.items() if key.lower().startswith("fs.")}
        return replace(table, options=options, properties={}, comment=None)
    store = context.open_store(table)
    if plan is not None:
        from pyrite.sql.readwriter.sinks import write_store

        write_store(context.session, plan, store, mode, list(map(str, definition.partition_by)))
    elif provider_name(table.provider) in VERSIONED and definition.columns and table.kind == MANAGED:
        raise not_implemented(f"creating a table in {table.provider}")
    else:
        table = replace(table, schema=t.StructType(list(definition.columns)))
        table_plan(table, context.analyzer)
    return table


def write_job(context: Context, table: TableEntry, plan: Plan, options: Mapping[str, str] | None = None) -> WriteJob:
    if table.is_hive and table.bucket_count and context.store.is_hive:
        raise not_implemented(f"writing the buckets of {table.full_name} with Hive's hash")
    merged = Options({**data.format_options(table), **(options or {})}, context.semantics)
    buckets = (table.bucket_count, table.bucket_by, table.sort_by) if table.bucket_count else None
    return WriteJob(context.session, plan, open_format(table.provider, merged), table.partition_by, buckets)


def format_of(definition: Definition) -> tuple[str | None, dict[str, str]]:
    """The provider, if one is named, and its options."""
    options = dict(definition.options)
    if definition.stored_as is None and definition.row_format is None and str(definition.provider).lower() != "hive":
        return definition.provider, options
    if str(definition.provider).lower() not in ("none", "hive"):
        raise ParseException("Give USING, or STORED AS and ROW FORMAT, but not both.", "INVALID_STATEMENT_OR_CLAUSE")
    row_format, stored_as = definition.row_format or q.RowFormat(), definition.stored_as
    for key in list(options):
        if key.lower() == "fileformat":
            stored_as = options.pop(key)
        elif key.lower() in _HIVE_OPTIONS:
            options[_HIVE_OPTIONS[key.lower()]] = options.pop(key)
    return serdes.declared(stored_as, row_format.serde), options | (row_format.properties or {})


def _entry(context: Context, path: Path, definition: Definition, existing: TableEntry | None) -> TableEntry:
    """The table, without its columns."""
    database_name, name = qualify(path, context.semantics)
    database = context.database([database_name])
    check_name(name)
    provider, options = format_of(definition)
    is_hive = definition.is_hive or provider == "hive" or provider != definition.provider
    if is_hive and not context.store.is_persistent:
        message = "STORED AS and ROW FORMAT need enableHiveSupport(). Without it, write USING and a format."
        raise AnalysisException(message, "NOT_SUPPORTED_COMMAND_WITHOUT_HIVE_SUPPORT")
    # A Delta table that is replaced goes on in its folder, and keeps its history.
    kept = existing if existing and is_delta(existing) and provider_name(provider or "delta") == "delta" else None
    provider = provider or (kept.provider if kept else DEFAULT_FORMAT.get(context.semantics.settings))
    if provider_name(provider) != "delta":
        options.pop("overwriteschema", None)
    given = [options.pop(key) for key in list(options) if key.lower() == "path"]
    given += [] if definition.location is None else [definition.location]
    if len(given) > 1:
        raise AnalysisException("Give the table a LOCATION or the option path, not both.", "PATH_GIVEN_TWICE")
    kind, location = EXTERNAL if given else MANAGED, resolve_location(given[0] if given else name, database.location)
    if kept and not given:
        kind, location = kept.kind, kept.location
    elif is_store(provider, context.catalog.data_sources) and provider_name(provider) not in VERSIONED and not given:
        kind, location = EXTERNAL, ""
    table = TableEntry(database_name, name, kind, t.StructType(), time.time_ns(), provider, location, options)
    return replace(table, comment=definition.comment, properties=dict(definition.properties), is_hive=is_hive)


def _with_layout(context: Context, table: TableEntry, definition: Definition) -> TableEntry:
    if definition.bucket_by and not 0 < definition.bucket_count <= _MAX_BUCKETS:
        raise AnalysisException(f"The number of buckets must be from 1 to {_MAX_BUCKETS}.", "INVALID_BUCKET_COUNT")
    stored_names = table.schema.names[: len(table.schema) - len(table.partition_by)]
    return replace(
        table,
        bucket_count=definition.bucket_count,
        bucket_by=spelt(context, stored_names, definition.bucket_by),
        sort_by=spelt(context, stored_names, definition.sort_by),
        cluster_by=spelt(context, stored_names, definition.cluster_by),
    )


def spelt(context: Context, columns: list[str], names: Sequence[str]) -> list[str]:
    return [columns[n] for n in column_positions(columns, names, context.semantics, "COLUMN_NOT_DEFINED_IN_TABLE")]


def _with_columns(context: Context, table: TableEntry, definition: Definition, plan: Plan | None) -> TableEntry:
    options = Options.for_reading(data.format_options(table), context.semantics)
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
    file_format.check_types(t.plain_strings(stored))  # type: ignore[arg-type]
    if any(GENERATED_KEY in column.metadata for column in schema):
        raise unsupported(table.full_name, "generated columns")
    for column in schema:
        default_of(context, column)
    partitions = [schema[n] for n in positions]
    return replace(table, schema=t.StructType([*stored, *partitions]), partition_by=[f.name for f in partitions])


def default_of(context: Context, column: t.StructField) -> Expr:
    """The value of a column that an INSERT leaves out."""
    if DEFAULT_KEY not in column.metadata:
        return Literal(None, t.plain_strings(column.dataType))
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
    delete_remains(context, table)


def delete_remains(context: Context, table: TableEntry) -> None:
    """Of a table that is no longer in the catalog."""
    if table.kind == MANAGED and table.location:
        commit.delete(table.location, context.fs(table.location, table))
    context.changed(table)
    context.drop_samples(table)

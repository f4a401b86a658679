"""ALTER TABLE, but for partitions; and the other commands that change what is known of a table."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, not_implemented
from pyrite.planner.analyzer.expressions import plain_strings
from pyrite.planner.analyzer.tables import qualify
from pyrite.planner.plans import Scan
from pyrite.sql.catalog.context import Context, Path, action, check_name
from pyrite.sql.catalog.tables import already_exists, default_of, resolve_location
from pyrite.sql.readwriter import saving
from pyrite.storage import paths
from pyrite.storage.catalog import data
from pyrite.storage.catalog.entries import DEFAULT_KEY, MANAGED
from pyrite.storage.files import FileSource, check_names
from pyrite.storage.formats import open_format
from pyrite.storage.options import Options


@action
def rename_table(context: Context, path: Path, new_path: Path) -> None:
    if (view := context.catalog.temporary_view(path)) is not None:
        context.catalog.create_view(new_path[-1], view, len(path) > 1, False)
        context.catalog.drop_view(path)
        return
    store = context.store
    with store.transaction():
        old = context.entry(path)
        database, name = qualify(new_path if new_path[1:] else (old.database, *new_path), context.semantics)
        check_name(name)
        if database != old.database:
            raise AnalysisException(
                "A table can't be renamed into another database.", "UNSUPPORTED_FEATURE.TABLE_OPERATION"
            )
        if other := store.table(database, name):
            raise already_exists(other)
        new = replace(old, name=name)
        partitions = store.partitions(old)
        if old.kind == MANAGED:
            new = replace(new, location=resolve_location(name, context.database([database]).location))
            if data.has_files(new.location):
                raise AnalysisException(f"The folder {new.location} is not empty.", "LOCATION_ALREADY_EXISTS")
            data.refuse_foreign_data(store, old)
            for folder, location in partitions.items():
                if location and data.is_within(location, old.location):
                    partitions[folder] = os.path.join(new.location, os.path.relpath(location, old.location))
        context.uncache(old)
        store.remove_table(old)
        store.put_table(new)
        store.put_partitions(new, partitions)
        if old.location != new.location and os.path.exists(old.location):
            os.makedirs(os.path.dirname(new.location), exist_ok=True)
            os.rename(old.location, new.location)
    context.changed(old)


@action
def alter_table(context: Context, path: Path, properties: Mapping[str, str | None]) -> None:
    """A property that is None is removed."""
    with context.store.transaction():
        table = context.entry(path)
        merged = {"comment": table.comment, **table.properties, **properties}
        comment = merged.pop("comment")
        kept = {key: value for key, value in merged.items() if value is not None}
        options = table.options
        if table.provider.lower() == "hive":  # Hive's text format takes its options from these.
            options = {key: value for key, value in options.items() if key not in properties} | kept
        context.store.put_table(replace(table, properties=kept, comment=comment, options=options))


@action
def add_columns(context: Context, path: Path, columns: Sequence[t.StructField]) -> None:
    if any(DEFAULT_KEY in column.metadata for column in columns):
        raise not_implemented("adding a column that has a DEFAULT")
    with context.store.transaction():
        table = context.table(path)
        width = len(table.schema) - len(table.partition_by)
        stored = t.StructType([*table.schema[:width], *columns])
        schema = t.StructType([*stored, *table.schema[width:]])
        options = Options(table.options, context.semantics)
        check_names(schema.names, options)
        open_format(table.provider, options).check_types(plain_strings(stored))  # type: ignore[arg-type]
        context.uncache(table)
        context.store.put_table(replace(table, schema=schema))


@action
def alter_column(
    context: Context,
    path: Path,
    name: str,
    metadata: Mapping[str, str | None],
    kind: t.DataType | None = None,
    new_name: str | None = None,
) -> None:
    with context.store.transaction():
        table = context.table(path)
        (position,) = saving.column_positions(
            table.schema.names, [name], context.semantics, "UNRESOLVED_COLUMN.WITH_SUGGESTION"
        )
        fields = list(table.schema)
        old = fields[position]
        if kind not in (None, old.dataType) or (new_name or name).lower() != name.lower():
            raise AnalysisException("A column of files can't change its name or type.", "NOT_SUPPORTED_CHANGE_COLUMN")
        kept = {key: value for key, value in {**old.metadata, **metadata}.items() if value is not None}
        fields[position] = t.StructField(old.name, old.dataType, True, kept)
        default_of(context, fields[position])
        context.store.put_table(replace(table, schema=t.StructType(fields)))


@action
def refuse_operation(context: Context, path: Path, operation: str) -> None:
    message = f"{context.table(path).full_name} is a table of files, which does not support {operation}."
    raise AnalysisException(message, "UNSUPPORTED_FEATURE.TABLE_OPERATION")


@action
def refresh_table(context: Context, path: Path) -> None:
    for node in context.frame(path)._plan.walk():
        if isinstance(node, Scan) and isinstance(node.source, FileSource):
            for root in node.source.roots:
                node.source.refresh_under(root)
                saving.refresh_path(context.session, root)


@action
def refresh_path(context: Context, path: str) -> None:
    saving.refresh_path(context.session, paths.local_path(path))


@action
def analyze(context: Context, path: Path, counts_rows: bool) -> None:
    """The figures are only shown by DESCRIBE. Queries take theirs from the files."""
    table, frame = context.table(path), context.frame(path)
    size = sum(node.source.size or 0 for node in frame._plan.walk() if isinstance(node, Scan))
    statistics = f"{size} bytes, {frame.count()} rows" if counts_rows else f"{size} bytes"
    with context.store.transaction():
        context.store.put_table(replace(context.table(table.path), statistics=statistics))

"""ALTER TABLE, but for partitions; and the other commands that change what is known of a table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, not_implemented
from pyrite.planner.analyzer.tables import WITH_NAMED_COLUMNS, qualify
from pyrite.planner.plans import Scan
from pyrite.sql.catalog.context import Context, Path, action, check_name, or_delta, unsupported
from pyrite.sql.catalog.tables import default_of, resolve_location, spelt
from pyrite.sql.readwriter import saving
from pyrite.storage import commit, paths
from pyrite.storage.catalog import data, serdes
from pyrite.storage.catalog.entries import DEFAULT_KEY, EXISTS_DEFAULT_KEY, MANAGED, VIEW, TableEntry, already_exists
from pyrite.storage.catalog.schemas import ColumnChange
from pyrite.storage.files import FileSource, check_names
from pyrite.storage.formats import open_format
from pyrite.storage.options import Options
from pyrite.storage.stores.providers import provider_name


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
        old_partitions, fs = store.partitions(old), context.fs(old.location, old)
        partitions = dict(old_partitions)
        if old.kind == MANAGED:
            new = replace(new, location=resolve_location(name, context.database([database]).location))
            if data.has_files(new.location, fs):
                raise AnalysisException(f"The folder {new.location} is not empty.", "LOCATION_ALREADY_EXISTS")
            data.refuse_foreign_data(store, old)
            for folder, location in partitions.items():
                if location and data.is_within(location, old.location):
                    partitions[folder] = new.location + paths.real(location).removeprefix(paths.real(old.location))
        context.uncache(old)
        store.rename_table(old, new, partitions)
        if old.location != new.location and fs.exists(old.location):
            try:
                commit.move(old.location, new.location, fs)
            except BaseException:
                store.rename_table(new, old, old_partitions)
                raise
    context.changed(old)
    if old.location != new.location:
        context.drop_samples(old)


@action
@or_delta
def alter_table(context: Context, path: Path, properties: Mapping[str, str | None]) -> None:
    """A property that is None is removed."""
    with context.store.transaction():
        table = context.entry(path)
        merged = {"comment": table.comment, **table.properties, **properties}
        comment = merged.pop("comment")
        kept = {key: value for key, value in merged.items() if value is not None}
        options = table.options
        if table.provider.lower() == "hive":  # Its properties are options too: see `data.format_options`.
            options = {key: value for key, value in options.items() if key not in properties}
        context.store.put_table(replace(table, properties=kept, comment=comment, options=options))
    context.changed(table)


@action
def alter_serde(context: Context, path: Path, properties: Mapping[str, str], serde: str | None) -> None:
    with context.store.transaction():
        table = context.table(path)
        if serde is not None:
            if not table.is_hive:
                message = f"{table.full_name} was made with USING, so it has no SerDe."
                raise AnalysisException(message, "UNSUPPORTED_FEATURE.ALTER_TABLE_SERDE_FOR_DATASOURCE_TABLE")
            table = replace(table, provider=serdes.declared(serdes.STORAGES[table.provider].input_format, serde))
        context.uncache(table)
        context.store.put_table(replace(table, options={**table.options, **properties}))


@action
def alter_clustering(context: Context, path: Path, names: Sequence[str]) -> None:
    with context.store.transaction():
        table = context.table(path)
        context.store.put_table(replace(table, cluster_by=spelt(context, table.schema.names, names)))


@action
@or_delta
def add_columns(context: Context, path: Path, columns: Sequence[t.StructField]) -> None:
    with context.store.transaction():
        table = context.table(path)
        columns = [_with_present_default(context, table, column) for column in columns]
        width = len(table.schema) - len(table.partition_by)
        stored = t.StructType([*table.schema[:width], *columns]).toNullable()
        schema = t.StructType([*stored, *table.schema[width:]])
        options = Options(data.format_options(table), context.semantics)
        check_names(schema.names, options)
        open_format(table.provider, options).check_types(t.plain_strings(stored))  # type: ignore[arg-type]
        context.uncache(table)
        context.store.put_table(replace(table, schema=schema))


def _with_present_default(context: Context, table: TableEntry, column: t.StructField) -> t.StructField:
    """The rows that are there get the value that the column's default has now."""
    if DEFAULT_KEY not in column.metadata:
        return column
    if table.is_hive or provider_name(table.provider) not in WITH_NAMED_COLUMNS:
        raise not_implemented(f"adding a column that has a DEFAULT to a table of {table.provider}")
    if not default_of(context, column).is_constant:
        raise not_implemented("adding a column whose DEFAULT is not a constant")
    metadata = column.metadata | {EXISTS_DEFAULT_KEY: column.metadata[DEFAULT_KEY]}
    return t.StructField(column.name, column.dataType, True, metadata)


@action
@or_delta
def alter_column(context: Context, path: Path, change: ColumnChange) -> None:
    with context.store.transaction():
        table = context.table(path)
        if change.nullable is not None:
            raise unsupported(table.full_name, "NOT NULL")
        (position,) = saving.column_positions(
            table.schema.names, [change.name], context.semantics, "UNRESOLVED_COLUMN.WITH_SUGGESTION"
        )
        fields = list(table.schema)
        if change.renames_or_retypes(fields[position]):
            raise AnalysisException("A column of files can't change its name or type.", "NOT_SUPPORTED_CHANGE_COLUMN")
        fields[position] = change.applied(fields[position])
        default_of(context, fields[position])
        context.store.put_table(replace(table, schema=t.StructType(fields)))


@action
@or_delta
def refuse_operation(context: Context, path: Path, operation: str) -> None:
    raise unsupported(context.any_table(path).full_name, operation)


@action
def refresh_table(context: Context, path: Path) -> None:
    for node in context.frame(path)._plan.walk():
        if isinstance(node, Scan) and isinstance(node.source, FileSource):
            for root in node.source.roots:
                node.source.refresh_under(root)
                saving.refresh_path(context.session, root)
        elif isinstance(node, Scan) and node.source.store_table is not None:
            from pyrite.sql.readwriter import sinks

            sinks.refresh_table(context.session, node.source.store_table)


@action
def refresh_path(context: Context, path: str) -> None:
    saving.refresh_path(context.session, paths.resolve(path))


@action
def analyze(context: Context, path: Path, counts_rows: bool) -> None:
    """The figures are only shown by DESCRIBE. Queries take theirs from the files."""
    table, frame = context.any_table(path), context.frame(path)
    sources = [node.source for node in frame._plan.walk() if isinstance(node, Scan)]
    size = sum(source.with_files(source.listing).size or 0 for source in sources if isinstance(source, FileSource))
    statistics = f"{size} bytes, {frame.count()} rows" if counts_rows else f"{size} bytes"
    with context.store.transaction():
        context.store.put_table(replace(context.any_table(table.path), statistics=statistics))


@action
def analyze_all(context: Context, database: Path, counts_rows: bool) -> None:
    for table in context.store.tables(context.database(database).name):
        if table.kind != VIEW:
            analyze(context, table.path, counts_rows)

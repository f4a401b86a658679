"""The partitions of a table, and the commands that add, move and empty them."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.expressions import Expr, Literal
from pyrite.planner import constants
from pyrite.planner.analyzer.assignment import assigned
from pyrite.planner.functions.parameters import cast_to
from pyrite.sql.catalog.context import Context, Path, action, or_delta
from pyrite.sql.catalog.tables import resolve_location
from pyrite.sql.readwriter.saving import column_positions
from pyrite.storage import commit, partitioning
from pyrite.storage.catalog import data
from pyrite.storage.catalog.entries import EXTERNAL, MANAGED, TableEntry

WrittenSpec = Mapping[str, Any]
"""As the parser gives it: a text or None for each column, or `...` where no value is given."""


def static_values(context: Context, table: TableEntry, spec: WrittenSpec) -> dict[str, Expr]:
    """The values that a PARTITION clause gives, by the table's names for its columns."""
    positions = column_positions(table.partition_by, list(spec), context.semantics, "PARTITIONS_NOT_FOUND")
    values = {}
    for position, text in zip(positions, spec.values(), strict=True):
        column = table.schema[table.partition_by[position]]
        if text is not ...:
            value = cast_to(
                Literal(text, t.STRING), t.plain_strings(column.dataType), context.semantics._replace(ansi=True)
            )
            values[column.name] = assigned(context.analyzer.resolver(), value, column, False)
    return values


def _texts(context: Context, table: TableEntry, spec: WrittenSpec) -> dict[str, str | None]:
    """The values as folders spell them."""
    values = static_values(context, table, spec)
    return {name: constants.evaluate(cast_to(v, t.STRING, context.semantics)) or None for name, v in values.items()}


def matching(context: Context, table: TableEntry, spec: WrittenSpec) -> list[str]:
    """The folders of the partitions that have the values which `spec` gives."""
    return _matcher(context, table)(spec)


def _matcher(context: Context, table: TableEntry) -> Callable[[WrittenSpec], list[str]]:
    """`matching`, for many specs."""
    known = {folder: dict(data.spec_of(folder)) for folder in context.store.partitions(table)}

    @cache
    def by_values_of(names: tuple[str, ...]) -> dict[tuple[object, ...], list[str]]:
        index: dict[tuple[object, ...], list[str]] = defaultdict(list)
        for folder, values in known.items():
            index[tuple(values.get(name, ...) for name in names)].append(folder)
        return index

    def match(spec: WrittenSpec) -> list[str]:
        wanted = _texts(context, table, spec)
        return by_values_of(tuple(wanted)).get(tuple(wanted.values()), [])

    return match


def folder_of(context: Context, table: TableEntry, spec: WrittenSpec) -> str:
    texts = _texts(context, table, spec)
    if len(texts) < len(table.partition_by):
        message = f"The partition needs a value for each of {', '.join(table.partition_by)}."
        raise AnalysisException(message, "INVALID_PARTITION_OPERATION.PARTITION_SPEC_IS_INCOMPLETE")
    return partitioning.folder_of(tuple((name, texts[name]) for name in table.partition_by))


def partitioned_table(
    context: Context, path: Path, condition: str = "INVALID_PARTITION_OPERATION.PARTITION_SCHEMA_IS_EMPTY"
) -> TableEntry:
    table = context.table(path)
    if not table.partition_by:
        raise AnalysisException(f"The table {table.full_name} has no partitions.", condition)
    return table


def remove(context: Context, table: TableEntry, folders: Iterable[str], deletes: bool) -> None:
    """If it `deletes` their files, then only those that are under the table's folder."""
    known = context.store.partitions(table)
    locations = {folder: data.partition_location(table, folder, known[folder]) for folder in folders}
    context.store.remove_partitions(table, locations)
    for location in locations.values() if deletes else ():
        parent = os.path.dirname(location)
        if data.is_within(parent, table.location):
            fs = context.fs(location, table)
            commit.delete(location, fs)
            while not data.is_within(table.location, parent):
                fs.delete_if_empty(parent)
                parent = os.path.dirname(parent)


def not_found(table: TableEntry, spec: WrittenSpec) -> AnalysisException:
    return AnalysisException(f"The table {table.full_name} has no partition {dict(spec)}.", "PARTITIONS_NOT_FOUND")


def _exists(table: TableEntry, folder: str) -> AnalysisException:
    return AnalysisException(f"The table {table.full_name} has the partition {folder}.", "PARTITIONS_ALREADY_EXIST")


@action
def add_partitions(
    context: Context, path: Path, added: Sequence[tuple[WrittenSpec, str | None]], if_missing: bool
) -> None:
    table = partitioned_table(context, path)
    folders = {folder_of(context, table, spec): location for spec, location in added}
    with context.store.transaction():
        known = context.store.partitions(table)
        new = {}
        for folder, location in folders.items():
            if folder not in known:
                new[folder] = location and resolve_location(location, table.location)
            elif not if_missing:
                raise _exists(table, folder)
        context.store.put_partitions(table, new)
    context.changed(table)


@action
def drop_partitions(context: Context, path: Path, specs: Sequence[WrittenSpec], if_exists: bool) -> None:
    table = partitioned_table(context, path)
    folders, match = [], _matcher(context, table)
    for spec in specs:
        found = match(spec) if spec and ... not in spec.values() else []
        if not found and not if_exists:
            raise not_found(table, spec)
        folders += found
    remove(context, table, folders, deletes=table.kind == MANAGED)
    context.changed(table)


@action
def rename_partition(context: Context, path: Path, spec: WrittenSpec, new_spec: WrittenSpec) -> None:
    table = partitioned_table(context, path)
    old, new = folder_of(context, table, spec), folder_of(context, table, new_spec)
    source, target = os.path.join(table.location, old), os.path.join(table.location, new)
    with context.store.transaction():
        known = context.store.partitions(table)
        if old not in known:
            raise not_found(table, spec)
        if new in known:
            raise _exists(table, new)
        moves = table.kind == MANAGED and known[old] is None
        fs = context.fs(source, table)
        if moves and data.has_files(target, fs):
            raise AnalysisException(f"The folder {target} is not empty.", "LOCATION_ALREADY_EXISTS")
        context.store.put_partitions(table, {new: None if moves else known[old] or source})
        if moves and fs.exists(source):
            commit.move(source, target, fs)
        context.store.remove_partitions(table, [old])
    context.changed(table)


@action
def set_location(context: Context, path: Path, spec: WrittenSpec, location: str) -> None:
    """A table that is pointed at a folder which Pyrite did not make is no longer managed."""
    table = context.table(path) if spec else context.any_table(path)
    folder = folder_of(context, table, spec) if spec else None
    with context.store.transaction():
        known = context.store.partitions(table)
        if folder is None:
            moved = resolve_location(location, context.database([table.database]).location)
            table, old = replace(table, location=moved, kind=EXTERNAL), table
            context.store.put_table(table)
            # As in Spark, its partitions stay where they are.
            places = {name: data.partition_location(old, name, place) for name, place in known.items()}
            context.store.put_partitions(table, dict(places))
            context.changed(old)
        elif folder in known:
            context.store.put_partitions(table, {folder: resolve_location(location, table.location)})
        else:
            raise not_found(table, spec)
    context.changed(table)


@action
def repair(context: Context, path: Path, adds: bool = True, drops: bool = False) -> None:
    table = partitioned_table(context, path, "NOT_A_PARTITIONED_TABLE")
    with context.store.transaction():
        known = context.store.partitions(table)
        if drops:
            places = {folder: data.partition_location(table, folder, place) for folder, place in known.items()}
            gone = [folder for folder, place in places.items() if not context.fs(place, table).exists(place)]
            context.store.remove_partitions(table, gone)
        if adds:
            found = data.partitions_on_disk(table, context.semantics.settings)
            context.store.put_partitions(table, found | context.store.partitions(table))
    context.changed(table)


@action
@or_delta
def truncate(context: Context, path: Path, spec: WrittenSpec) -> None:
    table = context.table(path)
    if table.kind != MANAGED:
        message = f"The table {table.full_name} is external, so its files are not Pyrite's to delete."
        raise AnalysisException(message, "CANNOT_TRUNCATE_EXTERNAL_TABLE")
    folders = matching(context, table, spec)
    if spec and not folders:
        raise not_found(table, spec)
    data.refuse_foreign_data(context.store, table)
    remove(context, table, folders, deletes=True)
    context.store.put_partitions(table, dict.fromkeys(folders))
    if not spec:
        fs = context.fs(table.location, table)
        commit.delete(table.location, fs)
        fs.make_folder(table.location)
    context.changed(table)

"""Creating, choosing, changing and dropping databases."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace

from pyrite.model.errors import AnalysisException
from pyrite.planner.analyzer.tables import in_plugin_catalog, plugin_catalog
from pyrite.planner.catalog import GLOBAL_DATABASE
from pyrite.sql.catalog import tables
from pyrite.sql.catalog.context import Context, Path, action, check_name
from pyrite.storage.catalog import CURRENT_CATALOG, CURRENT_DATABASE, data
from pyrite.storage.catalog.entries import CATALOG, DatabaseEntry


@action
def create_database(
    context: Context,
    path: Path,
    if_missing: bool,
    comment: str = "",
    location: str | None = None,
    properties: Mapping[str, str] | None = None,
) -> None:
    name = context.database_name(path)
    check_name(name)
    if name == GLOBAL_DATABASE:
        raise AnalysisException(f"The name {name} is kept for global temporary views.", "RESERVED_DATABASE_NAME")
    with context.store.transaction():
        if context.store.database(name) is None:
            folder = tables.resolve_location(f"{name}.db" if location is None else location, context.store.warehouse)
            context.store.put_database(DatabaseEntry(name, folder, comment, dict(properties or {})))
        elif not if_missing:
            raise AnalysisException(f"The database `{name}` already exists.", "SCHEMA_ALREADY_EXISTS")


@action
def alter_database(
    context: Context, path: Path, properties: Mapping[str, str | None] | None = None, location: str | None = None
) -> None:
    with context.store.transaction():
        database = context.database(path)
        merged = {**database.properties, **(properties or {})}
        changed = {key: value for key, value in merged.items() if value is not None}
        comment = changed.pop("comment", database.comment)
        folder = database.location if location is None else tables.resolve_location(location, context.store.warehouse)
        context.store.put_database(replace(database, location=folder, comment=comment, properties=changed))


@action
def drop_database(context: Context, path: Path, if_exists: bool, cascades: bool) -> None:
    """Only the folders of its managed tables are deleted: its own may hold anybody's files."""
    if if_exists and context.store.database(context.database_name(path)) is None:
        return
    database = context.database(path)
    if database.name == "default":
        raise AnalysisException("The default database can't be dropped.", "UNSUPPORTED_FEATURE.DROP_DATABASE")
    dropped = context.store.tables(database.name) if cascades else []
    data.refuse_foreign_data(context.store, *dropped)
    for table in dropped:
        with context.store.transaction():
            if context.store.table(table.database, table.name) != table:
                continue  # Another program has changed it meanwhile.
            context.uncache(table)
            context.store.remove_table(table)
        tables.delete_remains(context, table)
    with context.store.transaction():
        if context.store.tables(database.name):
            message = f"The database `{database.name}` has tables. Drop it with CASCADE to drop them too."
            raise AnalysisException(message, "SCHEMA_NOT_EMPTY")
        context.store.remove_database(database.name)
    if data.is_within(os.path.dirname(database.location), context.store.warehouse):
        context.fs(database.location).delete_if_empty(database.location)


@action
def use(context: Context, path: Path) -> None:
    if [part.lower() for part in path] == [CATALOG]:
        use_catalog(context, CATALOG)
    elif outside := in_plugin_catalog((*path, ""), context.semantics):
        use_catalog(context, outside[0])
        context.session.conf._set_fact(CURRENT_DATABASE, ".".join(outside[1:-1]) or "default")
    else:
        database = context.database(path)
        use_catalog(context, CATALOG)
        context.session.conf._set_fact(CURRENT_DATABASE, database.name)


@action
def use_catalog(context: Context, name: str) -> None:
    if not plugin_catalog(name, context.semantics):
        if name.lower() != CATALOG:
            raise AnalysisException(f"There is no catalog `{name}`.", "CATALOG_NOT_FOUND")
        name = CATALOG
    if name != context.current_catalog:
        context.session.conf._set_fact(CURRENT_CATALOG, name)
        context.session.conf._set_fact(CURRENT_DATABASE, "default")

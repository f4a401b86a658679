"""ALTER TABLE on a Delta table. It changes only the definition."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, not_implemented
from pyrite.model.expressions import TRUE, Expr
from pyrite.planner import queries as q
from pyrite.planner import syntax as s
from pyrite.planner.parser import parse_expression
from pyrite.sql.catalog.context import Context
from pyrite.sql.catalog.tables import default_of, spelt
from pyrite.sql.delta import files
from pyrite.storage.catalog.entries import DEFAULT_KEY
from pyrite.storage.catalog.schemas import ColumnChange
from pyrite.storage.files import check_names
from pyrite.storage.stores.delta import Delta
from pyrite.storage.stores.delta.metadata import CONSTRAINT, Metadata
from pyrite.storage.stores.delta.transaction import Transaction


def _alter(
    context: Context, table: Delta, operation: str, change: Callable[[Metadata], Metadata], holds: Expr | None = None
) -> None:
    """`holds` is what the rows that are there must satisfy."""

    def run(transaction: Transaction) -> None:
        transaction.define(change(transaction.metadata))
        check_names(transaction.metadata.schema.names, table.options)
        if holds is not None:
            transaction.reads_rows = True
            breaking = q.Where(s.call("not", s.call("<=>", holds, TRUE)), files.scan(context, transaction))
            if count := context.session._frame(breaking).count():
                message = f"{count} rows of {table.describe()} break the new constraint."
                raise AnalysisException(message, "DELTA_NEW_CHECK_CONSTRAINT_VIOLATION")
        transaction.commit(operation, {})

    files.transact(context, table, run)


def alter_table(context: Context, table: Delta, properties: Mapping[str, str | None]) -> None:
    def change(old: Metadata) -> Metadata:
        rest = dict(properties)
        return replace(old, comment=rest.pop("comment", old.comment)).with_properties(rest)

    _alter(context, table, "SET TBLPROPERTIES" if any(properties.values()) else "UNSET TBLPROPERTIES", change)


def add_columns(context: Context, table: Delta, columns: Sequence[t.StructField]) -> None:
    if any(DEFAULT_KEY in column.metadata or not column.nullable for column in columns):
        message = "A new column is NULL in the rows that are there, so it can have no DEFAULT or NOT NULL yet."
        raise AnalysisException(message, "DELTA_OPERATION_NOT_ALLOWED")
    _alter(context, table, "ADD COLUMNS", lambda old: replace(old, schema=t.StructType([*old.schema, *columns])))


def _with_column(
    context: Context, old: Metadata, name: str, change: Callable[[t.StructField], t.StructField]
) -> Metadata:
    (name,) = spelt(context, old.schema.names, [name])
    new = change(old.schema[name])
    schema = t.StructType([new if column.name == name else column for column in old.schema])
    return replace(old, schema=schema, partition_by=[new.name if each == name else each for each in old.partition_by])


def alter_column(context: Context, table: Delta, change: ColumnChange) -> None:
    def changed(old: t.StructField) -> t.StructField:
        if change.renames_or_retypes(old):
            raise not_implemented("changing the type of a Delta table's column, or its name with CHANGE COLUMN")
        default_of(context, new := change.applied(old))
        return new

    holds = s.call("isnotnull", s.Name((change.name,))) if change.nullable is False else None
    _alter(context, table, "CHANGE COLUMN", lambda old: _with_column(context, old, change.name, changed), holds)


def _check_unused(old: Metadata, name: str, operation: str) -> None:
    if old.mapping == "none":
        message = f"{operation} COLUMN needs the table property delta.columnMapping.mode = name."
        raise AnalysisException(message, f"DELTA_UNSUPPORTED_{operation}_COLUMN")
    for constraint, text in old.conditions().items():
        if any(use.path[0].lower() == name.lower() for use in parse_expression(text).find(s.Name)):
            raise AnalysisException(
                f"The constraint {constraint} uses `{name}`.", "DELTA_CONSTRAINT_DEPENDENT_COLUMN_CHANGE"
            )


def rename_column(context: Context, table: Delta, name: str, new_name: str) -> None:
    def change(old: Metadata) -> Metadata:
        _check_unused(old, name, "RENAME")
        return _with_column(context, old, name, lambda f: t.StructField(new_name, f.dataType, f.nullable, f.metadata))

    _alter(context, table, "RENAME COLUMN", change)


def drop_columns(context: Context, table: Delta, names: Sequence[str], if_exists: bool) -> None:
    def change(old: Metadata) -> Metadata:
        known = set(map(str.lower, old.schema.names))
        dropped = spelt(context, old.schema.names, [name for name in names if name.lower() in known or not if_exists])
        for name in dropped:
            _check_unused(old, name, "DROP")
            if name in old.partition_by:
                raise AnalysisException(f"`{name}` is a partition column.", "DELTA_UNSUPPORTED_DROP_PARTITION_COLUMN")
        return replace(old, schema=t.StructType([column for column in old.schema if column.name not in dropped]))

    _alter(context, table, "DROP COLUMNS", change)


def add_constraint(context: Context, table: Delta, name: str, text: str) -> None:
    def change(old: Metadata) -> Metadata:
        if (key := CONSTRAINT + name.lower()) in old.properties:
            raise AnalysisException(f"There is a constraint {name} already.", "DELTA_CONSTRAINT_ALREADY_EXISTS")
        return replace(old, properties=old.properties | {key: text})

    _alter(context, table, "ADD CONSTRAINT", change, parse_expression(text))


def drop_constraint(context: Context, table: Delta, name: str, if_exists: bool) -> None:
    def change(old: Metadata) -> Metadata:
        if (key := CONSTRAINT + name.lower()) not in old.properties and not if_exists:
            raise AnalysisException(f"There is no constraint {name}.", "DELTA_CONSTRAINT_DOES_NOT_EXIST")
        return replace(old, properties={other: text for other, text in old.properties.items() if other != key})

    _alter(context, table, "DROP CONSTRAINT", change)

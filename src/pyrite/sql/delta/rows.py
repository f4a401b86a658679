"""Making rows fit a Delta table: its columns, its types and its constraints."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.expressions import Alias, Expr
from pyrite.model.settings import Setting, boolean
from pyrite.native.sql import fail, quote
from pyrite.planner import queries as q
from pyrite.planner import syntax as s
from pyrite.planner.analyzer.assignment import assigned
from pyrite.planner.analyzer.calls import bind
from pyrite.planner.coercion import as_decimal
from pyrite.planner.functions.parameters import ANY
from pyrite.planner.functions.registry import Function, Kind, same_as
from pyrite.planner.parser import parse_expression
from pyrite.planner.plans import Plan, Project
from pyrite.sql.catalog.context import Context
from pyrite.sql.catalog.tables import default_of
from pyrite.storage.catalog import schemas
from pyrite.storage.catalog.entries import GENERATED_KEY
from pyrite.storage.files import check_names
from pyrite.storage.formats.conform import Fields
from pyrite.storage.stores.delta.metadata import Metadata
from pyrite.storage.stores.delta.transaction import Transaction

AUTO_MERGE = Setting("spark.databricks.delta.schema.autoMerge.enabled", "false", boolean)

Choice = Callable[[str, t.DataType, t.DataType], t.DataType]
"""From a column's name, and the table's and the data's type of a part of it that has no parts: the type to use."""

Condition = tuple[Expr, str, str]
"""What each row must satisfy, as it was written; and the error's condition and message for one that does not."""


def storable(schema: t.StructType) -> t.StructType:
    """The columns that a table gets from data. As in Delta, those that are a bare NULL are left out."""
    return t.StructType([column for column in schema if column.dataType != t.VOID]).toNullable()


def _joined(context: Context, name: str, table: t.DataType, data: t.DataType, choose: Choice) -> t.DataType:
    """The table's type, with the fields that only the data has added."""

    def part(old: t.DataType, new: t.DataType) -> t.DataType:
        return _joined(context, name, old, new, choose)

    match table, data:
        case t.ArrayType(), t.ArrayType():
            return t.ArrayType(part(table.elementType, data.elementType), table.containsNull)
        case t.MapType(), t.MapType():
            key, value = part(table.keyType, data.keyType), part(table.valueType, data.valueType)
            return t.MapType(key, value, table.valueContainsNull)
        case t.StructType(), t.StructType():
            fold = context.semantics.fold
            unseen, fields = {fold(field.name): field for field in data}, []
            for old in table:
                new = unseen.pop(fold(old.name), None)
                kind = _joined(context, old.name, old.dataType, new.dataType, choose) if new else old.dataType
                fields.append(schemas.retyped(old, kind))
            return t.StructType([*fields, *storable(t.StructType(list(unseen.values())))])
    return choose(name, table, data)


def _without_loss(name: str, table: t.DataType, data: t.DataType) -> t.DataType:
    if data in (t.VOID, t.plain_strings(table)) or (data, table) == (t.FLOAT, t.DOUBLE):
        return table
    if isinstance(table, t.IntegralType) and isinstance(data, t.IntegralType) and data.bits <= table.bits:
        return table
    if isinstance(table, t.DecimalType) and isinstance(data, t.DecimalType | t.IntegralType):
        digits = as_decimal(data)
        if table.precision - digits.precision >= table.scale - digits.scale >= 0:
            return table
    message = (
        f"`{name}` is {t.sql_name(table)} in the table, but {t.sql_name(data)} in the data. "
        "Cast it, or replace the table with the option overwriteSchema."
    )
    raise AnalysisException(message, "DELTA_FAILED_TO_MERGE_FIELDS")


def enforce(context: Context, transaction: Transaction, data: t.StructType, casts: bool, evolves: bool) -> None:
    """Check the data's columns against the table's. If it `evolves`, the table gains those that it lacks."""
    check_names(data.names, transaction.table.options)
    old = transaction.metadata
    schema = _joined(context, "", old.schema, data, (lambda name, table, data: table) if casts else _without_loss)
    assert isinstance(schema, t.StructType)
    if schema == old.schema:
        return
    if not evolves:
        message = (
            "A schema mismatch detected when writing to the Delta table: the data has columns or fields that the "
            f"table lacks. The table is {old.schema.simpleString()}, and the data {data.simpleString()}. "
            "Set the option mergeSchema to add them, or overwriteSchema to replace the table's."
        )
        raise AnalysisException(message, "DELTA_METADATA_MISMATCH")
    transaction.define(replace(old, schema=schema))


def stored_value(context: Context, value: Expr, column: t.StructField) -> Expr:
    """`value` as the column's type. Fields are matched by name, and those that it lacks are NULL."""
    resolver, kind = context.analyzer.resolver(), value.type
    if kind.simpleString() == column.dataType.simpleString():
        return value
    shape = _joined(context, column.name, column.dataType, kind, lambda name, table, data: data).toNullable()
    shape = t.plain_strings(shape)
    if shape.simpleString() != kind.simpleString():
        have, wanted = t.StructType([t.StructField("value", kind)]), t.StructField("value", shape)
        function = Function(
            "$reshape",
            Kind.SCALAR,
            takes=(ANY,),
            returns=shape,
            duckdb=lambda call, sql: Fields(have, context.semantics.fold).conformed(lambda _: sql, wanted),
        )
        value = bind(resolver, function, function.name, [value])
    return assigned(resolver, value, schemas.retyped(column, column.dataType.toNullable()), True)


def generated(context: Context, metadata: Metadata, row: Mapping[str, Expr], given: Mapping[str, Expr]) -> list[Expr]:
    """A value for each column: that which is `given`, or else is generated from the others, or else that of `row`."""
    values = {**row, **given}
    names = {context.semantics.fold(name): value for name, value in values.items()}

    def supply(expr: Expr) -> Expr | None:
        return names.get(context.semantics.fold(expr.path[0])) if isinstance(expr, s.Name) else None

    for column in metadata.schema:
        if GENERATED_KEY in column.metadata and column.name not in given:
            formula = parse_expression(column.metadata[GENERATED_KEY]).rewrite(supply)
            values[column.name] = stored_value(context, context.analyzer.resolver().resolve(formula), column)
    return [values[column.name] for column in metadata.schema]


def defaults(context: Context, metadata: Metadata) -> dict[str, Expr]:
    return {column.name: default_of(context, column) for column in metadata.schema}


def by_name(context: Context, metadata: Metadata, plan: Plan) -> Plan:
    """The plan's rows, with the table's columns."""
    fold = context.semantics.fold
    found = {fold(column.name): column for column in plan.output}
    present = [column for column in metadata.schema if fold(column.name) in found]
    given = {column.name: stored_value(context, found[fold(column.name)], column) for column in present}
    values = generated(context, metadata, defaults(context, metadata), given)
    return Project(tuple(map(Alias.new, values, metadata.schema.names)), plan, opaque=True)


def conditions_of(metadata: Metadata) -> list[Condition]:
    def not_null(struct: t.StructType, above: tuple[str, ...]) -> list[Condition]:
        found: list[Condition] = []
        for column in struct:
            path = (*above, column.name)
            if not column.nullable:
                test = s.call("isnotnull", s.Name(path))
                test = s.call("or", s.call("isnull", s.Name(above)), test) if above else test
                found.append((test, "DELTA_NOT_NULL_CONSTRAINT_VIOLATED", f"`{'.'.join(path)}` must not be NULL."))
            if not getattr(column.dataType, "containsNull", getattr(column.dataType, "valueContainsNull", True)):
                items = s.call("map_values", s.Name(path)) if isinstance(column.dataType, t.MapType) else s.Name(path)
                test = s.call("<=>", s.call("size", s.call("array_compact", items)), s.call("size", items))
                found.append((test, "DELTA_NOT_NULL_CONSTRAINT_VIOLATED", f"`{'.'.join(path)}` must hold no NULL."))
            found += not_null(column.dataType, path) if isinstance(column.dataType, t.StructType) else []
        return found

    checks = [
        (parse_expression(text), "DELTA_VIOLATE_CONSTRAINT_WITH_VALUES", f"A row breaks the constraint {name}: {text}")
        for name, text in metadata.conditions().items()
    ]
    return [*not_null(metadata.schema, ()), *checks]


def checked(context: Context, plan: Plan, conditions: list[Condition]) -> Plan:
    """The same rows, or an error. The tests are a part of the first column, so that no rule moves them."""
    if not conditions:
        return plan
    first, *rest = plan.output
    failures = [fail(condition, quote(message)) for _, condition, message in conditions]

    def lower(call: object, value: str, *tests: str) -> str:
        cases = " ".join(
            f"WHEN ({test}) IS NOT TRUE THEN {failure}" for test, failure in zip(tests, failures, strict=True)
        )
        return f"CASE {cases} ELSE {value} END"

    function = Function("$checked", Kind.SCALAR, (ANY, *[t.BOOLEAN] * len(conditions)), same_as(0), lower)
    value = s.As(s.call(function, first, *[test for test, _, _ in conditions]), (first.name,))
    return context.analyzer.analyze(q.Select((value, *rest), plan))

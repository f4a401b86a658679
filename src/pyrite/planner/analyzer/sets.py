"""Set operations, inline tables and common table expressions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.expressions import Alias, Attribute, OuterReference, unaliased
from pyrite.model.semantics import Semantics
from pyrite.model.settings import Setting, positive_int
from pyrite.model.tree import new_id
from pyrite.native.types import contains
from pyrite.planner import coercion
from pyrite.planner import queries as q
from pyrite.planner.analyzer.extraction import refuse_special
from pyrite.planner.functions.parameters import cast_to
from pyrite.planner.plans import (
    Distinct,
    InlineTable,
    Plan,
    PreviousLevel,
    Project,
    Recursion,
    SetOperation,
    Shared,
    Union,
)

if TYPE_CHECKING:
    from pyrite.planner.analyzer.analyzer import Analyzer

RECURSION_LIMIT = Setting("spark.sql.cteRecursionLevelLimit", "100", positive_int)


def combine(operator: str, keeps_duplicates: bool, left: Plan, right: Plan, semantics: Semantics) -> Plan:
    if len(left.output) != len(right.output):
        message = f"The inputs of {operator} have {len(left.output)} and {len(right.output)} columns."
        raise AnalysisException(message, "NUM_COLUMNS_MISMATCH")
    kinds = [_column_type(operator, a, b, semantics) for a, b in zip(left.output, right.output, strict=True)]
    left, right = with_types(left, kinds, semantics), with_types(right, kinds, semantics)
    columns, seen = [], set()
    for a, b in zip(left.output, right.output, strict=True):
        nullable = {"UNION": a.nullable or b.nullable, "INTERSECT": a.nullable and b.nullable}.get(operator, a.nullable)
        columns.append(a.replace(nullable=nullable, id=new_id() if a.id in seen else a.id))
        seen.add(a.id)
    if operator == "UNION":
        union = Union((left, right), columns)
        return union if keeps_duplicates else distinct(union, union.output)
    _refuse_maps(columns)
    return SetOperation(operator + " ALL" * keeps_duplicates, left, right, columns)


def distinct(plan: Plan, keys: Sequence[Attribute], opaque: bool = True) -> Plan:
    _refuse_maps(keys)
    return Distinct(tuple(keys), plan, opaque)


def _refuse_maps(columns: Sequence[Attribute]) -> None:
    for column in columns:
        if contains(column.type, t.MapType):
            message = f"The column `{column.name}` holds a map, so rows can't be compared by it."
            raise AnalysisException(message, "UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE")


def _column_type(operator: str, a: Attribute, b: Attribute, semantics: Semantics) -> t.DataType:
    kind = coercion.wider_type(a.type, b.type, semantics.ansi)
    if kind is None and coercion.same_shape(a.type, b.type):
        return a.type.toNullable()
    if kind is None:
        message = f"In {operator}, `{a.name}` is {t.sql_name(a.type)} but `{b.name}` is {t.sql_name(b.type)}."
        raise AnalysisException(message, "INCOMPATIBLE_COLUMN_TYPE")
    return kind


def with_types(plan: Plan, kinds: Sequence[t.DataType], semantics: Semantics) -> Plan:
    if all(column.type == kind for column, kind in zip(plan.output, kinds, strict=True)):
        return plan
    items = [
        column if column.type == kind else Alias.new(cast_to(column, kind, semantics), column.name)
        for column, kind in zip(plan.output, kinds, strict=True)
    ]
    return Project(tuple(items), plan)


def analyze_values(analyzer: Analyzer, values: q.Values) -> Plan:
    resolver = analyzer.resolver()
    rows = [resolver.resolve_all(row) for row in values.rows]
    if any(len(row) != len(rows[0]) for row in rows):
        raise AnalysisException("The rows of VALUES differ in length.", "INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH")
    columns = []
    for position, cells in enumerate(zip(*rows, strict=True)):
        kind = coercion.common_type([cell.type for cell in cells], analyzer.semantics.ansi, promote_strings=False)
        if kind is None:
            message = f"The values of column {position + 1} of VALUES have no type in common."
            raise AnalysisException(message, "INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE")
        for row in rows:
            refuse_special(row[position], "VALUES", "INVALID_INLINE_TABLE.CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE")
            if not row[position].is_deterministic:
                message = "VALUES can hold only constants."
                raise AnalysisException(message, "INVALID_INLINE_TABLE.CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE")
            row[position] = cast_to(unaliased(row[position]), kind, analyzer.semantics)
        name = cells[0].name if isinstance(cells[0], Alias) else f"col{position + 1}"
        columns.append(Attribute.new(t.StructField(name, kind, any(cell.nullable for cell in cells))))
    return InlineTable(tuple(map(tuple, rows)), columns)


def aliased(plan: Plan, qualifier: tuple[str, ...], names: Sequence[str] = ()) -> Plan:
    """`plan` as a table: its columns are qualified anew, and perhaps renamed."""
    if names and len(names) != len(plan.output):
        message = f"{len(names)} names were given for {len(plan.output)} columns."
        raise AnalysisException(message, "ASSIGNMENT_ARITY_MISMATCH")
    if names:
        items = [Alias(c, name, new_id(), qualifier, c.metadata) for c, name in zip(plan.output, names, strict=True)]
        return Project(tuple(items), plan, opaque=True)
    columns = [Attribute(c.id, c.name, c.type, c.nullable, qualifier, c.metadata, c.copy_of) for c in plan.output]
    metadata = [column.replace(qualifier=qualifier) for column in plan.hidden if column.name == "_metadata"]
    return Project(tuple(columns), plan, metadata, opaque=True)


def analyze_with(analyzer: Analyzer, query: q.With) -> Plan:
    for definition in query.definitions:
        plan = _recursive(analyzer, definition) if query.recursive else None
        plan = aliased(plan or analyzer.plan(definition.query), (), definition.columns)
        is_dependent = (analyzer.correlation or analyzer.in_recursion) and any(map(_depends_on_context, plan.walk()))
        analyzer = analyzer.defining(definition.name, plan if is_dependent else Shared(new_id(), plan))
    return analyzer.plan(query.body)


def _depends_on_context(plan: Plan) -> bool:
    return isinstance(plan, PreviousLevel) or any(expr.find(OuterReference) for expr in plan.expressions)


def _recursive(analyzer: Analyzer, definition: q.Definition) -> Plan | None:
    """None if the definition does not refer to itself."""
    body = definition.query
    if not isinstance(body, q.Combined) or body.operator != "UNION":
        return None
    anchor = aliased(analyzer.plan(body.left), (), definition.columns)
    previous = PreviousLevel(new_id(), [Attribute.new(column.field).replace(nullable=True) for column in anchor.output])
    inner = analyzer.defining(definition.name, previous)
    inner.in_recursion = True
    step = inner.plan(body.right)
    if not any(node is previous for node in step.walk()):
        return None
    if not body.keeps_duplicates:
        raise AnalysisException("A recursive query needs UNION ALL.", "UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE")
    combine("UNION", True, anchor, step, analyzer.semantics)
    kinds = [
        a.type if a.type == b.type else a.type.toNullable() for a, b in zip(anchor.output, step.output, strict=True)
    ]
    anchor, step = (with_types(part, kinds, analyzer.semantics) for part in (anchor, step))
    limit = definition.max_levels or RECURSION_LIMIT.get(analyzer.semantics.settings)
    columns = [
        Attribute.new(a.field).replace(nullable=a.nullable or b.nullable)
        for a, b in zip(anchor.output, step.output, strict=True)
    ]
    return Recursion(previous.id, anchor, step, limit, columns)

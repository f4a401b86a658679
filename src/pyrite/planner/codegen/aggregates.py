"""Aggregates and DISTINCT."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from pyrite.model import types as t
from pyrite.model.expressions import Expr, SortOrder
from pyrite.native.ordering import sort_key
from pyrite.native.sql import each, is_repeatable, let, unless_null
from pyrite.native.types import contains, field_of, stored, struct_of
from pyrite.planner import plans as p
from pyrite.planner.calls import Apply, as_literal
from pyrite.planner.codegen.expressions import as_declared
from pyrite.planner.codegen.relation import ASCENDING, Need, Order, Relation, is_column
from pyrite.planner.functions.registry import IN_ORDER, Part, fill

if TYPE_CHECKING:
    from pyrite.planner.codegen.generator import Generator

_SKIPPING_NULLS = ("count", "sum", "avg", "min", "max", "var_samp", "var_pop", "skewness", "kurtosis_pop")


def parts_of(call: Apply, merging: bool = False) -> Sequence[Part]:
    parts = call.function.parts
    return [part for part in (parts(call) if callable(parts) else parts) if merging or not part.for_merging]


def _with_sorted_maps(sql: str, kind: t.DataType) -> str:
    """Maps with the same entries are one group, whatever the order of the entries."""
    if not contains(kind, t.MapType):
        return sql

    def normal(value: str) -> str:
        match stored(kind):
            case t.ArrayType(elementType=element):
                return each(value, lambda item: _with_sorted_maps(item, element))
            case t.StructType(fields=fields):
                parts = [_with_sorted_maps(field_of(value, n), field.dataType) for n, field in enumerate(fields)]
                return unless_null([value], struct_of(parts))
            case t.MapType(valueType=item):
                entries = each(
                    f"map_entries({value})", lambda e: f"row({e}.key, {_with_sorted_maps(f'{e}.value', item)})"
                )
                return f"map_from_entries(list_sort({entries}))"
        raise AssertionError(kind)

    return let(normal, sql)


def _as_key(sql: str, key: Expr) -> str:
    return sort_key(sql, key.type) if isinstance(key, SortOrder) else _with_sorted_maps(sql, key.type)


class Operands:
    """The SQL of the expressions that an operator reads, each cheap enough to repeat."""

    def __init__(self, generator: Generator, relation: Relation, exprs: Sequence[Expr], keys: Sequence[Expr] = ()):
        """`keys` must be plain columns: DuckDB takes a constant key for a position."""
        # DuckDB sorts once for several windows only if they name the very same columns.
        own_keys, own_exprs = ({expr.key: expr for expr in some} for some in (keys, exprs))
        relation, sqls = generator.lower(relation, [*own_keys.values(), *own_exprs.values()])
        key_sqls = [_as_key(sql, key) for sql, key in zip(sqls, own_keys.values(), strict=False)]
        expr_sqls = dict(zip(own_exprs, sqls[len(own_keys) :], strict=True))
        ids = relation.share([*key_sqls, *expr_sqls.values()])
        # DuckDB would take an aggregate of nothing but an outer query's columns for that query's.
        is_cheap = all(map(is_column, key_sqls)) and all(map(is_repeatable, expr_sqls.values()))
        if generator.is_correlated or not is_cheap:
            relation = relation.nested()
        self.relation = relation = relation.with_plain(relation.hidden_ids)
        self._keys = dict(zip(own_keys, ids, strict=False))
        self._exprs = dict(zip(own_exprs, ids[len(own_keys) :], strict=True))
        self._literals = {key: expr_sqls[key] for key, expr in own_exprs.items() if as_literal(expr)}

    def key(self, expr: Expr) -> str:
        return self.relation.columns[self._keys[expr.key]]

    def __getitem__(self, expr: Expr) -> str:
        return self._literals.get(expr.key) or self.relation.columns[self._exprs[expr.key]]

    def move_to(self, relation: Relation) -> Relation:
        """Read from another relation, which has the same columns."""
        relation.order, relation.partition = self.relation.order, self.relation.partition
        self.relation = relation
        return relation

    def part(self, part: Part, call: Apply, over: str | None = None) -> str:
        return part_sql(part, call, self.__getitem__, self.relation.sort_keys(), over)


def part_sql(part: Part, call: Apply, sql_of: Callable[[Expr], str], row_order: list[str], over: str | None) -> str:
    """One DuckDB aggregate. The keys of WITHIN GROUP follow the call's own arguments."""
    args = [sql_of(arg) for arg in (*call.args, *call.within_group)]
    if not part.function:
        whole = fill(part.arguments, call, *args)
        keys = (", " if " ORDER BY " in whole else " ORDER BY ") + ", ".join(row_order)
        return whole.replace(IN_ORDER, keys) if part.in_input_order and row_order else whole
    is_distinct = call.distinct if part.distinct is None else part.distinct
    function, arguments = part.function, fill(part.arguments, call, *args)
    filters = [sql_of(call.filter)] if call.filter else []
    filters += [f"({fill(part.where, call, *args)})"] if part.where else []
    # DuckDB's work for each FILTER grows with the number of aggregates, so it is left out where NULL does the same.
    if function == "first" and over is None and filters == [f"({arguments} IS NOT NULL)"]:
        function, filters = "any_value", []
    elif filters and function in _SKIPPING_NULLS and (arguments == "*" or arguments in args):
        arguments, filters = f"CASE WHEN {' AND '.join(filters)} THEN {1 if arguments == '*' else arguments} END", []
    text = "DISTINCT " * is_distinct + arguments
    order = [fill(part.order_by, call, *args)] if part.order_by else []
    if part.in_input_order and not is_distinct and over is None:
        order += row_order
    ordered = f" ORDER BY {', '.join(order)}" if order else ""
    sql = f"{function}({text}{ordered}{' IGNORE NULLS' * part.ignore_nulls})"
    if filters and over is not None and part.function in ("first", "last"):
        # With OVER, DuckDB has no FILTER for these two.
        chosen = f"CASE WHEN {' AND '.join(filters)} THEN [{text}] END"
        return f"({part.function}({chosen}{ordered} IGNORE NULLS) OVER ({over}))[1]"
    if filters:
        sql += f" FILTER (WHERE {' AND '.join(filters)})"
    return sql if over is None else f"{sql} OVER ({over})"


def finished(relation: Relation, calls: dict[int, tuple[Apply, list[int]]]) -> Relation:
    """Compute each call's result from the columns of its parts."""
    for id_, (call, part_ids) in calls.items():
        states = [relation.columns.pop(part_id) for part_id in part_ids]
        finish = call.function.duckdb or "{0}"
        sql = let(lambda *values: fill(finish, call, *values), *states)  # noqa: B023
        relation.columns[id_] = as_declared(sql, call.type)
    return relation


def _is_by_appearance(plan: p.Aggregate, order: Order) -> bool:
    """For a few rows, Spark gives groups in the order in which they first appear."""
    return bool(order and plan.is_small and plan.keys)


def order_for_aggregate(plan: p.Aggregate, order: Order) -> Order:
    """What it needs of its input, if `order` is needed of it."""
    calls = [alias.child for alias in plan.aggregates if isinstance(alias.child, Apply)]
    is_sensitive = any(part.in_input_order for call in calls for part in parts_of(call))
    return Order.KEYS if is_sensitive or _is_by_appearance(plan, order) else Order.NONE


def aggregate(generator: Generator, plan: p.Aggregate, need: Need) -> Relation:
    calls = {alias.id: alias.child for alias in plan.aggregates if isinstance(alias.child, Apply)}
    by_appearance = _is_by_appearance(plan, need.order)
    child = generator.relation(plan.child, Need(order_for_aggregate(plan, need.order)))
    if by_appearance and child.order and "create_sort_key(" in child.source:
        child = generator.numbered(child)  # A sort key made of another is twice as long.
    inputs = Operands(generator, child, [arg for call in calls.values() for arg in call.children], plan.keys)
    relation, keys = inputs.relation, list(map(inputs.key, plan.keys))
    columns = {key.id: _unsigned_zero(sql, key.type) for key, sql in zip(plan.keys, keys, strict=True)}
    result = Relation(relation.source, columns)
    result.conditions = relation.conditions
    states = {
        id_: (call, [result.hide(inputs.part(part, call)) for part in parts_of(call)]) for id_, call in calls.items()
    }
    if plan.set_id:
        columns[plan.set_id[0].id] = f"CAST(GROUPING({', '.join(keys)}) AS BIGINT)" if plan.keys else "0::BIGINT"
    if by_appearance and relation.order:
        order = ", ".join(f"{relation.columns[id_]}, '{direction}'" for id_, direction in relation.order)
        result.order = [(result.hide(f"min(create_sort_key({order}))"), ASCENDING)]
        result.order += [(column.id, ASCENDING) for column in plan.set_id or ()]
    if not plan.keys:
        result.hide("count(*)")
    return finished(result.nested(_group_by(plan, keys)), states)


def _unsigned_zero(sql: str, kind: t.DataType) -> str:
    """The two zeros of floats are one group. Its key is the positive one, whichever came first."""
    return f"({sql} + 0)" if isinstance(kind, t.FloatType | t.DoubleType) else sql


def _group_by(plan: p.Aggregate, keys: list[str]) -> str:
    if plan.sets is None:
        return f"GROUP BY {', '.join(keys)}" if keys else ""
    sets = ", ".join(f"({', '.join(keys[n] for n in chosen)})" for chosen in plan.sets)
    # With no rows, Spark has no group even for the empty set.
    having = "count(*) > 0"
    if len({n for chosen in plan.sets for n in chosen}) < len(keys):
        # DuckDB wants each key in some set: add the set of all, and drop its groups again.
        sets += f", ({', '.join(keys)})"
        having += f" AND GROUPING({', '.join(keys)}) <> 0"
    return f"GROUP BY GROUPING SETS ({sets}) HAVING {having}"


def distinct(generator: Generator, plan: p.Distinct, need: Need) -> Relation:
    keys = [key.id for key in plan.keys]
    is_whole_row = plan.child.ids <= set(keys)
    keeps_order = bool(need.order and plan.is_small)
    if is_whole_row and not keeps_order:
        relation = generator.relation(plan.child, Need())
        relation.keep(keys)
        relation = relation.nested(distinct=True)
    else:
        relation = generator.relation(plan.child, Need(Order.KEYS))
        relation = relation.with_plain([*keys, *relation.hidden_ids])
        relation = relation.nested(f"QUALIFY {relation.row_number([relation.columns[key] for key in keys])} = 1")
        relation.order = relation.order if keeps_order else []
    relation.columns |= {key.id: _unsigned_zero(relation.columns[key.id], key.type) for key in plan.keys}
    return relation

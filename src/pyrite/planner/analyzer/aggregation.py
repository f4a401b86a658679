"""Splits expressions into what an `Aggregate` computes and what is computed from its output."""

from __future__ import annotations

from collections.abc import Sequence

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.expressions import Alias, Attribute, Expr, Literal, Named, unaliased
from pyrite.native.types import contains
from pyrite.planner.analyzer.calls import retyped
from pyrite.planner.analyzer.expressions import Resolver
from pyrite.planner.analyzer.extraction import aggregates_in, extract, is_aggregate, refuse_special
from pyrite.planner.analyzer.naming import shown
from pyrite.planner.analyzer.scope import expose_hidden
from pyrite.planner.analyzer.time_windows import merge_sessions
from pyrite.planner.calls import Apply, WindowCall
from pyrite.planner.functions import ANY, Kind, define, repeated
from pyrite.planner.plans import Aggregate, Plan

GROUPING = define("grouping", Kind.AGGREGATE, takes=[ANY], returns=t.BYTE, nullable=False)
GROUPING_ID = define("grouping_id", Kind.AGGREGATE, takes=[repeated(ANY)], returns=t.LONG, nullable=False)
define("$bit", takes=[t.LONG, t.INT], returns=t.BYTE, duckdb="(({0} >> {1}) & 1)")


class Aggregation:
    """An `Aggregate` that gains an aggregate for each new one that `rewrite` meets."""

    def __init__(self, node: Aggregate, resolver: Resolver) -> None:
        self._node = node
        self._resolver = resolver
        self._keys = {key.key: column for key, column in zip(node.keys, node.output, strict=False)}
        self._aggregates = {aggregate.key: aggregate for aggregate in node.aggregates}

    @classmethod
    def grouped_by(
        cls, keys: Sequence[Expr], sets: Sequence[Sequence[int]] | None, child: Plan, resolver: Resolver
    ) -> Aggregation:
        distinct: dict[object, Named] = {}
        for key in map(unaliased, keys):
            refuse_special(key, "GROUP BY", "GROUP_BY_AGGREGATE")
            if contains(key.type, t.VariantType):
                raise AnalysisException("Rows can't be grouped by a VARIANT.", "GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE")
            distinct.setdefault(key.key, key if isinstance(key, Attribute) else Alias.new(key, shown(key)))
        node = Aggregate(tuple(distinct.values()), (), child)
        if sets is not None:
            places = list(distinct)
            merged = [tuple(dict.fromkeys(places.index(keys[n].key) for n in chosen)) for chosen in sets]
            node = node.replace(sets=merged, set_id=[Attribute.new(t.StructField("grouping_id", t.LONG, False))])
        return cls(node, resolver)

    def rewrite(self, expr: Expr, known: frozenset[int] = frozenset()) -> Expr:
        """`expr` over the aggregate's output. The columns in `known` are left as they are."""

        def visit(part: Expr) -> Expr | None:
            if isinstance(part, Alias):
                return None
            if isinstance(part, WindowCall):
                call = with_children_rewritten(part.call)
                return part.map_children(lambda child: call if child is part.call else child.rewrite(visit))
            if is_aggregate(part):
                assert isinstance(part, Apply)
                return self._aggregate(part)
            if isinstance(part, Attribute) and part.id in known:
                return part
            if (key := self._keys.get(part.key)) and (self._node.sets is not None or not part.is_constant):
                return part.replace(nullable=key.nullable) if isinstance(part, Attribute) else key
            if isinstance(part, Attribute):
                raise self._not_grouped(part)
            return None if self._node.sets is None else with_children_rewritten(part)

        def with_children_rewritten(part: Expr) -> Expr:
            rewritten = part.map_children(lambda child: child.rewrite(visit))
            # A key is NULL in the sets that lack it.
            return rewritten if self._node.sets is None else retyped(self._resolver, part, rewritten)

        return expr.rewrite(visit)

    def plan(self) -> Aggregate:
        node = self._node
        exprs = [*merge_sessions(node.keys, self._resolver), *self._aggregates.values()]
        child = expose_hidden(node.child, frozenset().union(*[expr.references for expr in exprs]))
        exprs, child = extract(exprs, child)
        count = len(node.keys)
        return node.replace(keys=tuple(exprs[:count]), aggregates=tuple(exprs[count:]), child=child)

    def _aggregate(self, call: Apply) -> Expr:
        if call.function in (GROUPING, GROUPING_ID):
            return self._grouping(call)
        for child in call.children:
            if any(aggregates_in(child)):
                condition = "INVALID_AGGREGATE_FILTER.CONTAINS_AGGREGATE" if child is call.filter else None
                message = "An aggregate function can't be inside another. Compute the inner one in a subquery."
                raise AnalysisException(message, condition or "NESTED_AGGREGATE_FUNCTION")
            if child is call.filter and any(isinstance(part, WindowCall) for part in child.walk()):
                message = "A window function can't be used in FILTER."
                raise AnalysisException(message, "INVALID_AGGREGATE_FILTER.CONTAINS_WINDOW_FUNCTION")
            refuse_special(child, "an aggregate function")
        return self._aggregates.setdefault(call.key, Alias.new(call, shown(call))).attribute

    def _grouping(self, call: Apply) -> Expr:
        if not self._node.set_id:
            message = f"`{call.name}` needs GROUPING SETS, CUBE or ROLLUP."
            raise AnalysisException(message, "UNSUPPORTED_GROUPING_EXPRESSION")
        keys, given = list(self._keys), [arg.key for arg in call.args]
        if call.function is GROUPING_ID:
            if given and given != keys:
                message = "The arguments of grouping_id must be the grouping columns, in order."
                raise AnalysisException(message, "GROUPING_ID_COLUMN_MISMATCH")
            return self._node.set_id[0]
        if given[0] not in keys:
            raise AnalysisException("The argument of grouping must be a grouping column.", "GROUPING_COLUMN_MISMATCH")
        return self._resolver.call("$bit", self._node.set_id[0], Literal(len(keys) - 1 - keys.index(given[0]), t.INT))

    def _not_grouped(self, column: Attribute) -> AnalysisException:
        message = f"The column `{column.name}` is neither grouped by nor inside an aggregate function."
        return NotGrouped(message, "MISSING_AGGREGATION" if self._node.keys else "MISSING_GROUP_BY")


class NotGrouped(AnalysisException):
    """After the select list, Spark reports this as an unknown column."""

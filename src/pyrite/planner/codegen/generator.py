"""Generates the SQL of a plan, from the leaves up.

Columns are named after their ids, so users' names never reach the SQL. Row order and partition numbers are
hidden columns, which an operator asks of its input only when something above it can observe them.
"""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Callable, Sequence

from pyrite.model.expressions import Attribute, Binding, Expr, SortOrder
from pyrite.native.literals import FEW_LITERALS
from pyrite.native.ordering import sort_key
from pyrite.native.sql import is_repeatable
from pyrite.native.types import duck_type, field_of
from pyrite.planner import plans as p
from pyrite.planner.calls import Apply, Subquery, as_literal, listed
from pyrite.planner.codegen import aggregates, combining, windows
from pyrite.planner.codegen.expressions import Lowerer
from pyrite.planner.codegen.guards import guarded_columns
from pyrite.planner.codegen.relation import ASCENDING, Need, Order, Relation, guarded, new_alias
from pyrite.planner.operators.logic import conjuncts, is_long_list
from pyrite.planner.partitions import observed_partitions
from pyrite.planner.plans import Plan
from pyrite.storage.source import Inputs, Request, Source


def _has_join(plan: Plan) -> bool:
    """Whether DuckDB turns part of an expression into a join."""
    return any(
        isinstance(part, Subquery) or (isinstance(part, Apply) and is_long_list(part)) for part in plan.computations
    )


class Generator:
    def __init__(self, inputs: Inputs, cut: Callable[[p.MapBatches], Source]) -> None:
        """`cut` plans the Python code of a node as a stage of its own, and returns its output."""
        self._inputs = inputs
        self._cut = cut
        self._definitions: dict[int, tuple[str, Relation]] = {}
        self._outer: dict[int, str] = {}

    def select(self, plan: Plan, need: Need) -> str:
        """The whole statement. Its columns are f0, f1, …, and then `part` if the partition is needed."""
        relation = self.relation(plan, need)
        relation = relation.with_plain(relation.hidden_ids)
        void = '"NULL"'
        items = [
            f"CAST({relation.columns[column.id]} AS {duck_type(column.type, void=void)}) AS f{position}"
            for position, column in enumerate(plan.output)
        ]
        items += [f"{relation.partition_sql} AS part"] if need.partition else []
        definitions = ", ".join(definition for definition, _ in self._definitions.values())
        return (f"WITH {definitions} " if definitions else "") + relation.select(items, relation.order_by())

    def relation(self, plan: Plan, need: Need) -> Relation:
        """It has only the hidden columns that were asked for: any other would count in a DISTINCT or a sort."""
        loses_order = need.order is Order.STREAM and _has_join(plan)
        relation = self._operator(plan, need.keyed() if loses_order else need)
        if not need.order:
            relation.order = []
        if not need.partition:
            relation.partition = None
        return relation

    def _operator(self, plan: Plan, need: Need) -> Relation:
        match plan:
            case p.Project():
                return self._project(plan, need)
            case p.Filter():
                return self._filter(plan, need)
            case p.Scan():
                return self._scan(plan.source, plan.columns, plan.positions, need)
            case p.Join():
                return combining.join(self, plan, need)
            case p.Aggregate():
                return aggregates.aggregate(self, plan, need)
            case p.Sort():
                return self._sort(plan, need)
            case p.Limit():
                return self._limit(plan, need)
            case p.Window():
                return windows.window(self, plan, need)
            case p.Distinct():
                return aggregates.distinct(self, plan, need)
            case p.Union():
                return combining.union(self, plan, need)
            case p.SetOperation():
                return combining.set_operation(self, plan, need)
            case p.InlineTable():
                return self._inline(plan, need)
            case p.Generate():
                return self._generate(plan, need)
            case p.Positions():
                return self._positions(plan, need)
            case p.Repartition():
                return self._repartition(plan, need)
            case p.Shared():
                return self._shared(plan, need)
            case p.MapBatches():
                is_observed = (observed_partitions(plan) or 1) > 1
                need = Need(need.order, need.partition and is_observed)
                return self._scan(self._cut(plan), plan.columns, range(len(plan.columns)), need)
            case p.Recursion():
                return combining.recursion(self, plan, need)
            case p.PreviousLevel():
                return combining.previous_level(plan)
        raise AssertionError(plan)

    @property
    def is_correlated(self) -> bool:
        return bool(self._outer)

    def lowerer(self, relation: Relation) -> Lowerer:
        return Lowerer(relation.columns, self._subquery, self._outer)

    def lower(self, relation: Relation, exprs: Sequence[Expr], kept: Sequence[int] = ()) -> tuple[Relation, list[str]]:
        """The SQL of `exprs`, and the relation to read it from: a subquery, if merging would repeat costly work.

        `kept` are the columns that the operator also passes on.
        """
        uses = Counter(kept)
        for expr in exprs:
            if type(expr) is Attribute:
                uses[expr.id] += 1
            else:
                # A computed expression counts twice, which also keeps long chains from nesting without end.
                uses.update(2 * list(expr.references))
        guarded_ids = guarded_columns(relation, exprs, uses)
        relation = relation.for_reading([id_ for id_, count in uses.items() if count > 1 and id_ not in guarded_ids])
        correlated = [binding for expr in exprs if type(expr) is not Attribute for binding in expr.find(Binding)]
        relation = relation.with_plain([id_ for binding in correlated for id_ in binding.references])
        lowerer = self.lowerer(relation)
        return relation, [lowerer.lower(expr) for expr in exprs]

    def numbered(self, relation: Relation) -> Relation:
        """The relation, with its order as one ascending column of integers."""
        relation = relation.with_plain(relation.hidden_ids)
        relation.order = [(relation.hide(relation.row_number()), ASCENDING)]
        return relation.nested()

    def correlated(self, bindings: Sequence[Binding], outer: Lowerer) -> Generator:
        inner = copy.copy(self)
        inner._outer = self._outer | {binding.id: outer.lower(binding) for binding in bindings}
        return inner

    def _subquery(self, subquery: Subquery, outer: Lowerer) -> str:
        relation = self.correlated(subquery.bindings, outer).relation(subquery.plan, Need())
        if subquery.kind == "exists":
            return f"EXISTS ({relation.select(['1'])})"
        select = relation.select([relation.columns[column.id] for column in subquery.plan.output])
        if subquery.kind == "scalar":
            return f"({select})"
        return f"(({', '.join([outer.lower(value) for value in subquery.values])}) IN ({select}))"

    def _scan(self, source: Source, columns: Sequence[Attribute], positions: Sequence[int], need: Need) -> Relation:
        is_partitioned = need.partition and source.num_partitions is not None
        request = Request(positions, new_alias(), need.order is Order.KEYS, is_partitioned, self._inputs)
        reading = source.read(request)
        relation = Relation(reading.table, {c.id: sql for c, sql in zip(columns, reading.columns, strict=True)})
        if is_partitioned and reading.partition:
            relation.partition = relation.hide(reading.partition)
        if not request.numbered:
            return relation
        relation.order = [(relation.hide(sql), ASCENDING) for sql in reading.order]
        return relation if reading.order else self.numbered(relation)

    def _inline(self, plan: p.InlineTable, need: Need) -> Relation:
        lowerer, alias = Lowerer({}, self._subquery, self._outer), new_alias()
        if len(plan.rows) > FEW_LITERALS and all(as_literal(cell) for row in plan.rows for cell in row):
            lists = [listed([row[n] for row in plan.rows], column.type) for n, column in enumerate(plan.columns)]
            query = f"SELECT unnest({'), unnest('.join([f'range({len(plan.rows)})', *lists])})"
        else:
            rows = [", ".join([str(n), *[lowerer.lower(cell) for cell in row]]) for n, row in enumerate(plan.rows)]
            query = f"VALUES ({'), ('.join(rows)})"
        names = "".join(f", c{column.id}" for column in plan.columns)
        source = f"({query}) AS {alias}(position{names})"
        relation = Relation(source, {column.id: f"{alias}.c{column.id}" for column in plan.columns})
        if need.order is Order.KEYS:
            relation.order = [(relation.hide(f"{alias}.position"), ASCENDING)]
        return relation

    def _project(self, plan: p.Project, need: Need) -> Relation:
        passed = [item.id for item in plan.items if type(item) is Attribute]
        relation, sqls = self.lower(self.relation(plan.child, need), plan.aliases, passed)
        relation.keep(passed)
        relation.columns.update(zip([alias.id for alias in plan.aliases], sqls, strict=True))
        return relation

    def _filter(self, plan: p.Filter, need: Need) -> Relation:
        relation = self.relation(plan.child, need)
        if not all(map(is_repeatable, relation.conditions)):
            relation = relation.nested()
        parts = conjuncts(plan.condition)
        joins: list[combining.SemiJoin] = []
        while parts and not self.is_correlated and (semi := combining.SemiJoin.of(parts[-1])):
            parts, joins = parts[:-1], [semi, *joins]
        relation, conditions = self.lower(relation, parts)
        relation.conditions += guarded(conditions, relation.conditions)
        for semi in joins:
            relation = semi.applied(self, relation)
        return relation

    def _sort(self, plan: p.Sort, need: Need) -> Relation:
        if not need.order:
            return self.relation(plan.child, Need(partition=need.partition and not plan.is_global))
        # Rows that tie stay in their order where that is cheap.
        ties = Order.KEYS if plan.is_small or plan.is_stable else Order.NONE
        relation = self.relation(plan.child, Need(ties, not plan.is_global))
        relation, keys = self._keys(relation, plan.orders)
        by_partition = [] if relation.partition is None else [(relation.partition, ASCENDING)]
        has_ties = not relation.order
        relation.order = by_partition + keys + relation.order
        return relation.without_ties() if has_ties and need.order is Order.KEYS else relation

    def _keys(self, relation: Relation, orders: Sequence[SortOrder]) -> tuple[Relation, list[tuple[int, str]]]:
        relation, sqls = self.lower(relation, orders)
        pairs = zip(sqls, orders, strict=True)
        return relation, [(relation.hide(sort_key(sql, order.type)), order.direction) for sql, order in pairs]

    def _limit(self, plan: p.Limit, need: Need) -> Relation:
        relation = self.relation(plan.child, Need(Order.STREAM))
        relation = relation.with_plain(relation.hidden_ids)
        tail = f"{relation.order_by()} LIMIT {'ALL' if plan.count is None else plan.count} OFFSET {plan.offset}"
        relation = relation.nested(tail)
        relation.partition = None
        return self.numbered(relation) if need.order is Order.KEYS and not relation.order else relation

    def _generate(self, plan: p.Generate, need: Need) -> Relation:
        relation, (items,) = self.lower(self.relation(plan.child, need), [plan.generator])
        list_id = relation.hide(items)
        # Keys that were not asked for may tie, and the elements of two rows must not be mixed.
        relation = relation.without_ties() if relation.order and need.order is Order.STREAM else relation.nested()
        items = relation.columns.pop(list_id)
        if plan.outer:
            items = f"CASE WHEN len({items}) > 0 THEN {items} ELSE [NULL] END"
        element_id = relation.hide(f"unnest({items})")
        if relation.order:
            relation.order = [*relation.order, (relation.hide(f"generate_subscripts({items}, 1)"), ASCENDING)]
        relation = relation.nested()
        element = relation.columns.pop(element_id)
        for position, column in enumerate(plan.added):
            relation.columns[column.id] = element if len(plan.added) == 1 else field_of(element, position)
        return relation

    def _positions(self, plan: p.Positions, need: Need) -> Relation:
        is_single = (observed_partitions(plan.child) or 1) == 1
        # In one partition DuckDB numbers the rows as they stream past, with no sort.
        relation = self.relation(plan.child, Need(max(need.order, Order.STREAM) if is_single else Order.KEYS, True))
        relation = relation.with_plain(relation.hidden_ids)
        partition, position = plan.added
        relation.columns[partition.id] = relation.partition_sql
        relation.columns[position.id] = f"({relation.row_number([] if is_single else [relation.partition_sql])} - 1)"
        if relation.order and is_single:
            relation.order = [(position.id, ASCENDING)]
        return relation.nested()

    def _repartition(self, plan: p.Repartition, need: Need) -> Relation:
        if not plan.shuffles:
            relation = self.relation(plan.child, need)
            before, after = observed_partitions(plan.child) or 1, observed_partitions(plan) or 1
            if plan.count == 1:
                relation.partition = None
            elif relation.partition is not None and after < before:
                merged = f"CAST((({relation.partition_sql} + 1)::BIGINT * {after} - 1) // {before} AS INTEGER)"
                relation.partition = relation.hide(merged)
            return relation
        if not need.partition or not plan.is_fixed or plan.count == 1:
            return self.relation(plan.child, Need(need.order))
        relation = self.relation(plan.child, Need(need.keyed().order))
        if plan.target is not None:
            relation, (target,) = self.lower(relation, [plan.target])
        elif plan.orders:
            relation, keys = self._keys(relation, plan.orders)
            relation = relation.with_plain([id_ for id_, _ in keys])
            order = ", ".join(f"{relation.columns[id_]} {direction}" for id_, direction in keys)
            target = f"(rank() OVER (ORDER BY {order}) - 1) * {plan.count} // count(*) OVER ()"
        else:
            relation = relation.with_plain(relation.hidden_ids)
            target = f"({relation.row_number()} - 1) % {plan.count}"
        relation.partition = relation.hide(f"CAST({target} AS INTEGER)")
        if need.order:
            relation.order = [(relation.partition, ASCENDING), *relation.order]
        return relation.nested()

    def _shared(self, plan: p.Shared, need: Need) -> Relation:
        """All uses read one definition. It has its order as columns if that is cheap, or if it ends in a sort."""
        if plan.id not in self._definitions:
            is_ordered = plan.is_small or isinstance(plan.child, p.Sort | p.Limit)
            inner = self.relation(plan.child, Need(Order.KEYS if is_ordered else Order.NONE))
            inner.keep(plan.child.ids)
            select = inner.select([f"{sql} AS c{id_}" for id_, sql in inner.columns.items()])
            self._definitions[plan.id] = f"s{plan.id} AS ({select})", inner
        inner = self._definitions[plan.id][1]
        relation = Relation.reading(f"s{plan.id}", inner.columns)
        if need.order:
            relation.order = [(relation.hide(relation.columns[id_]), direction) for id_, direction in inner.order]
        relation.keep(plan.ids)
        return relation

"""The select list, with GROUP BY and HAVING."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyrite.model.errors import AnalysisException
from pyrite.model.expressions import FALSE, Alias, Attribute, Expr, Named, OuterReference, unaliased
from pyrite.planner import queries as q
from pyrite.planner import syntax as s
from pyrite.planner.analyzer import above
from pyrite.planner.analyzer.aggregation import Aggregation, NotGrouped
from pyrite.planner.analyzer.expressions import Resolver
from pyrite.planner.analyzer.extraction import (
    aggregates_in,
    extract,
    generate,
    is_generator,
    nested_generator,
    refuse_special,
)
from pyrite.planner.analyzer.naming import shown
from pyrite.planner.analyzer.scope import Columns, expose_hidden
from pyrite.planner.analyzer.time_windows import name_windows
from pyrite.planner.calls import Apply, Cast, Subquery
from pyrite.planner.plans import Filter, Plan, Project

if TYPE_CHECKING:
    from pyrite.planner.analyzer.analyzer import Analyzer


class SelectList:
    """Resolved items. A later item may use an earlier one's alias."""

    def __init__(self, resolver: Resolver) -> None:
        self.items: list[Named] = []
        self.generator_names: dict[int, tuple[str, ...]] = {}
        """By the id of a generator's item."""
        self.lateral: dict[int, Expr] = {}
        """The aliases that other items may use."""
        self._resolver = resolver
        self._aliases: list[Attribute] = []

    def add_all(self, exprs: Sequence[Expr]) -> None:
        layers = self._resolver.layers
        for expr in exprs:
            # Only what is nowhere else is looked for among the aliases, so that list need rarely be indexed.
            self._resolver.layers = [*layers, Columns(self._aliases)]
            self.add(expr)
        self._resolver.layers = layers

    def add(self, expr: Expr) -> None:
        if type(expr) is Attribute:
            self.items.append(expr)
        elif isinstance(expr, s.Star):
            self.items += [self._named(column, expr) for column in self._resolver.expand(expr)]
        elif isinstance(expr, s.As):
            self._add_aliased(expr)
        else:
            self.items.append(self._named(self._resolver.resolve(expr), expr))

    def _add_aliased(self, expr: s.As) -> None:
        value = self._resolver.resolve(expr.child)
        if is_generator(unaliased(value)):
            self.items.append(Alias.new(value, ""))
            self.generator_names[self.items[-1].id] = expr.names
            return
        alias = self._resolver.resolve(expr.replace(child=value))
        assert isinstance(alias, Alias)
        self.items.append(alias)
        self._aliases.append(alias.attribute)
        self.lateral[alias.id] = alias.child

    def _named(self, value: Expr, written: Expr) -> Named:
        if isinstance(value, Attribute) and value.id in self.lateral:
            return Alias.new(value, value.name)
        if isinstance(value, Attribute | Alias):
            return value
        is_lateral = any(id_ in self.lateral for id_ in value.references)
        used = [alias for alias in self._aliases if alias.id in value.references] if is_lateral else []
        as_shown = value.substitute({a.id: a.replace(name=f"lateralAliasReference({a.name})") for a in used})
        return Alias.new(value, column_name(as_shown, written, self._resolver.semantics.zone))

    def two_valued(self, expr: Expr) -> Expr | None:
        """In a select list, Spark gives false where IN or NOT IN of a subquery would be NULL."""
        tested = expr.args[0] if isinstance(expr, Apply) and expr.function.name == "not" else expr
        if not isinstance(tested, Subquery) or tested.kind != "in":
            return None
        return self._resolver.call("coalesce", expr, FALSE).replace(nullable=expr.nullable)

    def inlined(self, expr: Expr) -> Expr:
        """`expr`, with each lateral alias replaced by what it names."""
        while expr.references & self.lateral.keys():
            expr = expr.substitute(self.lateral)
        return expr


def _uncast(expr: Expr) -> Expr:
    while isinstance(expr, Cast):
        expr = expr.child
    return expr


def column_name(value: Expr, written: Expr, zone: str) -> str:
    """A field is named after itself. A column keeps its name through casts."""
    while isinstance(written, s.CastTo) and isinstance(_uncast(value), Attribute | Alias):
        written = written.child
    match written:
        case s.Name(path) if not (isinstance(value, Apply) and not value.args) or path[-1].lower() == "grouping__id":
            return path[-1]
        case s.FrameColumn(column, _, fields):
            return fields[-1] if fields else column.name
        case s.As(_, (name,)) | Attribute(name=name):
            return name
    if isinstance(uncast := _uncast(value), Apply) and uncast.name == "$variant_path":
        return shown(uncast, zone)
    if isinstance(value, OuterReference) or (isinstance(value, Apply) and value.function.expands):
        return value.name
    return shown(value, zone)


def analyze_select(analyzer: Analyzer, select: q.Select) -> Plan:
    child = analyzer.plan(select.child)
    resolver = analyzer.resolver(child)
    resolver.windows = select.windows or {}
    resolver.is_grouped = bool(select.grouping or select.having)
    if select.grouping:
        name_windows(select.grouping.keys or (), resolver)
    chosen = SelectList(resolver)
    chosen.add_all(select.items)
    computed = [item for item in chosen.items if type(item) is not Attribute]
    if resolver.is_grouped or any(any(aggregates_in(item)) for item in computed):
        plan = _aggregate(select, chosen, child, resolver)
    else:
        plan = project(chosen, child)
    if select.qualify is not None:
        plan = above.analyze_filter(analyzer, select.qualify, plan, resolver.windows)
    return plan


def analyze_with_columns(analyzer: Analyzer, query: q.WithColumns) -> Plan:
    child = analyzer.plan(query.child)
    fold = analyzer.semantics.fold
    places = {fold(name): position for position, name in enumerate(query.names)}
    if len(places) < len(query.names):
        raise AnalysisException("The same column is given twice.", "COLUMN_ALREADY_EXISTS")
    resolver = analyzer.resolver(child)
    if query.only_replaces:
        resolver.resolve_all([s.Name((name,)) for name in query.names])
    chosen = SelectList(resolver)
    metadata = [value.metadata if isinstance(value, s.As) else None for value in query.values]
    chosen.add_all([s.As(v, (name,), m) for name, v, m in zip(query.names, query.values, metadata, strict=True)])
    added = chosen.items
    if any(any(aggregates_in(item)) for item in added):
        message = "withColumn can't compute an aggregate. Use agg, or give the function a window."
        raise AnalysisException(message, "MISSING_GROUP_BY")
    replaced = [places.get(fold(column.name)) for column in child.output]
    kept = [column if place is None else added[place] for column, place in zip(child.output, replaced, strict=True)]
    taken = set(replaced)
    chosen.items = kept + [item for place, item in enumerate(added) if place not in taken]
    return project(chosen, child)


def project(chosen: SelectList, child: Plan) -> Plan:
    """The plan that computes items which hold no aggregate."""
    computed = [item for item in chosen.items if type(item) is not Attribute]
    if child.hidden:
        child = expose_hidden(child, frozenset().union(*[item.references for item in chosen.items]))
    used = frozenset().union(*[item.references for item in computed]) & chosen.lateral.keys()
    replaced: dict[int, Sequence[Named]] = {}
    # In the order in which they were written, which is that of their ids.
    for item in sorted(computed, key=lambda item: item.id):
        value = unaliased(item)
        if is_generator(value):
            assert isinstance(value, Apply)
            child = generate(value, chosen.generator_names.get(item.id, ()), False, child)
            replaced[item.id] = child.added
        elif any(map(is_generator, value.walk())):
            raise nested_generator()
        elif item.id in used:
            (alias,), extended = extract([item], child)
            child = Project((*child.output, alias), extended)
            replaced[item.id] = [item.attribute]
    items = [new for item in chosen.items for new in replaced.get(item.id, [item])] if replaced else chosen.items
    if any(item.find(Subquery) for item in computed):
        items = [item.rewrite(chosen.two_valued) for item in items]  # type: ignore[misc]
    items, child = extract(items, child)
    return Project(tuple(items), child)


def _aggregate(select: q.Select, chosen: SelectList, child: Plan, resolver: Resolver) -> Plan:
    items = [chosen.inlined(item) for item in chosen.items]
    aliases = Columns([item.attribute for item in chosen.items if isinstance(item, Alias)])
    chosen.lateral = {item.id: item.child for item in items if isinstance(item, Alias)}
    inputs = list(resolver.layers)
    resolver.layers = [*inputs, aliases]
    grouping = select.grouping or q.Grouping(())
    if grouping.keys is None:
        keys = [item for item in items if not any(aggregates_in(item)) and not item.is_constant]
    else:
        keys = [key for written in grouping.keys for key in _keys(written, items, chosen, resolver)]
    aggregation = Aggregation.grouped_by(keys, grouping.sets, child, resolver)
    try:
        chosen.items = [_as_named(aggregation.rewrite(item), item) for item in items]
    except NotGrouped as error:
        is_all = grouping.keys is None
        raise AnalysisException(error.args[0], "UNRESOLVED_ALL_IN_GROUP_BY" if is_all else error.args[1]) from None
    having = None
    if select.having is not None:
        resolver.aggregate_layers = resolver.layers
        resolver.layers = [Columns([key for key in keys if isinstance(key, Attribute)]), aliases, *inputs]
        having = above.over_aggregate(aggregation, chosen.inlined(resolver.condition(select.having)))
        refuse_special(having, "HAVING")
    chosen.lateral = {}
    plan: Plan = aggregation.plan()
    if having is not None:
        (having,), plan = extract([having], plan)
        plan = Filter(having, plan)
    return project(chosen, plan)


def _as_named(value: Expr, item: Expr) -> Named:
    assert isinstance(item, Attribute | Alias)
    return value if isinstance(value, Attribute | Alias) else Alias.new(value, item.name)


def _keys(written: Expr, items: Sequence[Expr], chosen: SelectList, resolver: Resolver) -> list[Expr]:
    if not isinstance(written, s.Ordinal):
        return [chosen.inlined(key) for key in resolver.resolve_all([written])]
    if not 1 <= written.position <= len(items):
        message = f"GROUP BY {written.position} is outside the select list, which has {len(items)} items."
        raise AnalysisException(message, "GROUP_BY_POS_OUT_OF_RANGE")
    if any(aggregates_in(key := items[written.position - 1])):
        raise AnalysisException(f"GROUP BY {written.position} is an aggregate.", "GROUP_BY_POS_AGGREGATE")
    return [key]

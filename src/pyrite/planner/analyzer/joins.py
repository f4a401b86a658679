"""Joins."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING

from pyrite.model.errors import AnalysisException, suggestion
from pyrite.model.expressions import Alias, Attribute, Expr, Named
from pyrite.model.tree import new_id
from pyrite.planner import queries as q
from pyrite.planner import syntax as s
from pyrite.planner.analyzer.expressions import Resolver
from pyrite.planner.analyzer.extraction import refuse_special
from pyrite.planner.analyzer.scope import Columns, expose, expose_hidden
from pyrite.planner.plans import Join, Plan, Project

if TYPE_CHECKING:
    from pyrite.planner.analyzer.analyzer import Analyzer


def analyze_join(analyzer: Analyzer, query: q.Joined) -> Plan:
    left = analyzer.plan(query.left)
    if query.lateral:
        right, bindings = analyzer.subquery(query.right, analyzer.resolver(left))
    else:
        right, bindings = analyzer.plan(query.right), ()
    right = _apart_from(left, right)
    resolver = analyzer.resolver(left, right)
    if query.natural:
        fold = analyzer.semantics.fold
        on_the_right = {fold(column.name) for column in right.output}
        shared = dict.fromkeys(column.name for column in left.output if fold(column.name) in on_the_right)
        return _join_using(list(shared), left, right, query.how, resolver)
    if query.using is not None:
        return _join_using(query.using, left, right, query.how, resolver)
    condition = None
    if query.condition is not None:
        written = query.condition.rewrite(lambda expr: _across_sides(expr, left, right))
        condition = resolver.condition(written, "JOIN_CONDITION_IS_NOT_BOOLEAN_TYPE")
        refuse_special(condition, "a join condition")
        if not condition.is_deterministic:
            raise AnalysisException("A join condition must be deterministic.", "INVALID_NON_DETERMINISTIC_EXPRESSIONS")
    join = Join(left, right, query.how, condition, bindings)
    used = frozenset().union(*[expr.references for expr in join.expressions]) - left.ids - right.ids
    if not used:
        return join
    widened = join.map_children(lambda side: expose_hidden(side, used & {column.id for column in side.hidden}))
    return Project(tuple(join.output), widened, list(join.hidden))


def _apart_from(left: Plan, right: Plan) -> Plan:
    """`right`, with new ids for the columns that the left side has too."""
    taken = left.ids | {column.id for column in left.hidden}
    if taken.isdisjoint(right.ids) and not any(column.id in taken for column in right.hidden):
        return right
    copies = {
        column.id: Alias(column, column.name, new_id(), column.qualifier, column.metadata, column.origin)
        for column in (*right.output, *right.hidden)
        if column.id in taken
    }
    visible = tuple(copies.get(column.id, column) for column in right.output)
    if not right.hidden:
        return Project(visible, right, opaque=True)
    hidden = [copies.get(column.id, column) for column in right.hidden]
    widened = Project((*visible, *hidden), expose(right, frozenset(column.id for column in right.hidden)), opaque=True)
    return Project(tuple(item.attribute for item in visible), widened, [item.attribute for item in hidden], opaque=True)


def _across_sides(expr: Expr, left: Plan, right: Plan) -> Expr | None:
    """In a self-join, `df.a == df.a` compares the left side's column with the right side's."""
    match expr:
        case s.Call("=" | "<=>", (s.FrameColumn() as a, s.FrameColumn() as b)) if a.column.id == b.column.id:
            copies = [[c for c in side.output if c.origin == a.column.origin] for side in (left, right)]
            if len(copies[0]) == len(copies[1]) == 1 and a.fields == b.fields == ():
                return expr.replace(args=(copies[0][0], copies[1][0]))
    return None


def _join_using(names: Sequence[str], left: Plan, right: Plan, how: str, resolver: Resolver) -> Plan:
    ours, theirs = Columns(left.output), Columns(right.output)
    pairs = [(_key(name, ours, "left", resolver), _key(name, theirs, "right", resolver)) for name in names]
    tests: list[Expr] = [resolver.call("=", *pair) for pair in pairs]
    join = Join(left, right, how, reduce(lambda a, b: resolver.call("and", a, b), tests) if tests else None)
    joined = {column.id: column for column in join.output}
    keys: list[Named] = []
    for a, b in pairs:
        if how == "full":
            keys.append(Alias.new(resolver.call("coalesce", joined[a.id], joined[b.id]), a.name))
        else:
            keys.append(joined[b.id if how == "right" else a.id])
    key_ids = {column.id for pair in pairs for column in pair}
    rest = [column for column in join.output if column.id not in key_ids]
    hidden_ids = key_ids - {key.id for key in keys}
    hidden = [column for column in join.output if column.id in hidden_ids]
    return Project((*keys, *rest), join, hidden)


def _key(name: str, side: Columns, which: str, resolver: Resolver) -> Attribute:
    found = side.find([name], resolver.semantics)
    if found is None:
        hint = suggestion(name, [column.name for column in side.columns])
        message = f"The {which} side of the join has no column `{name}`.{hint}"
        raise AnalysisException(message, "UNRESOLVED_USING_COLUMN_FOR_JOIN")
    return found[0]

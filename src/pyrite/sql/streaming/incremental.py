"""Turns a query over streams into one that runs batch by batch, or refuses it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from pyrite.model.expressions import Alias, Attribute
from pyrite.planner import plans as p
from pyrite.planner.calls import Apply
from pyrite.planner.operators.logic import conjunction, conjuncts, filtered
from pyrite.planner.patterns.plans import MatchStream
from pyrite.planner.rules.prune import prune_columns
from pyrite.planner.rules.pushdown import push_filters
from pyrite.planner.rules.traversal import bottom_up, replace_outermost
from pyrite.sql.streaming.event_time import EventTimes, event_time_among
from pyrite.sql.streaming.operators.aggregation import Aggregation
from pyrite.sql.streaming.operators.base import Operator, Setup, unsupported, wrong_mode
from pyrite.sql.streaming.operators.join import StreamJoin
from pyrite.sql.streaming.operators.limit import FirstRows
from pyrite.sql.streaming.operators.patterns import PatternMatching
from pyrite.sql.streaming.plans import FirstSeen, SessionAggregate, Stateful, Static, Table, Watermarked
from pyrite.sql.streaming.step import Mode

if TYPE_CHECKING:
    from pyrite.sql.session import SparkSession


class Incremental:
    """A plan whose leaves are streams and `Static` tables, and the operators of those nodes that keep state."""

    def __init__(self, session: SparkSession, query: p.Plan, mode: Mode) -> None:
        self._session = session
        self._mode = mode
        self._event_times = EventTimes()
        self.plan = _optimized(query, mode)
        self.nodes = list(_inputs_first(self.plan))
        self.operators: dict[p.Plan, Operator] = {}
        self._feeding_python = {node.child for node in self.nodes if isinstance(node, p.MapBatches) and node.keys}
        for node in self.nodes:
            self._refuse_unbounded(node)
            if operator := self._operator(node):
                self._refuse_late_input(node, operator)
                operator.check_query(self.nodes)
                self.operators[node] = operator
        if mode is Mode.COMPLETE and not _is_aggregated(self.plan):
            raise wrong_mode(mode, "the query has no aggregate, so all its input would have to be kept.")

    def _operator(self, node: p.Plan) -> Operator | None:
        delays = {id_: delay for child in node.children for id_, delay in self._event_times.of(child).items()}
        setup = Setup(self._session, node, self._mode, delays)
        match node:
            case Stateful():
                return node.operator(setup)
            case MatchStream():
                return PatternMatching(node, setup)
            case p.Aggregate():
                return Aggregation(node, setup)
            case p.Join() if not any(isinstance(side, Static) for side in node.children):
                return StreamJoin(node, setup)
            case p.Limit(count=int(count)) if not self._is_whole(node.child):
                return FirstRows(count)
        return None

    def _is_whole(self, plan: p.Plan) -> bool:
        """Whether each batch gives all of its rows so far."""
        return self._mode is Mode.COMPLETE and _is_aggregated(plan)

    def _refuse_unbounded(self, node: p.Plan) -> None:
        """Raise for what would need all of the stream before it could give a row."""
        if any(isinstance(part, Apply) and part.name == "monotonically_increasing_id" for part in node.computations):
            raise unsupported("monotonically_increasing_id", "Use uuid.")
        match node:
            case p.Sort() if not self._is_whole(node.child) and not self._orders_groups(node):
                raise unsupported("a sort, unless it follows an aggregate in the output mode complete")
            case p.Window():
                raise unsupported("a window function with OVER", "Group by `window`, or use foreachBatch.")
            case p.Limit() if node.offset:
                raise unsupported("an offset")
            case p.Limit() if self._mode is Mode.UPDATE:
                raise wrong_mode(self._mode, "the query has a limit.")
            case p.Union() if any(isinstance(child, Static) for child in node.inputs):
                raise unsupported("a union with a table that is no stream")
            case p.SetOperation() if node.operator != "EXCEPT" or not isinstance(node.right, Static):
                raise unsupported(node.operator)
            case p.Recursion():
                raise unsupported("a recursive query")
            case p.Join():
                _refuse_outer_table(node)
            case Watermarked() if any(isinstance(below, Watermarked) for below in _inputs_first(node.child)):
                if any(below in self.operators for below in _inputs_first(node.child)):
                    raise unsupported("a second watermark after an operator that keeps state")

    def _orders_groups(self, sort: p.Sort) -> bool:
        """Whether it only brings a batch's groups together for `applyInPandas`."""
        return any(plan is sort or sort in plan.children for plan in self._feeding_python)

    def _refuse_late_input(self, node: p.Plan, operator: Operator) -> None:
        earlier = [self.operators[below] for below in _inputs_first(node) if below in self.operators]
        if any(each.gives_late_rows for each in earlier) and not isinstance(operator, FirstRows):
            why = "an operator that keeps state would take each new result for a group as one more row."
            raise wrong_mode(self._mode, why)


def _is_aggregated(plan: p.Plan) -> bool:
    return any(isinstance(node, p.Aggregate) for node in _inputs_first(plan))


def _refuse_outer_table(join: p.Join) -> None:
    """A table's row could be given out alone only once the stream has ended."""
    sides = (("left", "semi", "anti", "full"), ("right", "full"))
    for side, kinds in zip(join.children, sides, strict=True):
        if isinstance(side, Static) and join.how in kinds:
            raise unsupported(f"a {join.how} join in which the rows of a table depend on all of the stream")


def _inputs_first(plan: p.Plan) -> Iterator[p.Plan]:
    """Each distinct node, left to right. The order numbers the sources and the state in a checkpoint."""
    seen: set[p.Plan] = set()
    unvisited = [(plan, False)]
    while unvisited:
        node, is_ready = unvisited.pop()
        if is_ready:
            yield node
        elif node not in seen:
            seen.add(node)
            unvisited += [(node, True), *[(child, False) for child in reversed(node.children)]]


def _optimized(query: p.Plan, mode: Mode) -> p.Plan:
    """Only what changes the state or the watermark is done here, whatever the settings. Each batch gets the rest."""
    plan = bottom_up(_with_static_parts(query), [_inline, _distinct_except, _own_sessions])
    if mode is Mode.COMPLETE and not _is_aggregated(plan):
        plan = bottom_up(plan, [_distinct_as_groups])
    plan = push_filters(prune_columns(bottom_up(plan, [partial(_first_seen, EventTimes())])))
    while (pushed := bottom_up(plan, [_filter_before_watermark])) is not plan:
        plan = push_filters(pushed)
    return _with_static_parts(prune_columns(plan))


def _with_static_parts(plan: p.Plan) -> p.Plan:
    def visit(node: p.Plan) -> p.Plan:
        if node.is_streaming:
            return node.map_children(visit)
        return Static(Table(replace_outermost(node, lambda part: part.table.plan if type(part) is Static else None)))

    return visit(plan)


def _inline(node: p.Plan) -> p.Plan:
    return node.child if isinstance(node, p.Shared) and node.is_streaming else node


def _distinct_except(node: p.Plan) -> p.Plan:
    """EXCEPT leaves out repeated rows, also those of different batches."""
    is_except = isinstance(node, p.SetOperation) and node.is_streaming
    return p.Distinct(tuple(node.output), node) if is_except else node


def _distinct_as_groups(node: p.Plan) -> p.Plan:
    """To Spark, SQL's DISTINCT is an aggregate, so it has a complete result."""
    is_of_sql = isinstance(node, p.Distinct) and node.opaque
    return p.Aggregate(tuple(node.output), (), node.children[0]) if is_of_sql else node


def _first_seen(event_times: EventTimes, node: p.Plan) -> p.Plan:
    if not isinstance(node, p.Distinct) or not node.is_streaming:
        return node
    delays = event_times.of(node.child)
    time = event_time_among(node.keys, delays) or event_time_among(node.output, delays)
    return FirstSeen(node.keys, time.attribute if time else None, False, node.child)


def _own_sessions(node: p.Plan) -> p.Plan:
    """Undo the analyzer's merging of sessions, which sees only the rows of one batch."""
    if not isinstance(node, p.Aggregate) or not isinstance(node.child, p.Window) or not node.is_streaming:
        return node
    child: p.Plan = node.child
    while isinstance(child, p.Window):
        child = child.child
    generator = child.generator if isinstance(child, p.Generate) else None
    merged = [key for key in node.keys if not key.references <= child.ids]
    if not isinstance(generator, Apply) or generator.name != "session_window" or len(merged) != 1 or node.sets:
        return node
    own: Attribute = child.output[-1]
    keys = (*[key for key in node.keys if key is not merged[0]], Alias(own, merged[0].name, merged[0].id))
    return p.Project(tuple(node.output), SessionAggregate(keys, node.aggregates, child, None, None))


def _filter_before_watermark(node: p.Plan) -> p.Plan:
    """As in Spark, the rows that fail a test of other columns don't move the watermark."""
    if not isinstance(node, p.Filter) or not isinstance(node.child, Watermarked):
        return node
    marked = node.child
    tests = conjuncts(node.condition) if node.condition.is_deterministic else []
    below = [test for test in tests if marked.column.id not in test.references]
    if not below:
        return node
    plan = marked.replace(child=p.Filter(conjunction(below), marked.child))
    above = [test for test in tests if test not in below]
    return filtered(plan, above)

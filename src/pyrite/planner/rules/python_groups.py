"""Plans vectorised aggregate functions. DuckDB sorts the rows, and the workers take them a group at a time."""

from __future__ import annotations

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException, not_implemented
from pyrite.model.expressions import TRUE, Alias, Expr, SortOrder
from pyrite.planner import plans as p
from pyrite.planner.analyzer.windows import RUNNING_ROWS
from pyrite.planner.calls import Apply, WindowCall
from pyrite.planner.functions import ANY, Kind, Part, define
from pyrite.planner.functions.registry import FUNCTIONS
from pyrite.planner.python.calls import Inputs, internal_call, invocation, is_python

_FIRST_ROW = define("$first_row", Kind.AGGREGATE, takes=[ANY], returns=t.LONG, parts=[Part("min")])
_ROW_COUNT = define("$row_count", Kind.AGGREGATE, takes=[ANY], returns=t.LONG, parts=[Part("count")])


def aggregate(node: p.Aggregate) -> p.Plan:
    calls = [alias.child for alias in node.aggregates if is_python(alias.child)]
    if not calls:
        return node
    from pyrite.planner.python.aggregates import AggregateGroups

    if len(calls) < len(node.aggregates):
        message = f"`{calls[0].name}` can't be in one aggregation with built-in aggregate functions."
        raise AnalysisException(message, "INVALID_PANDAS_UDF_PLACEMENT")
    if node.sets is not None:
        raise not_implemented("a Python aggregate function with rollup, cube or grouping sets")
    inputs = Inputs()
    kept, keys = inputs.add(node.keys), inputs.add_keys(node.keys)
    operator = AggregateGroups([invocation(_plain(call), inputs.add(call.args)) for call in calls], keys, kept)
    label = ", ".join(call.name for call in calls)
    return p.MapBatches(operator, list(node.output), inputs.over(node.child, keys), label, keys)


def _plain(call: Apply) -> Apply:
    if call.distinct or call.filter:
        message = f"`{call.name}` can't have DISTINCT or FILTER."
        raise AnalysisException(message, "INVALID_SQL_SYNTAX.FUNCTION_WITH_UNSUPPORTED_SYNTAX")
    return call


def window(node: p.Window) -> p.Plan:
    ours = [alias for alias in node.calls if isinstance(alias.child, WindowCall) and is_python(alias.child.call)]
    if not ours:
        return node
    native = tuple(alias for alias in node.calls if alias not in ours)
    plan = p.Window(native, node.child) if native else node.child
    for alias in ours:
        plan = _one_window(alias, plan)
    return p.Project(tuple(node.output), plan)


def _one_window(alias: Alias, child: p.Plan) -> p.Plan:
    from pyrite.planner.python.aggregates import AggregateWindows

    over = alias.child
    assert isinstance(over, WindowCall)
    inputs, columns = Inputs(), [*child.output, alias.attribute]
    kept, keys = inputs.add(child.output), inputs.add_keys(over.partition)
    call = invocation(_plain(over.call), inputs.add(over.call.args))
    order, frame = over.order, []
    if over.frame.start or over.frame.end:
        child, number, bounds = _with_frames(over, child)
        order, frame = (SortOrder(number),), inputs.add(bounds)
    operator = AggregateWindows(call, keys, kept, frame)
    return p.MapBatches(operator, columns, inputs.over(child, keys, order), over.call.name, keys)


def _with_frames(over: WindowCall, child: p.Plan) -> tuple[p.Plan, Expr, list[Expr]]:
    """DuckDB numbers the rows of each partition, and finds each row's frame: its first row and its length."""
    row_number = internal_call(FUNCTIONS["row_number"][-1], t.LONG)
    number = Alias.new(over.replace(call=row_number, frame=RUNNING_ROWS), "number")
    if over.frame.by_rows:
        over = over.replace(order=(SortOrder(number.attribute),))
    calls = internal_call(_FIRST_ROW, t.LONG, number.attribute), internal_call(_ROW_COUNT, t.LONG, TRUE)
    bounds = tuple(Alias.new(over.replace(call=call), "bound") for call in calls)
    return p.Window(bounds, p.Window((number,), child)), number.attribute, [bound.attribute for bound in bounds]

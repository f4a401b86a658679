"""Window functions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyrite.model import types as t
from pyrite.model.expressions import Literal
from pyrite.native.literals import literal
from pyrite.planner import plans as p
from pyrite.planner.calls import WindowCall
from pyrite.planner.codegen.aggregates import Operands, finished, parts_of
from pyrite.planner.codegen.relation import ASCENDING, Need, Order, Relation, new_alias
from pyrite.planner.functions.registry import Kind

if TYPE_CHECKING:
    from pyrite.planner.codegen.generator import Generator


def order_for_window(plan: p.Window, order: Order) -> Order:
    """Rows that tie are taken in their input order where that is cheap, or where it is all the order there is."""
    windows = [alias.child for alias in plan.calls if isinstance(alias.child, WindowCall)]
    has_no_order = any(w.frame.by_rows and not w.order and _depends_on_ties(w) for w in windows)
    keeps_order = order is Order.KEYS or (order and not windows[-1].partition + windows[-1].order)
    return Order.KEYS if plan.is_small or has_no_order or keeps_order else Order.NONE


def window(generator: Generator, plan: p.Window, need: Need) -> Relation:
    windows = {alias.id: alias.child for alias in plan.calls if isinstance(alias.child, WindowCall)}
    last = list(windows.values())[-1]
    child = generator.relation(plan.child, Need(order_for_window(plan, need.order)))
    keys = [key for w in windows.values() for key in (*w.partition, *w.order)]
    inputs = Operands(generator, child, [arg for w in windows.values() for arg in w.call.children], keys)
    relation = inputs.relation
    by_group = {} if plan.is_small or generator.is_correlated else {i: w for i, w in windows.items() if _is_by_group(w)}
    if by_group:
        relation = _with_group_results(inputs, by_group)
    states = {
        id_: (w.call, [relation.hide(inputs.part(part, w.call, _over(w, inputs))) for part in parts_of(w.call)])
        for id_, w in windows.items()
        if id_ not in by_group
    }
    # Spark leaves the rows sorted as the last window needed them.
    sorted_by = [inputs.key(key) for key in (*last.partition, *last.order)]
    ways = [ASCENDING] * len(last.partition) + [key.direction for key in last.order]
    # A small plan's order passes through joins, where the id of a dropped column could clash.
    ids = map(relation.hide, sorted_by) if plan.is_small else relation.share(sorted_by)
    relation.order = [*zip(ids, ways, strict=True), *relation.order] if need.order else []
    relation.keep([*plan.child.ids, *by_group, *[id_ for _, ids in states.values() for id_ in ids]])
    return finished(relation.nested(), states)


def _is_by_group(window: WindowCall) -> bool:
    """Whether it has one result for a partition, from a state that is too large to copy and finish for each row."""
    is_whole = window.frame.start is None and window.frame.end is None and not window.order
    return is_whole and any(part.holds_values or part.function == "list" for part in parts_of(window.call))


def _with_group_results(inputs: Operands, windows: dict[int, WindowCall]) -> Relation:
    """Compute each call as an aggregate, and join it to the rows. `inputs` then reads the result."""
    rows, name = inputs.relation, new_alias()
    definition = rows.select([f"{sql} AS c{id_}" for id_, sql in rows.columns.items()])
    stored_rows = inputs.move_to(Relation.reading(name, rows.columns))
    joined = Relation(stored_rows.source, dict(stored_rows.columns))
    for id_, window in windows.items():
        call, keys = window.call.replace(windowed=False), list(map(inputs.key, window.partition))
        groups = Relation(stored_rows.source, {})
        key_ids = list(map(groups.hide, keys))
        states = {id_: (call, [groups.hide(inputs.part(part, call)) for part in parts_of(call)])}
        groups = finished(groups.nested(f"GROUP BY {', '.join(keys)}" if keys else ""), states).nested()
        tests = [f"{key} IS NOT DISTINCT FROM {groups.columns[n]}" for key, n in zip(keys, key_ids, strict=True)]
        joined.source += f" JOIN {groups.source} ON {' AND '.join(tests) or 'true'}"
        joined.columns[id_] = groups.columns[id_]
    select = joined.select([f"{sql} AS c{id_}" for id_, sql in joined.columns.items()])
    return inputs.move_to(Relation.reading(f"(WITH {name} AS MATERIALIZED ({definition}) {select})", joined.columns))


def _depends_on_ties(window: WindowCall) -> bool:
    if window.call.function.kind is Kind.WINDOW:
        return window.call.function.name in ("row_number", "lag", "lead", "ntile")
    is_whole = window.frame.start is None and window.frame.end is None
    return not is_whole or any(part.in_input_order for part in parts_of(window.call))


def _over(window: WindowCall, inputs: Operands) -> str:
    clauses = [f"PARTITION BY {', '.join(map(inputs.key, window.partition))}"] if window.partition else []
    order = [f"{inputs.key(key)} {key.direction}" for key in window.order]
    if window.frame.by_rows and _depends_on_ties(window):
        order += inputs.relation.sort_keys()
    if order:
        clauses.append(f"ORDER BY {', '.join(order)}")
    if window.call.function.frame is None:
        by_rows, start, end = window.frame
        key = window.order[0].type if window.order else t.VOID
        bounds = f"{_bound(start, 'PRECEDING', key)} AND {_bound(end, 'FOLLOWING', key)}"
        clauses.append(f"{'ROWS' if by_rows else 'RANGE'} BETWEEN {bounds}")
    return " ".join(clauses)


def _bound(offset: Literal | None, unbounded_side: str, key: t.DataType) -> str:
    if offset is None:
        return f"UNBOUNDED {unbounded_side}"
    if not offset.value:
        return "CURRENT ROW"
    size = literal(abs(offset.value), offset.type)
    if isinstance(offset.type, t.AnsiIntervalType) and isinstance(key, t.DatetimeType):
        size = f"{'to_months' if isinstance(offset.type, t.YearMonthIntervalType) else 'to_microseconds'}({size})"
    return f"{size} {'PRECEDING' if offset.value < 0 else 'FOLLOWING'}"

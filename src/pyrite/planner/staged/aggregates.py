"""Aggregates, DISTINCT and window functions."""

from __future__ import annotations

from collections.abc import Hashable, Sequence, Set
from functools import reduce
from typing import TYPE_CHECKING

from pyrite.model import types as t
from pyrite.model.expressions import Alias, Attribute, Expr, Named, SortOrder, unaliased
from pyrite.planner import plans as p
from pyrite.planner.calls import Apply, WindowCall, as_literal
from pyrite.planner.codegen.aggregates import order_for_aggregate, parts_of
from pyrite.planner.codegen.relation import Need, Order
from pyrite.planner.codegen.windows import order_for_window
from pyrite.planner.groups import scalar_call
from pyrite.planner.partials import Partials, counts_values_once
from pyrite.planner.slicing import HOLDING_VALUES, without_held_values
from pyrite.planner.staged.exchanges import by_keys, in_one_task, stored
from pyrite.planner.staged.partitions import numbered
from pyrite.planner.staged.pieces import Piece

if TYPE_CHECKING:
    from pyrite.planner.staged.stager import Stager


def aggregate(stager: Stager, plan: p.Aggregate, need: Need) -> Piece:
    order = order_for_aggregate(plan, need.order)
    piece, ready = stager.input_of(plan, Need(order), frozenset())
    assert isinstance(ready, p.Aggregate)
    piece = _aggregate(stager, piece, ready, order)
    piece = piece._replace(follows_tasks=not (need.order and plan.is_small))
    return piece if plan.keys else piece.at_most(1)


def _calls(plan: p.Aggregate) -> list[Apply]:
    return [alias.child for alias in plan.aggregates if isinstance(alias.child, Apply)]


def _aggregate(stager: Stager, piece: Piece, plan: p.Aggregate, order: Order) -> Piece:
    if piece.tasks == 1 or (plan.sets is None and piece.has_together(plan.keys)):
        return _in_place(stager, piece, plan)
    parts = [part for call in _calls(plan) for part in parts_of(call)]
    is_sensitive = any(part.in_input_order for part in parts)
    # The state of a list of all values is no smaller than its rows.
    shrinks = not any(part.function in HOLDING_VALUES and not part.distinct for part in parts)
    can_merge = shrinks and (piece.is_in_order or not is_sensitive)
    if can_merge and (partials := Partials.of(plan.replace(child=piece.plan))):
        return _in_two_steps(stager, piece, partials, order)
    piece, flat = _with_plain_inputs(piece, plan)
    calls = _calls(flat)
    by_arguments: dict[Hashable, list[Alias]] = {}
    for alias, call in zip(flat.aggregates, calls, strict=True):
        if counts_values_once(call):
            by_arguments.setdefault(tuple(arg.key for arg in call.args), []).append(alias)
    if not order and calls and all(map(counts_values_once, calls)):
        piece = piece.then(p.Distinct(tuple(piece.plan.output), piece.plan))
    has_few_rows = bool(flat.keys) and piece.size <= stager.options.task_bytes and not stager.options.is_forced
    if len(by_arguments) > 1 and not flat.keys and flat.sets is None:
        piece = _one_by_one(stager, piece, flat, list(by_arguments.values()), order)
    elif len(by_arguments) == 1 and shrinks and not is_sensitive and not has_few_rows and Partials.of(flat, True):
        piece = _by_values(stager, piece, flat, order)
    else:
        piece = _by_rows(stager, piece, flat, order)
    results = {column.id: column for column in piece.plan.output}
    pairs = zip(flat.output, plan.output, strict=True)
    return piece.selecting([Alias(results[made.id], own.name, own.id) for made, own in pairs])


def _in_place(stager: Stager, piece: Piece, plan: p.Aggregate) -> Piece:
    result = piece.under(plan)
    assert isinstance(result.plan, p.Aggregate)
    # DuckDB does not spill the aggregates that keep their values.
    if piece.is_cheap_to_rerun and (
        spilling := without_held_values(result.plan, piece.size / piece.tasks, stager.options.task_memory)
    ):
        return result._replace(plan=spilling)
    return result


def _in_two_steps(stager: Stager, piece: Piece, partials: Partials, order: Order) -> Piece:
    states = piece.then(partials.partial)._replace(placement=None)
    if not partials.width:
        states = states.at_most(piece.tasks)
    keys = states.plan.output[: partials.width]
    states = by_keys(stager, states, keys, order, "GROUP BY") if keys else in_one_task(stager, states, order)
    states = states.then(partials.merge(states.plan))
    return states.then(partials.finish(states.plan))


def _with_plain_inputs(piece: Piece, plan: p.Aggregate) -> tuple[Piece, p.Aggregate]:
    """Just the values that it reads, each computed once; and the aggregate over those, whose keys have new ids."""
    keys = [Alias.new(key, key.name) for key in plan.keys]
    values: dict[Hashable, Alias] = {}

    def column(expr: Expr) -> Expr:
        if isinstance(expr, SortOrder):
            return expr.replace(child=column(expr.child))
        return expr if as_literal(expr) else values.setdefault(expr.key, Alias.new(expr, "value")).attribute

    calls = tuple(alias.replace(child=alias.child.map_children(column)) for alias in plan.aggregates)
    piece = piece.selecting([*keys, *values.values()])
    return piece, plan.replace(keys=tuple(key.attribute for key in keys), aggregates=calls, child=piece.plan)


def _by_values(stager: Stager, piece: Piece, plan: p.Aggregate, order: Order) -> Piece:
    """Each value of the DISTINCT calls goes to one task, so that their states can be merged too."""
    args = next(call.args for call in _calls(plan) if counts_values_once(call))
    piece = by_keys(stager, piece, [*(plan.keys if plan.sets is None else ()), *args], order, "DISTINCT")
    partials = Partials.of(plan.replace(child=piece.plan), values_are_apart=True)
    assert partials is not None
    return piece.under(plan) if piece.tasks == 1 else _in_two_steps(stager, piece, partials, order)


def _one_by_one(stager: Stager, piece: Piece, plan: p.Aggregate, groups: list[list[Alias]], order: Order) -> Piece:
    """With no keys, the calls on each DISTINCT argument make one row, and those rows are joined."""
    rest = [alias for alias in plan.aggregates if not any(alias in group for group in groups)]
    piece, _ = stored(stager, piece, order)
    pieces = [
        _aggregate(stager, piece, p.Aggregate((), tuple(calls), piece.plan), order)
        for calls in [*groups, rest]
        if calls
    ]
    return pieces[0].then(reduce(lambda a, b: p.Join(a, b, "inner", None), [each.plan for each in pieces]))


def _by_rows(stager: Stager, piece: Piece, plan: p.Aggregate, order: Order) -> Piece:
    """All rows of a group go to one task."""
    if plan.sets is not None:
        piece, plan = _for_each_set(piece, plan)
    names = ", ".join(dict.fromkeys(call.name for call in _calls(plan)))
    return _in_place(stager, by_keys(stager, piece, plan.keys, order, f"the aggregate {names}"), plan)


def _for_each_set(piece: Piece, plan: p.Aggregate) -> tuple[Piece, p.Aggregate]:
    """Each row once for each grouping set, with NULL for the keys that the set lacks."""
    width = len(plan.keys)
    masks = sorted(sum(1 << (width - 1 - n) for n in range(width) if n not in chosen) for chosen in plan.sets or ())
    number = Attribute.new(t.StructField("set", t.LONG, False))
    piece = piece.then(
        p.Generate(scalar_call(f"range({len(masks)})", t.ArrayType(t.LONG)), [number], False, piece.plan)
    )
    mask = scalar_call(f"({masks}::BIGINT[])[{{0}} + 1]", t.LONG, number)
    keys: list[Named] = [
        Alias(
            scalar_call(f"CASE WHEN {{1}} & {1 << (width - 1 - n)} = 0 THEN {{0}} END", key.type, key, mask),
            key.name,
            key.id,
        )
        for n, key in enumerate(plan.keys)
    ]
    keys += [*[Alias(mask, column.name, column.id) for column in plan.set_id or ()], number]
    taken = {key.id for key in keys}
    piece = piece.selecting([*keys, *[column for column in piece.plan.output if column.id not in taken]])
    piece = piece._replace(rows=piece.rows * len(masks), size=piece.size * len(masks))
    return piece, p.Aggregate(tuple(key.attribute for key in keys), plan.aggregates, piece.plan)


def distinct(stager: Stager, plan: p.Distinct, need: Need) -> Piece:
    is_whole_row = plan.child.ids <= {key.id for key in plan.keys}
    keeps_order = bool(need.order and plan.is_small)
    order = Order.NONE if is_whole_row and not keeps_order else Order.KEYS
    piece = stager.stage(plan.child, Need(order))
    if is_whole_row and not piece.has_together(plan.keys):
        piece = piece.under(plan)
    return by_keys(stager, piece, plan.keys, order, "DISTINCT").under(plan)._replace(follows_tasks=not keeps_order)


def window(stager: Stager, plan: p.Window, need: Need, wanted: Set[int]) -> Piece:
    """Windows that share some keys share an exchange."""
    order = order_for_window(plan, need.order)
    piece, ready = stager.input_of(plan, Need(order), wanted)
    assert isinstance(ready, p.Window)
    groups = _by_common_keys(ready.calls)
    if piece.tasks == 1:
        return piece.under(ready)
    if counted := _counted_through(stager, piece, ready.calls, order):
        return counted
    ordinal = None
    if order and len(groups) > 1:
        piece, ordinal = piece.with_ordinal()
    for keys, calls in groups:
        piece = by_keys(stager, piece, keys, Order.NONE if ordinal else order, "a window")
        piece = piece.sorted_by(ordinal) if ordinal else piece
        piece = piece.then(p.Window(tuple(calls), piece.plan))
    return piece._replace(follows_tasks=not plan.is_small)


def _counted_through(stager: Stager, piece: Piece, calls: Sequence[Alias], order: Order) -> Piece | None:
    """A window that only numbers all rows needs no more of other tasks than how many rows they have."""
    window = calls[0].child
    assert isinstance(window, WindowCall)
    by_rows, start, end = window.frame
    if calls[1:] or window.partition or not by_rows or start is not None or end is None or end.value not in (0, -1):
        return None
    parts = [(part.function, part.arguments) for part in parts_of(window.call)]
    if window.call.filter is not None or parts not in ([("row_number", "{args}")], [("count", "*")]):
        return None
    if window.order:
        piece = piece.then(p.Sort(window.order, piece.plan, is_stable=bool(order)))._replace(follows_tasks=False)
    piece, position, _ = numbered(stager, piece)
    number = scalar_call(f"{{0}} + {end.value + 1}", window.type, position)
    return piece.selecting([*piece.plan.output, calls[0].replace(child=number)])


def _by_common_keys(calls: Sequence[Alias]) -> list[tuple[list[Expr], list[Alias]]]:
    """The last call, which decides the order of the rows, is the last of the last group."""
    groups: list[tuple[list[Expr], list[Alias]]] = []
    for alias in reversed(calls):
        assert isinstance(alias.child, WindowCall)
        own = [unaliased(key) for key in alias.child.partition]
        for keys, members in groups:
            common = [key for key in keys if any(key.key == other.key for other in own)]
            if common or not keys:
                keys[:] = common
                members.insert(0, alias)
                break
        else:
            groups.append((own, [alias]))
    return groups[::-1]

"""Joins. DuckDB orders those within a stage, and this module orders the inner joins that may need an exchange."""

from __future__ import annotations

from collections.abc import Sequence, Set
from itertools import chain
from typing import TYPE_CHECKING

from pyrite.model import types as t
from pyrite.model.expressions import Alias, Expr
from pyrite.planner import plans as p
from pyrite.planner.codegen.relation import Need, Order
from pyrite.planner.functions.registry import Part
from pyrite.planner.groups import COUNT, aggregate_call
from pyrite.planner.join_keys import Keys, key_pairs
from pyrite.planner.operators.logic import conjunction, conjuncts, implied
from pyrite.planner.staged import subqueries
from pyrite.planner.staged.early_filters import is_inner_join
from pyrite.planner.staged.joins import Side, is_worth_copying, together
from pyrite.planner.staged.partitions import spread
from pyrite.planner.staged.pieces import FILTERED_SHARE, Piece, Placement

if TYPE_CHECKING:
    from pyrite.planner.staged.stager import Stager

# With no keys, so many pairs of rows are worth sharing out, however few bytes they come from.
_MANY_PAIRS = 20_000_000
# The count of different keys is itself an estimate.
_MOST_ROWS_PER_KEY = 1.5
_SAMPLE_ROWS = 100_000


def join(stager: Stager, plan: p.Join, need: Need, wanted: Set[int]) -> Piece:
    order = Order.KEYS if need.order and plan.is_small else Order.NONE
    if plan.bindings:
        piece = subqueries.lateral(stager, plan, order, wanted)
    elif is_inner_join(plan) and not order:
        piece = _inner_joins(stager, plan, wanted)
    else:
        read = _read_by(plan.expressions) | wanted
        left, right = [stager.stage(side, Need(order), read) for side in plan.children]
        condition = subqueries.with_copies(stager, plan).expressions
        piece = _pair(stager, left, right, plan.how, conjuncts(condition[0]) if condition else [], order)
    return piece._replace(follows_tasks=not order)


def _read_by(exprs: Sequence[Expr]) -> set[int]:
    return {id_ for expr in exprs for id_ in expr.references}


def _pair(stager: Stager, left: Piece, right: Piece, how: str, conditions: Sequence[Expr], order: Order) -> Piece:
    keys = key_pairs(conditions, left.plan.ids, right.plan.ids)
    keeps_left, keeps_right = how in ("left", "full", "anti"), how in ("right", "full")
    is_large_product = not keys and right.rows > 1 and left.rows * right.rows > _MANY_PAIRS
    is_left_divided = not keeps_right and (how != "inner" or left.size >= right.size)
    if is_large_product and is_left_divided and not order and left.tasks < stager.options.cores:
        left = spread(stager, left, stager.options.cores)
    sides = (
        Side(left, [a for a, _ in keys], order, how in ("inner", "right"), not keeps_left),
        Side(right, [b for _, b in keys], order, not keeps_right, not keeps_right),
    )
    on = f" on {stager.report.listed(sides[0].keys)}" if keys else ""
    left, right = together(stager, *sides, f"{how.capitalize()} join{on}")
    plan = p.Join(left.plan, right.plan, how, conjunction(conditions) if conditions else None)
    is_filter = how in ("semi", "anti")
    rows = left.rows if is_filter else max(left.rows, right.rows) if conditions else left.rows * right.rows
    row_bytes = sum(side.size / max(side.rows, 1) for side in ([left] if is_filter else [left, right]))
    placements = [None if keeps_right else left.placement, right.placement if how in ("inner", "right") else None]
    placement = _combined([each for each in placements if each], keys if how == "inner" else ())
    share = left.share * (FILTERED_SHARE if is_filter else right.share if how == "inner" else 1)
    return Piece(plan, max(left.tasks, right.tasks), rows, rows * row_bytes, True, placement, share)


def _combined(placements: Sequence[Placement], equal: Keys) -> Placement | None:
    """After an inner join, a key is also held by the column that it was equated with."""
    if not placements:
        return None
    pairs = [a.references | b.references for a, b in equal if not a.children and not b.children]
    columns = tuple(ids.union(*[pair for pair in pairs if pair & ids]) for ids in placements[0].columns)
    return placements[0]._replace(columns=columns)


def _flattened(plan: p.Plan, inputs: list[p.Plan], conditions: list[Expr], seen: set[int]) -> None:
    """The inputs and conditions of a tree of inner joins. `seen` has the ids of the columns outside of `plan`."""
    below = plan
    while isinstance(below, p.Project) and not below.aliases:
        below = below.child
    # A column that a projection drops may have the id of another input's.
    if not is_inner_join(below) or below.ids & seen:
        inputs.append(plan)
        seen |= plan.ids
        return
    left, right = below.children
    outside = set(seen)
    _flattened(left, inputs, conditions, left_seen := outside | right.ids)
    seen |= left_seen - right.ids
    _flattened(right, inputs, conditions, seen)
    conditions += [part for condition in below.expressions for part in conjuncts(condition)]


def _inner_joins(stager: Stager, plan: p.Join, wanted: Set[int]) -> Piece:
    inputs: list[p.Plan] = []
    conditions: list[Expr] = []
    _flattened(plan, inputs, conditions, set())
    read = _read_by(conditions) | wanted
    pieces = [stager.stage(each, Need(), read).where(implied(conditions, each.ids)) for each in inputs]
    return _InnerJoins(stager, pieces, conditions, wanted).result()


class _InnerJoins:
    def __init__(self, stager: Stager, pieces: list[Piece], conditions: list[Expr], wanted: Set[int]) -> None:
        self._stager = stager
        self._pieces = pieces
        self._conditions = conditions
        self._wanted = wanted

    def result(self) -> Piece:
        *others, largest = self._by_size()
        may_shuffle = not all(is_worth_copying(self._stager, each.size, largest) for each in others)
        if may_shuffle:
            self._attach_lookups()
        while len(self._pieces) > 1:
            self._join(*self._next_pair(may_shuffle and len(self._pieces) > 2))
        return self._pieces[0]

    def _next_pair(self, is_careful: bool) -> tuple[Piece, Piece]:
        """The largest two that have a key. If it `is_careful`, those whose rows would multiply come last."""
        pieces = self._by_size()[::-1]
        pairs = [(large, small) for n, large in enumerate(pieces) for small in pieces[n + 1 :]]
        keyed = [pair for pair in pairs if self._keys(*pair)]
        safe = (pair for pair in keyed if not is_careful or self._has_unique_side(*pair))
        related = (pair for pair in pairs if self._between(*pair))
        return next(chain(safe, keyed, related), (pieces[-2], pieces[-1]))

    def _has_unique_side(self, large: Piece, small: Piece) -> bool:
        ours, theirs = zip(*self._keys(large, small), strict=True)
        return _are_unique(self._stager, small, theirs, True) or _are_unique(self._stager, large, ours, True)

    def _attach_lookups(self) -> None:
        """Ahead of any shuffle, join each small input that can't multiply the rows of its neighbour."""
        while len(self._pieces) > 2:
            pieces = self._by_size()
            pairs = ((large, small) for n, small in enumerate(pieces) for large in pieces[n + 1 :])
            if not (pair := next((pair for pair in pairs if self._is_lookup(*pair)), None)):
                return
            self._join(*pair)

    def _is_lookup(self, large: Piece, small: Piece) -> bool:
        keys = [key for _, key in self._keys(large, small)]
        if not keys or not is_worth_copying(self._stager, small.size, large):
            return False
        return _are_unique(self._stager, small, keys, False)

    def _by_size(self) -> list[Piece]:
        return sorted(self._pieces, key=lambda piece: piece.size)

    def _between(self, a: Piece, b: Piece) -> list[Expr]:
        ids = a.plan.ids | b.plan.ids
        return [condition for condition in self._conditions if condition.references <= ids]

    def _keys(self, a: Piece, b: Piece) -> Keys:
        return key_pairs(self._conditions, a.plan.ids, b.plan.ids)

    def _join(self, a: Piece, b: Piece) -> None:
        conditions = self._between(a, b)
        self._conditions = [condition for condition in self._conditions if condition not in conditions]
        joined = _pair(self._stager, a, b, "inner", conditions, Order.NONE)
        joined = joined.keeping(_read_by(self._conditions) | self._wanted)
        self._pieces = [*(each for each in self._pieces if each is not a and each is not b), joined]


def _are_unique(stager: Stager, piece: Piece, keys: Sequence[Expr], by_sample: bool) -> bool:
    """Whether few rows share their keys. The first rows of a large input show only if very many do."""
    if stager.is_dry or not all(feed.is_lasting for feed in piece.feeds):
        return stager.is_dry or by_sample
    question = piece.plan, by_sample, *[key.key for key in keys]
    if question not in stager.unique:
        rows = p.Limit(_SAMPLE_ROWS, 0, piece.plan) if by_sample else piece.plan
        different = aggregate_call([Part("approx_count_distinct", "hash({args})")], "{0}", t.LONG, *keys)
        plan = p.Aggregate((), (Alias.new(COUNT, "rows"), Alias.new(different, "keys")), rows)
        counting = piece.then(plan)._replace(tasks=1 if by_sample else piece.tasks)
        batches = [batch for some in stager.fetch(counting, Order.NONE, "to count keys") for batch in some]
        count, distinct = (sum(batch.column(n)[0].as_py() for batch in batches) for n in (0, 1))
        stager.unique[question] = count <= _MOST_ROWS_PER_KEY * distinct
    return stager.unique[question]

"""Brings the two sides of a join into the same tasks, in a way that follows from their measured sizes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from statistics import median
from typing import TYPE_CHECKING, NamedTuple

from pyrite.engine.dataset import Part
from pyrite.model import types as t
from pyrite.model.expressions import Attribute, Expr
from pyrite.planner.codegen.relation import Order
from pyrite.planner.groups import scalar_call
from pyrite.planner.staged import bloom
from pyrite.planner.staged.exchanges import (
    Exchange,
    Hashed,
    bucket_count,
    copied,
    even_groups,
    gather,
    grouped,
    in_one_task,
    whole,
)
from pyrite.planner.staged.feeds import value_of
from pyrite.planner.staged.pieces import Piece, Scheme
from pyrite.planner.staged.report import size_text

if TYPE_CHECKING:
    from pyrite.planner.staged.stager import Stager

_MAX_FILTER_BITS = 1 << 27
# A filter pays where the side that it thins is this many times as large as the one that it is made from.
_WORTH_A_FILTER = 4


class Side(NamedTuple):
    piece: Piece
    keys: Sequence[Expr]
    order: Order
    may_copy: bool
    """Whether the result stays the same if several tasks have its rows, and the other side's are divided."""
    may_thin: bool
    """Whether it does if the rows that match none of the other side's are left out."""


def is_worth_copying(stager: Stager, size: float, other: Piece) -> bool:
    """Whether reading so much in each task of the other side costs less than shuffling that side."""
    options = stager.options
    moves_less = size <= options.max_copied_bytes and 2 * size * (other.tasks - 1) <= other.size
    return size <= options.broadcast_bytes or moves_less


def repeated(stager: Stager, piece: Piece, order: Order, other: Piece) -> Piece | None:
    """The piece as a plan that each task of the other computes for itself, where that is cheap."""
    size = None if order else piece.size_to_repeat
    if size is None or (piece.has_aggregate and size > stager.options.broadcast_bytes):
        return None
    return copied(piece) if is_worth_copying(stager, size, other) else None


def for_each_task(stager: Stager, piece: Piece, order: Order, other: Piece) -> Piece:
    """All its rows in each task of the other, however many they are."""
    if found := repeated(stager, piece, order, other):
        return found
    exchange = gather(stager, piece, order)
    if piece.size > stager.options.broadcast_bytes >= 0 and exchange.size > stager.options.max_copied_bytes:
        stager.report.note(f"Each task reads all {size_text(exchange.size)}: no key divides them.")
    return whole(stager, exchange)


def together(stager: Stager, left: Side, right: Side, what: str) -> tuple[Piece, Piece]:
    """Pieces in which rows with equal keys meet. They have the same tasks, unless one is whole in each."""
    if left.piece.tasks == right.piece.tasks == 1:
        return left.piece, right.piece
    is_swapped = (left.piece.size, not left.may_copy) > (right.piece.size, not right.may_copy)
    small, large = (right, left) if is_swapped else (left, right)
    is_settled = not left.keys or (small.may_copy and is_worth_copying(stager, small.piece.size, large.piece))
    if not is_settled and large.piece.size * large.piece.share < small.piece.size * small.piece.share:
        small, large, is_swapped = large, small, not is_swapped
    a, b, how = _meet(stager, small, large) if left.keys else _without_keys(stager, small, large)
    stager.report.note(f"{what}: {how}.")
    return (b, a) if is_swapped else (a, b)


def _without_keys(stager: Stager, small: Side, large: Side) -> tuple[Piece, Piece, str]:
    if small.may_copy:
        return for_each_task(stager, small.piece, small.order, large.piece), large.piece, "broadcast"
    if large.may_copy:
        return small.piece, for_each_task(stager, large.piece, large.order, small.piece), "broadcast"
    a, b = (in_one_task(stager, side.piece, side.order) for side in (small, large))
    return a, b, "in one task, since it has no keys"


def _meet(stager: Stager, small: Side, large: Side) -> tuple[Piece, Piece, str]:
    """`small` is the side that is guessed to be so. It runs first, and its true size decides the rest."""
    if _are_placed_alike(small, large):
        return small.piece, large.piece, "no shuffle, since both sides are divided alike"
    if small.may_copy and (found := repeated(stager, small.piece, small.order, large.piece)):
        return found, large.piece, "broadcast, by reading the small side in each task"
    if small.may_copy and small.piece.size <= stager.options.broadcast_bytes:
        gathered = gather(stager, small.piece, small.order)
        if is_worth_copying(stager, gathered.size, large.piece):
            return whole(stager, gathered), large.piece, f"broadcast of {size_text(gathered.size)}"
        small = small._replace(piece=gathered.read([range(1)]))
    placement = large.piece.placement if large.piece.tasks >= stager.options.cores else None
    places = placement and placement.among(large.keys)
    if placement and places:
        keys, scheme = [small.keys[n] for n in places], placement.scheme
    else:
        keys, scheme = list(small.keys), Scheme.of(small.keys, bucket_count(stager, large.piece.size))
    first = Hashed(stager, small.piece, keys, scheme, small.order)
    if scheme.groups:
        return first.placed(scheme.groups), large.piece, "shuffle of one side, to where the other's keys are"
    if small.may_copy and is_worth_copying(stager, first.size, large.piece):
        return whole(stager, first), large.piece, f"broadcast of {size_text(first.size)}, as measured"
    thinned = _thinned(stager, large, first, small)
    second = Hashed(stager, thinned or large.piece, large.keys, scheme, large.order)
    if large.may_copy and second.size <= stager.options.broadcast_bytes < first.size / stager.options.cores:
        how = f"broadcast of {size_text(second.size)}, as measured"
        return first.placed(first.groups()), whole(stager, second), how
    a, b, how = _shuffled(stager, (first, second), (large.may_copy, small.may_copy))
    return a, b, how + ", behind a Bloom filter" * (thinned is not None)


def _are_placed_alike(a: Side, b: Side) -> bool:
    ours, theirs = a.piece.placement, b.piece.placement
    if ours is None or theirs is None or ours.scheme != theirs.scheme:
        return False
    pairs = [
        (x.id, y.id)
        for x, y in zip(a.keys, b.keys, strict=True)
        if isinstance(x, Attribute) and isinstance(y, Attribute)
    ]
    columns = zip(ours.columns, theirs.columns, strict=True)
    return all(any(x in xs and y in ys for x, y in pairs) for xs, ys in columns)


def _shuffled(stager: Stager, sides: tuple[Hashed, Hashed], may_split: tuple[bool, bool]) -> tuple[Piece, Piece, str]:
    """Each task reads the same buckets of both sides. A skewed bucket is shared out by the tasks that wrote it."""
    cuts = [_skewed(stager, side) if is_allowed else {} for side, is_allowed in zip(sides, may_split, strict=True)]
    skewed = sorted({*cuts[0], *cuts[1]})
    sizes = [a + b for a, b in zip(sides[0].sizes, sides[1].sizes, strict=True)]
    if not skewed:
        groups = grouped(stager, sizes)
        return sides[0].placed(groups), sides[1].placed(groups), f"shuffle, {len(sizes)} buckets to {len(groups)} tasks"
    parts: list[tuple[Part, Part]] = []
    for start, end in zip([-1, *skewed], [*skewed, len(sizes)], strict=True):
        for group in grouped(stager, sizes[start + 1 : end]) if end > start + 1 else ():
            parts.append((part := Part(range(start + 1 + group.start, start + 1 + group.stop)), part))
        if end < len(sizes):
            ours, theirs = ([Part(range(end, end + 1), maps) for maps in cut.get(end, [None])] for cut in cuts)
            parts += [(a, b) for a in ours for b in theirs]
    a, b = (side.read([pair[n] for pair in parts], follows_tasks=False) for n, side in enumerate(sides))
    return a, b, f"shuffle, {len(sizes)} buckets to {len(parts)} tasks, splitting {len(skewed)} skewed"


def _skewed(stager: Stager, exchange: Exchange) -> dict[int, Sequence[range | None]]:
    """For each bucket that is much larger than the others, the runs of map tasks that its shares come from."""
    if stager.options.skew is None or exchange.maps == 1:
        return {}
    factor, least = stager.options.skew
    usual = median(exchange.sizes)
    share = max(usual, stager.options.task_bytes)
    large = {n: size for n, size in enumerate(exchange.sizes) if size > max(factor * usual, least)}
    return {n: even_groups(exchange.maps, min(exchange.maps, max(2, round(size / share)))) for n, size in large.items()}


def _thinned(stager: Stager, large: Side, exchange: Exchange, small: Side) -> Piece | None:
    """The large side behind a Bloom filter of the small side's keys, where that is likely to pay.

    The filter is computed by a stage, so it is in the lineage, and follows the small side if that is computed again.
    """
    options, keys = stager.options, sum(exchange.counts)
    is_selective = small.piece.is_filtered or keys * bloom.BITS_PER_KEY < large.piece.rows
    is_smaller = max(exchange.size, options.min_task_bytes) * _WORTH_A_FILTER <= large.piece.size
    if not (options.uses_bloom and large.may_thin and is_selective and is_smaller):
        return None
    if (bits := bloom.bits_for(keys)) > _MAX_FILTER_BITS:
        return None
    rows = exchange.read([range(exchange.buckets)])
    plan = bloom.bloom_filter(bits, small.keys, rows.plan)
    value = value_of(gather(stager, rows.then(plan).at_most(1), Order.NONE).bitmap())
    test = scalar_call(partial(bloom.might_contain, bits), t.BOOLEAN, value, *large.keys)
    return large.piece.where([test.replace(name="might_contain")])

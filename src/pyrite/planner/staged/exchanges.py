"""Exchanges: the ends of stages. Each deals a piece's rows into buckets, which later tasks read in groups."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from pyrite.engine.dataset import Dataset, Narrow, Part, even_spans
from pyrite.engine.work import Statistics
from pyrite.model.expressions import Attribute, Expr
from pyrite.native.arrow import arrow_schema
from pyrite.planner.codegen.relation import Order
from pyrite.planner.rules.traversal import bottom_up
from pyrite.planner.staged import tasks
from pyrite.planner.staged.feeds import Block, Fed, Feed, Share, Sorted
from pyrite.planner.staged.pieces import Piece, Placement, Scheme, hashable, width_of

if TYPE_CHECKING:
    from pyrite.planner.staged.stager import Stager

_BUCKETS_PER_CORE = 8
_MAX_BUCKETS = 8192
# Past this, one task puts a broadcast's files together.
_MOST_FILES_FOR_EACH_TASK = 32


class Exchange:
    """Its stage runs when its sizes are first asked for, or else with the stage that reads it."""

    def __init__(
        self,
        stager: Stager,
        piece: Piece,
        how: str,
        buckets: int,
        route: Expr | Sequence[int],
        order: Order | Attribute = Order.NONE,
        numbers: Sequence[int] | None = None,
    ) -> None:
        """`route` gives each row's bucket, or each task's. Only the tasks `numbers` run, by default all.

        With the `order` STREAM, each bucket has its rows in order. With KEYS, so have any rows that are read together.
        It may also be the piece's last column, if that is its ordinal.
        """
        self._stager = stager
        self._piece = piece
        self._plan = piece.plan
        self.buckets = buckets
        self.maps = piece.tasks if numbers is None else len(numbers)
        if isinstance(order, Attribute):
            self._plan = piece.keeping(piece.plan.ids - {order.id}).plan
        elif order is Order.KEYS or (order is Order.STREAM and not piece.is_in_order):
            piece, order = piece.with_ordinal()
        self._has_ordinal = isinstance(order, Attribute)
        self._schema = piece.plan.schema
        if isinstance(route, Expr):
            piece, _ = piece.adding(route, "bucket")
        rows = stager.dataset(piece, Order.NONE if isinstance(order, Attribute) else order, how, numbers)
        self._entry = stager.report.last
        splits = None if isinstance(route, Expr) else route
        routed = Dataset(tasks.Route(splits is None), self.maps, [Narrow(rows)], splits=splits, columnar=True)
        self._shuffle = stager.engine.shuffle(routed, buckets)

    @cached_property
    def _statistics(self) -> Statistics:
        if self._stager.is_dry:
            piece, count = self._piece, self.buckets
            return Statistics([-int(-piece.size // count)] * count, [-int(-piece.rows // count)] * count)
        found = self._stager.engine.map_statistics(self._shuffle)
        self._entry.measured(sum(found.rows), sum(found.bytes))
        return found

    @property
    def counts(self) -> list[int]:
        """The rows of each bucket."""
        return self._statistics.rows

    @cached_property
    def sizes(self) -> list[int]:
        """The files are compressed, so their size counts only where the types suggest less."""
        width = width_of(self._schema)
        return [max(size, rows * width) for size, rows in zip(*self._statistics, strict=True)]

    @property
    def size(self) -> int:
        return sum(self.sizes)

    def blocks(self, parts: Sequence[Part], is_counted: bool = False) -> list[Block]:
        counts = [sum(self.counts[n] for n in part.reducers) for part in parts] if is_counted else None
        dataset = Dataset(tasks.Receive(), len(parts), [self._shuffle.regrouped(parts)], splits=counts, columnar=True)
        return [(dataset, number) for number in range(len(parts))]

    def read(self, groups: Sequence[range | Part], follows_tasks: bool = True, is_counted: bool = False) -> Piece:
        """A task for each group of buckets. If they `follows_tasks`, their order is that of the buckets."""
        parts = [group if isinstance(group, Part) else Part(group) for group in groups]
        blocks = self.blocks(parts, is_counted)
        piece = self.piece_of([[block] for block in blocks], follows_tasks)
        assert isinstance(piece.plan, Fed)
        piece.plan.feed.read_whole_from(self.blocks([Part(range(self.buckets))]))
        return piece

    def piece_of(self, blocks: Sequence[Sequence[Block]], follows_tasks: bool = True) -> Piece:
        piece, is_measured = self._piece, "_statistics" in vars(self)
        rows, size = (sum(self.counts), self.size) if is_measured else (piece.rows, piece.size)
        fed = Fed.like(self._plan, Feed.of_blocks(f"stage {self._entry.number}", self._schema, blocks, size))
        fed.feed.is_lasting = True
        if self._has_ordinal:
            way = Sorted.BY_TASK_AND_COLUMN if follows_tasks and len(blocks) > 1 else Sorted.BY_COLUMN
            fed = fed.replace(sorted=way, order_position=len(self._schema) - 1)
        return Piece(fed, len(blocks), rows, size, follows_tasks or not self._has_ordinal, None, piece.share)

    def bitmap(self) -> Feed:
        """Its one value, for every task."""
        share = Share(tasks.Batches(arrow_schema(self._schema), 1, is_bitmap=True), self.blocks([Part(range(1))]))
        feed = Feed(f"stage {self._entry.number}", [], 0, share)
        feed.is_lasting = True
        return feed.copied()

    def groups(self, least_bytes: int | None = None) -> list[range]:
        return grouped(self._stager, self.sizes, least_bytes)


class Hashed(Exchange):
    """Rows with equal keys go to one bucket."""

    def __init__(self, stager: Stager, piece: Piece, keys: Sequence[Expr], scheme: Scheme, order: Order) -> None:
        self._keys = keys
        self._scheme = scheme
        how = f"by the hash of {stager.report.listed(keys)} into {scheme.buckets} buckets"
        super().__init__(stager, piece, how, scheme.buckets, scheme.target(keys), order)

    def placed(self, groups: Sequence[range], follows_tasks: bool = False) -> Piece:
        placement = Placement.of(self._scheme._replace(groups=tuple(groups)), self._keys)
        return self.read(groups, follows_tasks)._replace(placement=placement)


def bucket_count(stager: Stager, size: float) -> int:
    """Several for each task that the guessed size calls for, so that they can be regrouped by the true sizes."""
    options = stager.options
    wanted = max(_BUCKETS_PER_CORE * options.cores, int(2 * size // options.task_bytes))
    return options.buckets or min(wanted, _MAX_BUCKETS)


def grouped(stager: Stager, sizes: Sequence[int], least_bytes: int | None = None) -> list[range]:
    """Runs of buckets of about one size, a run for each task."""
    options = stager.options
    if not options.coalesces:
        return [range(n, n + 1) for n in range(len(sizes))]
    totals = [0, *accumulate(sizes)]
    count = options.tasks_for(totals[-1], options.task_bytes, least_bytes)
    cuts = {0: 0}
    for number in range(1, count):
        wanted = totals[-1] * number / count
        after = bisect_left(totals, wanted)
        cut = min(after - 1, after, key=lambda place: abs(totals[place] - wanted))
        if totals[cut] < totals[-1]:
            cuts.setdefault(totals[cut], cut)
    return [range(*ends) for ends in pairwise([*cuts.values(), len(sizes)])]


def even_groups(buckets: int, count: int) -> list[range]:
    """In the way that `coalesce` merges partitions."""
    return [range(*ends) for ends in even_spans(buckets, count)]


def gather(stager: Stager, piece: Piece, order: Order, numbers: Sequence[int] | None = None) -> Exchange:
    count = piece.tasks if numbers is None else len(numbers)
    return Exchange(stager, piece, "to one bucket", 1, [0] * count, min(order, Order.STREAM), numbers)


def in_one_task(stager: Stager, piece: Piece, order: Order, reason: str | None = None) -> Piece:
    """`reason` is for `explain`, where the rows may be many."""
    if piece.tasks == 1:
        return piece
    gathered = gather(stager, piece, order).read([range(1)])
    if reason:
        stager.report.note(f"In one task: {reason}.")
    return gathered


def store(stager: Stager, piece: Piece, order: Order) -> Exchange:
    """A bucket for each task, so that the rows can be counted, or read more than once."""
    return Exchange(stager, piece, "to a bucket each", piece.tasks, range(piece.tasks), min(order, Order.STREAM))


def stored(stager: Stager, piece: Piece, order: Order, is_counted: bool = False) -> tuple[Piece, list[int]]:
    """The same rows in the same tasks, and how many each has."""
    exchange = store(stager, piece, order)
    counts = exchange.counts
    again = exchange.read(even_groups(piece.tasks, piece.tasks), piece.is_in_order, is_counted)
    return again._replace(placement=piece.placement), counts


def by_keys(
    stager: Stager, piece: Piece, keys: Sequence[Expr], order: Order, what: str, least_bytes: int | None = None
) -> Piece:
    """The rows, with those of equal keys in one task. `what` names the operator that needs that."""
    if piece.has_together(keys) and (least_bytes is None or piece.tasks >= stager.options.cores):
        return piece
    if not (usable := hashable(keys)):
        return in_one_task(stager, piece, order, f"{what} has no keys to divide its rows by")
    scheme = Scheme.of(usable, bucket_count(stager, piece.size))
    exchange = Hashed(stager, piece, usable, scheme, Order.KEYS if order else order)
    return exchange.placed(exchange.groups(least_bytes))


def copied(piece: Piece) -> Piece:
    """A piece that has a `size_to_repeat`, as a plan that gives each task all its rows."""
    plan = bottom_up(piece.plan, [lambda x: x.replace(feed=x.feed.copied()) if isinstance(x, Fed) else x])
    return piece._replace(plan=plan, tasks=1, placement=None)


def whole(stager: Stager, exchange: Exchange) -> Piece:
    """All its rows, for each task."""
    piece = exchange.read([range(exchange.buckets)])
    if exchange.maps > _MOST_FILES_FOR_EACH_TASK:
        piece = gather(stager, piece, Order.STREAM).read([range(1)])
    return copied(piece)

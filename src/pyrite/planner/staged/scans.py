"""Sources as feeds. Tasks open files and ranges themselves. Any other source is read in the driver."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyrite.engine import codec
from pyrite.engine.dataset import Dataset
from pyrite.model.expressions import Expr
from pyrite.planner import plans as p
from pyrite.planner.cache import StoredRows
from pyrite.planner.codegen.relation import Need
from pyrite.planner.first_rows import FirstRows
from pyrite.planner.physical import send
from pyrite.planner.staged import subqueries, tasks
from pyrite.planner.staged.exchanges import even_groups
from pyrite.planner.staged.feeds import Fed, Feed, Share
from pyrite.planner.staged.pieces import Piece, Placement, Scheme, width_of
from pyrite.planner.staging import is_private
from pyrite.storage import line_ranges, splits
from pyrite.storage.files import FileSource
from pyrite.storage.memory import ArrowRows, InlineRows, Range
from pyrite.storage.source import Source

if TYPE_CHECKING:
    from pyrite.planner.staged.stager import Stager

# Local data up to this size travels with each task that reads it.
_MAX_CARRIED_BYTES = 1 << 20
_FIRST_BATCH_ROWS = 2048
_MAX_RANGE_TASKS_PER_CORE = 16
_MAX_BUCKET_TASKS_PER_CORE = 8


def scan(stager: Stager, plan: p.Scan, need: Need, condition: Expr | None = None) -> Piece:
    """Rows that fail the `condition` may be left out."""
    source = plan.source
    if isinstance(source, FirstRows):
        return _first_rows(stager, source, need)
    if isinstance(source, StoredRows) and not stager.is_dry:
        source.fill()
    if isinstance(source, StoredRows) and source.in_executors is not None:
        return source.in_executors.piece(stager, plan, need, condition)
    if isinstance(source, FileSource) and not any(is_private(root, stager.engine) for root in source.roots):
        return _files(stager, plan, source, need)
    if isinstance(source, Range):
        return _range(stager, plan, source, need)
    if found := source.as_dataset(plan.positions):
        feed = Feed.of_dataset(source.describe(), found.dataset, found.schema, stager.options.task_bytes)
        return _piece(Fed(feed, plan.columns, tuple(found.positions), plan.is_small))
    return _from_driver(stager, plan, need)


def _first_rows(stager: Stager, source: FirstRows, need: Need) -> Piece:
    """The limit above stops each task by itself. Small batches keep Python code from running far ahead of it."""
    usual, stager.batch_rows = stager.batch_rows, _FIRST_BATCH_ROWS
    piece = stager.stage(source.plan, need)
    stager.batch_rows = usual
    return piece


def _piece(fed: Fed, rows: float | None = None) -> Piece:
    size = fed.feed.size
    return Piece(fed, len(fed.feed.shares), size / width_of(fed.columns) if rows is None else rows, size)


def _read(source: Source, plan: p.Scan) -> Share:
    return Share(tasks.Read(codec.dumps(source), plan.positions, splits.stamps_of(source.files)))


def _of_sources(plan: p.Scan, parts: Sequence[Source], whole: Source | None, rows: float) -> Piece:
    shares = [_read(part, plan) for part in parts]
    for_one = shares[0] if len(shares) == 1 else None if whole is None else _read(whole, plan)
    feed = Feed(plan.source.describe(), shares, rows * width_of(plan.columns), for_one)
    feed.is_lasting = feed.is_fixed = True
    return _piece(Fed.like(plan, feed), rows)


def _range(stager: Stager, plan: p.Scan, source: Range, need: Need) -> Piece:
    size, options = source.size or 0, stager.options
    count = min(options.tasks_for(size, options.split_bytes), options.cores * _MAX_RANGE_TASKS_PER_CORE)
    count = source.num_partitions or 1 if stager.is_aligned(plan, need) else count
    return _of_sources(plan, splits.splits_of(Range(source.values, count), count), source, size // 8)


def _files(stager: Stager, plan: p.Scan, source: FileSource, need: Need) -> Piece:
    options = stager.options
    source = source.settled()
    size = source.size or 0
    rows = splits.guess_rows(source, width_of(source.schema))
    is_copyable = rows * width_of(plan.columns) <= max(options.max_copied_bytes, options.broadcast_bytes)
    whole = source.detached(plan.positions) if is_copyable else None
    count = options.tasks_for(size, options.split_bytes)
    if not need.order and (piece := _by_bucket(stager, plan, source, count, whole, rows)):
        return piece
    if len(source.schema) not in plan.positions:  # `_metadata` describes whole files.
        ranges = line_ranges.cut(source.format, list(source.listing), count, checks=not stager.is_dry)
        source = source.with_files({part: spec for file, spec in source.listing.items() for part in ranges[file]})
    parts = splits.detached_splits(source, count, plan.positions)
    if 2 * len(parts) <= count and size > options.split_bytes:
        stager.report.note(f"A task for each file: these files of the format {source.format.name} can't be cut.")
    return _of_sources(plan, parts, whole, rows)


def _by_bucket(
    stager: Stager, plan: p.Scan, source: FileSource, least: int, whole: Source | None, rows: float
) -> Piece | None:
    """A table's buckets as tasks, unless that would make too few of them."""
    columns = dict(zip(plan.positions, plan.columns, strict=True))
    if source.buckets is None or not columns.keys() >= set(source.buckets.positions):
        return None
    count, cores = source.buckets.total, stager.options.cores
    if count < min(least, cores) or (files := splits.files_by_bucket(source)) is None:
        return None
    groups = even_groups(count, min(count, max(least, cores * _MAX_BUCKET_TASKS_PER_CORE)))
    listings = [{file: spec for bucket in group for file, spec in files[bucket].items()} for group in groups]
    piece = _of_sources(
        plan, [source.with_files(listing).detached(plan.positions) for listing in listings], whole, rows
    )
    keys = [columns[position] for position in source.buckets.positions]
    return piece._replace(placement=Placement.of(Scheme.of(keys, count, True)._replace(groups=tuple(groups)), keys))


def _from_driver(stager: Stager, plan: p.Scan, need: Need) -> Piece:
    source, options = plan.source, stager.options
    size = options.task_bytes * options.cores if source.size is None else source.size
    count = None if stager.is_aligned(plan, need) else options.tasks_for(size, options.task_bytes)
    is_local = isinstance(source, InlineRows | ArrowRows)
    if isinstance(source, InlineRows | ArrowRows) and count == 1 and size <= _MAX_CARRIED_BYTES:
        return _of_sources(plan, [source], source, source.length)
    if not is_local and not isinstance(source, StoredRows):
        stager.report.note(f"Through the driver: {source.describe()} can be read only there.")
    return _sent(plan, source.describe(), send(plan, stager.database, count), size)


def _sent(plan: p.Plan, label: str, dataset: Dataset, size: float) -> Piece:
    feed = Feed.of_dataset(label, dataset, plan.schema, size / dataset.num_partitions)
    feed.read_whole_from([(dataset, number) for number in range(dataset.num_partitions)])
    feed.is_lasting = True
    return _piece(Fed.like(plan, feed))


def inline(stager: Stager, plan: p.InlineTable) -> Piece:
    size = len(plan.rows) * width_of(plan.columns)
    if stager.options.is_forced and len(plan.rows) > 1 and not plan.subqueries:
        return _sent(plan, "VALUES", send(plan, stager.database, stager.options.cores), size)
    return Piece(subqueries.with_copies(stager, plan), 1, len(plan.rows), size)

"""Edges in vertex-cut partitions: each edge is in one, and a vertex is in all that have an edge of it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.arrays import Blocks
from pyrite.graph.stored.compiling import Array
from pyrite.graph.stored.index import mixed
from pyrite.graph.stored.routing import Route, length_of, route_to
from pyrite.graph.stored.sparse import NUMBER, Rows, numbers
from pyrite.graph.stored.strategies import PartitionStrategy
from pyrite.graph.tables import taken

SOURCE, DESTINATION = 0, 1
"""The ends of an edge."""

_CELL_BITS = 12
_SAMPLE_STEP = 17


class Edges(NamedTuple):
    """In no order, by the numbers of their vertices."""

    sources: Array
    destinations: Array
    attributes: tuple[pa.Array, ...] = ()

    def at(self, places: Array) -> Edges:
        attributes = tuple(taken(column, places) for column in self.attributes)
        return Edges(self.sources[places], self.destinations[places], attributes)


class Partition(NamedTuple):
    """A row for each destination, which holds its sources. Both are positions on the partition's routes."""

    routes: tuple[Route, Route]
    """To its sources, and to its destinations."""
    rows: Rows
    attributes: tuple[pa.Array, ...] = ()

    @classmethod
    def of(cls, pieces: list[Edges]) -> Partition:
        to_sources, sources = route_to([piece.sources for piece in pieces])
        to_destinations, destinations = route_to([piece.destinations for piece in pieces])
        size = length_of(to_destinations)
        rows = Rows.of(list(zip(destinations, sources, strict=True)), size)
        if not (pieces and pieces[0].attributes):
            return cls((to_sources, to_destinations), rows)
        order = Rows.of([(np.concatenate(destinations), numbers(len(rows.values)))], size).values
        columns = zip(*[piece.attributes for piece in pieces], strict=True)
        return cls((to_sources, to_destinations), rows, tuple(taken(pa.concat_arrays(c), order) for c in columns))

    def positions(self, end: int) -> Array:
        """For each edge, where one of its ends is on the route."""
        return self.rows.values if end == SOURCE else self.rows.row_of_each()

    def numbered(self, end: int) -> Array:
        route, positions = self.routes[end], self.positions(end)
        if not isinstance(route, slice):
            return route.take(positions)
        return positions + NUMBER(route.start) if route.start else positions

    def edges(self) -> Edges:
        return Edges(self.numbered(SOURCE), self.numbered(DESTINATION), self.attributes)


def partitioned(edges: Blocks[Edges], size: int, strategy: PartitionStrategy, parts: int) -> Blocks[Partition]:
    """`size` is the number of vertices."""
    if strategy is PartitionStrategy.DestinationRange:
        choose = _by_range(edges, size, parts)
    else:
        choose = partial(_by_hash, strategy, parts)
    return edges.regroup(partial(_split, choose, parts), parts, _joined)


def _by_range(edges: Blocks[Edges], size: int, parts: int) -> Callable[[Edges], Array]:
    """Ranges of destinations that have about as many edges each."""
    shift = max(size.bit_length() - _CELL_BITS, 0)
    counts = edges.sum(_sampled_cells, shift) if len(edges) and parts > 1 else np.zeros(1 << _CELL_BITS, np.int64)
    middles = np.cumsum(counts) - counts // 2
    return partial(_in_cells, shift, (middles * parts // (counts.sum() + 1)).astype(NUMBER))


def _sampled_cells(edges: Edges, shift: int) -> Array:
    return np.bincount(edges.destinations[::_SAMPLE_STEP] >> shift, minlength=1 << _CELL_BITS)


def _in_cells(shift: int, cells: Array, edges: Edges) -> Array:
    return cells.take(edges.destinations >> shift)


def _by_hash(strategy: PartitionStrategy, parts: int, edges: Edges) -> Array:
    def below(limit: int, keys: Array) -> Array:
        return (mixed(keys) >> np.uint64(32)).astype(NUMBER) % NUMBER(limit)

    sources, destinations, _ = edges
    match strategy:
        case PartitionStrategy.EdgePartition1D:
            return below(parts, sources)
        case PartitionStrategy.EdgePartition2D:
            # Each partition is a cell of a grid, whose columns may differ in height by one.
            width = math.isqrt(parts)
            firsts = (np.arange(width + 1) * parts // width).astype(NUMBER)
            column = np.repeat(numbers(width), np.diff(firsts))[below(parts, sources)]
            return firsts[column] + below(1 << 31, destinations) % np.diff(firsts)[column]
        case PartitionStrategy.CanonicalRandomVertexCut:
            sources, destinations = np.minimum(sources, destinations), np.maximum(sources, destinations)
    return below(parts, mixed(sources) ^ destinations)


def _split(choose: Callable[[Edges], Array], parts: int, edges: Edges) -> Iterator[tuple[int, Edges]]:
    if parts == 1:
        yield 0, edges
        return
    chosen = choose(edges)
    starts, order = Rows.of([(chosen, numbers(len(chosen)))], parts)
    for part, (start, end) in enumerate(pairwise(starts.tolist())):
        if start < end:
            yield part, edges.at(order[start:end])


def _joined(part: int, pieces: list[Edges]) -> Partition:
    return Partition.of(pieces)

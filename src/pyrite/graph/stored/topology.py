"""A stored graph: its vertices' index, and its edges' partitions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from pyrite.arrays import Blocks, threads
from pyrite.graph.stored.compiling import Array
from pyrite.graph.stored.index import Vertices
from pyrite.graph.stored.partitions import DESTINATION, SOURCE, Edges, Partition, partitioned
from pyrite.graph.stored.routing import Columns, Routed, length_of
from pyrite.graph.stored.sparse import NONE, NUMBER, count, fold, neutral
from pyrite.graph.stored.strategies import PartitionStrategy
from pyrite.model.settings import Setting
from pyrite.native.buffers import as_arrow, slots

R = TypeVar("R")

MAX_GATHERED_EDGES = Setting("spark.pyrite.graph.maxGatheredEdges", None, int)

_BYTES_FOR_A_GATHERED_EDGE = 48
_MOST_EDGES_IN_A_PARTITION = 1 << 24
_LEAST_FOR_A_CORE = 1 << 15


class Layout(NamedTuple):
    strategy: PartitionStrategy = PartitionStrategy.DestinationRange
    parts: int | None = None


class Topology:
    def __init__(self, vertices: Vertices, partitions: Routed[Partition], is_reversed: bool = False) -> None:
        self.vertices = vertices
        self.partitions = partitions
        self.is_reversed = is_reversed
        self.size = len(vertices.table)
        """How many vertex numbers there are."""
        self._engine = vertices.table.session._database.engine
        self._degrees: dict[int, Array] = {}

    @classmethod
    def of(cls, vertices: Vertices, edges: Blocks[Edges], length: int, layout: Layout) -> Topology:
        """There are about `length` edges."""
        engine = vertices.table.session._database.engine
        cores = engine.driver_cores if edges.in_driver else max(engine.cores, 1)
        waves = -(-length // (cores * _MOST_EDGES_IN_A_PARTITION))
        parts = layout.parts or max(min(cores * waves, length // _LEAST_FOR_A_CORE), 1)
        return cls(vertices, Routed(partitioned(edges, len(vertices.table), layout.strategy, parts)))

    @cached_property
    def num_edges(self) -> int:
        return self.partitions.blocks.sum(_length)

    @property
    def most_gathered(self) -> int:
        """How many edges the driver may take, for an algorithm that is best done in one place."""
        limit = MAX_GATHERED_EDGES.find(self.vertices.table.session._semantics.settings)
        return min(self._engine.budget.total // _BYTES_FOR_A_GATHERED_EDGE if limit is None else limit, NONE // 2)

    def stored_end(self, end: int) -> int:
        """Which end it is in the partitions, which a reversed graph shares."""
        return end ^ self.is_reversed

    def reversed(self) -> Topology:
        return Topology(self.vertices, self.partitions, not self.is_reversed)

    def masked(self, mask: Array) -> Topology:
        """The subgraph of some vertices. They keep their numbers, and the edges their partitions."""
        partitions = Routed(self.partitions.blocks.map(_between, mask))
        return Topology(self.vertices._replace(mask=mask), partitions, self.is_reversed)

    def rebuilt(self, change: Callable[..., Edges], *args: Any, layout: Layout | None = None) -> Topology:
        """With the edges that `change(edges, *args)` makes of each partition's."""
        layout = layout or Layout(parts=len(self.partitions.blocks))
        with self.partitions.blocks.map(_changed, self.is_reversed, change, args) as edges:
            return Topology.of(self.vertices, edges, self.num_edges, layout)

    @cached_property
    def taking_part(self) -> Array | None:
        """The listed vertices, and those that only edges name. None if these are all numbers."""
        if self.vertices.mask is None:
            return None
        return self.vertices.mask | (self.degrees(SOURCE) != 0) | (self.degrees(DESTINATION) != 0)

    @property
    def has_unlisted_ends(self) -> bool:
        return self.taking_part is not None and int(np.count_nonzero(self.taking_part)) > self.vertices.length

    def between_listed(self) -> Topology:
        mask = self.vertices.mask
        return self.masked(mask) if mask is not None and self.has_unlisted_ends else self

    def degrees(self, end: int) -> Array:
        """How many edges have each vertex at this end."""
        if end not in self._degrees:
            counts = self.partitions.blocks.each(_degrees, self.stored_end(end))
            self._degrees[end] = self.merged(counts, end, False)
        return self._degrees[end]

    @cached_property
    def shares(self) -> Array:
        """For each vertex, 1 over the number of edges that start at it."""
        return 1.0 / np.maximum(self.degrees(SOURCE), 1)

    def over_vertices(self, function: Callable[..., R], arrays: Sequence[Array], *args: Any) -> list[R]:
        """`function(*slices, *args)` on the driver's cores, for slices of arrays that have a value for each vertex."""
        cores = self._engine.driver_cores
        parts = max(min(cores, self.size // _LEAST_FOR_A_CORE), 1)
        slices = list(zip(*[np.array_split(array, parts) for array in arrays], strict=True))
        return threads.side_by_side(lambda own: function(*own, *args), slices, cores, lambda: None)

    def fold(self, values: Array, to: int, least: bool = False) -> Array:
        """Each edge takes the value at its other end `to` this one. Each vertex keeps the sum, or the `least`."""
        end = self.stored_end(to)
        totals = self.partitions.each(_folded, {(1 - end, ""): as_arrow(values)}, end, values.dtype, least)
        return self.merged(totals, to, least)

    def merged(self, partials: Sequence[Array], end: int, least: bool) -> Array:
        """From each partition's totals for the vertices at one end, those of the whole graph."""
        totals, merge = neutral(self.size, partials[0].dtype, least), np.minimum if least else np.add
        untouched = 0
        for routes, partial in zip(self.partitions.routes, partials, strict=True):
            route = routes[self.stored_end(end)]
            if not isinstance(route, slice):
                totals[route], untouched = merge(totals[route], partial), self.size
            elif route.start >= untouched:
                totals[route], untouched = partial, route.stop
            else:
                merge(totals[route], partial, out=totals[route])
                untouched = max(untouched, route.stop)
        return totals


def directed(partition: Partition, is_reversed: bool) -> Edges:
    edges = partition.edges()
    return Edges(edges.destinations, edges.sources, edges.attributes) if is_reversed else edges


def _length(partition: Partition) -> int:
    return len(partition.rows.values)


def _between(partition: Partition, mask: Array) -> Partition:
    edges = partition.edges()
    return Partition.of([edges.at(np.flatnonzero(mask[edges.sources] & mask[edges.destinations]))])


def _changed(partition: Partition, is_reversed: bool, change: Callable[..., Edges], args: Any) -> Edges:
    return change(directed(partition, is_reversed), *args)


def _degrees(partition: Partition, end: int) -> Array:
    if end == DESTINATION:
        return np.diff(partition.rows.starts).astype(np.int64)
    counts = np.zeros(length_of(partition.routes[SOURCE]), NUMBER)
    count(partition.rows.values, counts)
    return counts.astype(np.int64)


def _folded(partition: Partition, columns: Columns, end: int, dtype: Any, least: bool) -> Array:
    totals = neutral(length_of(partition.routes[end]), dtype, least)
    fold(*partition.rows, slots(columns[1 - end, ""], dtype), totals, end == DESTINATION, least)
    return totals

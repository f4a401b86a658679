"""Searches along edges. Each partition searches as far as its own edges go, and the driver merges what they find.

A graph that fits in the driver is searched there as one partition, so that a long path takes one round.
"""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple, Self

import numpy as np

from pyrite.graph.stored.compiling import Array, Mutable, kernel
from pyrite.graph.stored.partitions import Edges, Partition
from pyrite.graph.stored.routing import Columns, Route, Routed, length_of, numbers_on, route_to
from pyrite.graph.stored.sparse import NONE, NUMBER, Rows
from pyrite.graph.stored.topology import Topology, directed
from pyrite.native.buffers import as_arrow, slots

_NO_CLASSES = np.empty(0, NUMBER)


class Way(Enum):
    FORWARDS = "forwards"
    BACKWARDS = "backwards"
    BOTH = "both"


def gathered(topology: Topology, way: Way) -> Rows:
    """For each vertex, those that are one step away."""
    return rows_of(topology.partitions.blocks.each(directed, topology.is_reversed), way, topology.size)


def rows_of(pieces: Sequence[Edges], way: Way, size: int) -> Rows:
    forwards = [(edges.sources, edges.destinations) for edges in pieces if way is not Way.BACKWARDS]
    backwards = [(edges.destinations, edges.sources) for edges in pieces if way is not Way.FORWARDS]
    return Rows.of(forwards + backwards, size)


class _Patch(NamedTuple):
    """A partition whose rows and values are on one route."""

    routes: tuple[Route]
    rows: Rows

    @classmethod
    def of(cls, partition: Partition, is_reversed: bool, way: Way) -> _Patch:
        route, (sources, destinations) = route_to(directed(partition, is_reversed)[:2])
        return cls((route,), rows_of([Edges(sources, destinations)], way, length_of(route)))


class Search:
    def __init__(self, topology: Topology, way: Way) -> None:
        self._size = topology.size
        self._neighbours: Rows | Routed[_Patch]
        if topology.num_edges <= topology.most_gathered:
            self._neighbours = gathered(topology, way)
        else:
            self._neighbours = Routed(topology.partitions.blocks.map(_Patch.of, topology.is_reversed, way))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if isinstance(self._neighbours, Routed):
            self._neighbours.blocks.free()

    def distances(self, starts: Array, limit: int = NONE) -> Array:
        """The fewest steps from any of `starts`, or NONE if those are over `limit`."""
        distances = np.full(self._size, NONE, NUMBER)
        distances[starts] = 0
        return self._settled(distances, 1, min(limit, NONE), _NO_CLASSES)

    def least_reaching(self, values: Array, classes: Array) -> Array:
        """For each vertex, the least value among those that reach it without leaving their class."""
        return self._settled(values.copy(), 0, NONE, classes)

    def _settled(self, values: Array, step: int, limit: int, classes: Array) -> Array:
        is_new = values != NONE
        if isinstance(self._neighbours, Rows):
            _spread_from(self._neighbours, values, is_new, step, limit, classes)
            return values
        while is_new.any():
            named = {"values": values, "is_new": is_new.view(np.uint8), "classes": classes}
            columns: Columns = {(0, name): as_arrow(array) for name, array in named.items() if len(array)}
            lowered = self._neighbours.each(_lowered, columns, step, limit)
            is_new = np.zeros(self._size, bool)
            for vertices, found in lowered:
                values[vertices] = np.minimum(values[vertices], found)
                is_new[vertices] = True
        return values


def _lowered(patch: _Patch, columns: Columns, step: int, limit: int) -> tuple[Array, Array]:
    before = slots(columns[0, "values"], NUMBER)
    classes = slots(columns[0, "classes"], NUMBER) if (0, "classes") in columns else _NO_CLASSES
    _spread_from(patch.rows, values := before.copy(), slots(columns[0, "is_new"], bool), step, limit, classes)
    changed = np.flatnonzero(values != before)
    return numbers_on(patch.routes[0])[changed], values[changed]


def _spread_from(rows: Rows, values: Array, is_new: Array, step: int, limit: int, classes: Array) -> None:
    seeds = np.flatnonzero(is_new)
    seeds = seeds[np.argsort(values[seeds])].astype(NUMBER)
    _spread(*rows, seeds, values[seeds], classes, step, limit, values, np.empty_like(values))


@kernel
def _spread(
    starts: Array,
    neighbours: Array,
    seeds: Array,
    seed_values: Array,
    classes: Array,
    step: int,
    limit: int,
    values: Mutable,
    queue: Mutable,
) -> None:
    """Lower each vertex to a neighbour's value plus `step`. Taken in the order of values, none is queued twice."""
    head = tail = seed = 0
    while head < tail or seed < len(seeds):
        if head < tail and (seed == len(seeds) or values[queue[head]] <= seed_values[seed]):
            vertex = queue[head]
            head += 1
        else:
            vertex = seeds[seed]
            seed += 1
            if values[vertex] < seed_values[seed - 1]:
                continue
        offered = values[vertex] + step
        if offered > limit:
            return
        for place in range(starts[vertex], starts[vertex + 1]):
            other = neighbours[place]
            if offered < values[other] and (len(classes) == 0 or classes[other] == classes[vertex]):
                values[other] = offered
                queue[tail] = other
                tail += 1

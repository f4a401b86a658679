"""Triangles through each vertex. Directions, loops and parallel edges don't count."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from pyrite.arrays import PerBlock
from pyrite.graph.algorithms.neighbours import Way, rows_of
from pyrite.graph.stored.compiling import Array, Mutable, kernel
from pyrite.graph.stored.partitions import DESTINATION, SOURCE, Edges, Partition
from pyrite.graph.stored.routing import numbers_on
from pyrite.graph.stored.sparse import NONE, NUMBER, Rows
from pyrite.graph.stored.topology import Topology


def triangles(topology: Topology) -> Array:
    """Each edge goes to the row of the end that has fewer edges, which keeps the rows of hubs short.

    Then each partition meets the rows of all, in as many turns as it takes for those to fit in the driver.
    """
    degrees = np.minimum(topology.degrees(SOURCE) + topology.degrees(DESTINATION), NONE).astype(NUMBER)
    counts = np.zeros(topology.size, np.int64)
    with topology.rebuilt(_towards_lesser, degrees).partitions.blocks as blocks:
        turns = min(-(-topology.num_edges // max(topology.most_gathered, 1)), len(blocks))
        for turn in range(turns):
            pieces = blocks.each(_edges_if, PerBlock([n % turns == turn for n in range(len(blocks))]))
            others = _without_repeats(rows_of([edges for edges in pieces if edges], Way.BACKWARDS, topology.size))
            del pieces
            counts += sum(blocks.by_task(_counted, others))
    return counts


def _towards_lesser(edges: Edges, degrees: Array) -> Edges:
    greater, lesser = np.empty((2, len(edges.sources)), NUMBER)
    length = _orient(edges.sources, edges.destinations, degrees, greater, lesser)
    return Edges(greater[:length], lesser[:length])


@kernel
def _orient(sources: Array, destinations: Array, degrees: Array, greater: Mutable, lesser: Mutable) -> int:
    length = 0
    for edge in range(len(sources)):
        low, high = min(sources[edge], destinations[edge]), max(sources[edge], destinations[edge])
        is_turned = degrees[high] < degrees[low]
        lesser[length] = high if is_turned else low
        greater[length] = low if is_turned else high
        length += 1 if low != high else 0
    return length


def _edges_if(partition: Partition, is_wanted: bool) -> Edges | None:
    return partition.edges() if is_wanted else None


def _without_repeats(rows: Rows) -> Rows:
    _drop_repeats(*rows, np.full(rows.size, NONE, NUMBER))
    return Rows(rows.starts, rows.values[: rows.starts[-1]])


@kernel
def _drop_repeats(starts: Mutable, values: Mutable, last_rows: Mutable) -> None:
    length = place = 0
    for row in range(len(starts) - 1):
        while place < starts[row + 1]:
            if last_rows[values[place]] != row:
                last_rows[values[place]] = row
                values[length] = values[place]
                length += 1
            place += 1
        starts[row + 1] = length


def _counted(visits: Iterator[tuple[Partition, Any]], others: Rows) -> Array:
    counts, marks, row = np.zeros(others.size, np.int64), np.zeros(others.size, np.uint8), np.empty(others.size, NUMBER)
    for partition, _ in visits:
        owners, neighbours = numbers_on(partition.routes[DESTINATION]), partition.numbered(SOURCE)
        _count(owners, partition.rows.starts, neighbours, *others, counts, marks, row)
    return counts


@kernel
def _count(
    owners: Array,
    starts: Array,
    neighbours: Array,
    other_starts: Array,
    other_neighbours: Array,
    counts: Mutable,
    marks: Mutable,
    row: Mutable,
) -> None:
    for position in range(len(owners)):
        length = 0
        for place in range(starts[position], starts[position + 1]):
            if not marks[neighbours[place]]:
                marks[neighbours[place]] = 1
                row[length] = neighbours[place]
                length += 1
        for n in range(length):
            second, found = row[n], 0
            for place in range(other_starts[second], other_starts[second + 1]):
                if marks[other_neighbours[place]]:
                    counts[other_neighbours[place]] += 1
                    found += 1
            if found:
                counts[second] += found
                counts[owners[position]] += found
        for n in range(length):
            marks[row[n]] = 0

"""Connected and strongly connected components. Each vertex gets the least number in its component."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from pyrite.graph.algorithms.neighbours import Search, Way, gathered
from pyrite.graph.stored.compiling import Array, Mutable, kernel
from pyrite.graph.stored.partitions import DESTINATION, SOURCE, Partition
from pyrite.graph.stored.routing import Route, numbers_on
from pyrite.graph.stored.sparse import NONE, NUMBER, numbers
from pyrite.graph.stored.topology import Topology


def connected(topology: Topology) -> Array:
    """Each task joins the ends of its edges in a forest of its own, and the driver joins the forests."""
    parents = numbers(topology.size)
    (route, roots), *others = topology.partitions.blocks.by_task(_forest, topology.size)
    parents[route] = roots
    for route, roots in others:
        _unite(numbers_on(route), roots, parents)
    _flatten(parents)
    return parents


def _forest(visits: Iterator[tuple[Partition, Any]], size: int) -> tuple[Route, Array]:
    """Vertices and their parents. If most are roots, those are left out."""
    parents = numbers(size)
    for partition, _ in visits:
        _unite(*partition.edges()[:2], parents)
    is_joined = parents != numbers(size)
    route = slice(0, size) if 4 * np.count_nonzero(is_joined) > size else np.flatnonzero(is_joined).astype(NUMBER)
    return route, parents[route]


@kernel
def _unite(firsts: Array, seconds: Array, parents: Mutable) -> None:
    """Rem's union-find, with splicing. A parent is never greater than its child."""
    for edge in range(len(firsts)):
        first, second = firsts[edge], seconds[edge]
        while parents[first] != parents[second]:
            if parents[first] < parents[second]:
                first, second = second, first
            above = parents[first]
            parents[first] = parents[second]
            first = above


@kernel
def _flatten(parents: Mutable) -> None:
    for vertex in range(len(parents)):
        parents[vertex] = parents[parents[vertex]]


def least_nearby(topology: Topology, rounds: int) -> Array:
    """What GraphX has after some rounds: the least number within so many steps."""
    labels = np.arange(topology.size)
    for _ in range(rounds):
        offered = np.minimum(topology.fold(labels, SOURCE, least=True), topology.fold(labels, DESTINATION, least=True))
        if not (offered < labels).any():
            break
        labels = np.minimum(labels, offered)
    return labels


def strongly_connected(topology: Topology) -> Array:
    if topology.num_edges > topology.most_gathered:
        return _by_colouring(topology)
    rows = gathered(topology, Way.FORWARDS if topology.is_reversed else Way.BACKWARDS)  # The way they are stored.
    labels, visits = np.empty(topology.size, NUMBER), np.zeros(topology.size, NUMBER)
    _tarjan(*rows, labels, visits, *np.empty((4, topology.size), NUMBER))
    return labels


@kernel
def _tarjan(
    starts: Array,
    neighbours: Array,
    labels: Mutable,
    visits: Mutable,
    waiting: Mutable,
    path: Mutable,
    places: Mutable,
    lows: Mutable,
) -> None:
    """`visits` has 0 for a new vertex, its height among the `waiting`, or NONE once it is in a component.

    For each vertex on the `path`, `places` has its next edge, and `lows` the least height that it reaches.
    """
    height = 0
    for root in range(len(labels)):
        entered, depth = (root if visits[root] == 0 else -1), -1
        while entered >= 0 or depth >= 0:
            if entered >= 0:
                waiting[height] = entered
                height += 1
                depth += 1
                visits[entered] = height
                path[depth], places[depth], lows[depth] = entered, starts[entered], height
                entered = -1
            vertex, low = path[depth], lows[depth]
            for place in range(places[depth], starts[vertex + 1]):
                visit = visits[neighbours[place]]
                if visit == 0:
                    entered, places[depth], lows[depth] = neighbours[place], place + 1, low
                    break
                low = min(low, visit)
            if entered >= 0:
                continue
            depth -= 1
            if low < visits[vertex]:
                lows[depth] = min(lows[depth], low)
                continue
            bottom, least = int(low) - 1, vertex
            for member in range(bottom, height):
                least = min(least, waiting[member])
            for member in range(bottom, height):
                labels[waiting[member]], visits[waiting[member]] = least, NONE
            height = bottom


def _by_colouring(topology: Topology) -> Array:
    """For edges that stay in their partitions.

    Vertices draw lots. One whose least lot is the same forwards and backwards is in the component of that lot's owner.
    The others split into classes by their two lots, and no component lies in two classes.
    """
    size, draw = topology.size, np.random.default_rng(0)
    components, classes = np.empty(size, NUMBER), np.zeros(size, NUMBER)
    left = np.arange(size)
    with Search(topology, Way.FORWARDS) as forwards, Search(topology, Way.BACKWARDS) as backwards:
        while len(left):
            owners, lots = draw.permutation(left), np.full(size, NONE, NUMBER)
            lots[owners] = numbers(len(left))
            before, after = (search.least_reaching(lots, classes)[left] for search in (forwards, backwards))
            is_done = before == after
            components[left[is_done]] = owners[before[is_done]]
            classes[left] = np.unique(before.astype(np.int64) << 32 | after, return_inverse=True)[1]
            classes[left[is_done]] = NONE
            left = left[~is_done]
    least = np.full(size, NONE, NUMBER)
    np.minimum.at(least, components, numbers(size))
    return least[components]

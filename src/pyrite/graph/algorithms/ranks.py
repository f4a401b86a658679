"""PageRank as GraphX defines it: what reaches a vertex with no way out is lost, and the ranks are scaled at the end."""

from __future__ import annotations

import numpy as np

from pyrite.graph.stored.compiling import Array, Mutable, kernel
from pyrite.graph.stored.partitions import DESTINATION
from pyrite.graph.stored.topology import Topology


def after_rounds(topology: Topology, reset: float, source: int | None, rounds: int) -> Array:
    ranks = _start(topology, source)
    resets, shares = ranks * reset, topology.shares * (1 - reset)
    for _ in range(rounds):
        ranks *= shares
        ranks = topology.fold(ranks, DESTINATION)
        ranks += resets
    return _scaled(topology, ranks, source)


def within_tolerance(topology: Topology, reset: float, source: int | None, tolerance: float) -> Array:
    """A vertex passes on what it has just gained, if that is more than `tolerance`."""
    gains = _start(topology, source) * (reset if source is None else 1.0)
    ranks, shares = np.zeros(topology.size), topology.shares * (1 - reset)
    while sum(topology.over_vertices(_gain, [ranks, gains, shares], tolerance)):
        gains = topology.fold(gains, DESTINATION)
    return _scaled(topology, ranks, source)


@kernel
def _gain(ranks: Mutable, gains: Mutable, shares: Array, tolerance: float) -> int:
    """Add the gains to the ranks, and turn them into what each edge carries. Returns how many vertices send."""
    senders = 0
    for vertex in range(len(ranks)):
        rank = ranks[vertex] + gains[vertex]
        gain = rank - ranks[vertex]  # A gain that is lost in rounding ends even a tolerance of 0.
        ranks[vertex] = rank
        gains[vertex] = gain * shares[vertex] if gain > tolerance else 0.0
        senders += 1 if gain > tolerance else 0
    return senders


def _start(topology: Topology, source: int | None) -> Array:
    if source is not None:
        return (np.arange(topology.size) == source).astype(float)
    return np.ones(topology.size) if topology.taking_part is None else topology.taking_part.astype(float)


def _scaled(topology: Topology, ranks: Array, source: int | None) -> Array:
    everyone = topology.size if topology.taking_part is None else np.count_nonzero(topology.taking_part)
    with np.errstate(all="ignore"):
        ranks *= (everyone if source is None else 1) / ranks.sum()
    return ranks

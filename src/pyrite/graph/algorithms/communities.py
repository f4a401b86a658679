"""Label propagation. In each round, all vertices take the label that most of their neighbours had."""

from __future__ import annotations

import numpy as np

from pyrite.graph.stored.compiling import Array, Mutable, kernel
from pyrite.graph.stored.partitions import DESTINATION, SOURCE, Edges, Partition
from pyrite.graph.stored.routing import Columns
from pyrite.graph.stored.sparse import NONE, NUMBER, neutral, numbers
from pyrite.graph.stored.topology import Topology
from pyrite.native.buffers import as_arrow, slots


def propagated_labels(topology: Topology, rounds: int, is_directed: bool) -> Array:
    """A tie goes to the least label. The edges are dealt anew, so that all of a vertex's are in one partition."""
    labels = numbers(topology.size)
    votes = topology.rebuilt(Edges._make if is_directed else _both_ways)
    with votes.partitions.blocks:
        for _ in range(rounds):
            elected = votes.partitions.each(_elected, {(SOURCE, "label"): as_arrow(labels)}, topology.size)
            winners = votes.merged(elected, DESTINATION, least=True)
            before, labels = labels, np.where(winners == NONE, labels, winners)
            if np.array_equal(before, labels):
                break
    return labels


def _both_ways(edges: Edges) -> Edges:
    sources, destinations, _ = edges
    return Edges(np.concatenate([sources, destinations]), np.concatenate([destinations, sources]))


def _elected(partition: Partition, columns: Columns, size: int) -> Array:
    winners = neutral(partition.rows.size, NUMBER, least=True)
    votes = slots(columns[SOURCE, "label"], NUMBER).take(partition.rows.values)
    _elect(partition.rows.starts, votes, np.zeros(size, NUMBER), winners)
    return winners


@kernel
def _elect(starts: Array, votes: Array, tally: Mutable, winners: Mutable) -> None:
    for row in range(len(winners)):
        most, winner = 0, winners[row]
        for place in range(starts[row], starts[row + 1]):
            label = votes[place]
            tally[label] += 1
            if tally[label] > most or (tally[label] == most and label < winner):
                most, winner = tally[label], label
        for place in range(starts[row], starts[row + 1]):
            tally[votes[place]] = 0
        winners[row] = winner

"""How edges are dealt to partitions."""

from __future__ import annotations

from enum import Enum

from pyrite.model.errors import IllegalArgumentException


class PartitionStrategy(Enum):
    DestinationRange = "DestinationRange"
    """Each partition has all edges into a range of vertices. It is the default."""
    EdgePartition1D = "EdgePartition1D"
    """By the source."""
    EdgePartition2D = "EdgePartition2D"
    """On a grid of sources and destinations, so a vertex is in about twice the square root of the partitions."""
    RandomVertexCut = "RandomVertexCut"
    """By both ends."""
    CanonicalRandomVertexCut = "CanonicalRandomVertexCut"
    """By both ends, whatever the direction."""

    @classmethod
    def fromString(cls, name: str) -> PartitionStrategy:
        if name not in cls.__members__:
            raise IllegalArgumentException(f"{name!r} is no partition strategy. Use {', '.join(cls.__members__)}.")
        return cls[name]

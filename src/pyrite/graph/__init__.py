"""GraphX's property graph and its operators. `pyrite.graphframes` is the same graph with the API of GraphFrames."""

from pyrite.graph.graph import Graph
from pyrite.graph.loader import GraphLoader
from pyrite.graph.stored.strategies import PartitionStrategy

__all__ = ["Graph", "GraphLoader", "PartitionStrategy"]

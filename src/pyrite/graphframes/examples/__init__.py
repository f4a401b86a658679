from pyrite.graphframes.examples.belief_propagation import BeliefPropagation
from pyrite.graphframes.examples.graphs import Graphs

__all__ = ["BeliefPropagation", "Graphs"]

"""The algorithms as methods of `Graph`. Each returns the graph with one more column of vertices."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from pyrite.graph import tables
from pyrite.graph.algorithms import communities, components, ranks, triangles
from pyrite.graph.arguments import require_between, require_count
from pyrite.graph.columns import DST, SRC, with_joined
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.vectors import SPARSE, VectorUDT
from pyrite.native.buffers import as_arrow
from pyrite.sql import functions as F

if TYPE_CHECKING:
    from pyrite.graph.graph import Graph


def page_rank(self: Graph, tol: float, resetProb: float = 0.15) -> Graph:
    """Adds `pagerank`, and `weight` to the edges. It runs until no vertex gains more than `tol` in a round."""
    return personalized_page_rank(self, None, tol, resetProb)


def static_page_rank(self: Graph, numIter: int, resetProb: float = 0.15) -> Graph:
    """Like `pageRank`, for a number of rounds."""
    return static_personalized_page_rank(self, None, numIter, resetProb)


def personalized_page_rank(self: Graph, src: Any, tol: float, resetProb: float = 0.15) -> Graph:
    """Like `pageRank`, but each walk starts again at the vertex `src`."""
    require_between("tol", tol, 0, math.inf)
    require_between("The reset probability", resetProb, 0, 1)
    if resetProb == 0:
        raise IllegalArgumentException("PageRank up to a tolerance needs a reset probability above 0.")
    found = ranks.within_tolerance(self._structure.topology, float(resetProb), _number_of(self, src), float(tol))
    return _ranked(self, "pagerank", t.DOUBLE, self._structure.vertices.listed(found))


def static_personalized_page_rank(self: Graph, src: Any, numIter: int, resetProb: float = 0.15) -> Graph:
    return _ranked(self, "pagerank", t.DOUBLE, _after_rounds(self, src, numIter, resetProb))


def static_parallel_personalized_page_rank(
    self: Graph, sources: Sequence[Any], numIter: int, resetProb: float = 0.15
) -> Graph:
    """Adds `pageranks`: a sparse vector that has a place for each of the sources."""
    if not len(sources) or any(source is None for source in sources):
        raise IllegalArgumentException("The sources must be the ids of one or more vertices.")
    found = np.column_stack([_after_rounds(self, source, numIter, resetProb) for source in sources])
    offsets = as_arrow(np.concatenate([[0], np.cumsum(np.count_nonzero(found, axis=1))]).astype(np.int32))
    rows, places = found.nonzero()
    fields = [
        as_arrow(np.full(len(found), SPARSE, np.int8)),
        as_arrow(np.full(len(found), len(sources), np.int32)),
        pa.ListArray.from_arrays(offsets, as_arrow(places.astype(np.int32))),
        pa.ListArray.from_arrays(offsets, as_arrow(found[rows, places])),
    ]
    return _ranked(self, "pageranks", VectorUDT(), tables.struct_of(fields))


def _after_rounds(graph: Graph, source: Any, rounds: int, reset: float) -> np.ndarray:
    require_count("The number of iterations", rounds)
    require_between("The reset probability", reset, 0, 1)
    topology = graph._structure.topology
    return topology.vertices.listed(ranks.after_rounds(topology, float(reset), _number_of(graph, source), rounds))


def _number_of(graph: Graph, id: Any) -> int | None:
    return None if id is None else int(graph._structure.topology.vertices.numbers_of([id])[0])


def _ranked(graph: Graph, name: str, kind: t.DataType, values: Any) -> Graph:
    topology = graph._structure.topology
    index = topology.vertices.table
    columns = tables.new_columns(src=index.kind, weight=t.DOUBLE)
    weights = tables.frame_over(graph._session, columns, [index.ids, topology.shares])
    if index.is_integral:
        edges = graph.edges.where(F.isnotnull(DST))
    else:
        edges = graph.edges.join(index.frame("_id"), F.col(DST) == F.col("_id"), "left_semi")
    ranked = graph._with_result(topology.vertices, name, kind, values)
    return ranked._with_attributes(edges=with_joined(edges, SRC, weights))


def connected_components(self: Graph, maxIterations: int | None = None) -> Graph:
    """Adds `component`, the least id among the vertices that are connected by edges in any direction.

    With `maxIterations`, it is the least within so many edges.
    """
    return _labelled(self, "component", component_numbers(self, maxIterations))


def component_numbers(graph: Graph, rounds: int | None) -> np.ndarray:
    if rounds is not None:
        require_count("The number of iterations", rounds)
    topology = graph._structure.topology
    if rounds is None or rounds >= topology.size:
        return components.connected(topology)
    return components.least_nearby(topology, rounds)


def strongly_connected_components(self: Graph) -> Graph:
    """Adds `component`, the least id among the vertices that the vertex reaches and is reached by."""
    return _labelled(self, "component", components.strongly_connected(self._structure.topology))


def label_propagation(self: Graph, maxSteps: int, directed: bool = False) -> Graph:
    """Adds `label`, the id that names the vertex's community. If `directed`, only incoming edges vote."""
    require_count("The number of iterations", maxSteps)
    return _labelled(self, "label", communities.propagated_labels(self._structure.topology, maxSteps, directed))


def _labelled(graph: Graph, name: str, numbers: np.ndarray) -> Graph:
    vertices = graph._structure.topology.vertices
    ids = tables.taken(vertices.table.ids, vertices.listed(numbers))
    return graph._with_result(vertices, name, vertices.table.kind, ids)


def triangle_count(self: Graph) -> Graph:
    """Adds `count`, the number of triangles that the vertex is in."""
    topology = self._structure.topology.between_listed()
    return self._with_result(
        topology.vertices, "count", t.LONG, topology.vertices.listed(triangles.triangles(topology))
    )

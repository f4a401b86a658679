"""A graph's structure, which is stored at first need. Graphs that differ only in their attributes share one."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence

from pyrite.graph.columns import ID
from pyrite.graph.stored.index import Index, Vertices
from pyrite.graph.stored.loading import load
from pyrite.graph.stored.partitions import Edges
from pyrite.graph.stored.topology import Layout, Topology
from pyrite.model import types as t
from pyrite.sql import DataFrame


class Structure:
    def __init__(self, vertices: DataFrame, edges: DataFrame, layout: Layout, from_edges: bool = False) -> None:
        """`from_edges` says that the vertices are just the ends of the edges."""
        self._vertex_rows = vertices
        self._edge_rows = edges
        self._layout = layout
        self._from_edges = from_edges
        self._lock = threading.RLock()
        self._vertices: Vertices | None = None
        self._topology: Topology | None = None
        self._derive: Callable[[], Topology] | None = None
        """Makes the topology from that of another graph."""

    @property
    def vertices(self) -> Vertices:
        """They may have other numbers than in `topology`, but are listed in the same order."""
        with self._lock:
            if self._vertices is None:
                is_found_with_edges = self._derive or self._is_read_from_edges
                self._vertices = (
                    self.topology.vertices if is_found_with_edges else Vertices(Index.of(self._vertex_rows))
                )
            return self._vertices

    @property
    def topology(self) -> Topology:
        with self._lock:
            if self._topology is None:
                if self._derive:
                    self._topology, self._derive = self._derive(), None
                else:
                    vertices = self._id_type if self._is_read_from_edges else self.vertices
                    self._topology = load(self._edge_rows, vertices, self._layout)
                self._vertices = self._topology.vertices
            return self._topology

    def with_attributes(self, edges: DataFrame, names: Sequence[str]) -> Topology:
        """A topology of its own, whose partitions also have some columns of `edges`."""
        return load(edges, self.vertices, self._layout, names) if names else self.topology

    @property
    def _id_type(self) -> t.DataType:
        return self._vertex_rows.schema[ID].dataType

    @property
    def _is_read_from_edges(self) -> bool:
        return self._from_edges and isinstance(self._id_type, t.IntegralType)

    @property
    def is_closed(self) -> bool:
        """Whether each end of an edge is known to be NULL or exactly one vertex."""
        topology = self._topology
        is_checked = topology is not None and topology.vertices.table.is_integral and not topology.has_unlisted_ends
        return self._from_edges or is_checked

    def forget(self) -> None:
        """The arrays are freed once no other graph shares them."""
        with self._lock:
            self._vertices = self._topology = self._derive = None

    def reversed(self, edges: DataFrame) -> Structure:
        return self._derived(Structure(self._vertex_rows, edges, self._layout, self._from_edges), Topology.reversed)

    def repartitioned(self, layout: Layout) -> Structure:
        new = Structure(self._vertex_rows, self._edge_rows, layout, self._from_edges)
        return self._derived(new, lambda topology: topology.rebuilt(Edges._make, layout=layout))

    def of_vertices(self, vertices: DataFrame, edges: DataFrame) -> Structure:
        """For some of the vertices, with all edges between them."""
        new = Structure(vertices, edges, self._layout)
        return self._derived(new, lambda topology: topology.masked(topology.vertices.among(vertices)))

    def of_edges(self, edges: DataFrame) -> Structure:
        """For the same vertices, and other edges with no new ends."""
        new = Structure(self._vertex_rows, edges, self._layout)
        new._vertices = self._vertices
        return new

    def _derived(self, new: Structure, derive: Callable[[Topology], Topology]) -> Structure:
        if (topology := self._topology) is not None:
            new._derive = lambda: derive(topology)
        return new

"""The property graph."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Self

from pyrite.graph import analytics, messaging, motifs, paths, tables, transforms
from pyrite.graph.arguments import require_count
from pyrite.graph.columns import DST, ID, SRC, ending_in, ends_of, require_columns, with_joined
from pyrite.graph.stored.index import Vertices
from pyrite.graph.stored.strategies import PartitionStrategy
from pyrite.graph.stored.structure import Structure
from pyrite.graph.stored.topology import Layout
from pyrite.graph.triplets import all_fields, triplets_of
from pyrite.model import types as t
from pyrite.sql import DataFrame
from pyrite.sql import functions as F
from pyrite.storagelevel import StorageLevel


class Graph:
    """A directed multigraph. Its vertices are a DataFrame with an `id`, and its edges one with `src` and `dst`.

    Their other columns are the attributes. The first algorithm stores the structure as arrays, which the graphs that
    are derived from this one share.
    """

    def __init__(self, vertices: DataFrame, edges: DataFrame) -> None:
        require_columns(vertices, "vertices", ID)
        require_columns(edges, "edges", SRC, DST)
        self._vertices, self._edges = vertices, edges
        self._structure = Structure(vertices, edges, Layout())
        self._session = vertices.sparkSession

    @classmethod
    def fromEdges(cls, edges: DataFrame) -> Graph:
        """The graph whose vertices are the ends of the edges."""
        require_columns(edges, "edges", SRC, DST)
        whole = edges.where(F.isnotnull(SRC) & F.isnotnull(DST))
        vertices = ends_of(whole).distinct()
        return cls._of(vertices, edges, Structure(vertices, edges, Layout(), from_edges=True))

    @classmethod
    def _of(cls, vertices: DataFrame, edges: DataFrame, structure: Structure) -> Graph:
        graph = cls(vertices, edges)
        graph._structure = structure
        return graph

    def __repr__(self) -> str:
        return f"Graph(vertices: {self.vertices}, edges: {self.edges})"

    @property
    def vertices(self) -> DataFrame:
        return self._vertices

    @property
    def edges(self) -> DataFrame:
        return self._edges

    @cached_property
    def triplets(self) -> DataFrame:
        """Each edge between two vertices, as the structs `src`, `edge` and `dst`."""
        return triplets_of(self.vertices, self.edges, all_fields(self.vertices, self.edges), self._structure.is_closed)

    @property
    def numVertices(self) -> int:
        return self.vertices.count()

    @property
    def numEdges(self) -> int:
        return self.edges.count()

    @property
    def outDegrees(self) -> DataFrame:
        """The `id` and the `outDegree` of each vertex that an edge starts at."""
        return _counted(self.edges.select(F.col(SRC).alias(ID)), "outDegree")

    @property
    def inDegrees(self) -> DataFrame:
        return _counted(self.edges.select(F.col(DST).alias(ID)), "inDegree")

    @property
    def degrees(self) -> DataFrame:
        return _counted(ends_of(self.edges), "degree")

    def persist(self, storageLevel: StorageLevel = StorageLevel.MEMORY_ONLY) -> Self:
        """Cache the two DataFrames."""
        self.vertices.persist(storageLevel)
        self.edges.persist(storageLevel)
        return self

    def cache(self) -> Self:
        return self.persist()

    def unpersist(self, blocking: bool = False) -> Self:
        """Let go of the cached DataFrames and of the stored structure."""
        self.vertices.unpersist(blocking)
        self.edges.unpersist(blocking)
        self._structure.forget()
        return self

    def partitionBy(self, partitionStrategy: PartitionStrategy | str, numPartitions: int | None = None) -> Graph:
        """The same graph, with its edges stored in other partitions."""
        if numPartitions is not None:
            require_count("numPartitions", numPartitions)
        if not isinstance(partitionStrategy, PartitionStrategy):
            partitionStrategy = PartitionStrategy.fromString(partitionStrategy)
        structure = self._structure.repartitioned(Layout(partitionStrategy, numPartitions))
        return Graph._of(self.vertices, self.edges, structure)

    def reverse(self) -> Graph:
        edges = transforms.turned(self.edges)
        return Graph._of(self.vertices, edges, self._structure.reversed(edges))

    def find(self, pattern: str) -> DataFrame:
        """The matches of a motif such as `(a)-[e]->(b); !(b)-[]->(a)`, with a struct column for each name."""
        return motifs.find(self.vertices, self.edges, pattern)

    mapVertices = transforms.map_vertices
    mapEdges = transforms.map_edges
    mapTriplets = transforms.map_triplets
    joinVertices = transforms.join_vertices
    outerJoinVertices = transforms.outer_join_vertices
    filterVertices = transforms.filter_vertices
    filterEdges = transforms.filter_edges
    subgraph = transforms.subgraph
    mask = transforms.mask
    groupEdges = transforms.group_edges

    aggregateMessages = messaging.aggregate_messages
    pregel = messaging.pregel

    pageRank = analytics.page_rank
    staticPageRank = analytics.static_page_rank
    personalizedPageRank = analytics.personalized_page_rank
    staticPersonalizedPageRank = analytics.static_personalized_page_rank
    staticParallelPersonalizedPageRank = analytics.static_parallel_personalized_page_rank
    connectedComponents = analytics.connected_components
    stronglyConnectedComponents = analytics.strongly_connected_components
    labelPropagation = analytics.label_propagation
    triangleCount = analytics.triangle_count
    shortestPaths = paths.shortest_paths
    bfs = paths.bfs

    def _with_attributes(self, vertices: DataFrame | None = None, edges: DataFrame | None = None) -> Graph:
        vertices, edges = self.vertices if vertices is None else vertices, self.edges if edges is None else edges
        return Graph._of(vertices, edges, self._structure)

    def _with_vertices(self, some: DataFrame) -> Graph:
        edges = ending_in(self.edges, some)
        return Graph._of(some, edges, self._structure.of_vertices(some, edges))

    def _with_edges(self, edges: DataFrame) -> Graph:
        return Graph._of(self.vertices, edges, self._structure.of_edges(edges))

    def _with_vertex_columns(self, table: DataFrame) -> Graph:
        """`table` has one row for each vertex."""
        is_whole = set(self.vertices.columns) <= set(table.columns)
        return self._with_attributes(table if is_whole else with_joined(self.vertices, ID, table))

    def _with_result(self, vertices: Vertices, name: str, kind: t.DataType, values: Any) -> Graph:
        return self._with_vertex_columns(vertices.frame(tables.new_columns(**{name: kind}), [values]))


def _counted(ids: DataFrame, name: str) -> DataFrame:
    return ids.groupBy(ID).agg(F.count(F.lit(1)).cast(t.INT).alias(name))

"""`GraphFrame`, a view of `pyrite.graph.Graph`.

Arguments that only tune Spark's jobs, such as checkpoint intervals and storage levels, have no effect.
"""

from __future__ import annotations

from typing import Any, Self

from pyrite.graph import Graph, analytics
from pyrite.graph.algorithms import communities, components
from pyrite.graph.arguments import require_count
from pyrite.graph.columns import DST, EDGE, ID, SRC, as_column, ends_of
from pyrite.graph.messages.messenger import Send, addressed
from pyrite.graph.transforms import turned
from pyrite.graph.triplets import fields_read, triplets_of
from pyrite.graphframes.lib.aggregate_messages import MSG
from pyrite.graphframes.lib.pregel import Pregel
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException, PySparkValueError, missing_member
from pyrite.model.settings import as_text
from pyrite.sql import Column, DataFrame
from pyrite.sql import functions as F
from pyrite.storagelevel import StorageLevel

WEIGHT = "weight"

Expressions = list[Column | str] | Column | str

_LEVEL = StorageLevel.MEMORY_AND_DISK_DESER
_LEFT_OUT = """aggregate_neighbors all_paths detectingCycles hyper_anf k_core maximal_independent_set
    neighborhood_aware_cdlp powerIterationClustering svdPlusPlus""".split()


class GraphFrame:
    """A graph of the vertices `v`, which have an `id`, and the edges `e`, which have a `src` and a `dst`."""

    ID, SRC, DST, EDGE, WEIGHT = ID, SRC, DST, EDGE, WEIGHT

    def __init__(self, v: DataFrame, e: DataFrame) -> None:
        self._graph = Graph(v, e)

    @classmethod
    def fromGraphX(cls, graph: Graph) -> GraphFrame:
        """A view that shares the graph's stored structure."""
        view = cls.__new__(cls)
        view._graph = graph
        return view

    @classmethod
    def fromEdges(cls, e: DataFrame) -> GraphFrame:
        return cls.fromGraphX(Graph.fromEdges(e))

    def toGraphX(self) -> Graph:
        return self._graph

    def __repr__(self) -> str:
        vertices, edges = _keys_first(self.vertices, ID), _keys_first(self.edges, SRC, DST)
        return f"GraphFrame(v:{vertices}, e:{edges})"

    def __getattr__(self, name: str) -> Any:
        if name in _LEFT_OUT:
            raise missing_member(f"GraphFrame.{name}", "GraphFrames")
        return object.__getattribute__(self, name)

    @property
    def vertices(self) -> DataFrame:
        return self._graph.vertices

    nodes = vertices

    @property
    def edges(self) -> DataFrame:
        return self._graph.edges

    @property
    def triplets(self) -> DataFrame:
        return self._graph.triplets

    @property
    def outDegrees(self) -> DataFrame:
        return self._graph.outDegrees

    @property
    def inDegrees(self) -> DataFrame:
        return self._graph.inDegrees

    @property
    def degrees(self) -> DataFrame:
        return self._graph.degrees

    @property
    def pregel(self) -> Pregel:
        return Pregel(self)

    def cache(self) -> Self:
        return self.persist()

    def persist(self, storageLevel: StorageLevel = StorageLevel.MEMORY_ONLY) -> Self:
        self._graph.persist(storageLevel)
        return self

    def unpersist(self, blocking: bool = False) -> Self:
        self._graph.unpersist(blocking)
        return self

    def type_out_degree(self, edge_type_col: str, edge_types: list[Any] | None = None) -> DataFrame:
        """`outDegrees` is a struct that has a count for each type of edge."""
        return self._degrees_by_type([SRC], "outDegrees", edge_type_col, edge_types)

    def type_in_degree(self, edge_type_col: str, edge_types: list[Any] | None = None) -> DataFrame:
        return self._degrees_by_type([DST], "inDegrees", edge_type_col, edge_types)

    def type_degree(self, edge_type_col: str, edge_types: list[Any] | None = None) -> DataFrame:
        return self._degrees_by_type([SRC, DST], "degrees", edge_type_col, edge_types)

    def _degrees_by_type(self, ends: list[str], name: str, column: str, types: list[Any] | None) -> DataFrame:
        rows = self.edges.select(F.explode(F.array(*ends)).alias(ID), F.col(column).alias("type"))
        if types is None:
            types = [row[0] for row in self.edges.select(column).distinct().orderBy(column).collect()]
        counts = [F.count_if(F.col("type").eqNullSafe(kind)).cast(t.INT).alias(_label(kind)) for kind in types]
        return rows.groupBy(ID).agg(F.struct(*counts).alias(name))

    def find(self, pattern: str) -> DataFrame:
        return self._graph.find(pattern)

    def filterVertices(self, condition: str | Column) -> GraphFrame:
        return self.fromGraphX(self._graph.filterVertices(as_column(condition)))

    def filterEdges(self, condition: str | Column) -> GraphFrame:
        return self.fromGraphX(self._graph.filterEdges(as_column(condition)))

    def dropIsolatedVertices(self) -> GraphFrame:
        ends = ends_of(self.edges).toDF("_end")
        return GraphFrame(self.vertices.join(ends, F.col(ID) == F.col("_end"), "left_semi"), self.edges)

    def as_reversed(self) -> GraphFrame:
        return self.fromGraphX(self._graph.reverse())

    def as_undirected(self) -> GraphFrame:
        """With a copy of each edge in the other direction."""
        return self.fromGraphX(self._graph._with_edges(self.edges.union(turned(self.edges))))

    def validate(self, check_vertices: bool = True, intermediate_storage_level: StorageLevel = _LEVEL) -> None:
        """Raise a `ValueError` if vertices share an id or, with `check_vertices`, an edge ends at no vertex."""
        if repeated := self.vertices.groupBy(ID).count().where("count > 1").head():
            raise PySparkValueError(f"The graph has duplicate vertices, such as those with the id {repeated[ID]!r}.")
        if check_vertices and (end := ends_of(self.edges).join(self.vertices.select(ID), ID, "left_anti").head()):
            raise PySparkValueError(f"An edge ends at {end[ID]!r}, which is not among the vertices.")

    def bfs(self, fromExpr: str, toExpr: str, edgeFilter: str | None = None, maxPathLength: int = 10) -> DataFrame:
        return self._graph.bfs(fromExpr, toExpr, edgeFilter, maxPathLength)

    def aggregateMessages(
        self,
        aggCol: Expressions,
        sendToSrc: Expressions | None = None,
        sendToDst: Expressions | None = None,
        intermediate_storage_level: StorageLevel = _LEVEL,
    ) -> DataFrame:
        """The `id` and the aggregates of each vertex that gets a message, even a NULL. Several make one struct."""
        messages = {SRC: _listed(sendToSrc), DST: _listed(sendToDst)}
        sends = [Send(to, parts[0] if len(parts) == 1 else F.struct(*parts)) for to, parts in messages.items() if parts]
        if not sends or not (aggregates := _listed(aggCol)):
            raise PySparkValueError("aggregateMessages needs aggCol, and sendToSrc or sendToDst.")
        fields = fields_read(self.vertices, self.edges, [send.message for send in sends])
        triplets = triplets_of(self.vertices, self.edges, fields, self._graph._structure.is_closed)
        return addressed(triplets, sends, MSG).groupBy(ID).agg(*aggregates)

    def pageRank(
        self,
        resetProbability: float = 0.15,
        sourceId: Any | None = None,
        maxIter: int | None = None,
        tol: float | None = None,
    ) -> GraphFrame:
        """Adds `pagerank` to the vertices and `weight` to the edges."""
        if maxIter is not None and tol is None:
            return self.fromGraphX(self._graph.staticPersonalizedPageRank(sourceId, maxIter, resetProbability))
        if tol is not None and maxIter is None:
            return self.fromGraphX(self._graph.personalizedPageRank(sourceId, tol, resetProbability))
        raise PySparkValueError("pageRank needs either maxIter or tol, and not both.")

    def parallelPersonalizedPageRank(
        self, resetProbability: float = 0.15, sourceIds: list[Any] | None = None, maxIter: int | None = None
    ) -> GraphFrame:
        """Adds the vector `pageranks` to the vertices and `weight` to the edges."""
        if sourceIds is None or maxIter is None:
            raise PySparkValueError("parallelPersonalizedPageRank needs sourceIds and maxIter.")
        return self.fromGraphX(self._graph.staticParallelPersonalizedPageRank(sourceIds, maxIter, resetProbability))

    def connectedComponents(
        self,
        algorithm: str = "graphframes",
        checkpointInterval: int = 2,
        broadcastThreshold: int = 1000000,
        useLabelsAsComponents: bool = False,
        use_local_checkpoints: bool = False,
        max_iter: int = 2**31 - 2,
        storage_level: StorageLevel = _LEVEL,
    ) -> DataFrame:
        """The vertices with their `component`. `max_iter` limits only the algorithm "graphx"."""
        _require_choice(algorithm, "graphframes", "two_phase", "randomized_contraction", "graphx")
        rounds = max_iter if algorithm.lower() == "graphx" else None
        if useLabelsAsComponents and not self._graph._structure.vertices.table.is_integral:
            return self._graph.connectedComponents(rounds).vertices
        return self._with_longs("component", analytics.component_numbers(self._graph, rounds))

    def stronglyConnectedComponents(self, maxIter: int) -> DataFrame:
        """The vertices with their `component`. It is exact, whatever `maxIter` is."""
        require_count("maxIter", maxIter)
        return self._with_longs("component", components.strongly_connected(self._graph._structure.topology))

    def labelPropagation(
        self,
        maxIter: int,
        algorithm: str = "graphx",
        use_local_checkpoints: bool = False,
        checkpoint_interval: int = 2,
        storage_level: StorageLevel = _LEVEL,
    ) -> DataFrame:
        """The vertices with their `label`. With the algorithm "graphframes", it is an id, and edges vote one way."""
        _require_choice(algorithm, "graphx", "graphframes")
        if algorithm.lower() == "graphframes":
            return self._graph.labelPropagation(maxIter, directed=True).vertices
        require_count("maxIter", maxIter)
        return self._with_longs("label", communities.propagated_labels(self._graph._structure.topology, maxIter, False))

    def _with_longs(self, name: str, numbers: Any) -> DataFrame:
        """A vertex is named by its id if that is an integer, and else by its number."""
        vertices = self._graph._structure.topology.vertices
        numbers = vertices.listed(numbers)
        longs = vertices.table.integers.take(numbers) if vertices.table.is_integral else numbers
        return self._graph._with_result(vertices, name, t.LONG, longs).vertices

    def shortestPaths(
        self,
        landmarks: list[str | int],
        algorithm: str = "graphx",
        use_local_checkpoints: bool = False,
        checkpoint_interval: int = 2,
        storage_level: StorageLevel = _LEVEL,
        is_directed: bool = True,
    ) -> DataFrame:
        """The vertices with the map of their `distances` to the landmarks that they reach."""
        _require_choice(algorithm, "graphx", "graphframes")
        return self._graph.shortestPaths(landmarks, is_directed).vertices

    def triangleCount(
        self, storage_level: StorageLevel = _LEVEL, algorithm: str = "exact", lg_nom_entries: int = 12
    ) -> DataFrame:
        """The vertices with the `count` of their triangles. It is exact with either algorithm."""
        _require_choice(algorithm, "exact", "approx")
        return self._graph.triangleCount().vertices


def __getattr__(name: str) -> Any:
    if name in ("AggregateNeighbors", "RandomWalkEmbeddings"):
        raise missing_member(name, "GraphFrames")
    raise AttributeError(f"The module graphframes.graphframe has no attribute {name!r}.")


def _listed(expressions: Expressions | None) -> list[Column]:
    if expressions is None:
        return []
    return [as_column(each) for each in (expressions if isinstance(expressions, list | tuple) else [expressions])]


def _require_choice(algorithm: str, *choices: str) -> None:
    if str(algorithm).lower() not in choices:
        raise IllegalArgumentException(f"The algorithm is one of {', '.join(choices)}, not {algorithm!r}.")


def _label(kind: Any) -> str:
    return "null" if kind is None else as_text(kind)


def _keys_first(frame: DataFrame, *keys: str) -> str:
    """The first two columns, and how many follow."""
    types = dict(frame.dtypes)
    names = [*keys, *[name for name in frame.columns if name not in keys]]
    more = f" ... {len(names) - 2} more field{'s' * (len(names) > 3)}" if len(names) > 2 else ""
    return f"[{', '.join(f'{name}: {types[name]}' for name in names[:2])}{more}]"

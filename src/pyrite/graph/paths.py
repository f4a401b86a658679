"""Shortest paths, as DataFrames."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from pyrite.graph import tables
from pyrite.graph.algorithms.neighbours import Search, Way
from pyrite.graph.arguments import require_count
from pyrite.graph.columns import DST, ID, SRC, as_column, packed
from pyrite.graph.stored.sparse import NONE, NUMBER, Rows
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.native.buffers import as_arrow
from pyrite.sql import Column, DataFrame
from pyrite.sql import functions as F

if TYPE_CHECKING:
    from pyrite.graph.graph import Graph

_MOST_DISTANCES = (1 << 31) - 1


def shortest_paths(self: Graph, landmarks: Sequence[Any], directed: bool = True) -> Graph:
    """Adds `distances`: a map from each landmark that the vertex reaches to the number of edges on the way."""
    if isinstance(landmarks, str):
        landmarks = [landmarks]
    topology = self._structure.topology
    vertices = topology.vertices
    marks = np.unique(vertices.numbers_of(list(landmarks)))
    reached, distances = [], []
    with Search(topology, Way.BACKWARDS if directed else Way.BOTH) as search:
        for mark in marks:
            found = vertices.listed(search.distances(np.array([mark])))
            reached.append(np.flatnonzero(found != NONE).astype(NUMBER))
            distances.append(found[found != NONE])
    if sum(map(len, reached)) > _MOST_DISTANCES:
        raise IllegalArgumentException(f"The result has over {_MOST_DISTANCES:,} distances. Use fewer landmarks.")
    starts, values = Rows.of(list(zip(reached, distances, strict=True)), vertices.length)
    _, keys = Rows.of(
        [(rows, np.full_like(rows, mark)) for rows, mark in zip(reached, marks, strict=True)], vertices.length
    )
    offsets, items = as_arrow(starts.view(np.int32)), as_arrow(values.view(np.int32))
    maps = pa.MapArray.from_arrays(offsets, tables.taken(vertices.table.ids, keys), items)
    return self._with_result(vertices, "distances", t.MapType(vertices.table.kind, t.INT, False), maps)


def bfs(
    self: Graph,
    fromExpr: Column | str,
    toExpr: Column | str,
    edgeFilter: Column | str | None = None,
    maxPathLength: int = 10,
) -> DataFrame:
    """All paths of the least length from one set of vertices to another, as `from`, `e0`, `v1`, …, `to`."""
    require_count("maxPathLength", maxPathLength, 0)
    graph = self if edgeFilter is None else self._with_edges(self.edges.where(as_column(edgeFilter)))
    topology = graph._structure.topology.between_listed()
    vertices = topology.vertices
    firsts, lasts = (vertices.among(self.vertices.where(as_column(which))) for which in (fromExpr, toExpr))
    with Search(topology, Way.BACKWARDS) as search:
        left = search.distances(np.flatnonzero(lasts), maxPathLength)
    if (length := int(left[firsts].min(initial=NONE))) == NONE:
        return self.vertices.limit(0)
    with Search(topology, Way.FORWARDS) as search:
        gone = search.distances(np.flatnonzero(firsts), length)
    on_paths = np.flatnonzero(gone.astype(np.int64) + left == length)
    columns = tables.new_columns(id=vertices.table.kind, level=t.INT)
    levels = tables.frame_over(self._session, columns, [tables.taken(vertices.table.ids, on_paths), gone[on_paths]])
    stops = self.vertices.select(ID, packed(self.vertices.columns).alias("vertex")).join(levels, ID).localCheckpoint()
    paths = stops.where("level = 0").select(F.col(ID).alias("at"), F.col("vertex").alias("from"))
    if length == 0:
        return paths.select("from", F.col("from").alias("to"))
    steps = (
        graph.edges.select(SRC, DST, packed(graph.edges.columns).alias("edge"))
        .join(levels.toDF(SRC, "before"), SRC)
        .join(stops.withColumnRenamed(ID, DST), DST)
        .where("level = before + 1")
        .localCheckpoint()
    )
    for level in range(1, length + 1):
        names = [f"e{level - 1}", "to" if level == length else f"v{level}"]
        step = steps.where(F.col("level") == level).select(SRC, DST, "edge", "vertex").toDF("at", "next", *names)
        paths = paths.join(step, "at").drop("at").withColumnRenamed("next", "at")
    return paths.drop("at")

"""GraphX's operators that derive one graph from another, as methods of `Graph`. Nothing runs until it is needed."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from pyrite.graph.columns import DST, EDGE, ID, SRC, as_column, named, packed, require_columns
from pyrite.graph.functions import ROW, Formula, condition, expression
from pyrite.graph.triplets import fields_read, triplets_of
from pyrite.model.errors import PySparkValueError
from pyrite.sql import Column, DataFrame
from pyrite.sql import functions as F

if TYPE_CHECKING:
    from pyrite.graph.graph import Graph

_OTHER = "other"


def refuse_changing(columns: Collection[str], *fixed: str) -> None:
    for name in columns:
        if name.lower() in fixed:
            raise PySparkValueError(f"This operator can't set the column {name}.")


def _expressions(frame: DataFrame, formulas: Mapping[str, Formula], *parameters: str) -> dict[str, Column]:
    return {name: expression(formula, frame, parameters) for name, formula in formulas.items()}


def map_vertices(self: Graph, **columns: Formula) -> Graph:
    """Add or replace columns of the vertices. A function is given the vertex."""
    refuse_changing(columns, ID)
    return self._with_attributes(vertices=self.vertices.withColumns(_expressions(self.vertices, columns, ROW)))


def map_edges(self: Graph, **columns: Formula) -> Graph:
    """Add or replace columns of the edges. A function is given the edge."""
    refuse_changing(columns, SRC, DST)
    return self._with_attributes(edges=self.edges.withColumns(_expressions(self.edges, columns, ROW)))


def map_triplets(self: Graph, **columns: Formula) -> Graph:
    """Like `mapEdges`, from `src`, `edge` and `dst`. Edges to unknown vertices are dropped."""
    refuse_changing(columns, SRC, DST)
    values = _expressions(self.triplets, columns, SRC, EDGE, DST)
    kept = {name: F.col(EDGE)[name] for name in self.edges.columns}
    edges = _triplets_for(self, values.values()).select(*[value.alias(name) for name, value in (kept | values).items()])
    return self._with_attributes(edges=edges) if self._structure.is_closed else self._with_edges(edges)


def _triplets_for(graph: Graph, expressions: Collection[Column]) -> DataFrame:
    fields = fields_read(graph.vertices, graph.edges, [*expressions, F.col(EDGE)])
    return triplets_of(graph.vertices, graph.edges, fields, graph._structure.is_closed)


def join_vertices(self: Graph, table: DataFrame, **columns: Formula) -> Graph:
    """Set columns of the vertices whose `id` is in `table`, from the vertex and `other`, which is the table's row.

    With no formulas, the table's columns are taken as they are. Of rows with the same id, one is used.
    """
    joined, values = _joined(self, table, columns, "inner")
    names = {name: f"_new{n}" for n, name in enumerate(values)}
    updated = joined.select(F.col(ID).alias("_id"), *[values[name].alias(new) for name, new in names.items()])
    chosen = {name: F.col(new) for name, new in names.items()}
    for name in set(values) & set(self.vertices.columns):
        chosen[name] = F.when(F.isnotnull("_id"), chosen[name]).otherwise(named(name))
    vertices = self.vertices.join(updated, F.col(ID) == F.col("_id"), "left")
    return self._with_attributes(vertices.withColumns(chosen).drop(*updated.columns))


def outer_join_vertices(self: Graph, table: DataFrame, **columns: Formula) -> Graph:
    """Like `joinVertices`, for all vertices. `other` is NULL for those that are not in the table."""
    joined, values = _joined(self, table, columns, "left")
    kept = dict.fromkeys([*self.vertices.columns, *values])
    return self._with_attributes(joined.withColumns(values).select(*map(named, kept)))


def _joined(
    graph: Graph, table: DataFrame, columns: Mapping[str, Formula], how: str
) -> tuple[DataFrame, dict[str, Column]]:
    require_columns(table, "rows to join", ID)
    refuse_changing(columns, ID)
    if _OTHER in graph.vertices.columns:
        raise PySparkValueError(f"The vertices have a column {_OTHER}, which is the name of the joined row. Rename it.")
    rows = table.dropDuplicates([ID]).select(ID, packed(table.columns).alias(_OTHER))
    joined = graph.vertices.join(rows, ID, how)
    columns = columns or {name: F.col(_OTHER)[name] for name in table.columns if name != ID}
    return joined, _expressions(joined, columns, ROW, _OTHER)


def filter_vertices(self: Graph, predicate: Formula) -> Graph:
    """The vertices that pass, and the edges between them."""
    return self._with_vertices(self.vertices.where(condition(predicate, self.vertices, [ROW])))


def filter_edges(self: Graph, predicate: Formula) -> Graph:
    """All vertices, and the edges that pass."""
    return self._with_edges(self.edges.where(condition(predicate, self.edges, [ROW])))


def subgraph(self: Graph, epred: Formula | None = None, vpred: Formula | None = None) -> Graph:
    """The vertices that pass `vpred`, and the edges between them whose `src`, `edge` and `dst` pass `epred`."""
    graph = self if vpred is None else filter_vertices(self, vpred)
    if epred is None:
        return graph
    passes = condition(epred, graph.triplets, [SRC, EDGE, DST])
    return graph._with_edges(_triplets_for(graph, [passes]).where(passes).select(f"{EDGE}.*"))


def mask(self: Graph, other: Graph) -> Graph:
    """The vertices and edges that `other` has too, with this graph's attributes."""
    graph = self._with_vertices(
        self.vertices.join(other.vertices.select(ID), ID, "left_semi").select(*map(named, self.vertices.columns))
    )
    edges = graph.edges.join(other.edges.select(SRC, DST), [SRC, DST], "left_semi")
    return graph._with_edges(edges.select(*map(named, self.edges.columns)))


def group_edges(self: Graph, **aggregates: Column | str) -> Graph:
    """One edge in place of those that have the same source and destination, with these columns."""
    refuse_changing(aggregates, SRC, DST)
    merged = [as_column(value).alias(name) for name, value in aggregates.items()]
    return self._with_edges(self.edges.groupBy(SRC, DST).agg(*merged) if merged else self.edges[SRC, DST].distinct())


def turned(edges: DataFrame) -> DataFrame:
    return edges.withColumns({SRC: F.col(DST), DST: F.col(SRC)})

"""Edges together with the vertices at their ends, as the struct columns `src`, `edge` and `dst`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from pyrite.graph import tables
from pyrite.graph.columns import DST, EDGE, ID, SRC, packed
from pyrite.model import types as t
from pyrite.model.expressions import Attribute, Expr
from pyrite.planner.calls import Apply
from pyrite.sql import Column, DataFrame
from pyrite.sql import functions as F

Fields: TypeAlias = Mapping[str, Sequence[str]]
"""Names of columns, for each of the three parts of a triplet."""


def all_fields(vertices: DataFrame, edges: DataFrame) -> Fields:
    return {SRC: vertices.columns, EDGE: edges.columns, DST: vertices.columns}


def empty_triplets(vertices: DataFrame, edges: DataFrame) -> DataFrame:
    columns = tables.new_columns(src=vertices.schema, edge=edges.schema, dst=vertices.schema)
    return tables.frame_over(edges.sparkSession, columns)


def fields_read(vertices: DataFrame, edges: DataFrame, expressions: Iterable[Column]) -> Fields:
    triplets = empty_triplets(vertices, edges)
    read: dict[int, set[int]] = {part.id: set() for part in triplets._plan.output}

    def note(expr: Expr) -> Expr | None:
        match expr:
            case Apply(name="$field", args=(Attribute(id), *_)) if id in read:
                read[id].add(expr.value(1))
            case Attribute(id, type=t.StructType() as kind) if id in read:
                read[id].update(range(len(kind)))
            case _:
                return None
        return expr

    for node in triplets.select(*expressions)._plan.walk():
        for expression in node.expressions:
            expression.rewrite(note)
    names = all_fields(vertices, edges)
    return {part.name: [names[part.name][n] for n in sorted(read[part.id])] for part in triplets._plan.output}


def triplets_of(vertices: DataFrame, edges: DataFrame, fields: Fields, is_closed: bool = False) -> DataFrame:
    """`src` and `dst` have at least the id. If the graph `is_closed`, an end that needs no more is not joined."""
    rows = edges.select(packed(fields[EDGE] or [SRC]).alias(EDGE), *[F.col(end).alias(f"_{end}") for end in (SRC, DST)])
    for end in (SRC, DST):
        key, names = F.col(f"_{end}"), fields[end] if ID in fields[end] else [ID, *fields[end]]
        if is_closed and len(names) == 1:
            only_id = F.struct(key.cast(vertices.schema[ID].dataType).alias(ID))
            rows = rows.where(key.isNotNull()).withColumn(end, only_id)
        else:
            side = vertices.select(F.col(ID).alias(f"_{end}_id"), packed(names).alias(end))
            rows = rows.join(side, key == F.col(f"_{end}_id"))
    return rows.select(SRC, EDGE, DST)

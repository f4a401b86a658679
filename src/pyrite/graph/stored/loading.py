"""Reads DataFrames into a stored graph."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from pyrite.arrays import Blocks
from pyrite.graph.columns import DST, SRC, named
from pyrite.graph.stored.compiling import Array
from pyrite.graph.stored.index import Index, IntegerLookup, Vertices
from pyrite.graph.stored.partitions import Edges
from pyrite.graph.stored.sparse import NONE, NUMBER, distinct
from pyrite.graph.stored.topology import Layout, Topology
from pyrite.model import types as t
from pyrite.native.buffers import as_arrow, slots, validity
from pyrite.sql import Column, DataFrame
from pyrite.sql import functions as F

_MOST_FLAGS_FOR_AN_EDGE = 8
_IDS_SORTED_AT_ONCE = 1 << 23


def load(edges: DataFrame, vertices: Vertices | t.DataType, layout: Layout, attributes: Sequence[str] = ()) -> Topology:
    """In place of the `vertices`, an integer type says that they are the ends of the edges."""
    columns = [named(name) for name in attributes]
    if isinstance(vertices, Vertices) and not vertices.table.is_integral:
        for end in (SRC, DST):
            edges = edges.join(vertices.table.frame(f"_{end}_id", f"_{end}"), F.col(end) == F.col(f"_{end}_id"))
        with Blocks.of(edges.select(f"_{SRC}", f"_{DST}", *columns), _with_numbers) as numbered:
            return Topology.of(vertices, numbered, numbered.num_rows, layout)
    with Blocks.of(edges.select(_as_long(edges, SRC), _as_long(edges, DST), *columns), _with_ids) as read:
        if not isinstance(vertices, Vertices):
            vertices = Vertices(Index(edges.sparkSession, vertices, as_arrow(_ids_in(read))))
        numbered = read.map(_numbered, vertices.table.lookup)
        if any(numbered.each(_has_unknown_end)):
            numbered.free()
            vertices = _with_unlisted(vertices, _ids_in(read))
            numbered = read.map(_numbered, vertices.table.lookup)
    with numbered:
        return Topology.of(vertices, numbered, numbered.num_rows, layout)


def _as_long(edges: DataFrame, end: str) -> Column:
    """pandas makes doubles of integers that have gaps. One with a fraction is no vertex's id."""
    if not isinstance(edges.schema[end].dataType, t.FractionalType):
        return F.col(end).cast(t.LONG)
    whole = F.col(end).try_cast(t.LONG)
    return F.when(whole == F.col(end), whole)


def _with_numbers(sources: pa.Array, destinations: pa.Array, *attributes: pa.Array) -> Edges:
    return Edges(slots(sources, np.int64).astype(NUMBER), slots(destinations, np.int64).astype(NUMBER), attributes)


def _with_ids(sources: pa.Array, destinations: pa.Array, *attributes: pa.Array) -> Edges:
    edges = Edges(slots(sources, np.int64), slots(destinations, np.int64), attributes)
    if sources.null_count or destinations.null_count:
        return edges.at(np.flatnonzero(validity(sources) & validity(destinations)))
    return edges


def _numbered(edges: Edges, lookup: IntegerLookup) -> Edges:
    return Edges(lookup(edges.sources), lookup(edges.destinations), edges.attributes)


def _has_unknown_end(edges: Edges) -> bool:
    return NONE in (edges.sources.max(initial=0), edges.destinations.max(initial=0))


def _with_unlisted(vertices: Vertices, ids: Array) -> Vertices:
    old = vertices.table
    index = Index(old.session, old.kind, as_arrow(distinct(np.concatenate([old.integers, ids]))))
    mask = np.zeros(len(index), bool)
    mask[index.lookup(vertices.listed(old.integers))] = True
    return Vertices(index, mask)


def _ids_in(edges: Blocks[Edges]) -> Array:
    """Distinct and in order."""
    extremes = [id for ids in edges.each(_extremes) for id in ids]
    if not extremes:
        return np.empty(0, np.int64)
    first, span = min(extremes), max(extremes) - min(extremes) + 1
    if span > _MOST_FLAGS_FOR_AN_EDGE * edges.num_rows:
        return _distinct_of(edges.by_task(_sorted_ids))
    bits = np.bitwise_or.reduce(edges.by_task(_flagged_ids, first, span))
    return np.flatnonzero(np.unpackbits(bits)) + first


def _extremes(edges: Edges) -> list[int]:
    return [int(pick(ids)) for ids in edges[:2] if len(ids) for pick in (np.min, np.max)]


def _ends(visits: Iterator[tuple[Edges, Any]]) -> Iterator[Array]:
    return (ids for edges, _ in visits for ids in edges[:2])


def _flagged_ids(visits: Iterator[tuple[Edges, Any]], first: int, span: int) -> Array:
    occurs = np.zeros(span, bool)
    for ids in _ends(visits):
        occurs[ids - first if first else ids] = True
    return np.packbits(occurs)


def _sorted_ids(visits: Iterator[tuple[Edges, Any]]) -> Array:
    return _distinct_of(_ends(visits))


def _distinct_of(arrays: Iterable[Array]) -> Array:
    found: list[Array] = [np.empty(0, np.int64)]
    for ids in arrays:
        found.append(ids)
        if sum(map(len, found[1:])) > max(len(found[0]), _IDS_SORTED_AT_ONCE):
            found = [distinct(np.concatenate(found))]
    return distinct(np.concatenate(found))

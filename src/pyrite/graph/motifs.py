"""Motif finding: a pattern such as `(a)-[e]->(b); !(b)-[]->(a)` becomes joins."""

from __future__ import annotations

import re
from functools import reduce
from itertools import count, pairwise
from typing import NamedTuple

from pyrite.graph.columns import DST, ID, SRC, named, packed
from pyrite.model.errors import IllegalArgumentException
from pyrite.sql import DataFrame
from pyrite.sql import functions as F

_VERTEX = re.compile(r"\s*\(\s*(\w*)\s*\)\s*")
_EDGE = re.compile(r"(<?)\s*-\s*\[\s*(\w*)\s*(?:\*\s*(\d+)\s*(?:\.\.\s*(\d+)\s*)?)?\]\s*-\s*(>?)")
_MOST_EDGES = 100
_HIDDEN = " "
"""Starts the name of an anonymous vertex that is between two edges."""


class _Edge(NamedTuple):
    """An anonymous edge or vertex has an empty name."""

    source: str
    name: str
    destination: str
    is_directed: bool = True
    is_negated: bool = False


class _Pattern:
    def __init__(self, text: str) -> None:
        self._text = text
        self._inner = (f"_v{n}" for n in count(1))
        self.edges: list[_Edge] = []
        self.names: dict[str, bool] = {}
        """In the order of their first use, and whether each is a vertex."""
        for term in filter(str.strip, text.split(";")):
            self._add_term(term.strip())

    def _add_term(self, term: str) -> None:
        is_negated = term.startswith("!")
        vertices, links = _chain(term.removeprefix("!"), self._text)
        if not links and (is_negated or not vertices[0]):
            raise _invalid(self._text, "a vertex by itself must have a name, and can't be negated")
        if is_negated and len(links) > 1:
            raise _invalid(self._text, "only one edge can be negated at a time")
        for place in range(1, len(links)):
            vertices[place] = vertices[place] or f"{_HIDDEN}{len(self.edges)}.{place}"
        self._name(vertices[0], True)
        for link, (left, right) in zip(links, pairwise(vertices), strict=True):
            self._add_link(link, left, right, is_negated)

    def _add_link(self, link: re.Match[str], left: str, right: str, is_negated: bool) -> None:
        back, name, hops, _, forth = link.groups()
        if _varies(link):
            raise _invalid(self._text, "a range of lengths, or a length with no direction, must be the whole pattern")
        if is_negated and (name or hops or bool(back) == bool(forth)):
            raise _invalid(self._text, "a negated edge has one direction, and neither a name nor a length")
        if not (left or name or right):
            raise _invalid(self._text, "an edge or one of its ends must have a name")
        length = int(hops or 1)
        if not 0 < length <= _MOST_EDGES - len(self.edges):
            raise _invalid(self._text, f"a length must be at least 1, and there can be at most {_MOST_EDGES} edges")
        stops = [left, *[next(self._inner) for _ in range(length - 1)], right]
        for hop, (first, second) in enumerate(pairwise(stops), 1):
            own = f"{name}{hop}" if name and hops else name
            if back and forth:
                ways = [(first, own and f"{own}1", second), (second, own and f"{own}2", first)]
            else:
                ways = [(second, own, first) if back else (first, own, second)]
            if len(ways) > 1 and not (first and second):
                raise _invalid(self._text, "both ends of an edge that points both ways must have names")
            for way in ways:
                self.edges.append(_Edge(*way, bool(back or forth), is_negated))
                self._name(way[1], False)
                self._name(second, True)

    def _name(self, name: str, is_vertex: bool) -> None:
        if name in self.names and not (is_vertex and self.names[name]):
            raise _invalid(self._text, f"the name {name} of an edge is used twice")
        if name:
            self.names[name] = is_vertex


def _chain(term: str, text: str) -> tuple[list[str], list[re.Match[str]]]:
    vertices: list[str] = []
    links: list[re.Match[str]] = []
    position = 0
    while vertex := _VERTEX.match(term, position):
        vertices.append(vertex[1])
        if vertex.end() == len(term):
            return vertices, links
        if not (link := _EDGE.match(term, vertex.end())):
            break
        links.append(link)
        position = link.end()
    raise _invalid(text, f"{term!r} is not of the form (a) or (a)-[e]->(b)")


def _varies(link: re.Match[str]) -> bool:
    """Whether it stands for several patterns. All edges of such a path point the same way."""
    back, _, hops, most, forth = link.groups()
    return most is not None or (hops is not None and not (back or forth))


def _invalid(text: str, reason: str) -> IllegalArgumentException:
    return IllegalArgumentException(f"The motif {text!r} is not valid: {reason}.")


def find(vertices: DataFrame, edges: DataFrame, text: str) -> DataFrame:
    if "*" in text and ";" not in text and "!" not in text:
        ends, links = _chain(text.strip(), text)
        if len(links) == 1 and _varies(links[0]):
            return _of_any_length(vertices, edges, ends, links[0], text)
    pattern = _Pattern(text)
    if not pattern.names:
        return vertices.sparkSession.range(0).select()
    keys = {name: f"key {n}" for n, name in enumerate(pattern.names)}
    positive = [edge for edge in pattern.edges if not edge.is_negated]
    steps = [_step(edges, edge, keys) for edge in positive]
    for name, is_vertex in pattern.names.items():
        if is_vertex and not name.startswith(_HIDDEN):
            steps.append(vertices.select(F.col(ID).alias(keys[name]), packed(vertices.columns).alias(name)))
    rows = steps.pop(0)
    while steps:  # A product comes only when nothing is left that shares a vertex.
        place = next((n for n, step in enumerate(steps) if set(step.columns) & set(rows.columns)), 0)
        rows = _joined(rows, steps.pop(place))
    for edge in pattern.edges:
        if edge.is_negated:
            rows = _joined(rows, _step(edges, edge, keys), "left_anti")
    return rows.select(*[named(name) for name in pattern.names if not name.startswith(_HIDDEN)])


def _step(edges: DataFrame, edge: _Edge, keys: dict[str, str]) -> DataFrame:
    """The edges that fit, with the ids of their named ends under those vertices' keys."""

    def way(first: str, second: str) -> DataFrame:
        is_loop = edge.source and edge.source == edge.destination
        ends = {name: end for name, end in ((edge.source, first), (edge.destination, second)) if name}
        columns = [F.col(end).alias(keys[name]) for name, end in ends.items()]
        whole = [packed(edges.columns).alias(edge.name)] if edge.name else []
        return (edges.where(F.col(SRC) == F.col(DST)) if is_loop else edges).select(*columns, *whole)

    return way(SRC, DST) if edge.is_directed else way(SRC, DST).union(way(DST, SRC))


def _joined(rows: DataFrame, step: DataFrame, how: str = "inner") -> DataFrame:
    shared = [name for name in step.columns if name in rows.columns]
    return rows.join(step, shared, how) if shared else rows.crossJoin(step)


def _of_any_length(vertices: DataFrame, edges: DataFrame, ends: list[str], link: re.Match[str], text: str) -> DataFrame:
    back, name, least, most, forth = link.groups()
    most = most or least
    if back and forth:
        raise _invalid(text, "a range of lengths can't point both ways")
    if not 0 < int(least) <= int(most):
        raise _invalid(text, "a range of lengths must start at 1 or more, and not be empty")
    found = []
    for hops in range(int(most), int(least) - 1, -1):
        shapes = {"out": f"({ends[0]})-[{name}*{hops}]->({ends[1]})", "in": f"({ends[0]})<-[{name}*{hops}]-({ends[1]})"}
        for direction in ["out"] if forth else ["in"] if back else shapes:
            notes = {"_hop": F.lit(hops), "_pattern": F.lit(shapes[direction]), "_direction": F.lit(direction)}
            found.append(find(vertices, edges, shapes[direction]).withColumns(notes))
    return reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), found).orderBy("_hop", "_direction")

"""Lays out a graph of stages or datasets in layers, from its sources at the top to its result."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import pairwise
from textwrap import wrap
from typing import Any, NamedTuple

MAX_NODES = 150

WIDTH, LINE = 320, 16
_LETTERS = 45
_SHORTENED: dict[str, Any] = {"max_lines": 4, "placeholder": " …"}
_GAP_X, _GAP_Y, _PADDING, _HEAD = 24, 34, 8, 30


class Node(NamedTuple):
    title: str
    lines: Sequence[str]
    inputs: Sequence[Hashable]
    kind: str
    """Chooses its colour."""
    link: str | None = None
    wide_inputs: Sequence[Hashable] = ()
    """Those of its inputs that reach it through a shuffle."""


class Box(NamedTuple):
    node: Node
    x: float
    y: float
    height: float


class Edge(NamedTuple):
    path: str
    is_wide: bool


class Graph(NamedTuple):
    boxes: list[Box]
    edges: list[Edge]
    width: float
    height: float
    left_out: int


def wrapped(texts: Iterable[str]) -> list[str]:
    """Lines that fit in a box. Censor the texts first, since a part of a secret would not be recognised."""
    return [line for text in texts for line in wrap(text, _LETTERS, subsequent_indent="\xa0\xa0", **_SHORTENED)]


class _Span(NamedTuple):
    """The middle line of a box or a passage."""

    x: float
    top: float
    bottom: float


class _Passage(NamedTuple):
    """The room that edges from `source` take in a layer that they only pass, so that no box hides them."""

    source: Hashable
    height: int


def lay_out(nodes: Mapping[Hashable, Node]) -> Graph:
    """Of too many nodes, the first are drawn."""
    shown = dict(list(nodes.items())[:MAX_NODES])
    inputs = {key: [each for each in node.inputs if each in shown] for key, node in shown.items()}
    heights = _heights(inputs)
    layers = _layers(inputs, heights)
    width = max(map(_width, layers), default=WIDTH) + 2 * _PADDING
    spans: dict[Hashable, _Span] = {}
    y: float = _PADDING
    for layer in layers:
        sizes = {key: _HEAD + LINE * len(shown[key].lines) for key in layer if key in shown}
        x, tallest = (width - _width(layer)) / 2, max(sizes.values())
        for key in layer:
            spans[key] = _Span(x + _width([key]) / 2, y, y + sizes.get(key, tallest))
            x += _width([key]) + _GAP_X
        y += tallest + _GAP_Y
    edges = []
    for key, sources in inputs.items():
        for source in sources:
            passages = [_Passage(source, height) for height in range(heights[source] - 1, heights[key], -1)]
            edges.append(
                Edge(_path([spans[each] for each in (source, *passages, key)]), source in shown[key].wide_inputs)
            )
    boxes = [Box(shown[key], x - WIDTH / 2, top, end - top) for key, (x, top, end) in spans.items() if key in shown]
    return Graph(boxes, edges, width, max(y - _GAP_Y, 0) + _PADDING, len(nodes) - len(shown))


def _heights(inputs: Mapping[Hashable, Sequence[Hashable]]) -> dict[Hashable, int]:
    """Each node stands just above its first reader."""
    heights = dict.fromkeys(inputs, 0)
    for key in reversed(list(TopologicalSorter(inputs).static_order())):
        for source in inputs[key]:
            heights[source] = max(heights[source], heights[key] + 1)
    return heights


def _layers(inputs: Mapping[Hashable, Sequence[Hashable]], heights: Mapping[Hashable, int]) -> list[list[Hashable]]:
    """From the top. What is in a layer has the order of its readers."""
    layers = []
    layer: list[Hashable] = [key for key, height in heights.items() if not height]
    while layer:
        layers.append(layer)
        above = len(layers)
        sources = [each for key in layer for each in ([key.source] if isinstance(key, _Passage) else inputs[key])]
        layer = [each if heights[each] == above else _Passage(each, above) for each in dict.fromkeys(sources)]
    return layers[::-1]


def _width(layer: Sequence[Hashable]) -> float:
    return sum(_GAP_X + (0 if isinstance(key, _Passage) else WIDTH) for key in layer) - _GAP_X


def _path(spans: Sequence[_Span]) -> str:
    """From the bottom of the first, through the others, to the top of the last."""
    path = f"M{spans[0].x} {spans[0].bottom}"
    for before, span in pairwise(spans):
        turn = span.top - _GAP_Y / 2
        path += f"V{span.top - _GAP_Y}C{before.x} {turn} {span.x} {turn - _GAP_Y / 4} {span.x} {span.top}"
    return path

"""Lays out a graph of stages or datasets in layers, from its sources at the top to its result."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from graphlib import TopologicalSorter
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


def lay_out(nodes: Mapping[Hashable, Node]) -> Graph:
    """Of too many nodes, the first are drawn."""
    shown = dict(list(nodes.items())[:MAX_NODES])
    inputs = {key: [each for each in node.inputs if each in shown] for key, node in shown.items()}
    layers = _layers(inputs)
    width = max(map(len, layers), default=1) * (WIDTH + _GAP_X) - _GAP_X + 2 * _PADDING
    boxes: dict[Hashable, Box] = {}
    y: float = _PADDING
    for layer in layers:
        left = (width - len(layer) * (WIDTH + _GAP_X) + _GAP_X) / 2
        for position, key in enumerate(layer):
            height = _HEAD + LINE * len(shown[key].lines)
            boxes[key] = Box(shown[key], left + position * (WIDTH + _GAP_X), y, height)
        y += max(boxes[key].height for key in layer) + _GAP_Y
    edges = [
        Edge(_curve(boxes[source], boxes[key]), source in shown[key].wide_inputs)
        for key, sources in inputs.items()
        for source in sources
    ]
    return Graph(list(boxes.values()), edges, width, max(y - _GAP_Y, 0) + _PADDING, len(nodes) - len(shown))


def _layers(inputs: Mapping[Hashable, Sequence[Hashable]]) -> list[list[Hashable]]:
    """Each node stands just above its first reader. In a layer they have the order of their readers."""
    heights = dict.fromkeys(inputs, 0)
    for key in reversed(list(TopologicalSorter(inputs).static_order())):
        for source in inputs[key]:
            heights[source] = max(heights[source], heights[key] + 1)
    layers: list[list[Hashable]] = [[] for _ in range(max(heights.values(), default=-1) + 1)]
    candidates = [key for key, height in heights.items() if not height]
    for height, layer in enumerate(layers):
        layer += dict.fromkeys(key for key in candidates if heights[key] == height)
        candidates += [source for key in layer for source in inputs[key]]
    return layers[::-1]


def _curve(source: Box, reader: Box) -> str:
    """One that passes a layer bows out, or the boxes there would hide it."""
    start, top, end, bottom = source.x + WIDTH / 2, source.y + source.height, reader.x + WIDTH / 2, reader.y
    if bottom - top > 2 * _GAP_Y + _HEAD and start == end:
        start = end = source.x + WIDTH - _PADDING
        bow = start + _GAP_X
        return f"M{start} {top} C{bow} {top + _GAP_Y} {bow} {bottom - _GAP_Y} {end} {bottom}"
    middle = bottom - _GAP_Y / 2
    return f"M{start} {top} C{start} {middle} {end} {middle - _GAP_Y / 4} {end} {bottom}"

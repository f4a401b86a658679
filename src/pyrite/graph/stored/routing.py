"""The routing table, which says what vertices each partition needs, and the shipping of their values."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from operator import attrgetter
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa

from pyrite.arrays import Blocks, PerBlock, Place
from pyrite.graph.stored.compiling import Array
from pyrite.graph.stored.sparse import NUMBER, count
from pyrite.graph.tables import patched, taken
from pyrite.native.buffers import slots, validity

T = TypeVar("T")
R = TypeVar("R")

Route: TypeAlias = slice | np.ndarray
"""Vertex numbers, in order. Where a partition has a third of a range, it takes all, and their values are not copied."""

Columns: TypeAlias = Mapping[tuple[int, Any], pa.Array]
"""Values of vertices, by the place of their route among a block's `routes`, and by a name."""

_MOST_CHANGED_SHARE = 0.25


def route_to(pieces: Sequence[Array]) -> tuple[Route, list[Array]]:
    """A route to the vertices that occur in `pieces`, and the pieces as positions on it."""
    filled = [piece for piece in pieces if len(piece)]
    if not filled:
        return slice(0, 0), list(pieces)
    counts = np.zeros(max(int(piece.max()) for piece in filled) + 1, NUMBER)
    for piece in filled:
        count(piece, counts)
    occurs = counts != 0
    first, size = int(occurs.argmax()), np.count_nonzero(occurs)
    if 3 * size >= len(counts) and 8 * first < len(counts):
        return slice(0, len(counts)), list(pieces)
    if 3 * size >= len(counts) - first:
        return slice(first, len(counts)), [piece - NUMBER(first) for piece in pieces]
    route = np.flatnonzero(occurs).astype(NUMBER)
    counts[route] = np.arange(size)
    return route, [counts.take(piece) for piece in pieces]


def numbers_on(route: Route) -> Array:
    return np.arange(route.start, route.stop, dtype=NUMBER) if isinstance(route, slice) else route


def length_of(route: Route) -> int:
    return route.stop - route.start if isinstance(route, slice) else len(route)


class _Change(NamedTuple):
    positions: Array
    values: pa.Array


class _Shipment(NamedTuple):
    version: bytes
    base: bytes | None
    """The version that its changes apply to, if it has any."""
    columns: dict[Any, pa.Array | _Change]


class _Answer(Enum):
    NEEDS_ALL = 0


class Routed(Generic[T]):
    """Blocks that have `routes` to vertices, whose values are in the driver."""

    def __init__(self, blocks: Blocks[T]) -> None:
        self.blocks = blocks
        self.routes: list[Sequence[Route]] = blocks.each(attrgetter("routes"))
        self._shipped: tuple[bytes, Columns] = b"", {}

    def each(self, function: Callable[..., R], columns: Columns, *args: Any) -> list[R]:
        """`function(block, values, *args)`, where `values` are the `columns` on the block's routes.

        Executors keep the values of the last call, and are sent the changes. One that has lost them asks for all.
        """
        if self.blocks.in_driver:
            return self.blocks.each(_called_here, function, columns, args)
        (base, before), version = self._shipped, os.urandom(16)
        changed = {key: _changed(before.get(key), column) for key, column in columns.items()}
        shipments = [_shipment(version, base, routes, columns, changed) for routes in self.routes]
        results = self.blocks.each(_received, PerBlock(shipments), function, args, placed=True)
        if any(lacking := [result is _Answer.NEEDS_ALL for result in results]):
            whole = [
                _shipment(version, base, routes, columns, {}) if lacks else None
                for routes, lacks in zip(self.routes, lacking, strict=True)
            ]
            again = self.blocks.each(_received, PerBlock(whole), function, args, placed=True)
            results = [new if lacks else old for old, new, lacks in zip(results, again, lacking, strict=True)]
        self._shipped = version, {key: _copied(column) for key, column in columns.items()}
        return results


def _on(route: Route, column: pa.Array) -> pa.Array:
    return column[route] if isinstance(route, slice) else taken(column, route)


def _called_here(block: Any, function: Callable[..., R], columns: Columns, args: Any) -> R:
    return function(block, {key: _on(block.routes[key[0]], column) for key, column in columns.items()}, *args)


def _copied(column: pa.Array) -> pa.Array:
    """A slice would be pickled with all of its parent, and a view of a NumPy array may change."""
    return pa.concat_arrays([column])


def _changed(old: pa.Array | None, new: pa.Array) -> Array | None:
    """Which values differ, if they are few."""
    if old is None or old.type != new.type:
        return None
    if not (pa.types.is_integer(new.type) or pa.types.is_floating(new.type) or new.type == pa.bool_()):
        return np.zeros(len(new), bool) if not pa.types.is_nested(new.type) and old.equals(new) else None
    if new.type == pa.bool_():
        old, new = old.cast(pa.int8()), new.cast(pa.int8())
    bits = f"u{new.type.byte_width}"
    differs = (slots(old, bits) != slots(new, bits)) | (validity(old) != validity(new))
    return differs if np.count_nonzero(differs) <= _MOST_CHANGED_SHARE * len(new) else None


def _shipment(
    version: bytes, base: bytes, routes: Sequence[Route], columns: Columns, changed: Mapping[Any, Array | None]
) -> _Shipment:
    sent: dict[Any, pa.Array | _Change] = {}
    for key, column in columns.items():
        route, differs = routes[key[0]], changed.get(key)
        if differs is None:
            sent[key] = _copied(_on(route, column))
        else:
            positions = np.flatnonzero(differs[route]).astype(NUMBER)
            sent[key] = _Change(positions, taken(column, numbers_on(route)[positions]))
    return _Shipment(version, base if any(type(value) is _Change for value in sent.values()) else None, sent)


def _received(block: Any, place: Place, shipment: _Shipment | None, function: Callable[..., Any], args: Any) -> Any:
    if shipment is None:
        return None
    version, kept = place.notes.get("vertices", (None, {}))
    if shipment.base not in (None, version):
        return _Answer.NEEDS_ALL
    values = {key: patched(kept[key], *new) if type(new) is _Change else new for key, new in shipment.columns.items()}
    place.notes["vertices"] = shipment.version, values
    return function(block, values, *args)

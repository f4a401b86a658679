"""Decides whether two engines gave the same answer."""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple


class Table(NamedTuple):
    schema: str | None
    """None from an engine that has no Spark types."""
    rows: list[tuple[Any, ...]]


class Quality(NamedTuple):
    """How good a model is. A job gives a function for that, which is called after the timing."""

    value: float | Callable[[], float]
    noise: float
    """How far two engines' values may differ."""


def table_of(frame: Any) -> Table:
    rows = [tuple(row) for row in frame.collect()]
    return Table(frame.schema.simpleString(), rows)


def agree(ours: Any, theirs: Any, exact: bool) -> bool:
    """With `exact`, names, types and decimals must be identical. Floats may always differ in the last digits."""
    if isinstance(ours, Quality):
        return abs(ours.value - theirs.value) <= ours.noise
    if isinstance(ours, Table):
        return (not exact or ours.schema == theirs.schema) and agree(ours.rows, theirs.rows, exact)
    if isinstance(ours, list | tuple) and isinstance(theirs, list | tuple):
        return len(ours) == len(theirs) and all(agree(a, b, exact) for a, b in zip(ours, theirs, strict=True))
    if isinstance(ours, float) and isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=1e-9) or (math.isnan(ours) and math.isnan(theirs))
    if not exact and isinstance(ours, Decimal | float) and isinstance(theirs, Decimal | float):
        return math.isclose(ours, theirs, rel_tol=1e-6, abs_tol=2e-6)
    return ours == theirs

"""A sample: some rows of a table with their weights, and what is known of all the others.

Each row of the table has a span, and a draw between 0 and 1. Their product is its rank. The sample of size K is the
rows of rank below K, so the sizes are nested, and there a row has the weight max(1, span / K).

A row's span is at most the number of rows in its stratum, so each stratum has K rows or more, or all that it has.
It halves with each tier, and a row is a tier higher for each doubling of its largest value over what is usual in its
stratum. So the rows that would wreck an average are all there, and no row that is left out weighs much.
"""

from __future__ import annotations

from collections.abc import Container, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.approx.ranges import Range, has_range, observed
from pyrite.approx.shape import signatures
from pyrite.approx.statements import Memo, new_column
from pyrite.approx.tables import Table, position_of
from pyrite.model import types as t
from pyrite.model.expressions import Attribute, Expr
from pyrite.planner import plans as p
from pyrite.planner.analyzer.naming import shown
from pyrite.planner.cache import StoredRows

SMALLEST_SIZE = 64
TOP_TIER = 60

RANK, SPAN = new_column("rank"), new_column("span")
# How many of each are remembered. They can be large.
_PARTNERS, _SURVEYS, _CENSUSES = 3, 32, 8


@dataclass(frozen=True)
class Design:
    columns: tuple[Attribute, ...]
    strata: tuple[Expr, ...] = ()
    join_keys: tuple[Expr, ...] = ()
    """If there are any, rows that are equal in them have the same draw."""

    @cached_property
    def positions(self) -> list[int]:
        return [position_of(column.id) or 0 for column in self.columns]

    @cached_property
    def ranged(self) -> list[Attribute]:
        """The columns whose least and greatest values are recorded."""
        return [column for column in self.columns if has_range(column.type)]

    @cached_property
    def numeric(self) -> list[Attribute]:
        """Those that decide a row's tier."""
        return [column for column in self.columns if isinstance(column.type, t.NumericType)]

    @cached_property
    def key(self) -> Hashable:
        """The same whichever columns are kept."""
        return frozenset(signatures(self.strata)), signatures(self.join_keys)

    def __str__(self) -> str:
        text = f"stratified by {', '.join(map(shown, self.strata))}" if self.strata else "uniform"
        return text + (f", drawn on the join key {', '.join(map(shown, self.join_keys))}" if self.join_keys else "")


class Strata(NamedTuple):
    """All of the table's, in the order of their hashes."""

    values: pa.Table
    hashes: np.ndarray
    counts: np.ndarray
    spans: np.ndarray
    """That of a row of the lowest tier."""
    masses: np.ndarray
    """For each numeric column, the sum of the magnitudes."""


class Cells(NamedTuple):
    """All of the table's rows, summed up by stratum and tier, in that order."""

    strata: np.ndarray
    tiers: np.ndarray
    counts: np.ndarray
    lows: np.ndarray
    highs: np.ndarray

    def spans(self, strata: Strata) -> np.ndarray:
        return strata.spans[self.strata] / 2.0**self.tiers

    def rows_at(self, size: float, strata: Strata) -> float:
        """How many the sample of this size is expected to have."""
        return float(self.counts @ np.minimum(1, size / self.spans(strata)))


class Facts(NamedTuple):
    """What is stored beside the arrays."""

    reading: str
    parts: frozenset[str]
    capacity: float
    """The largest size."""
    drawn_from: int
    """How many rows the table had when the capacity was chosen."""
    scan_seconds: float
    """How long one pass over the table took."""


@dataclass(eq=False)
class Sample:
    """It never changes. When its table does, it is replaced."""

    design: Design
    facts: Facts
    strata: Strata
    cells: Cells
    rows: StoredRows
    """The design's columns, `RANK` and `SPAN`, by rank."""
    length: int
    bytes: int
    memo: Memo = field(default_factory=Memo)
    """The sizes that queries have needed."""
    surveys: Memo = field(default_factory=lambda: Memo(_SURVEYS))
    censuses: Memo = field(default_factory=lambda: Memo(_CENSUSES))
    partners: Memo = field(default_factory=lambda: Memo(_PARTNERS))
    """The rows of other tables that may join its own, with their bytes."""

    @cached_property
    def table_rows(self) -> int:
        return int(self.strata.counts.sum())

    @cached_property
    def spans(self) -> np.ndarray:
        return self.cells.spans(self.strata)

    @cached_property
    def ranges(self) -> dict[int, Range]:
        """Of each column, by its id, in each cell."""
        lows, highs = self.cells.lows, self.cells.highs
        return {column.id: observed(lows[:, n], highs[:, n]) for n, column in enumerate(self.design.ranged)}

    @property
    def bytes_held(self) -> int:
        return self.bytes + sum(size for _, size in self.partners.values())

    def rows_at(self, size: float) -> float:
        return self.cells.rows_at(size, self.strata)

    def is_of(self, table: Table) -> bool:
        return (self.facts.reading, self.facts.parts) == (table.reading, table.parts)

    def scan(self, ids: Container[int] | None = None) -> p.Scan:
        """Of all the design's columns or of some, and then `RANK` and `SPAN`."""
        columns, width = [*self.design.columns, RANK, SPAN], len(self.design.columns)
        positions = tuple(n for n, column in enumerate(columns) if ids is None or n >= width or column.id in ids)
        return p.Scan(self.rows, [columns[n] for n in positions], positions)

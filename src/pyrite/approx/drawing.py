"""Draws a sample in three passes over a table, or over only the files that have been appended to it."""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.approx.bounds import NoEstimate
from pyrite.approx.ranges import as_number
from pyrite.approx.samples import RANK, SMALLEST_SIZE, SPAN, TOP_TIER, Cells, Design, Facts, Sample, Strata
from pyrite.approx.statements import (
    ROWS,
    Runner,
    as_numpy,
    built_in,
    extremes,
    figures,
    hash_of,
    matrix,
    named,
    new_column,
    total,
)
from pyrite.approx.tables import Table
from pyrite.arrays.frames import scan_of
from pyrite.model import types as t
from pyrite.model.expressions import Alias, Attribute, Expr, Literal, SortOrder
from pyrite.model.settings import Setting
from pyrite.native.buffers import as_arrow
from pyrite.planner import plans as p
from pyrite.planner.functions.registry import Kind
from pyrite.planner.groups import internal_call, scalar_call

SEED = Setting("spark.pyrite.approx.seed", None, int)

MAX_STRATA = 100_000
# The lowest tier has the values up to this many times their column's mean magnitude.
_USUAL = 3
# A table that has grown so much since its sample's capacity was chosen is sampled anew.
_REDRAW_GROWTH = 2
_BISECTIONS = 40
# NaN often stands for a missing value, so it gives a row no weight. Its cell's range becomes unbounded instead.
_SIZE = "CASE WHEN isfinite({0}) THEN abs({0}) * {1} END"
_RANDOM = internal_call("random", t.DOUBLE, [], Kind.SCALAR, duckdb="random()", deterministic=False)


class TooFine(NoEstimate):
    """The design has too many strata for this table."""


class Allowance(NamedTuple):
    """How large a sample may be."""

    rows: Callable[[int], float]
    """From the number of the table's rows."""
    bytes: int | None = None
    """If set, the sample must fit both limits. Else it passes `rows` if its strata need that."""


def draw(runner: Runner, table: Table, design: Design, allowance: Allowance, old: Sample | None = None) -> Sample:
    """The sample of the table as it is now. If `old` is of some of its files, only the others are read."""
    if old and (old.facts.reading != table.reading or not old.facts.parts <= table.parts):
        old = None
    drawing = _Drawing(runner, design, table.scan(design.positions, old.facts.parts if old else ()), old)
    strata = drawing.strata()
    table_rows = int(strata.counts.sum())
    if old and table_rows > _REDRAW_GROWTH * old.facts.drawn_from:
        return draw(runner, table, design, allowance)
    began = time.monotonic()
    cells = drawing.cells(strata)
    seconds = time.monotonic() - began
    if old:
        facts = old.facts._replace(parts=table.parts, scan_seconds=old.facts.scan_seconds + seconds)
    else:
        capacity = _capacity(cells, strata, allowance.rows(table_rows))
        facts = Facts(table.reading, table.parts, capacity, table_rows, seconds)
    if allowance.bytes is None:
        facts = facts._replace(capacity=max(facts.capacity, SMALLEST_SIZE))
    _check_capacity(facts.capacity)
    rows = drawing.rows(strata, facts.capacity)
    table.check_unchanged()
    if allowance.bytes is not None and rows.nbytes > allowance.bytes:
        count = len(rows) * allowance.bytes // rows.nbytes
        rows, facts = rows.slice(0, count), facts._replace(capacity=rows.column(len(design.columns))[count].as_py())
        _check_capacity(facts.capacity)
    return assembled(runner, design, facts, strata, cells, rows)


def assembled(runner: Runner, design: Design, facts: Facts, strata: Strata, cells: Cells, rows: pa.Table) -> Sample:
    kept = runner.keep(rows, [*design.columns, RANK, SPAN])
    return Sample(design, facts, strata, cells, kept, len(rows), rows.nbytes)


def _check_capacity(capacity: float) -> None:
    if capacity < SMALLEST_SIZE:
        raise TooFine("the groups are so many, or so small, that a sample of each would be much of the table")


def _capacity(cells: Cells, strata: Strata, rows: float) -> float:
    """The largest size at which the sample has no more than so many rows."""
    low, high = 0.0, float(strata.spans.max(initial=0)) + 1
    if cells.rows_at(high, strata) <= rows:
        return high
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        low, high = (middle, high) if cells.rows_at(middle, strata) <= rows else (low, middle)
    return low


class _Drawing:
    def __init__(self, runner: Runner, design: Design, rows: p.Plan, old: Sample | None) -> None:
        self._runner = runner
        self._design = design
        self._rows = rows
        self._old = old

    def strata(self) -> Strata:
        """The first pass."""
        design, old = self._design, self._old
        # With FILTER, DuckDB's time would grow with the square of the columns.
        magnitudes = [total(f"CASE WHEN isfinite({{{n}}}) THEN abs({{{n}}}) END") for n in range(len(design.numeric))]
        sums = figures([ROWS, *magnitudes], *map(as_number, design.numeric))
        groups = p.Aggregate(named(design.strata), named([sums]), self._rows)
        width = len(design.strata)
        items = named([hash_of(groups.output[:width]), *groups.output])
        found = self._runner.fetch(p.Limit(MAX_STRATA + 1, 0, p.Project(items, groups)))
        hashes, values = as_numpy(found.column(0)), found.select(range(1, width + 1))
        numbers = matrix(found.column(-1), 1 + len(magnitudes), null=0)
        if old:
            hashes = np.concatenate([old.strata.hashes, hashes])
            numbers = np.vstack([np.column_stack([old.strata.counts, old.strata.masses]), numbers])
            values = pa.concat_tables(
                [old.strata.values.rename_columns(values.column_names).cast(values.schema), values]
            )
        hashes, first, places = np.unique(hashes, return_index=True, return_inverse=True)
        if len(hashes) > MAX_STRATA:
            raise TooFine(f"there are more than {MAX_STRATA:,} strata")
        merged = _merged(np.add, places, numbers, 0)
        counts = merged[:, 0]
        # A large stratum gets at least its share of a uniform sample, for the queries that add strata up.
        spans = np.clip(counts, 1, max(counts.sum() / max(len(counts), 1), 1))
        if old:  # The old rows can be thinned, but not added to.
            np.maximum.at(spans, places[: len(old.strata.spans)], old.strata.spans)
        return Strata(values.take(as_arrow(first)) if width else values, hashes, counts, spans, merged[:, 1:])

    def cells(self, strata: Strata) -> Cells:
        """The second pass."""
        ranged, old = self._design.ranged, self._old
        rows, (number, _, tier) = self._tiered(strata, self._rows)
        sums = figures([*extremes(len(ranged)), ROWS], *map(as_number, ranged))
        found = self._runner.fetch(p.Aggregate(named([number, tier]), named([sums]), rows))
        ids = (as_numpy(found.column(0), np.float64) * (TOP_TIER + 1) + as_numpy(found.column(1), np.float64)).astype(
            np.int64
        )
        numbers = matrix(found.column(2), 2 * len(ranged) + 1, null=0)
        counts, lows, highs = numbers[:, -1], numbers[:, :-1:2], numbers[:, 1::2]
        if old:
            cells = old.cells
            moved = np.searchsorted(strata.hashes, old.strata.hashes)[cells.strata]
            ids = np.concatenate([moved * (TOP_TIER + 1) + cells.tiers, ids])
            counts = np.concatenate([cells.counts, counts])
            lows, highs = np.vstack([cells.lows, lows]), np.vstack([cells.highs, highs])
        if counts.sum() != strata.counts.sum():
            raise NoEstimate("the table gave other rows when it was read again")
        ids, places = np.unique(ids, return_inverse=True)
        lows, highs = _merged(np.minimum, places, lows, np.inf), _merged(np.maximum, places, highs, -np.inf)
        return Cells(*np.divmod(ids, TOP_TIER + 1), _merged(np.add, places, counts, 0), lows, highs)

    def rows(self, strata: Strata, capacity: float) -> pa.Table:
        """The third pass."""
        rows, chance = self._with_draws(int(strata.counts.sum()))
        rows, (_, base, tier) = self._tiered(strata, rows)
        span = scalar_call("{0} / pow(2, {1})", t.DOUBLE, base, tier)
        rows = self._ranked(rows, scalar_call("{0} * {1}", t.DOUBLE, chance, span), span)
        if self._old:
            rows = p.Union((rows, self._thinned(self._old, strata)), list(rows.output))
        rank = rows.output[-2]
        rows = p.Filter(scalar_call("{0} < {1}", t.BOOLEAN, rank, Literal(capacity, t.DOUBLE)), rows)
        return self._runner.fetch(p.Sort((SortOrder(rank),), rows))

    def _thinned(self, old: Sample, strata: Strata) -> p.Plan:
        """The old sample's rows, with the spans that their strata have now."""
        growth = strata.spans[np.searchsorted(strata.hashes, old.strata.hashes)] / old.strata.spans
        rows, (factor,) = self._by_stratum(old.scan(), old.strata.hashes, [growth])
        return self._ranked(rows, *[scalar_call("{0} * {1}", t.DOUBLE, column, factor) for column in (RANK, SPAN)])

    def _ranked(self, rows: p.Plan, rank: Expr, span: Expr) -> p.Plan:
        return p.Project(named([*self._design.columns, rank, span]), rows)

    def _with_draws(self, table_rows: int) -> tuple[p.Plan, Attribute]:
        """`table_rows` makes a seed give other draws for each append."""
        rows, keys, seed = self._rows, self._design.join_keys, SEED.find(self._runner.settings)
        salt = random.Random(None if seed is None else f"{seed} {table_rows}").getrandbits(63)
        if not keys and seed is not None:  # Numbering the rows takes them through one thread.
            keys = (new_column("partition", t.INT), new_column("position", t.LONG))
            rows = p.Positions(list(keys), rows)
        hashed = scalar_call(f"CAST(hash(xor({{0}}, {salt})) >> 11 AS DOUBLE) / {2**53}", t.DOUBLE, hash_of(keys))
        chance = Alias.new(hashed if keys else _RANDOM, "draw")
        return p.Project((*rows.output, chance), rows), chance.attribute

    def _tiered(self, strata: Strata, rows: p.Plan) -> tuple[p.Plan, tuple[Expr, Expr, Expr]]:
        """The rows, and for each its stratum's number and span, and its tier."""
        usual = _USUAL * strata.masses / np.maximum(strata.counts, 1)[:, None]
        scales = np.divide(1, usual, out=np.zeros_like(usual), where=usual > 0)
        numbers = np.arange(len(strata.hashes), dtype=float)
        rows, (number, span, *factors) = self._by_stratum(rows, strata.hashes, [numbers, strata.spans, *scales.T])
        pairs = zip(self._design.numeric, factors, strict=True)
        sizes = [scalar_call(_SIZE, t.DOUBLE, as_number(column), factor) for column, factor in pairs]
        largest = scalar_call("greatest({args})", t.DOUBLE, Literal(1.0, t.DOUBLE), *sizes)
        tier = f"CASE WHEN {{0}} = 1 THEN 0 ELSE least(ceil(log2({{0}})), {TOP_TIER}) END"
        return rows, (number, span, scalar_call(tier, t.DOUBLE, largest))

    def _by_stratum(
        self, rows: p.Plan, hashes: np.ndarray, numbers: Sequence[np.ndarray]
    ) -> tuple[p.Plan, Sequence[Expr]]:
        """The rows, and for each the numbers of its stratum."""
        if not self._design.strata:
            return rows, [Literal(float(values[0]), t.DOUBLE) for values in numbers]
        key, *columns = new_column("stratum", t.LONG), *[new_column("number") for _ in numbers]
        arrays = list(map(as_arrow, (hashes, *numbers)))
        known = scan_of(pa.Table.from_arrays(arrays, [""] * len(arrays)), [key, *columns])
        own = Alias.new(hash_of(self._design.strata), "stratum")
        same = built_in("=", t.BOOLEAN, own.attribute, key)
        return p.Join(p.Project((*rows.output, own), rows), known, "inner", same), columns


def _merged(merge: np.ufunc, places: np.ndarray, values: np.ndarray, start: float) -> np.ndarray:
    """One row for each place."""
    merged = np.full((places.max(initial=-1) + 1, *values.shape[1:]), start, float)
    merge.at(merged, places, values)
    return merged

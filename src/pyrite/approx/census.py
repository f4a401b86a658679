"""What is certain about a query's groups, sampled or not: which can exist, and how large their values can be."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.approx.bounds import NoEstimate
from pyrite.approx.drawing import MAX_STRATA
from pyrite.approx.joins import Joins
from pyrite.approx.ranges import Range, as_number, has_range, observed, range_of
from pyrite.approx.samples import SMALLEST_SIZE, Sample
from pyrite.approx.shape import Shape, in_terms_of, is_of_table, is_stable, signatures
from pyrite.approx.statements import (
    ROWS,
    Runner,
    as_numpy,
    extremes,
    figures,
    hash_of,
    matrix,
    named,
    new_column,
)
from pyrite.approx.tables import Table, position_of
from pyrite.arrays.frames import scan_of
from pyrite.model import types as t
from pyrite.model.errors import ArithmeticException, IllegalArgumentException
from pyrite.model.expressions import Attribute, Expr
from pyrite.native.buffers import as_arrow
from pyrite.planner import plans as p
from pyrite.planner.operators.logic import filtered


class Census(NamedTuple):
    """It has an entry for each group and each cell of the sample's that may hold rows of that group."""

    hashes: np.ndarray
    """Of the groups that may exist, in order."""
    groups: np.ndarray
    spans: np.ndarray
    ranges: Sequence[Range]
    """Of each of the query's measures."""
    is_surveyed: bool
    """Whether it took a pass over the table."""
    counts: np.ndarray | None
    """The rows of each group, if the strata alone tell which rows the query takes."""

    def greatest(self, values: np.ndarray, start: float = 0) -> np.ndarray:
        """Over each group's entries."""
        result = np.full(len(self.hashes), start, float)
        np.maximum.at(result, self.groups, values)
        return result


class _Survey(NamedTuple):
    """A row for each group and stratum that have rows in common."""

    groups: np.ndarray
    strata: np.ndarray
    ranges: Sequence[Range]
    is_complete: bool = False
    """Whether the group has each of the stratum's rows, once."""


class CensusTaker:
    def __init__(self, runner: Runner, shape: Shape, table: Table, joins: Joins, sample: Sample) -> None:
        self._runner = runner
        self._shape = shape
        self._table = table
        self._joins = joins
        self._sample = sample
        self._conditions = [condition for condition in shape.conditions if is_stable(condition)]

    def take(self, measures: Sequence[Expr], surveys: bool = False) -> Census:
        """From the sample's own records if they suffice. Else, or if it `surveys`, by one pass over the table."""
        # The conditions that it can't use still decide whether the groups' sizes are known.
        unstable = len(self._shape.conditions) - len(self._conditions), len(self._shape.sides) - len(self._joins.sides)
        key = ("census", self._key(self._conditions), signatures(measures), self._joined, unstable)
        census: Census | None = self._sample.censuses.find(key)
        if census is None or surveys > census.is_surveyed:
            census = self._sample.censuses.put(key, self._take(measures, surveys))
        return census

    @property
    def _joined(self) -> Hashable:
        conditions = [(side.how, side.condition and signatures([side.condition])) for side in self._joins.sides]
        return self._joins.version, *conditions

    def _key(self, conditions: Sequence[Expr]) -> Hashable:
        return signatures(self._shape.keys), repr(self._shape.aggregate.sets), signatures(conditions)

    def _take(self, measures: Sequence[Expr], surveys: bool) -> Census:
        sample = self._sample
        is_kept = sample.spans <= SMALLEST_SIZE
        unbounded = [m for m in measures if not (np.isfinite(range_of(m, sample.ranges).magnitude) | is_kept).all()]
        joined = {c.id: c for m in unbounded for c in m.find(Attribute) if position_of(c.id) is None}
        asked = [*unbounded, *[column for column in joined.values() if has_range(column.type)]]
        survey = None if asked or surveys else self._from_strata()
        is_surveyed = survey is None
        survey = survey or self._from_table(asked)

        rows, cells = _with_cells(survey.strata, sample.cells.strata)
        known = {id_: Range(low[cells], high[cells]) for id_, (low, high) in sample.ranges.items()}
        found = {expr: Range(low[rows], high[rows]) for expr, (low, high) in zip(asked, survey.ranges, strict=True)}
        known |= {id_: found[column] for id_, column in joined.items() if column in found}
        may_pass = np.ones(len(cells), bool)
        for condition in self._conditions:
            may_pass &= range_of(condition, known).high > 0

        def bounds(measure: Expr) -> Range:
            low, high = (np.broadcast_to(end, len(cells)) for end in range_of(measure, known))
            if measure in found:
                low, high = np.maximum(low, found[measure].low), np.minimum(high, found[measure].high)
            return Range(low[may_pass], high[may_pass])

        ranges = list(map(bounds, measures))
        is_global = not self._shape.keys and self._shape.aggregate.sets is None
        hashes = np.zeros(1, np.int64) if is_global else np.unique(survey.groups)
        groups = np.searchsorted(hashes, survey.groups)[rows][may_pass]
        cells = cells[may_pass]
        counts = np.bincount(groups, sample.cells.counts[cells], len(hashes)) if survey.is_complete else None
        return Census(hashes, groups, sample.spans[cells], ranges, is_surveyed, counts)

    def _from_strata(self) -> _Survey | None:
        """None unless a row's stratum tells its group."""
        strata, design = self._sample.strata, self._sample.design
        stratum, *columns = new_column("stratum", t.LONG), *[new_column("key", each.type) for each in design.strata]
        rewritten = in_terms_of(design.strata, columns)
        keys = [key for key in map(rewritten, self._shape.keys) if key]
        if len(keys) < len(self._shape.keys):
            return None
        decided = {condition: test for condition in self._conditions if (test := rewritten(condition))}

        def survey() -> _Survey:
            values = pa.Table.from_arrays([as_arrow(strata.hashes), *strata.values.columns], [""] * (1 + len(columns)))
            return self._survey(
                filtered(scan_of(values, [stratum, *columns]), list(decided.values())), stratum, keys, []
            )

        found = self._sample.surveys.get(("strata", self._key(list(decided))), survey)
        return found._replace(is_complete=not self._shape.sides and len(decided) == len(self._shape.conditions))

    def _from_table(self, asked: Sequence[Expr]) -> _Survey:
        """It leaves out the conditions that are likely to change from query to query, unless the values need them."""
        if not all(is_stable(side.condition) for side in self._joins.sides if side.condition):
            raise NoEstimate("a join's condition has Python code, a subquery or the present time in it")
        fixed = [*self._sample.design.strata, *self._shape.keys]
        rewritten = in_terms_of(fixed, [new_column("key", each.type) for each in fixed])
        lasting = [condition for condition in self._conditions if not is_of_table(condition) or rewritten(condition)]
        with suppress(ArithmeticException, IllegalArgumentException):
            survey = self._passed_over(lasting, asked)
            if all(np.isfinite(each.magnitude).all() for each in survey.ranges):
                return survey
        return self._passed_over(self._conditions, asked)

    def _passed_over(self, conditions: Sequence[Expr], asked: Sequence[Expr]) -> _Survey:
        def survey() -> _Survey:
            design = self._sample.design
            rows = self._shape.rows(self._table.scan(design.positions), self._joins.sides, conditions)
            found = self._survey(rows, hash_of(design.strata), self._shape.keys, asked)
            self._table.check_unchanged()
            return found

        return self._sample.surveys.get(("table", self._key(conditions), signatures(asked), self._joined), survey)

    def _survey(self, rows: p.Plan, stratum: Expr, keys: Sequence[Expr], asked: Sequence[Expr]) -> _Survey:
        sums = figures([*extremes(len(asked)), ROWS], *map(as_number, asked))
        sets, set_id = self._shape.aggregate.sets, self._shape.aggregate.set_id
        # As the first key, and in every set, the stratum leaves the sets' ids as they are.
        sets = sets and [(0, *[n + 1 for n in chosen]) for chosen in sets]
        groups = p.Aggregate(named([stratum, *keys]), named([sums]), rows, sets, set_id)
        place, *group, numbers = groups.output
        hashed = p.Project(named([hash_of(group), place, numbers]), groups)
        found = self._runner.fetch(p.Limit(MAX_STRATA + 1, 0, hashed))
        if len(found) > MAX_STRATA:
            raise NoEstimate("the groups are too many to keep track of")
        ends = matrix(found.column(2), 2 * len(asked) + 1, null=0)
        ranges = [observed(ends[:, 2 * n], ends[:, 2 * n + 1]) for n in range(len(asked))]
        strata = places_in(self._sample.strata.hashes, as_numpy(found.column(1)))
        return _Survey(as_numpy(found.column(0)), strata, ranges)


def places_in(known: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    places = np.searchsorted(known, hashes)
    if (places == len(known)).any() or (known[places] != hashes).any():
        raise NoEstimate("the data changed while it was being read")
    return places


def _with_cells(strata: np.ndarray, cell_strata: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each position in `strata` with each cell of that stratum."""
    starts = np.searchsorted(cell_strata, strata)
    counts = np.searchsorted(cell_strata, strata, side="right") - starts
    rows = np.repeat(np.arange(len(strata)), counts)
    return rows, np.arange(len(rows)) + np.repeat(starts - (np.cumsum(counts) - counts), counts)

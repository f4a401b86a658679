"""`groupByKey`, `cogroup` and joins of sides that fit in memory, with the interpreter's order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa

from pyrite.compiler import shapes
from pyrite.compiler.shapes import Atom, Constant, Many, Shape
from pyrite.compiler.values import Unsupported
from pyrite.engine.memory import Reservation
from pyrite.native.buffers import as_arrow, bitmap, slots
from pyrite.rdd.columnar import keys
from pyrite.rdd.columnar.columns import Columns, Misfit, concatenated, lists_of, paired
from pyrite.rdd.columnar.conversion import as_columns
from pyrite.rdd.columnar.sources import BATCH_RECORDS, batch_bytes
from pyrite.rdd.columnar.stages import Batches, gathered, is_pairs, pair_parts
from pyrite.rdd.groups import ResultIterable
from pyrite.rdd.operators import GroupByKey, Match


def result_shape(match: Match, sides: Sequence[Shape]) -> Shape:
    key = shapes.unify_all([pair_parts(side)[0] for side in sides])
    keys.require_key(key)
    values = [pair_parts(side)[1] for side in sides]
    if match in (Match.GROUP, Match.COGROUP):
        groups = tuple(Many(value, ResultIterable) for value in values)
        return shapes.pair(key, groups[0] if match is Match.GROUP else shapes.Fields(tuple, None, groups))
    if match is Match.LEFT_ANTI:
        return shapes.pair(key, values[0])
    left = _or_none(values[0]) if match in (Match.RIGHT_OUTER, Match.FULL_OUTER) else values[0]
    right = _or_none(values[1]) if match in (Match.LEFT_OUTER, Match.FULL_OUTER) else values[1]
    return shapes.pair(key, shapes.pair(left, right))


def _or_none(shape: Shape) -> Shape:
    shape = shapes.widened(shape)
    if not isinstance(shape, Atom | Constant):
        raise Unsupported("is an outer join of values that are not single numbers or strings")
    return replace(shape, is_optional=True) if isinstance(shape, Atom) else shape


def matched(operator: GroupByKey, inputs: Sequence[Batches]) -> Batches:
    inputs = [as_columns(batches) for batches in inputs]
    with Reservation() as reservation:
        try:
            sides, used = [], 0
            for position, batches in enumerate(inputs):
                whole, inputs[position] = gathered(batches, reservation, used)
                if whole is None or not is_pairs(whole):
                    raise Misfit
                sides.append(whole)
                used += whole.nbytes + 8 * whole.length
            results = _Matcher(sides).results(operator.match)
        except (Misfit, Unsupported):
            sides = whole = None  # type: ignore[assignment]
        else:
            yield from results
            return
    yield operator.interpreted([chain.from_iterable(batches) for batches in inputs])


class _Side:
    """One input's rows by key."""

    def __init__(self, values: Columns, codes: np.ndarray, count: int) -> None:
        self.values = values
        self.codes = codes
        self.order, self.starts = keys.grouped_order(codes, count)
        self.sizes = np.diff(self.starts)

    def groups(self) -> Columns:
        return lists_of(self.values.take(self.order), self.starts, ResultIterable)


class _Matcher:
    def __init__(self, sides: Sequence[Columns]) -> None:
        self._shapes = [side.shape for side in sides]
        all_keys = concatenated([side.parts()[0] for side in sides])
        codes, firsts = keys.numbered(all_keys)
        self._keys = all_keys.take(firsts)
        ends = np.cumsum([side.length for side in sides])[:-1]
        pieces = zip(sides, np.split(codes, ends), strict=True)
        self._sides = [_Side(side.parts()[1], own, len(firsts)) for side, own in pieces]
        self._row_bytes = 1 + sum(side.nbytes // side.length for side in sides)

    def results(self, match: Match) -> Iterator[Columns]:
        shape = result_shape(match, self._shapes)
        if match in (Match.GROUP, Match.COGROUP):
            leaves = [leaf for side in self._sides for leaf in side.groups().leaves]
            return _in_batches(Columns(shape, [*self._keys.leaves, *leaves], self._keys.length))
        left, right = self._sides
        if match is Match.LEFT_ANTI:
            rows = left.order[right.sizes[left.codes[left.order]] == 0]
            return _in_batches(paired(self._keys.take(left.codes[rows]), left.values.take(rows)))
        wanted = pair_parts(pair_parts(shape)[1])
        left.values, right.values = left.values.as_shape(wanted[0]), right.values.as_shape(wanted[1])
        parts = [self._joined(keeps_left=match in (Match.LEFT_OUTER, Match.FULL_OUTER))]
        if match in (Match.RIGHT_OUTER, Match.FULL_OUTER):
            rows = right.order[left.sizes[right.codes[right.order]] == 0]
            absent = _taken(left.values, np.zeros_like(rows), np.zeros(len(rows), bool))
            parts.append(
                _in_batches(paired(self._keys.take(right.codes[rows]), paired(absent, right.values.take(rows))))
            )
        return chain.from_iterable(parts)

    def _joined(self, keeps_left: bool) -> Iterator[Columns]:
        """Each left row with each of its partners. The result is made a batch at a time, since it may be huge."""
        left, right = self._sides
        codes = left.codes[left.order]
        counts = np.maximum(right.sizes[codes], int(keeps_left))
        ends = np.cumsum(counts)
        step = max(1, min(BATCH_RECORDS, batch_bytes() // max(self._row_bytes, _longest_row(left, right))))
        for start in range(0, int(ends[-1]), step):
            numbers = np.arange(start, min(start + step, ends[-1]))
            rows = np.searchsorted(ends, numbers, side="right")
            own = codes[rows]
            has_partner = right.sizes[own] > 0
            partners = right.order[(right.starts[own] + numbers - (ends[rows] - counts[rows])) * has_partner]
            values = paired(left.values.take(left.order[rows]), _taken(right.values, partners, has_partner))
            yield paired(self._keys.take(own), values)


def _longest_row(*sides: _Side) -> int:
    """Roughly the bytes of the longest value that has several partners, since that is copied for each."""
    longest = 0
    for side, other in zip(sides, sides[::-1], strict=True):
        repeated = np.flatnonzero(other.sizes[side.codes] > 1)
        for leaf in side.values.leaves:
            if len(repeated) and (pa.types.is_list(leaf.type) or pa.types.is_string(leaf.type)):
                lengths = np.diff(slots(leaf, "int32", extra=1))[repeated]
                longest = max(longest, int(lengths.max()) * (16 if pa.types.is_list(leaf.type) else 1))
    return longest


def _taken(values: Columns, rows: np.ndarray, is_present: np.ndarray) -> Columns:
    """With None for the rows that are not present."""
    indices = pa.Array.from_buffers(pa.int64(), len(rows), [bitmap(is_present), as_arrow(rows).buffers()[1]])
    return Columns(values.shape, [leaf.take(indices) for leaf in values.leaves], len(rows))


def _in_batches(whole: Columns) -> Iterator[Columns]:
    step = max(1, min(BATCH_RECORDS, batch_bytes() * whole.length // max(whole.nbytes, 1)))
    return (whole.slice(start, step) for start in range(0, whole.length, step))

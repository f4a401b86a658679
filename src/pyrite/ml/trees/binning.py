"""Features as small codes: a category as itself, and a number as how many of its thresholds are below it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyrite.arrays import Blocks, Place
from pyrite.arrays.jit import read_only
from pyrite.ml.core.draws import uniforms
from pyrite.ml.core.examples import Examples, Training
from pyrite.ml.core.vector_arrays import bad_column, dense, nonzeros
from pyrite.ml.trees import bin_kernels
from pyrite.ml.trees.categories import arities_of, check_categories
from pyrite.model.errors import IllegalArgumentException
from pyrite.storage.formats.arrays import offsets_of, ranges

_SAMPLE_ROWS = 10_000, 200_000
"""The fewest and the most. Between them it is the square of `maxBins`, as in Spark."""
_LEAST_DENSITY = 1 / 8
_MERGED_BYTES = 2 << 20


class Codes(NamedTuple):
    """A matrix, row by row. A sparse one leaves out the codes that 0 has, and a dense one has only `values`."""

    values: np.ndarray
    features: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, features: Any = (), starts: Any = ()) -> Codes:
        return cls(read_only(values.ravel()), read_only(features, np.int32), read_only(starts, np.int64))


class Binned(NamedTuple):
    """One block."""

    codes: Codes
    y: np.ndarray
    w: np.ndarray
    is_held_out: np.ndarray

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (*self.codes, *self[1:]))

    def take(self, rows: np.ndarray) -> Binned:
        values, features, starts = self.codes
        if len(starts):
            counts = starts[rows + 1] - starts[rows]
            taken = ranges(starts[rows], counts)
            codes = Codes.of(values[taken], features[taken], offsets_of(counts))
        else:
            codes = Codes.of(values.reshape(len(self.y), -1).take(rows, axis=0))
        return Binned(codes, *[array[rows] for array in self[1:]])

    @staticmethod
    def joined(parts: Sequence[Binned]) -> Binned:
        values, features, starts = zip(*[part.codes for part in parts], strict=True)
        offsets = offsets_of(np.concatenate(list(map(np.diff, starts)))) if len(starts[0]) else ()
        others = zip(*[part[1:] for part in parts], strict=True)
        return Binned(Codes.of(np.concatenate(values), np.concatenate(features), offsets), *map(np.concatenate, others))


class Bins(NamedTuple):
    """Of the features that have two bins or more. The grower knows only those, and numbers them from 0."""

    size: int
    """Of the vectors."""
    positions: np.ndarray
    """Of the features in the vectors."""
    is_categorical: np.ndarray
    starts: np.ndarray
    thresholds: np.ndarray
    is_sparse: bool

    @property
    def widths(self) -> np.ndarray:
        return np.diff(self.starts) + 1

    @property
    def zeros(self) -> np.ndarray:
        """The code of 0 in each feature."""
        return np.diff(offsets_of(self.thresholds < 0)[self.starts])


class BinnedTraining:
    """Binned examples. The first of their extra columns, if they have one, marks those that are held out."""

    def __init__(self, data: Training, max_bins: int) -> None:
        self.count, self.weight = data.blocks.sum(_count_and_weight)
        if data.columns.flags and self.count == data.count:
            raise bad_column(data.columns.flags[0], "holds out no rows")
        if not self.weight:
            raise bad_column(data.columns.flags[0], "leaves no rows to learn from")
        self.max_bins = min(max_bins, self.count)
        self.bins = _bins(data, self.max_bins, self.count)
        self.blocks: Blocks[Binned] = data.blocks.map(_binned, self.bins, self.bins.zeros, data.columns.features)
        self.nbytes: int = self.blocks.sum(lambda block: block.nbytes)
        if len(self.blocks) > 1 and self.nbytes <= _MERGED_BYTES:
            with self.blocks as parts:
                self.blocks = parts.regroup(lambda block: [(0, block)], 1, lambda _, pieces: Binned.joined(pieces))

    @staticmethod
    def of(data: Training, max_bins: int) -> BinnedTraining:
        """The fits on one `Training` share it."""
        return data.derived((BinnedTraining, max_bins), lambda: BinnedTraining(data, max_bins))


def _is_held_out(block: Examples) -> np.ndarray:
    return block.extra[0] != 0 if block.extra else np.zeros(len(block.w), bool)


def _count_and_weight(block: Examples) -> tuple[int, float]:
    weights = block.w[~_is_held_out(block)]
    return len(weights), float(weights.sum())


def _bins(data: Training, max_bins: int, count: int) -> Bins:
    arities = arities_of(data)
    for position, arity in arities.items():
        if arity > max_bins:
            cause = f"`maxBins` is {max_bins}" if max_bins < count else f"there are only {count} rows"
            message = f"Feature {position} of `{data.columns.features}` has {arity} categories, but {cause}."
            raise IllegalArgumentException(message)
    sample = _Sample.joined(data.blocks.each(_Sample.of, np.clip(max_bins**2, *_SAMPLE_ROWS) / count, placed=True))
    features, thresholds = _thresholds(sample, max_bins)
    if arities:
        is_kept = ~np.isin(features, list(arities))
        gaps = np.array(list(arities.values())) - 1
        features = np.concatenate([features[is_kept], np.repeat(list(arities), gaps)])
        thresholds = np.concatenate([thresholds[is_kept], ranges(np.zeros_like(gaps), gaps) + 0.5])
        order = features.argsort(kind="stable")
        features, thresholds = features[order], thresholds[order]
    positions, counts = np.unique(features, return_counts=True)
    is_sparse = len(sample.values) < _LEAST_DENSITY * sample.rows * len(positions)
    return Bins(data.size, positions, np.isin(positions, list(arities)), offsets_of(counts), thresholds, is_sparse)


class _Sample(NamedTuple):
    """The values other than 0 in some rows, and the number and weight of those rows."""

    features: np.ndarray
    values: np.ndarray
    weights: np.ndarray
    rows: int
    weight: float

    @classmethod
    def of(cls, block: Examples, place: Place, share: float) -> _Sample:
        """It takes no seed, so that all fits can share the bins."""
        (rows,) = ((uniforms(0, place.start, len(block.w)) < share) & ~_is_held_out(block)).nonzero()
        within, features, values = nonzeros(block.x[rows])
        return cls(features, values, block.w[rows][within], len(rows), block.w[rows].sum())

    @classmethod
    def joined(cls, parts: Sequence[_Sample]) -> _Sample:
        features, values, weights, counts, totals = zip(*parts, strict=True)
        return cls(np.concatenate(features), np.concatenate(values), np.concatenate(weights), sum(counts), sum(totals))


def _thresholds(sample: _Sample, bins: int) -> tuple[np.ndarray, np.ndarray]:
    """The feature and value of each, in order. They lie half way between values of the sample, as Spark's do."""
    if not len(sample.values):
        return np.empty(0, np.intp), np.empty(0)
    counts = np.bincount(sample.features)
    (with_zeros,) = ((counts > 0) & (counts < sample.rows)).nonzero()
    zero_weights = sample.weight - np.bincount(sample.features, sample.weights)[with_zeros]
    has_weight = zero_weights > 1e-12 * sample.weight
    features = np.concatenate([sample.features, with_zeros[has_weight]]).astype(np.min_scalar_type(len(counts)))
    values = np.concatenate([sample.values, np.zeros(has_weight.sum())])
    weights = np.concatenate([sample.weights, zero_weights[has_weight]])

    order = values.argsort()
    order = order[features[order].argsort(kind="stable")]
    features, values = features[order], values[order]
    (firsts,) = np.append(True, (features[1:] != features[:-1]) | (values[1:] != values[:-1])).nonzero()
    features, values, weights = features[firsts], values[firsts], np.add.reduceat(weights[order], firsts)

    is_cut = np.zeros(len(values), bool)
    bin_kernels.mark_gaps(offsets_of(np.bincount(features)), weights, float(sample.weight), bins, is_cut)
    (above,) = is_cut.nonzero()
    return features[above].astype(np.intp), values[above - 1] / 2 + values[above] / 2


def _binned(block: Examples, bins: Bins, zeros: np.ndarray, name: str) -> Binned:
    x = block.x if len(bins.positions) == bins.size else block.x[:, bins.positions]
    if bins.is_categorical.any():
        check_categories(x[:, bins.is_categorical], bins.widths[bins.is_categorical], name)
    if bins.is_sparse:
        rows, features, values = nonzeros(x)
        codes = _encoded(values, features, bins)
        is_kept = codes != zeros[features]
        starts = offsets_of(np.bincount(rows[is_kept], minlength=len(block.y)))
        matrix = Codes.of(codes[is_kept], features[is_kept], starts)
    else:
        matrix = Codes.of(_encoded(dense(x).ravel(), np.arange(x.shape[1]), bins))
    return Binned(matrix, block.y, block.w, _is_held_out(block))


def _encoded(values: np.ndarray, features: np.ndarray, bins: Bins) -> np.ndarray:
    codes = np.empty(len(values), np.uint8 if bins.widths.max(initial=0) <= 256 else np.uint32)
    bin_kernels.encode(read_only(values), read_only(features, np.int32), bins.starts, bins.thresholds, codes)
    return codes

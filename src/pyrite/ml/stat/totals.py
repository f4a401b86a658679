"""The kernels of `Summarizer`. Each takes a batch of groups, and has no step for each group."""

from __future__ import annotations

import pickle
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.ml.core.vector_arrays import VectorArray, items_of, nulls_of, vectors_of
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.native.buffers import as_arrow, bitmap, slots
from pyrite.storage.formats.arrays import lists, offsets_of, ranges, structs

NEEDS = {
    "count": (),
    "mean": ("sums",),
    "sum": ("sums",),
    "variance": ("sums", "deviations"),
    "std": ("sums", "deviations"),
    "numNonZeros": ("nonzeros",),
    "max": ("greatest",),
    "min": ("least",),
    "normL2": ("squares",),
    "normL1": ("magnitudes",),
}
"""For each metric, the totals that it needs for each feature."""

_EXTREMES = {"greatest": np.fmax, "least": np.fmin}
_OF_GROUPS = 4
# Many rows are summarised in pieces that fit the processor's cache.
_PIECE_VALUES = 1 << 16
_VALUES_FOR_A_FEATURE = 4
_FEW_FEATURES = 32


def _totals_for(metrics: Sequence[str]) -> list[str]:
    return sorted({total for metric in metrics for total in NEEDS[metric]})


def state_type(metrics: Sequence[str]) -> t.StructType:
    """A stream stores it: the rows, their weight, the sum of its squares, the size, and a list for each total."""
    kinds = [t.DOUBLE] * _OF_GROUPS + [t.ArrayType(t.DOUBLE)] * len(_totals_for(metrics))
    return t.StructType([t.StructField(f"f{n}", kind) for n, kind in enumerate(kinds)])


class _Totals(NamedTuple):
    """Of several groups. A cell is a feature of a group."""

    counts: np.ndarray
    weights: np.ndarray
    squared_weights: np.ndarray
    sizes: np.ndarray
    cells: dict[str, np.ndarray]

    @classmethod
    def by_group(cls, groups: np.ndarray, sizes: np.ndarray, *terms: np.ndarray) -> _Totals:
        """With no cells yet, from the first three fields of the groups' members."""
        counts, weights, squared = (np.bincount(groups, each, len(sizes)) for each in terms)
        return cls(counts, weights, squared, sizes, {})

    @classmethod
    def read(cls, metrics: Sequence[str], states: pa.Array) -> _Totals:
        fields = states.flatten()
        counts, weights, squared, sizes = (_doubles(field) for field in fields[:_OF_GROUPS])
        cells = {name: _doubles(fields[n].flatten()) for n, name in enumerate(_totals_for(metrics), _OF_GROUPS)}
        return cls(counts, weights, squared, sizes.astype(int), cells)

    @classmethod
    def chained(cls, metrics: Sequence[str], parts: Sequence[_Totals]) -> _Totals:
        counts, weights, squared, sizes = (_chained([part[n] for part in parts]) for n in range(_OF_GROUPS))
        cells = {name: _chained([part.cells[name] for part in parts]) for name in _totals_for(metrics)}
        return cls(counts, weights, squared, sizes, cells)

    def written(self) -> pa.Array:
        of_groups = [as_arrow(part.astype(np.float64)) for part in (*self[:3], self.sizes)]
        of_cells = [
            lists(offsets_of(self.sizes), as_arrow(self.cells[name].astype(np.float64))) for name in sorted(self.cells)
        ]
        return structs(of_groups + of_cells, len(self.counts))

    def spread(self, values: np.ndarray) -> np.ndarray:
        """From one for each group to one for each cell."""
        return np.repeat(values, self.sizes)

    @property
    def means(self) -> np.ndarray:
        return self.cells["sums"] / self.spread(self.weights)


def _chained(arrays: Sequence[Any]) -> np.ndarray:
    return np.concatenate(arrays) if arrays else np.empty(0, int)


def _doubles(array: pa.Array) -> np.ndarray:
    """NULL is 0."""
    if array.null_count == len(array):
        return np.zeros(len(array))
    return np.where(nulls_of(array), 0, slots(array, np.float64)) if array.null_count else slots(array, np.float64)


def _sizes(count: int, groups: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """That of each group, from those of their members."""
    result = np.zeros(count, int)
    result[groups] = sizes
    if (is_other := result[groups] != sizes).any():
        found = sizes[is_other][0], result[groups[is_other][0]]
        raise IllegalArgumentException("A summary needs vectors of one size, not of {} and of {}.".format(*found))
    return result


def _extremes(name: str, cells: np.ndarray, values: np.ndarray, has_zeros: np.ndarray) -> np.ndarray:
    result = np.where(has_zeros, 0.0, np.nan)
    _EXTREMES[name].at(result, cells, values)
    return result


def of_rows(metrics: Sequence[str], rows: pa.Array) -> pa.Array:
    """The states of lists of a vector and a weight. The weights are above 0."""
    groups, items = items_of(rows)
    vectors = VectorArray(items.flatten()[0], "")
    pieces = len(vectors.values) // max(_PIECE_VALUES, 4 * vectors.sizes.max(initial=0))
    if pieces <= 1:
        return _of_items(metrics, len(rows), groups, *_weighted(items)).written()
    step, owners, parts = -(-len(items) // pieces), [], []
    for start in range(0, len(items), step):
        present, numbers = np.unique(groups[start : start + step], return_inverse=True)
        owners.append(present)
        parts.append(_of_items(metrics, len(present), numbers, *_weighted(items.slice(start, step))))
    return _merged(len(rows), np.concatenate(owners), _Totals.chained(metrics, parts))


def of_batch(metrics: Sequence[str], rows: pa.Array) -> pa.Array:
    """For rows that are all of one group: bytes for `of_batches` in the first row, and NULL in the others.

    They list the features that have totals, so that a batch of wide sparse vectors gives few bytes.
    """
    counts = _doubles(rows.flatten()[1]) > 0
    vectors, weights = _weighted(rows if counts.all() else rows.filter(as_arrow(counts)))
    groups = np.zeros(len(vectors), int)
    size = _sizes(1, groups, vectors.sizes)
    features, narrow = _narrowed(vectors, size[0])
    data = pickle.dumps((_of_items(metrics, 1, groups, narrow, weights)._replace(sizes=size), features))
    offsets, is_first = np.full(len(rows) + 1, len(data), np.int32), np.arange(len(rows)) == 0
    offsets[0] = 0
    return pa.Array.from_buffers(pa.binary(), len(rows), [bitmap(is_first), pa.py_buffer(offsets), pa.py_buffer(data)])


def of_batches(metrics: Sequence[str], batches: pa.Array) -> pa.Array:
    """The state of each list of what `of_batch` gives."""
    groups, items = items_of(batches)
    loaded = [pickle.loads(item.as_buffer()) for item in items]
    parts = _Totals.chained(metrics, [totals for totals, _ in loaded])
    return _merged(len(batches), groups, parts, [features for _, features in loaded])


def _weighted(items: pa.Array) -> tuple[VectorArray, np.ndarray]:
    vectors, weights = items.flatten()
    return VectorArray(vectors, ""), _doubles(weights)


def _narrowed(vectors: VectorArray, size: int) -> tuple[np.ndarray, VectorArray]:
    """The features that are worth a total, and the vectors of only those."""
    if len(vectors.values) >= _VALUES_FOR_A_FEATURE * size or not vectors.is_sparse.all():
        return np.arange(size), vectors
    is_stored, places = np.zeros(size, bool), np.empty(size, np.int32)
    is_stored[vectors.columns] = True
    features = np.flatnonzero(is_stored)
    places[features] = np.arange(len(features))
    return features, VectorArray(vectors_of(len(features), vectors.starts, places[vectors.columns], vectors.values), "")


def _of_items(
    metrics: Sequence[str], count: int, groups: np.ndarray, vectors: VectorArray, weights: np.ndarray
) -> _Totals:
    sizes, values = _sizes(count, groups, vectors.sizes), vectors.values
    totals = _Totals.by_group(groups, sizes, np.ones(len(groups)), weights, weights**2)
    is_full = len(values) == vectors.sizes.sum()
    cells: Any = slice(None)
    if is_matrix := is_full and count == 1 and len(values) > 0:
        values = values.reshape(len(groups), -1)
        if values.shape[1] <= _FEW_FEATURES:  # NumPy is slow along short rows.
            values = np.asfortranarray(values)
    else:
        cells = np.repeat(offsets_of(sizes)[groups], vectors.counts) + vectors.columns
        each = np.repeat(weights, vectors.counts)

    def summed(terms: Any) -> np.ndarray:
        return terms.sum(axis=0) if is_matrix else np.bincount(cells, terms, sizes.sum())

    def weighted(terms: np.ndarray) -> np.ndarray:
        return np.einsum("i,ij->j", weights, terms) if is_matrix else summed(each * terms)

    def extremes(name: str) -> np.ndarray:
        return _EXTREMES[name].reduce(values) if is_matrix else _extremes(name, cells, values, has_zeros())

    def has_zeros() -> np.ndarray:
        return summed(None) < totals.spread(totals.counts)

    def deviations() -> np.ndarray:
        means = totals.means
        of_zeros = 0 if is_full else np.where(has_zeros(), (totals.spread(totals.weights) - summed(each)) * means**2, 0)
        return weighted((values - means[cells]) ** 2) + of_zeros

    needed = _totals_for(metrics)
    ways = {
        "sums": lambda: weighted(values),
        "deviations": deviations,
        "nonzeros": lambda: summed(values != 0),
        "greatest": lambda: extremes("greatest"),
        "least": lambda: extremes("least"),
        "squares": lambda: weighted(values**2),
        "magnitudes": lambda: weighted(np.abs(values)),
    }
    with np.errstate(all="ignore"):
        totals.cells.update((name, way()) for name, way in ways.items() if name in needed)
    return totals


def merged(metrics: Sequence[str], states: pa.Array) -> pa.Array:
    """One for each list of states."""
    groups, items = items_of(states)
    return _merged(len(states), groups, _Totals.read(metrics, items))


def _merged(count: int, groups: np.ndarray, parts: _Totals, features: Sequence[np.ndarray] | None = None) -> pa.Array:
    """The states of `count` groups. A part has cells for all its features, or for those that `features` lists."""
    sizes = _sizes(count, groups[parts.counts > 0], parts.sizes[parts.counts > 0])
    totals = _Totals.by_group(groups, sizes, parts.counts, parts.weights, parts.squared_weights)
    if features is None:
        cells = ranges(offsets_of(sizes)[groups], parts.sizes)
    else:
        parts = parts._replace(sizes=np.array(list(map(len, features)), int))
        cells = parts.spread(offsets_of(sizes)[groups]) + _chained(features)

    def summed(terms: np.ndarray) -> np.ndarray:
        return np.bincount(cells, terms, sizes.sum()).astype(np.float64)

    # A part that leaves a feature out has only zeros there.
    has_zeros = summed(parts.spread(parts.counts)) < totals.spread(totals.counts)
    for name, values in parts.cells.items():
        totals.cells[name] = _extremes(name, cells, values, has_zeros) if name in _EXTREMES else summed(values)
    if "deviations" in totals.cells:
        weights, means = parts.spread(parts.weights), totals.means
        of_zeros = np.where(has_zeros, (totals.spread(totals.weights) - summed(weights)) * means**2, 0)
        totals.cells["deviations"] += summed(weights * (parts.means - means[cells]) ** 2) + of_zeros
    return totals.written()


def finished(metrics: Sequence[str], states: pa.Array) -> pa.Array:
    """A struct of the metrics."""
    totals = _Totals.read(metrics, states)
    if totals.cells and not totals.counts.all():
        raise IllegalArgumentException("A summary needs at least one vector whose weight is not 0.")
    return structs([_metric(totals, name) for name in metrics], len(states))


def _metric(totals: _Totals, name: str) -> pa.Array:
    if name == "count":
        return as_arrow(totals.counts.astype(np.int64))
    values = totals.means if name == "mean" else totals.cells[NEEDS[name][-1]]
    if name in ("variance", "std"):
        divisors = totals.spread((totals.weights - totals.squared_weights / totals.weights) * (totals.counts > 1))
        values = np.divide(values, divisors, out=np.zeros(len(values)), where=divisors > 0)
    values = np.sqrt(values) if name in ("std", "normL2") else values
    starts = offsets_of(totals.sizes)
    return VectorArray(lists(starts, as_arrow(values)), name).with_values(values)

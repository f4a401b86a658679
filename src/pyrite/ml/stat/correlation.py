"""The correlation of each pair of features."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from pyrite.arrays.frames import frame_of
from pyrite.ml.core.examples import Columns, Training
from pyrite.ml.core.moments import Scatter
from pyrite.ml.core.vector_arrays import Matrix, dense
from pyrite.ml.stat import spectra
from pyrite.ml.stat.features import by_features
from pyrite.model import types as t
from pyrite.model.errors import IllegalArgumentException
from pyrite.model.matrices import MatrixUDT, matrix_of
from pyrite.native.arrow import array_of
from pyrite.sql import DataFrame
from pyrite.storage.formats.arrays import offsets_of


def _ranks(features: Matrix) -> np.ndarray:
    """Values that tie share the mean of their ranks."""
    ranks = np.empty(features.shape)
    for row, values in zip(ranks, dense(features), strict=True):
        ordered = values[order := np.argsort(values)]
        starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
        lengths = np.diff(starts, append=len(values))
        row[order] = np.repeat(starts + (lengths - 1) / 2, lengths)
    return ranks


def _products_of_ranks(data: Training) -> np.ndarray:
    spectra.check_width(data)
    bounds = offsets_of(np.array(data.blocks.lengths))

    def split(ranks: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        return enumerate(map(np.ascontiguousarray, np.split(ranks, bounds[1:-1], axis=1)))

    with (
        by_features(data, _ranks, fills=True) as ranks,
        ranks.regroup(split, len(bounds) - 1, lambda _, pieces: np.vstack(pieces).T) as rows,
    ):
        return rows.reduce(lambda x: Scatter.of(x, np.ones(len(x))), Scatter.merge).products


def correlations(frame: DataFrame, name: str, method: str) -> np.ndarray:
    if method not in ("pearson", "spearman"):
        raise IllegalArgumentException(f"`method` must be pearson or spearman, not {method!r}.")
    with Training(frame, Columns(name, any_values=True)) as data:
        products = spectra.covariance(data) if method == "pearson" else _products_of_ranks(data)
    with np.errstate(all="ignore"):
        spreads = np.sqrt(products.diagonal())
        result = np.clip(products / np.outer(spreads, spreads), -1, 1)
    np.fill_diagonal(result, 1)
    return result


class Correlation:
    @staticmethod
    def corr(dataset: DataFrame, column: str, method: str = "pearson") -> DataFrame:
        """One row with the matrix, by "pearson" or "spearman". A constant feature has NaN with all others."""
        schema = t.StructType([t.StructField(f"{method}({column})", MatrixUDT(), False)])
        stored = MatrixUDT().serialize(matrix_of(correlations(dataset, column, method)))
        return frame_of(dataset.sparkSession, schema, array_of([stored], MatrixUDT()))

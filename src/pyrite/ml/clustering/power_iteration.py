"""Power iteration clustering, of Lin and Cohen: k-means on one number for each vertex, from a few steps of a walk."""

from __future__ import annotations

from functools import partial

import numpy as np
import pyarrow as pa

from pyrite.arrays import Blocks
from pyrite.arrays.frames import frame_of
from pyrite.ml.clustering.kmeans import KMeans
from pyrite.ml.core import draws
from pyrite.ml.core.builtin import Builtin
from pyrite.ml.core.columns import number_column, typed_column
from pyrite.ml.core.examples import weights_of
from pyrite.ml.core.relations import Entries, Rows, by_rows, numbered
from pyrite.ml.core.vector_arrays import VECTOR, bad_column, dense_vectors, refuse_nulls
from pyrite.ml.param import shared
from pyrite.ml.param.declaration import above, one_of, param
from pyrite.model import types as t
from pyrite.native.buffers import slots
from pyrite.sql import DataFrame
from pyrite.sql.functions import lit

_ASSIGNMENTS = t.StructType().add("id", t.LONG, False).add("cluster", t.INT, False)


class PowerIterationClustering(Builtin, shared.HasMaxIter, shared.HasWeightCol, defaults={"maxIter": 20}):
    k = param(int, "How many clusters to look for.", 2, above(1))
    initMode = param(str, "What the vertices start from.", "random", one_of("random", "degree"))
    srcCol = param(str, "The column of the ids at one end of the edges.", "src")
    dstCol = param(str, "The column of the ids at the other end.", "dst")

    def assignClusters(self, dataset: DataFrame) -> DataFrame:
        """Each vertex's `id` and `cluster`. A row is a similarity in both directions; one to itself is ignored."""
        self._ready(dataset, None)
        names = self._required("srcCol"), self._required("dstCol"), self._values.weightCol
        ends = [typed_column(dataset, name, t.IntegralType, "whole numbers").cast(t.LONG) for name in names[:2]]
        selected = dataset.select(*ends, number_column(dataset, names[2]) if names[2] else lit(1.0))
        with Blocks.of(selected, partial(_both_ways, names)) as edges:
            if not any(edges.each(lambda block: block.values.any())):
                raise bad_column(names[0], "has no edge with a weight between two vertices")
            by_id, ids = by_rows(edges)
        with by_id, by_id.map(numbered, ids, ids) as rows:
            values = self._embedding(rows, len(ids))
        # k-means stops at a move of a fixed size, so the values get a fixed spread.
        x = (values - values.mean())[:, None] / (values.std() or 1)
        points = frame_of(dataset.sparkSession, t.StructType().add("features", VECTOR), dense_vectors(x))
        (labels,) = KMeans(k=self._values.k, seed=0).fit(points)._compute(x)
        return frame_of(dataset.sparkSession, _ASSIGNMENTS, ids.values, labels)

    def _embedding(self, rows: Blocks[Rows], count: int) -> np.ndarray:
        degrees = _product(rows, np.ones(count))
        values = degrees if self._values.initMode == "degree" else draws.generator(0).standard_normal(count)
        values, change, tol = values / np.abs(values).sum(), np.inf, max(1e-5 / count, 1e-8)
        for _ in range(self._values.maxIter):
            stepped = _product(rows, values) / np.where(degrees > 0, degrees, 1)
            stepped /= np.abs(stepped).sum()
            former, change, values = change, np.abs(stepped - values).sum(), stepped
            if abs(change - former) <= tol:
                break
        return values


def _both_ways(names: tuple[str, str, str], sources: pa.Array, targets: pa.Array, weights: pa.Array) -> Entries:
    for name, ends in zip(names, (sources, targets), strict=False):
        refuse_nulls(ends, name)
    edges = Entries(slots(sources, np.int64), slots(targets, np.int64), weights_of(weights, names[2]))
    kept = edges.rows != edges.columns
    return Entries(
        *[np.concatenate([one[kept], other[kept]]) for one, other in zip(edges, edges.flipped(), strict=True)]
    )


def _product(rows: Blocks[Rows], vector: np.ndarray) -> np.ndarray:
    product = np.empty_like(vector)
    for positions, sums in rows.each(_row_sums, vector):
        product[positions] = sums
    return product


def _row_sums(block: Rows, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return block.rows, np.add.reduceat(block.values * vector.take(block.columns), block.starts[:-1])

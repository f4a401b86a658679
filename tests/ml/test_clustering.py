"""Clustering, against plain NumPy, wherever the blocks are."""

import numpy as np
import pytest
from ml_cases import examples


def blobs(count, size=3, spread=3.0, seed=0):
    draw = np.random.default_rng(seed)
    return draw.normal(size=(5, size))[draw.integers(5, size=count)] * spread + draw.normal(size=(count, size))


def widened(x):
    wide = np.zeros((len(x), 100 * x.shape[1]))
    wide[:, ::100] = x
    return wide


def nearest(x, centers):
    return ((x[:, None] - centers) ** 2).sum(axis=2).argmin(axis=1)


@pytest.mark.parametrize(("k", "sparse"), [(7, False), (60, False), (7, True)])
def test_k_means_takes_the_steps_of_plain_lloyd(anywhere, ml, k, sparse):
    x, w = blobs(600), np.random.default_rng(1).random(600)
    x = widened(x) if sparse else x
    frame = examples(anywhere, ml, x, sparse=sparse, w=w)
    centers = np.array(ml.KMeans(k=k, weightCol="w", maxIter=0).fit(frame).clusterCenters())
    model = ml.KMeans(k=k, weightCol="w", maxIter=8, tol=0).fit(frame)
    for _ in range(8):
        members = np.eye(k)[nearest(x, centers)].T * w
        centers = members @ x / members.sum(axis=1, keepdims=True)
    assert np.array(model.clusterCenters()) == pytest.approx(centers)
    assert [row.prediction for row in model.transform(frame).collect()] == nearest(x, centers).tolist()

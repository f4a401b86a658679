"""Spark numbers clusters by its random numbers, so they are compared in the order of their centres."""

import numpy as np
from ml_cases import examples, refused, within


def _blobs(count, seed, spread=6.0, clusters=3, size=4):
    centers, draw = np.random.RandomState(0).randn(clusters, size) * spread, np.random.RandomState(seed)
    return centers[draw.randint(clusters, size=count)] + draw.randn(count, size)


def _frame(spark, ml, count=120, seed=1, **shape):
    return examples(spark, ml, _blobs(count, seed, **shape), w=np.random.RandomState(seed).rand(count) + 0.5)


def _described(model):
    centers, summary = np.array(model.clusterCenters()), model.summary
    order = np.lexsort(centers.T[::-1])
    return centers[order], np.array(summary.clusterSizes)[order], summary.trainingCost, summary.k, model.numFeatures


def k_means_finds_clear_clusters(spark, ml):
    settings = {}, {"weightCol": "w"}, {"distanceMeasure": "cosine", "weightCol": "w"}
    return [_described(ml.KMeans(k=3, seed=1, tol=0, **each).fit(_frame(spark, ml))) for each in settings]


def k_means_with_few_distinct_rows(spark, ml):
    frame = spark.range(7).selectExpr("array(float(id < 5), 2f) AS features")
    model = ml.KMeans(k=4, seed=1, solver="row").fit(frame)
    return _described(model), model.summary.clusterSizes[2:], model.summary.numIter, model.transform(frame).dtypes


def k_means_far_from_the_origin(spark, ml):
    x = [[1e10 + n] for n in (0, 0.5, 40, 40.5)] + [[0.0], [0.5]]
    model = ml.KMeans(k=3, seed=1, initSteps=5).fit(examples(spark, ml, x))
    return [center[0] % 1e10 for center in _described(model)[0]], model.summary.trainingCost


@within(0.03)
def k_means_held_out_cost(spark, ml):
    shape = {"spread": 1.0, "clusters": 8, "size": 6}
    frame, held_out = _frame(spark, ml, 2000, **shape), _blobs(2000, 2, **shape)
    models = [ml.KMeans(k=8, seed=5, initMode=mode).fit(frame) for mode in ("k-means||", "random")]
    return [((held_out[:, None] - model.clusterCenters()) ** 2).sum(axis=2).min(axis=1).mean() for model in models]


def k_means_refusals(spark, ml):
    frame = examples(spark, ml, [[0, 0], [1, 2], [3, 1]])
    settings = {"k": 1}, {"distanceMeasure": "cosine"}, {"initMode": "other"}, {"initSteps": 0}
    return [refused(lambda each=each: ml.KMeans(**each).fit(frame).numFeatures) for each in settings]

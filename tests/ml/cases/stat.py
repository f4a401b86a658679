"""Correlations, tests and summaries."""

from math import nan

import numpy as np
from ml_cases import examples, refused, within

_METRICS = "mean", "sum", "variance", "std", "count", "numNonZeros", "max", "min", "normL2", "normL1"


def _data(spark, ml, sparse=False):
    draw = np.random.RandomState(0)
    x = (draw.randn(40, 4) * [2, 1, 0, 9]).round() + np.array([0, 0, 3, 1e6])
    return examples(spark, ml, x, sparse=sparse, label=draw.randint(3, size=40), w=draw.rand(40).round(1))


def correlations(spark, ml):
    with_nan = examples(spark, ml, [[1, nan, 2], [2, 1, 0], [4, 3, 1], [3, 2, 9]])
    frames = _data(spark, ml), _data(spark, ml, sparse=True), with_nan
    return [ml.Correlation.corr(frame, "features", method) for frame in frames for method in ("pearson", "spearman")]


def chi_square(spark, ml):
    frames = _data(spark, ml), _data(spark, ml, sparse=True)
    flat = ml.ChiSquareTest.test(frames[1], "features", "label", flatten=True).orderBy("featureIndex")
    return [ml.ChiSquareTest.test(frame, "features", "label") for frame in frames], flat


@within(1e-5)
def kolmogorov_smirnov(spark, ml):
    frame = spark.createDataFrame([(x,) for x in np.random.RandomState(0).randn(300).round(2).tolist()], "x double")
    tests = [(frame.limit(n), *given) for n in (5, 100, 300) for given in ((), (0.2, 1.5))]
    return [ml.KolmogorovSmirnovTest.test(each, "x", "norm", *given) for each, *given in tests]


def summaries(spark, ml):
    builder, results = ml.Summarizer.metrics(*_METRICS), []
    for frame in _data(spark, ml), _data(spark, ml, sparse=True):
        results.append(frame.select(builder.summary(frame.features)))
        results.append(frame.groupBy("label").agg(builder.summary(frame.features, frame.w).alias("s")).orderBy("label"))
    return results


def single_summaries(spark, ml):
    rows = [(ml.Vectors.sparse(3, [1], [-2]), 2), (ml.Vectors.dense(1, -1, nan), 1), (ml.Vectors.dense(9, 9, 9), 0)]
    frame = spark.createDataFrame(rows, ["v", "w"])
    return (
        frame.select([getattr(ml.Summarizer, name)(frame.v, frame.w) for name in _METRICS]),
        frame.limit(1).select(ml.Summarizer.variance(frame.v)),
        [refused(lambda m=m: frame.where("w > 5").select(getattr(ml.Summarizer, m)(frame.v))) for m in _METRICS],
        refused(lambda: frame.select(ml.Summarizer.mean(frame.v, -frame.w))),
        refused(lambda: frame.select(ml.Summarizer.mean(ml.F.when(frame.w > 1, frame.v)))),
        refused(lambda: frame.select(ml.Summarizer.mean(frame.v, ml.F.when(frame.w > 1, frame.w)))),
    )

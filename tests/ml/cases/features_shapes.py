"""Bins, functions of vectors, selections, hashes of neighbours and formulas."""

from math import inf, nan

import numpy as np
from ml_cases import added, examples, refused, within


def _vectors(spark, ml):
    rows = [ml.Vectors.dense(1, 0, -2), ml.Vectors.sparse(3, [0, 2], [0, 3]), ml.Vectors.dense(0, 0, 0)]
    return spark.createDataFrame(list(enumerate(rows)), ["id", "features"])


def _of_features(kind, **values):
    return kind(inputCol="features", outputCol="v", **values)


def binarizing(spark, ml):
    frame = spark.createDataFrame([(0.5, 1.0), (0.6, None), (nan, 3.0), (None, 2.0)], "a double, b double")
    wide = examples(spark, ml, [[0, 0, 0, 0, 0, 1], [1, 1, nan, 1, 1, -1]], sparse=True)
    return (
        added(ml.Binarizer(inputCols=["a", "b"], outputCols=["x", "y"], thresholds=[0.5, 2]), frame),
        added(ml.Binarizer(inputCols=["a", "b"], outputCols=["x", "y"], threshold=0.55), frame),
        [added(_of_features(ml.Binarizer, threshold=each), wide) for each in (0, -0.5)],
    )


def bucketizing(spark, ml):
    frame = spark.createDataFrame([(-1.0, 0), (0.0, 5), (0.5, 10), (nan, 3), (None, 7), (-0.0, 1)], "a double, b int")
    both = ml.Bucketizer(inputCols=["a", "b"], outputCols=["x", "y"], splitsArray=[[-inf, 0, 0.5, inf], [0, 5, 10]])
    many = ml.Bucketizer(inputCol="b", outputCol="x", splits=[n / 2 for n in range(21)])
    return (
        refused(lambda: both.transform(frame)),
        [added(both.setHandleInvalid(mode), frame) for mode in ("keep", "skip")],
        added(many, frame),
        [
            refused(lambda s=s: many.setSplits(s).transform(frame))
            for s in ([0, 5, 9], [1, 5, 10], [0, 10], [0, 11, 10])
        ],
    )


def discretizing(spark, ml):
    rows = [(float(n * n % 17), n // 8 * -0.0 if n < 15 else nan) for n in range(20)]
    frame = spark.createDataFrame(rows, "a double, b double")
    single = [ml.QuantileDiscretizer(inputCol="a", outputCol="x", numBuckets=n).fit(frame) for n in (2, 3, 10)]
    both = ml.QuantileDiscretizer(inputCols=["a", "b"], outputCols=["x", "y"], numBucketsArray=[5, 4])
    model = both.setHandleInvalid("keep").fit(frame)
    return [each.getSplits() for each in single], model.getSplitsArray(), added(model, frame.offset(13).limit(3))


def functions_of_vectors(spark, ml):
    transformers = (
        *[_of_features(ml.Normalizer, p=p) for p in (1, 2, 3, inf)],
        _of_features(ml.ElementwiseProduct, scalingVec=ml.Vectors.dense(2, 3, 0)),
        *[_of_features(ml.DCT, inverse=each) for each in (False, True)],
        *[_of_features(ml.PolynomialExpansion, degree=each) for each in (1, 3)],
    )
    frame = _vectors(spark, ml)
    sized = frame.withMetadata("features", {"ml_attr": {"num_attrs": 3}})
    return [(added(each, frame), added(each, sized)[1]) for each in transformers]


def expanding_sparse_vectors(spark, ml):
    frame = examples(spark, ml, [[2, 0, 3, 0, 5], [0, 7, 0, 0, 0], [0, 0, 0, 0, 0]], sparse=True)
    return [added(_of_features(ml.PolynomialExpansion, degree=degree), frame) for degree in (2, 4)]


def slicing(spark, ml):
    frame = _vectors(spark, ml)
    named = ml.VectorAssembler(inputCols=["id", "features"], outputCol="all").transform(frame)
    return (
        added(_of_features(ml.VectorSlicer, indices=[2, 0]), frame),
        added(ml.VectorSlicer(inputCol="all", outputCol="v", indices=[3], names=["features_0", "id"]), named),
        [refused(lambda i=i: _of_features(ml.VectorSlicer, indices=i).transform(frame)) for i in ([3], [], [1, 1])],
    )


def size_hints(spark, ml):
    frame = spark.createDataFrame([(ml.Vectors.dense(1, 2),), (ml.Vectors.sparse(3, [], []),), (None,)], ["v"])
    hint = ml.VectorSizeHint(inputCol="v", size=3)
    is_refused = refused(lambda: hint.transform(frame))
    results = [hint.setHandleInvalid(mode).transform(frame) for mode in ("skip", "optimistic")]
    return is_refused, [(each, each.schema[0].metadata) for each in results]


def interacting(spark, ml):
    frame = spark.createDataFrame(
        [("a", 2, 3.0, True), ("b", 0, 1.0, True), ("c", 5, 0.0, False)], "s string, n int, x double, b boolean"
    )
    frame = ml.StringIndexer(inputCol="s", outputCol="i").fit(frame).transform(frame)
    frame = ml.VectorAssembler(inputCols=["n", "i", "x"], outputCol="all").transform(frame)
    choices = ["n", "x"], ["i", "x"], ["all", "i"], ["i"]
    return [added(ml.Interaction(inputCols=each, outputCol="v"), frame) for each in choices]


def sql_statements(spark, ml):
    statement = "SELECT id, id * 2 AS twice FROM __THIS__ WHERE id IN (SELECT id + 1 FROM __THIS__)"
    return ml.SQLTransformer(statement=statement).transform(_vectors(spark, ml)).orderBy("id")


def principal_components(spark, ml):
    """A component's sign is up to the build of LAPACK."""
    results = []
    for seed, rows, size in (0, 30, 4), (1, 8, 6), (2, 50, 3):
        x = np.random.RandomState(seed).randn(rows, size) * np.arange(1, size + 1) + 3
        frame = examples(spark, ml, x, sparse=seed == 1)
        model = _of_features(ml.PCA, k=3).fit(frame)
        signs, (projected, metadata) = np.sign(model.pc.toArray()[0]), added(model, frame.limit(2))
        results.append((model.pc.toArray() * signs, model.explainedVariance, projected["rows"] * signs, metadata))
    return results


def _labelled(spark, ml, sparse=False):
    draw = np.random.RandomState(0)
    label = draw.randint(3, size=60)
    x = np.where(draw.rand(60, 6) < [0, 0.6, 0.2, 0.1, 0.9, 0.3], label[:, None], draw.randint(3, size=(60, 6)))
    return examples(spark, ml, x, sparse=sparse, label=label * 1.0)


def selecting_by_chi_square(spark, ml):
    frame = _labelled(spark, ml, sparse=True)
    settings = {"numTopFeatures": 2, "percentile": 0.5, "fpr": 0.3, "fdr": 0.1, "fwe": 0.05}
    models = [ml.ChiSqSelector(outputCol="v", selectorType=k, **{k: v}).fit(frame) for k, v in settings.items()]
    return [model.selectedFeatures for model in models], added(models[1], frame.limit(3))


def selecting_by_tests(spark, ml):
    frame, results = _labelled(spark, ml), []
    for kinds in ("categorical", "categorical"), ("continuous", "categorical"), ("continuous", "continuous"):
        for mode in "numTopFeatures", "percentile", "fpr", "fdr", "fwe":
            selector = ml.UnivariateFeatureSelector(outputCol="v", selectionMode=mode)
            selector = selector.setSelectionThreshold(0.7) if mode == "percentile" else selector
            results.append(selector.setFeatureType(kinds[0]).setLabelType(kinds[1]).fit(frame))
    return (
        [sorted(model.selectedFeatures) for model in results],
        results[1].selectedFeatures,
        added(results[1], frame.limit(2)),
    )


def selecting_by_variance(spark, ml):
    frame = _vectors(spark, ml)
    named = ml.VectorAssembler(inputCols=["features", "id"], outputCol="all").transform(frame)
    model = ml.VarianceThresholdSelector(outputCol="v").fit(frame)
    other = ml.VarianceThresholdSelector(featuresCol="all", outputCol="v", varianceThreshold=0.5).fit(named)
    return model.selectedFeatures, added(model, frame), added(other, named)


def encoding_by_targets(spark, ml):
    """Without the metadata: Spark marks the means as categories, which makes trees round them down."""
    rows = [(0, 3, 0.0), (1, None, 1.0), (0, 3, 1.0), (2, None, 1.0), (0, 4, 0.0), (1, 4, None), (2, 3, 0.0)]
    frame = spark.createDataFrame(rows, "a int, b int, label double")
    other = spark.createDataFrame([(7, 3), (None, None)], "a int, b int")
    encoder = ml.TargetEncoder(inputCols=["a", "b"], outputCols=["x", "y"])
    model = encoder.fit(frame)
    return (
        added(model, frame)[0],
        [refused(lambda n=n: model.transform(other.offset(n).limit(1))) for n in range(2)],
        added(model.setHandleInvalid("keep").setSmoothing(2.0), frame.drop("label").union(other))[0],
        refused(lambda: encoder.setLabelCol("a").fit(frame).transform(frame)),
        added(encoder.setTargetType("continuous").setSmoothing(1.0).fit(frame), frame)[0],
    )


def _neighbours(model, frame, key, threshold):
    pairs = model.approxSimilarityJoin(frame, frame.where("id < 3"), threshold, "d")
    return (
        added(model, frame.limit(2)),
        model.approxNearestNeighbors(frame, key, 3).select("id", "distCol"),
        pairs.schema.simpleString(),
        pairs.selectExpr("datasetA.id AS a", "datasetB.id AS b", "d").orderBy("a", "b"),
    )


def random_projections(spark, ml):
    frame = examples(spark, ml, np.random.RandomState(0).randn(25, 3), id=range(25))
    model = _of_features(ml.BucketedRandomProjectionLSH, bucketLength=0.4, numHashTables=3, seed=-5).fit(frame)
    return _neighbours(model, frame, ml.Vectors.dense(0.1, 0.2, 0.3), 1.5)


def min_hashes(spark, ml):
    x = np.random.RandomState(1).rand(12, 20) < 0.3
    frame = examples(spark, ml, x, sparse=True, id=range(12))
    model = _of_features(ml.MinHashLSH, numHashTables=3, seed=7).fit(frame)
    empty = examples(spark, ml, np.zeros((1, 20)))
    return _neighbours(model, frame, ml.Vectors.dense(x[4] | x[5]), 0.9), refused(lambda: model.transform(empty))


def _table(spark, ml):
    rows = [(1.0, "a", "u", 2, True, "no"), (0.0, "b", "v", 0, False, "yes"), (3.0, "c", "u", 5, True, "yes")]
    frame = spark.createDataFrame([*rows, (2.0, "b", "u", 1, False, "yes")], ["y", "s", "t", "n", "flag", "said"])
    return ml.VectorAssembler(inputCols=["n", "y"], outputCol="v").transform(frame)


@within(1e-12)
def formulas(spark, ml):
    formulas = (
        "y ~ .",
        "said ~ s + t + n - 1",
        "n ~ 0 + n:s + s:t",
        "flag ~ (s + n + y)^2 - n:s",
        "~ s * v",
        "y ~ n:. - v - n:v - flag:n + t",
        "missing ~ t + s + 1 + t",
    )
    frame = _table(spark, ml)
    models = [ml.RFormula(formula=each).fit(frame) for each in formulas[:-1]]
    unlabelled = ml.RFormula(formula=formulas[-1]).fit(frame.withColumn("missing", frame.s))
    return [added(model, frame) for model in (*models, unlabelled)]


def formula_settings(spark, ml):
    frame = _table(spark, ml)
    unseen = frame.replace("a", "z").replace("no", "never")
    ordered = ml.RFormula(formula="y ~ s", stringIndexerOrderType="alphabetDesc", forceIndexLabel=True)
    return (
        added(ordered.fit(frame), frame),
        [added(ml.RFormula(formula="said ~ s + n", handleInvalid=m).fit(frame), unseen) for m in ("keep", "skip")],
        added(ml.RFormula(formula="y ~ n", labelCol="y").fit(frame), frame),
        added(ml.RFormula(formula="y ~ n", labelCol="n").fit(frame), frame),
        [
            refused(lambda f=f: ml.RFormula(formula=f).fit(frame).transform(frame))
            for f in ("y", "y ~ q", "y ~ n +", "v ~ n", "y ~ 1")
        ],
    )

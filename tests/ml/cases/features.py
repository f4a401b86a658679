"""Assembling, indexing, encoding, scaling and imputing."""

from math import nan

import numpy as np
from ml_cases import added, examples, refused


def _people(spark):
    rows = [("a", 1, 0.0, True), ("b", 0, 2.5, False), ("c", 2, 0.0, False), ("a", 0, 0.0, False), ("c", 0, -1.0, True)]
    return spark.createDataFrame(rows, "kind string, n int, x double, flag boolean")


def _mixed(spark, ml):
    dense, sparse = ml.Vectors.dense, ml.Vectors.sparse
    rows = [dense(1, 0, 5, 2), sparse(4, [0, 2], [-3, 5]), sparse(4, [1, 2], [0, 5]), dense(8, 0, 5, 0.5)]
    return spark.createDataFrame(list(enumerate(rows)), ["id", "features"])


def assembling(spark, ml):
    frame = ml.StringIndexer(inputCol="kind", outputCol="i").fit(_people(spark)).transform(_people(spark))
    frame = ml.OneHotEncoder(inputCol="i", outputCol="hot").fit(frame).transform(frame)
    choices = ["n", "x"], ["n", "x", "flag", "i"], ["x", "hot", "n", "hot", "i"], ["hot"]
    return [added(ml.VectorAssembler(inputCols=each, outputCol="v"), frame) for each in choices]


def assembling_vectors_of_unknown_size(spark, ml):
    return added(ml.VectorAssembler(inputCols=["features", "id", "features"], outputCol="v"), _mixed(spark, ml))


def assembling_invalid_values(spark, ml):
    rows = [(None, 1.0, ml.Vectors.dense(1, 2)), (1, nan, ml.Vectors.dense(0, 0)), (0, 0.0, None)]
    frame = spark.createDataFrame([*rows, (2, 3.0, ml.Vectors.dense(nan, 0))], ["a", "b", "c"])
    sized = frame.withMetadata("c", {"ml_attr": {"num_attrs": 2}})
    assembler = ml.VectorAssembler(inputCols=["a", "c", "b"], outputCol="v")
    return (
        [refused(lambda n=n: assembler.transform(sized.offset(n).limit(1))) for n in range(4)],
        added(assembler.setHandleInvalid("skip"), frame),
        added(assembler.setHandleInvalid("keep"), sized),
        refused(lambda: assembler.transform(frame)),
        added(assembler.setInputCols(["a", "b"]), frame),
    )


def assembling_fields_of_structs(spark, ml):
    frame = spark.sql("SELECT named_struct('a', 1.5, 'b', 2) AS s, 3 AS Big")
    return added(ml.VectorAssembler(inputCols=["s.a", "s.b", "Big"], outputCol="v"), frame)


def indexing_orders(spark, ml):
    orders = "frequencyDesc", "frequencyAsc", "alphabetDesc", "alphabetAsc"
    indexer = ml.StringIndexer(inputCols=["kind", "n", "x"], outputCols=["a", "b", "c"])
    return [indexer.setStringOrderType(order).fit(_people(spark)).labelsArray for order in orders]


def indexing_invalid_values(spark, ml):
    frame = spark.createDataFrame([("it's", 1.0), (None, nan), ("", None), ("\0é", 1e10)], "s string, x double")
    indexer = ml.StringIndexer(inputCols=["s", "x"], outputCols=["i", "j"])
    model, few = indexer.fit(frame), indexer.fit(frame.limit(1))
    return (
        model.labelsArray,
        refused(lambda: model.transform(frame)),
        added(model.setHandleInvalid("keep"), frame),
        added(model.setHandleInvalid("skip"), frame),
        added(few.setHandleInvalid("keep"), frame),
        added(few, frame.select("s")),
    )


def indexing_and_back(spark, ml):
    model = ml.StringIndexerModel.from_labels(["c", "b", "a"], inputCol="kind", outputCol="i")
    frame, back = model.transform(_people(spark)), ml.IndexToString(inputCol="n", outputCol="s", labels=list("xyz"))
    return (
        added(model, _people(spark)),
        added(ml.IndexToString(inputCol="i", outputCol="s"), frame),
        added(back, frame),
        [refused(lambda x=x: back.transform(spark.sql(f"SELECT double({x}) n"))) for x in ("NULL", -1, -0.5, 2.5, 3)],
    )


def encoding(spark, ml):
    frame = ml.StringIndexer(inputCol="kind", outputCol="i").fit(_people(spark)).transform(_people(spark))
    model = ml.OneHotEncoder(inputCols=["i", "n"], outputCols=["a", "b"]).fit(frame)
    settings = [(drops, mode) for drops in (True, False) for mode in ("error", "keep")]
    return model.categorySizes, [added(model.setDropLast(a).setHandleInvalid(b), frame.limit(3)) for a, b in settings]


def encoding_invalid_values(spark, ml):
    encoder = ml.OneHotEncoder(inputCol="x", outputCol="v", dropLast=False)
    model = encoder.fit(spark.createDataFrame([(0.0,), (2.0,)], "x double"))
    frame = spark.createDataFrame([(1.5,), (None,), (3.0,), (-1.0,), (nan,)], "x double")
    return (
        [refused(lambda n=n: encoder.fit(frame.offset(n).limit(1)).categorySizes) for n in range(5)],
        [refused(lambda n=n: model.transform(frame.offset(n).limit(1))) for n in range(5)],
        added(model.setHandleInvalid("keep"), frame),
    )


def standard_scaling(spark, ml):
    frame = _mixed(spark, ml)
    model = ml.StandardScaler(inputCol="features", outputCol="v").fit(frame)
    scalers = [ml.StandardScaler(withMean=a, withStd=b) for a in (True, False) for b in (True, False)]
    results = [added(each.setInputCol("features").setOutputCol("v").fit(frame), frame) for each in scalers]
    return model.mean, model.std, results


def range_scaling(spark, ml):
    frame, with_nan = _mixed(spark, ml), examples(spark, ml, [[1, nan, 0], [3, 2, 0], [2, 4, nan], [1, 2, 0]])
    scaler = ml.MinMaxScaler(inputCol="features", outputCol="v")
    model, largest = scaler.fit(frame), ml.MaxAbsScaler(inputCol="features", outputCol="v").fit(frame)
    return (
        (model.originalMin, model.originalMax, added(model, frame), added(model.setMin(-2).setMax(3), frame)),
        added(scaler.fit(with_nan), with_nan),
        (largest.maxAbs, added(largest, frame)),
    )


def robust_scaling(spark, ml):
    x = np.random.RandomState(0).randn(30, 3).round(2) * [1, 0, 5]
    x[::2, 2], x[3, 0] = 0, nan
    frame = examples(spark, ml, x, sparse=True)
    scaler = ml.RobustScaler(inputCol="features", outputCol="v", lower=0.1)
    model, centered = scaler.fit(frame), scaler.setWithCentering(True).fit(frame)
    return model.median, model.range, added(model, frame.limit(4)), added(centered, frame.limit(4))


def imputing(spark, ml):
    rows = [(1.0, 4, 1.0), (nan, None, 2.0), (None, 1, 2.0), (4.0, 4, None), (8.0, 2, 1.0), (1.0, 0, 7.0)]
    frame = spark.createDataFrame(rows, "a double, b int, c float")
    imputer = ml.Imputer(inputCols=["a", "b", "c"], outputCols=["x", "y", "z"])
    models = [imputer.setStrategy(each).fit(frame) for each in ("mean", "median", "mode")]
    return (
        [(model.surrogateDF, added(model, frame)) for model in models],
        ml.Imputer(inputCol="a", outputCol="a", missingValue=1.0).fit(frame).transform(frame),
        refused(lambda: imputer.fit(frame.where("b IS NULL")).surrogateDF),
    )


def indexing_vectors(spark, ml):
    frame = _mixed(spark, ml)
    named = ml.VectorAssembler(inputCols=["id", "features"], outputCol="all").transform(frame)
    indexer = ml.VectorIndexer(inputCol="features", outputCol="v", maxCategories=3)
    model = indexer.fit(frame)
    other = examples(spark, ml, [[9, 0, 5, 2], [9, 1, 5, 0.5], [0, 0, 5, 7]])
    two = examples(spark, ml, [[-1, 1e-5], [0, 2]])
    return (
        (model.numFeatures, model.categoryMaps, added(model, frame)),
        refused(lambda: model.transform(other)),
        [added(indexer.setHandleInvalid(mode).fit(frame), other) for mode in ("skip", "keep")],
        added(ml.VectorIndexer(inputCol="all", outputCol="v", maxCategories=2).fit(named), named),
        added(ml.VectorIndexer(inputCol="features", outputCol="v").fit(two), two),
    )

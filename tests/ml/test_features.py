"""What the recorded cases don't show: large and wide inputs, executors, streams, saving, and messages."""

import itertools
from collections import Counter

import numpy as np
import pytest
import threadpoolctl
from ml_cases import examples, plain

from pyrite.errors import IllegalArgumentException
from pyrite.ml import Pipeline, PipelineModel, feature
from pyrite.ml.functions import predict_batch_udf
from pyrite.ml.linalg import Vectors
from pyrite.ml.stat import ChiSquareTest, Correlation, Summarizer
from pyrite.sql import Window
from pyrite.sql import functions as F


def _table(spark):
    return spark.range(0, 24, 1, 2).selectExpr(
        "id",
        "double(id % 2) AS label",
        "if(id = 3, NULL, sin(id)) AS x",
        "int(id % 3) AS n",
        "chr(97 + id % 4) AS s",
        "concat('The cat', repeat(' sat', int(id % 3)), ' ', id % 5) AS text",
    )


def _every_stage():
    stages = [
        feature.Imputer(inputCol="x", outputCol="x"),
        feature.StringIndexer(inputCol="s", outputCol="i"),
        feature.IndexToString(inputCol="i"),
        feature.OneHotEncoder(inputCol="i", outputCol="hot"),
        feature.TargetEncoder(inputCol="n", smoothing=1.0),
        feature.QuantileDiscretizer(inputCol="x", numBuckets=3),
        feature.Binarizer(inputCol="x"),
        feature.VectorAssembler(inputCols=["x", "n", "hot", "id"], outputCol="features"),
        feature.VectorSizeHint(inputCol="features", size=6),
        feature.Interaction(inputCols=["i", "features"]),
        feature.FeatureHasher(inputCols=["x", "s"]),
        feature.RFormula(formula="s ~ x * text", featuresCol="of_formula", labelCol="class"),
        feature.Tokenizer(inputCol="text", outputCol="words"),
        feature.RegexTokenizer(inputCol="text"),
        feature.SQLTransformer(statement="SELECT * FROM __THIS__ WHERE id <> 5"),
        feature.ChiSqSelector(numTopFeatures=2),
        feature.UnivariateFeatureSelector().setFeatureType("continuous").setLabelType("continuous"),
        feature.VarianceThresholdSelector(varianceThreshold=0.3),
    ]
    of_words = feature.StopWordsRemover(), feature.NGram(), feature.HashingTF(), feature.CountVectorizer(minDF=2)
    plain_ones = (
        "StandardScaler MinMaxScaler MaxAbsScaler RobustScaler VectorIndexer IDF Normalizer PolynomialExpansion"
    )
    of_vectors = [
        *[getattr(feature, name)() for name in plain_ones.split()],
        feature.PCA(k=2),
        feature.ElementwiseProduct(scalingVec=Vectors.dense(range(6))),
        feature.VectorSlicer(indices=[3, 1]),
        feature.MinHashLSH(),
        feature.BucketedRandomProjectionLSH(bucketLength=2.0),
    ]
    stages += [each.setInputCol("words") for each in of_words] + [each.setInputCol("features") for each in of_vectors]
    for number, stage in enumerate(stages):
        if stage.hasParam("outputCol") and not stage.isSet("outputCol"):
            stage.setOutputCol(f"out{number}")
    return Pipeline(stages=stages)


def _seen(frame):
    return plain(frame.orderBy("id")), [field.metadata for field in frame.schema]


def test_every_stage_gives_the_same_when_loaded_in_executors_and_on_a_stream(spark, tmp_path):
    frame = _table(spark)
    model = _every_stage().fit(frame)
    expected = _seen(model.transform(frame))
    model.save(str(tmp_path / "model"))
    loaded = PipelineModel.load(str(tmp_path / "model"))
    assert list(map(repr, loaded.stages)) == list(map(repr, model.stages))

    frame.write.parquet(str(tmp_path / "rows"))
    stream = loaded.transform(spark.readStream.schema(frame.schema).parquet(str(tmp_path / "rows")))
    stream.writeStream.format("memory").queryName("featurised").trigger(availableNow=True).start().awaitTermination()
    assert plain(spark.table("featurised").orderBy("id")) == expected[0]

    spark.conf.set("spark.pyrite.sql.staged", "always")
    assert _seen(loaded.transform(frame)) == expected
    assert plain(loaded.transform(frame.limit(0)))["rows"] == []


def _mostly_zeros(rows, size, share, seed=0):
    draw = np.random.default_rng(seed)
    return draw.integers(-3, 9, (rows, size)) * (draw.random((rows, size)) < share) * 1.0


def _matrix(frame, name):
    return np.array([row[0].toArray() for row in frame.select(name).collect()])


def test_statistics_of_sparse_blocks(anywhere, ml):
    x = _mostly_zeros(120, 150, 0.1)
    x[:, 0], x[:, 1] = np.arange(120) % 7 - 9, 0
    labels = np.arange(120) % 3
    frame = examples(anywhere, ml, x, sparse=True, label=labels).cache()

    robust = feature.RobustScaler(inputCol="features", lower=0.02, upper=0.97).fit(frame)
    low, median, high = np.quantile(x, [0.02, 0.5, 0.97], axis=0, method="inverted_cdf")
    assert (plain(robust.median), plain(robust.range)) == (plain(median), plain(high - low))
    ends = feature.MinMaxScaler(inputCol="features").fit(frame)
    assert (plain(ends.originalMin), plain(ends.originalMax)) == (plain(x.min(axis=0)), plain(x.max(axis=0)))
    maps = feature.VectorIndexer(inputCol="features", maxCategories=7).fit(frame).categoryMaps
    assert {n: set(each) for n, each in maps.items()} == {n: set(v) for n, v in enumerate(x.T) if len(set(v)) <= 7}

    tables = [np.array([np.bincount(labels[v == each], minlength=3) for each in set(v)]) for v in x.T]
    expected = [np.outer(table.sum(axis=1), table.sum(axis=0)) / 120 for table in tables]
    statistics = [((table - even) ** 2 / even).sum() for table, even in zip(tables, expected, strict=True)]
    assert plain(ChiSquareTest.test(frame, "features", "label").first().statistics) == pytest.approx(statistics)

    ranks = (x[:, None] > x).sum(axis=1) + (x[:, None] == x).sum(axis=1) / 2
    found = Correlation.corr(frame, "features", "spearman").first()[0].toArray()
    assert np.allclose(found[2:, 2:], np.corrcoef(ranks[:, 2:].T))


@pytest.mark.parametrize("size", [600, 5000])
def test_a_few_components_of_wide_vectors(spark, ml, size):
    x = _mostly_zeros(40, size, 0.01)
    model = feature.PCA(inputCol="features", k=3).fit(examples(spark, ml, x, sparse=True))
    _, values, directions = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)
    assert np.allclose(np.abs(directions[:3] @ model.pc.toArray()), np.eye(3), atol=1e-8)
    assert np.allclose(model.explainedVariance, values[:3] ** 2 / (values**2).sum())


@pytest.mark.parametrize("seed", range(4))
def test_assembling_is_concatenating(spark, seed):
    draw = np.random.default_rng(seed)
    x, codes = _mostly_zeros(30, 9, draw.random(), seed), draw.permutation(30) % 4

    def vector(values):
        return (
            Vectors.dense(values)
            if draw.random() < 0.5
            else Vectors.sparse(4, dict(enumerate(values[:3])) | {3: values[3]})
        )

    rows = [(float(row[0]), vector(row[1:5]), vector(row[5:]), str(code)) for row, code in zip(x, codes, strict=True)]
    parts = {"a": x[:, :1], "u": x[:, 1:5], "v": x[:, 5:], "hot": np.eye(4)[codes, :3]}
    names = draw.choice(list(parts), 5).tolist()
    stages = [
        feature.StringIndexer(inputCol="s", outputCol="i", stringOrderType="alphabetAsc"),
        feature.OneHotEncoder(inputCol="i", outputCol="hot"),
        # Without the index, the assembler must read the encoded vectors.
        feature.SQLTransformer(statement=f"SELECT * {'EXCEPT (i)' * (seed % 2)} FROM __THIS__"),
        feature.VectorAssembler(inputCols=names, outputCol="all"),
    ]
    frame = spark.createDataFrame(rows, ["a", "u", "v", "s"])
    found = _matrix(Pipeline(stages=stages).fit(frame).transform(frame), "all")
    assert found.tolist() == np.hstack([parts[name] for name in names]).tolist()


@pytest.mark.parametrize("count", [200, 2500])
def test_many_labels(spark, count):
    frame = spark.range(count).selectExpr("concat('''\\\\é', id) AS `a.b`")
    model = feature.StringIndexer(inputCol="a.b", outputCol="c.d", handleInvalid="skip").fit(frame)
    indexed = model.transform(frame.union(spark.sql("VALUES ('new'), (NULL)")))
    assert dict(indexed.collect()) == {label: n for n, label in enumerate(sorted(f"'\\é{n}" for n in range(count)))}

    remover = feature.StopWordsRemover(inputCol="words", outputCol="kept", stopWords=model.labels)
    words = frame.limit(3).selectExpr("array('Other', upper(`a.b`)) AS words")
    assert [row.kept for row in remover.transform(words).collect()] == [["Other"]] * 3


def test_a_result_does_not_change_with_its_transformer(spark):
    frame = spark.sql("SELECT double('NaN') AS x")
    bucketizer = feature.Bucketizer(inputCol="x", outputCol="b", splits=[0, 1, 2], handleInvalid="keep")
    first = bucketizer.transform(frame).cache()
    second = bucketizer.setSplits([0, 1, 2, 3]).transform(frame)
    bucketizer.setHandleInvalid("error")
    assert (first.first().b, second.first().b) == (2, 3)


def test_a_formula_skips_null_in_an_interaction(spark):
    formula = feature.RFormula(formula="label ~ `s`:x", handleInvalid="skip")
    assert formula.fit(_table(spark)).transform(_table(spark)).where("id < 5").select("features").count() == 4


def test_stop_words_of_other_languages():
    assert {"und", "für"} < set(feature.StopWordsRemover.loadDefaultStopWords("german"))
    with pytest.raises(IllegalArgumentException, match="klingon"):
        feature.StopWordsRemover.loadDefaultStopWords("klingon")


def test_a_statement_leaves_its_input_in_the_cache(spark):
    frame = spark.range(3).cache()
    assert feature.SQLTransformer(statement="SELECT '{}' FROM __THIS__").transform(frame).count() == 3
    assert frame.storageLevel.useMemory
    assert spark.catalog.listTables() == []


@pytest.mark.parametrize(
    ("stage", "message"),
    [
        (feature.VectorAssembler(inputCols=["id", "x"]), "`x` has NULL or NaN"),
        (feature.VectorAssembler(inputCols=["id", "s"]), "`s` must hold numbers"),
        (feature.VectorAssembler(inputCols=["id", "texts"]), "no column `texts`.*text"),
        (feature.VectorAssembler(inputCols=["id", "ragged"]), "`ragged` has a vector of size 2, where .* 1"),
        (feature.VectorAssembler(inputCols=["id"], outputCol="x"), "column `x` already"),
        (feature.StringIndexer(inputCol="x"), "`x` has the unseen label NULL"),
        (feature.StringIndexer(inputCol="s", inputCols=["s"]), "either `inputCol` or `inputCols`"),
        (feature.StringIndexer(inputCols=["s", "n"], outputCols=["a"]), "`outputCols` .* each of `inputCols`"),
        (feature.OneHotEncoder(inputCol="x"), "`x` has 0.84.*whole numbers"),
        (feature.StandardScaler(inputCol="ragged"), "`ragged` has (a vector|vectors) of size"),
        (feature.Bucketizer(inputCol="n", splits=[0, 0.5, 1]), "`n` has 2.0. The splits go from 0.0 to 1.0"),
        (feature.Tokenizer(inputCol="nothing"), "`nothing` has a NULL"),
        (feature.HashingTF(inputCol="text"), "`text` must hold arrays"),
        (feature.RFormula(formula="label ~ n + (s"), r"needs `\)` at its end"),
        (feature.RFormula(formula="label ~ n + nothing"), "`nothing` needs at least two categories"),
        (feature.RFormula(formula="label ~ n + x"), "`x` has NULL or NaN"),
        (feature.RFormula(formula="label ~ n:x"), "`x` has a NULL"),
    ],
)
def test_errors_name_the_column(spark, ml, stage, message):
    ragged = ml.array_to_vector(F.sequence(F.lit(0), "n"))
    frame = _table(spark).withColumns({"ragged": ragged, "nothing": F.lit(None).cast("string")}).coalesce(1)
    with pytest.raises(IllegalArgumentException, match=message):
        Pipeline(stages=[stage]).fit(frame).transform(frame).collect()


def test_summaries_of_groups_merge(anywhere, ml):
    x, groups = _mostly_zeros(60, 4, 0.5), np.arange(60) % 5
    frame = examples(anywhere, ml, x, partitions=3, sparse=True, g=groups)
    summary = Summarizer.metrics("mean", "variance", "min", "count").summary(frame.features)
    for group, found in frame.groupBy("g").agg(summary).collect():
        rows = x[groups == group]
        assert np.allclose([each.toArray() for each in found[:3]], [rows.mean(0), rows.var(0, ddof=1), rows.min(0)])
        assert found["count"] == 12


def test_summaries_of_large_groups(spark, ml):
    vectors = ml.array_to_vector(F.expr("array_repeat(1e9 + id, 50)"))
    frame = spark.range(5000).select(vectors.alias("v"), F.expr("id div 2000 AS g"))
    found = frame.groupBy("g").agg(Summarizer.variance(frame.v).alias("v")).orderBy("g")
    assert np.allclose(_matrix(found, "v"), [[np.arange(count).var(ddof=1)] * 50 for count in (2000, 2000, 1000)])


def test_a_summary_of_all_rows_counts_each_batch_once(anywhere, ml):
    constant, varying = ml.array_to_vector(F.array(F.lit(2.0))), ml.array_to_vector(F.array("id"))
    one = anywhere.range(1).select(constant.alias("joined"))
    frame = anywhere.range(5000).crossJoin(one).withColumn("v", varying)
    sums = [Summarizer.sum(each) for each in (constant, frame.joined, frame.v)]
    assert plain(frame.select(*sums, F.count("*")).first()) == [[10_000], [10_000], [sum(range(5000))], 5000]

    smaller = frame.where(F.col("id") <= F.col("limit").outer()).select(sums[2]).scalar()
    limits = anywhere.range(1, 4).toDF("limit").select("limit", smaller).orderBy("limit")
    assert plain(limits.collect()) == [[1, [1]], [2, [3]], [3, [6]]]


def test_summaries_in_windows_pivots_and_streams(spark, ml, tmp_path):
    x = _mostly_zeros(6, 2, 1)
    frame = examples(spark, ml, x, id=range(6), g=[0, 1] * 3)
    total, by_group = Summarizer.sum(F.col("features")), plain([x[::2].sum(axis=0), x[1::2].sum(axis=0)])
    assert plain(_matrix(frame.select(total.over(Window.orderBy("id")).alias("v")), "v")) == plain(x.cumsum(axis=0))
    assert plain(frame.groupBy().pivot("g").agg(total).first()) == by_group

    frame.repartition(3).write.parquet(str(tmp_path), "overwrite")
    stream = spark.readStream.schema(frame.schema).option("maxFilesPerTrigger", 1).parquet(str(tmp_path))
    writer = stream.groupBy("g").agg(total.alias("v")).writeStream.format("memory").outputMode("complete")
    writer.queryName("totals").trigger(availableNow=True).start().awaitTermination()
    assert plain(_matrix(spark.table("totals").orderBy("g"), "v")) == by_group


def test_hashed_terms_are_the_same_in_the_driver_and_the_workers(sc, ml):
    hasher, terms = ml.module("mllib.feature").HashingTF(), ["a", "", "é", "€x", "😀y", b"z", ("a", ("b", 1)), 2.5, "a"]
    positions = sc.parallelize(terms, 1).map(lambda term: hash(term) % 2**20).collect()
    assert hasher.transform(terms) == Vectors.sparse(2**20, Counter(positions))


def test_random_rdds_have_their_moments(sc, ml):
    random = ml.module("mllib.random").RandomRDDs
    cases = (
        ("poisson", [3], 3, 3),
        ("exponential", [2], 2, 4),
        ("gamma", [2, 3], 6, 18),
        ("logNormal", [0, 0.1], 1, 0.01),
    )
    for name, parameters, mean, variance in cases:
        numbers = np.array(getattr(random, f"{name}VectorRDD")(sc, *parameters, 20, 1000, seed=1).collect())
        assert (numbers.mean(), numbers.var()) == pytest.approx((mean, variance), rel=0.06)


def test_predicting_in_batches(spark, pd):
    def make():
        calls = itertools.count()

        def predict(image, scale):
            assert image.shape[1:] == (2, 2)
            return {"rows": image.sum(axis=2) * scale[:, None], "call": np.full(len(image), next(calls))}

        return predict

    frame = spark.range(0, 5, 1, 1).selectExpr("array(id, 1, 2, 3) AS image", "id AS scale")
    settings = {"return_type": "rows array<long>, call int", "batch_size": 2}
    predict = predict_batch_udf(make, input_tensor_shapes={0: [2, 2]}, **settings)
    found = [tuple(row[0]) for row in frame.select(predict("image", "scale")).collect()]
    assert found == [([(n + 1) * n, 5 * n], n // 2) for n in range(5)]
    with pytest.raises(Exception, match="needs its shape"):
        frame.select(predict_batch_udf(make, **settings)("image", "scale")).collect()


def test_a_summary_of_wide_sparse_batches_counts_what_they_leave_out(anywhere, ml):
    """Each of the first features is in some batches only, and the last batch has no values."""
    count, size = 7000, 5000
    x = np.zeros((count, 4))
    x[:2048, 0], x[2048:6000:3, 1], x[:6144, 2] = -2, 5, 1 + np.arange(6144) % 7
    vectors = [Vectors.sparse(size, row.nonzero()[0], row[row != 0]) for row in x]
    frame = anywhere.createDataFrame([(each,) for each in vectors], ["v"])
    metrics = Summarizer.metrics("mean", "variance", "min", "max", "numNonZeros").summary(frame.v)
    expected = [x.mean(0), x.var(0, ddof=1), x.min(0), x.max(0), (x != 0).sum(0)]
    for found, wanted in zip(frame.select(metrics).first()[0], expected, strict=True):
        assert found.toArray() == pytest.approx(np.pad(wanted, (0, size - 4)))


@pytest.mark.parametrize("wanted", [["c"], ["a", "c"], ["b", "c", "c"], ["probability", "prediction"]])
def test_a_chain_of_stages_gives_what_they_give_one_by_one(anywhere, ml, wanted):
    x = np.random.default_rng(0).normal(size=(30, 3))
    frame = examples(anywhere, ml, x, label=(x[:, 0] > 0) * 1.0)
    stages = [
        feature.StandardScaler(inputCol="features", outputCol="a"),
        feature.Normalizer(inputCol="a", outputCol="b"),
        feature.VectorSlicer(inputCol="b", outputCol="c", indices=[2, 0]),
        ml.LogisticRegression(featuresCol="c", regParam=0.1),
    ]
    result = Pipeline(stages=stages).fit(frame).transform(frame)
    rows = result.collect()
    assert [tuple(row) for row in result.select(*wanted).collect()] == [
        tuple(map(row.__getitem__, wanted)) for row in rows
    ]


@pytest.mark.parametrize("is_sensitive", [False, True])
def test_stop_words_in_many_documents(spark, is_sensitive):
    words, listed = ["The", "the", "ÉTÉ", "été", "\u212a", "k", "", None, "cat"], ["the", "été", "k"]
    documents = [words[n % 5 : n % 11] for n in range(60)]
    remover = feature.StopWordsRemover(inputCol="w", outputCol="kept", stopWords=listed, caseSensitive=is_sensitive)
    rows = remover.transform(spark.createDataFrame([(each,) for each in documents], "w array<string>")).collect()
    fold = str if is_sensitive else str.lower
    assert [row.kept for row in rows] == [[w for w in each if w is None or fold(w) not in listed] for each in documents]


def test_blas_has_its_threads_back_after_predictions_in_several_threads(spark, ml):
    model = ml.NaiveBayes().fit(examples(spark, ml, np.eye(2), label=[0.0, 1.0]))
    rows = spark.range(300_000).select(ml.array_to_vector(F.array("id", "id")).alias("features")).localCheckpoint()
    before = threadpoolctl.threadpool_info()
    model.transform(rows).agg(F.sum("prediction")).collect()
    assert threadpoolctl.threadpool_info() == before
    with threadpoolctl.threadpool_limits(1, "blas"):
        assert {each["num_threads"] for each in threadpoolctl.threadpool_info() if each["user_api"] == "blas"} <= {1}


@pytest.mark.parametrize("count", [5, 300])
def test_buckets_of_few_and_of_many_splits(spark, count):
    splits, values = [n / 2 for n in range(-count, count + 1)], [-count / 2, -0.75, -0.0, 0.0, 0.5, count / 2]
    frame = spark.createDataFrame([(x,) for x in [*values, None, float("nan")]], "x double")
    bucketizer = feature.Bucketizer(inputCol="x", outputCol="b", splits=splits, handleInvalid="keep")
    expected = [0, count - 2, count - 1, count, count + 1, 2 * count - 1, None, 2 * count]
    assert [row.b for row in bucketizer.transform(frame).collect()] == expected


def test_many_quantiles_are_those_that_come_one_by_one(spark):
    frame, shares = spark.range(3000).selectExpr("sin(id) AS x", "double(null) AS y"), [n / 20 for n in range(21)]
    single = frame.select(*[F.percentile_approx("x", share, 20) for share in shares]).first()
    assert frame.approxQuantile(["y", "x"], shares, 0.05) == [[], list(single)]
    exact = frame.select(F.percentile("x", shares)).first()[0]
    assert exact == pytest.approx(np.quantile(np.sin(np.arange(3000)), shares))


@pytest.mark.parametrize("has_constant", [False, True])
def test_min_max_scaling_of_wide_sparse_vectors(spark, ml, has_constant):
    x = np.vstack([np.eye(200) * 4, np.eye(200)[::3]])
    if has_constant:
        x[:, 7], x[3, 5] = 0, -4
    frame, spread = examples(spark, ml, x, sparse=True), np.ptp(x, axis=0)
    rows = feature.MinMaxScaler(inputCol="features", outputCol="scaled").fit(frame).transform(frame).collect()
    expected = np.where(spread > 0, (x - x.min(axis=0)) / np.maximum(spread, 1), 0.5)
    assert [row.scaled for row in rows] == [Vectors.sparse(200, row.nonzero()[0], row[row != 0]) for row in expected]


def test_doubles_are_indexed_by_their_text(spark):
    values = [1.0, 0.0, -0.0, 1e10, float("nan"), float("inf"), None, 2.0]
    frame = spark.createDataFrame([(x, str(x), 1) for x in values], "x double, s string, n int")
    labels = ["1", "-0.0", "a", "1.0", "1.0E10", "0.0", "NaN", "Infinity", "2.00"]
    model = feature.StringIndexerModel.from_labels(labels, "x", "i", "keep")
    assert [row.i for row in model.transform(frame).collect()] == [3, 5, 1, 4, 6, 7, 9, 9]
    fitted = feature.StringIndexer(inputCols=["n", "x", "s"], outputCols=["a", "b", "c"]).fit(frame)
    assert fitted.labelsArray[:2] == [("1",), ("-0.0", "0.0", "1.0", "1.0E10", "2.0", "Infinity")]

"""Each estimator, transformer, evaluator and statistic, on data of many shapes.

A job fits on a cached DataFrame, transforms that, and sums each new column. `ML_SCALE` multiplies the rows. Spark
takes a quarter of an hour for the `SLOW` cases, so it runs them only with `ML_ALL=1`.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

from bench.answers import Quality
from bench.workload import Job, Workload

SCALE = float(os.environ.get("ML_SCALE", 1))
ROWS = {"tall": 100_000, "wide": 3_000, "columns": 3_000, "text": 10_000, "essays": 100, "pairs": 100_000}
COLUMNS = [f"x{n}" for n in range(300)]


def _tables(scale: float) -> dict[str, dict[str, Any]]:
    import numpy as np
    import pyarrow as pa
    import pyarrow.compute as pc

    draw, rows = np.random.default_rng(0), {name: max(int(count * scale), 20) for name, count in ROWS.items()}

    def skewed(most: int, count: int) -> np.ndarray:
        return (most * draw.random(count) ** 3).astype(np.int32)

    def words(most: int, count: int) -> pa.Array:
        return pa.array(["the", "Café", *[f"w{n}" for n in range(2, most)]]).take(skewed(most, count))

    def lists(items: Any, size: int) -> pa.Array:
        return pa.ListArray.from_arrays(np.arange(0, len(items) + 1, size, dtype=np.int32), items)

    def targets(margins: np.ndarray) -> dict[str, Any]:
        y = margins + draw.normal(size=len(margins))
        ranks = y.argsort().argsort() / len(y)
        classes = {"label": (ranks > 0.5) * 1.0, "few": np.floor(ranks * 5), "many": np.floor(ranks * 100)}
        return classes | {"y": y, "time": np.exp(y / 4), "censor": (draw.random(len(y)) < 0.8) * 1.0, "score": margins}

    def points(count: int, size: int) -> dict[str, Any]:
        x = draw.random((count, size))
        made = {"features": lists(x.ravel(), size), "levels": lists(np.floor(x.ravel() * 8), size)}
        return made | targets((x - 0.5) @ draw.normal(size=size) * 6 / size**0.5)

    def texts(count: int, length: int) -> dict[str, Any]:
        tokens = lists(words(50_000, count * length), length)
        return {"words": tokens, "text": pc.binary_join(tokens, " ")} | targets(draw.normal(size=count))

    tall, pairs, count = rows["tall"], rows["pairs"], rows["columns"]
    baskets = [np.unique(each) for each in skewed(2000, pairs).reshape(-1, 10)]
    return {
        "tall": points(tall, 10) | {"city": words(50, tall), "code": words(20_000, tall), "n": skewed(5000, tall)},
        "wide": points(rows["wide"], 1000),
        "columns": {name: pa.array(draw.normal(size=count), mask=draw.random(count) < 0.02) for name in COLUMNS}
        | {f"s{name}": words(20, count) for name in COLUMNS}
        | {f"n{name}": skewed(20, count) for name in COLUMNS}
        | targets(draw.normal(size=count)),
        "text": texts(rows["text"], 50),
        "essays": texts(rows["essays"], 5000),
        "pairs": {"src": skewed(pairs // 10, pairs), "dst": skewed(pairs // 10, pairs), "rating": draw.random(pairs)},
        "baskets": {"items": baskets, "sequence": [[each[:2], each[2:3], each[3:5]] for each in baskets]},
    }


def _folder(data: Path, scale: float) -> Path:
    return data / f"ml-survey-{scale:g}"


def make_data(data: Path, scale: float = SCALE) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    if (_folder(data, scale) / "baskets.parquet").exists():
        return
    _folder(data, scale).mkdir(exist_ok=True)
    for name, columns in _tables(scale).items():
        table = pa.table(columns)
        pq.write_table(table, _folder(data, scale) / f"{name}.parquet", row_group_size=len(table) // 4)


@cache
def rows_of(spark: Any, folder: Path, shape: str) -> Any:
    """A text has its words as `features` too, hashed into 2^18."""
    from pyspark.ml.feature import HashingTF
    from pyspark.ml.functions import array_to_vector

    frame = spark.read.parquet(str(folder / f"{shape}.parquet"))
    if "levels" in frame.columns:
        size = {"ml_attr": {"num_attrs": len(frame.first().levels)}}
        vectors = {name: array_to_vector(frame[name]).alias(name, metadata=size) for name in ("features", "levels")}
        frame = frame.withColumns(vectors)
    if "words" in frame.columns:
        frame = HashingTF(inputCol="words", outputCol="features").transform(frame)
    frame = frame.repartition(2).cache()
    frame.count()
    return frame


def _digest(frame: Any, names: list[str]) -> float:
    from pyspark.ml.stat import Summarizer
    from pyspark.sql import functions as F

    def total(name: str) -> Any:
        kind = frame.schema[name].dataType.simpleString()
        if kind == "vector":
            return Summarizer.normL1(frame[name])
        return F.sum({"array": F.size, "string": F.length}.get(kind.partition("<")[0], F.abs)(frame[name]))

    totals = frame.select(*map(total, names)).first()
    return float(sum(each.toArray().sum() if hasattr(each, "toArray") else each or 0 for each in totals))


def _made(name: str, **settings: Any) -> Any:
    module, _, kind = name.rpartition(".")
    found = getattr(import_module(f"pyspark.ml.{module}"), kind)
    return found(**settings) if isinstance(found, type) and not hasattr(found, "test") else found


def _applied(stage: Any, frame: Any) -> float:
    if hasattr(stage, "evaluate"):
        return stage.evaluate(frame)
    result = (stage.fit(frame) if hasattr(stage, "fit") else stage).transform(frame)
    return _digest(result, ["prediction"] if "prediction" in result.columns else result.columns[len(frame.columns) :])


Work = Callable[[Any], float]
Cases = dict[str, tuple[str, Work]]


def _stage(name: str, **settings: Any) -> Work:
    return lambda frame: _applied(_made(name, **settings), frame)


def _feature(name: str, source: Any = "features", **settings: Any) -> Work:
    if isinstance(source, list):
        return _stage(f"feature.{name}", inputCols=source, outputCols=[f"{each}_out" for each in source], **settings)
    return _stage(f"feature.{name}", inputCol=source, outputCol="out", **settings)


def _joined(name: str, sources: list[str], **settings: Any) -> Work:
    return _stage(f"feature.{name}", inputCols=sources, outputCol="out", **settings)


def _selector(name: str, **settings: Any) -> Work:
    return _stage(f"feature.{name}", outputCol="out", **settings)


def _univariate(kind: str, label: str) -> Work:
    def work(frame: Any) -> float:
        selector = _made("feature.UnivariateFeatureSelector", outputCol="out", labelCol=label)
        return _applied(selector.setFeatureType("continuous").setLabelType(kind), frame)

    return work


def _correlation(method: str) -> Work:
    return lambda frame: float(_made("stat.Correlation").corr(frame, "features", method).first()[0].toArray().sum())


def _summary(frame: Any) -> float:
    metrics = _made("stat.Summarizer").metrics("mean", "variance", "min", "max", "numNonZeros")
    return float(sum(each.toArray().sum() for each in frame.select(metrics.summary(frame.features)).first()[0]))


def _grouped_means(frame: Any) -> float:
    means = frame.groupBy("code").agg(_made("stat.Summarizer").mean(frame.features).alias("mean"))
    return _digest(means, ["mean"])


def _chi_squared(column: str) -> Work:
    return lambda frame: _digest(_made("stat.ChiSquareTest").test(frame, column, "few", True), ["statistic"])


def _near_pairs(name: str, distance: float, **settings: Any) -> Work:
    def work(frame: Any) -> float:
        model = _made(f"feature.{name}", inputCol="features", outputCol="out", seed=1, **settings).fit(frame)
        return model.approxSimilarityJoin(
            frame.select("features"), frame.select("features").limit(20), distance
        ).count()

    return work


def _validated(name: str, **settings: Any) -> Work:
    def work(frame: Any) -> float:
        learner = _made("classification.LogisticRegression", maxIter=10)
        pipeline = _made("pipeline.Pipeline", stages=[_made("feature.StandardScaler", inputCol="features"), learner])
        learner.setFeaturesCol(pipeline.getStages()[0].getOutputCol())
        grid = [{learner.regParam: penalty} for penalty in (0.01, 0.1, 1.0)]
        evaluator = _made("evaluation.BinaryClassificationEvaluator")
        tuner = _made(f"tuning.{name}", estimator=pipeline, estimatorParamMaps=grid, evaluator=evaluator, seed=1)
        return _applied(tuner.setParams(**settings) if settings else tuner, frame)

    return work


def _chain(frame: Any) -> float:
    names = ["features", *[f"v{n}" for n in range(30)]]
    kinds = ["StandardScaler", "Normalizer", "MinMaxScaler"] * 10
    stages = [
        _made(f"feature.{kind}", inputCol=a, outputCol=b) for kind, a, b in zip(kinds, names, names[1:], strict=False)
    ]
    return _digest(_made("pipeline.Pipeline", stages=stages).fit(frame).transform(frame), names[-1:])


def _one_vs_rest(frame: Any) -> float:
    inner = _made("classification.LogisticRegression", maxIter=10)
    return _applied(
        _made("classification.OneVsRest", classifier=inner, labelCol="few"), frame.select("features", "few")
    )


def _recommended(frame: Any) -> float:
    model = _made("recommendation.ALS", userCol="src", itemCol="dst", maxIter=3, implicitPrefs=True).fit(frame)
    return _digest(model.recommendForAllUsers(10), ["recommendations"])


def _classifier(name: str, **settings: Any) -> Work:
    return _stage(f"classification.{name}", **settings)


def _regressor(name: str, **settings: Any) -> Work:
    return _stage(f"regression.{name}", **{"labelCol": "y"} | settings)


def _evaluator(name: str, **settings: Any) -> Work:
    return _stage(f"evaluation.{name}Evaluator", **settings)


def _lists(name: str, **settings: Any) -> Work:
    arrays = ("CAST(items AS ARRAY<DOUBLE>) AS prediction", "CAST(slice(items, 2, 5) AS ARRAY<DOUBLE>) AS label")
    return lambda frame: _evaluator(name, **settings)(frame.selectExpr(*arrays))


STRINGS, CODES = [f"s{name}" for name in COLUMNS], [f"n{name}" for name in COLUMNS]
VECTORS, DENSE, TEXTS = "tall wide text", "tall wide", "text essays"

# By name: the shapes that it runs on, and the work. A name with a star draws other random numbers than Spark.
SLOW: Cases = {
    "logistic": (VECTORS, _classifier("LogisticRegression", maxIter=10, regParam=0.01)),
    "logistic-l1": (VECTORS, _classifier("LogisticRegression", maxIter=10, regParam=0.01, elasticNetParam=0.5)),
    "logistic-5": ("text", _classifier("LogisticRegression", maxIter=10, regParam=0.01, labelCol="few")),
    "logistic-100": (DENSE, _classifier("LogisticRegression", maxIter=10, regParam=0.01, labelCol="many")),
    "svm": (VECTORS, _classifier("LinearSVC", maxIter=10, regParam=0.01)),
    "bayes": (VECTORS, _classifier("NaiveBayes", labelCol="few")),
    "bayes-gaussian": (DENSE, _classifier("NaiveBayes", labelCol="many", modelType="gaussian")),
    "tree*": (DENSE, _classifier("DecisionTreeClassifier")),
    "tree-sparse*": ("essays", _classifier("DecisionTreeClassifier", maxDepth=3)),
    "tree-100*": (DENSE, _classifier("DecisionTreeClassifier", labelCol="many")),
    "tree-deep*": ("tall", _regressor("DecisionTreeRegressor", maxDepth=18)),
    "forest*": (VECTORS, _classifier("RandomForestClassifier", labelCol="few")),
    "boosting*": (DENSE, _regressor("GBTRegressor", maxIter=5)),
    "perceptron*": ("tall", _classifier("MultilayerPerceptronClassifier", layers=[10, 32, 2], maxIter=10)),
    "factorization*": (VECTORS, _classifier("FMClassifier", maxIter=5, stepSize=0.01)),
    "one-vs-rest": (DENSE, _one_vs_rest),
    "least-squares": (VECTORS, _regressor("LinearRegression", regParam=0.01, maxIter=10)),
    "lasso": (DENSE, _regressor("LinearRegression", regParam=0.01, elasticNetParam=1.0, maxIter=10)),
    "huber*": (DENSE, _regressor("LinearRegression", loss="huber", maxIter=10)),
    "poisson": (DENSE, _regressor("GeneralizedLinearRegression", family="poisson", labelCol="few", maxIter=3)),
    "survival": (DENSE, _regressor("AFTSurvivalRegression", labelCol="time", maxIter=10)),
    "isotonic": ("tall", _regressor("IsotonicRegression", featuresCol="score")),
    "k-means*": (VECTORS, _stage("clustering.KMeans", k=10, maxIter=5)),
    "k-means-300*": ("tall", _stage("clustering.KMeans", k=300, maxIter=5)),
    "bisecting*": (VECTORS, _stage("clustering.BisectingKMeans", k=8, maxIter=5)),
    "mixture*": ("tall", _stage("clustering.GaussianMixture", k=5, maxIter=5)),
    "lda*": (TEXTS, _stage("clustering.LDA", k=10, maxIter=3)),
    "lda-em*": ("text", _stage("clustering.LDA", k=10, maxIter=3, optimizer="em")),
    "power-iteration*": (
        "pairs",
        lambda frame: _made("clustering.PowerIterationClustering", k=5, maxIter=5).assignClusters(frame).count(),
    ),
    "als*": ("pairs", _stage("recommendation.ALS", userCol="src", itemCol="dst", maxIter=3, nonnegative=True)),
    "recommend": ("pairs", _recommended),
    "fp-growth": ("baskets", _stage("fpm.FPGrowth", minSupport=0.002, minConfidence=0.3)),
    "prefix-span": (
        "baskets",
        lambda frame: _made("fpm.PrefixSpan", minSupport=0.002).findFrequentSequentialPatterns(frame).count(),
    ),
    "cross-validation*": ("tall", _validated("CrossValidator")),
    "validation-split*": ("wide", _validated("TrainValidationSplit")),
    "30-stages": ("tall", _chain),
    "VectorIndexer-sparse": ("essays", _feature("VectorIndexer", maxCategories=4)),
    "RFormula-many": ("columns", _stage("feature.RFormula", formula="y ~ " + "+".join(STRINGS[:30]), labelCol="l")),
    "Word2Vec*": (TEXTS, _feature("Word2Vec", "words", vectorSize=20)),
    "chi-squared-sparse": ("essays", _chi_squared("features")),
}
QUICK: Cases = {
    **{name: (VECTORS, _feature(name)) for name in ("StandardScaler", "MaxAbsScaler", "Normalizer", "Binarizer")},
    **{name: (DENSE, _feature(name)) for name in ("MinMaxScaler", "DCT")},
    "RobustScaler*": (DENSE, _feature("RobustScaler")),
    "PCA": (DENSE, _feature("PCA", k=5)),
    "IDF": (TEXTS, _feature("IDF")),
    "PolynomialExpansion": ("tall", _feature("PolynomialExpansion", degree=2)),
    "ElementwiseProduct": ("wide", _feature("ElementwiseProduct", scalingVec=[2.0] * 1000)),
    "VectorSlicer": (VECTORS, _feature("VectorSlicer", indices=[7, 1, 3])),
    "VectorIndexer": (DENSE, _feature("VectorIndexer", "levels")),
    "VectorAssembler": (VECTORS, _joined("VectorAssembler", ["y", "features", "few"])),
    "VectorAssembler-numbers": ("columns", _joined("VectorAssembler", CODES)),
    "Interaction": (DENSE, _joined("Interaction", ["y", "features"])),
    "FeatureHasher": ("tall", _joined("FeatureHasher", ["y", "city", "code"])),
    "FeatureHasher-many": ("columns", _joined("FeatureHasher", COLUMNS + STRINGS)),
    "Imputer": ("columns", _feature("Imputer", COLUMNS)),
    "Imputer-median*": ("columns", _feature("Imputer", COLUMNS, strategy="median")),
    "Imputer-mode": ("columns", _feature("Imputer", CODES, strategy="mode")),
    "QuantileDiscretizer*": ("tall", _feature("QuantileDiscretizer", "y", numBuckets=1000)),
    "QuantileDiscretizer-many*": ("columns", _feature("QuantileDiscretizer", COLUMNS, numBuckets=10)),
    "Bucketizer": ("columns", _feature("Bucketizer", CODES, splitsArray=[[0, 1, 5, 10, 20]] * len(CODES))),
    "StringIndexer": ("tall", _feature("StringIndexer", "code")),
    "StringIndexer-many": ("columns", _feature("StringIndexer", STRINGS)),
    "IndexToString": ("tall", _feature("IndexToString", "n", labels=[f"n{n}" for n in range(5000)])),
    "OneHotEncoder": ("tall", _feature("OneHotEncoder", "n")),
    "OneHotEncoder-many": ("columns", _feature("OneHotEncoder", CODES[:100])),
    "TargetEncoder": ("tall", _feature("TargetEncoder", "n")),
    "TargetEncoder-many": ("columns", _feature("TargetEncoder", CODES[:100])),
    "RFormula": ("tall", _stage("feature.RFormula", formula="y ~ city * score + n", featuresCol="f", labelCol="l")),
    "Tokenizer": (TEXTS, _feature("Tokenizer", "text")),
    "RegexTokenizer": (TEXTS, _feature("RegexTokenizer", "text", pattern=r"\W+", minTokenLength=3)),
    "StopWordsRemover": (TEXTS, _feature("StopWordsRemover", "words")),
    "NGram": (TEXTS, _feature("NGram", "words", n=3)),
    "HashingTF": (TEXTS, _feature("HashingTF", "words")),
    "CountVectorizer": (TEXTS, _feature("CountVectorizer", "words")),
    "MinHashLSH*": ("text", _near_pairs("MinHashLSH", 0.5, numHashTables=3)),
    "BucketedLSH*": (DENSE, _near_pairs("BucketedRandomProjectionLSH", 0.5, bucketLength=0.1, numHashTables=3)),
    "ChiSqSelector": (DENSE, _selector("ChiSqSelector", featuresCol="levels", numTopFeatures=5)),
    "VarianceThresholdSelector": (VECTORS, _selector("VarianceThresholdSelector", varianceThreshold=0.08)),
    "anova": (DENSE, _univariate("categorical", "many")),
    "f-test": (DENSE, _univariate("continuous", "y")),
    "pearson": (DENSE, _correlation("pearson")),
    "spearman": ("tall", _correlation("spearman")),
    "chi-squared": (DENSE, _chi_squared("levels")),
    "kolmogorov-smirnov": (
        "tall",
        lambda frame: _made("stat.KolmogorovSmirnovTest").test(frame, "y", "norm", 0.0, 1.0).first().statistic,
    ),
    "summary": (VECTORS, _summary),
    "grouped-means": ("tall", _grouped_means),
    "area-under-curve*": ("tall", _evaluator("BinaryClassification", rawPredictionCol="score")),
    "f1": ("tall", _evaluator("MulticlassClassification", predictionCol="many", labelCol="few")),
    "r2": ("tall", _evaluator("Regression", predictionCol="score", labelCol="y", metricName="r2")),
    "silhouette": (DENSE, _evaluator("Clustering", predictionCol="many")),
    "silhouette-sparse": ("text", _evaluator("Clustering", predictionCol="few")),
    "ranking": ("baskets", _lists("Ranking", metricName="ndcgAtK")),
    "multilabel": ("baskets", _lists("MultilabelClassification")),
}


def workloads(group: str, cases: Cases, read: Callable[[Any, Path, str], Any], is_slow: bool) -> list[Workload]:
    def prepare(name: str, shape: str, spark: Any, data: Path) -> Job:
        rows, work = read(spark, _folder(data, SCALE), shape), cases[name][1]
        return lambda: Quality(work(rows), float("inf")) if name.endswith("*") else work(rows)

    peers = () if is_slow and not os.environ.get("ML_ALL") else ("spark",)
    return [
        Workload(f"{group}/{name.rstrip('*')} {shape}", partial(prepare, name, shape), make_data, peers, repeats=1)
        for name, (shapes, _) in cases.items()
        for shape in shapes.split()
    ]


WORKLOADS = workloads("ml-survey", QUICK, rows_of, False) + workloads("ml-survey-slow", SLOW, rows_of, True)

"""Fitting and predicting on a million rows of 20 features, and on a million ratings.

Spark and Pyrite start from a cached DataFrame, and scikit-learn from NumPy arrays. Quality is on held-out rows.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from bench.answers import Quality
from bench.workload import Job, Workload

ROWS, HELD_OUT, FEATURES = 1_000_000, 100_000, 20
USERS, ITEMS, RANK = 20_000, 4_000, 10
NAMES = [f"x{n}" for n in range(FEATURES)]


def make_data(data: Path) -> None:
    """The features lie around ten overlapping centres. Labels and ratings are noisy, and labels not linear."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    if (data / "ml" / "ratings-test.parquet").exists():
        return
    draw, count = np.random.default_rng(0), ROWS + HELD_OUT
    x = draw.normal(size=(10, FEATURES))[draw.integers(10, size=count)] * 0.7 + draw.normal(size=(count, FEATURES))
    margins = x @ draw.normal(size=FEATURES) / 3 + x[:, 0] * x[:, 1] + 2 * np.sin(x[:, 2])
    points = pa.table(dict(zip(NAMES, x.T, strict=True)) | {"label": (margins + draw.logistic(size=count) > 0) * 1.0})
    users, items = draw.integers(USERS, size=count), (ITEMS * draw.random(count) ** 2).astype(int)
    tastes = (draw.normal(size=(USERS, 5))[users] * draw.normal(size=(ITEMS, 5))[items]).sum(axis=1)
    ratings = pa.table({"user": users, "item": items, "rating": 3 + tastes / 2 + draw.normal(size=count) / 2})
    (data / "ml").mkdir(exist_ok=True)
    for name, table in (("points", points), ("ratings", ratings)):
        pq.write_table(table[:ROWS], data / "ml" / f"{name}-train.parquet", row_group_size=125_000)
        pq.write_table(table[ROWS:], data / "ml" / f"{name}-test.parquet")


def _accuracy(model: Any, test: Any) -> float:
    return model.transform(test).selectExpr("avg(double(prediction = label))").first()[0]


def _error(model: Any, test: Any) -> float:
    return model.transform(test).selectExpr("sqrt(avg(pow(prediction - rating, 2)))").first()[0]


def _spread(centers: Any, x: Any) -> float:
    import numpy as np

    return float(np.min([((x - center) ** 2).sum(axis=1) for center in centers], axis=0).mean())


def _model_spread(model: Any, test: Any) -> float:
    import numpy as np

    return _spread(model.clusterCenters(), np.array([row.features.toArray() for row in test.collect()]))


class Learner(NamedTuple):
    name: str
    settings: dict[str, Any]
    counterpart: str | None
    """In scikit-learn."""
    its_settings: dict[str, Any]
    quality: Callable[[Any, Any], float] = _accuracy
    noise: float = 0.01
    table: str = "points"


LEARNERS = {
    "logistic": Learner(
        "classification.LogisticRegression", {"regParam": 1e-4}, "linear_model.LogisticRegression", {"C": 0.01}
    ),
    "k-means": Learner(
        "clustering.KMeans",
        {"k": 10, "maxIter": 20, "seed": 1},
        "cluster.KMeans",
        {"n_clusters": 10, "max_iter": 20, "n_init": 1, "random_state": 1},
        _model_spread,
        noise=1.0,
    ),
    "forest": Learner(
        "classification.RandomForestClassifier",
        {"numTrees": 20, "maxDepth": 8, "seed": 1},
        "ensemble.RandomForestClassifier",
        {"n_estimators": 20, "max_depth": 8, "max_features": 5, "n_jobs": -1, "random_state": 1},
    ),
    "boosting": Learner(
        "classification.GBTClassifier",
        {"maxIter": 20, "maxDepth": 5, "seed": 1},
        "ensemble.HistGradientBoostingClassifier",
        {"max_iter": 20, "max_depth": 5, "max_leaf_nodes": None, "max_bins": 32, "early_stopping": False},
        noise=0.02,
    ),
    "als": Learner("recommendation.ALS", {"rank": RANK, "maxIter": 10, "seed": 1}, None, {}, _error, 0.02, "ratings"),
}


def _made(package: str, name: str, settings: dict[str, Any]) -> Any:
    module, _, kind = name.rpartition(".")
    return getattr(import_module(f"{package}.{module}"), kind)(**settings)


@cache
def _frame(spark: Any, path: Path) -> Any:
    frame = spark.read.parquet(str(path))
    if "label" in frame.columns:
        from pyspark.ml.functions import array_to_vector
        from pyspark.sql.functions import array

        frame = frame.select(array_to_vector(array(*NAMES)).alias("features"), "label")
    frame.cache().count()
    return frame


def _prepare(learner: Learner, predicts: bool, spark: Any, data: Path) -> Job:
    train, test = (_frame(spark, data / "ml" / f"{learner.table}-{part}.parquet") for part in ("train", "test"))
    estimator = _made("pyspark.ml", learner.name, learner.settings)
    if not predicts:
        return lambda: Quality(partial(learner.quality, estimator.fit(train), test), learner.noise)
    model = estimator.fit(train)
    return lambda: model.transform(train).selectExpr("count(prediction)", "sum(prediction)").first()[0]


@cache
def _arrays(path: Path) -> tuple[Any, Any]:
    import numpy as np
    import pyarrow.parquet as pq

    table = pq.read_table(path)
    return np.column_stack([table[name].to_numpy() for name in NAMES]), table["label"].to_numpy()


def _on_sklearn(learner: Learner, predicts: bool, data: Path) -> Job:
    train, test = (_arrays(data / "ml" / f"points-{part}.parquet") for part in ("train", "test"))

    def quality(model: Any) -> float:
        return _spread(model.cluster_centers_, test[0]) if hasattr(model, "cluster_centers_") else model.score(*test)

    estimator = _made("sklearn", str(learner.counterpart), learner.its_settings)
    if not predicts:
        return lambda: Quality(partial(quality, estimator.fit(*train)), learner.noise)
    estimator.fit(*train)
    return lambda: len(estimator.predict(train[0]))


def _workload(name: str, predicts: bool) -> Workload:
    learner = LEARNERS[name]
    return Workload(
        f"ml-{'transform' if predicts else 'fit'}/{name}",
        partial(_prepare, learner, predicts),
        make_data,
        peers=("spark",),
        rewrites={"sklearn": partial(_on_sklearn, learner, predicts)} if learner.counterpart else {},
        settings={"spark.sql.shuffle.partitions": "2"},
        repeats=1 if name == "forest" and not predicts else 3,
    )


WORKLOADS = [_workload(name, predicts) for predicts in (False, True) for name in LEARNERS]

"""ALS, against plain NumPy."""

import numpy as np
import pytest
from scipy.optimize import nnls

from pyrite.errors import IllegalArgumentException
from pyrite.ml.recommendation import ALS, ALSModel
from pyrite.ml.recommendation.factors import best_matches
from pyrite.mllib import recommendation as mllib


def ratings(spark, count=1500):
    """A few users have more ratings than the kernel takes at a time."""
    columns = "int(least(id % 7, id % 40) * 1e8 - 2e8) AS user", "int(id * id % 53) AS item", "sin(id) + 0.7 AS rating"
    return spark.range(count, numPartitions=3).selectExpr(*columns)


def factors(frame):
    return {id: np.array(features) for id, features in frame.collect()}


@pytest.mark.parametrize("implicit", [False, True])
@pytest.mark.parametrize("nonnegative", [False, True])
def test_each_user_has_the_best_factors_for_the_items(anywhere, implicit, nonnegative):
    frame = ratings(anywhere)
    model = ALS(rank=5, maxIter=2, regParam=0.01, implicitPrefs=implicit, alpha=3, nonnegative=nonnegative).fit(frame)
    items, rows = factors(model.itemFactors), frame.collect()
    everyone = np.array(list(items.values()))
    for user, found in factors(model.userFactors).items():
        y = np.array([items[row.item] for row in rows if row.user == user])
        r = np.array([row.rating for row in rows if row.user == user])
        matrix, right = y.T @ y + 0.01 * len(r) * np.eye(5), r @ y
        if implicit:
            matrix = everyone.T @ everyone + y.T * 3 * abs(r) @ y + 0.01 * (r > 0).sum() * np.eye(5)
            right = (1 + 3 * abs(r)) * (r > 0) @ y
        root = np.linalg.cholesky(matrix)
        best = nnls(root.T, np.linalg.solve(root, right))[0] if nonnegative else np.linalg.solve(matrix, right)
        assert found == pytest.approx(best, abs=1e-5)


def test_without_a_penalty_few_ratings_are_met_exactly(spark):
    frame = spark.createDataFrame([(0, 0, 4.0), (0, 1, 2.0), (1, 1, 3.0)], ["user", "item", "rating"])
    found = ALS(rank=6, regParam=0).fit(frame).transform(frame).collect()
    assert [row.prediction for row in found] == pytest.approx([4, 2, 3], abs=1e-3)


@pytest.mark.parametrize(("candidates", "count"), [(5, 5), (1003, 3), (1003, 200), (40_000, 7)])
def test_the_best_matches_are_those_of_a_full_sort(candidates, count):
    draw = np.random.default_rng(0)
    queries, others = draw.normal(size=(70, 4)), draw.normal(size=(candidates, 4))
    assert (best_matches(queries, others, count)[0] == np.argsort(-queries @ others.T)[:, :count]).all()


def test_a_saved_model_recommends_the_same(anywhere, tmp_path):
    model = ALS(rank=2, maxIter=1).fit(frame := ratings(anywhere, 100))
    model.save(path := str(tmp_path / "model"))
    assert ALSModel.load(path).transform(frame).collect() == model.transform(frame).collect()
    assert ALSModel.load(path).recommendForAllItems(2).collect() == model.recommendForAllItems(2).collect()


def test_the_model_of_mllib_is_saved(spark, tmp_path):
    model = mllib.ALS.trainImplicit(ratings(spark, 100).rdd, 2)
    model.save(spark.sparkContext, path := str(tmp_path / "model"))
    assert type(model).load(spark.sparkContext, path).recommendProducts(0, 3) == model.recommendProducts(0, 3)


@pytest.mark.parametrize(
    ("id", "message"), [("NULL", "has a NULL"), ("0.5", "has the id 0.5"), ("3e9", "has the id 3")]
)
def test_a_bad_id_names_its_column(spark, id, message):
    bad = spark.sql(f"SELECT 0 AS user, double({id}) AS item, 1 AS rating")
    with pytest.raises(IllegalArgumentException, match=f"`item` {message}"):
        ALS().fit(bad)
    with pytest.raises(IllegalArgumentException, match=f"`item` {message}"):
        ALS(maxIter=0).fit(ratings(spark, 9)).transform(bad).select("prediction").collect()

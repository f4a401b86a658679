"""Models that are fitted and applied on real nodes."""

import pytest

from pyrite.arrays.in_executors import InExecutors
from pyrite.ml import Pipeline
from pyrite.ml.classification import GBTClassifier, LogisticRegression, RandomForestClassifier
from pyrite.ml.clustering import KMeans
from pyrite.ml.feature import StandardScaler, VectorAssembler
from pyrite.ml.recommendation import ALS
from pyrite.sql import SparkSession

COLUMNS = (
    "id % 50 AS user",
    "id % 31 AS item",
    "sin(id) AS a",
    "cos(id * 3) AS b",
    "double(sin(id) > cos(id * 5)) AS label",
)


def predictions(app, learner, staged):
    SparkSession._instantiatedSession = None
    spark = SparkSession(app.sc)
    spark.conf.set("spark.pyrite.sql.staged", staged)
    frame = spark.range(200_000, numPartitions=4).selectExpr("id", *COLUMNS)
    features = (
        VectorAssembler(inputCols=["a", "b"], outputCol="raw"),
        StandardScaler(inputCol="raw", outputCol="features"),
    )
    model = Pipeline(stages=[*features, learner]).fit(frame)
    return dict(model.transform(frame.where("id % 100 = 0")).select("id", "prediction").collect())


@pytest.mark.parametrize(
    "learner",
    [LogisticRegression(), RandomForestClassifier(numTrees=3), KMeans(k=3), ALS(ratingCol="a", rank=2, maxIter=2)],
    ids=lambda learner: type(learner).__name__,
)
def test_nodes_give_the_model_that_the_driver_gives(app, learner):
    assert predictions(app, learner, "always") == pytest.approx(predictions(app, learner, "false"), abs=1e-4)
    assert {task["executor"] for task in app.tasks()} > {"driver"}


def test_a_node_is_lost_between_two_rounds_of_boosting(app, monkeypatch):
    """Its blocks are built again from their lineage, and their margins from the trees so far."""
    learner = GBTClassifier(maxIter=4, maxDepth=2)
    expected, run, passes = predictions(app, learner, "false"), InExecutors.by_task, []

    def with_a_loss(blocks, function, *args):
        passes.append(function)
        if len(passes) == 6:
            app.cluster.nodes[0].kill()
        return run(blocks, function, *args)

    monkeypatch.setattr(InExecutors, "by_task", with_a_loss)
    assert predictions(app, learner, "always") == expected
    assert len(passes) > 6

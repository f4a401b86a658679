"""Storing the models and data of `mllib`, and learning from streams."""

import numpy as np
import pytest

from pyrite.errors import IllegalArgumentException
from pyrite.mllib import classification, regression
from pyrite.mllib.feature import Normalizer, StandardScaler
from pyrite.mllib.linalg import SparseVector, Vectors
from pyrite.mllib.regression import LabeledPoint
from pyrite.mllib.stat import Statistics
from pyrite.mllib.util import LinearDataGenerator, MLUtils

POINTS = [LabeledPoint(0, [1, 0, 0]), LabeledPoint(1, Vectors.sparse(3, {2: 2.5})), LabeledPoint(1, [0, 0.1, 1])]


@pytest.mark.parametrize(
    "learner",
    [
        classification.LogisticRegressionWithLBFGS,
        classification.SVMWithSGD,
        classification.NaiveBayes,
        regression.LassoWithSGD,
    ],
)
def test_a_model_is_saved_and_loaded(spark, sc, tmp_path, learner):
    model = learner.train(sc.parallelize(POINTS))
    model.save(sc, str(tmp_path / "model"))
    loaded = type(model).load(sc, str(tmp_path / "model"))
    assert [round(loaded.predict(point.features)) for point in POINTS[:2]] == [0, 1]
    assert loaded.predict([1, 2, 3]) == model.predict([1, 2, 3])
    with pytest.raises(IllegalArgumentException, match=f"holds a .*{type(model).__name__}"):
        regression.RidgeRegressionModel.load(sc, str(tmp_path / "model"))


def test_points_are_written_and_read(spark, sc, tmp_path):
    sc.parallelize(POINTS, 2).saveAsTextFile(str(tmp_path / "text"))
    MLUtils.saveAsLibSVMFile(sc.parallelize(POINTS, 2), str(tmp_path / "svm"))
    for read in (
        MLUtils.loadLabeledPoints(sc, str(tmp_path / "text")),
        MLUtils.loadLibSVMFile(sc, str(tmp_path / "svm")),
    ):
        assert {(point.label, point.features) for point in read.collect()} == {(p.label, p.features) for p in POINTS}


def batches(labelled):
    generated = (
        LinearDataGenerator.generateLinearInput(0, [2, -1], [0, 0], [1, 1], 100, seed, 0.01) for seed in range(4)
    )
    return [[LabeledPoint(labelled(point.label), point.features) for point in batch] for batch in generated]


def test_linear_regression_follows_a_dstream(spark, sc):
    from pyrite.streaming import StreamingContext

    context, predicted = StreamingContext(sc, 0.02), []
    learner = regression.StreamingLinearRegressionWithSGD(stepSize=0.3, numIterations=5).setInitialWeights([0, 0])
    learner.trainOn(context.queueStream([[], *batches(float)]))
    answers = learner.predictOnValues(context.queueStream([[("key", [1, 1])]] * 5))
    answers.foreachRDD(lambda rdd: predicted.extend(rdd.values().collect()))
    context.start()
    try:
        while len(predicted) < 5:
            assert not context.awaitTerminationOrTimeout(0.02)
    finally:
        context.stop(stopSparkContext=False)
    assert predicted == sorted(predicted) and predicted[0] == 0
    assert learner.latestModel().weights.toArray() == pytest.approx([2, -1], abs=0.1)


def test_logistic_regression_learns_from_a_structured_streams_batches(spark, tmp_path):
    for batch in batches(lambda label: label > 0):
        frame = spark.createDataFrame([(point.label, point.features.asML()) for point in batch], ["label", "features"])
        frame.coalesce(1).write.mode("append").parquet(str(tmp_path))
    learner = classification.StreamingLogisticRegressionWithSGD(stepSize=1.0).setInitialWeights([0, 0])
    stream = spark.readStream.schema(frame.schema).option("maxFilesPerTrigger", 1).parquet(str(tmp_path))
    stream.writeStream.foreachBatch(lambda rows, _: learner.update(rows)).trigger(
        availableNow=True
    ).start().awaitTermination()
    weights = learner.latestModel().weights.toArray()
    assert weights / np.linalg.norm(weights) == pytest.approx(np.array([2, -1]) / 5**0.5, abs=0.05)


def test_dense_and_sparse_vectors_mix_in_an_rdd(spark, sc):
    rng = np.random.default_rng(4)
    matrix = rng.random((2500, 6)) * (rng.random((2500, 6)) < 0.4)
    forms = [Vectors.dense, list, np.array, lambda row: Vectors.sparse(6, row.nonzero()[0], row[row != 0])]
    vectors = [forms[rng.integers(4)](row) for row in matrix]
    rdd = sc.parallelize(vectors, 2).union(sc.parallelize([], 1))
    assert Statistics.colStats(rdd).mean() == pytest.approx(matrix.mean(axis=0))
    scaled = StandardScaler().fit(rdd).transform(rdd).collect()
    assert np.array([each.toArray() for each in scaled]) == pytest.approx(matrix / matrix.std(axis=0, ddof=1))
    assert [isinstance(each, SparseVector) for each in scaled] == [isinstance(each, SparseVector) for each in vectors]


def test_a_matrix_is_no_vector(spark):
    with pytest.raises(IllegalArgumentException, match="one dimension"):
        Normalizer().transform(np.ones((2, 2)))

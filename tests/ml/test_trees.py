"""Trees wherever their rows are, and in whatever form. `cases/trees.py` compares them with Spark's."""

import numpy as np
import pytest
from ml_cases import examples

from pyrite.errors import IllegalArgumentException
from pyrite.ml.classification import DecisionTreeClassifier, GBTClassifier, RandomForestClassifier
from pyrite.ml.core.examples import Training
from pyrite.ml.linalg import Vectors
from pyrite.ml.regression import DecisionTreeRegressor, GBTRegressor, RandomForestRegressor
from pyrite.ml.trees import binning, grower
from pyrite.mllib import tree
from pyrite.mllib.regression import LabeledPoint

LEARNERS = [
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    GBTClassifier,
    GBTRegressor,
]


def generated(spark, ml, rows, sparse=False, start=0):
    """Feature 0 is categorical. A row weighs 1 or 2, so that sums of weights are exact."""
    value = "if(pmod(hash(id, n, 1), 12) = 0, hash(id, n) / 2e9, 0)" if sparse else "hash(id, n) / 2e9"
    numbers = f"transform(sequence(0, 39), n -> if(n = 0, pmod(hash(id), 5), {value})) x"
    signal = "x[1] + x[2] * x[3] + cos(2 * x[0]) / 2"
    frame = spark.range(start, start + rows, numPartitions=3).selectExpr("id", numbers)
    frame = frame.selectExpr("*", f"{signal} + hash(id, -1) / 8e9 y", "1 + id % 2 w", "id % 7 = 0 held")
    described = {"ml_attr": {"attrs": {"nominal": [{"idx": 0, "num_vals": 5}]}, "num_attrs": 40}}
    features = ml.array_to_vector("x").alias("features", metadata=described)
    return frame.withColumn("label", ml.F.expr("double(y > 0)")).select("*", features).drop("x")


def predicted(model, frame, column="prediction"):
    return np.array([row[0] for row in model.transform(frame).select(column).collect()])


@pytest.fixture
def in_many_blocks(monkeypatch):
    """Makes a few thousand rows take the paths that millions do."""

    def switch():
        monkeypatch.setattr(Training.__init__, "__defaults__", (1,))
        monkeypatch.setattr(binning, "_MERGED_BYTES", 0)
        monkeypatch.setattr(grower, "_LOCAL_BYTES", 30_000)

    return switch


@pytest.mark.parametrize("sparse", [False, True])
def test_passes_and_subtrees_grow_the_trees_of_one_block(anywhere, ml, in_many_blocks, sparse):
    frame = generated(anywhere, ml, 5000, sparse).cache()
    learners = [
        DecisionTreeClassifier(maxDepth=30, weightCol="w"),
        RandomForestClassifier(numTrees=3, maxDepth=9, subsamplingRate=0.8),
        DecisionTreeRegressor(labelCol="y", maxDepth=4, minInstancesPerNode=30, maxMemoryInMB=0),
        GBTRegressor(labelCol="y", maxIter=2, maxDepth=7, minInstancesPerNode=30, validationIndicatorCol="held"),
    ]
    expected = [learner.fit(frame) for learner in learners]
    in_many_blocks()
    for learner, whole in zip(learners, expected, strict=True):
        model = learner.fit(frame)
        assert repr(model) == repr(whole)
        assert model.featureImportances.toArray() == pytest.approx(whole.featureImportances.toArray())
        assert predicted(model, frame) == pytest.approx(predicted(whole, frame))
    assert expected[0].depth > 15


def test_boosting_goes_on_when_its_notes_are_lost(spark, ml, in_many_blocks, monkeypatch):
    frame, learner = generated(spark, ml, 5000).cache(), GBTClassifier(maxIter=3, maxDepth=3, subsamplingRate=0.5)
    expected = learner.fit(frame).evaluateEachIteration(frame)
    in_many_blocks()
    fill = grower._histograms
    forgetful = lambda visits, *args: fill(((block, place._replace(notes={})) for block, place in visits), *args)  # noqa: E731
    monkeypatch.setattr(grower, "_histograms", forgetful)
    assert learner.fit(frame).evaluateEachIteration(frame) == pytest.approx(expected)


def test_wide_sparse_vectors_give_the_model_of_their_used_columns(spark, ml):
    draw = np.random.default_rng(0)
    x = draw.normal(size=(400, 30)) * (draw.random((400, 30)) < 0.08)
    y = (x[:, :15].sum(axis=1) > 0) + (x[:, 15:].sum(axis=1) < 0) * 1.0
    rows = [
        (Vectors.sparse(1 << 18, row.nonzero()[0] * 8000, row[row != 0]), label)
        for row, label in zip(x, y.tolist(), strict=True)
    ]
    frames = examples(spark, ml, x, label=y), spark.createDataFrame(rows, ["features", "label"])
    narrow, wide = (DecisionTreeClassifier(maxDepth=30).fit(frame) for frame in frames)
    assert wide.featureImportances.toArray()[::8000][:30] == pytest.approx(narrow.featureImportances.toArray())
    assert predicted(wide, frames[1]).tolist() == predicted(narrow, frames[0]).tolist()
    assert (predicted(wide, frames[1]) == y).mean() > 0.9


def test_a_deep_tree_learns_many_classes_by_heart(spark, ml):
    draw = np.random.default_rng(1)
    x, y = draw.normal(size=(600, 8)), draw.integers(200, size=600) * 1.0
    frame = examples(spark, ml, x, label=y)
    assert predicted(DecisionTreeClassifier(maxDepth=30, impurity="entropy").fit(frame), frame).tolist() == y.tolist()


def test_a_forest_draws_rows_and_features_by_its_seed(spark, ml):
    train, test = generated(spark, ml, 2000).cache(), generated(spark, ml, 2000, start=2000)
    first, again, other = (RandomForestClassifier(seed=seed, maxDepth=8, numTrees=40).fit(train) for seed in (1, 1, -2))
    assert first.featureImportances == again.featureImportances != other.featureImportances
    assert first.evaluate(test).accuracy > 0.8
    stumps = (
        RandomForestClassifier(maxDepth=1, numTrees=400, featureSubsetStrategy="1", pruneTree=False).fit(train).trees
    )
    assert len({each.featureImportances.toArray().argmax() for each in stumps}) == 40
    for bootstrap, spread in ((True, 1000**0.5), (False, 500**0.5)):
        roots = RandomForestClassifier(maxDepth=0, numTrees=100, subsamplingRate=0.5, bootstrap=bootstrap).fit(train)
        counts = np.array([each.predictRaw(Vectors.zeros(40)).toArray().sum() for each in roots.trees])
        assert (counts.mean(), counts.std()) == (pytest.approx(1000, abs=10), pytest.approx(spread, rel=0.2))


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_saved_model_predicts_the_same(spark, ml, tmp_path, learner):
    frame = generated(spark, ml, 200)
    model = learner(leafCol="leaf").fit(frame)
    model.save(str(tmp_path / "model"))
    loaded = type(model).load(str(tmp_path / "model"))
    assert loaded.toDebugString == model.toDebugString
    assert loaded.transform(frame).collect() == model.transform(frame).collect()


def test_a_model_on_rdds_is_saved(spark, tmp_path):
    points = spark.sparkContext.parallelize([LabeledPoint(n % 3, [n % 3, n % 2]) for n in range(60)])
    model = tree.RandomForest.trainClassifier(points, 3, {0: 3}, 5, "all", seed=1)
    assert model.predict([2, 0]) == 2.0
    model.save(spark.sparkContext, str(tmp_path / "model"))
    loaded = tree.RandomForestModel.load(spark.sparkContext, str(tmp_path / "model"))
    assert loaded.predict(points.map(lambda point: point.features)).collect() == [n % 3 for n in range(60)]


def test_damaged_trees_are_refused(spark, ml, tmp_path):
    DecisionTreeRegressor().fit(generated(spark, ml, 50)).save(str(tmp_path / "model"))
    arrays = dict(np.load(tmp_path / "model" / "arrays.npz"))
    arrays["a2"][0] = 40  # The root's feature.
    np.savez(tmp_path / "model" / "arrays.npz", **arrays)
    with pytest.raises(IllegalArgumentException, match="damaged"):
        ml.DecisionTreeRegressionModel.load(str(tmp_path / "model"))


@pytest.mark.parametrize("learner", LEARNERS)
def test_features_that_never_vary_give_a_leaf(spark, ml, learner):
    frame = examples(spark, ml, [[0, 3]] * 30, label=[1.0] * 30)
    assert set(predicted(learner().fit(frame), frame)) == {1.0}


def test_bad_input_is_named(spark, ml):
    frame = generated(spark, ml, 50)
    fewer = {"ml_attr": {"attrs": {"nominal": [{"idx": 0, "num_vals": 3}]}, "num_attrs": 40}}
    with pytest.raises(IllegalArgumentException, match=r"`features` has the value .* categories are 0 to 2"):
        DecisionTreeClassifier().fit(frame.withMetadata("features", fewer))
    with pytest.raises(IllegalArgumentException, match="5 categories, but `maxBins` is 4"):
        DecisionTreeClassifier(maxBins=4).fit(frame)
    for held, fault in (
        ("true", "leaves no rows"),
        ("false", "holds out no rows"),
        ("nullif(held, true)", "has a NULL"),
    ):
        with pytest.raises(IllegalArgumentException, match=f"`held` {fault}"):
            GBTRegressor(validationIndicatorCol="held").fit(frame.withColumn("held", ml.F.expr(held)))
    with pytest.raises(IllegalArgumentException, match="NaN"):
        DecisionTreeClassifier().fit(frame).predict(Vectors.dense([np.nan] * 40))

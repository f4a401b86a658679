"""What every supervised learner must do. A new one is found and checked without being listed here."""

import pickle
import pkgutil
from importlib import import_module
from inspect import getmembers, isclass

import numpy as np
import pytest
from ml_cases import examples

from pyrite.errors import IllegalArgumentException
from pyrite.ml import Estimator, classification, regression
from pyrite.ml.tuning import CrossValidator, CrossValidatorModel, ParamGridBuilder


def learners_of(package):
    modules = [import_module(each.name) for each in pkgutil.iter_modules(package.__path__, f"{package.__name__}.")]
    members = [(module, kind) for module in (package, *modules) for _, kind in getmembers(module, isclass)]
    kinds = dict.fromkeys(kind for module, kind in members if module is package or kind.__module__ == module.__name__)
    return [kind for kind in kinds if issubclass(kind, Estimator) and not kind.__abstractmethods__]


CLASSIFIERS = learners_of(classification)
LEARNERS = CLASSIFIERS + learners_of(regression)
VALUES = {"maxIter": 5, "numTrees": 3, "layers": [3, 4, 2], "classifier": classification.NaiveBayes(), "seed": 1}


def made(kind):
    learner = kind()
    return learner.setParams(**{name: value for name, value in VALUES.items() if learner.hasParam(name)})


def frame_for(spark, ml, kind, change=None, **options):
    draw = np.random.default_rng(0)
    x = draw.random((60, 3)) * (draw.random((60, 3)) < 0.8)
    label = (x[:, 0] + draw.random(60) > 0.9) + (0.0 if kind in CLASSIFIERS else 1.0)
    if change is not None:
        x[7] = change
    return examples(spark, ml, x, label=label, censor=np.arange(60) % 3 * 1.0 // 2, **options)


def predictions(model, frame):
    return [row.prediction for row in model.transform(frame).collect()]


@pytest.mark.parametrize("kind", LEARNERS)
def test_the_model_is_the_same_from_executors_from_sparse_vectors_and_from_disk(spark, ml, tmp_path, kind):
    frame = frame_for(spark, ml, kind)
    model = made(kind).fit(frame)
    expected = predictions(model, frame)
    model.save(str(tmp_path / "model"))
    loaded = type(model).load(str(tmp_path / "model"))
    assert (predictions(loaded, frame), loaded.uid) == (expected, model.uid)
    assert predictions(pickle.loads(pickle.dumps(model)), frame) == expected
    spark.conf.set("spark.pyrite.sql.staged", "always")
    sparse = frame_for(spark, ml, kind, sparse=True)
    assert predictions(made(kind).fit(sparse), sparse) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("kind", LEARNERS)
def test_bad_features_and_no_rows_name_the_column(spark, ml, kind):
    good, bad = frame_for(spark, ml, kind), frame_for(spark, ml, kind, np.nan)
    learner = made(kind)
    for attempt in (
        lambda: learner.fit(bad),
        lambda: learner.fit(good.limit(0)),
        lambda: predictions(learner.fit(good), bad),
    ):
        with pytest.raises(IllegalArgumentException, match="`features`"):
            attempt()


def test_a_validators_model_is_saved_with_all_that_it_holds(spark, ml, tmp_path):
    learner = classification.LogisticRegression()
    frame, grid = frame_for(spark, ml, type(learner)), ParamGridBuilder().addGrid(learner.regParam, [9, 0.01]).build()
    evaluator = ml.MulticlassClassificationEvaluator(metricName="logLoss")
    validator = CrossValidator(estimator=learner, estimatorParamMaps=grid, evaluator=evaluator, collectSubModels=True)
    validator.save(str(tmp_path / "validator"))
    model = CrossValidator.load(str(tmp_path / "validator")).fit(frame)
    model.save(str(tmp_path / "model"))
    loaded = CrossValidatorModel.load(str(tmp_path / "model"))
    assert loaded.avgMetrics == model.avgMetrics == validator.fit(frame).avgMetrics
    assert (loaded.getEstimatorParamMaps(), loaded.bestModel.getRegParam()) == (grid, 0.01)
    assert [[each.getRegParam() for each in fold] for fold in loaded.subModels] == [[9, 0.01]] * 3


def test_one_vs_rest_takes_a_users_own_classifier(spark, ml):
    class Reversed(classification.LogisticRegressionModel):
        def _transform(self, dataset):
            scored = super()._transform(dataset)
            name = self.getRawPredictionCol()
            return scored.withColumn(name, ml.array_to_vector(ml.F.reverse(ml.vector_to_array(name))))

    frame = frame_for(spark, ml, classification.OneVsRest)
    model = classification.OneVsRest(classifier=classification.LogisticRegression()).fit(frame)
    expected = [1 - each for each in predictions(model, frame)]
    model.models = [Reversed(each._state) for each in model.models]
    assert predictions(model, frame) == expected

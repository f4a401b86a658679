"""Parameters, pipelines, users' own stages, and what is stored of them."""

import json

import pytest
from ml_cases import examples

from pyrite import keyword_only
from pyrite.errors import IllegalArgumentException
from pyrite.ml import Estimator, Model, Pipeline, PipelineModel, Transformer, UnaryTransformer
from pyrite.ml.classification import LogisticRegression, LogisticRegressionModel
from pyrite.ml.linalg import Matrices, Vectors
from pyrite.ml.param import Param, Params, TypeConverters
from pyrite.ml.param.shared import HasInputCol, HasOutputCol
from pyrite.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyrite.sql import functions as F
from pyrite.sql.types import DoubleType


class Shift(Model, HasInputCol, HasOutputCol, DefaultParamsReadable, DefaultParamsWritable):
    by = Param(Params._dummy(), "by", "How much to add.", typeConverter=TypeConverters.toFloat)

    @keyword_only
    def __init__(self, inputCol=None, outputCol=None, by=0):
        super().__init__()
        self._setDefault(by=0)
        self._set(**self._input_kwargs)

    def _transform(self, dataset):
        return dataset.withColumn(self.getOutputCol(), F.col(self.getInputCol()) + self.getOrDefault(self.by))


class FromZero(Estimator, HasInputCol):
    def _fit(self, dataset):
        least = dataset.agg(F.min(self.getInputCol())).first()[0]
        return Shift(inputCol=self.getInputCol(), outputCol="label", by=-least)


class Unsaved(Transformer):
    def _transform(self, dataset):
        return dataset


@pytest.fixture
def frame(spark, ml):
    return examples(spark, ml, [[0, 1], [1, 0], [2, 1], [3, 3]], grade=[5, 5, 6, 6])


@pytest.fixture
def importable(monkeypatch):
    """As a user's module would be."""
    import sys

    monkeypatch.setitem(sys.modules, Shift.__module__, sys.modules.get(Shift.__module__) or type(sys)("stages"))
    monkeypatch.setattr(sys.modules[Shift.__module__], "Shift", Shift, raising=False)


def test_values_defaults_and_copies():
    first, second = LogisticRegression(maxIter=5.0), LogisticRegression()
    assert (first.getMaxIter(), second.getMaxIter(), first.isSet("tol"), first.hasDefault("tol")) == (
        5,
        100,
        False,
        True,
    )
    twin = first.copy({first.regParam: 1, second.maxIter: 7})
    assert (twin.uid, twin.getMaxIter(), twin.getRegParam(), first.getRegParam()) == (first.uid, 5, 1.0, 0.0)
    assert first.explainParam("maxIter").endswith("(default: 100, current: 5)")
    assert first.explainParam("weightCol").endswith("(undefined)")
    with pytest.raises(TypeError, match="maxIter"):
        first.setMaxIter(1.5)
    with pytest.raises(TypeError, match="no parameter `maxiter`"):
        LogisticRegression(maxiter=3)
    with pytest.raises(ValueError, match="not a parameter of"):
        first.getOrDefault(second.maxIter)
    with pytest.raises(KeyError):
        first.getWeightCol()


def test_a_pipeline_with_a_users_stages_is_saved_and_loaded(frame, tmp_path, importable):
    learner = LogisticRegression(upperBoundsOnCoefficients=Matrices.dense(1, 2, [9, 0]))
    pipeline = Pipeline(stages=[FromZero()._set(inputCol="grade"), learner])
    model = pipeline.fit(frame, {learner.regParam: 0.1})
    model.save(str(tmp_path / "model"))
    loaded = PipelineModel.load(str(tmp_path / "model"))
    assert loaded.transform(frame).collect() == model.transform(frame).collect()
    assert [row.prediction for row in loaded.transform(frame).collect()] == [0, 0, 1, 1]
    assert [stage.extractParamMap() for stage in loaded.stages] == [stage.extractParamMap() for stage in model.stages]
    assert (loaded.stages[1].getRegParam(), learner.getRegParam(), loaded.stages[1].hasSummary) == (0.1, 0.0, False)


def test_a_save_replaces_only_when_told_to_and_only_when_complete(frame, tmp_path):
    path, model = str(tmp_path / "model"), LogisticRegression(labelCol="grade").fit(frame)
    model.save(path)
    with pytest.raises(OSError, match="overwrite"):
        model.save(path)
    with pytest.raises(ValueError, match="DefaultParamsWritable"):
        PipelineModel([model, Unsaved()]).write().overwrite().save(path)
    assert LogisticRegressionModel.load(path).coefficientMatrix == model.coefficientMatrix
    LogisticRegression(lowerBoundsOnIntercepts=Vectors.sparse(9, {1: 2})).write().overwrite().save(path)
    assert LogisticRegression.load(path).getLowerBoundsOnIntercepts() == Vectors.sparse(9, {1: 2})
    assert [each.name for each in tmp_path.iterdir()] == ["model"]
    with pytest.raises(IllegalArgumentException, match="holds a LogisticRegression, not a LogisticRegressionModel"):
        LogisticRegressionModel.load(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pyriteFormat": 2}, "newer Pyrite"),
        ({"pyriteFormat": None, "class": "org.apache.spark.ml.Pipeline"}, "Pipeline that Spark saved"),
        ({"class": "os.getcwd"}, "not a kind of Params"),
        ({"class": "nowhere.Thing"}, "can't be imported"),
    ],
)
def test_what_cannot_be_loaded_says_why(spark, tmp_path, change, message):
    LogisticRegression().save(str(tmp_path / "saved"))
    file = tmp_path / "saved" / "metadata" / "part-00000"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(Exception, match=message):
        LogisticRegression.load(str(tmp_path / "saved"))


def test_a_unary_transformer(frame):
    class Halve(UnaryTransformer):
        def createTransformFunc(self):
            return lambda value: value / 2

        def outputDataType(self):
            return DoubleType()

        def validateInputType(self, inputType):
            pass

    halved = Halve().setInputCol("grade").setOutputCol("half").transform(frame)
    assert [row.half for row in halved.collect()] == [2.5, 2.5, 3, 3]

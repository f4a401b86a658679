import numpy as np
from ml_cases import examples, refused, within


def _data(spark, ml, classes=2, sparse=False):
    draw = np.random.RandomState(classes)
    x = draw.randn(200, 5) * [1, 10, 0.1, 1, 0] + [0, 5, -1, 0, 3]
    x[:, 3] *= draw.rand(200) < 0.3
    scores = x[:, :4] @ (draw.randn(4, classes) / [[1], [10], [0.1], [1]]) + draw.gumbel(size=(200, classes))
    scores -= scores.mean(axis=0)
    return examples(spark, ml, x, sparse=sparse, label=scores.argmax(axis=1) * 1.0, w=draw.rand(200) * 2)


def _fitted(model):
    return model.coefficientMatrix, model.interceptVector, model.numClasses


def _fits(frame, ml, *settings):
    return [_fitted(ml.LogisticRegression(**each).fit(frame)) for each in settings]


_SETTINGS = (
    {},
    {"regParam": 0.1, "weightCol": "w"},
    {"regParam": 0.1, "standardization": False},
    {"regParam": 0.05, "elasticNetParam": 1.0},
    {"regParam": 0.05, "elasticNetParam": 0.5, "standardization": False, "weightCol": "w"},
    {"regParam": 0.01, "fitIntercept": False},
)


@within(1e-4)
def binomial_coefficients(spark, ml):
    return _fits(_data(spark, ml), ml, *_SETTINGS)


@within(1e-4)
def multinomial_coefficients(spark, ml):
    return _fits(_data(spark, ml, 3, sparse=True), ml, *_SETTINGS)


def a_fit_that_is_cut_short_has_the_same_steps(spark, ml):
    settings = {"maxIter": 4}, {"maxIter": 10, "regParam": 0.1, "elasticNetParam": 0.8}, {"regParam": 0.1}
    models = [ml.LogisticRegression(**each).fit(_data(spark, ml, k)) for each in settings for k in (2, 3)]
    return [(_fitted(model), model.summary.objectiveHistory, model.summary.totalIterations) for model in models]


@within(1e-4)
def bounds(spark, ml):
    low, high = ml.Matrices.dense(1, 5, [0.0] * 5), ml.Matrices.dense(1, 5, [0.5] * 5)
    both = {"lowerBoundsOnCoefficients": low, "upperBoundsOnCoefficients": high, "regParam": 0.01, "tol": 1e-10}
    return _fits(_data(spark, ml), ml, both, both | {"lowerBoundsOnIntercepts": ml.Vectors.dense(2.0)})


def one_class_only(spark, ml):
    frames = [examples(spark, ml, [[1], [2]], label=[label] * 2) for label in (0.0, 1.0, 2.0)]
    models = [ml.LogisticRegression().fit(frame) for frame in frames]
    return [(model.coefficientMatrix, model.interceptVector.toArray(), model.transform(frames[0])) for model in models]


@within(1e-5)
def predictions_and_thresholds(spark, ml):
    frame, many = _data(spark, ml), _data(spark, ml, 3)
    model = ml.LogisticRegression(regParam=0.1).fit(frame)
    multi = ml.LogisticRegression(regParam=0.1, thresholds=[0.1, 1.0, 5.0]).fit(many)
    row = frame.first().features
    return [
        model.transform(frame).limit(4),
        model.transform(frame, {model.threshold: 0.9}).select("prediction").limit(20),
        model.copy().setThresholds([0.9, 0.1]).setProbabilityCol("").transform(frame).limit(4),
        multi.transform(many).limit(4),
        [each.metadata for each in multi.transform(many).schema],
        (model.predict(row), model.predictRaw(row), model.predictProbability(row), model.coefficients),
    ]


@within(1e-5)
def summaries(spark, ml):
    frame = _data(spark, ml).limit(12)
    two = ml.LogisticRegression(regParam=0.5, weightCol="w").fit(frame).summary
    three = ml.LogisticRegression(regParam=0.5).fit(_data(spark, ml, 3)).evaluate(_data(spark, ml, 3).limit(50))
    names = "labels accuracy precisionByLabel recallByLabel falsePositiveRateByLabel weightedPrecision weightedRecall"
    curves = "areaUnderROC roc pr fMeasureByThreshold precisionByThreshold recallByThreshold scoreCol weightCol"
    return [
        [getattr(summary, name) for summary in (two, three) for name in names.split()],
        (three.fMeasureByLabel(2.0), three.weightedFMeasure(), three.weightedFalsePositiveRate, type(three).__name__),
        [getattr(two, name) for name in curves.split()],
    ]


def refusals(spark, ml):
    frame = _data(spark, ml, 3)
    settings = {"family": "binomial"}, {"regParam": -1.0}, {"labelCol": "w"}, {"thresholds": [1.0, 1.0]}
    return [refused(lambda each=each: ml.LogisticRegression(**each).fit(frame).numClasses) for each in settings]

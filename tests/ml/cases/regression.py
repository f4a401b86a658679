import numpy as np
from ml_cases import examples, refused, within


def _data(spark, ml, sparse=False, constant=False):
    draw = np.random.RandomState(0)
    x = draw.randn(150, 4) * [1, 10, 0.1, 1] + [0, 5, -1, 0]
    x[:, 3] = 7 if constant else x[:, 3] * (draw.rand(150) < 0.3)
    mean = x[:, :3] @ [0.3, 0.02, -2] - 1
    columns = {
        "label": 3 * mean + draw.standard_t(3, 150),
        "counts": draw.poisson(np.exp(mean)) * 1.0,
        "times": np.exp(mean) * draw.weibull(2, 150),
        "events": (draw.rand(150) < 1 / (1 + np.exp(1 - mean))) * 1.0,
        "w": draw.randint(1, 4, 150) * 1.0,
        "offset": draw.rand(150) / 10,
    }
    return examples(spark, ml, x, sparse=sparse, **columns)


_PENALTIES = (
    {},
    {"regParam": 0.3, "weightCol": "w"},
    {"regParam": 0.3, "standardization": False, "fitIntercept": False},
    {"regParam": 0.3, "elasticNetParam": 0.8},
    {"regParam": 0.3, "elasticNetParam": 0.5, "standardization": False, "weightCol": "w"},
)


def _fitted(model):
    return model.coefficients, model.intercept


@within(1e-4)
def least_squares(spark, ml):
    frames = _data(spark, ml), _data(spark, ml, sparse=True, constant=True)
    settings = [each | {"solver": solver} for each in _PENALTIES for solver in ("auto", "l-bfgs")]
    return [_fitted(ml.LinearRegression(**each).fit(frame)) for frame in frames for each in settings]


def steps_of_least_squares(spark, ml):
    settings = [{"maxIter": 3, "solver": solver, **_PENALTIES[3]} for solver in ("auto", "l-bfgs")]
    models = [ml.LinearRegression(**each).fit(_data(spark, ml)) for each in (*settings, {})]
    return [(_fitted(model), model.summary.objectiveHistory, model.summary.totalIterations) for model in models]


@within(1e-4)
def dependent_features_and_constant_labels(spark, ml):
    x = np.array([[1, 0, 1], [0, 1, 2], [1, 0, 3], [0, 1, 5], [1, 0, 8]])
    frames = [examples(spark, ml, x, label=label) for label in ([1.0, 4, 2, 9, 7], [3.0] * 5, [0.0] * 5)]
    learners = [ml.LinearRegression(fitIntercept=each) for each in (True, False)]
    lasso = ml.LinearRegression(regParam=50.0, elasticNetParam=1.0).fit(frames[0])
    return [_fitted(learner.fit(frame)) for frame in frames for learner in learners], _fitted(lasso)


@within(1e-4)
def huber(spark, ml):
    models = [ml.LinearRegression(loss="huber", tol=1e-10, **each).fit(_data(spark, ml)) for each in _PENALTIES[:3]]
    return [(model.coefficients.toArray(), model.intercept, model.scale) for model in models]


def summary_of_least_squares(spark, ml):
    frame = _data(spark, ml)
    names = """numInstances degreesOfFreedom explainedVariance meanAbsoluteError meanSquaredError rootMeanSquaredError
        r2 r2adj devianceResiduals coefficientStandardErrors tValues pValues"""
    summaries = [ml.LinearRegression(**each).fit(frame).summary for each in _PENALTIES[:3]]
    lasso = ml.LinearRegression(**_PENALTIES[3]).fit(frame)
    figures = [[getattr(summary, name) for name in names.split()] for summary in summaries]
    return figures, summaries[0].residuals.limit(3), refused(lambda: lasso.summary.pValues)


_FAMILIES = (
    {},
    {"family": "gaussian", "link": "log", "labelCol": "times", "regParam": 0.1},
    {"family": "binomial", "labelCol": "events", "weightCol": "w"},
    {"family": "binomial", "link": "probit", "labelCol": "events", "fitIntercept": False},
    {"family": "Binomial", "link": "cloglog", "labelCol": "events", "offsetCol": "offset"},
    {"family": "poisson", "labelCol": "counts", "offsetCol": "offset", "weightCol": "w", "regParam": 0.01},
    {"family": "poisson", "link": "sqrt", "labelCol": "counts"},
    {"family": "gamma", "link": "log", "labelCol": "times", "weightCol": "w"},
    {"family": "tweedie", "variancePower": 1.5, "linkPower": 0.0, "labelCol": "counts"},
    {"regParam": 0.3, "offsetCol": "offset", "weightCol": "w"},
)


@within(1e-6)
def generalized(spark, ml):
    frame, results = _data(spark, ml), []
    names = """rank degreesOfFreedom residualDegreeOfFreedomNull deviance nullDeviance dispersion numIterations
        coefficientStandardErrors pValues"""
    for each in _FAMILIES:
        model = ml.GeneralizedLinearRegression(linkPredictionCol="eta", **each).fit(frame)
        summary = model.summary
        results += [
            (_fitted(model), [getattr(summary, name) for name in names.split()]),
            refused(lambda summary=summary: summary.aic) or summary.aic,
            [summary.residuals(kind).first() for kind in ("deviance", "pearson", "working", "response")],
            model.transform(frame).first()[-2:],
        ]
    return results, repr(summary).splitlines()[:7]


def generalized_refusals(spark, ml):
    settings = {"family": "poisson"}, {"family": "binomial"}, {"link": "logit"}, {"link": "log"}, {"family": "x"}
    return [
        refused(lambda each=each: ml.GeneralizedLinearRegression(**each).fit(_data(spark, ml))) for each in settings
    ]


@within(1e-4)
def survival(spark, ml):
    frame = _data(spark, ml)
    learner = ml.AFTSurvivalRegression(labelCol="times", censorCol="events", quantilesCol="q")
    models = learner.fit(frame), learner.setQuantileProbabilities([0.3, 0.6]).setFitIntercept(False).fit(frame)
    return [
        (_fitted(model), model.scale, model.transform(frame).select("prediction", "q").limit(2)) for model in models
    ]


def isotonic(spark, ml):
    frame = _data(spark, ml).withColumn("rounded", ml.F.round("offset", 2))
    settings = {"weightCol": "w"}, {"featureIndex": 2, "isotonic": False}, {"featuresCol": "rounded"}
    models = [ml.IsotonicRegression(**each).fit(frame) for each in settings]
    return [
        (m.boundaries, m.predictions, m.predict(0.05), m.transform(frame).select("prediction").limit(5)) for m in models
    ]


@within(0.02)
def factorization_machines_learn_a_product(spark, ml):
    x = np.random.RandomState(1).randn(400, 3)
    frame = examples(spark, ml, x, label=x[:, 0] * x[:, 1] + x[:, 2], sign=(x[:, 0] * x[:, 1] > 0) * 1.0)
    numbers = ml.FMRegressor(stepSize=0.05, maxIter=150, seed=1).fit(frame).transform(frame)
    classes = ml.FMClassifier(stepSize=0.1, labelCol="sign", seed=1).fit(frame).summary()
    return ml.RegressionEvaluator(metricName="r2").evaluate(numbers), classes.areaUnderROC

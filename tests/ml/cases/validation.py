import math

import numpy as np
from ml_cases import examples, within


def _all(evaluator, frame, names):
    results = []
    for name in names.split():
        evaluator.setMetricName(name)
        results.append((name, evaluator.evaluate(frame), evaluator.isLargerBetter()))
    return results


def binary_measures(spark, ml):
    draw = np.random.RandomState(0)
    label = draw.randint(2, size=300)
    score = np.round(draw.randn(300) + label, 2)
    frame = examples(spark, ml, np.c_[-score, score], label=label, score=score, w=draw.rand(300)).coalesce(1)
    settings = {"rawPredictionCol": "features"}, {"rawPredictionCol": "score", "weightCol": "w", "numBins": 20}
    evaluators = [ml.BinaryClassificationEvaluator(**each) for each in settings]
    return [
        _all(each, rows, "areaUnderROC areaUnderPR")
        for each in evaluators
        for rows in (frame, frame.where("label = 1"))
    ]


def class_measures(spark, ml):
    draw = np.random.RandomState(0)
    chances = draw.dirichlet([1] * 4, 60)
    frame = examples(
        spark, ml, chances, label=draw.randint(3, size=60), prediction=chances.argmax(1) * 1.0, w=draw.rand(60)
    )
    evaluator = ml.MulticlassClassificationEvaluator(probabilityCol="features", weightCol="w", metricLabel=1, beta=2.0)
    names = """f1 accuracy weightedPrecision weightedRecall weightedTruePositiveRate weightedFalsePositiveRate
        weightedFMeasure truePositiveRateByLabel falsePositiveRateByLabel precisionByLabel recallByLabel
        fMeasureByLabel logLoss hammingLoss"""
    return _all(evaluator, frame, names)


def number_measures(spark, ml):
    rows = [(1e6 + n, 1e6 + n * 0.9 + n % 3, n % 4) for n in range(30)]
    frame = spark.createDataFrame(rows, "label double, prediction double, w int")
    missing = spark.createDataFrame([(1.0, math.nan), (2.0, 1.0)], "label double, prediction double")
    evaluators = ml.RegressionEvaluator(), ml.RegressionEvaluator(weightCol="w", throughOrigin=True)
    return [_all(each, frame, "rmse mse r2 mae") for each in evaluators], _all(evaluators[0], missing, "rmse")


def list_measures(spark, ml):
    draw = np.random.RandomState(0)
    rows = [[(draw.permutation(7)[: draw.randint(low, 6)] * 1.0).tolist() for low in (0, 1)] for _ in range(40)]
    frame = spark.createDataFrame([*rows, [[1.0], [1.0]]], "prediction array<double>, label array<double>")
    sets = """subsetAccuracy accuracy hammingLoss precision recall f1Measure precisionByLabel recallByLabel
        f1MeasureByLabel microPrecision microRecall microF1Measure"""
    ranks = "meanAveragePrecision meanAveragePrecisionAtK precisionAtK ndcgAtK recallAtK"
    return [
        _all(ml.MultilabelClassificationEvaluator(metricLabel=2), frame, sets),
        _all(ml.RankingEvaluator(k=3), frame, ranks),
        _all(ml.RankingEvaluator(k=3), frame.toDF("label", "prediction"), ranks),
    ]


@within(1e-5)
def validators(spark, ml):
    draw = np.random.RandomState(0)
    x = draw.randn(80, 6)
    frame = examples(spark, ml, x, label=x[:, 0] + draw.randn(80) * 2, fold=np.arange(80) % 3)
    learner, square = ml.LinearRegression(), ml.LinearRegression(predictionCol="first", labelCol="fold")
    grid = (
        ml.ParamGridBuilder().addGrid(learner.regParam, [0, 1, 30]).addGrid(square.fitIntercept, [True, False]).build()
    )
    common = {"estimator": ml.Pipeline(stages=[square, learner]), "estimatorParamMaps": grid, "seed": 3}
    common["evaluator"] = ml.RegressionEvaluator()
    folded = [ml.CrossValidator(**common, **each).fit(frame) for each in ({"parallelism": 2}, {"foldCol": "fold"})]
    split = ml.TrainValidationSplit(**common, collectSubModels=True).fit(frame)
    return [
        [(model.avgMetrics, model.stdMetrics, model.bestModel.stages[1].getRegParam()) for model in folded],
        (split.validationMetrics, [(each.stages[0].intercept, each.stages[1].intercept) for each in split.subModels]),
    ]

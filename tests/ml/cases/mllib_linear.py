import numpy as np
from ml_cases import within


def _points(spark, ml, classes=None):
    draw = np.random.RandomState(0)
    x = draw.randn(100, 3) * [1, 2, 0.5]
    scores = x @ draw.randn(3, classes or 1) + draw.randn(100, classes or 1) + 0.5
    labels = scores.argmax(axis=1) if classes else scores[:, 0]
    return spark.sparkContext.parallelize(list(map(ml.module("mllib.regression").LabeledPoint, labels, x)), 2)


def _described(model, points):
    return (
        model.weights,
        model.intercept,
        float(model.predict([1, 2, 3])),
        model.predict(points.map(lambda p: p.features)).take(3),
    )


def gradient_descent(spark, ml):
    regression, classification = ml.module("mllib.regression"), ml.module("mllib.classification")
    numbers, classes = _points(spark, ml), _points(spark, ml, 2)
    fits = [
        (regression.LinearRegressionWithSGD.train(numbers, 20, 0.2, intercept=True), numbers),
        (regression.LassoWithSGD.train(numbers, 20, 0.2, 0.3), numbers),
        (regression.RidgeRegressionWithSGD.train(numbers, 20, 0.2, 0.3, initialWeights=[1, 1, 1]), numbers),
        (classification.LogisticRegressionWithSGD.train(classes, 20, intercept=True), classes),
        (classification.SVMWithSGD.train(classes, 20, regType="l1"), classes),
    ]
    fits[-1][0].clearThreshold()
    return [_described(*each) for each in fits]


@within(1e-4)
def logistic_by_lbfgs(spark, ml):
    train = ml.module("mllib.classification").LogisticRegressionWithLBFGS.train
    settings = {}, {"intercept": True, "regParam": 0.1}
    pairs = [(_points(spark, ml, classes), classes) for classes in (2, 3)]
    return [
        _described(train(points, numClasses=k, tolerance=1e-9, **each), points)
        for points, k in pairs
        for each in settings
    ]


def bayes_and_isotonic(spark, ml):
    point = ml.module("mllib.regression").LabeledPoint
    points = spark.sparkContext.parallelize([point(-1, [1, 0]), point(2.5, [0, 3]), point(2.5, [1, 2])])
    bayes = ml.module("mllib.classification").NaiveBayes.train(points, 0.5)
    triples = spark.sparkContext.parallelize([(1, 0, 1), (3, 1, 2), (2, 2, 1), (7, 3, 1)])
    steps = ml.module("mllib.regression").IsotonicRegression.train(triples)
    return bayes.labels, bayes.pi, bayes.theta, bayes.predict([5, 0]), steps.boundaries, steps.predict(2.5)


def metrics(spark, ml):
    evaluation, sc = ml.module("mllib.evaluation"), spark.sparkContext
    rows = [(float(n % 3), float(n // 2 % 3), 1.0 + n % 2, [0.2, 0.3, 0.5]) for n in range(20)]
    classes = evaluation.MulticlassMetrics(sc.parallelize(rows))
    scores = evaluation.BinaryClassificationMetrics(sc.parallelize([(n / 7 % 1, float(n % 2)) for n in range(20)]))
    numbers = evaluation.RegressionMetrics(sc.parallelize([row[:2] for row in rows]))
    graded = evaluation.RankingMetrics(
        sc.parallelize([([1, 6, 2, 7], [1, 2, 3], [3.0, 2.0, 1.0]), ([4, 1], [1], [2.0])])
    )
    sets = evaluation.MultilabelMetrics(sc.parallelize([([0.0, 1.0], [0.0, 2.0]), ([2.0], [2.0]), ([], [1.0])]))
    return [
        (classes.confusionMatrix(), classes.fMeasure(1.0, 2.0), classes.weightedFMeasure(), classes.logLoss()),
        (scores.areaUnderROC, scores.areaUnderPR, numbers.r2, numbers.explainedVariance),
        (graded.ndcgAt(3), graded.meanAveragePrecision, graded.recallAt(2), sets.precision(), sets.recall(2.0)),
    ]


def texts_and_conversions(spark, ml):
    linalg, util = ml.module("mllib.linalg"), ml.module("mllib.util").MLUtils
    sparse, matrix = linalg.Vectors.parse(" (4, [0, 3],[1.5, 2])"), linalg.Matrices.dense(2, 9, np.arange(18) % 4 / 3)
    frame = spark.createDataFrame([(sparse, linalg.Matrices.dense(2, 2, [1, 20.5, 3, 4]))], ["v", "m"])
    converted = util.convertMatrixColumnsToML(util.convertVectorColumnsToML(frame))
    return [
        [text(each) for each in (sparse, matrix, matrix.toSparse(), util.appendBias(sparse)) for text in (str, repr)],
        (
            matrix.toSparse()[1, 3],
            matrix.toSparse().toDense() == matrix,
            sparse.asML() == ml.Vectors.dense(1.5, 0, 0, 2),
        ),
        [field.jsonValue() for field in (*frame.schema, *converted.schema)],
        converted.selectExpr("string(v)", "string(m)"),
    ]

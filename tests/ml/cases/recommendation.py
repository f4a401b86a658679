import numpy as np
from ml_cases import refused, within

_BLOCKS = {"numUserBlocks": 2, "numItemBlocks": 2}


def _ratings(spark, count, seed):
    tastes, draw = np.random.RandomState(0).rand(2, 100, 3) * 2, np.random.RandomState(seed)
    users, items = draw.randint(100, size=count), draw.randint(60, size=count)
    ratings = (tastes[0, users] * tastes[1, items]).sum(axis=1) + draw.randn(count) * 0.3
    rows = zip(users.tolist(), (items * 1000 - 5000).tolist(), ratings.tolist(), strict=True)
    return spark.createDataFrame(list(rows), "user int, item long, rating double")


@within(0.02)
def held_out_error(spark, ml):
    frame, held_out = _ratings(spark, 3000, 1), _ratings(spark, 2000, 2)
    settings = {}, {"nonnegative": True}, {"rank": 3, "regParam": 0.02}
    models = [ml.ALS(seed=1, **_BLOCKS, **each).fit(frame) for each in settings]
    return [ml.RegressionEvaluator(labelCol="rating").evaluate(model.transform(held_out)) for model in models]


def _small(spark):
    rows = [(0, 0, 4.0), (0, 1, 2.0), (1, 1, 3.0), (1, 2, 4.0), (2, 1, 1.0), (2, 2, 5.0), (2, 0, -1.0), (0, 0, 3.0)]
    return spark.createDataFrame(rows, "user int, item int, rating float")


@within(0.01)
def predictions_once_it_has_converged(spark, ml):
    frame, pairs = _small(spark), spark.range(12).selectExpr("int(id / 3) AS user", "id % 3 AS item")
    settings = {}, {"implicitPrefs": True, "alpha": 2.0}, {"nonnegative": True, "coldStartStrategy": "drop"}
    estimator = ml.ALS(rank=4, regParam=0.5, maxIter=12, seed=1, numUserBlocks=1, numItemBlocks=1)
    models = [estimator.copy().setParams(**each).fit(frame) for each in settings]
    return [
        [model.transform(pairs).orderBy("user", "item") for model in models],
        models[0].recommendForAllUsers(2).orderBy("user"),
        models[0].recommendForAllItems(5).orderBy("item"),
        models[0].recommendForUserSubset(pairs.where("user > 1"), 1),
        models[0].recommendForItemSubset(pairs.where("item = 1"), 1),
        (models[0].rank, models[0].userFactors.dtypes, models[0].itemFactors.count()),
    ]


def refusals(spark, ml):
    frame, estimator = _small(spark), ml.ALS(maxIter=1, **_BLOCKS)
    changes = ("user", "user + 0.5"), ("item", "item + 3000000000"), ("user", "int(null)"), ("rating", "double('nan')")
    frames = [frame.withColumn(name, ml.F.expr(value)) for name, value in changes] + [frame.limit(0)]
    return [refused(lambda each=each: estimator.fit(each).rank) for each in frames]


@within(5e-3)
def mllib(spark, ml):
    ratings = _small(spark).rdd.map(tuple)
    model = ml.module("mllib.recommendation").ALS.train(ratings, 4, iterations=20, lambda_=0.5, blocks=1, seed=1)
    return [
        (model.predict(0, 2), model.rank, refused(lambda: model.predict(7, 0))),
        sorted(model.predictAll(spark.sparkContext.parallelize([(0, 1), (2, 2), (9, 9)])).collect()),
        (model.recommendProducts(1, 2), model.recommendUsers(2, 9)),
        [sorted(each.collect()) for each in (model.recommendProductsForUsers(1), model.recommendUsersForProducts(1))],
        sorted((id, len(factors), factors.typecode) for id, factors in model.userFeatures().collect()),
    ]

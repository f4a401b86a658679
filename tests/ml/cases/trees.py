import re

import numpy as np
from ml_cases import examples, refused

_ARITIES = {3: 4, 4: 9}


def _arrays(classes):
    draw = np.random.RandomState(classes)
    numbers = [draw.randn(300), draw.poisson(3, 300) - 2, draw.rand(300) * (draw.rand(300) < 0.3)]
    x = np.column_stack([*numbers, draw.randint(4, size=300), draw.randint(9, size=300), np.ones(300)])
    y = x[:, 0] * x[:, 1] + 3 * x[:, 2] + 2 * np.sin(2 * x[:, 3]) + 2 * np.cos(2 * x[:, 4]) + draw.randn(300)
    return x, (y.argsort().argsort() * classes // 300 * 1.0 if classes else y), draw.rand(300) * 2


def _data(spark, ml, classes=0):
    """In one partition, since Spark's rounding, and so its choice between equal splits, depends on them."""
    x, y, w = _arrays(classes)
    frame = examples(spark, ml, x, label=y, w=w, held=np.arange(300) % 4 == 0).coalesce(1)
    nominal = [{"idx": position, "num_vals": arity} for position, arity in _ARITIES.items()]
    return frame.withMetadata("features", {"ml_attr": {"attrs": {"nominal": nominal}, "num_attrs": 6}})


def _short(text):
    """Without the id and what a line before has said, and with sets sorted and numbers rounded."""
    lines = [line.strip() for line in re.sub(r"_[0-9a-f]{12}", "", text).splitlines() if "Else" not in line]
    text = ";".join(lines).replace("If (feature ", "(").replace("Predict: ", "")
    text = re.sub(r"(?<={)[^}]*", lambda found: ",".join(sorted(found[0].split(","))), text)
    return re.sub(r"\d+\.\d{6,}", lambda number: f"{float(number[0]):.5f}", text)


def _fits(learner, frame, *settings):
    models = [learner(**each).fit(frame) for each in settings]
    return [(_short(model.toDebugString), model.featureImportances) for model in models]


def classification_trees(spark, ml):
    settings = (
        {"maxDepth": 7},
        {"impurity": "entropy", "maxBins": 10, "pruneTree": False, "maxDepth": 4},
        {"weightCol": "w", "minWeightFractionPerNode": 0.05},
        {"minInstancesPerNode": 12, "minInfoGain": 0.03, "maxBins": 400},
        {"maxDepth": 0},
    )
    return [_fits(ml.DecisionTreeClassifier, _data(spark, ml, classes), *settings) for classes in (2, 4)]


def regression_trees(spark, ml):
    return _fits(ml.DecisionTreeRegressor, _data(spark, ml), {"maxDepth": 6}, {"weightCol": "w", "maxBins": 12})


def forests_that_draw_nothing(spark, ml):
    plain = {"numTrees": 2, "bootstrap": False, "featureSubsetStrategy": "all", "maxDepth": 3}
    return _fits(ml.RandomForestClassifier, _data(spark, ml, 3), plain), _fits(
        ml.RandomForestRegressor, _data(spark, ml), plain
    )


def boosting(spark, ml):
    numbers, classes, small = _data(spark, ml), _data(spark, ml, 2), {"maxIter": 3, "maxDepth": 3}
    return [
        _fits(ml.GBTRegressor, numbers, small, small | {"lossType": "absolute", "weightCol": "w", "stepSize": 0.5}),
        _fits(ml.GBTClassifier, classes, small | {"weightCol": "w"}),
        ml.GBTRegressor(weightCol="w", **small).fit(numbers).evaluateEachIteration(numbers, "absolute"),
        ml.GBTClassifier(**small).fit(classes).evaluateEachIteration(classes),
    ]


def boosting_stops_by_the_rows_held_out(spark, ml):
    settings = {"validationIndicatorCol": "held", "maxDepth": 2, "stepSize": 0.3, "maxIter": 12, "weightCol": "w"}
    return [
        ml.GBTRegressor(**settings).fit(_data(spark, ml)).treeWeights,
        ml.GBTClassifier(validationTol=0.03, **settings).fit(_data(spark, ml, 2)).treeWeights,
    ]


def predictions(spark, ml):
    plain = {"numTrees": 2, "bootstrap": False, "featureSubsetStrategy": "all"}
    learners = [
        (ml.DecisionTreeClassifier().setThresholds([0.2, 0.7, 0.1]), 3),
        (ml.DecisionTreeRegressor(varianceCol="variance"), 0),
        (ml.RandomForestClassifier(**plain), 3),
        (ml.RandomForestRegressor(**plain), 0),
        (ml.GBTClassifier(maxIter=2), 2),
        (ml.GBTRegressor(maxIter=2), 0),
    ]
    unseen = [[1, 1, 0, 7, 11, 1], [np.inf, -1, 0.5, 0.5, -1, 0]]
    rows, results = examples(spark, ml, [*_arrays(5)[0][:3], *unseen]), []
    for learner, classes in learners:
        model = learner.setLeafCol("leaf").setMaxDepth(3).fit(_data(spark, ml, classes))
        found, vector = model.transform(rows).drop("features"), ml.Vectors.dense(unseen[0])
        results.append([found, found.schema["leaf"].metadata, model.predict(vector), model.predictLeaf(vector)])
    return results, [tree.numNodes for tree in model.trees], model.totalNumNodes, model.trees[1].predict(vector)


def the_summary_of_a_forest(spark, ml):
    learner = ml.RandomForestClassifier(numTrees=1, bootstrap=False, weightCol="w", maxDepth=3)
    summary = learner.fit(_data(spark, ml, 2)).summary
    other = learner.fit(_data(spark, ml, 3)).evaluate(_data(spark, ml, 3))
    return summary.areaUnderROC, summary.accuracy, summary.objectiveHistory, type(other).__name__, other.recallByLabel


def refusals(spark, ml):
    frame = _data(spark, ml, 3)
    learners = [
        ml.DecisionTreeClassifier(maxBins=8),
        ml.GBTClassifier(),
        ml.RandomForestRegressor(featureSubsetStrategy="1.5"),
        ml.RandomForestRegressor(featureSubsetStrategy="0"),
        ml.RandomForestRegressor(featureSubsetStrategy="17", numTrees=1, maxDepth=1),
        ml.DecisionTreeRegressor(maxDepth=31),
    ]
    return [refused(lambda each=each: each.fit(frame).numFeatures) for each in learners]


def on_rdds(spark, ml):
    tree, point = ml.module("mllib.tree"), ml.module("mllib.regression").LabeledPoint
    points = {n: spark.sparkContext.parallelize(map(point, _arrays(n)[1], _arrays(n)[0]), 1) for n in (0, 2, 3)}
    models = [
        tree.DecisionTree.trainClassifier(points[3], 3, _ARITIES, maxDepth=3),
        tree.DecisionTree.trainRegressor(points[0], {3: 4}, minInstancesPerNode=40),
        tree.RandomForest.trainClassifier(points[2], 2, {}, 1, maxDepth=3),
        tree.RandomForest.trainRegressor(points[0], {}, 1, maxDepth=2),
        tree.GradientBoostedTrees.trainClassifier(points[2], _ARITIES, "leastSquaresError", 2, maxDepth=2),
        tree.GradientBoostedTrees.trainRegressor(points[0], {}, "leastAbsoluteError", 2, maxDepth=2),
    ]
    rows = spark.sparkContext.parallelize(_arrays(5)[0][:4].tolist(), 1)
    return [(_short(model.toDebugString()), model.predict(rows), model.predict([1.0] * 6)) for model in models]

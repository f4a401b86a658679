import numpy as np
from ml_cases import examples, refused, within


def _data(spark, ml, classes=3, sparse=False):
    draw = np.random.RandomState(classes)
    label = draw.randint(classes, size=128)
    x = draw.poisson(draw.rand(classes, 4)[label] * 3)
    return examples(spark, ml, x, sparse=sparse, label=label * 1.0, w=draw.rand(128))


def _outputs(model, frame):
    return model.transform(frame).drop("features", "label", "w").limit(3)


@within(1e-4)
def support_vectors(spark, ml):
    frame = _data(spark, ml, 2)
    settings = (
        {"regParam": 0.1, "maxIter": 15},
        {"regParam": 1.0, "weightCol": "w", "standardization": False, "maxIter": 5},
    )
    models = [ml.LinearSVC(threshold=0.2, **each).fit(frame) for each in settings]
    return [(m.coefficients, m.intercept, _outputs(m, frame), m.summary().areaUnderROC) for m in models]


def naive_bayes(spark, ml):
    results = []
    for kind in ("multinomial", "complement", "gaussian"):
        frame = _data(spark, ml, sparse=kind == "complement")
        model = ml.NaiveBayes(modelType=kind, smoothing=0.5, weightCol="w").fit(frame)
        results.append((model.pi, model.theta, model.sigma, _outputs(model, frame)))
    return results


def bernoulli_naive_bayes_numbers_the_labels_that_occur(spark, ml):
    frame = examples(spark, ml, [[1, 0], [1, 1], [0, 1], [0, 0]], label=[1.0, 1, 4, 4])
    learner = ml.NaiveBayes(modelType="bernoulli")
    return learner.fit(frame).theta, _outputs(learner.fit(frame), frame), refused(lambda: learner.fit(_data(spark, ml)))


@within(1e-6)
def perceptron(spark, ml):
    frame = _data(spark, ml).coalesce(1)
    settings = {"maxIter": 8}, {"maxIter": 5, "solver": "gd", "stepSize": 0.5}
    models = [ml.MultilayerPerceptronClassifier(layers=[4, 3, 2, 3], seed=7, **each).fit(frame) for each in settings]
    return [(model.weights, _outputs(model, frame), model.summary().objectiveHistory) for model in models]


@within(1e-5)
def one_vs_rest(spark, ml):
    frame = _data(spark, ml)
    model = ml.OneVsRest(classifier=ml.LogisticRegression(regParam=0.1), weightCol="w", parallelism=2).fit(frame)
    return [each.coefficients for each in model.models], _outputs(model, frame)

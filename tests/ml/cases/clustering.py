"""Spark numbers clusters by its random numbers, so they are compared in the order of their centres."""

import numpy as np
from ml_cases import examples, refused, within


def _blobs(count, seed, spread=6.0, clusters=3, size=4):
    centers, draw = np.random.RandomState(0).randn(clusters, size) * spread, np.random.RandomState(seed)
    return centers[draw.randint(clusters, size=count)] + draw.randn(count, size)


def _frame(spark, ml, count=120, seed=1, **shape):
    return examples(spark, ml, _blobs(count, seed, **shape), w=np.random.RandomState(seed).rand(count) + 0.5)


def _described(model):
    centers, summary = np.array(model.clusterCenters()), model.summary
    order = np.lexsort(centers.T[::-1])
    return centers[order], np.array(summary.clusterSizes)[order], summary.trainingCost, summary.k, model.numFeatures


def k_means_finds_clear_clusters(spark, ml):
    settings = {}, {"weightCol": "w"}, {"distanceMeasure": "cosine", "weightCol": "w"}
    return [_described(ml.KMeans(k=3, seed=1, tol=0, **each).fit(_frame(spark, ml))) for each in settings]


def k_means_with_few_distinct_rows(spark, ml):
    frame = spark.range(7).selectExpr("array(float(id < 5), 2f) AS features")
    model = ml.KMeans(k=4, seed=1, solver="row").fit(frame)
    return _described(model), model.summary.clusterSizes[2:], model.summary.numIter, model.transform(frame).dtypes


def k_means_far_from_the_origin(spark, ml):
    x = [[1e10 + n] for n in (0, 0.5, 40, 40.5)] + [[0.0], [0.5]]
    model = ml.KMeans(k=3, seed=1, initSteps=5).fit(examples(spark, ml, x))
    return [center[0] % 1e10 for center in _described(model)[0]], model.summary.trainingCost


@within(0.03)
def k_means_held_out_cost(spark, ml):
    shape = {"spread": 1.0, "clusters": 8, "size": 6}
    frame, held_out = _frame(spark, ml, 2000, **shape), _blobs(2000, 2, **shape)
    models = [ml.KMeans(k=8, seed=5, initMode=mode).fit(frame) for mode in ("k-means||", "random")]
    return [((held_out[:, None] - model.clusterCenters()) ** 2).sum(axis=2).min(axis=1).mean() for model in models]


def k_means_refusals(spark, ml):
    frame = examples(spark, ml, [[0, 0], [1, 2], [3, 1]])
    settings = {"k": 1}, {"distanceMeasure": "cosine"}, {"initMode": "other"}, {"initSteps": 0}
    return [refused(lambda each=each: ml.KMeans(**each).fit(frame).numFeatures) for each in settings]


def bisecting_k_means_grows_the_same_tree(spark, ml):
    frame = _frame(spark, ml, spread=2.0)
    settings = (
        {"k": 4},
        {"k": 3, "weightCol": "w", "maxIter": 2},
        {"k": 4, "distanceMeasure": "cosine"},
        {"k": 9, "minDivisibleClusterSize": 0.4},
    )
    models = [ml.BisectingKMeans(seed=3, **each).fit(frame) for each in settings]
    return [
        (
            model.clusterCenters(),
            (model.summary.clusterSizes, model.summary.trainingCost, model.summary.numIter, model.computeCost(frame)),
            [row.prediction for row in model.transform(frame.limit(10)).collect()],
        )
        for model in models
    ]


@within(0.03)
def bisecting_k_means_held_out_cost(spark, ml):
    shape = {"spread": 1.0, "clusters": 8, "size": 6}
    model = ml.BisectingKMeans(k=12, seed=5).fit(_frame(spark, ml, 2000, **shape))
    return model.computeCost(_frame(spark, ml, 2000, 2, **shape))


def _mixture(model):
    order = np.argsort([each.mean[0] for each in model.gaussians])
    return [(model.weights[n], model.gaussians[n].mean, model.gaussians[n].cov) for n in order]


@within(1e-4)
def a_mixture_of_clear_gaussians(spark, ml):
    x = _blobs(200, 1, spread=2.0, clusters=2, size=2) @ [[1, 0.5], [0, 1]]
    frame = examples(spark, ml, x, w=np.arange(200) % 3 + 1.0)
    models = [
        ml.GaussianMixture(seed=1, tol=1e-10, maxIter=300, **each).fit(frame) for each in ({}, {"weightCol": "w"})
    ]
    between = ml.Vectors.dense(x.mean(axis=0))
    return [
        [(_mixture(model), model.summary.logLikelihood, sorted(model.summary.clusterSizes)) for model in models],
        sorted(models[0].predictProbability(between).toArray()),
        [(field.name, field.metadata) for field in models[0].transform(frame).schema],
        (models[0].gaussiansDF.dtypes, models[0].summary.probability.dtypes),
    ]


@within(0.02)
def mixture_held_out_likelihood(spark, ml):
    shape = {"spread": 1.5, "clusters": 4, "size": 3}
    model, held_out = ml.GaussianMixture(k=4, seed=2).fit(_frame(spark, ml, 1000, **shape)), _blobs(2000, 2, **shape)
    density = 0
    for weight, mean, covariance in _mixture(model):
        gaps, matrix = held_out - mean.toArray(), covariance.toArray()
        exponents = (gaps @ np.linalg.inv(matrix) * gaps).sum(axis=1) / 2
        density += weight * np.exp(-exponents) / np.sqrt(np.linalg.det(2 * np.pi * matrix))
    return np.log(density).mean()


def _documents(spark, ml, count, seed):
    topics, draw = np.random.RandomState(0).dirichlet([0.1] * 60, 4), np.random.RandomState(seed)
    counts = [draw.multinomial(60, mix @ topics) for mix in draw.dirichlet([0.3] * 4, count)]
    return examples(spark, ml, counts, sparse=True)


@within(0.04)
def lda_held_out_perplexity(spark, ml):
    frame, held_out = _documents(spark, ml, 400, 1), _documents(spark, ml, 400, 2)
    settings = {}, {"subsamplingRate": 0.5, "learningOffset": 2.0, "maxIter": 30}
    models = [ml.LDA(k=4, seed=1, **each).fit(frame) for each in settings]
    return [(model.logPerplexity(held_out), model.estimatedDocConcentration().toArray().mean()) for model in models]


@within(2e-3)
def lda_by_em_on_two_clear_topics(spark, ml):
    frame = examples(spark, ml, [[9, 3, 0, 0], [7, 5, 0, 1], [0, 0, 4, 8], [0, 1, 2, 9], [0, 0, 0, 0], [4, 2, 2, 4]])
    model = ml.LDA(k=2, seed=1, optimizer="em", docConcentration=[1.5], topicConcentration=1.2, maxIter=40).fit(frame)
    order = np.argsort(model.topicsMatrix().toArray()[0])
    return [
        (model.topicsMatrix().toArray()[:, order], model.estimatedDocConcentration(), model.vocabSize()),
        [row.topicDistribution.toArray()[order] for row in model.transform(frame).collect()],
        sorted(row[1:] for row in model.describeTopics(2).collect()),
        (model.logLikelihood(frame), model.trainingLogLikelihood(), model.logPrior(), model.isDistributed()),
        (model.toLocal().logPerplexity(frame), model.toLocal().isDistributed()),
    ]


def power_iteration_finds_communities(spark, ml):
    draw = np.random.RandomState(0)
    pairs = [(a, b) for a in range(30) for b in range(a + 1) if (a < 12) == (b < 12) or draw.rand() < 0.02]
    frame = spark.createDataFrame([(a * 10**10, b * 10**10, 0.5 + draw.rand()) for a, b in pairs], ["src", "dst", "w"])
    answers = []
    for values in {"initMode": "degree"}, {"weightCol": "w", "maxIter": 8}:
        found = ml.PowerIterationClustering(**values).assignClusters(frame)
        clusters = dict(found.collect())
        answers += [found.dtypes, sorted(id for id in clusters if clusters[id] == clusters[0])]
    return answers


def silhouettes(spark, ml):
    x, labels = _blobs(60, 1, spread=1.0) + 1, np.append(np.arange(59) % 3 * 2.5, -1)
    x[:, 0] += labels
    frames = [examples(spark, ml, x, sparse=sparse, prediction=labels, w=np.arange(60) % 4 + 0.5) for sparse in (0, 1)]
    settings = {}, {"weightCol": "w"}, {"distanceMeasure": "cosine"}, {"distanceMeasure": "cosine", "weightCol": "w"}
    scores = [ml.ClusteringEvaluator(**each).evaluate(frames[n % 2]) for n, each in enumerate(settings)]
    return scores, refused(lambda: ml.ClusteringEvaluator().evaluate(frames[0].where("prediction = 0")))


def mllib_k_means_from_given_centers(spark, ml):
    mllib, points = ml.module("mllib.clustering"), spark.sparkContext.parallelize(_blobs(60, 1, 1.0), 2)
    model = mllib.KMeans.train(points, 3, maxIterations=3, initialModel=mllib.KMeansModel(list(_blobs(3, 5, 1.0))))
    tree = mllib.BisectingKMeans.train(points, 3)
    return [
        (
            each.clusterCenters,
            each.k,
            each.computeCost(points),
            each.predict([1, 2, 3, 4]),
            each.predict(points).take(9),
        )
        for each in (model, tree)
    ]


def mllib_streaming_k_means(spark, ml):
    model = ml.module("mllib.clustering").StreamingKMeansModel([[0.0] * 4, [1.0] * 4, [99.0] * 4], [1.0, 2.0, 1.0])
    answers = []
    for seed, (decay, unit) in enumerate([(1.0, "batches"), (0.9, "points"), (0.0, "batches"), (0.5, "batches")]):
        model.update(spark.sparkContext.parallelize(_blobs(20, seed, 1.0) + 0.5, 2), decay, unit)
        answers.append((np.array(model.centers), list(model.clusterWeights)))
    return answers

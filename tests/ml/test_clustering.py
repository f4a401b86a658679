"""Clustering, against plain NumPy, wherever the blocks are."""

from queue import Queue

import numpy as np
import pytest
from ml_cases import examples

from pyrite.errors import IllegalArgumentException
from pyrite.mllib import clustering as mllib
from pyrite.streaming import StreamingContext


def blobs(count, size=3, spread=3.0, seed=0):
    draw = np.random.default_rng(seed)
    return draw.normal(size=(5, size))[draw.integers(5, size=count)] * spread + draw.normal(size=(count, size))


def widened(x):
    wide = np.zeros((len(x), 100 * x.shape[1]))
    wide[:, ::100] = x
    return wide


def nearest(x, centers):
    return ((x[:, None] - centers) ** 2).sum(axis=2).argmin(axis=1)


@pytest.mark.parametrize(("k", "sparse"), [(7, False), (60, False), (7, True)])
def test_k_means_takes_the_steps_of_plain_lloyd(anywhere, ml, k, sparse):
    x, w = blobs(600), np.random.default_rng(1).random(600)
    x = widened(x) if sparse else x
    frame = examples(anywhere, ml, x, sparse=sparse, w=w)
    centers = np.array(ml.KMeans(k=k, weightCol="w", maxIter=0).fit(frame).clusterCenters())
    model = ml.KMeans(k=k, weightCol="w", maxIter=8, tol=0).fit(frame)
    for _ in range(8):
        members = np.eye(k)[nearest(x, centers)].T * w
        centers = members @ x / members.sum(axis=1, keepdims=True)
    assert np.array(model.clusterCenters()) == pytest.approx(centers)
    assert [row.prediction for row in model.transform(frame).collect()] == nearest(x, centers).tolist()


def test_a_large_input_gives_the_same_centers_however_it_is_divided(anywhere, ml):
    features = ml.array_to_vector(ml.F.expr("transform(sequence(1, 30), n -> sin(id * n) + cos(id % 3 * n))"))
    frames = [anywhere.range(40_000, numPartitions=count).select(features.alias("features")) for count in (1, 3)]
    first, second = (ml.KMeans(k=3, maxIter=4).fit(frame) for frame in frames)
    assert np.array(first.clusterCenters()) == pytest.approx(np.array(second.clusterCenters()))
    assert max(first.clusterCenters(), key=sum) == pytest.approx(np.ones(30), abs=0.05)


@pytest.mark.parametrize("name", ["KMeans", "BisectingKMeans"])
@pytest.mark.parametrize("measure", ["euclidean", "cosine"])
def test_wide_sparse_vectors_give_the_clusters_of_their_used_columns(anywhere, ml, name, measure):
    x = np.repeat([[9.0, 0, 1], [0, 9, 1]], 40, axis=0) + blobs(80, spread=0).round()
    frames = examples(anywhere, ml, x), examples(anywhere, ml, widened(x), sparse=True)
    models = [getattr(ml, name)(k=2, distanceMeasure=measure).fit(frame) for frame in frames]
    narrow, wide = (np.array(sorted(map(list, model.clusterCenters()))) for model in models)
    assert wide[:, ::100] == pytest.approx(narrow)
    assert models[1].summary.trainingCost == pytest.approx(models[0].summary.trainingCost)
    scores = [ml.ClusteringEvaluator().evaluate(model.summary.predictions) for model in models]
    assert scores[0] == pytest.approx(scores[1])


@pytest.mark.parametrize("sparse", [False, True])
def test_bisecting_where_a_block_lacks_some_clusters(anywhere, ml, sparse):
    x = np.repeat([[0.0], [20], [200], [220]], 50, axis=0) + blobs(200, 3, spread=0)
    frame = examples(anywhere, ml, widened(x) if sparse else x, sparse=sparse)
    centers = np.array(ml.BisectingKMeans(maxIter=3).fit(frame).clusterCenters())
    assert centers[:, :: 100 if sparse else 1] == pytest.approx(x.reshape(4, 50, 3).mean(axis=1))


def test_a_mixture_is_not_confused_by_large_constant_or_repeated_features(anywhere, ml):
    x = np.repeat([[0.0] * 6, [5.0] * 6], 100, axis=0) + blobs(200, 6, spread=0)
    frames = [examples(anywhere, ml, each) for each in (x, np.c_[x * 1000, np.full(200, 0.1), x[:, 0]])]
    plain, awkward = (ml.GaussianMixture().fit(frame).summary for frame in frames)
    assert [row.prediction for row in awkward.cluster.collect()] == [0] * 100 + [1] * 100
    assert awkward.logLikelihood == pytest.approx(
        plain.logLikelihood - 200 * np.log(1e18 * np.sqrt(1 + 1e-6) * 2 * np.pi)
    )


@pytest.mark.parametrize("name", ["KMeans", "BisectingKMeans", "GaussianMixture"])
@pytest.mark.parametrize("rows", [[[1, 2]], [[0.1, 0.2]] * 7, [[0, 0], [0, 0], [1, 1]]])
def test_fewer_distinct_rows_than_clusters(spark, ml, name, rows):
    model = getattr(ml, name)(k=3).fit(examples(spark, ml, rows))
    assert np.count_nonzero(model.summary.clusterSizes) == len(np.unique(rows, axis=0))


@pytest.mark.parametrize("optimizer", ["online", "em"])
def test_topics_do_not_depend_on_the_partitions_and_unseen_terms_do_no_harm(anywhere, ml, optimizer):
    counts = ml.F.expr("transform(sequence(0, 6), n -> if(n < 6 AND n % 2 = id % 2, 3 + id % 5, 0))")
    frames = [anywhere.range(50, numPartitions=n).select(ml.array_to_vector(counts).alias("features")) for n in (1, 3)]
    estimator = ml.LDA(k=2, optimizer=optimizer, maxIter=5, subsamplingRate=0.5, learningOffset=1)
    first, second = map(estimator.fit, frames)
    assert first.topicsMatrix().toArray() == pytest.approx(second.topicsMatrix().toArray())
    unseen = examples(anywhere, ml, [[0, 0, 0, 0, 0, 0, 2]])
    assert first.transform(unseen).first().topicDistribution.toArray().sum() == pytest.approx(1)
    assert np.isfinite(first.logLikelihood(unseen))


def test_a_short_document_tells_very_many_topics_apart(spark, ml):
    frame = examples(spark, ml, [[1, 0, 0], [0, 1, 0]])
    assert max(ml.LDA(k=2000, maxIter=0).fit(frame).transform(frame).first().topicDistribution.toArray()) > 5.5e-4


def test_power_iteration_separates_two_cliques(anywhere, ml):
    edges = anywhere.range(400).selectExpr("id div 20 AS src", "id % 20 AS dst").where("src < 8 = (dst < 8) OR src = 0")
    clusters = dict(ml.PowerIterationClustering(maxIter=6).assignClusters(edges.where("src < dst")).collect())
    assert {id for id in range(1, 20) if clusters[id] == clusters[1]} == set(range(1, 8))


def _assigned(ml, frame, row):
    return ml.KMeans().fit(frame).transform(examples(frame.sparkSession, ml, [row])).collect()


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda ml, frame: ml.LDA().fit(frame), "`features` has a negative count"),
        (lambda ml, frame: ml.LDA(k=3, docConcentration=[1, 2]).fit(frame), "needs 1 value or 3"),
        (lambda ml, frame: ml.LDA(optimizer="em", topicConcentration=0.5).fit(frame), "above 1"),
        (lambda ml, frame: ml.BisectingKMeans(distanceMeasure="cosine").fit(frame), "`features` has a vector of zeros"),
        (lambda ml, frame: _assigned(ml, frame, [np.nan, 1]), "`features` has a vector with NaN"),
        (lambda ml, frame: _assigned(ml, frame, [1, 2, 3]), "`features` has a vector of size 3"),
        (lambda ml, frame: ml.KMeans().fit(frame).predict([1.0]), "the size must be 2"),
        (lambda ml, frame: ml.KMeans().fit(frame).predict([1.0, np.nan]), "NaN"),
        (lambda ml, frame: ml.PowerIterationClustering(weightCol="w").assignClusters(frame), "`w` has a negative"),
        (lambda ml, frame: ml.PowerIterationClustering(dstCol="src").assignClusters(frame), "`src` has no edge"),
    ],
)
def test_bad_input(spark, ml, action, message):
    with pytest.raises(IllegalArgumentException, match=message):
        action(ml, examples(spark, ml, [[0, 0], [1, -1]], src=[0, 1], dst=[1, 2], w=[1, -1]))


@pytest.mark.parametrize(
    ("name", "values"),
    [("KMeans", {}), ("BisectingKMeans", {}), ("GaussianMixture", {}), ("LDA", {}), ("LDA", {"optimizer": "em"})],
)
def test_a_saved_model_predicts_the_same(spark, ml, tmp_path, name, values):
    frame = examples(spark, ml, np.abs(blobs(40)))
    model = getattr(ml, name)(k=3, **values).fit(frame)
    model.save(path := str(tmp_path / "model"))
    assert type(model).load(path).transform(frame).collect() == model.transform(frame).collect()


def test_the_models_of_mllib_are_saved(spark, tmp_path):
    sc, x = spark.sparkContext, np.abs(blobs(30))
    points, edges = sc.parallelize(x, 2), sc.parallelize([(0, 1, 1), (1, 2, 0.1), (2, 3, 1)])
    mixture = mllib.GaussianMixture.train(points, 2, initialModel=mllib.GaussianMixture.train(points, 2))
    views = [
        (mllib.KMeans.train(points, 2), lambda model: model.predict(points).collect()),
        (mixture, lambda model: (model.predictSoft(points).collect(), model.gaussians, list(model.weights))),
        (mllib.LDA.train(points.zipWithIndex().map(lambda pair: pair[::-1]), 2), lambda model: model.describeTopics()),
        (mllib.PowerIterationClustering.train(edges, 2), lambda model: (model.k, model.assignments().collect())),
    ]
    for number, (model, view) in enumerate(views):
        model.save(sc, path := str(tmp_path / str(number)))
        assert view(type(model).load(sc, path)) == view(model)


def test_streaming_k_means_learns_from_a_dstream_and_from_dataframes(spark, ml):
    learner = mllib.StreamingKMeans(decayFactor=0.5).setInitialCenters([[0.0], [10.0]], [2.0, 2.0])
    learner.update(examples(spark, ml, [[2], [9], [12]])).update(examples(spark, ml, [[1]]).limit(0))
    assert (learner.latestModel().centers.tolist(), learner.latestModel().clusterWeights) == ([[1], [31 / 3]], [1, 1.5])
    context, predictions = StreamingContext(spark.sparkContext, 0.05), Queue()
    stream = context.queueStream([[[4.0]]])
    learner.trainOn(stream)
    learner.predictOn(stream).foreachRDD(lambda batch: predictions.put(batch.collect()))
    context.start()
    try:
        assert predictions.get(timeout=60) == [0]
    finally:
        context.stop(stopSparkContext=False)
    assert learner.latestModel().centers[0] == pytest.approx([3])

from queue import Queue

import numpy as np
import pytest
from ml_cases import examples

from pyrite.errors import IllegalArgumentException
from pyrite.ml.linalg import Vectors
from pyrite.ml.online import HoeffdingTreeClassifier, HoeffdingTreeModel
from pyrite.mllib.online import StreamingHoeffdingTree
from pyrite.mllib.regression import LabeledPoint
from pyrite.streaming import StreamingContext


def labelled(ml, ids):
    """Three classes, by a category and two numbers. One of those is far from 0, and the last feature is constant."""
    x = "array(pmod(hash(id), 12), 1e9 + hash(id, 1) / 2e9, hash(id, 2) / 2e9, hash(id, 3) / 2e9, 0.1) x"
    described = {"ml_attr": {"attrs": {"nominal": [{"idx": 0, "num_vals": 12}]}, "num_attrs": 5}}
    label = ml.F.expr("double(if(x[0] = 9, 2, int(x[1] > 1e9 + 0.2 and x[2] < 0.5))) label")
    return ids.selectExpr(x).select(ml.array_to_vector("x").alias("features", metadata=described), label)


def accuracy(model, frame):
    return model.transform(frame).selectExpr("avg(double(prediction = label))").first()[0]


def test_a_tree_grows_with_its_batches_and_goes_on_after_it_is_saved(spark, ml, tmp_path):
    batches = [labelled(ml, spark.range(start, start + 10_000)) for start in (0, 10_000, 20_000)]
    first = HoeffdingTreeClassifier().fit(batches[0])
    first.save(str(tmp_path / "tree"))
    text, second = first.toDebugString, first.update(batches[1])
    assert HoeffdingTreeModel.load(str(tmp_path / "tree")).update(batches[1]).toDebugString == second.toDebugString
    assert (first.toDebugString, first.numRows, second.numRows) == (text, 10_000, 20_000)
    assert "feature 0 in {9.0}" in second.toDebugString
    assert second.featureImportances.indices.tolist() == [0, 1, 2]
    assert second.numNodes > first.numNodes
    assert accuracy(second, batches[2]) > 0.95
    assert second.update(batches[2].limit(0)) is second
    assert HoeffdingTreeClassifier(maxDepth=1).fit(batches[0]).depth == 1


def test_partitions_and_places_do_not_matter(anywhere, ml):
    learner = HoeffdingTreeClassifier(gracePeriod=1000, impurity="gini", tieThreshold=0.1)
    model = learner.fit(labelled(ml, anywhere.range(4000, numPartitions=3)))
    anywhere.conf.set("spark.pyrite.sql.staged", "false")
    expected = learner.fit(labelled(ml, anywhere.range(4000, numPartitions=1)))
    assert model.depth > 1
    assert model.featureImportances.toArray() == pytest.approx(expected.featureImportances.toArray(), abs=1e-5)


def test_a_split_waits_for_the_bound(spark, ml):
    """Two equal features gain 1 bit each. They tie once ln(1e7) / 2n is below 0.1 squared, at 806 rows."""
    learner = HoeffdingTreeClassifier(gracePeriod=1000, tieThreshold=0.1)
    frames = [examples(spark, ml, [[n % 2] * 2 for n in range(rows)], label=np.arange(rows) % 2) for rows in (800, 810)]
    assert [learner.setGracePeriod(frame.count()).fit(frame).depth for frame in frames] == [0, 1]


def test_wide_sparse_rows_and_weights(spark, ml):
    rows = [(Vectors.sparse(5000, {n % 2 * 7: 1.0, 100 + n: 1.0}), n % 2, 1.0 + n % 2) for n in range(600)]
    frame = spark.createDataFrame(rows, ["features", "label", "w"])
    model = HoeffdingTreeClassifier(weightCol="w", tieThreshold=0.2).fit(frame)
    assert (model.numNodes, accuracy(model, frame)) == (3, 1.0)
    assert model.predictRaw(rows[1][0]).toArray() == pytest.approx([0, 600])


def test_it_learns_from_a_structured_stream(spark, ml, tmp_path):
    spark.range(9000, numPartitions=3).write.parquet(str(tmp_path / "ids"))
    stream = spark.readStream.schema("id long").option("maxFilesPerTrigger", 1).parquet(str(tmp_path / "ids"))
    learner = StreamingHoeffdingTree(HoeffdingTreeClassifier(classes=3))
    writer = labelled(ml, stream).writeStream.foreachBatch(lambda batch, _: learner.update(batch))
    writer.trigger(availableNow=True).start().awaitTermination()
    assert learner.latestModel().numRows == 9000
    assert accuracy(learner.latestModel(), labelled(ml, spark.range(9000, 10_000))) > 0.85


def test_it_learns_from_a_dstream(spark):
    context, predictions = StreamingContext(spark.sparkContext, 0.05), Queue()
    points = [LabeledPoint(n % 2, [n % 2, n % 7]) for n in range(400)]
    stream, learner = context.queueStream([[], points, points]), StreamingHoeffdingTree()
    pairs = stream.map(lambda point: (point.label, point.features))
    learner.predictOnValues(pairs).foreachRDD(lambda batch: predictions.put(set(batch.collect())))
    learner.trainOn(stream)
    context.start()
    try:
        assert [predictions.get(timeout=60) for _ in range(3)] == [set(), {(0, 0), (1, 0)}, {(0, 0), (1, 1)}]
    finally:
        context.stop(stopSparkContext=False)


def test_a_batch_that_does_not_fit_is_refused(spark, ml):
    model = HoeffdingTreeClassifier().fit(labelled(ml, spark.range(100)))
    faults = {"`label` has more than": ([0] * 5, 3), "size 2": ([0, 0], 1), "0 to 11": ([12, 0, 0, 0, 0], 1)}
    for fault, (row, label) in faults.items():
        with pytest.raises(IllegalArgumentException, match=fault):
            model.update(examples(spark, ml, [row], label=[label]))

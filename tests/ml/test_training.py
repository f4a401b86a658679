"""What holds for training and predicting wherever the blocks are, shown on logistic regression."""

import gc
import os
import subprocess
import sys

import numpy as np
import pytest
from ml_cases import examples

from pyrite.errors import IllegalArgumentException
from pyrite.ml.classification import LogisticRegression, LogisticRegressionModel
from pyrite.ml.linalg import Vectors, VectorUDT
from pyrite.sql.types import DoubleType, StructField, StructType

SCHEMA = StructType([StructField("x", VectorUDT()), StructField("y", DoubleType()), StructField("w", DoubleType())])
GOOD = [(Vectors.dense(0, 1), 0.0, 1.0), (Vectors.dense(1, 0), 1.0, 1.0)]


def generated(spark, ml, rows, partitions=2):
    features = ml.F.expr("transform(sequence(1, 30), n -> sin(id * n))")
    frame = spark.range(rows, numPartitions=partitions)
    return frame.select(
        ml.array_to_vector(features).alias("features"), ml.F.expr("double(sin(id) > cos(id * id)) label")
    )


def test_partitions_and_places_do_not_matter(anywhere, ml):
    fits = [LogisticRegression().fit(generated(anywhere, ml, 40_000, count)).coefficients for count in (1, 5)]
    anywhere.conf.set("spark.pyrite.sql.staged", "false")
    expected = LogisticRegression().fit(generated(anywhere, ml, 40_000)).coefficients.toArray()
    assert np.array([fit.toArray() for fit in fits]) == pytest.approx(np.array([expected] * 2), abs=1e-9)
    assert expected[0] > 1


def test_wide_sparse_vectors_give_the_model_of_their_used_columns(anywhere, ml):
    draw = np.random.default_rng(0)
    x, y = draw.normal(size=(300, 6)) * (draw.random((300, 6)) < 0.4), draw.integers(2, size=300) * 1.0
    wide = np.zeros((300, 600))
    wide[:, ::100] = x
    frames = examples(anywhere, ml, x, label=y), examples(anywhere, ml, wide, sparse=True, label=y)
    models = [LogisticRegression(regParam=0.01).fit(frame) for frame in frames]
    assert models[1].coefficients.toArray()[::100] == pytest.approx(models[0].coefficients.toArray())
    narrow, spread = (
        [row.probability[1] for row in m.transform(f).collect()] for m, f in zip(models, frames, strict=True)
    )
    assert narrow == pytest.approx(spread)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([*GOOD, (None, 1.0, 1.0)], "`x` has a NULL"),
        ([*GOOD, (Vectors.dense(1, float("nan")), 1.0, 1.0)], "`x` has a vector with NaN"),
        ([*GOOD, (Vectors.sparse(3, {}), 1.0, 1.0)], "`x` has .*size 3"),
        ([*GOOD, (Vectors.dense(1, 1), None, 1.0)], "`y` has a NULL"),
        ([*GOOD, (Vectors.dense(1, 1), -1.0, 1.0)], "`y` has the label -1.0"),
        ([*GOOD, (Vectors.dense(1, 1), 1.0, -1.0)], "`w` has a negative weight"),
        ([], "`x` has no rows"),
    ],
)
def test_bad_input_names_its_column(anywhere, rows, message):
    with pytest.raises(IllegalArgumentException, match=message):
        LogisticRegression(featuresCol="x", labelCol="y", weightCol="w").fit(anywhere.createDataFrame(rows, SCHEMA))


@pytest.mark.parametrize("bad", [None, Vectors.dense(1, float("nan")), Vectors.dense(1)])
def test_a_prediction_refuses_bad_features_unless_they_are_filtered_out(anywhere, bad):
    model = LogisticRegression(featuresCol="x", labelCol="y").fit(anywhere.createDataFrame(GOOD, SCHEMA))
    frame = anywhere.createDataFrame([*GOOD, (bad, 2.0, 1.0)], SCHEMA)
    with pytest.raises(IllegalArgumentException, match="`x` has"):
        model.transform(frame).collect()
    assert model.transform(frame.where("y < 2")).where("prediction = y").count() == 2


def test_predictions_outlive_the_model_and_ignore_later_setters(anywhere, ml):
    frame = generated(anywhere, ml, 3000)
    model = LogisticRegression().fit(frame)
    expected = sum(model.predict(row.features) for row in frame.collect())
    predictions = model.transform(frame).rdd.map(lambda row: row.prediction)
    model.setThreshold(1.0)
    del model
    gc.collect()
    assert predictions.sum() == expected > 0


def test_data_past_the_budget_goes_to_disk(spark, ml, tmp_path):
    program = f"""
import sys; sys.path[:0] = {[os.path.dirname(__file__), *sys.path]!r}
import glob, ml_cases
from test_training import LogisticRegression, generated
from pyrite.sql import SparkSession
builder = SparkSession.builder.config("spark.local.dir", {str(tmp_path)!r})
spark = builder.config("spark.pyrite.memory", "512m").config("spark.memory.storageFraction", "0.01").getOrCreate()
written = []
sys.addaudithook(lambda event, args: event == "open" and "/arrays-" in str(args[0]) and written.append(args[0]))
model = LogisticRegression().fit(generated(spark, ml_cases.Library("pyrite"), 60_000))
print(model.coefficients[0], len(written), len(glob.glob({str(tmp_path)!r} + "/*/arrays-*")))
"""
    first, written, left = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert float(first) == pytest.approx(LogisticRegression().fit(generated(spark, ml, 60_000)).coefficients[0])
    assert int(written) > 0 and left == "0"


def test_an_output_is_the_same_whichever_others_are_read(anywhere):
    vectors = [Vectors.dense(n % 5, -n % 3) if n % 2 else Vectors.sparse(2, {n % 4 // 2: n - 9.5}) for n in range(20)]
    frame = anywhere.createDataFrame([(vector, float(vector[0] > 1), 1.0) for vector in vectors], SCHEMA)
    model = LogisticRegression(featuresCol="x", labelCol="y", regParam=0.1, threshold=0.4).fit(frame)
    scored = model.transform(frame)
    expected = [model.predict(vector) for vector in vectors]
    assert [row.prediction for row in scored.collect()] == expected
    assert [row.prediction for row in scored.select("prediction").collect()] == expected
    assert [row[0][1] > 0.4 for row in scored.select("probability").collect()] == expected


def test_a_stream_of_predictions_goes_on_from_its_checkpoint_with_a_loaded_model(spark, tmp_path):
    rows = spark.createDataFrame(GOOD, SCHEMA)
    LogisticRegression(featuresCol="x", labelCol="y").fit(rows).save(str(tmp_path / "model"))
    for total in (1, 2):
        rows.write.mode("append").parquet(str(tmp_path / "in"))
        model = LogisticRegressionModel.load(str(tmp_path / "model"))
        scored = model.transform(spark.readStream.schema(SCHEMA).parquet(str(tmp_path / "in")))
        counts = scored.groupBy("prediction").agg({"probability": "count"}).writeStream.outputMode("complete")
        counts = counts.format("memory").queryName("counts").option("checkpointLocation", str(tmp_path / "checkpoint"))
        counts.trigger(availableNow=True).start().awaitTermination()
        assert sorted(spark.table("counts").collect()) == [(0, total), (1, total)]

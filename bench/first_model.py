"""A program that fits a model to 150 rows and predicts them, whose whole run is timed: `first_model ENGINE CLASS`."""

import os
import sys
from importlib import import_module

from bench import sessions

spark = sessions.start(sys.argv[1], {})
module, _, name = sys.argv[2].rpartition(".")
estimator = getattr(import_module(f"pyspark.ml.{module}"), name)()
assembler = import_module("pyspark.ml.feature").VectorAssembler(inputCols=["a", "b"], outputCol="features")
rows = [(n % 13, n % 11, float(n % 13 + n % 3 > 7)) for n in range(150)]
frame = assembler.transform(spark.createDataFrame(rows, "a int, b int, label double"))
print(len(estimator.fit(frame).transform(frame).collect()), flush=True)
os._exit(0)

"""Logistic regression by stochastic gradient descent. The update is sequential, and Pyrite runs it in parallel."""

import math

import numpy as np

from pyrite.ml.stochastic import StochasticAlgorithm
from pyrite.sql import SparkSession

spark = SparkSession.builder.appName("stochastic gradient").getOrCreate()

# The true coefficients are 2 and -1.
points = spark.sql("""
    SELECT array(a, b) AS x, if(rand(3) < 1 / (1 + exp(b - 2 * a)), 1, -1) AS y
    FROM (SELECT randn(1) AS a, randn(2) AS b FROM range(0, 10000, 1, 4))
""")


def update(point, weight, shared):
    x = np.array(point.x)
    shared.steps += weight
    step = weight * 10 / (100 + shared.steps)
    shared.w += step * point.y * x / (1 + math.exp(point.y * (shared.w @ x)))


def loss(point, shared):
    return math.log1p(math.exp(-point.y * (shared.w @ point.x)))


with StochasticAlgorithm(points, update, {"w": np.zeros(2), "steps": 0}, loss=loss) as descent:
    descent.run(epochs=3)
    print(f"Coefficients: {descent.shared.w.round(1)}")
    print(f"Loss: {descent.loss():.2f}, with {descent.parallelism} shards at a time")

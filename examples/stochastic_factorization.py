"""Matrix factorisation. An element is a user's ratings: the user's factors are local, and the items' are shared."""

import numpy as np

from pyrite.ml.stochastic import StochasticAlgorithm
from pyrite.sql import SparkSession

USERS, ITEMS, RANK = 600, 40, 3

sc = SparkSession.builder.appName("stochastic factorization").getOrCreate().sparkContext
qualities = np.random.default_rng(0).normal(size=(ITEMS, RANK))


def ratings_of(user):
    """Of 15 items, with noise of 0.1."""
    draw = np.random.default_rng([1, user])
    items = draw.choice(ITEMS, 15, replace=False)
    return user, items, qualities[items] @ draw.normal(size=RANK) + draw.normal(0, 0.1, 15)


def update(element, weight, shared, local):
    _, items, ratings = element
    known = shared.items[items]
    local.tastes = np.linalg.solve(known.T @ known + 0.1 * np.eye(RANK), known.T @ ratings)
    shared.items[items] += 0.01 * weight * np.outer(ratings - known @ local.tastes, local.tastes)


def loss(element, shared, local):
    _, items, ratings = element
    return np.mean((ratings - shared.items[items] @ local.tastes) ** 2)


users = sc.parallelize(range(USERS), 2).map(ratings_of)
start = {"items": np.random.default_rng(2).normal(size=(ITEMS, RANK))}
with StochasticAlgorithm(users, update, start, local=lambda _: {"tastes": np.zeros(RANK)}, loss=loss) as factors:
    print(f"Error before: {factors.loss() ** 0.5:.1f}")
    print(f"Error after: {factors.run(epochs=6).loss() ** 0.5:.1f}")
    tastes = factors.locals().map(lambda pair: (pair[0][0], pair[1].tastes))
    print(f"The best item for user 7: {(factors.shared.items @ tastes.lookup(7)[0]).argmax()}")

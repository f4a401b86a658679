import os
import time

import pytest

from pyrite import SparkConf, SparkContext

os.environ["TZ"] = "UTC"
time.tzset()

MASTER = os.environ.get("PYRITE_MASTER", "local[2]")
"""It must have two cores in all, as `local-cluster[2,1,2048]` has."""


@pytest.fixture
def sc():
    """The SparkContext that tests share. A test that needs another one runs a script."""
    conf = SparkConf().set("spark.pyrite.compile", os.environ.get("PYRITE_COMPILE", "true"))
    conf.set("spark.pyrite.sql.staged", os.environ.get("PYRITE_STAGED", "auto"))
    context = SparkContext._active_spark_context or SparkContext(MASTER, conf=conf)
    assert context.master == MASTER
    return context


@pytest.fixture
def spark(sc):
    """A SparkSession of its own, in UTC."""
    from pyrite.sql import SparkSession

    SparkSession._instantiatedSession = None
    session = SparkSession(sc)
    yield session
    session.sql("CLEAR CACHE")


@pytest.fixture
def pd():
    """pandas is optional, so a test that needs it is skipped without it."""
    return pytest.importorskip("pandas")

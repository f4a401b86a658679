import ml_cases
import pytest


@pytest.fixture
def ml():
    """The public names of `pyrite.ml`, in one place."""
    return ml_cases.Library("pyrite")


@pytest.fixture(params=["driver", "executors"])
def anywhere(request, spark):
    """A SparkSession that trains in the driver, as on one machine, and one that trains as on a cluster."""
    spark.conf.set("spark.pyrite.sql.staged", "always" if request.param == "executors" else "false")
    return spark

"""What programs that were written for Spark rely on without saying so. The expected values are Spark's."""

from unittest import mock

import pytest

from pyrite import SparkContext
from pyrite.errors import PySparkNotImplementedError
from pyrite.sql import DataFrame, SparkSession
from pyrite.sql.streaming import StreamingQuery


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("id s", "s id"),
        ("q a", "q a"),
        ("a q", "a q"),
        ("d c b a", "a b c d"),
        ("e d c b a", "e a b c d"),
        ("price qty amount tax discount é😀", "tax price amount qty discount é😀"),
        ("Aa BB AaAa BBBB AaBB x", "x Aa BB AaAa BBBB AaBB"),
        (
            " ".join(f"col{n}" for n in range(14)),
            " ".join(f"col{n}" for n in (7, 0, 8, 3, 6, 2, 5, 1, 13, 11, 9, 10, 4, 12)),
        ),
    ],
)
def test_the_aggregates_of_a_dict_come_in_the_order_of_spark(spark, given, expected):
    names = given.split()
    totals = spark.createDataFrame([tuple(range(len(names)))], names).agg(dict.fromkeys(names, "sum"))
    assert totals.columns == [f"sum({name})" for name in expected.split()]
    assert list(totals.first()) == [names.index(name) for name in expected.split()]


def test_a_legacy_setting_that_is_on_by_default_is_refused_only_when_off(spark):
    key = "spark.sql.legacy.execution.pandas.groupedMap.assignColumnsByName"
    assert spark.conf.get(key) == "true"
    spark.conf.set(key, True)
    with pytest.raises(PySparkNotImplementedError, match="assignColumnsByName=false"):
        spark.conf.set(key, False)


@pytest.mark.parametrize("module", "functions session column dataframe group window readwriter types".split())
def test_a_star_import_leaves_the_names_of_a_program_alone(module):
    own = dict.fromkeys("random uuid chr time collections statistics columns rows reader s t".split(), "mine")
    names = dict(own)
    exec(f"from pyrite.sql.{module} import *\nfrom pyrite.rdd import *", names)
    assert {name: names[name] for name in own} == own


@pytest.mark.parametrize(
    ("cls", "members"),
    [
        (SparkContext, "applicationId startTime"),
        (SparkSession, "conf sparkContext"),
        (DataFrame, "sparkSession"),
        (StreamingQuery, "id name runId"),
    ],
)
def test_a_mock_of_a_class_has_its_properties(cls, members):
    assert set(members.split()) <= set(dir(mock.Mock(spec=cls)))

"""`DataFrame.stat`, `describe` and `summary`. Expected values are Spark's."""

import math

import pytest

from pyrite.engine.xorshift import XORShiftRandom
from pyrite.errors import IllegalArgumentException, PySparkTypeError, PySparkValueError


@pytest.fixture
def df(spark):
    rows = [(1, "a", 1.5, True, None, "3"), (2, None, math.nan, False, None, "x"), (None, "b.c`", 2.5, None, None, "5")]
    return spark.createDataFrame(rows, "i int, s string, d double, b boolean, n int, t string")


def test_describe_covers_numbers_and_strings(df):
    described = df.describe()
    assert described.columns == ["summary", "i", "s", "d", "n", "t"]
    assert all(field.nullable for field in described.schema)
    assert described.collect() == [
        ("count", "2", "2", "3", "0", "3"),
        ("mean", "1.5", None, "NaN", None, "4.0"),
        ("stddev", "0.7071067811865476", None, "NaN", None, "1.4142135623730951"),
        ("min", "1", "a", "1.5", None, "3"),
        ("max", "2", "b.c`", "NaN", None, "x"),
    ]
    assert df.describe("b").collect() == [("count",), ("mean",), ("stddev",), ("min",), ("max",)]


def test_summary_takes_percentiles_and_distinct_counts(df):
    assert df.select("i", "t").summary("count_distinct", "33.3%", "75%", "COUNT").collect() == [
        ("count_distinct", "2", "3"),
        ("33.3%", "1", "3.0"),
        ("75%", "2", "5.0"),
        ("COUNT", "2", "3"),
    ]
    assert [row.i for row in df.limit(0).summary().collect()] == ["0"] + [None] * 7


def test_summary_keeps_odd_and_repeated_names(df):
    odd = df.select("i", "i", "t").toDF("a.b", "a.b", "summary").summary("max")
    assert (odd.columns, odd.collect()) == (["summary", "a.b", "a.b", "summary"], [("max", "2", "2", "x")])


def test_quantiles_skip_null_and_nan(df):
    assert df.approxQuantile(["i", "d", "n"], [0, 0.5, 1], 0) == [[1.0, 1.0, 2.0], [1.5, 1.5, 2.5], []]
    assert df.stat.approxQuantile("i", [0.5], 2) == [1.0]


def test_corr_and_cov_take_null_for_zero(df):
    assert (df.corr("i", "i"), df.stat.cov("i", "i"), df.cov("i", "n")) == (1.0, 1.0, 0.0)
    assert math.isnan(df.limit(0).corr("i", "i"))
    assert df.limit(1).cov("i", "i") == 0.0


def test_crosstab(df):
    table = df.crosstab("i", "s")
    assert table.columns == ["i_s", "a", "b.c", "null"]
    assert [field.nullable for field in table.schema] == [True, False, False, False]
    assert sorted(table.collect()) == [("1", 1, 0, 0), ("2", 0, 0, 1), ("null", 0, 1, 0)]
    assert df.limit(0).crosstab("i", "s").collect() == []


def test_frequent_items(spark, df):
    row = df.freqItems(["i", "s"]).first()
    assert (set(row.i_freqItems), set(row.s_freqItems)) == ({None, 1, 2}, {None, "a", "b.c`"})
    assert df.freqItems(["i"], 0.5).first()[0] == []
    skewed = spark.range(1000).selectExpr("if(id % 4 = 0, -1, id) AS n")
    assert skewed.stat.freqItems(["n"], 0.2).first()[0] == [-1]


def test_sample_by_draws_once_for_each_row(spark):
    fractions, stream = {0: 0.2, 1: 0.9, "2": 1.0}, XORShiftRandom(4)
    sample = spark.range(0, 90, 1, 1).selectExpr("id", "id % 3 AS k").sampleBy("k", fractions, 4)
    assert [row.id for row in sample.collect()] == [
        n for n in range(90) if stream.next_double() < fractions.get(n % 3, 0)
    ]


@pytest.mark.parametrize(
    ("error", "method", "arguments"),
    [
        (IllegalArgumentException, "summary", ["median"]),
        (IllegalArgumentException, "summary", ["101%"]),
        (IllegalArgumentException, "approxQuantile", ["s", [0.5], 0]),
        (PySparkTypeError, "approxQuantile", ["i", [1.5], 0]),
        (PySparkValueError, "approxQuantile", ["i", [0.5], -1]),
        (PySparkValueError, "corr", ["i", "i", "spearman"]),
        (PySparkTypeError, "freqItems", ["i"]),
        (IllegalArgumentException, "freqItems", [["i"], 1e-5]),
        (IllegalArgumentException, "sampleBy", ["i", {1: 2.0}]),
        (PySparkTypeError, "sampleBy", ["i", {None: 1.0}]),
    ],
)
def test_bad_arguments(df, error, method, arguments):
    with pytest.raises(error):
        getattr(df, method)(*arguments)

import datetime as dt
import random
from collections import defaultdict
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from pyrite import BarrierTaskContext
from pyrite.errors import AnalysisException, PythonException
from pyrite.sql import Window
from pyrite.sql import functions as F


@pytest.fixture
def scores(spark):
    return spark.createDataFrame([(1, 1.0), (2, 5.0), (1, 2.0), (None, 7.0), (1, 6.0)], "k int, v double")


def column(frame):
    return [row[0] for row in frame.collect()]


def test_scalar_forms(spark, pd):
    @F.pandas_udf("long")
    def add(a: pd.Series, b: pd.Series) -> pd.Series:
        return a + b

    @F.pandas_udf("long")
    def in_one_piece(batches: Iterator[tuple[pd.Series, pd.Series]]) -> Iterator[pd.Series]:
        yield pd.concat([a * b for a, b in batches])

    @F.arrow_udf("long")
    def in_single_rows(batches: "Iterator[pa.Array]") -> "Iterator[pa.Array]":
        return (batch[n : n + 1] for batch in batches for n in range(len(batch)))

    @F.udf("long")
    def hinted(values: pa.Array) -> pa.Array:
        return pc.negate(values)

    length = F.pandas_udf(lambda values: values * 0 + len(values), "int")
    spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", 2)
    n = F.col("id")
    calls = add(n, b=n), in_one_piece(n, n), F.when(n > 2, in_single_rows(hinted(n))), length(n)
    assert spark.range(5, numPartitions=1).select(*calls).collect() == [
        (2 * n, n * n, -n if n > 2 else None, 2 if n < 4 else 1) for n in range(5)
    ]


def test_a_struct_is_a_frame(spark, pd):
    @F.pandas_udf("total long, name string")
    def summed(pair: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({"name": pair.b.str.upper(), "total": pair.a + 1})

    frame = spark.createDataFrame([((1, "x"),), (None,)], "s struct<a: long, b: string>").coalesce(1)
    assert column(frame.select(summed("s"))) == [(2, "X"), (None, None)]


def test_times_are_in_the_sessions_zone(spark, pd):
    spark.conf.set("spark.sql.session.timeZone", "Europe/Paris")
    frame = spark.sql("SELECT timestamp'2020-01-01 10:00:00' t").select("t", F.array("t").alias("all"))
    hour = F.pandas_udf(lambda times: times.dt.hour, "int")
    same = [F.pandas_udf(lambda values: values, field.dataType)(field.name) for field in frame.schema]
    zone = F.arrow_udf(lambda times: pa.array([times.type.tz]), "string")
    utc = dt.datetime(2020, 1, 1, 9)
    assert frame.select(hour("t"), *same, zone("t")).collect() == [(10, utc, [utc], "Europe/Paris")]


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda values: values + 0.5, "does not fit"),
        (lambda values: values + 2**40, "does not fit"),
        (lambda values: values[:1], "RESULT_ROWS_MISMATCH"),
        (lambda values: 1, "UDF_RETURN_TYPE"),
    ],
)
def test_bad_scalar_results(spark, function, message, pd):
    with pytest.raises(PythonException, match=message):
        spark.range(4).select(F.pandas_udf(function, "int")("id")).collect()


@pytest.mark.parametrize("function", [lambda batches: iter(()), lambda batches: (b.repeat(2) for b in batches)])
def test_an_iterator_must_give_a_value_for_each_row(spark, function, pd):
    with pytest.raises(PythonException, match="RESULT_ROWS_MISMATCH"):
        spark.range(4).select(F.pandas_udf(function, "int", F.PandasUDFType.SCALAR_ITER)("id")).collect()


def test_aggregates(spark, scores, pd):
    @F.pandas_udf("double")
    def mean(values: pd.Series) -> float:
        return values.mean()

    @F.arrow_udf("long")
    def rows(batches: Iterator[pa.Array]) -> int:
        return sum(map(len, batches))

    assert scores.groupBy("k").agg(mean("v") + 1, rows("v")).collect() == [(None, 8, 1), (1, 4, 3), (2, 6, 1)]
    assert column(scores.agg(mean("v"))) == [4.2]
    assert column(scores.limit(0).agg(mean("v"))) == []
    spark.udf.register("average", mean)
    assert column(spark.sql("SELECT average(v) FROM {t} GROUP BY k HAVING average(v) < 4", t=scores)) == [3.0]
    with pytest.raises(AnalysisException, match="INVALID_PANDAS_UDF_PLACEMENT"):
        scores.agg(mean("v"), F.sum("v")).collect()


@pytest.mark.parametrize(
    "window",
    [
        Window.partitionBy("k"),
        Window.partitionBy("k").orderBy(F.desc("v")),
        Window.orderBy("id").rowsBetween(-2, -1),
        Window.partitionBy("k").orderBy("v").rangeBetween(-3, 2),
    ],
)
def test_windows_match_the_built_in_sum(spark, window, pd):
    draw = random.Random(1)
    frame = spark.createDataFrame([(n, draw.randrange(4), draw.randrange(9)) for n in range(40)], ["id", "k", "v"])
    total = F.pandas_udf(lambda values: values.sum(min_count=1), "long", F.PandasUDFType.GROUPED_AGG)
    rows = frame.select(total("v").over(window), F.sum("v").over(window)).collect()
    assert len(rows) == 40
    assert [ours for ours, _ in rows] == [built_in for _, built_in in rows]


def test_large_groups_arrive_whole_and_in_order(spark, pd):
    def describe(key, rows):
        return pd.DataFrame([(*key, len(rows), rows.id.is_monotonic_decreasing)])

    frame = spark.range(90_000).sort(F.desc("id")).groupBy(F.least(F.col("id") % 50, F.lit(30)))
    result = frame.applyInPandas(describe, "k long, n long, ordered boolean")
    assert sorted(result.collect()) == [(k, 1800 if k < 30 else 36_000, True) for k in range(31)]


def test_keys_of_any_type(spark):
    keys = [(0.0, [1]), (-0.0, [1]), (float("nan"), None), (float("nan"), None), (None, [None]), (None, [])]
    groups = spark.createDataFrame(keys, "x double, a array<int>").groupBy("x", "a")
    assert sorted(column(groups.applyInArrow(lambda rows: pa.table({"n": [len(rows)]}), "n long"))) == [1, 1, 2, 2]


def test_grouped_map_forms(scores, pd):
    def streamed(batches: Iterator[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        yield from (batch[["v", "k"]].tail(1) for batch in batches)

    groups = scores.groupBy("k")
    assert groups.applyInPandas(streamed, scores.schema).collect() == [(None, 7), (1, 6), (2, 5)]
    first = F.pandas_udf(lambda rows: rows.head(1), scores.schema, F.PandasUDFType.GROUPED_MAP)
    assert scores.groupBy().apply(first).collect() == [(1, 1)]
    assert groups.applyInPandas(lambda rows: pd.DataFrame(), "a int").collect() == []
    with pytest.raises(PythonException, match="RESULT_COLUMN_NAMES_MISMATCH"):
        groups.applyInPandas(lambda rows: rows.assign(more=1), scores.schema).collect()


def test_cogroup_matches_python(spark, pd):
    draw = random.Random(2)
    sides = [[(draw.randrange(low, low + 8), n) for n in range(30)] for low in (0, 4)]
    expected = defaultdict(lambda: ([], []))
    for position, side in enumerate(sides):
        for key, value in side:
            expected[key][position].append(value)
    left, right = (spark.createDataFrame(side, "k int, v int").groupBy("k") for side in sides)
    schema = "k int, a array<int>, b array<int>"
    by_pandas = left.cogroup(right).applyInPandas(lambda k, a, b: pd.DataFrame([(*k, [*a.v], [*b.v])]), schema)
    by_arrow = left.cogroup(right).applyInArrow(
        lambda k, a, b: pa.table({"k": k, "a": [a["v"].to_pylist()], "b": [b["v"].to_pylist()]}), schema
    )
    assert by_pandas.collect() == by_arrow.collect() == [(key, *expected[key]) for key in sorted(expected)]


def test_maps_over_partitions(spark, pd):
    def sizes(batches):
        yield pd.DataFrame({"extra": [0], "n": [sum(map(len, batches))]})

    def gathered(batches):
        total = sum(pc.sum(batch["n"]).as_py() for batch in batches)
        yield pa.record_batch({"any": BarrierTaskContext.get().allGather(str(total))})

    counts = spark.range(5, numPartitions=2).mapInPandas(sizes, "n long")
    assert column(counts) == [2, 3]
    assert column(counts.mapInArrow(gathered, "n string", barrier=True)) == ["2", "3", "2", "3"]


def test_a_limit_stops_a_map(spark, pd):
    def endless(batches):
        while True:
            yield pd.DataFrame({"n": [1]})

    assert column(spark.range(2).mapInPandas(endless, "n int").limit(2)) == [1, 1]


def test_a_map_sees_the_partitions_that_were_asked_for(spark, pd):
    def keys(batches):
        yield from (pd.DataFrame({"k": rows.k.unique()}) for rows in [pd.concat(batches)])

    frame = spark.range(100_000).select((F.col("id") % 20).alias("k")).repartition("k")
    frame = frame.withColumn("k", F.udf(lambda k: k, "long")("k"))
    assert sorted(column(frame.mapInPandas(keys, "k long"))) == list(range(20))
    assert sorted(frame.rdd.mapPartitions(set).collect()) == [(k,) for k in range(20)]
    assert frame.rdd.getNumPartitions() == 2

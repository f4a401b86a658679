"""Row order and partitions. The inputs are large, since DuckDB keeps the order of a few rows by accident."""

import numpy as np
import pytest

from pyrite.sql import Window
from pyrite.sql import functions as F

ROWS = 1_000_000
SCRAMBLED = np.arange(ROWS) * 7919 % ROWS


def ids(frame):
    return frame.toArrow().column("id").to_numpy()


@pytest.fixture(params=["computed", "parquet", "cached"])
def scrambled(request, spark, tmp_path):
    frame = spark.range(ROWS).select((F.col("id") * 7919 % ROWS).alias("id"))
    if request.param == "parquet":
        frame.write.parquet(str(tmp_path / "data"))
        return spark.read.parquet(str(tmp_path / "data"))
    return frame.cache() if request.param == "cached" else frame


def test_filters_keep_order_even_where_they_become_joins(spark, scrambled):
    wanted = list(range(0, ROWS, 997))
    expected = SCRAMBLED[SCRAMBLED % 997 == 0]
    assert (ids(scrambled.filter("id % 997 = 0")) == expected).all()
    assert (ids(scrambled.filter(F.col("id").isin(wanted))) == expected).all()
    assert (ids(scrambled.filter(F.col("id").isin(spark.range(0, ROWS, 997)))) == expected).all()


def test_first_and_drop_duplicates_follow_the_input(scrambled):
    keyed = scrambled.withColumn("key", F.col("id") % 5)
    expected = {key: SCRAMBLED[key == SCRAMBLED % 5][0] for key in range(5)}
    assert dict(keyed.groupBy("key").agg(F.first("id")).collect()) == expected
    assert {row.key: row.id for row in keyed.dropDuplicates(["key"]).collect()} == expected


def test_a_sort_shows_through_later_operators(spark):
    ordered = spark.range(ROWS).withColumn("key", F.col("id") % 3).orderBy(F.desc("id"))
    largest = {key: max(range(key, ROWS, 3)) for key in range(3)}
    assert dict(ordered.groupBy("key").agg(F.first("id")).collect()) == largest
    assert {row.key: row.id for row in ordered.dropDuplicates(["key"]).collect()} == largest
    assert (ids(ordered.filter("key = 0").select("id")) == np.arange(0, ROWS, 3)[::-1]).all()
    assert [row.id for row in ordered.offset(2).limit(2).union(ordered.limit(1)).collect()] == [
        ROWS - 3,
        ROWS - 4,
        ROWS - 1,
    ]
    assert [row.id for row in ordered.tail(2)] == [1, 0]


def test_explode_and_union_keep_order(scrambled):
    exploded = scrambled.select(F.explode(F.array("id", -F.col("id"))).alias("id"))
    assert (ids(exploded) == np.column_stack([SCRAMBLED, -SCRAMBLED]).ravel()).all()
    assert (ids(scrambled.union(scrambled.orderBy("id"))) == np.concatenate([SCRAMBLED, np.arange(ROWS)])).all()


def test_positions_follow_the_input(scrambled):
    assert (scrambled.zipWithIndex().toArrow().column("index").to_numpy() == np.arange(ROWS)).all()
    numbered = scrambled.withColumn("n", F.monotonically_increasing_id()).toArrow()
    assert (numbered.column("id").to_numpy() == SCRAMBLED).all()
    assert (np.diff(numbered.column("n").to_numpy()) > 0).all()


def test_a_window_leaves_each_partition_sorted(scrambled):
    ranked = scrambled.withColumn("n", F.row_number().over(Window.orderBy("id")))
    assert (ids(ranked) == np.arange(ROWS)).all()


def test_an_rdd_has_the_rows_in_order(scrambled):
    assert scrambled.filter("id < 50000").rdd.map(lambda row: row.id).collect() == SCRAMBLED[SCRAMBLED < 50000].tolist()


def layout(frame):
    return frame.rdd.map(lambda row: row.id).glom().collect()


def test_partitions_are_sparks(spark):
    numbers = spark.range(0, 10, 1, 4)
    assert layout(numbers) == [[0, 1], [2, 3, 4], [5, 6], [7, 8, 9]]
    assert layout(numbers.filter("id > 2").coalesce(2)) == [[3, 4], [5, 6, 7, 8, 9]]
    assert layout(numbers.sortWithinPartitions(F.desc("id"))) == [[1, 0], [4, 3, 2], [6, 5], [9, 8, 7]]
    assert layout(numbers.repartition(3, "id")) == [[3, 6, 7], [0], [1, 2, 4, 5, 8, 9]]
    assert layout(spark.range(0, 2, 1, 2).union(spark.range(0, 2, 1, 1))) == [[0], [1], [0, 1]]
    assert sorted(map(len, layout(numbers.repartition(3)))) == [3, 3, 4]
    by_range = layout(numbers.repartitionByRange(2, F.desc("id")))
    assert list(map(sorted, by_range)) == [[5, 6, 7, 8, 9], [0, 1, 2, 3, 4]]


def test_partition_ids_agree_with_the_rdd(spark):
    for frame in (spark.range(0, 9, 1, 3).cache(), spark.createDataFrame([(n,) for n in range(7)], "id int")):
        rows = frame.select("id", F.spark_partition_id(), F.monotonically_increasing_id()).collect()
        places = [
            (value, part, (part << 33) + n)
            for part, values in enumerate(layout(frame))
            for n, value in enumerate(values)
        ]
        assert rows == places


def test_a_window_over_all_rows_keeps_their_order(scrambled):
    with_total = scrambled.orderBy(F.desc("id")).withColumn("total", F.sum("id").over(Window.partitionBy()))
    assert (ids(with_total) == np.arange(ROWS)[::-1]).all()


def test_a_sort_ignores_the_partitions_below_it(spark):
    placed = spark.range(9).repartition(3, "id").withColumn("part", F.spark_partition_id())
    assert [row.id for row in placed.orderBy("id").collect()] == list(range(9))


@pytest.mark.parametrize("size", [12, 6000])
@pytest.mark.parametrize(
    "prepare",
    [
        lambda frame: frame.filter(F.rand(1) < 2),
        lambda frame: frame.sortWithinPartitions("id").limit(10**6),
        lambda frame: frame.repartition(4, "id").filter(F.spark_partition_id() >= 0),
        lambda frame: frame.filter(F.monotonically_increasing_id() >= 0).coalesce(2),
        lambda frame: frame.withColumn("id", F.max("id").over(Window.partitionBy("id"))),
    ],
)
def test_hidden_order_and_partitions_do_not_make_rows_distinct(spark, size, prepare):
    parities = prepare(spark.range(0, size, 1, 3)).select(F.col("id") % 2)
    assert parities.distinct().count() == 2
    assert sorted(parities.distinct().collect()) == sorted(parities.intersect(parities).collect()) == [(0,), (1,)]

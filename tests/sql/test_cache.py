import pytest

from pyrite import StorageLevel
from pyrite.sql import functions as F


@pytest.fixture
def counted(spark, sc):
    """A DataFrame, and an accumulator of the rows that have been computed for it."""
    computed = sc.accumulator(0)

    def row(n):
        computed.add(1)
        return (n,)

    return sc.parallelize(range(10), 2).map(row).toDF("id int"), computed


def test_any_plan_that_holds_a_cached_one_reads_the_cache(spark, counted):
    frame, computed = counted
    frame.filter("id > 4").cache()
    assert computed.value == 0
    frame.createOrReplaceTempView("numbers")
    assert frame.filter(F.col("id") > 4).count() == 5
    assert spark.sql("SELECT sum(a.id) FROM (SELECT * FROM numbers WHERE id > 4) a").first() == (35,)
    assert computed.value == 10


def test_unpersist_computes_again(counted):
    frame, computed = counted
    assert frame.persist(StorageLevel.DISK_ONLY).storageLevel == StorageLevel.DISK_ONLY
    assert frame.join(frame, "id").count() == 10
    assert not frame.unpersist().is_cached
    assert (frame.count(), computed.value) == (10, 20)


def test_a_cache_is_built_from_the_one_below_it(counted):
    frame, computed = counted
    assert frame.cache().count() == 10
    assert frame.groupBy(F.col("id") % 2).count().cache().count() == 2
    assert computed.value == 10


def test_cache_table(spark, counted):
    frame, computed = counted
    frame.createOrReplaceTempView("numbers")
    spark.sql("CACHE TABLE numbers")
    assert computed.value == 10
    assert (spark.table("numbers").count(), frame.count(), computed.value) == (10, 10, 10)
    spark.sql("UNCACHE TABLE numbers")
    assert not frame.is_cached


def test_plans_that_only_look_alike_do_not_share_a_cache(spark):
    numbers = spark.range(4).select("id", (-F.col("id")).alias("other"))
    numbers.filter("id > 1").cache().count()
    assert numbers.filter("other > 1").count() == 0
    assert numbers.filter("id > 2").count() == 1
    assert numbers.select("other", "id").toDF("id", "other").filter("id > 1").count() == 0
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    text = spark.range(1).select(F.hour(F.col("id").cast("timestamp")))
    assert text.cache().first() == (9,)
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    assert spark.range(1).select(F.hour(F.col("id").cast("timestamp"))).first() == (0,)


def test_a_local_checkpoint_cuts_the_plan(counted):
    frame, computed = counted
    cut = frame.localCheckpoint()
    assert (computed.value, cut.count(), cut.rdd.getNumPartitions(), computed.value) == (10, 10, 2, 10)

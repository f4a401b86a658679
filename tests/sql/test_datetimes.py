"""The date and time functions from Python, and against Python's own calendar."""

import datetime as dt
import random
import time
from zoneinfo import ZoneInfo

import pytest

from pyrite.errors import PySparkException, PySparkNotImplementedError, PySparkValueError
from pyrite.sql import functions as F

EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
MICROSECOND = dt.timedelta(microseconds=1)
ZONES = ["UTC", "America/New_York", "Australia/Lord_Howe", "Asia/Kolkata"]


def wall_clock_times(seed, count=400):
    """Half are in the small hours of the Sundays on which clocks tend to change."""
    draw = random.Random(seed)
    for _ in range(count // 2):
        yield dt.datetime(1975, 1, 1) + draw.randrange(4 * 10**15) * MICROSECOND
        day = dt.datetime(draw.randrange(1990, 2060), draw.choice([3, 4, 10, 11]), draw.choice([1, 8]))
        yield day + dt.timedelta(days=6 - day.weekday(), minutes=draw.randrange(240))


def micros(moment):
    return (moment - EPOCH) // MICROSECOND


def column(frame, value):
    return [row[0] for row in frame.select(value).collect()]


@pytest.mark.parametrize("zone", ZONES)
def test_text_is_read_and_written_in_the_sessions_zone(spark, zone):
    spark.conf.set("spark.sql.session.timeZone", zone)
    times = list(wall_clock_times(1))
    frame = spark.createDataFrame([(f"{moment:%d %b %Y %I:%M:%S.%f %p}",) for moment in times], "s string")
    parsed = F.to_timestamp("s", "dd MMM yyyy hh:mm:ss.SSSSSS a")
    instants = [moment.replace(tzinfo=ZoneInfo(zone)).astimezone(dt.UTC) for moment in times]
    assert column(frame, F.unix_micros(parsed)) == list(map(micros, instants))
    written = [f"{instant.astimezone(ZoneInfo(zone)):%A %j %y %H:%M %z}" for instant in instants]
    assert column(frame, F.date_format(parsed, "EEEE DDD yy HH:mm Z")) == written


@pytest.mark.parametrize("zone", ZONES[1:])
def test_a_zone_in_a_column_gives_what_a_literal_gives(spark, zone):
    times = list(wall_clock_times(2))
    frame = spark.createDataFrame([(moment, zone) for moment in times], "t timestamp, zone string")
    expected = [micros(moment.replace(tzinfo=ZoneInfo(zone))) for moment in times]
    for name in (zone, F.col("zone")):
        assert column(frame, F.unix_micros(F.to_utc_timestamp("t", name))) == expected


@pytest.mark.parametrize("pattern", ["d/M/yy", "yyyyMMdd", "yyyy-MM-dd[ HH:mm][XXX]", "yyMMddHHmm", "h:mm:ss.SSSSSSSS"])
def test_a_pattern_in_a_column_reads_damaged_text_as_a_literal_does(spark, pattern):
    draw = random.Random(3)
    times = spark.createDataFrame([(moment,) for moment in wall_clock_times(3)], "t timestamp")
    texts = []
    for text in column(times, F.date_format("t", pattern)):
        place = draw.randrange(len(text))
        texts.append(text[:place] + draw.choice(["", " ", "0", "9", "-", "12"]) + text[place + draw.randrange(2) :])
    frame = spark.createDataFrame([(text, pattern) for text in texts], "s string, pattern string")
    by_literal = column(frame, F.unix_micros(F.try_to_timestamp("s", F.lit(pattern))))
    assert any(by_literal) and not all(by_literal)
    assert column(frame, F.unix_micros(F.try_to_timestamp("s", "pattern"))) == by_literal


def test_fields_and_sums_of_dates(spark):
    draw = random.Random(4)
    rows = [(dt.date.fromordinal(draw.randrange(1000, 3_600_000)), draw.randrange(-900, 900)) for _ in range(500)]
    frame = spark.createDataFrame(rows, "d date, n int")
    found = frame.select(F.weekofyear("d"), F.weekday("d"), F.date_add("d", "n"), F.trunc("d", "week")).collect()
    assert list(map(tuple, found)) == [
        (d.isocalendar().week, d.weekday(), d + dt.timedelta(n), d - dt.timedelta(d.weekday())) for d, n in rows
    ]


def test_the_present_is_that_of_the_run(spark):
    frame = spark.range(3).select(F.unix_micros(F.now()).alias("a")).withColumn("b", F.unix_micros(F.now()))
    before = time.time_ns() // 1000
    (moment,) = {value for row in frame.collect() for value in row}
    assert before <= moment <= time.time_ns() // 1000


def test_sessions_end_at_gaps(spark):
    draw = random.Random(5)
    events = [(draw.randrange(3), draw.randrange(3000)) for _ in range(300)]
    expected = []
    for key, second in sorted(events):
        if not expected or expected[-1][0] != key or expected[-1][2] < second:
            expected.append([key, second, 0, 0])
        expected[-1][2:] = second + 30, expected[-1][3] + 1
    frame = spark.createDataFrame(events, "k int, s int").withColumn("t", F.timestamp_seconds("s"))
    sessions = frame.groupBy("k", F.session_window("t", "30 seconds")).count()
    found = sessions.select("k", F.unix_seconds("session_window.start"), F.unix_seconds("session_window.end"), "count")
    assert sorted(map(list, found.collect())) == expected


def test_quotes_in_a_pattern_stay_text(spark):
    pattern = "yyyy'''); {0} %d \\' MM"
    frame = spark.createDataFrame([(dt.date(2020, 5, 1),)], "d date").withColumn("s", F.date_format("d", pattern))
    assert frame.select("s", F.to_date("s", pattern)).first() == ("2020'); {0} %d \\ 05", dt.date(2020, 5, 1))


def test_a_timestamp_is_made_of_fields_or_of_a_date(spark):
    day = F.lit(dt.date(2020, 1, 2))
    made = F.make_timestamp(date=day, time=F.lit(dt.time(3, 4)), timezone=F.lit("+01:00"))
    assert column(spark.range(1), made) == [dt.datetime(2020, 1, 2, 2, 4)]
    with pytest.raises(PySparkValueError, match="CANNOT_SET_TOGETHER"):
        F.make_timestamp(F.lit(2020), date=day)


def test_an_unlisted_zone_name_is_refused_rather_than_read_as_null(spark):
    frame = spark.createDataFrame([("10 VLAT",)], "s string")
    with pytest.raises(PySparkNotImplementedError, match="VLAT"):
        column(frame, F.try_to_timestamp("s", F.lit("HH z")))


def test_a_partition_transform_has_no_value(spark):
    with pytest.raises(PySparkException, match="PARTITION_TRANSFORM_EXPRESSION_NOT_IN_PARTITIONED_BY"):
        column(spark.range(1), F.partitioning.years(F.now()))

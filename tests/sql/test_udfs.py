import datetime as dt
import gc
import random
from decimal import Decimal

import pytest

from pyrite import TaskContext
from pyrite.errors import AnalysisException, PySparkNotImplementedError, PythonException
from pyrite.sql import Row, Window
from pyrite.sql import functions as F


@pytest.fixture(params=["true", "false"], ids=["optimized", "plain"])
def either(request, spark):
    spark.conf.set("spark.pyrite.sql.optimizer.enabled", request.param)
    return spark


def column(frame):
    return [row[0] for row in frame.collect()]


def counting(spark, function, kind="long"):
    """A UDF, and an accumulator of its calls."""
    calls = spark.sparkContext.accumulator(0)

    def counted(*args):
        calls.add(1)
        return function(*args)

    return F.udf(counted, kind), calls


def result_as(spark, value, kind, **options):
    return spark.range(1, numPartitions=1).select(F.udf(lambda _: value, kind, **options)("id")).first()[0]


@pytest.mark.parametrize(
    ("value", "kind", "by_default", "without_arrow"),
    [
        (True, "string", "true", "true"),
        (1e20, "string", "1e+20", "1.0E20"),
        ([1, "a"], "string", "[1, 'a']", "[1, a]"),
        (1.5, "int", 1, None),
        ("12", "int", 12, None),
        (3, "double", 3.0, None),
        (1, "boolean", True, None),
        (Decimal("1.245"), "decimal(5,2)", Decimal("1.24"), Decimal("1.25")),
        (dt.datetime(2020, 1, 2, 3), "date", dt.date(2020, 1, 2), dt.date(2020, 1, 2)),
        ((1, 2), "array<int>", [1, 2], [1, 2]),
        (Row(b=1, a=2), "a int, b int", (1, 2), (1, 2)),
        ({"a": 1, "z": 2}, "a int, b int", (1, None), (1, None)),
        ({1: 1}, "map<string,int>", {"1": 1}, {"1": 1}),
    ],
)
def test_results_are_coerced_as_on_spark(spark, value, kind, by_default, without_arrow):
    assert result_as(spark, value, kind) == by_default
    assert result_as(spark, value, kind, useArrow=False) == without_arrow


@pytest.mark.parametrize(
    ("value", "kind"),
    [(2**40, "int"), ("a", "int"), (1.5, "decimal(5,2)"), (Decimal(12345), "decimal(5,2)"), ((1,), "a int, b int")],
)
def test_a_result_that_does_not_fit_fails(spark, value, kind):
    with pytest.raises(PythonException, match="does not fit its declared type"):
        result_as(spark, value, kind)


def test_every_type_makes_the_trip(spark):
    moment = dt.datetime(2020, 1, 2, 3, 4, 5, 6)
    schema = (
        "b boolean, t tinyint, f float, d decimal(10,3), s string, y binary, day date, ts timestamp, n timestamp_ntz, "
        "i interval day to second, a array<struct<x: int, at: timestamp>>, m map<string, array<date>>, v void"
    )
    nested = [Row(x=1, at=moment), None], {"k": [moment.date(), None]}
    row = True, -3, 1.5, Decimal("1.250"), "é", b"\0", moment.date(), moment, moment, dt.timedelta(1, 2), *nested, None
    frame = spark.createDataFrame([row, (None,) * len(row)] * 1200, schema)
    same = frame.select([F.udf(lambda x: x, field.dataType)(field.name) for field in frame.schema])
    assert same.collect() == [row, (None,) * len(row)] * 1200


def test_rows_keep_their_order(either):
    numbers = either.range(60_000, numPartitions=3).sort(F.desc("id"))
    result = numbers.select("id", F.udf(lambda n: -n, "long")("id"))
    assert result.collect() == [(n, -n) for n in reversed(range(60_000))]


def test_partitions_are_kept(spark):
    partition = F.udf(lambda: TaskContext.get().partitionId(), "int")
    rows = spark.range(3000).repartition(3).select(partition(), F.spark_partition_id()).collect()
    assert {tuple(row) for row in rows} == {(0, 0), (1, 1), (2, 2)}
    assert set(column(spark.range(5000).coalesce(1).select(partition()))) == {0}
    after_limit = spark.range(5000).limit(4000).select(partition(), F.spark_partition_id())
    assert {tuple(row) for row in after_limit.collect()} == {(0, 0), (1, 0)}
    assert after_limit.rdd.getNumPartitions() == 1


def test_functions_stand_in_every_clause(either):
    either.udf.register("Half", lambda n: n // 2, "long")
    either.range(6).createOrReplaceTempView("t")
    answers = {
        "SELECT id FROM t WHERE half(id) = 1": [2, 3],
        "SELECT half(sum(half(id))) FROM t": [3],
        "SELECT half(id) FROM t GROUP BY half(id) HAVING half(max(id)) > 0 ORDER BY 1": [1, 2],
        "SELECT id FROM t ORDER BY half(id) DESC, id": [4, 5, 2, 3, 0, 1],
        "SELECT sum(half(id)) OVER (PARTITION BY half(id)) FROM t ORDER BY id": [0, 0, 2, 2, 4, 4],
        "SELECT explode(array(half(id), id)) FROM t WHERE id = 5": [2, 5],
        "SELECT a.id FROM t a, t b WHERE half(a.id) = b.id AND b.id = 2 ORDER BY 1": [4, 5],
        "SELECT count(*) FROM t a JOIN t b ON half(a.id + b.id) = 0": [3],
        "SELECT count(b.id) FROM t a LEFT JOIN t b ON half(a.id) = b.id + 1": [4],
        "SELECT id FROM t WHERE id IN (SELECT half(id) FROM t) ORDER BY 1": [0, 1, 2],
        "SELECT (SELECT max(half(b.id)) FROM t b WHERE b.id = a.id) FROM t a ORDER BY id": [0, 0, 1, 1, 2, 2],
        "SELECT id FROM t a WHERE EXISTS (SELECT 1 FROM t b WHERE half(b.id) = a.id) ORDER BY 1": [0, 1, 2],
        "WITH h AS (SELECT half(id) n FROM t) SELECT count(*) FROM h a JOIN h b USING (n)": [12],
        "SELECT n FROM t, LATERAL (SELECT half(id) n) WHERE id > 3": [2, 2],
        "SELECT count(*) FILTER (WHERE half(id) = 1) FROM t": [2],
    }
    assert {sql: column(either.sql(sql)) for sql in answers} == answers
    assert either.range(1).select(F.call_udf("half", "id")).columns == ["Half(id)"]


def test_a_function_names_its_column_as_spark_does(spark):
    spark.udf.register("f", lambda x: x, "double")
    rows = spark.createDataFrame([(1, "x")], "a int, s string")
    names = {
        "f(cast(a AS long) + 1)": "f((cast(a as bigint) + 1))",
        "f(try_cast(a AS string))": "f(try_cast(a as string))",
        "f(cast(array(a) AS array<string>))": "f(cast(array(a) as array<string>))",
        "f(x => cast(a AS double))": "f(x => cast(a as double))",
        "sum(f(cast(a AS double)))": "sum(f(cast(a as double)))",
        "f(s IS NULL OR a > 1)": "f((isnull(s) OR (a > 1)))",
        "f(a IS NOT NULL)": "f(isnotnull(a))",
        "f(a != 1)": "f(NOT (a = 1))",
        "f(a NOT IN (1, 2))": "f(NOT a IN (1,2))",
        "f(-a)": "f(-a)",
        "f(startswith(s, s))": "f(StartsWith(s, s))",
        "f(DATE '2020-01-02')": "f(2020-01-02)",
    }
    assert {call: rows.selectExpr(call).columns[0] for call in names} == names


def test_a_function_sees_only_the_rows_that_reach_it(either):
    inverse = F.udf(lambda n: 12 // n, "long")
    numbers, n = either.range(4), F.col("id")
    is_positive = F.udf(lambda n: n > 0, "boolean")
    guarded = numbers.select(
        F.when(n > 0, inverse(n)).otherwise(-1),
        F.when(n == 0, -1).when(inverse(n) > 6, 0).otherwise(inverse(12 / n)).cast("long"),
        F.coalesce(F.when(n == 0, -1), inverse(n)),
        is_positive(n) & (inverse(n) > 4),
        (n == 0) | (inverse(n) > 4),
    )
    assert guarded.collect() == [
        (-1, -1, -1, False, True),
        (12, 0, 12, True, True),
        (6, 2, 6, True, True),
        (4, 3, 4, False, False),
    ]
    assert column(numbers.filter((inverse(n) > 4) & (n > 0))) == [1, 2]
    assert column(numbers.withColumn("ok", is_positive(n)).filter("ok").filter(inverse(n) > 4)) == [1, 2]


def test_a_random_condition_is_drawn_once(spark):
    same, calls = counting(spark, lambda n: n)
    values = column(spark.range(200).select(F.when(F.rand() < 0.5, same("id")).otherwise(-1)))
    assert all(value in (n, -1) for n, value in enumerate(values))
    assert calls.value == 200 - values.count(-1)


def test_random_expressions_match_python(spark):
    draw = random.Random(4)
    step = F.udf(lambda n: n * 3 % 7, "long")

    def make(depth):
        if not depth:
            return F.col("id"), lambda n: n
        (a, f), (b, g), (c, h) = (make(draw.randrange(depth)) for _ in range(3))
        return draw.choice(
            [
                (step(a), lambda n: f(n) * 3 % 7),
                (step(a) + b, lambda n: f(n) * 3 % 7 + g(n)),
                (F.when(step(a) > 3, b).otherwise(step(c)), lambda n: g(n) if f(n) * 3 % 7 > 3 else h(n) * 3 % 7),
                (F.coalesce(F.when(a > 2, step(b)), c), lambda n: g(n) * 3 % 7 if f(n) > 2 else h(n)),
            ]
        )

    columns, functions = zip(*(make(4) for _ in range(12)), strict=True)
    assert spark.range(9).select(*columns).collect() == [tuple(f(n) for f in functions) for n in range(9)]


def test_chained_calls_share_a_trip_and_unread_ones_are_not_made(spark, capsys):
    more, calls = counting(spark, lambda n: n + 1)
    frame = spark.range(3).select(more(more("id")).alias("a"), more("id").alias("b"))
    frame = frame.withColumn("c", more("a")).withColumn("unread", more("c")).drop("unread")
    assert frame.collect() == [(2, 1, 3), (3, 2, 4), (4, 3, 5)]
    assert calls.value == 9
    frame.explain()
    assert capsys.readouterr().out.partition("== Last Run")[0].count("PythonWorkers") == 1


def test_a_nondeterministic_column_is_computed_once(either):
    draw = F.udf(lambda: random.random(), "double").asNondeterministic()
    frame = either.range(50).select(draw().alias("a"), draw().alias("other")).withColumn("b", F.col("a"))
    assert all(row.a == row.b < 0.9 and row.a != row.other for row in frame.filter("a < 0.9").collect())


def test_a_limit_stops_the_work_early(spark):
    same, calls = counting(spark, lambda n: n)
    numbers = spark.range(10**12)
    assert column(numbers.select(same("id") + 1).limit(3)) == [1, 2, 3]
    assert calls.value == 3
    assert column(numbers.filter(same("id") % 1000 == 999).limit(3)) == [999, 1999, 2999]
    assert calls.value < 10_000
    assert column(spark.range(6000).filter(same("id") > 5997).limit(5)) == [5998, 5999]
    assert column(spark.range(6000).filter("id < 0").filter(same("id") > 0).limit(5)) == []


def test_a_cached_plan_runs_its_function_once(spark):
    same, calls = counting(spark, lambda n: n)
    frame = spark.range(4).select(same("id").alias("n")).cache()
    assert (frame.count(), column(frame.select(same("n")))) == (4, [0, 1, 2, 3])
    assert calls.value == 8


def test_variables_are_fixed_when_the_function_is_applied(spark):
    offsets = spark.sparkContext.broadcast({1: 10, 2: 20})
    frame = spark.range(1)
    for key in (1, 2):
        frame = frame.withColumn(str(key), F.udf(lambda n: n + offsets.value[key], "long")("id"))  # noqa: B023
    assert frame.collect() == [(0, 10, 20)]


def test_a_compiled_function_is_forgotten_with_its_last_plan(spark):
    def shifted(by):
        """The second row overflows in SQL, so it goes to the interpreter."""
        return spark.range(2).select(F.udf(lambda n: (n * 2**62 * 4 + by) % 1000, "long")("id"))

    def registered():
        gc.collect()
        assert column(kept) == [0, 616]
        return spark._database.fetch("SELECT count(*) FROM duckdb_functions() WHERE function_name LIKE 'kernel%'")

    kept = shifted(0)
    before = registered()
    assert [column(shifted(by)) for by in range(5)] == [[by, 616 + by] for by in range(5)]
    assert registered() == before


def test_arguments_by_name(spark):
    minus = spark.udf.register("minus", lambda a, b: a - b, "long")
    frame = spark.range(3, 4).select(minus(b="id", a=F.lit(10)), minus(a="id", b=F.lit(10)))
    assert frame.columns[0] == "minus(b => id, a => 10)"
    assert frame.collect() == [(7, -7)]
    assert column(spark.sql("SELECT minus(5, b => 1)")) == [4]


def test_an_error_shows_only_the_users_frames(spark):
    def divide(n):
        return 1 // n

    with pytest.raises(PythonException, match="ZeroDivisionError") as raised:
        spark.range(2).select(F.udf(divide)("id")).collect()
    assert str(raised.value).count('File "') == 1
    with pytest.raises(PythonException, match="StopIteration"):
        spark.range(2).select(F.udf(lambda _: next(iter(())))("id")).collect()


def test_places_where_a_function_cannot_stand(spark):
    same, numbers = F.udf(lambda *n: id(n) != 0, "boolean"), spark.range(2)
    with pytest.raises(AnalysisException, match="LAMBDA_FUNCTION_WITH_PYTHON_UDF"):
        numbers.select(F.transform(F.array("id"), lambda n: same(n)))
    with pytest.raises(AnalysisException, match="PYTHON_UDF_IN_ON_CLAUSE"):
        numbers.join(numbers.toDF("other"), same("id", "other"), "left").collect()
    with pytest.raises(AnalysisException, match="UNSUPPORTED_EXPR_FOR_WINDOW"):
        numbers.select(same("id").over(Window.partitionBy()))
    spark.udf.register("same", same)
    with pytest.raises(PySparkNotImplementedError, match="enclosing query"):
        spark.sql("SELECT (SELECT count(*) FROM range(2) b WHERE same(a.id, b.id)) FROM range(2) a").collect()

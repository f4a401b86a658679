import datetime as dt
import functools
import operator
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from pyrite.errors import AnalysisException, ArithmeticException, PySparkException, PySparkNotImplementedError
from pyrite.sql import Observation, Row
from pyrite.sql import functions as F
from pyrite.sql import types as T


@pytest.fixture
def staff(spark):
    rows = [(1, "Ann", None), (2, "Bo", 1), (3, "Cy", 1), (4, "Di", 2)]
    return spark.createDataFrame(rows, "id int, name string, boss int")


def condition_of(action):
    with pytest.raises(PySparkException) as caught:
        action()
    return caught.value.getCondition().split(".")[0]


def test_a_bad_name_fails_where_it_is_written(staff):
    with pytest.raises(AnalysisException, match="Did you mean `name`"):
        staff.select("nmae")
    with pytest.raises(AttributeError):
        _ = staff.nmae


def test_a_filter_or_a_sort_may_use_a_dropped_column(staff):
    names = staff.select("name")
    assert names.filter(staff.id > 2).orderBy(F.desc("id")).collect() == [("Di",), ("Cy",)]


def test_a_self_join_is_resolved_by_lineage(staff):
    bosses = staff.filter("id < 3")
    pairs = staff.join(bosses, staff.boss == bosses.id).select(staff.name, bosses.name)
    assert sorted(pairs.collect()) == [("Bo", "Ann"), ("Cy", "Ann"), ("Di", "Bo")]
    assert staff.join(staff, staff.id == staff.id).count() == 4
    assert condition_of(lambda: staff.join(staff, "id").select(staff.name)) == "AMBIGUOUS_COLUMN_REFERENCE"


def test_a_join_with_an_aggregate_of_itself(staff):
    sizes = staff.groupBy("boss").count()
    joined = staff.join(sizes, staff.id == sizes.boss).drop(sizes.boss)
    assert sorted(joined.collect()) == [(1, "Ann", None, 2), (2, "Bo", 1, 1)]


def test_both_keys_of_a_join_by_name_can_be_selected(spark, staff):
    other = spark.createDataFrame([(4,), (5,)], "id int")
    joined = staff.join(other, "id", "full").withColumn("one", F.lit(1)).filter("id > 3")
    assert sorted(joined.select("id", staff.id, other.id).collect()) == [(4, 4, 4), (5, None, 5)]


def test_a_column_of_another_frame_is_refused(spark, staff):
    assert condition_of(lambda: staff.select(spark.range(1).id)) == "MISSING_ATTRIBUTES"


def test_column_edits(staff):
    edited = (
        staff.withColumns({"ID": F.col("id") * 2, "a.b": F.lit("x")})
        .withColumnRenamed("NAME", "who")
        .drop("boss", "nothing")
    )
    assert edited.columns == ["ID", "who", "a.b"]
    assert edited.select("`a.b`", "id").first() == ("x", 2)
    assert staff.withMetadata("id", {"unit": "n"}).select("id").schema[0].metadata == {"unit": "n"}


def test_union_by_name_matches_nested_fields(spark):
    left = spark.sql("SELECT 1 AS a, named_struct('x', 1) AS s")
    right = spark.sql("SELECT named_struct('y', 'b', 'x', 2) AS s, 2.5 AS c")
    rows = left.unionByName(right, allowMissingColumns=True).collect()
    assert [row.asDict(True) for row in rows] == [
        {"a": 1, "s": {"x": 1, "y": None}, "c": None},
        {"a": None, "s": {"x": 2, "y": "b"}, "c": Decimal("2.5")},
    ]
    assert condition_of(lambda: left.unionByName(right)) == "UNRESOLVED_COLUMN_AMONG_FIELD_NAMES"


def test_a_union_by_name_keeps_the_columns_of_its_first_frame(spark):
    left = spark.range(2)
    both = left.unionByName(spark.sql("SELECT 'x' AS s"), allowMissingColumns=True)
    assert both.select(left.id + 1, "s").collect() == [(1, None), (2, None), (None, "x")]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT array(id) AS x FROM range(1) GROUP BY ROLLUP (id)",
        "SELECT transform(array(id), n -> n + 1) AS x FROM range(1) GROUP BY ROLLUP (id)",
        "SELECT first(array(id)) OVER (ORDER BY id) AS x FROM range(1) GROUP BY CUBE (id)",
        "WITH RECURSIVE r(x, n) AS (SELECT array(1), 0 UNION ALL SELECT array(int(NULL)), 1 FROM r WHERE n = 0) "
        "SELECT x FROM r",
    ],
)
def test_the_schema_allows_the_nulls_inside_a_value(spark, query):
    frame = spark.sql(query)
    assert ([None],) in frame.collect()
    assert frame.schema["x"].dataType.containsNull


def test_missing_values(spark):
    frame = spark.createDataFrame([(1, float("nan"), None), (None, 2.5, "a")], "i int, d double, s string")
    assert frame.fillna(7.9).collect() == [(1, 7.9, None), (7, 2.5, "a")]
    assert frame.na.fill({"s": 5, "d": 0}).collect() == [(1, 0.0, "5"), (None, 2.5, "a")]
    assert frame.dropna(thresh=2).collect() == [(None, 2.5, "a")]
    stairs = spark.range(38).selectExpr(*[f"if(id > {n}, id, NULL) AS c{n}" for n in range(37)])
    assert [stairs.dropna(thresh=least).count() for least in (0, 2, 19, 36, 38)] == [38, 36, 19, 2, 0]
    assert (frame.dropna().count(), frame.dropna("all").count(), frame.dropna(subset="d").count()) == (0, 2, 1)
    assert frame.replace([1, 2.5], [9, None]).select("i", F.col("d").isNull()).collect() == [(9, False), (None, True)]


def test_reshaping(spark):
    sales = spark.createDataFrame([("a", 1, 10), ("a", 2, 20), ("b", 1, 30)], "shop string, day int, sold int")
    wide = sales.groupBy("shop").pivot("day").sum("sold").orderBy("shop")
    assert (wide.columns, wide.collect()) == (["shop", "1", "2"], [("a", 10, 20), ("b", 30, None)])
    assert wide.unpivot("shop", None, "day", "sold").dropna().collect() == [
        ("a", "1", 10),
        ("a", "2", 20),
        ("b", "1", 30),
    ]
    assert wide.transpose().collect() == [Row(key="1", a=10, b=30), Row(key="2", a=20, b=None)]
    assert sales.select("shop").zip(sales.select(sales.sold + 1)).collect() == [("a", 11), ("a", 21), ("b", 31)]


def test_subqueries_of_frames(staff):
    reports = staff.alias("r").filter(F.col("r.boss") == F.col("s.id").outer())
    bosses = staff.alias("s").filter(reports.exists()).select("name", reports.select(F.count("*")).scalar())
    assert sorted(bosses.collect()) == [("Ann", 2), ("Bo", 1)]


def test_observation(staff):
    observation = Observation()
    assert staff.observe(observation, F.count("boss").alias("n")).filter("id = 1").count() == 1
    assert observation.get == {"n": 3}


def test_parameters_are_values_and_never_sql(spark, staff):
    text = "x' OR '1' = '1"
    assert spark.sql("SELECT :a, :b", {"a": text, "b": dt.date(2020, 1, 2)}).first() == (text, dt.date(2020, 1, 2))
    assert spark.sql("SELECT ? + ?", [1, 2]).first() == (3,)
    assert spark.sql(
        "SELECT {c} FROM {t} WHERE name IN {names}", c=staff.id, t=staff, names=["Bo", text]
    ).collect() == [(2,)]
    assert condition_of(lambda: spark.sql("SELECT :missing")) == "UNBOUND_SQL_PARAMETER"


def test_show(spark, capsys):
    frame = spark.sql(
        "SELECT * FROM VALUES ('漢字', array(1e10, NULL), x'01ff'), ('a\\nb', NULL, NULL), ('c', NULL, NULL) t(s, a, b)"
    )
    frame.show(2, truncate=10)
    assert capsys.readouterr().out.splitlines() == [
        "+----+----------+-------+",
        "|   s|         a|      b|",
        "+----+----------+-------+",
        "|漢字|[1.0E10...|[01 FF]|",
        "|a\\nb|      NULL|   NULL|",
        "+----+----------+-------+",
        "only showing top 2 rows",
    ]


def test_print_schema_and_explain(spark, capsys):
    frame = spark.sql("SELECT map(1, array(struct(id))) AS m FROM range(3) WHERE id > 1")
    frame.printSchema()
    assert capsys.readouterr().out.splitlines()[:5] == [
        "root",
        " |-- m: map (nullable = false)",
        " |    |-- key: integer",
        " |    |-- value: array (valueContainsNull = false)",
        " |    |    |-- element: struct (containsNull = false)",
    ]
    frame.filter("m IS NOT NULL").explain(True)
    titles = [line for line in capsys.readouterr().out.splitlines() if line.startswith("==")]
    assert titles == [
        f"== {title} Plan ==" for title in ("Parsed Logical", "Analyzed Logical", "Optimized Logical", "Physical")
    ]
    frame.explain("codegen")
    assert "SELECT CAST(" in capsys.readouterr().out


def test_types_round_trip_through_json_and_ddl():
    schema = T.DataType.fromDDL(
        "`a b` decimal(5,2) NOT NULL COMMENT 'it''s', m map<string,array<struct<t:timestamp_ntz>>>, i interval day"
    )
    assert T.StructType.fromJson(schema.jsonValue()) == schema
    assert T.DataType.fromDDL(schema.toDDL()) == schema


def test_errors_have_sparks_class_and_no_duckdb_text(spark):
    with pytest.raises(ArithmeticException) as caught:
        spark.range(1, 3).select(F.col("id") * (2**62)).collect()
    assert caught.value.getCondition() == "ARITHMETIC_OVERFLOW"
    assert "INT64" not in str(caught.value)


def test_a_column_that_nothing_reads_does_not_fail(spark):
    assert spark.range(2).withColumn("inverse", 1 / F.col("id")).select("id").collect() == [(0,), (1,)]


def test_a_setting_that_changes_results_is_never_ignored(spark):
    with pytest.raises(PySparkNotImplementedError, match="groupByOrdinal"):
        spark.conf.set("spark.sql.groupByOrdinal", False)
    assert condition_of(lambda: spark.conf.set("spark.sql.session.timeZone", "Mars/Base")) == "INVALID_CONF_VALUE"
    spark.conf.set("spark.executor.memoryOverhead", "1g")
    spark.conf.set("fs.s3a.secret.key", "hunter2")
    assert "hunter2" not in str(spark.sql("SET").collect())


def test_long_chains(spark):
    frame = spark.range(2)
    for _ in range(500):
        frame = frame.withColumn("id", F.col("id") + 1)
    assert frame.collect() == [(500,), (501,)]
    for _ in range(40):
        frame = frame.withColumn("id", (F.col("id") + F.col("id")) % 1000)
    assert frame.collect() == [(n * 2**40 % 1000,) for n in (500, 501)]
    assert functools.reduce(lambda a, b: a.union(b), [spark.range(1)] * 300).count() == 300
    assert (
        spark.range(2000).filter(functools.reduce(operator.or_, [F.col("id") == n for n in range(1000)])).count()
        == 1000
    )


def test_a_chain_of_guarded_conditions_that_nests_to_the_right(spark):
    condition = F.lit(False)
    for n in range(40):
        condition = (F.round(100 / F.col("id") / (n + 1), 2) == 5) | condition
    assert [row.id for row in spark.range(25).filter((F.col("id") != 0) & condition).collect()] == [1, 2, 4, 5, 10, 20]


def test_many_conditions_that_can_raise_make_a_statement_of_linear_size(spark, capsys):
    def statement_size(count):
        spark.range(5).filter(" AND ".join(f"id * {n} < 999" for n in range(count))).explain("codegen")
        return len(capsys.readouterr().out)

    assert statement_size(200) < 2.5 * statement_size(100)


def test_nesting_past_the_limit_is_refused(spark):
    deep = functools.reduce(operator.add, [F.col("id")] * 10_000)
    assert condition_of(lambda: spark.range(1).select(deep)) == "FAILED_TO_PARSE_TOO_COMPLEX"
    for text in (
        "SELECT " + "(" * 100_000 + "1" + ")" * 100_000,
        "SELECT * FROM (" * 20_000 + "SELECT 1" + ")" * 20_000,
    ):
        assert condition_of(lambda text=text: spark.sql(text)) == "FAILED_TO_PARSE_TOO_COMPLEX"


def test_queries_from_several_threads(spark):
    with ThreadPoolExecutor(4) as pool:
        totals = list(pool.map(lambda n: spark.range(n).agg(F.sum("id")).first()[0], range(1, 40)))
    assert totals == [sum(range(n)) for n in range(1, 40)]


def test_a_query_can_be_cancelled(spark):
    finished = threading.Event()

    def keep_cancelling():
        while not finished.is_set():
            time.sleep(0.05)
            spark.sparkContext.cancelAllJobs()

    canceller = threading.Thread(target=keep_cancelling)
    canceller.start()
    try:
        with pytest.raises(PySparkException, match=r"(?i)cancel"):
            spark.range(10**14).filter("id * 3 % 7 = id % 5").count()
    finally:
        finished.set()
        canceller.join()
    assert spark.range(3).count() == 3


def test_importing_all_functions_replaces_no_module():
    names = {"time": time}
    exec("from pyrite.sql.functions import *", names)
    assert names["time"] is time
    assert names["col"] is F.col


def test_a_long_list_of_values_inside_a_lambda(spark):
    evens = list(range(0, 200, 2))
    kept = F.filter(F.array("id", F.col("id") + 1), lambda item: item.isin(evens) & F.col("id").isin(evens))
    assert spark.range(3).select(kept).collect() == [([0],), ([],), ([2],)]

from dataclasses import dataclass

import pyarrow as pa
import pytest

from pyrite.errors import AnalysisException, PySparkAttributeError, PythonException
from pyrite.sql import functions as F
from pyrite.sql.types import StructType
from pyrite.sql.udtf import AnalyzeResult, OrderingColumn, PartitioningColumn, SelectedColumn


@pytest.fixture
def count_to(spark):
    @F.udtf(returnType="n int, square string")
    class CountTo:
        def eval(self, end, start=0):
            return ((n, n * n) for n in range(start, end))

    return spark.udtf.register("count_to", CountTo)


@pytest.fixture
def gather(spark):
    @F.udtf(returnType="ids array<long>")
    class Gather:
        def __init__(self):
            self.ids = []

        def eval(self, row, most=100):
            self.ids.append(row["id"])
            if len(self.ids) == most:
                raise F.SkipRestOfInputTableException

        def terminate(self):
            yield (self.ids,)

    return spark.udtf.register("gather", Gather)


def test_calls(spark, count_to):
    assert count_to(F.lit(3), start=F.lit(1)).collect() == [(1, "1"), (2, "4")]
    assert spark.sql("SELECT t.a FROM count_to(end => 2) t(a, b)").collect() == [(0,), (1,)]
    assert count_to(F.lit(25_000)).count() == 25_000
    with pytest.raises(AnalysisException, match="NOT_A_SCALAR_FUNCTION"):
        spark.sql("SELECT count_to(1)")


def test_lateral_joins(spark, count_to):
    inner = [(1, 0), (2, 0), (2, 1)]
    assert spark.sql("SELECT id, n FROM range(3), LATERAL count_to(id)").collect() == inner
    assert spark.sql("SELECT id, t.n FROM range(3) LEFT JOIN LATERAL count_to(id) t").collect() == [(0, None), *inner]
    joined = spark.range(3).lateralJoin(count_to(F.col("id").outer()), F.col("n") > 0)
    assert joined.collect() == [(2, 1, "1")]


def test_the_rows_of_terminate_follow_the_last_row(spark):
    cleaned = spark.sparkContext.accumulator(0)

    class Echo:
        def eval(self, n):
            yield {"n": n}

        def terminate(self):
            yield -1

        def cleanup(self):
            cleaned.add(1)

    spark.udtf.register("echo", F.udtf(Echo, returnType="n int"))
    assert spark.sql("SELECT * FROM range(0, 2, 1, 1), LATERAL echo(id)").collect() == [(0, 0), (1, 1), (1, -1)]
    assert cleaned.value == 1


def test_table_arguments(spark, gather):
    spark.range(5).createOrReplaceTempView("t")
    answers = {
        "TABLE(t)": [[0, 1], [2, 3, 4]],
        "TABLE(SELECT * FROM t) PARTITION BY id % 2 ORDER BY id DESC": [[4, 2, 0], [3, 1]],
        "row => TABLE t PARTITION BY (id % 2, id > 3), most => 1": [[0], [4], [1]],
        "TABLE(t) WITH SINGLE PARTITION ORDER BY (id % 2, -id), 4": [[4, 2, 0, 3]],
    }
    assert {
        args: [row.ids for row in spark.sql(f"SELECT * FROM gather({args})").collect()] for args in answers
    } == answers
    table = spark.range(3).asTable().withSinglePartition().orderBy(F.desc("id"))
    assert gather(table).collect() == [([2, 1, 0],)]


def test_analyze(spark):
    @dataclass
    class Result(AnalyzeResult):
        factor: int = 0

    @F.udtf
    class Scaled:
        def __init__(self, result):
            self.factor, self.values = result.factor, []

        @staticmethod
        def analyze(table, name, factor):
            assert table.isTable and table.dataType.names == ["id"] and name.isConstantExpression
            return Result(
                StructType().add(name.value, "array<long>"),
                partitionBy=[PartitioningColumn("id % 2")],
                orderBy=[OrderingColumn("id", ascending=False)],
                select=[SelectedColumn("id + 1", "next")],
                factor=factor.value,
            )

        def eval(self, row, name, factor):
            self.values.append(row.next * self.factor)

        def terminate(self):
            yield (self.values,)

    frame = Scaled(spark.range(4).asTable(), F.lit("out"), factor=F.lit(10))
    assert (frame.columns, frame.collect()) == (["out"], [([30, 10],), ([40, 20],)])
    with pytest.raises(AnalysisException, match="FAILED_TO_ANALYZE_IN_PYTHON"):
        Scaled(F.lit(1), F.lit(2), F.lit(3))


def test_arrow_table_functions(spark):
    @F.arrow_udtf(returnType="n long, label string")
    class Sizes:
        def eval(self, rows, labels):
            yield pa.table({"label": labels[:1], "n": [len(rows["id"])]})

    assert Sizes(spark.range(5).asTable(), F.lit("x")).collect() == [(2, "x"), (3, "x")]


def test_bad_functions(spark):
    def returning(result):
        return F.udtf(type("Bad", (), {"eval": lambda self: result}), returnType="a int, b int")

    with pytest.raises(PythonException, match="UDTF_RETURN_SCHEMA_MISMATCH"):
        returning([(1,)])().collect()
    with pytest.raises(PythonException, match="UDTF_RETURN_NOT_ITERABLE"):
        returning(1)().collect()
    with pytest.raises(PySparkAttributeError, match="INVALID_UDTF_NO_EVAL"):
        F.udtf(object, returnType="a int")

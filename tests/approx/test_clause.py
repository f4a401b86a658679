"""The grammar, and a bounded query as a part of others."""

import subprocess
import sys
from pathlib import Path

import pytest
from estimates import path_of

from pyrite.errors import AnalysisException, ParseException

SUM = "SELECT id % 2 AS k, sum(id) AS s FROM range(4) GROUP BY 1"


@pytest.mark.parametrize(
    ("text", "bound"),
    [
        (f"{SUM} ERROR WITHIN 5%", "ERROR WITHIN 5% AT CONFIDENCE 95%"),
        (f"{SUM} error within 0.5 percent at confidence 99.9% ORDER BY k LIMIT 5;", "0.5% AT CONFIDENCE 99.9%"),
        (f"{SUM} ORDER BY k LIMIT 5 WITHIN 2 SECONDS", "WITHIN 2 SECONDS"),
        (f"{SUM} WITHIN 250 MILLISECONDS AT CONFIDENCE 90%", "WITHIN 0.25 SECONDS AT CONFIDENCE 90%"),
        (f"WITH t AS ({SUM}) SELECT * FROM t WITHIN 1 MINUTE", "WITHIN 60 SECONDS"),
        (f"SELECT * FROM ({SUM}) ERROR WITHIN 0%", "ERROR WITHIN 0%"),
        (f"SELECT * FROM ({SUM} ERROR WITHIN 5%) WHERE s_error = 0", "ERROR WITHIN 5%"),
        ("FROM range(4) |> AGGREGATE sum(id) s GROUP BY id % 2 k ERROR WITHIN 5%", "ERROR WITHIN 5%"),
    ],
)
def test_forms(spark, text, bound):
    frame = spark.sql(text)
    assert frame.dtypes == [("k", "bigint"), ("s", "bigint"), ("s_error", "double")]
    assert sorted(frame.collect()) == [(0, 2, 0), (1, 4, 0)]
    assert bound in spark.sql(f"EXPLAIN {text}").first()[0]


def test_its_words_are_still_names(spark):
    assert spark.sql("SELECT error within FROM VALUES 1 error(error)").columns == ["within"]
    text = "SELECT error, count(*) sample FROM VALUES 1 AS samples(error) GROUP BY error WITHIN 2 SECONDS"
    assert spark.sql(text).first().asDict() == {"error": 1, "sample": 1, "sample_error": 0}


def test_each_aggregate_of_a_union_has_an_error(spark):
    assert spark.sql(f"SELECT 1, 2 UNION ALL {SUM} ERROR WITHIN 5%").columns == ["1", "2", "2_error"]


@pytest.mark.parametrize(
    ("clause", "error"),
    [
        ("ERROR WITHIN 100%", AnalysisException),
        ("ERROR WITHIN 5% AT CONFIDENCE 0.95%", AnalysisException),
        ("WITHIN 0 SECONDS", AnalysisException),
        ("ERROR WITHIN 0.05", ParseException),
        ("ERROR WITHIN 5% AT CONFIDENCE 95", ParseException),
        ("WITHIN 2 DAYS", ParseException),
        ("ERROR WITHIN 5% WITHIN 2 SECONDS", ParseException),
    ],
)
def test_bad_bounds(spark, clause, error):
    with pytest.raises(error):
        spark.sql(f"{SUM} {clause}")


@pytest.mark.parametrize("arguments", [(5,), (0.05, 95), ("5%",), (float("nan"),), (None,)])
def test_bad_arguments(spark, arguments):
    with pytest.raises(AnalysisException, match="INVALID_APPROXIMATION_BOUND"):
        spark.sql(SUM).withinError(*arguments)


def test_the_result_is_a_dataframe_like_any(spark, tmp_path):
    frame = spark.range(100_000).selectExpr("id % 3 AS k", "id").groupBy("k").avg("id").withinError(0.05)
    rows = sorted(frame.collect())
    assert path_of(frame).startswith("Estimated") and all(0 < row[2] < 2500 for row in rows)
    frame.write.parquet(str(tmp_path / "out"))
    assert sorted(spark.read.parquet(str(tmp_path / "out")).collect()) == sorted(frame.rdd.collect()) == rows
    assert frame.join(frame, "k").count() == 3
    frame.createOrReplaceGlobalTempView("means")
    assert sorted(spark.newSession().table("global_temp.means").collect()) == rows
    spark.catalog.dropGlobalTempView("means")
    assert sorted(frame.cache().collect()) == rows


def test_other_programs_do_not_load_it(tmp_path):
    code = """if True:
        import sys
        from pyrite.sql import SparkSession
        spark = SparkSession.builder.getOrCreate()
        spark.sql("SELECT sum(id) FROM range(3)").collect()
        print([name for name in sys.modules if "approx" in name or name == "numpy"])"""
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "[]\n"


def test_example(tmp_path):
    example = Path(__file__).parents[2] / "examples/approximate_query.py"
    shown = subprocess.check_output([sys.executable, "-m", "pyrite", "submit", example], cwd=tmp_path, text=True)
    assert "Estimated from the sample by_city" in shown and shown.count("Vaduz") >= 3
    assert not list(tmp_path.iterdir())

from pyrite.sql import extensions
from pyrite.sql import functions as F
from pyrite.sql.extensions import plans


def test_a_rule_applies_everywhere_in_its_session_only(spark):
    def cap_limits(plan):
        return plan.replace(count=2) if isinstance(plan, plans.Limit) and plan.count > 2 else plan

    other = spark.newSession()
    extensions.add_rule(spark, cap_limits)
    query = "SELECT (SELECT count(*) FROM (SELECT * FROM range(9) LIMIT 5))"
    assert (spark.sql(query).first()[0], other.sql(query).first()[0]) == (2, 5)


def test_functions_in_spark_sql_and_in_duckdb_sql(spark):
    extensions.add_function(spark, "net", ["double", "double"], "double", sql="_0 / (1 + _1)")
    extensions.add_function(spark, "plain", ["string"], "string", duckdb="strip_accents({0})")
    assert spark.sql("SELECT NET(150, 0.5)").first() == (100.0,)
    assert spark.range(1).select(F.call_function("plain", F.lit("café"))).first() == ("cafe",)

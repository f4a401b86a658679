"""Estimates and their intervals beside the exact answers, and the queries that must run exactly."""

import bounded_queries
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from estimates import check, path_of

from pyrite.sql import functions as F

ROWS = 150_000


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("facts")


@pytest.fixture
def spark(spark, folder):
    bounded_queries.register(spark, folder, ROWS)
    return spark


def view(spark, tmp_path, **columns):
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    spark.read.parquet(str(tmp_path / "t.parquet")).createOrReplaceTempView("t")


def test_seeded_queries(spark):
    tally = bounded_queries.run(spark, 5, 24)["all"]
    assert tally.keys() == {"queries", "estimated", "exact"}


def test_each_estimator(spark):
    for aggregates in [
        "count(*), count(y), count_if(share < 0.5), count(city, y), sum(x) FILTER (WHERE share > 0.3)",
        "sum(channel), try_sum(x), mean(y), sum(CAST(x AS DECIMAL(8, 2))), avg(CAST(y AS DECIMAL(5, 1))), sum(1)",
        "variance(x), var_pop(y), stddev(x), stddev_pop(y)",
        "median(x), percentile(y, 0.8), percentile_approx(channel, 0.7)",
        "percentile_disc(0.3) WITHIN GROUP (ORDER BY x DESC)",
        "sum(x) / sum(y), round(100 * avg(share), 1), sum(x) / nullif(count(y), 0), CAST(avg(x) AS INT), -sum(x)",
    ]:
        check(spark, f"SELECT kind, {aggregates} FROM uniform GROUP BY kind", error=0.2)
        check(spark, f"SELECT {aggregates} FROM uniform WHERE share < 0.9", keys=0, error=0.2)


@pytest.mark.parametrize("table", bounded_queries.DISTRIBUTIONS)
def test_rare_groups_are_kept_whole(spark, table):
    rows = check(spark, f"SELECT city, avg(x), count(*), percentile(y, 0.4) FROM {table} GROUP BY city", error=0.7)
    rare = sorted(row for row in rows if row.city >= 100)
    assert [row[2] for row in rare] == [1, 2, 6]
    assert {error for row in rare for error in row[4:]} == {0}


def test_keys_and_grouping_sets(spark):
    check(spark, "SELECT floor(share * 3), sum(x) FROM uniform GROUP BY 1")
    cube = "SELECT kind, channel % 2, avg(x) FROM uniform WHERE kind IS NOT NULL GROUP BY CUBE (kind, channel % 2)"
    check(spark, cube, keys=2)
    check(spark, "SELECT array(kind), NULL, avg(x) FROM uniform GROUP BY 1, 2", keys=2)
    times = "SELECT x, CASE WHEN channel > 0 THEN timestamp_seconds(share * 300) END AS time FROM uniform"
    check(spark, f"WITH e AS ({times}) SELECT window(time, '100 seconds'), sum(x) FROM e GROUP BY 1")
    check(spark, "SELECT DATE '2020-01-01' + int(channel), count(y) FROM uniform GROUP BY 1")


def test_a_group_that_a_filter_leaves_few_rows_of(spark):
    first = spark.sql("SELECT min(basket) FROM uniform WHERE kind = 'a'").first()[0]
    text = f"SELECT kind, count(*) FROM uniform WHERE kind <> 'a' OR hash(basket) = hash({first}L) GROUP BY kind"
    assert "a" in [row.kind for row in check(spark, text, path="Exact: with all")]


def test_groups_that_are_known_to_vanish(spark, tmp_path):
    numbers = np.arange(ROWS)
    view(spark, tmp_path, era=numbers // 50_000, day=numbers / 100, x=numbers % 7)
    assert len(check(spark, "SELECT era, sum(x) FROM t WHERE era <> 1 GROUP BY era")) == 2
    assert len(check(spark, "SELECT era, sum(x) FROM t WHERE day BETWEEN 10 AND 900 GROUP BY era")) == 2
    assert check(spark, "SELECT era, sum(x) FROM t WHERE day < -1 GROUP BY era") == []
    assert check(spark, "SELECT count(*), sum(x) FROM t WHERE day < -1", keys=0) == [(0, None, 0, 0)]


def test_one_row_that_outweighs_the_rest(spark, tmp_path):
    x, y, z = np.ones((3, ROWS))
    x[777], y[888], z[999] = 1e9, 1e-9, np.nan
    view(spark, tmp_path, id=np.arange(ROWS), x=x, y=y, z=z)
    check(spark, "SELECT sum(x), avg(x), stddev(x) FROM t", keys=0)
    check(spark, "SELECT sum(1 / y) FROM t", keys=0, path="Exact")
    check(spark, "SELECT sum(CASE WHEN id = 5 THEN 1e7 ELSE 1 END) FROM t", keys=0, path="Exact")
    check(spark, "SELECT avg(pow(y, -1)) FROM t", keys=0, path="Exact")
    check(spark, "SELECT avg(z) FROM t", keys=0, path="Exact")


def test_nan_for_a_missing_value(spark, tmp_path):
    numbers = np.arange(ROWS)
    view(spark, tmp_path, x=np.where(numbers % 3, numbers, np.nan), y=numbers % 10)
    check(spark, "SELECT count(x), sum(y), percentile(x, 0.3) FROM t", keys=0)
    check(spark, "SELECT avg(x) FROM t WHERE NOT isnan(x)", keys=0)
    check(spark, "SELECT sum(nanvl(x, 0)) FROM t WHERE x > 100000", keys=0)
    check(spark, "SELECT sum(x) FROM t", keys=0, path="Exact")


def test_a_function_with_no_rule_is_measured(spark):
    check(spark, "SELECT kind, avg(sin(share)), sum(length(string(basket))) FROM uniform GROUP BY kind")
    check(spark, "SELECT avg(10 / channel) FROM uniform WHERE channel + share > 1", keys=0)


def test_large_offsets_lose_no_digits(spark, tmp_path):
    view(spark, tmp_path, x=1e9 + np.random.default_rng(0).random(ROWS), n=np.full(ROWS, 2**62))
    check(spark, "SELECT avg(x) FROM t", keys=0)
    check(spark, "SELECT variance(x) FROM t", keys=0, path="Exact")
    check(spark, "SELECT try_sum(n) FROM t", keys=0, path="Exact")


def test_having_and_limits(spark):
    sizes = "SELECT kind, sum(share) AS s FROM zipf GROUP BY kind"
    assert len(check(spark, f"{sizes} HAVING count(*) > 20000")) == 2
    assert [row.kind for row in check(spark, f"{sizes} ORDER BY s DESC LIMIT 2")] == ["a", "b"]
    assert [row.kind for row in check(spark, f"{sizes} ORDER BY s DESC LIMIT 1 OFFSET 1")] == ["b"]
    assert [row.kind for row in check(spark, f"{sizes} ORDER BY kind LIMIT 2")] == [None, "a"]
    check(spark, "SELECT kind, avg(x) v FROM uniform GROUP BY kind ORDER BY v LIMIT 2", path="too near each other")
    check(spark, "SELECT kind, avg(share) v FROM uniform GROUP BY kind HAVING v > 0.5", path="too near the limit")


def test_joins_to_dimensions(spark):
    check(spark, "SELECT region, sum(x * rate) FROM shops s, lognormal f WHERE s.shop = f.shop GROUP BY 1", error=0.3)
    few = "(SELECT * FROM shops WHERE shop < 120)"
    check(spark, f"SELECT region, count(*) FROM uniform LEFT JOIN {few} USING (shop) GROUP BY 1")
    check(spark, f"SELECT region, count(*) FROM {few} RIGHT JOIN uniform USING (shop) GROUP BY 1")
    check(spark, f"SELECT kind, avg(x) FROM uniform ANTI JOIN {few} USING (shop) GROUP BY 1")
    check(spark, "SELECT kind, sum(x) FROM uniform WHERE shop IN (SELECT shop FROM shops WHERE rate > 1) GROUP BY 1")
    names = "VALUES (0, 'web'), (1, 'shop'), (9, 'post') AS d(channel, name)"
    assert len(check(spark, f"SELECT channel, sum(x) FROM uniform JOIN {names} USING (channel) GROUP BY 1")) == 2


def test_a_key_that_joins_many_rows(spark):
    spark.sql("CREATE TEMPORARY VIEW many AS SELECT if(id < 50000, 5, id) AS basket FROM range(51000)")
    check(spark, "SELECT count(*) FROM (SELECT basket FROM uniform) JOIN many USING (basket)", keys=0, path="Exact")


def test_a_join_of_two_large_tables(spark):
    text = "SELECT paid, sum(x) FROM uniform JOIN baskets USING (basket) GROUP BY paid"
    check(spark, text, error=0.15)
    report = path_of(spark.sql(text).withinError(0.15))
    assert "drawn on the join key basket" in report and "1 thinned by a Bloom filter" in report
    check(spark, "SELECT sum(a.x * b.share) FROM uniform a JOIN uniform b USING (basket)", keys=0, error=0.3)


@pytest.mark.parametrize(
    ("text", "keys", "reason"),
    [
        ("SELECT kind, max(x), avg(x) FROM uniform GROUP BY kind", 1, "max(double) has no estimator"),
        ("SELECT count(DISTINCT shop) FROM uniform", 0, "count(DISTINCT bigint) has no estimator"),
        ("SELECT percentile(x, array(0.5)) FROM uniform", 0, "has no estimator"),
        ("SELECT shop FROM shops", 1, "no aggregate"),
        ("SELECT avg(rate) FROM shops", 0, "too small"),
        ("SELECT basket, sum(x) FROM uniform WHERE basket < 9 GROUP BY 1", 1, "groups are so many"),
        ("SELECT avg(n) FROM (SELECT count(*) n FROM uniform GROUP BY shop)", 0, "another aggregate"),
        ("SELECT kind, rank() OVER (ORDER BY sum(x)) FROM uniform GROUP BY 1", 1, "window function follows"),
        ("SELECT format_number(avg(x), 1) FROM uniform", 0, "can't be carried"),
        ("SELECT avg(x) FROM uniform WHERE rand(1) < 0.5", 0, "drawn at random"),
        ("SELECT sum(share - 0.5) FROM uniform", 0, "the error is"),
        ("SELECT sum(_metadata.file_size) FROM parquet.`{}/uniform.parquet`", 0, "hidden"),
    ],
)
def test_what_runs_exactly(spark, folder, text, keys, reason):
    check(spark, text.format(folder), keys, path=reason)


def test_python_in_a_filter(spark):
    spark.udf.register("is_low", lambda share: share < 0.5, "boolean")
    check(spark, "SELECT sum(x) FROM uniform WHERE is_low(share)", keys=0)


def test_an_error_in_the_sample_is_the_exact_querys(spark):
    with pytest.raises(Exception, match="DIVIDE_BY_ZERO"):
        spark.sql("SELECT sum(x / channel) FROM uniform ERROR WITHIN 5%").collect()


def test_a_time_bound(spark):
    means = spark.table("lognormal").groupBy("kind").agg(F.avg("x").alias("v"))
    truth = dict(means.collect())
    assert path_of(means.withinTime(60)).startswith("Exact: the table is small enough")
    for kind, value, error in means.withinTime(1e-6).collect():
        assert 0 <= abs(value - truth.pop(kind)) <= error + 1e-9
    assert not truth and path_of(means.withinTime(1e-6)).startswith("Estimated")
    assert path_of(means.withinTime(60)).startswith("Exact: there was time")
    assert {row.kind: row.v for row in means.withinTime(60).collect()} == pytest.approx(dict(means.collect()))


def test_a_query_without_the_clause_is_exact(spark, folder):
    check(spark, "SELECT sum(x) FROM zipf", keys=0)
    values = pq.read_table(folder / "zipf.parquet")["x"].to_numpy()
    assert spark.sql("SELECT sum(x) FROM zipf").first()[0] == values.sum()

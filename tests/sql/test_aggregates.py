"""Aggregates on more rows than a case file holds, and the merging of their partial states."""

import math
import random
import statistics

import pytest

from pyrite.native.database import Database
from pyrite.planner.calls import Apply
from pyrite.planner.codegen import aggregates
from pyrite.planner.codegen.expressions import Lowerer, as_declared
from pyrite.planner.functions.registry import FUNCTIONS, Kind, fill
from pyrite.planner.parser import parse_expression
from pyrite.sql import Window
from pyrite.sql import functions as F

# Each column's Spark type, and the DuckDB expression of `i` that fills it.
COLUMNS = {
    "n": ("int", "nullif(i * i % 23, 2)::INTEGER"),
    "x": ("double", "CASE WHEN i % 5 > 0 THEN 1e6 + sin(i) + i * i / 99 END"),
    "wide": (
        "decimal(38,2)",
        "CAST(i * CASE WHEN i % 4 = 0 THEN 10000000000000000000000000000 ELSE 1 END AS DECIMAL(38,2))",
    ),
    "s": ("string", "'v' || nullif(i % 7, 1)"),
    "a": ("array<int>", "[nullif(i % 3, 1)::INTEGER, i::INTEGER]"),
}
CALLS = """
    count(n); count(n, x); count_if(n > 5); regr_count(n, x); sum(n); try_sum(wide); avg(x); try_avg(wide);
    regr_avgx(n, x); regr_avgy(n, x); `$product`(n + 1); bool_and(n > 0); bool_or(n > 17); bit_and(n); bit_or(n);
    bit_xor(n); min(s); max(x); min(a); max(a); min_by(s, x); max_by(n, a); first(n); first(x, true); last(n);
    mode(n, true); mode() WITHIN GROUP (ORDER BY s DESC); collect_list(n); collect_set(s);
    collect_set(n) RESPECT NULLS; collect_union(a); listagg(s, '}'); var_samp(x); var_pop(x); stddev_samp(n);
    stddev_pop(n); skewness(x); kurtosis(x); corr(n, x); covar_pop(n, x); covar_samp(n, x); regr_slope(n, x);
    regr_intercept(n, x); regr_r2(n, x); regr_sxx(n, x); regr_syy(n, x); regr_sxy(n, x); median(n);
    percentile(x, 0.3); percentile(x, 0.3, n); percentile_cont(0.2) WITHIN GROUP (ORDER BY n);
    percentile_disc(0.2) WITHIN GROUP (ORDER BY n); percentile_approx(n, 0.7); approx_count_distinct(x);
    histogram_numeric(n, 3); count_min_sketch(n, 0.5d, 0.5d, 1); bitmap_construct_agg(n);
    bitmap_or_agg(binary(s)); bitmap_and_agg(binary(s))
"""
CALLS = [text.strip() for text in CALLS.split(";")]


def resolved(spark, text):
    empty = spark.createDataFrame([], ", ".join(f"{name} {kind}" for name, (kind, _) in COLUMNS.items()))
    call = spark._analyzer().resolver(empty._plan).resolve(parse_expression(text))
    assert isinstance(call, Apply)
    return call, Lowerer({column.id: column.name for column in empty._plan.output})


class Inputs:
    """Stands for an operator's input, whose rows are ordered by `i`."""

    def __init__(self, lowerer):
        self.lowerer = lowerer
        self.relation = self

    def __getitem__(self, expr):
        return self.lowerer.lower(expr)

    def sort_keys(self):
        return ["i"]


@pytest.mark.parametrize("text", CALLS)
def test_merged_states_give_the_result_of_the_whole(spark, text):
    call, lowerer = resolved(spark, text)
    parts = aggregates.parts_of(call, merging=True)
    names = [f"state{n}" for n in range(len(parts))]
    states = ", ".join(
        f"{aggregates._part(p, call, Inputs(lowerer), None)} AS {n}" for p, n in zip(parts, names, strict=True)
    )
    merges = ", ".join(f"{p.merge.format(*names)} AS {n}" for p, n in zip(parts, names, strict=True))
    finish = as_declared(fill(call.function.duckdb or "{0}", call, *names[: len(aggregates.parts_of(call))]), call.type)
    rows = f"(SELECT i, {', '.join(f'{sql} AS {name}' for name, (_, sql) in COLUMNS.items())} FROM range(40) r(i))"

    def state_of(start, end):
        return f"SELECT {start} + {end} AS place, {states} FROM {rows} WHERE i >= {start} AND i < {end}"

    def merged(*pieces):
        return f"SELECT min(place) AS place, {merges} FROM ({' UNION ALL '.join(pieces)} ORDER BY place)"

    def result(state):
        return Database.current().fetch(f"SELECT {finish} FROM ({state})")[0][0]

    whole = result(state_of(0, 40))
    assert whole is not None
    whole = pytest.approx(whole, rel=1e-9) if isinstance(whole, float) else whole
    assert result(merged(state_of(0, 20), state_of(20, 40))) == whole
    # States of no rows, of one and of two; and a state that was merged before.
    early = merged(state_of(0, 0), state_of(0, 2), state_of(2, 4), state_of(4, 7))
    assert result(merged(early, state_of(7, 40), state_of(40, 41))) == whole
    assert result(merged(state_of(0, 0), state_of(40, 41))) == result(state_of(0, 0))


def test_each_aggregate_that_can_be_merged_is_tried(spark):
    tried = {resolved(spark, text)[0].function for text in CALLS}
    entries = {entry for entries in FUNCTIONS.values() for entry in entries if entry.kind is Kind.AGGREGATE}
    untried = [entry for entry in entries - tried if callable(entry.parts) or any(p.merge for p in entry.parts)]
    assert [entry.name for entry in untried] == []


def test_order_holds_on_a_million_rows(spark):
    rows = spark.range(1_000_000).select((-F.col("id")).alias("n")).sort("n")
    picks = F.first("n"), F.last("n"), F.max_by("n", F.lit(0)), F.collect_list("n")[123_456]
    result = rows.groupBy((F.col("n") % 2).alias("k")).agg(*picks).sort("k").collect()
    assert result == [(-1, -999_999, -1, -1, -753_087), (0, -999_998, 0, 0, -753_086)]


def test_lists_over_long_frames_keep_their_order(spark):
    frame = Window.orderBy(F.desc("id")).rowsBetween(-99, 0)
    rows = spark.range(3000).select("id", F.collect_list("id").over(frame)).collect()
    assert all(items == list(range(min(n + 99, 2999), n - 1, -1)) for n, items in rows)


def test_statistics_agree_with_python(spark):
    draw = random.Random(11)
    pairs = [(draw.gauss(5, 2), draw.expovariate(1)) for _ in range(501)]
    xs, ys = zip(*pairs, strict=True)
    line = statistics.linear_regression(xs, ys)
    expected = [
        (F.stddev("x"), statistics.stdev(xs)),
        (F.var_pop("y"), statistics.pvariance(ys)),
        (F.corr("x", "y"), statistics.correlation(xs, ys)),
        (F.regr_slope("y", "x"), line.slope),
        (F.regr_intercept("y", "x"), line.intercept),
        (F.median("x"), statistics.median(xs)),
        (F.percentile("y", [1 / 7, 2 / 7])[1], statistics.quantiles(ys, n=7, method="inclusive")[1]),
        (F.product(F.col("x") / 5), math.prod(x / 5 for x in xs)),
    ]
    columns, values = zip(*expected, strict=True)
    assert tuple(spark.createDataFrame(pairs, "x double, y double").select(*columns).first()) == pytest.approx(values)


def test_the_mode_of_a_constant_column(spark):
    assert spark.range(3).withColumn("c", F.lit(5)).select(F.mode("c", True)).first()[0] == 5


def test_distinct_values_are_joined_in_the_order_of_their_own_type(spark):
    query = "SELECT listagg(DISTINCT n, ' ') WITHIN GROUP (ORDER BY n) FROM VALUES (10), (9), (10) AS t(n)"
    assert spark.sql(query).first()[0] == "9 10"

"""Queries that are planned in another way once they are long or wide, against plain Python."""

import datetime as dt
import math
from collections import defaultdict
from decimal import Decimal

import pytest

from pyrite.sql import Row, Window
from pyrite.sql import functions as F

ROWS = [(n, n % 7 or None, n * n % 41 or None, n % 5 or None, f"s{n % 11}") for n in range(1500)]


@pytest.fixture
def large(spark):
    """Too large to count as a small input."""
    return spark.createDataFrame(ROWS, "id long, key int, kind int, x int, s string")


def grouped(key, value):
    groups = defaultdict(list)
    for row in ROWS:
        groups[key(row)].append(value(row))
    return groups


def present(values):
    return [value for value in values if value is not None]


def test_a_pivot_with_many_values(large):
    kinds = [3, None, *range(40, 8, -1), 99, 9]
    cells = grouped(lambda row: row[1:3], lambda row: row[3])
    pivoted = large.groupBy("key").pivot("kind", kinds)
    numbers = {row[0]: list(row[1:]) for row in pivoted.agg(F.sum("x"), F.count("x")).collect()}
    lists = {row[0]: list(row[1:]) for row in pivoted.agg(F.collect_list("x"), F.count("x")).collect()}
    assert set(numbers) == set(lists) == {row[1] for row in ROWS}
    for key in numbers:
        found = [cells.get((key, kind)) for kind in kinds]
        sums = [(sum(present(xs)) or None, len(present(xs))) if xs else (None, None) for xs in found]
        assert numbers[key] == [value for pair in sums for value in pair]
        assert lists[key] == [value for xs in found for value in (present(xs or ()), len(present(xs or ())))]


def test_a_pivot_keeps_the_groups_that_have_none_of_its_values(large):
    absent = list(range(100, 120))
    assert [tuple(row) for row in large.where("key = 1").groupBy("key").pivot("kind", absent).max("x").collect()] == [
        (1, *[None] * 20)
    ]
    assert tuple(large.where("id < 0").groupBy().pivot("kind", absent).agg(F.collect_set("s")).first()) == ([],) * 20


def test_windows_that_gather_a_whole_partition(large):
    by_key, texts = Window.partitionBy("key"), grouped(lambda row: row[1], lambda row: row[4])
    calls = [
        F.collect_list("s").over(by_key),
        F.collect_set("x").over(Window.partitionBy()),
        F.row_number().over(by_key.orderBy("id")),
        F.count("*").over(by_key),
    ]
    places = {
        id_: n for ids in grouped(lambda row: row[1], lambda row: row[0]).values() for n, id_ in enumerate(ids, 1)
    }
    expected = [(id_, texts[key], [1, 2, 3, 4], places[id_], len(texts[key])) for id_, key, *_ in ROWS]
    assert sorted(map(tuple, large.select("id", *calls).collect())) == expected


def test_the_size_of_a_set_over_a_window(large):
    recent = Window.orderBy("id").rowsBetween(-4, -1)
    sizes = [F.size(F.collect_set("kind").over(window)) for window in (recent, Window.partitionBy("key"))]
    kinds = grouped(lambda row: row[1], lambda row: row[2])
    expected = [
        (n, len({row[2] for row in ROWS[max(n - 4, 0) : n]} - {None}), len(set(kinds[key]) - {None}))
        for n, key, *_ in ROWS
    ]
    assert sorted(map(tuple, large.select("id", *sizes).collect())) == expected


def test_many_aggregates_in_turn_keep_the_order_of_a_few_rows(spark):
    frame = spark.createDataFrame([(3, 1), (1, 2), (2, 3), (1, 4)], "a int, b int")
    for _ in range(40):
        frame = frame.groupBy("a").agg(F.max("b").alias("b"))
    assert sorted(map(tuple, frame.collect())) == [(1, 4), (2, 3), (3, 1)]


@pytest.mark.parametrize(
    "values",
    [
        [-(2**63), 2**63 - 1, 0],
        ["", "it's", 'a"\\b', "é\U0001f600", "\x00\x01\x02\n", "null", "NULL", " [1, 2] "],
        [math.inf, -math.inf, 5e-324, 0.1, 1.7976931348623157e308],
        [Decimal("-1.50"), Decimal("12345678901234567890.25")],
        [dt.date(1, 1, 1), dt.date(9999, 12, 31)],
        [dt.datetime(2020, 1, 2, 3, 4, 5, 6)],
    ],
)
def test_long_lists_of_literals(spark, values):
    many = [*values * 40, None]
    one = spark.range(1)
    assert one.select(F.lit(many)).first()[0] == many
    rows = one.select(F.explode(F.lit(values)).alias("v"))
    assert [row[0] for row in rows.select(F.col("v").isin(many[:-1])).collect()] == [True] * len(values)
    others = [*values[1:] * 40, *[None] * 40]
    assert rows.select(F.col("v").isin(others)).first()[0] is None
    listed = ", ".join(["(?, NULL)"] * len(many))
    assert [tuple(row) for row in spark.sql(f"VALUES {listed}", many).collect()] == [(value, None) for value in many]


def test_renamings_apply_one_after_another(spark):
    frame = spark.createDataFrame([(1, 2, 3)], "a int, B int, c int")
    assert frame.withColumnsRenamed({"a": "b", "b": "x", "x": "y", "c": "a", "A": "z"}).columns == ["y", "y", "z"]


@pytest.mark.parametrize(
    "keys", [[*range(60, -9, -1), 3], [f"{letter}{n}" for letter in "sé\U0001f600\uffff" for n in range(20)]]
)
def test_a_long_case_takes_the_first_branch_that_matches(large, keys):
    name, position = ("kind", 2) if isinstance(keys[0], int) else ("s", 4)
    case = F.when(F.col(name) == keys[0], 0)
    for n, key in enumerate(keys[1:], 1):
        case = case.when(F.col(name) == key, n)
    found = [keys.index(row[position]) if row[position] in keys else None for row in ROWS]
    expected = [(place, row[3] if place is None else place) for place, row in zip(found, ROWS, strict=True)]
    assert [tuple(row) for row in large.select(case, case.otherwise(F.col("x"))).collect()] == expected


@pytest.mark.parametrize("word", ["EXISTS", "NOT EXISTS"])
def test_exists_with_an_inequality(spark, large, word):
    inner = "SELECT 1 FROM {t} b WHERE b.id < 30 AND a.kind = b.kind AND a.x <> b.x"
    found = spark.sql(f"SELECT id FROM {{t}} a WHERE key > 1 AND {word} ({inner})", t=large).collect()

    def exists(a):
        return any(a[2] and a[2] == b[2] and a[3] and b[3] and a[3] != b[3] for b in ROWS[:30])

    assert [row.id for row in found] == [a[0] for a in ROWS if (a[1] or 0) > 1 and exists(a) == (word == "EXISTS")]


def test_the_types_of_nested_values_are_those_of_all_rows(spark):
    rows = [
        ([Row(a=None, b=1)], {"k": []}, None),
        ([Row(a=0.5, b=None)], {}, (1, "x")),
        (None, {"k": [True]}, (2, None)),
    ]
    kinds = "struct<_1:array<struct<a:double,b:bigint>>,_2:map<string,array<boolean>>,_3:struct<_1:bigint,_2:string>>"
    assert spark.createDataFrame(rows).schema.simpleString() == kinds


def test_a_wide_struct_as_json(spark):
    values = [None, 1.5, math.nan, -math.inf, math.inf] * 14
    rows = spark.createDataFrame(
        [(tuple(values),), (None,)], f"s struct<{', '.join(f'c{n}: double' for n in range(70))}>"
    )
    texts = {1: "1.5", 2: '"NaN"', 3: '"-Infinity"', 4: '"Infinity"'}
    expected = "{" + ",".join(f'"c{n}":{texts[n % 5]}' for n in range(70) if n % 5) + "}"
    assert [row[0] for row in rows.select(F.to_json("s")).collect()] == [expected, None]


@pytest.mark.parametrize("condition", ["true", "id < 0"])
def test_a_summary_of_many_columns_is_that_of_each(large, condition):
    kinds = ["x", "s", "x / 4", "decimal(kind)", "string(key)", "int(NULL)"]
    statistics = ["COUNT", "count_distinct", "mean", "min", "25%", "max"]
    few, many = (
        large.where(condition).selectExpr(*[f"{kinds[n % 6]} AS c{n}" for n in range(width)]).summary(*statistics)
        for width in (6, 60)
    )
    assert many.schema[:7] == few.schema
    assert [tuple(row) for row in many.collect()] == [(name, *cells * 10) for name, *cells in few.collect()]

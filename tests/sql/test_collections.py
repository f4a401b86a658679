import random
from functools import cmp_to_key

import pytest
from frames import values

from pyrite.errors import AnalysisException
from pyrite.sql import Row
from pyrite.sql import functions as F


def random_lists(seed, lengths):
    draw = random.Random(seed)
    return [[draw.choice([None, *range(length // 2 + 2)]) for _ in range(length)] for length in lengths]


LENGTHS = [0, 1, 2, 3, 5, 8, 40, 127, 129, 700]


def test_set_functions_keep_first_occurrences_at_any_length(spark):
    pairs = list(zip(random_lists(1, LENGTHS * 2), random_lists(2, LENGTHS + LENGTHS[::-1]), strict=True))
    frame = spark.createDataFrame(pairs, "a array<int>, b array<int>")
    functions = [F.array_union("a", "b"), F.array_intersect("a", "b"), F.array_except("a", "b")]

    def distinct(items):
        return list(dict.fromkeys(items))

    assert values(frame.select(F.array_distinct("a"), *functions)) == [
        (distinct(a), distinct(a + b), distinct(x for x in a if x in b), distinct(x for x in a if x not in b))
        for a, b in pairs
    ]


def test_a_comparator_sorts_stably(spark):
    lists = [[x or 0 for x in items] for items in random_lists(3, LENGTHS)]
    frame = spark.createDataFrame([(items,) for items in lists], "xs array<int>")
    result = frame.select(F.array_sort("xs", lambda a, b: b % 7 - a % 7))
    assert values(result) == [(sorted(items, key=cmp_to_key(lambda a, b: b % 7 - a % 7)),) for items in lists]


def test_nulls_sort_first_inside_arrays(spark):
    lists = random_lists(4, [0, 1, 2, 3] * 10)
    frame = spark.createDataFrame([(lists,)], "xs array<array<int>>")
    expected = sorted(lists, key=lambda items: [(x is not None, x or 0) for x in items])
    assert values(frame.select(F.sort_array("xs"), F.array_max("xs"))) == [(expected, expected[-1])]


def test_shuffle_differs_by_row_and_repeats_with_a_seed(spark):
    shuffled = spark.range(20).select(F.shuffle(F.sequence(F.lit(1), F.lit(30)), 5))
    first = [items for (items,) in shuffled.collect()]
    assert len(set(map(tuple, first))) == 20
    assert all(sorted(items) == list(range(1, 31)) for items in first)
    assert [items for (items,) in shuffled.collect()] == first


def test_python_lambdas_nest(spark):
    frame = spark.createDataFrame([([1, 2, 3],)], "xs array<int>")
    smaller = F.transform("xs", lambda x, i: F.size(F.filter("xs", lambda y: y < x)) + i)
    mean = F.aggregate("xs", F.lit(0), lambda total, x: total + x, lambda total: total / F.size("xs"))
    assert values(frame.select(smaller, mean)) == [([0, 2, 4], 2.0)]


def test_fields_are_added_replaced_and_dropped(spark):
    frame = spark.createDataFrame(
        [((1, (2, 3)),), ((4, None),), (None,)], "s struct<a: int, b: struct<c: int, d: int>>"
    )
    changed = frame.s.withField("A", F.lit("x")).withField("b.e", frame.s.a).dropFields("b.c", "missing")
    result = frame.select(changed.alias("s"))
    assert result.schema.simpleString() == "struct<s:struct<A:string,b:struct<d:int,e:int>>>"
    assert [row.s for row in result.collect()] == [Row("x", Row(3, 1)), Row("x", None), None]
    chained = frame.select(frame.s.dropFields("x", "a"))
    assert chained.columns == ["update_fields(s, dropfield(), dropfield())"]


@pytest.mark.parametrize(
    ("change", "condition"),
    [
        (lambda s: s.dropFields("a"), "DATATYPE_MISMATCH.CANNOT_DROP_ALL_FIELDS"),
        (lambda s: s.withField("z.x", F.lit(1)), "FIELD_NOT_FOUND"),
        (lambda s: s.withField("a.x", F.lit(1)), "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE"),
    ],
)
def test_a_change_that_makes_no_sense_is_refused(spark, change, condition):
    with pytest.raises(AnalysisException) as error:
        spark.sql("SELECT named_struct('a', 1) AS s").select(change(F.col("s")))
    assert error.value.getCondition() == condition

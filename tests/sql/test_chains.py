"""Random chains of DataFrame operations, against plain Python lists of `(a, b)`.

A step returns the new DataFrame, the new rows, and whether their order is defined.
"""

import os
import random
from collections import Counter

import pytest

from pyrite.sql import Window
from pyrite.sql import functions as F

SEEDS = int(os.environ.get("PYRITE_CHAINS", 120))
A, B = F.col("a"), F.col("b")


def first_of_each(rows):
    return list({a: (a, b) for a, b in reversed(rows)}.values())


def running_sums(rows):
    totals = Counter()
    for a, b in rows:
        totals[a] += b
        yield a, totals[a] % 50


def joined(frame, rows, _):
    sizes = Counter(a for a, _ in rows)
    counts = frame.groupBy("a").count()
    return (
        frame.join(counts, "a").select("a", (B + F.col("count")).alias("b")),
        [(a, b + sizes[a]) for a, b in rows],
        False,
    )


def above_smallest(frame, rows, ordered):
    least = min((b for _, b in rows), default=0)
    return frame.filter(frame.agg(F.min("b")).scalar() < B), [row for row in rows if row[1] > least], ordered


ANY_ORDER = [
    lambda f, rows, o: (f.filter(B % 3 != 0), [(a, b) for a, b in rows if b % 3], o),
    lambda f, rows, o: (f.filter(B.isin(list(range(5, 90)))), [(a, b) for a, b in rows if 5 <= b < 90], o),
    lambda f, rows, o: (f.filter(F.rand(3) < 2), rows, o),
    lambda f, rows, o: (f.filter(F.monotonically_increasing_id() >= F.spark_partition_id()), rows, o),
    lambda f, rows, o: (f.withColumn("b", (A + B * 7) % 101), [(a, (a + b * 7) % 101) for a, b in rows], o),
    lambda f, rows, o: (f.select(B.alias("a"), A.alias("b")), [(b, a) for a, b in rows], o),
    lambda f, rows, o: (f.withColumn("b", F.udf(lambda n: n + 1, "long")(B)), [(a, b + 1) for a, b in rows], o),
    lambda f, rows, o: (f.withColumn("b", F.explode(F.array(B, A))), [(a, n) for a, b in rows for n in (b, a)], o),
    lambda f, rows, o: (f.union(f.filter(A < 3)), rows + [row for row in rows if row[0] < 3], o),
    lambda f, rows, o: (f.orderBy(B.desc(), A), sorted(rows, key=lambda row: (-row[1], row[0])), True),
    lambda f, rows, o: (f.orderBy(A, B), sorted(rows), True),
    lambda f, rows, o: (f.coalesce(2), rows, o),
    lambda f, rows, o: (f.cache(), rows, o),
    lambda f, rows, o: (f.rdd.toDF(f.schema), rows, o),
    lambda f, rows, _: (f.repartition(3), rows, False),
    lambda f, rows, _: (f.repartition(3, "a").sortWithinPartitions("b"), rows, False),
    lambda f, rows, _: (f.distinct(), list(set(rows)), False),
    lambda f, rows, _: (f.exceptAll(f.filter(A == 1)), [row for row in rows if row[0] != 1], False),
    joined,
    above_smallest,
]
RUNNING = Window.partitionBy("a").rowsBetween(Window.unboundedPreceding, 0)
IN_ORDER = [
    lambda f, rows, _: (f.offset(3).limit(1500), rows[3:1503], True),
    lambda f, rows, _: (f.dropDuplicates(["a"]), first_of_each(rows), False),
    lambda f, rows, _: (f.groupBy("a").agg(F.collect_list("b")[0].alias("b")), first_of_each(rows), False),
    lambda f, rows, _: (f.withColumn("b", F.sum("b").over(RUNNING) % 50), list(running_sums(rows)), False),
    lambda f, rows, _: (f.drop("b").zipWithIndex("b"), [(a, n) for n, (a, _) in enumerate(rows)], True),
]


@pytest.mark.parametrize("seed", range(SEEDS))
def test_chain(spark, seed):
    dice = random.Random(seed)
    size = dice.choice([25, 4000])
    rows = [(n * 7 % 11, n * 13 % 97) for n in range(size)]
    if dice.random() < 0.5:
        frame = spark.createDataFrame(rows, "a long, b long")
    else:
        frame = spark.range(0, size, 1, 3).selectExpr("id * 7 % 11 AS a", "id * 13 % 97 AS b")
    ordered, steps = True, []
    for _ in range(dice.randint(2, 6)):
        choices = ANY_ORDER + IN_ORDER * 2 * ordered
        step = dice.choice(choices)
        steps.append(step.__code__.co_firstlineno)
        frame, rows, ordered = step(frame, rows, ordered)
    arrange = list if ordered else sorted
    assert arrange(map(tuple, frame.collect())) == arrange(rows), f"the steps at the lines {steps}"
    assert frame.count() == len(rows), f"the steps at the lines {steps}"

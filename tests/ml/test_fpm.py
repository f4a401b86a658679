"""Frequent patterns, against a count of all that each row has."""

import random
from collections import Counter
from itertools import combinations, groupby

import pytest

from pyrite.errors import IllegalArgumentException
from pyrite.ml.fpm import FPGrowth, FPGrowthModel, PrefixSpan, patterns
from pyrite.mllib import fpm as mllib


def subsets(items, most):
    return (each for size in range(1, most + 1) for each in combinations(items, size))


@pytest.mark.parametrize("seed", range(3))
def test_itemsets_and_what_their_rules_add(anywhere, seed):
    draw = random.Random(seed)
    rows = [[item for item in "abcdefg" if draw.random() < 0.6] for _ in range(60)]
    frame = anywhere.createDataFrame([(draw.sample(row, len(row)),) for row in rows], "items array<string>")
    model = FPGrowth(minSupport=0.15, minConfidence=0.75, numPartitions=1 + 2 * seed).fit(frame)
    counts = Counter(frozenset(each) for row in rows for each in subsets(row, 7))
    expected = {items: count for items, count in counts.items() if count >= 9}
    assert Counter((frozenset(items), n) for items, n in model.freqItemsets.collect()) == Counter(expected.items())
    splits = [(items - {item}, item, count) for items, count in expected.items() if len(items) > 1 for item in items]
    rules = [(rest, item) for rest, item, count in splits if count / expected[rest] >= 0.75]
    for items, prediction in model.transform(frame).collect():
        assert sorted(prediction) == sorted({item for rest, item in rules if rest <= set(items)} - set(items))


@pytest.mark.parametrize("seed", range(3))
def test_sequential_patterns(anywhere, seed):
    draw = random.Random(seed)
    rows = [[sorted(draw.sample(range(5), draw.randrange(4))) for _ in range(draw.randrange(5))] for _ in range(40)]
    counts = Counter()
    for row in rows:
        choices = subsets([(number, item) for number, items in enumerate(row) for item in items], 4)
        counts.update({tuple(tuple(x for _, x in run) for _, run in groupby(c, lambda x: x[0])) for c in choices})
    frame = anywhere.createDataFrame([(row,) for row in rows], "sequence array<array<int>>")
    found = PrefixSpan(minSupport=0.1, maxPatternLength=4).findFrequentSequentialPatterns(frame).collect()
    expected = sorted((pattern, count) for pattern, count in counts.items() if count >= 4)
    assert sorted((tuple(tuple(sorted(items)) for items in pattern), n) for pattern, n in found) == expected


def test_saved_models_are_the_same(spark, tmp_path):
    frame = spark.range(9).selectExpr("transform(sequence(0, id % 3), n -> date_add(DATE '2020-01-01', int(n))) items")
    (model := FPGrowth().fit(frame)).save(path := str(tmp_path / "model"))
    assert FPGrowthModel.load(path).associationRules.collect() == model.associationRules.collect() != []
    older = mllib.FPGrowth.train(spark.sparkContext.parallelize([[1, "a", (2, 3)], [1, (2, 3)]]), 1.0)
    older.save(spark.sparkContext, path := str(tmp_path / "older"))
    found = mllib.FPGrowthModel.load(spark.sparkContext, path).freqItemsets().collect()
    assert [set(each.items) for each in found if len(each.items) == 2] == [{1, (2, 3)}]


def test_whole_numbers_match_whatever_their_width(spark):
    model = FPGrowth().fit(spark.sql("SELECT array(1, 2) AS items"))
    assert model.transform(spark.sql("SELECT array(1L, 4294967298L) AS items")).first().prediction == [2]


def test_refusals_name_their_cause(spark, monkeypatch):
    with pytest.raises(IllegalArgumentException, match="`items` has a transaction with the item 'a' twice"):
        FPGrowth().fit(spark.sql("SELECT array('a', 'b', 'a') AS items"))
    with pytest.raises(IllegalArgumentException, match="`items` must hold arrays of int"):
        FPGrowth().fit(spark.sql("SELECT array(1) AS items")).transform(spark.sql("SELECT array('1') AS items"))
    with pytest.raises(IllegalArgumentException, match="`sequence` has a sequence with a NULL set"):
        PrefixSpan().findFrequentSequentialPatterns(spark.sql("SELECT array(array(1), NULL) AS sequence"))
    monkeypatch.setattr(patterns, "MOST_ITEMS", 10_000)
    with pytest.raises(IllegalArgumentException, match="Raise `minSupport`"):
        FPGrowth().fit(spark.sql("SELECT sequence(1, 100) AS items"))

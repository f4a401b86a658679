"""Spark's order of rows, and of items that are equally frequent, depends on its partitions. So all is sorted."""

from ml_cases import refused

_BASKETS = ["r z h k p", "z y x w v u t s", "s x o n r", "x z y m t s q e", "z", "x z y r q t p", ""]


def _sorted(frame):
    rows = [[sorted(cell, key=str) if isinstance(cell, list) else cell for cell in row] for row in frame.collect()]
    return frame.dtypes, sorted(rows, key=str)


def itemsets_rules_and_predictions(spark, ml):
    frame = spark.createDataFrame([(each.split(),) for each in _BASKETS] + [(None,)], "items array<string>")
    model = ml.FPGrowth(minSupport=0.4, minConfidence=0.7).fit(frame)
    new = spark.createDataFrame([(["t", "t", "?"],), (["s"],), (["x", "z"],), ([],), (None,)], "items array<string>")
    answers = [_sorted(each) for each in (model.freqItemsets, model.associationRules, model.transform(new))]
    return answers, _sorted(model.transform(new, {model.minConfidence: 0.9})), repr(model).split(", ")[1:]


def the_rarest_item_comes_first(spark, ml):
    frame = spark.createDataFrame([([1, 2, 5],), ([1, 2],), ([1],)], "items array<int>")
    model = ml.FPGrowth(minSupport=0.1).fit(frame)
    return sorted(model.freqItemsets.collect()), model.transform(frame).collect()


def items_of_any_type(spark, ml):
    answers = []
    for item in "nullif(n, 0)", "n / 4", "named_struct('a', n, 'b', 'x')", "array(n, n)", "n > 5 OR n = 1":
        numbers = "array(0, 1)" if ">" in item else "sequence(0, id % 3)"
        frame = spark.range(6).selectExpr(f"transform({numbers}, n -> {item}) AS items")
        model = ml.FPGrowth(minSupport=0.5, minConfidence=0.6).fit(frame)
        answers += [_sorted(model.freqItemsets), _sorted(model.transform(frame.limit(2)))]
    return answers


def nothing_frequent_and_repeats(spark, ml):
    frame = spark.createDataFrame([([1, 2],), ([3],)], "items array<int>")
    models = [ml.FPGrowth(minSupport=0.9).fit(each) for each in (frame, frame.limit(0))]
    twice = frame.selectExpr("concat(items, items) AS items")
    results = [(model.freqItemsets, model.associationRules, model.transform(frame)) for model in models]
    return results, refused(lambda: ml.FPGrowth().fit(twice).freqItemsets)


def _patterns(rows):
    return sorted(([sorted(items) for items in sequence], count) for sequence, count in rows)


def sequential_patterns(spark, ml):
    rows = [[[1, 2], [3]], [[1], [3, 2], [1, 2]], [[1, 2], [], [5]], [[6]], [], None, [[1, 1, 2], [2]]]
    frame = spark.createDataFrame([(row,) for row in rows], "sequence array<array<int>>")
    settings = {"minSupport": 0.3}, {"minSupport": 0.0, "maxPatternLength": 3}, {"minSupport": 1.0}
    found = [ml.PrefixSpan(**each).findFrequentSequentialPatterns(frame) for each in settings]
    return [(each.dtypes, _patterns(each.collect())) for each in found]


def mllib(spark, ml):
    fpm, parallelize = ml.module("mllib.fpm"), spark.sparkContext.parallelize
    itemsets = fpm.FPGrowth.train(parallelize([each.split() for each in _BASKETS], 2), 0.5, 2).freqItemsets()
    sequences = parallelize([[["a", "b"], ["c"]], [["a"], ["c", "b"], ["a", "b"]], [["a", "b"], ["e"]], [["f"]]], 2)
    patterns = fpm.PrefixSpan.train(sequences, 0.5).freqSequences().collect()
    return sorted((sorted(each.items), each.freq) for each in itemsets.collect()), _patterns(patterns)

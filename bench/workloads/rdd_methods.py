"""Every family of RDD and SparkContext methods, on kinds of records and layouts that nothing was tuned to."""

from __future__ import annotations

import atexit
import shutil
import tempfile
from collections.abc import Callable
from functools import cache, cached_property, partial, reduce
from operator import add
from pathlib import Path
from typing import Any

from bench.workload import Job, Workload

SIZE = 300_000


class Item:
    def __init__(self, number: int) -> None:
        self.number, self.tags = number, [f"t{number % 7}", "x"]


def opaque(value: Any) -> Any:
    """The value itself, in a way that can't be compiled."""
    return getattr([value], "pop")()  # noqa: B009


def nested(n: int) -> dict[str, Any]:
    return {"id": n, "user": {"name": f"u{n % 999}", "tags": ["a", "b"][: n % 3]}, "at": (n / 7, None)}


class Inputs:
    """Each is made when a case first uses it, in the run that warms up."""

    def __init__(self, spark: Any, size: int) -> None:
        self.spark, self.sc, self.n = spark, spark.sparkContext, size
        self.root = tempfile.mkdtemp(prefix="bench-")
        atexit.register(shutil.rmtree, self.root, ignore_errors=True)
        self.sc.setCheckpointDir(self.root)
        self.ints = self.sc.range(size, numSlices=4)
        self.pairs = self.ints.map(lambda n: (n * 7919 % (size // 10), n))
        self.words = self.ints.map(lambda n: opaque((f"k{n * 7919 % (size // 10)}", n)))
        self.unique = self.ints.map(lambda n: opaque((f"k{n}", n)))
        self.skewed = self.ints.map(lambda n: (n if n % 10 == 0 else 1, n))
        self.nested = self.ints.map(nested)
        self.objects = self.ints.map(Item)
        self.long = self.sc.range(size // 100, numSlices=4).map(lambda n: f"{n * 7919 % 1009} é word " * 1000)
        self.wide = self.sc.range(size // 10, numSlices=size // 3000)

    def new_folder(self) -> str:
        return f"{tempfile.mkdtemp(dir=self.root)}/out"

    def saved(self, rdd: Any, method: str, *options: Any) -> str:
        getattr(rdd, method)(folder := self.new_folder(), *options)
        return folder

    @cached_property
    def local(self) -> list[tuple[int, str, float]]:
        return [(n, f"name {n}", n / 3) for n in range(self.n)]

    @cached_property
    def small_files(self) -> str:
        folder = tempfile.mkdtemp(dir=self.root)
        for number in range(self.n // 3000):
            Path(folder, f"{number}.txt").write_text(f"line {number} of a file\n" * 20)
        return folder

    @cached_property
    def long_lines(self) -> Any:
        return self.sc.textFile(self.saved(self.long, "saveAsTextFile"))

    @cached_property
    def cached(self) -> Any:
        return self.nested.map(opaque).cache()

    @cached_property
    def frame(self) -> Any:
        columns = "id", "concat('n', id) s", "array(id, 1) a", "named_struct('x', id / 2) r", "date'2020-01-01' d"
        return self.spark.range(self.n).selectExpr(*columns)


def broadcast(d: Inputs) -> int:
    table = d.sc.broadcast({number: name for number, name, _ in d.local})
    return d.ints.map(lambda n: len(table.value[n])).sum()


def closure(d: Inputs) -> int:
    table = {number: name for number, name, _ in d.local}
    return d.sc.range(d.n, numSlices=8).map(lambda n: len(table[n])).sum()


def accumulate(d: Inputs) -> int:
    total = d.sc.accumulator(0)
    d.ints.foreach(total.add)
    return total.value


def checkpointed(rdd: Any, method: str) -> int:
    getattr(rdd, method)()
    return rdd.count() + rdd.count()


def repeated(d: Inputs, rounds: int, step: Callable[[Any], Any]) -> int:
    return reduce(lambda rdd, _: step(rdd), range(rounds), d.sc.parallelize([(1, 1), (2, 2)], 2)).count()


def counted(rdd: Any) -> Any:
    rdd.cache().count()
    return rdd


CASES: dict[str, Callable[[Inputs], Any]] = {
    "map and filter": lambda d: d.ints.map(lambda n: n * 3).filter(lambda n: n % 2).sum(),
    "map and filter, interpreted": lambda d: d.ints.map(opaque).filter(lambda n: n % 2).sum(),
    "flatMapValues": lambda d: d.words.flatMapValues(lambda n: range(n % 4)).count(),
    "mapPartitions, glom": lambda d: d.pairs.mapPartitions(sorted).glom().map(len).collect(),
    "distinct": lambda d: d.words.keys().distinct().count(),
    "distinct tuples": lambda d: d.ints.map(lambda n: opaque((n % 999, (f"a{n}", None)))).distinct().count(),
    "pipe": lambda d: d.ints.pipe("cat").count(),
    "barrier": lambda d: d.ints.coalesce(2, True).barrier().mapPartitions(iter).count(),
    "repartition": lambda d: d.nested.repartition(7).count(),
    "coalesce, union": lambda d: (d.pairs + d.words).coalesce(3).count(),
    "cartesian": lambda d: d.sc.range(300).cartesian(d.sc.range(d.n // 300).map(str)).count(),
    "zip": lambda d: d.ints.zip(d.nested).count(),
    "zipWithIndex": lambda d: d.words.zipWithIndex().values().sum(),
    "zipWithUniqueId": lambda d: d.pairs.zipWithUniqueId().values().sum(),
    "partitionBy a function": lambda d: d.pairs.partitionBy(5, lambda key: key // 3).count(),
    "reduceByKey": lambda d: d.words.reduceByKey(add).count(),
    "reduceByKey, unique keys": lambda d: d.unique.reduceByKey(add).count(),
    "reduceByKey of lists": lambda d: d.pairs.mapValues(lambda n: [n]).reduceByKey(add).count(),
    "aggregateByKey into sets": lambda d: d.words.aggregateByKey(set(), lambda s, n: s | {n}, set.union).count(),
    "foldByKey, skewed": lambda d: d.skewed.foldByKey(0, max).count(),
    "reduceByKeyLocally": lambda d: len(d.words.reduceByKeyLocally(add)),
    "countByKey, countByValue": lambda d: len(d.words.countByKey()) + len(d.ints.countByValue()),
    "collectAsMap, lookup": lambda d: len(d.words.collectAsMap()) + len(d.pairs.lookup(5)),
    "groupByKey": lambda d: d.words.groupByKey().mapValues(sum).values().sum(),
    "groupByKey, unique keys": lambda d: d.unique.groupByKey().mapValues(list).count(),
    "groupByKey, skewed": lambda d: d.skewed.groupByKey().mapValues(len).values().max(),
    "groupBy of objects": lambda d: d.objects.groupBy(lambda item: item.number % 99).mapValues(len).values().max(),
    "cogroup": lambda d: d.words.cogroup(d.unique).count(),
    "join": lambda d: d.words.join(d.unique).count(),
    "join, skewed": lambda d: d.skewed.join(d.ints.keyBy(lambda n: n)).count(),
    "join of nested records": lambda d: d.nested.keyBy(lambda r: r["id"]).join(d.pairs).count(),
    "fullOuterJoin": lambda d: d.unique.fullOuterJoin(d.words).count(),
    "subtract": lambda d: d.unique.subtract(d.words).count(),
    "intersection": lambda d: d.unique.keys().intersection(d.words.keys()).count(),
    "sortByKey": lambda d: d.words.sortByKey(False).keys().zipWithUniqueId().count(),
    "sortByKey, skewed": lambda d: d.skewed.sortByKey().count(),
    "sortBy of objects": lambda d: d.objects.sortBy(lambda item: (item.tags[0], -item.number)).count(),
    "repartitionAndSort": lambda d: d.words.repartitionAndSortWithinPartitions(3).count(),
    "top, takeOrdered": lambda d: d.words.top(9) + d.pairs.takeOrdered(d.n // 10, lambda pair: -pair[1])[-9:],
    "sample": lambda d: d.ints.sample(False, 0.1, 1).count() + d.ints.sample(True, 0.5, 1).count(),
    "sampleByKey": lambda d: d.ints.keyBy(lambda n: n % 2).sampleByKey(False, {0: 0.1, 1: 0.5}, 1).count(),
    "randomSplit": lambda d: [part.count() for part in d.ints.randomSplit([1, 2], 1)],
    "takeSample": lambda d: sum(d.ints.takeSample(False, d.n // 10, 1)),
    "collect": lambda d: len(d.pairs.collect()),
    "collect nested records": lambda d: len(d.nested.collect()),
    "collect objects": lambda d: len(d.objects.collect()),
    "toLocalIterator": lambda d: sum(1 for _ in d.words.toLocalIterator()),
    "take, isEmpty": lambda d: len(d.words.take(d.n // 2)) + d.ints.filter(lambda n: n < 0).isEmpty(),
    "treeAggregate, treeReduce": lambda d: d.wide.treeAggregate(0, add, add) + d.ints.treeReduce(max),
    "stats": lambda d: float(d.ints.stats().stdev()),
    "histogram": lambda d: d.ints.histogram(10)[1] + d.ints.histogram([0, 5, 500, d.n])[1],
    "countApproxDistinct": lambda d: round(d.words.keys().countApproxDistinct(0.02) * 100 / d.n),
    "countApprox, sumApprox": lambda d: d.ints.countApprox(99_000) + int(d.ints.sumApprox(99_000)),
    "accumulator": accumulate,
    "broadcast": broadcast,
    "large closure": closure,
    "parallelize": lambda d: d.sc.parallelize(d.local).map(lambda row: row[0]).sum(),
    "parallelize, collect": lambda d: len(d.sc.parallelize(d.local).collect()),
    "cache": lambda d: counted(d.words.map(opaque)).unpersist().getNumPartitions(),
    "read a cache": lambda d: d.cached.filter(lambda r: r["user"]["tags"]).count(),
    "checkpoint": lambda d: checkpointed(d.words.map(opaque), "checkpoint"),
    "localCheckpoint": lambda d: checkpointed(d.words.map(opaque), "localCheckpoint"),
    "text files": lambda d: d.sc.textFile(d.saved(d.pairs, "saveAsTextFile")).count(),
    "gzip files": lambda d: d.sc.textFile(
        d.saved(d.ints, "saveAsTextFile", "org.apache.hadoop.io.compress.GzipCodec")
    ).count(),
    "pickle files": lambda d: d.sc.pickleFile(d.saved(d.nested, "saveAsPickleFile")).count(),
    "sequence files": lambda d: d.sc.sequenceFile(d.saved(d.words, "saveAsSequenceFile")).count(),
    "long strings, words": lambda d: d.long_lines.flatMap(str.split).countByValue()["word"],
    "long strings, methods": lambda d: d.long_lines.map(lambda s: len(s.upper().replace("W", "")[5:])).sum(),
    "long strings, distinct": lambda d: d.long_lines.distinct().count(),
    "long strings, sort": lambda d: d.long_lines.sortBy(lambda s: s).map(len).sum(),
    "small files, textFile": lambda d: d.sc.textFile(d.small_files).count(),
    "small files, wholeTextFiles": lambda d: d.sc.wholeTextFiles(d.small_files).values().map(len).sum(),
    "small files, binaryFiles": lambda d: d.sc.binaryFiles(d.small_files).values().map(len).sum(),
    "many partitions, save": lambda d: bool(d.saved(d.wide, "saveAsTextFile")),
    "many partitions, reduceByKey": lambda d: d.wide.keyBy(lambda n: n * 7919 % 10007).reduceByKey(add).count(),
    "many partitions, sortBy": lambda d: d.wide.sortBy(lambda n: n * 7919 % 10007).count(),
    "many partitions, cache": lambda d: counted(d.wide.map(str)).count(),
    "lineage of maps": lambda d: repeated(d, d.n // 10_000, lambda rdd: rdd.mapValues(abs)),
    "lineage of shuffles": lambda d: repeated(d, d.n // 20_000, lambda rdd: rdd.map(tuple).reduceByKey(add)),
    "lineage of unions": lambda d: repeated(d, d.n // 10_000, lambda rdd: rdd + d.sc.parallelize([(3, 3)], 1)),
    "lineage of caches": lambda d: repeated(d, d.n // 10_000, lambda rdd: counted(rdd.mapValues(abs))),
    "toDF": lambda d: d.words.toDF(["k", "v"]).groupBy("k").sum().count(),
    "toDF of nested records": lambda d: (
        d.nested.toDF("id long, user struct<name:string,tags:array<string>>").where("size(user.tags) > 0").count()
    ),
    "df.rdd": lambda d: d.frame.rdd.map(lambda row: opaque(row).a[0] + len(row.s)).sum(),
    "df.rdd and back": lambda d: d.frame.rdd.map(opaque).toDF(d.frame.schema).distinct().count(),
}
_inputs = cache(Inputs)


def _prepare(case: Callable[[Inputs], Any], spark: Any, _: Path) -> Job:
    return partial(case, _inputs(spark, SIZE))


WORKLOADS = [
    Workload(f"rdd-methods/{name}", partial(_prepare, case), peers=("spark",), repeats=1)
    for name, case in CASES.items()
]

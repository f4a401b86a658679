"""Small jobs of every kind. Each gives the same answer whenever it is given the same number, and cleans up."""

from __future__ import annotations

import math
import shutil
import tempfile
from collections.abc import Callable
from functools import cached_property
from operator import add
from pathlib import Path
from typing import Any

from bench import sessions
from pyrite.graph import Graph
from pyrite.graphframes import GraphFrame
from pyrite.ml import Pipeline, PipelineModel, classification, clustering, evaluation, feature, regression, tuning
from pyrite.ml.fpm import FPGrowth
from pyrite.ml.recommendation import ALS
from pyrite.sql import DataFrame, SparkSession, Window
from pyrite.sql import functions as F
from pyrite.sql.types import Row

_SALES = """SELECT id, id % 7 AS shop, concat('item ', id % 101) AS item, 50 + pmod(hash(id), 100) AS amount,
    DATE '2020-01-01' + int(id % 365) AS day FROM range(300000)"""
_POINTS = """SELECT id, x, y, concat('c', id % 5) AS kind, double(x + y + sin(id * 7) > 0) AS label
    FROM (SELECT id, sin(id) AS x, cos(id * 3) AS y FROM range({rows}))"""
_ERROR = 0.05


def start(folder: Path, settings: dict[str, str] | None = None) -> SparkSession:
    """A session that keeps all its files in the folder."""
    places = {"spark.sql.warehouse.dir": str(folder / "warehouse"), "spark.local.dir": str(folder)}
    return sessions.start("pyrite", places | (settings or {}))


class World:
    """What all jobs of a session share."""

    def __init__(self, spark: SparkSession, folder: Path) -> None:
        self.spark, self.folder = spark, folder
        spark.sql(_SALES).write.mode("ignore").parquet(str(folder / "sales"))
        self.sales = spark.read.parquet(str(folder / "sales"))
        self.sales.createOrReplaceTempView("sales")
        self.cached = self.sales.where("id < 20000").cache()
        self.words = spark.sparkContext.parallelize(range(2000), 3).map(lambda n: f"w{n % 13}").cache()
        self.assembler = feature.VectorAssembler(inputCols=["x", "y"], outputCol="features")
        self.graph = self.new_graph(0)

    @cached_property
    def model(self) -> PipelineModel:
        return _pipeline(classification.LogisticRegression(maxIter=5)).fit(self.points(0))

    @cached_property
    def forest(self) -> Any:
        return classification.RandomForestClassifier(numTrees=3, seed=1).fit(self.vectors(0))

    def points(self, n: int) -> DataFrame:
        return self.spark.sql(_POINTS.format(rows=2000 + n))

    def vectors(self, n: int) -> DataFrame:
        return self.assembler.transform(self.points(n))

    def new_graph(self, n: int) -> GraphFrame:
        """Some are large enough for compiled kernels."""
        vertices = self.spark.range(count := 200 + n % 7 * 1000)
        edges = self.spark.range(2 * count).selectExpr(f"id % {count} AS src", f"pmod(hash(id), {count}) AS dst")
        return GraphFrame(vertices, edges)


Job = Callable[[World, int], Any]
QUERIES: list[Job] = []
"""Those of about one statement."""
PROGRAMS: list[Job] = []


def query(job: Job) -> Job:
    QUERIES.append(job)
    return job


def program(job: Job) -> Job:
    PROGRAMS.append(job)
    return job


def _rows(frame: DataFrame) -> list[Row]:
    return sorted(frame.collect())


def _pipeline(learner: Any) -> Pipeline:
    indexer = feature.StringIndexer(inputCol="kind", outputCol="index")
    encoder = feature.OneHotEncoder(inputCol="index", outputCol="hot")
    assembler = feature.VectorAssembler(inputCols=["x", "y", "hot"], outputCol="raw")
    scaler = feature.StandardScaler(inputCol="raw", outputCol="features")
    return Pipeline(stages=[indexer, encoder, assembler, scaler, learner])


def _predicted(model: Any, frame: DataFrame) -> Any:
    return model.transform(frame).agg(F.sum(F.col("prediction") * F.col("id"))).first()


@query
def grouped(world: World, n: int) -> Any:
    return _rows(world.spark.sql(f"SELECT shop, sum(amount), max(day) FROM sales WHERE id < {5000 + n} GROUP BY 1"))


@query
def joined(world: World, n: int) -> Any:
    names = world.spark.createDataFrame([(shop, f"shop {shop + n}") for shop in range(7)], ["shop", "name"])
    return _rows(world.cached.join(names, "shop").groupBy("name").count())


@query
def windowed(world: World, n: int) -> Any:
    rank = F.rank().over(Window.partitionBy("shop").orderBy(F.desc("amount"), "id"))
    return _rows(world.cached.where(F.col("id") < 500 + n % 999).select("id", rank.alias("rank")).where("rank < 3"))


@query
def with_kernels(world: World, n: int) -> Any:
    """Functions that DuckDB lacks. Each pattern and schema is registered for good, so there are only a few."""
    n %= 11
    columns = [f"format_string('%05d-{n}', id)", f"regexp_replace(item, '(?<=m) (?!{n})', '-')", "soundex(item)"]
    columns += [f"date_format(day, \"QQQ '{n}' EEEE\")", f"from_json('{{\"a{n}\": 1}}', 'a{n} INT')"]
    return _rows(world.cached.where("id < 9").selectExpr(*columns))


@query
def failing(world: World, n: int) -> Any:
    try:
        return world.spark.sql(f"SELECT {n} / (id - 5) FROM range(10)").collect()
    except Exception as error:
        return type(error).__name__


@query
def abandoned(world: World, n: int) -> Any:
    return next(world.spark.range(n, n + 200_000).toLocalIterator())


@query
def viewed(world: World, n: int) -> Any:
    world.spark.range(n % 999).createOrReplaceTempView(name := f"view_{n}")
    try:
        return world.spark.sql(f"SELECT sum(id) FROM {name}").first()
    finally:
        world.spark.catalog.dropTempView(name)


@query
def cached(world: World, n: int) -> Any:
    frame = world.spark.range(2000).selectExpr(f"id + {n} AS id", "id % 3 AS part").cache()
    try:
        return frame.count(), _rows(frame.groupBy("part").sum("id"))
    finally:
        frame.unpersist()


@query
def recached(world: World, n: int) -> Any:
    """Other threads may be reading the same rows."""
    frame, words = world.spark.range(20_000).selectExpr("id % 5 AS part"), world.words
    for shared in (words, frame):
        (shared.unpersist if n % 2 else shared.cache)()
    return _rows(frame.groupBy("part").count()), words.count()


@query
def compiled_udf(world: World, n: int) -> Any:
    return world.cached.select(F.sum(F.udf(lambda amount: amount * 2 + n, "long")("amount"))).first()


@query
def interpreted_udf(world: World, n: int) -> Any:
    digits = F.udf(lambda id: repr(sorted(set(str(id + n)))))
    return _rows(world.spark.range(50).select(digits("id")))


@query
def shuffled(world: World, n: int) -> Any:
    return sorted(world.words.map(lambda word: (word, n)).reduceByKey(add, 2).collect())


@query
def shared_variables(world: World, n: int) -> Any:
    context = world.spark.sparkContext
    factor, total = context.broadcast({"n": n}), context.accumulator(0)
    context.parallelize(range(10), 2).foreach(lambda each: total.add(each * factor.value["n"]))
    return total.value


@query
def through_rdd(world: World, n: int) -> Any:
    pairs = world.spark.range(100).rdd.map(lambda row: (row.id % 3, row.id + n))
    return _rows(pairs.toDF("key long, value long").groupBy("key").sum("value"))


@query
def transformed(world: World, n: int) -> Any:
    return _predicted(world.model, world.points(n % 999))


@query
def transformed_by_forest(world: World, n: int) -> Any:
    return world.forest.transform(world.vectors(n % 999)).select("probability", "prediction").tail(3)


@query
def transformed_for_python(world: World, n: int) -> Any:
    """The model's kernels go to the workers."""
    return world.forest.transform(world.vectors(n % 999)).rdd.map(lambda row: float(row.probability[1])).sum()


@query
def outliving(world: World, n: int) -> Any:
    """Rows and an RDD that are read after their model, their function and their DataFrame have gone."""
    model = feature.Bucketizer(splits=[-2, math.sin(n), 2], inputCol="x", outputCol="bucket")
    wrapped = F.udf(lambda id: (id * 2**62 + n) % 5, "long")  # It overflows, and so calls the interpreter.
    frame = feature.Normalizer(p=1 + n % 3, inputCol="features", outputCol="unit").transform(world.vectors(0))
    frame = model.transform(frame).where("id < 40").select("bucket", "unit", wrapped("id"))
    rows, records = frame.toLocalIterator(), frame.rdd
    del model, wrapped, frame
    return transformed(world, n), list(rows), records.collect()


@query
def estimated(world: World, n: int) -> Any:
    """Samples differ with the order of the queries, so the answer is whether the estimates are near the truth."""
    group = ("shop", "month(day)", "item")[n % 3]
    text = f"SELECT {group}, avg(amount) FROM sales WHERE id > {n} GROUP BY 1 ERROR WITHIN {_ERROR:.0%}"
    return [(key, abs(mean / 99.5 - 1) < 3 * _ERROR) for key, mean, _ in _rows(world.spark.sql(text))]


@query
def motifs(world: World, n: int) -> Any:
    return world.graph.find("(a)-[]->(b); (b)-[]->(c)").where(f"a.id > {n % 200}").count()


@program
def written(world: World, n: int) -> Any:
    format, folder = ("parquet", "json", "csv", "orc", "delta")[n % 5], tempfile.mkdtemp(dir=world.folder)
    try:
        frame = world.cached.where(f"id < {100 + n % 999}")
        for _ in range(2):
            frame.write.format(format).mode("append").partitionBy("shop").save(folder)
        return world.spark.read.format(format).load(folder).count()
    finally:
        shutil.rmtree(folder)


@program
def in_table(world: World, n: int) -> Any:
    world.spark.range(n % 999).write.saveAsTable(name := f"table_{n}")
    try:
        world.spark.sql(f"INSERT INTO {name} VALUES ({n})")
        return world.spark.table(name).groupBy().sum().first()
    finally:
        world.spark.sql(f"DROP TABLE {name}")


@program
def sampled(world: World, n: int) -> Any:
    spark, name = world.spark, f"sample_{n}"
    spark.sql(f"CREATE {'TEMPORARY' * (n % 2)} SAMPLE {name} ON sales STRATIFIED BY (shop) SIZE 20000 ROWS")
    try:
        return estimated(world, 3 * n)
    finally:
        spark.sql(f"DROP SAMPLE {name}")


@program
def streamed(world: World, n: int) -> Any:
    stream = world.spark.readStream.schema(world.sales.schema).parquet(str(world.folder / "sales"))
    writer = stream.where(f"id < {n}").groupBy("shop").count().writeStream.outputMode("complete")
    writer.format("memory").queryName(name := f"stream_{n}").trigger(availableNow=True).start().awaitTermination()
    try:
        return _rows(world.spark.table(name))
    finally:
        world.spark.catalog.dropTempView(name)


@program
def fitted(world: World, n: int) -> Any:
    learners = [
        classification.LogisticRegression(maxIter=5),
        classification.LinearSVC(maxIter=5),
        classification.RandomForestClassifier(numTrees=3, seed=n),
        regression.LinearRegression(),
        regression.GBTRegressor(maxIter=3, seed=n),
        clustering.KMeans(k=3, seed=n),
        clustering.GaussianMixture(k=2, maxIter=3, seed=n),
    ]
    points = world.points(n % 999)
    return _predicted(_pipeline(learners[n % len(learners)]).fit(points), points)


@program
def fitted_in_blocks(world: World, n: int) -> Any:
    """Enough rows for several blocks, and so for several threads."""
    return list(regression.LinearRegression().fit(world.vectors(200_000 + n)).coefficients)


@program
def tuned(world: World, n: int) -> Any:
    learner = regression.LinearRegression()
    grid = tuning.ParamGridBuilder().addGrid(learner.regParam, [0.0, 0.1]).build()
    options = {"evaluator": evaluation.RegressionEvaluator(), "numFolds": 2, "parallelism": 2, "seed": n}
    return tuning.CrossValidator(estimator=learner, estimatorParamMaps=grid, **options).fit(world.vectors(0)).avgMetrics


@program
def evaluated(world: World, n: int) -> Any:
    return evaluation.BinaryClassificationEvaluator().evaluate(world.model.transform(world.points(n % 999)))


@program
def saved(world: World, n: int) -> Any:
    with tempfile.TemporaryDirectory(dir=world.folder) as folder:
        world.model.save(f"{folder}/model")
        return _predicted(PipelineModel.load(f"{folder}/model"), world.points(n % 999))


@program
def recommended(world: World, n: int) -> Any:
    ratings = world.cached.where("id < 900").selectExpr("int(id % 31) AS user", "int(shop) AS item", "amount AS rating")
    return _rows(
        ALS(rank=2, maxIter=2, seed=n).fit(ratings).recommendForAllUsers(1).select("user", "recommendations.item")
    )


@program
def mined(world: World, n: int) -> Any:
    baskets = world.spark.range(100 + n % 999).selectExpr("array(id % 2, 2 + id % 3, 5 + id % 4) AS items")
    return _rows(FPGrowth(minSupport=0.1).fit(baskets).freqItemsets)


@program
def ranked(world: World, n: int) -> Any:
    graph = world.new_graph(n) if n % 2 else world.graph
    return _rows(graph.pageRank(maxIter=2 + n % 5).vertices), _rows(graph.connectedComponents())


@program
def messaged(world: World, n: int) -> Any:
    graph: Graph = world.graph.toGraphX().mapVertices(far=f"if(id = {n % 200}, 0, 999)")
    send = "if(src.far + 1 < dst.far, src.far + 1, NULL)"
    return _rows(graph.pregel(vprog={"far": "least(far, msg)"}, sendToDst=send, mergeMsg="min(msg)").vertices)

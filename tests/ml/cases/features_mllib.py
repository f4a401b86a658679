"""`mllib`'s features, statistics and distributed matrices."""

import numpy as np
from ml_cases import plain, refused, within


def _rows(spark, ml):
    vectors = ml.module("mllib.linalg").Vectors
    rows = [vectors.dense(1, 2, 0), vectors.sparse(3, [0, 2], [4, -1]), vectors.dense(0, 5, 7), vectors.dense(2, 2, 3)]
    return spark.sparkContext.parallelize(rows, 2)


def scaling(spark, ml):
    feature, rows = ml.module("mllib.feature"), _rows(spark, ml)
    model = feature.StandardScaler().fit(rows)
    return (
        (model.mean, model.std, model.withMean, model.withStd, plain(model.transform(rows))),
        model.setWithMean(True).transform([1, 1, 1]),
        feature.Normalizer(1).transform(rows),
        feature.ElementwiseProduct([2, 0, 1]).transform(rows.collect()[1]),
    )


def terms(spark, ml):
    feature = ml.module("mllib.feature")
    model = feature.IDF(minDocFreq=3).fit(_rows(spark, ml))
    counts = feature.HashingTF(10).transform(spark.sparkContext.parallelize([[1, 2, 11], [-3]]))
    return model.idf(), model.docFreq(), model.numDocs(), model.transform(_rows(spark, ml)), counts


def _points(spark, ml):
    point, labels = ml.module("mllib.regression").LabeledPoint, [0, 1, 1, 0]
    return spark.sparkContext.parallelize(list(map(point, labels, _rows(spark, ml).collect())))


def selecting(spark, ml):
    selector = ml.module("mllib.feature").ChiSqSelector(numTopFeatures=1)
    models = selector.fit(_points(spark, ml)), selector.setSelectorType("fpr").setFpr(0.3).fit(_points(spark, ml))
    return [model.transform(_rows(spark, ml)) for model in models]


def _summary(summary):
    return [
        getattr(summary, name)()
        for name in ("count", "max", "mean", "min", "normL1", "normL2", "numNonzeros", "variance")
    ]


def statistics(spark, ml):
    stat, rows = ml.module("mllib.stat"), _rows(spark, ml)
    x, y = rows.map(lambda row: float(row[0])), rows.map(lambda row: float(row[1]))
    density = stat.KernelDensity()
    density.setSample(x)
    density.setBandwidth(3.0)
    corr = stat.Statistics.corr
    return (
        _summary(stat.Statistics.colStats(rows)),
        (corr(rows), corr(rows, method="spearman"), corr(x, y), corr(x, y, "spearman")),
        density.estimate([-1.0, 2.0]),
    )


@within(1e-6)
def hypotheses(spark, ml):
    tests, linalg = ml.module("mllib.stat").Statistics, ml.module("mllib.linalg")
    counts = linalg.Vectors.dense(4, 6, 0)
    results = (
        tests.chiSqTest(counts),
        tests.chiSqTest(counts, linalg.Vectors.dense(1, 2, 3)),
        tests.chiSqTest(linalg.Matrices.dense(3, 2, [1, 3, 5, 2, 0, 6])),
        *tests.chiSqTest(_points(spark, ml)),
        tests.kolmogorovSmirnovTest(spark.sparkContext.parallelize([0.1, 0.15, 2.0]), "norm", 0, 2),
    )
    return (
        [(each.pValue, each.degreesOfFreedom, each.statistic) for each in results],
        results[0].method,
        [
            refused(lambda e=e: tests.chiSqTest(counts, linalg.Vectors.dense(e)).pValue)
            for e in ([1, 2], [1, -1, 1], [1, 1, 0])
        ],
        plain(tests.chiSqTest(counts, linalg.Vectors.dense(0, 1, 1)).pValue),
    )


def random_numbers(spark, ml):
    random, sc = ml.module("mllib.random").RandomRDDs, spark.sparkContext
    return (
        random.uniformRDD(sc, 5, 2, seed=1).glom(),
        random.normalVectorRDD(sc, 3, 3, 2, seed=-7),
        random.normalRDD(sc, 70_000, 1, seed=3).collect()[-2:],
    )


def _entries(matrix):
    return matrix.numRows(), matrix.numCols(), sorted((e.i, e.j, e.value) for e in matrix.entries.collect())


def _dense(rows):
    return np.array([row.toArray() for row in rows.collect()])


def row_matrices(spark, ml):
    matrix = ml.module("mllib.linalg.distributed").RowMatrix(_rows(spark, ml))
    svd, qr = matrix.computeSVD(2, computeU=True), matrix.tallSkinnyQR(True)
    return (
        (matrix.numRows(), matrix.numCols(), matrix.computeCovariance(), matrix.computeGramianMatrix()),
        _summary(matrix.computeColumnSummaryStatistics()),
        (svd.s, abs(svd.V.toArray()), _dense(svd.U.rows) * svd.s.toArray() @ svd.V.toArray().T),
        (abs(qr.R.toArray()), _dense(qr.Q.rows) @ qr.R.toArray()),
        abs(matrix.computePrincipalComponents(2).toArray()),
        matrix.multiply(ml.module("mllib.linalg").Matrices.dense(3, 2, range(6))).rows,
        _entries(matrix.columnSimilarities()),
    )


def _indexed(matrix):
    rows = sorted(matrix.rows.collect(), key=lambda row: row.index)
    return matrix.numRows(), matrix.numCols(), [(row.index, row.vector) for row in rows]


def _blocks(matrix):
    blocks = [
        (place, type(block).__name__, block) for place, block in sorted(matrix.blocks.collect(), key=lambda x: x[0])
    ]
    return matrix.numRows(), matrix.numCols(), matrix.numRowBlocks, matrix.numColBlocks, blocks, matrix.toLocalMatrix()


def conversions(spark, ml):
    module, parallelize = ml.module("mllib.linalg.distributed"), spark.sparkContext.parallelize
    entries = module.CoordinateMatrix(parallelize([(0, 0, 1.5), (4, 2, 2.0), (0, 1, 0.0), (1, 2, -1.0)]))
    indexed = module.IndexedRowMatrix(parallelize([(0, [1, 0, 2]), (3, [4, 5, 6])]), 5)
    blocks = indexed.toBlockMatrix(2, 2)
    return (
        (_entries(entries.transpose()), _indexed(entries.toIndexedRowMatrix()), _blocks(entries.toBlockMatrix(2, 2))),
        (_entries(indexed.toCoordinateMatrix()), _blocks(blocks), _indexed(blocks.toIndexedRowMatrix())),
        (_entries(blocks.toCoordinateMatrix()), _blocks(blocks.transpose()), indexed.toRowMatrix().numRows()),
        _indexed(indexed.multiply(ml.module("mllib.linalg").Matrices.dense(3, 1, [1, 2, 3]))),
        blocks.subtract(entries.toBlockMatrix(2, 2)).toLocalMatrix(),
        _blocks(blocks.transpose().multiply(entries.toBlockMatrix(2, 2)).add(blocks.transpose().multiply(blocks))),
        [refused(lambda f=f: f(blocks).toLocalMatrix()) for f in (blocks.multiply, indexed.toBlockMatrix(3, 2).add)],
    )

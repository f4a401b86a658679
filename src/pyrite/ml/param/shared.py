"""Parameters that many classes have. Each mixin adds one, and its getter."""

from __future__ import annotations

from zlib import crc32

from pyrite.ml.param.converters import TypeConverters as TypeConverters
from pyrite.ml.param.declaration import above, at_least, between, each, one_of, param
from pyrite.ml.param.params import Param as Param
from pyrite.ml.param.params import Params


class HasFeaturesCol(Params):
    featuresCol = param(str, "The column of feature vectors.", "features")


class HasLabelCol(Params):
    labelCol = param(str, "The column of labels.", "label")


class HasPredictionCol(Params):
    predictionCol = param(str, "The column for predictions.", "prediction")


class HasProbabilityCol(Params):
    probabilityCol = param(str, "The column for each class's probability.", "probability")


class HasRawPredictionCol(Params):
    rawPredictionCol = param(str, "The column for each class's score.", "rawPrediction")


class HasVarianceCol(Params):
    varianceCol = param(str, "The column for the variance of each prediction.")


class HasWeightCol(Params):
    weightCol = param(str, "The column of weights. Without one, each row weighs 1.")


class HasValidationIndicatorCol(Params):
    validationIndicatorCol = param(str, "The boolean column that is true for the rows that are held out.")


class HasInputCol(Params):
    inputCol = param(str, "The column to read.")


class HasInputCols(Params):
    inputCols = param(list[str], "The columns to read.")


class HasOutputCol(Params):
    outputCol = param(str, "The column to add.", lambda owner: f"{owner.uid}__output")


class HasOutputCols(Params):
    outputCols = param(list[str], "The columns to add.")


class HasHandleInvalid(Params):
    handleInvalid = param(str, "What happens to a row with an invalid value.")


class HasNumFeatures(Params):
    numFeatures = param(int, "The size of the vectors.", 1 << 18, above(0))


class HasMaxIter(Params):
    maxIter = param(int, "The most iterations.", None, at_least(0))


class HasTol(Params):
    tol = param(float, "The change below which iteration stops.", None, at_least(0))


class HasStepSize(Params):
    stepSize = param(float, "The size of each step.", None, above(0))


class HasSeed(Params):
    seed = param(int, "The seed of the random numbers.", lambda owner: crc32(type(owner).__name__.encode()))


class HasRegParam(Params):
    regParam = param(float, "The weight of the penalty on the coefficients.", None, at_least(0))


class HasElasticNetParam(Params):
    elasticNetParam = param(float, "The share of the penalty that is L1. The rest is L2.", 0.0, between(0, 1))


class HasFitIntercept(Params):
    fitIntercept = param(bool, "Whether the model has an intercept.", True)


class HasStandardization(Params):
    standardization = param(bool, "Whether the penalty is on the coefficients of features with unit variance.", True)


class HasThreshold(Params):
    threshold = param(float, "The score above which the class is 1.", 0.5)


class HasThresholds(Params):
    thresholds = param(
        list[float], "One for each class. The largest probability over threshold wins.", None, each(at_least(0))
    )


class HasSolver(Params):
    solver = param(str, "The method of fitting.")


class HasLoss(Params):
    loss = param(str, "What is minimised.")


class HasRelativeError(Params):
    relativeError = param(float, "How far a quantile's rank may be off, as a share of the rows.", 0.001, between(0, 1))


class HasDistanceMeasure(Params):
    distanceMeasure = param(str, "How vectors are compared.", "euclidean", one_of("euclidean", "cosine"))


class HasParallelism(Params):
    parallelism = param(int, "How many models are fitted at a time.", 1, at_least(1))


class HasCollectSubModels(Params):
    collectSubModels = param(bool, "Whether to keep every model that is fitted, and not only the best.", False)


class HasCheckpointInterval(Params):
    checkpointInterval = param(int, "How often Spark cuts the lineage. It has no effect.")


class HasAggregationDepth(Params):
    aggregationDepth = param(int, "The depth of Spark's tree of sums. It has no effect.", 2, at_least(2))


class HasBlockSize(Params):
    blockSize = param(int, "The rows in one of Spark's matrices. It has no effect.", None, above(0))


class HasMaxBlockSizeInMB(Params):
    maxBlockSizeInMB = param(float, "The size of one of Spark's matrices. It has no effect.", 0.0, at_least(0))


class HasIntermediateStorageLevel(Params):
    intermediateStorageLevel = param(str, "How Spark caches the input. It has no effect.", "MEMORY_AND_DISK")

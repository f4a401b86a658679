"""Turning columns into features."""

from pyrite.ml.feature.assembling import VectorAssembler, VectorSizeHint
from pyrite.ml.feature.binning import Binarizer, Bucketizer, QuantileDiscretizer
from pyrite.ml.feature.counting import IDF, CountVectorizer, CountVectorizerModel, IDFModel
from pyrite.ml.feature.encoding import OneHotEncoder, OneHotEncoderModel
from pyrite.ml.feature.formula import RFormula, RFormulaModel
from pyrite.ml.feature.hashing import FeatureHasher, HashingTF
from pyrite.ml.feature.imputing import Imputer, ImputerModel
from pyrite.ml.feature.indexing import IndexToString, StringIndexer, StringIndexerModel
from pyrite.ml.feature.mapping import DCT, ElementwiseProduct, Normalizer
from pyrite.ml.feature.neighbours import (
    BucketedRandomProjectionLSH,
    BucketedRandomProjectionLSHModel,
    MinHashLSH,
    MinHashLSHModel,
)
from pyrite.ml.feature.pca import PCA, PCAModel
from pyrite.ml.feature.products import Interaction, PolynomialExpansion
from pyrite.ml.feature.scaling import (
    MaxAbsScaler,
    MaxAbsScalerModel,
    MinMaxScaler,
    MinMaxScalerModel,
    RobustScaler,
    RobustScalerModel,
    StandardScaler,
    StandardScalerModel,
)
from pyrite.ml.feature.selecting import (
    ChiSqSelector,
    ChiSqSelectorModel,
    UnivariateFeatureSelector,
    UnivariateFeatureSelectorModel,
    VarianceThresholdSelector,
    VarianceThresholdSelectorModel,
    VectorSlicer,
)
from pyrite.ml.feature.statements import SQLTransformer
from pyrite.ml.feature.targets import TargetEncoder, TargetEncoderModel
from pyrite.ml.feature.tokens import NGram, RegexTokenizer, StopWordsRemover, Tokenizer
from pyrite.ml.feature.vector_indexing import VectorIndexer, VectorIndexerModel
from pyrite.ml.feature.word2vec import Word2Vec, Word2VecModel

__all__ = [
    "DCT",
    "IDF",
    "PCA",
    "Binarizer",
    "BucketedRandomProjectionLSH",
    "BucketedRandomProjectionLSHModel",
    "Bucketizer",
    "ChiSqSelector",
    "ChiSqSelectorModel",
    "CountVectorizer",
    "CountVectorizerModel",
    "ElementwiseProduct",
    "FeatureHasher",
    "HashingTF",
    "IDFModel",
    "Imputer",
    "ImputerModel",
    "IndexToString",
    "Interaction",
    "MaxAbsScaler",
    "MaxAbsScalerModel",
    "MinHashLSH",
    "MinHashLSHModel",
    "MinMaxScaler",
    "MinMaxScalerModel",
    "NGram",
    "Normalizer",
    "OneHotEncoder",
    "OneHotEncoderModel",
    "PCAModel",
    "PolynomialExpansion",
    "QuantileDiscretizer",
    "RFormula",
    "RFormulaModel",
    "RegexTokenizer",
    "RobustScaler",
    "RobustScalerModel",
    "SQLTransformer",
    "StandardScaler",
    "StandardScalerModel",
    "StopWordsRemover",
    "StringIndexer",
    "StringIndexerModel",
    "TargetEncoder",
    "TargetEncoderModel",
    "Tokenizer",
    "UnivariateFeatureSelector",
    "UnivariateFeatureSelectorModel",
    "VarianceThresholdSelector",
    "VarianceThresholdSelectorModel",
    "VectorAssembler",
    "VectorIndexer",
    "VectorIndexerModel",
    "VectorSizeHint",
    "VectorSlicer",
    "Word2Vec",
    "Word2VecModel",
]

"""Turning columns into features."""

from pyrite.ml.feature.assembling import VectorAssembler, VectorSizeHint
from pyrite.ml.feature.counting import IDF, CountVectorizer, CountVectorizerModel, IDFModel
from pyrite.ml.feature.encoding import OneHotEncoder, OneHotEncoderModel
from pyrite.ml.feature.hashing import FeatureHasher, HashingTF
from pyrite.ml.feature.imputing import Imputer, ImputerModel
from pyrite.ml.feature.indexing import IndexToString, StringIndexer, StringIndexerModel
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
from pyrite.ml.feature.tokens import NGram, RegexTokenizer, StopWordsRemover, Tokenizer
from pyrite.ml.feature.vector_indexing import VectorIndexer, VectorIndexerModel
from pyrite.ml.feature.word2vec import Word2Vec, Word2VecModel

__all__ = [
    "IDF",
    "CountVectorizer",
    "CountVectorizerModel",
    "FeatureHasher",
    "HashingTF",
    "IDFModel",
    "Imputer",
    "ImputerModel",
    "IndexToString",
    "MaxAbsScaler",
    "MaxAbsScalerModel",
    "MinMaxScaler",
    "MinMaxScalerModel",
    "NGram",
    "OneHotEncoder",
    "OneHotEncoderModel",
    "RegexTokenizer",
    "RobustScaler",
    "RobustScalerModel",
    "StandardScaler",
    "StandardScalerModel",
    "StopWordsRemover",
    "StringIndexer",
    "StringIndexerModel",
    "Tokenizer",
    "VectorAssembler",
    "VectorIndexer",
    "VectorIndexerModel",
    "VectorSizeHint",
    "Word2Vec",
    "Word2VecModel",
]

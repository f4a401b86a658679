"""Models that predict a class."""

from pyrite.ml.classification.bayes import NaiveBayes, NaiveBayesModel
from pyrite.ml.classification.logistic import (
    BinaryLogisticRegressionSummary,
    BinaryLogisticRegressionTrainingSummary,
    LogisticRegression,
    LogisticRegressionModel,
    LogisticRegressionSummary,
    LogisticRegressionTrainingSummary,
)
from pyrite.ml.classification.one_vs_rest import OneVsRest, OneVsRestModel
from pyrite.ml.classification.perceptron import (
    MultilayerPerceptronClassificationModel,
    MultilayerPerceptronClassificationSummary,
    MultilayerPerceptronClassificationTrainingSummary,
    MultilayerPerceptronClassifier,
)
from pyrite.ml.classification.svm import LinearSVC, LinearSVCModel, LinearSVCSummary, LinearSVCTrainingSummary
from pyrite.ml.classification.trees import (
    BinaryRandomForestClassificationSummary,
    BinaryRandomForestClassificationTrainingSummary,
    DecisionTreeClassificationModel,
    DecisionTreeClassifier,
    GBTClassificationModel,
    GBTClassifier,
    RandomForestClassificationModel,
    RandomForestClassificationSummary,
    RandomForestClassificationTrainingSummary,
    RandomForestClassifier,
)
from pyrite.ml.core.prediction import (
    ClassificationModel,
    Classifier,
    ProbabilisticClassificationModel,
    ProbabilisticClassifier,
)
from pyrite.ml.factorization import (
    FMClassificationModel,
    FMClassificationSummary,
    FMClassificationTrainingSummary,
    FMClassifier,
)

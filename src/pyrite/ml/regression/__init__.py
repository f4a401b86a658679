"""Models that predict a number."""

from pyrite.ml.core.prediction import RegressionModel, Regressor
from pyrite.ml.factorization import FMRegressionModel, FMRegressor
from pyrite.ml.regression.generalized import GeneralizedLinearRegression, GeneralizedLinearRegressionModel
from pyrite.ml.regression.generalized_summaries import (
    GeneralizedLinearRegressionSummary,
    GeneralizedLinearRegressionTrainingSummary,
)
from pyrite.ml.regression.isotonic import IsotonicRegression, IsotonicRegressionModel
from pyrite.ml.regression.linear import (
    LinearRegression,
    LinearRegressionModel,
    LinearRegressionSummary,
    LinearRegressionTrainingSummary,
)
from pyrite.ml.regression.survival import AFTSurvivalRegression, AFTSurvivalRegressionModel
from pyrite.ml.regression.trees import (
    DecisionTreeRegressionModel,
    DecisionTreeRegressor,
    GBTRegressionModel,
    GBTRegressor,
    RandomForestRegressionModel,
    RandomForestRegressor,
)

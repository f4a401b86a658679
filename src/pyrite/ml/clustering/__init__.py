"""Models that find groups among rows."""

from pyrite.ml.clustering.base import ClusteringSummary
from pyrite.ml.clustering.bisecting import BisectingKMeans, BisectingKMeansModel, BisectingKMeansSummary
from pyrite.ml.clustering.kmeans import KMeans, KMeansModel, KMeansSummary
from pyrite.ml.clustering.lda import LDA, DistributedLDAModel, LDAModel, LocalLDAModel
from pyrite.ml.clustering.mixture import GaussianMixture, GaussianMixtureModel, GaussianMixtureSummary
from pyrite.ml.clustering.power_iteration import PowerIterationClustering

__all__ = [
    "LDA",
    "BisectingKMeans",
    "BisectingKMeansModel",
    "BisectingKMeansSummary",
    "ClusteringSummary",
    "DistributedLDAModel",
    "GaussianMixture",
    "GaussianMixtureModel",
    "GaussianMixtureSummary",
    "KMeans",
    "KMeansModel",
    "KMeansSummary",
    "LDAModel",
    "LocalLDAModel",
    "PowerIterationClustering",
]

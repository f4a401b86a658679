"""Models that find groups among rows."""

from pyrite.ml.clustering.base import ClusteringSummary
from pyrite.ml.clustering.kmeans import KMeans, KMeansModel, KMeansSummary

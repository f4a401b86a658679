"""Mixtures of Gaussians, by expectation-maximisation.

Densities are compared as logarithms. Spark adds 2e-16 to each, and so can't tell apart any that are smaller.
"""

from __future__ import annotations

import sys
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pyrite.arrays import Blocks
from pyrite.ml.clustering import seeding
from pyrite.ml.clustering.base import Clusterer, ClusteringModel, ClusteringParams, ClusteringSummary
from pyrite.ml.clustering.centers import Centers, too_large
from pyrite.ml.core import attributes
from pyrite.ml.core.columns import Output, column_of
from pyrite.ml.core.examples import Examples, Training
from pyrite.ml.core.moments import Scatter, ratios
from pyrite.ml.core.vector_arrays import VECTOR, Matrix, bad_column, dense
from pyrite.ml.param import shared
from pyrite.ml.saving.readwrite import active_session
from pyrite.ml.stat.gaussian import MultivariateGaussian
from pyrite.model import types as t
from pyrite.model.matrices import MatrixUDT, matrix_of
from pyrite.model.vectors import DenseVector, Vector
from pyrite.sql import DataFrame

_MOST_COVARIANCES = 1 << 28
_CELLS_AT_A_TIME = 1 << 17
_NO_VARIANCE = 1e-11
"""As a share of the whole mixture's."""
_NO_SHARE = 1e-13


class Mixture(NamedTuple):
    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray


class _Densities:
    """Directions in which the whole mixture doesn't vary are left out. In the others, each Gaussian varies a little."""

    def __init__(self, mixture: Mixture) -> None:
        weights, means, covariances = mixture
        self._origin = means[0] + weights @ (means - means[0])
        gaps = means - self._origin
        whiten, log_volume = _whitening(np.tensordot(weights, covariances, 1) + (gaps.T * weights) @ gaps)
        variances, axes = np.linalg.eigh(whiten @ covariances @ whiten.T)
        variances = np.maximum(variances, _NO_VARIANCE)
        maps = (axes / np.sqrt(variances)[:, None, :]).transpose(0, 2, 1) @ whiten
        # One product takes a row, with a 1 after it, to its standardised gaps from all the means.
        self._maps = np.concatenate([maps, -maps @ gaps[:, :, None]], axis=2).reshape(-1, means.shape[1] + 1)
        with np.errstate(divide="ignore"):
            volumes = means.shape[1] * np.log(2 * np.pi) + log_volume + np.log(variances).sum(axis=1)
            self._peaks = (np.log(weights) - volumes / 2)[:, None]

    def shares(self, x: Matrix) -> tuple[np.ndarray, np.ndarray]:
        """Each Gaussian's share of each row, with a row for each Gaussian, and the logarithm of each row's density."""
        logs, step = np.empty((len(self._peaks), x.shape[0])), max(_CELLS_AT_A_TIME // (len(self._maps) + 1), 64)
        for start in range(0, x.shape[0], step):
            rows = dense(x[start : start + step])
            lifted = np.ones((len(rows), rows.shape[1] + 1))
            np.subtract(rows, self._origin, out=lifted[:, :-1])
            gaps = (self._maps @ lifted.T).reshape(len(logs), -1, len(rows))
            logs[:, start : start + step] = self._peaks - np.einsum("kdn,kdn->kn", gaps, gaps) / 2
        if not np.isfinite(highest := logs.max(axis=0)).all():
            raise too_large()
        shares = np.exp(logs - highest)
        totals = shares.sum(axis=0)
        return shares / totals, highest + np.log(totals)


def _whitening(covariance: np.ndarray) -> tuple[np.ndarray, float]:
    """A map to coordinates in which it is the identity, and the logarithm of the product of its nonzero eigenvalues."""
    scales = np.sqrt(covariance.diagonal())
    inverses = ratios(1, scales)
    variances, axes = np.linalg.eigh(covariance * np.outer(inverses, inverses))
    axes, variances = axes[:, variances > _NO_VARIANCE], variances[variances > _NO_VARIANCE]
    stretch = np.linalg.qr(axes * scales[:, None]).R.diagonal() if len(variances) else variances
    return (axes / np.sqrt(variances)).T * inverses, np.log(variances * stretch**2).sum()


class _Round(NamedTuple):
    parts: list[Scatter]
    log_likelihood: float

    def merge(self, other: _Round) -> _Round:
        return _Round(list(map(Scatter.merge, self.parts, other.parts)), self.log_likelihood + other.log_likelihood)


def _by_nearest(block: Examples, centers: Centers) -> _Round:
    labels = centers.nearest(block.x).labels
    return _Round([Scatter.of(block.x, block.w * (labels == label)) for label in range(len(centers))], 0.0)


def _by_shares(block: Examples, densities: _Densities) -> _Round:
    shares, logs = densities.shares(block.x)
    shares[shares < _NO_SHARE] = 0
    return _Round([Scatter.of(block.x, block.w * each) for each in shares], float(logs @ block.w))


def _improved(blocks: Blocks[Examples], mixture: Mixture) -> tuple[Mixture, float]:
    """The next mixture, and the log-likelihood of this one."""
    parts, log_likelihood = blocks.reduce(_by_shares, _Round.merge, _Densities(mixture))
    weights, means, covariances = np.array([part.weight for part in parts]), mixture[1].copy(), mixture[2].copy()
    for n in np.flatnonzero(weights):
        means[n], covariances[n] = parts[n].mean, parts[n].products / weights[n]
    return Mixture(weights / weights.sum(), means, covariances), log_likelihood


class _MixtureParams(
    ClusteringParams,
    shared.HasProbabilityCol,
    shared.HasTol,
    shared.HasAggregationDepth,
    defaults={"maxIter": 100, "tol": 0.01},
):
    pass


class GaussianMixture(_MixtureParams, Clusterer["GaussianMixtureModel"]):
    """Each Gaussian has a full covariance matrix. It stops once the total log-likelihood changes by at most `tol`."""

    def _train(self, data: Training, start: Mixture | None = None) -> GaussianMixtureModel:
        values = self._values
        if values.k * data.size**2 > _MOST_COVARIANCES:
            fault = f"has {data.size} features, too many for {values.k} covariance matrices. Reduce them, as by PCA"
            raise bad_column(data.columns.features, fault)
        mixture, iterations = start or self._start(data), 0
        log_likelihood = -sys.float_info.max
        while iterations < values.maxIter:
            former, iterations = log_likelihood, iterations + 1
            mixture, log_likelihood = _improved(data.blocks, mixture)
            if abs(log_likelihood - former) <= values.tol:
                break
        model = self._adopt(GaussianMixtureModel(GaussianMixtureModel.State(*mixture)))
        model._summary = GaussianMixtureSummary(model, data.frame, iterations, log_likelihood)
        return model

    def _start(self, data: Training) -> Mixture:
        """From the clusters of k-means||. Each gets one more row that has the variance of all, lest it be flat."""
        k, row = self._values.k, data.weight / data.count
        centers = np.resize(seeding.in_parallel(data.blocks, k, 2, self._values.seed, False), (k, data.size))
        parts = data.blocks.reduce(_by_nearest, _Round.merge, Centers(centers)).parts
        weights = np.array([part.weight + row for part in parts])
        means = np.array([part.mean if part.weight else data.moments.mean for part in parts])
        products = np.array([part.products for part in parts]) + row * np.diag(data.moments.variance)
        return Mixture(weights / weights.sum(), means, products / weights[:, None, None])


class GaussianMixtureModel(_MixtureParams, ClusteringModel):
    State = Mixture
    _state: Mixture

    @property
    def _shape(self) -> tuple[int, int]:
        return self._state.means.shape

    @property
    def weights(self) -> list[float]:
        return self._state.weights.tolist()

    @property
    def gaussians(self) -> list[MultivariateGaussian]:
        pairs = zip(self._state.means.copy(), self._state.covariances.copy(), strict=True)
        return [MultivariateGaussian(DenseVector(mean), matrix_of(covariance)) for mean, covariance in pairs]

    @property
    def gaussiansDF(self) -> DataFrame:
        schema = t.StructType().add("mean", VECTOR).add("cov", MatrixUDT())
        return active_session().createDataFrame([(each.mean, each.cov) for each in self.gaussians], schema)

    @cached_property
    def _densities(self) -> _Densities:
        return _Densities(self._state)

    def _outputs(self) -> list[Output]:
        probability = Output(self._values.probabilityCol, metadata=attributes.vector_metadata(self._shape[0]))
        return [probability, *super()._outputs()]

    def _compute(self, x: Matrix) -> list[np.ndarray]:
        shares = self._densities.shares(x)[0].T
        return [shares, shares.argmax(axis=1).astype(np.int32)]

    def predictProbability(self, value: Vector) -> Vector:
        return DenseVector(self._computed_for(value)[0][0])


class GaussianMixtureSummary(ClusteringSummary):
    _NEEDS = ("predictionCol", "probabilityCol")

    def __init__(self, model: Any, frame: DataFrame, iterations: int, log_likelihood: float) -> None:
        super().__init__(model, frame, iterations)
        self.logLikelihood = log_likelihood
        """Of the mixture from before the last iteration."""

    @property
    def probabilityCol(self) -> str:
        return self._model._values.probabilityCol

    @property
    def probability(self) -> DataFrame:
        return self.predictions.select(column_of(self.predictions, self.probabilityCol))

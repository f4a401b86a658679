"""The distributions and links of generalised linear models."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pyrite.ml.core.prediction import sigmoid
from pyrite.model.errors import UnsupportedOperationException

Curve = Callable[[np.ndarray], np.ndarray]

_TINY, _HUGE = 1e-16, np.finfo(float).max
# Where fitting starts for a count of 0.
_LEAST_START = 0.1


class Link(NamedTuple):
    """From a mean to the linear predictor."""

    of: Curve
    slope: Curve
    inverse: Curve


class Totals(NamedTuple):
    """Over all rows."""

    rows: int
    weight: float
    deviance: float
    pearson: float
    """The sum of the squares of Pearson's residuals."""


def _special(name: str, values: Any) -> np.ndarray:
    from scipy import special

    return getattr(special, name)(values)


def power_link(power: float) -> Link:
    if not power:
        return Link(np.log, np.reciprocal, np.exp)
    return Link(lambda mu: mu**power, lambda mu: power * mu ** (power - 1), lambda eta: eta ** (1 / power))


LINKS = {
    "identity": power_link(1),
    "log": power_link(0),
    "inverse": power_link(-1),
    "sqrt": power_link(0.5),
    "logit": Link(lambda mu: np.log(mu / (1 - mu)), lambda mu: 1 / (mu * (1 - mu)), sigmoid),
    "probit": Link(
        partial(_special, "ndtri"),
        lambda mu: np.sqrt(2 * np.pi) * np.exp(_special("ndtri", mu) ** 2 / 2),
        partial(_special, "ndtr"),
    ),
    "cloglog": Link(
        lambda mu: np.log(-np.log1p(-mu)),
        lambda mu: 1 / ((mu - 1) * np.log1p(-mu)),
        lambda eta: -np.expm1(-np.exp(eta)),
    ),
}


def _y_log_ratio(y: np.ndarray, mu: np.ndarray) -> np.ndarray:
    return y * np.log(np.where(y == 0, mu, y) / mu)


class Family(ABC):
    links: tuple[str, ...] = ()
    """Those that it takes, the default first."""
    has_dispersion = True
    labels: str
    """What `allows` asks for, in words."""

    @abstractmethod
    def allows(self, y: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def start(self, y: np.ndarray, w: np.ndarray) -> np.ndarray:
        """A first guess at the means."""

    @abstractmethod
    def bounded(self, mu: np.ndarray) -> np.ndarray:
        """The nearest means that it can have."""

    @abstractmethod
    def variance(self, mu: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def deviance(self, y: np.ndarray, mu: np.ndarray) -> np.ndarray: ...

    def log_likelihood(self, y: np.ndarray, mu: np.ndarray, w: np.ndarray, totals: Totals) -> np.ndarray:
        """Of each row."""
        raise UnsupportedOperationException("The Tweedie family has no AIC.")


class Tweedie(Family):
    """The variance is a power of the mean."""

    def __init__(self, power: float) -> None:
        self.power = power
        self.labels = "above 0" if power >= 2 else "at least 0"

    def allows(self, y: np.ndarray) -> np.ndarray:
        return y > 0 if self.power >= 2 else y >= 0

    def start(self, y: np.ndarray, w: np.ndarray) -> np.ndarray:
        return np.where(y == 0, _LEAST_START, y)

    def bounded(self, mu: np.ndarray) -> np.ndarray:
        return np.clip(mu, _TINY, _HUGE)

    def variance(self, mu: np.ndarray) -> np.ndarray:
        return mu**self.power

    def deviance(self, y: np.ndarray, mu: np.ndarray) -> np.ndarray:
        def gap(y: np.ndarray, power: float) -> np.ndarray:
            return (y**power - mu**power) / power if power else np.log(y / mu)

        floored = np.maximum(y, _LEAST_START) if self.power < 2 else y
        return 2 * (y * gap(floored, 1 - self.power) - gap(y, 2 - self.power))


class Gaussian(Tweedie):
    links = ("identity", "log", "inverse")

    def __init__(self) -> None:
        super().__init__(0)

    def allows(self, y: np.ndarray) -> np.ndarray:
        return np.isfinite(y)

    def start(self, y: np.ndarray, w: np.ndarray) -> np.ndarray:
        return y

    def bounded(self, mu: np.ndarray) -> np.ndarray:
        return np.clip(mu, -_HUGE, _HUGE)

    def deviance(self, y: np.ndarray, mu: np.ndarray) -> np.ndarray:
        return (y - mu) ** 2

    def log_likelihood(self, y: np.ndarray, mu: np.ndarray, w: np.ndarray, totals: Totals) -> np.ndarray:
        return (np.log(w) - np.log(2 * np.pi * totals.deviance / totals.rows) - 1) / 2


class Poisson(Tweedie):
    links = ("log", "identity", "sqrt")
    has_dispersion = False

    def __init__(self) -> None:
        super().__init__(1)

    def start(self, y: np.ndarray, w: np.ndarray) -> np.ndarray:
        return np.maximum(y, _LEAST_START)

    def deviance(self, y: np.ndarray, mu: np.ndarray) -> np.ndarray:
        return 2 * (_y_log_ratio(y, mu) - (y - mu))

    def log_likelihood(self, y: np.ndarray, mu: np.ndarray, w: np.ndarray, totals: Totals) -> np.ndarray:
        counts = np.floor(y)
        return w * (counts * np.log(mu) - mu - _special("gammaln", counts + 1))


class Gamma(Tweedie):
    links = ("inverse", "identity", "log")

    def __init__(self) -> None:
        super().__init__(2)

    def log_likelihood(self, y: np.ndarray, mu: np.ndarray, w: np.ndarray, totals: Totals) -> np.ndarray:
        shape = np.float64(totals.weight) / totals.deviance
        scaled = y * shape / mu
        return w * (shape * np.log(scaled) - scaled - np.log(y) - _special("gammaln", shape))


class Binomial(Family):
    """A label is the share of successes, and its weight the number of trials."""

    links = ("logit", "probit", "cloglog")
    has_dispersion = False
    labels = "from 0 to 1"

    def allows(self, y: np.ndarray) -> np.ndarray:
        return (y >= 0) & (y <= 1)

    def start(self, y: np.ndarray, w: np.ndarray) -> np.ndarray:
        return (w * y + 0.5) / (w + 1)

    def bounded(self, mu: np.ndarray) -> np.ndarray:
        return np.clip(mu, _TINY, 1 - _TINY)

    def variance(self, mu: np.ndarray) -> np.ndarray:
        return mu * (1 - mu)

    def deviance(self, y: np.ndarray, mu: np.ndarray) -> np.ndarray:
        return 2 * (_y_log_ratio(y, mu) + _y_log_ratio(1 - y, 1 - mu))

    def log_likelihood(self, y: np.ndarray, mu: np.ndarray, w: np.ndarray, totals: Totals) -> np.ndarray:
        trials, wins = np.floor(w + 0.5), np.floor(y * w + 0.5)
        whole, won, lost = (_special("gammaln", count + 1) for count in (trials, wins, trials - wins))
        return whole - won - lost + wins * np.log(mu) + (trials - wins) * np.log1p(-mu)


FAMILIES: dict[str, Family] = {"gaussian": Gaussian(), "binomial": Binomial(), "poisson": Poisson(), "gamma": Gamma()}


def tweedie(power: float) -> Family:
    named = (family for family in FAMILIES.values() if getattr(family, "power", None) == power)
    return next(named, None) or Tweedie(power)

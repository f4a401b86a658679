"""The standard errors of coefficients, and what follows from them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from pyrite.model.errors import UnsupportedOperationException


class Significance(ABC):
    """For a summary. Each list has the coefficients' values, and last the intercept's if the model has one."""

    _model: Any
    _variances = np.empty(0)
    """Per unit of noise. Only an exact solution of the normal equations gives them."""

    @abstractmethod
    def _noise(self) -> tuple[float, int | None]:
        """Its variance; and the degrees of freedom, if that is an estimate."""

    @property
    def _estimates(self) -> np.ndarray:
        return np.append(*self._model._state[:2])[: len(self._variances)]

    @property
    def coefficientStandardErrors(self) -> list[float]:
        if not len(self._variances):
            message = "Standard errors need the normal solver, no L1 penalty, and features that are independent."
            raise UnsupportedOperationException(message)
        return np.sqrt(self._variances * self._noise()[0]).tolist()

    @property
    def tValues(self) -> list[float]:
        with np.errstate(all="ignore"):
            return np.divide(self._estimates, self.coefficientStandardErrors).tolist()

    @property
    def pValues(self) -> list[float]:
        from scipy import special

        below, freedom = -np.abs(self.tValues), self._noise()[1]
        return (2 * (special.ndtr(below) if freedom is None else special.stdtr(freedom, below))).tolist()

"""What boosting minimises. A margin is the weighted sum of the trees' predictions."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np


class Loss(NamedTuple):
    name: str
    """One of squared, absolute and logistic."""
    is_binary: bool
    """Whether the labels are 0 and 1, which the trees learn as -1 and 1."""

    def targets(self, labels: np.ndarray) -> np.ndarray:
        return 2 * labels - 1 if self.is_binary else labels

    def losses(self, labels: np.ndarray, margins: np.ndarray) -> np.ndarray:
        y = self.targets(labels)
        if self.name == "logistic":
            return 2 * np.logaddexp(0, -2 * y * margins)
        return np.square(y - margins) if self.name == "squared" else np.abs(y - margins)

    def residuals(self, labels: np.ndarray, margins: np.ndarray) -> np.ndarray:
        """How fast the loss falls as the margin rises."""
        y = self.targets(labels)
        if self.name == "logistic":
            with np.errstate(over="ignore"):
                return 4 * y / (1 + np.exp(2 * y * margins))
        return 2 * (y - margins) if self.name == "squared" else np.where(y < margins, -1.0, 1.0)

"""The losses of the linear models. `linear.Loss` says what they take and give."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pyrite.ml.core.examples import Examples

Result = tuple[float, np.ndarray, Sequence[float]]


def logistic(margins: np.ndarray, block: Examples, own: np.ndarray) -> Result:
    (margin,) = margins
    small = np.exp(-np.abs(margin))
    losses = np.maximum(margin, 0) - block.y * margin + np.log1p(small)
    chance = 0.5 + np.copysign(1 / (1 + small) - 0.5, margin)
    return block.w @ losses, (chance - block.y) * block.w, ()


def multinomial(margins: np.ndarray, block: Examples, own: np.ndarray) -> Result:
    labelled = block.y.astype(np.intp), np.arange(len(block.y))
    margins = margins - margins.max(axis=0)
    powers = np.exp(margins)
    totals = powers.sum(axis=0)
    powers *= block.w / totals
    powers[labelled] -= block.w
    return block.w @ (np.log(totals) - margins[labelled]), powers, ()


def pivoted(margins: np.ndarray, block: Examples, own: np.ndarray) -> Result:
    """Multinomial, where class 0 always has the margin 0."""
    total, slopes, _ = multinomial(np.pad(margins, ((1, 0), (0, 0))), block, own)
    return total, slopes[1:], ()


def hinge(margins: np.ndarray, block: Examples, own: np.ndarray) -> Result:
    signs = 2 * block.y - 1
    losses = np.maximum(1 - signs * margins[0], 0)
    return block.w @ losses, -signs * block.w * (losses > 0), ()


def squared(label_scale: float, margins: np.ndarray, block: Examples, own: np.ndarray) -> Result:
    errors = margins[0] - block.y / label_scale
    weighted = errors * block.w
    return weighted @ errors / 2, weighted, ()


def huber(epsilon: float, margins: np.ndarray, block: Examples, own: np.ndarray) -> Result:
    """Owen's form, whose own parameter is the scale of the errors."""
    (scale,) = own
    errors = margins[0] - block.y
    clipped = np.clip(errors / scale, -epsilon, epsilon)
    losses = scale * (1 - clipped**2) / 2 + clipped * errors
    return block.w @ losses, clipped * block.w, [block.w @ (1 - clipped**2) / 2]


def weibull(margins: np.ndarray, block: Examples, own: np.ndarray) -> Result:
    """Of survival times. Its own parameter is the scale's logarithm, and the block says which ends were observed."""
    (log_scale,), (observed,) = own, block.extra
    scale = np.exp(log_scale)
    errors = (np.log(block.y) - margins[0]) / scale
    hazards = np.exp(errors)
    gaps = observed - hazards
    return (observed * (log_scale - errors) + hazards).sum(), gaps / scale, [observed.sum() + gaps @ errors]

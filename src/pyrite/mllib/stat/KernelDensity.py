"""Estimating a density from a sample."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import partial

import numpy as np

from pyrite.arrays import Blocks
from pyrite.ml.core.vector_arrays import numbers_of
from pyrite.mllib import common
from pyrite.rdd.rdd import RDD


def _heights(sample: np.ndarray, points: np.ndarray, bandwidth: float) -> np.ndarray:
    return np.array([np.exp(-0.5 * ((sample - point) / bandwidth) ** 2).sum() for point in points])


class KernelDensity:
    """The mean of a normal density around each value of the sample."""

    def __init__(self) -> None:
        self._bandwidth = 1.0
        self._sample: RDD[float] | None = None

    def setBandwidth(self, bandwidth: float) -> None:
        """The standard deviation of each of those densities."""
        self._bandwidth = bandwidth

    def setSample(self, sample: RDD[float]) -> None:
        if not isinstance(sample, RDD):
            raise TypeError(f"The sample must be an RDD, not {type(sample).__name__}.")
        self._sample = sample

    def estimate(self, points: Iterable[float]) -> np.ndarray:
        common.require(self._bandwidth > 0, f"The bandwidth must be above 0, not {self._bandwidth}.")
        common.require(self._sample is not None, "Call `setSample` before `estimate`.")
        assert self._sample is not None
        frame = common.numbers_frame(self._sample.map(lambda x: (x,)), "sample")
        with Blocks.of(frame, partial(numbers_of, name="sample")) as blocks:
            common.require(blocks.num_rows, "The sample is empty.")
            heights = blocks.sum(_heights, np.fromiter(points, float), self._bandwidth)
        return heights / (blocks.num_rows * self._bandwidth * math.sqrt(2 * math.pi))

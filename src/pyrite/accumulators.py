"""PySpark's import path for `Accumulator` and its kin."""

from pyrite.rdd.accumulators import Accumulator, AccumulatorParam, AddingAccumulatorParam

__all__ = ["Accumulator", "AccumulatorParam", "AddingAccumulatorParam"]

"""The aggregates that kernels compute. Each is a sum or a least value, of doubles or of 64-bit integers."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from pyrite.model import types as t
from pyrite.model.expressions import Attribute, unaliased
from pyrite.native.buffers import slots, validity
from pyrite.planner import plans as p
from pyrite.planner.calls import Apply, Cast

_LARGEST = np.iinfo(np.int64).max


class Reduction(NamedTuple):
    name: str
    takes: t.DataType
    """DOUBLE or LONG, which the messages are cast to."""

    @classmethod
    def of(cls, plan: p.Plan, message: Attribute) -> Reduction | None:
        """For the plan of one aggregate of the messages, by their receiver."""
        if not isinstance(message.type, t.IntegralType | t.DoubleType | t.FloatType):
            return None
        match plan:
            case p.Project((_, result), p.Aggregate(_, (only,))) if unaliased(result).key == only.attribute.key:
                call = only.child
            case _:
                return None
        if not isinstance(call, Apply) or call.distinct or call.filter is not None or len(call.args) != 1:
            return None
        (argument,) = call.args
        if isinstance(argument, Cast) and argument.implicit:
            argument = argument.child
        if argument.key != message.key or call.function.name not in ("sum", "min", "max", "count", "avg"):
            return None
        is_integral = isinstance(message.type, t.IntegralType) and call.function.name != "avg"
        return cls(call.function.name, t.LONG if is_integral else t.DOUBLE)

    @property
    def least(self) -> bool:
        return self.name in ("min", "max")

    @property
    def dtype(self) -> Any:
        """Of what is folded."""
        return np.int64 if self.least or self.takes == t.LONG else np.float64

    def encoded(self, messages: pa.Array) -> np.ndarray:
        """What is folded. NULL becomes a value that changes no total."""
        values = slots(messages, np.int64 if self.takes == t.LONG else np.float64)
        if self.least and self.takes == t.DOUBLE:
            values = _in_order(np.where(np.isnan(values), np.nan, values).view(np.int64))
        if self.name == "max":
            values = ~values
        if not messages.null_count:
            return values
        return np.where(validity(messages), values, _LARGEST if self.least else 0)

    def may_overflow(self, values: np.ndarray, count: int) -> bool:
        if self.name != "sum" or self.takes != t.LONG:
            return False
        return max(int(values.max(initial=0)), -int(values.min(initial=0))) * count > _LARGEST

    def finished(self, totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
        if self.name == "count":
            return counts
        if self.name == "avg":
            return totals / np.maximum(counts, 1)
        values = ~totals if self.name == "max" else totals
        return _in_order(values).view(np.float64) if self.least and self.takes == t.DOUBLE else values


def _in_order(bits: np.ndarray) -> np.ndarray:
    """The bits of doubles as integers that sort as Spark sorts those, with NaN last. It is its own inverse."""
    return bits ^ ((bits >> 63) & _LARGEST)

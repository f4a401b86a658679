"""Variables that tasks add to and the driver reads."""

from __future__ import annotations

import pickle
import threading
import weakref
from typing import Any, Generic, TypeVar

from pyrite.engine import codec, task
from pyrite.model.errors import PySparkRuntimeError

T = TypeVar("T")

_on_driver: weakref.WeakValueDictionary[int, Accumulator[Any]] = weakref.WeakValueDictionary()


class AccumulatorParam(Generic[T]):
    """How to add up values of some type."""

    def zero(self, value: T) -> T:
        """The neutral value that has the shape of `value`."""
        raise NotImplementedError

    def addInPlace(self, value1: T, value2: T) -> T:
        """The sum of the two. It may change `value1` and return that."""
        raise NotImplementedError


class AddingAccumulatorParam(AccumulatorParam[T]):
    """Adds with `+=`."""

    def __init__(self, zero_value: T) -> None:
        self.zero_value = zero_value

    def zero(self, value: T) -> T:
        return self.zero_value

    def addInPlace(self, value1: Any, value2: T) -> T:
        value1 += value2
        return value1


def default_param(value: object) -> AccumulatorParam[Any]:
    for kind in (int, float, complex):
        if isinstance(value, kind):
            return AddingAccumulatorParam(kind())
    raise TypeError(f"An accumulator of {type(value).__name__} needs an AccumulatorParam.")


class Accumulator(Generic[T]):
    """What a partition adds counts once, however often it is attempted, and shows when its stage has ended.

    A worker's copy has this class too, since a bound method such as `total.add` is pickled with its own function.
    """

    _zero: bytes | None = None
    """The pickled neutral value, in a worker's copy."""

    def __init__(self, aid: int, value: T, accum_param: AccumulatorParam[T]) -> None:
        self.aid = aid
        self.accum_param = accum_param
        self._value = value
        self._lock = threading.Lock()
        _on_driver[aid] = self

    @property
    def value(self) -> T:
        self._require_driver("read")
        return self._value

    @value.setter
    def value(self, value: T) -> None:
        self._require_driver("set")
        self._value = value

    def _require_driver(self, action: str) -> None:
        if self._zero is not None:
            raise PySparkRuntimeError(f"Only the driver can {action} an accumulator.", "VALUE_NOT_ACCESSIBLE")

    def add(self, term: T) -> None:
        if self._zero is None:
            with self._lock:
                self._value = self.accum_param.addInPlace(self._value, term)
            return
        running = task.current()  # Whichever that is: a broadcast value may hold this copy across tasks.
        assert running is not None
        updates = running.updates
        total = updates[self.aid] if self.aid in updates else pickle.loads(self._zero)
        updates[self.aid] = self.accum_param.addInPlace(total, term)

    def __iadd__(self, term: T) -> Accumulator[T]:
        self.add(term)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.aid, self._zero or codec.dumps(self.accum_param.zero(self._value)), self.accum_param)

    def __str__(self) -> str:
        return repr(self) if self._zero else str(self._value)

    def __repr__(self) -> str:
        return f"Accumulator<id={self.aid}>" if self._zero else f"Accumulator<id={self.aid}, value={self._value}>"


def _restore(aid: int, zero: bytes, accum_param: AccumulatorParam[T]) -> Accumulator[T]:
    if (original := _on_driver.get(aid)) is not None:
        return original
    copy: Accumulator[T] = Accumulator.__new__(Accumulator)
    copy.aid, copy.accum_param, copy._zero = aid, accum_param, zero
    return copy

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
    """What a partition adds counts once, however often it is attempted, and shows when its stage has ended."""

    def __init__(self, aid: int, value: T, accum_param: AccumulatorParam[T]) -> None:
        self.aid = aid
        self.accum_param = accum_param
        self._value = value
        self._lock = threading.Lock()
        _on_driver[aid] = self

    @property
    def value(self) -> T:
        return self._value

    @value.setter
    def value(self, value: T) -> None:
        self._value = value

    def add(self, term: T) -> None:
        with self._lock:
            self._value = self.accum_param.addInPlace(self._value, term)

    def __iadd__(self, term: T) -> Accumulator[T]:
        self.add(term)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.aid, codec.dumps(self.accum_param.zero(self._value)), self.accum_param)

    def __str__(self) -> str:
        return str(self._value)

    def __repr__(self) -> str:
        return f"Accumulator<id={self.aid}, value={self._value}>"


class _InTask(Accumulator[T]):
    """A worker's copy. It adds to whichever task is running, since a broadcast value may hold it across tasks."""

    def __init__(self, aid: int, zero: bytes, accum_param: AccumulatorParam[T]) -> None:
        self.aid = aid
        self.accum_param = accum_param
        self._zero = zero

    @property
    def value(self) -> T:
        raise PySparkRuntimeError("Only the driver can read an accumulator.", "VALUE_NOT_ACCESSIBLE")

    @value.setter
    def value(self, value: T) -> None:
        raise PySparkRuntimeError("Only the driver can set an accumulator.", "VALUE_NOT_ACCESSIBLE")

    def add(self, term: T) -> None:
        running = task.current()
        assert running is not None
        updates = running.updates
        total = updates[self.aid] if self.aid in updates else pickle.loads(self._zero)
        updates[self.aid] = self.accum_param.addInPlace(total, term)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.aid, self._zero, self.accum_param)

    def __repr__(self) -> str:
        return f"Accumulator<id={self.aid}>"

    __str__ = __repr__


def _restore(aid: int, zero: bytes, accum_param: AccumulatorParam[T]) -> Accumulator[T]:
    return _on_driver.get(aid) or _InTask(aid, zero, accum_param)

"""How Pyrite's own classes declare a parameter: one line gives its type, text, default, limits and getter.

maxDepth = param(int, "The most levels below the root.", 5, between(0, 30))
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from pyrite.ml.param.converters import TypeConverters as Convert
from pyrite.ml.param.params import Param, Params
from pyrite.model.matrices import Matrix
from pyrite.model.vectors import Vector

_CONVERTERS: dict[Any, Callable[[Any], Any]] = {
    bool: Convert.toBoolean,
    int: Convert.toInt,
    float: Convert.toFloat,
    str: Convert.toString,
    list[int]: Convert.toListInt,
    list[float]: Convert.toListFloat,
    list[str]: Convert.toListString,
    list[list[float]]: Convert.toListListFloat,
    Vector: Convert.toVector,
    Matrix: Convert.toMatrix,
    object: Convert.identity,
}


class Limit(NamedTuple):
    """What a value must meet. As in Spark, that is checked when the value is used."""

    text: str
    holds: Callable[[Any], Any]
    choices: tuple[str, ...] = ()


def at_least(low: float) -> Limit:
    return Limit(f"at least {low}", lambda value: value >= low)


def above(low: float) -> Limit:
    return Limit(f"above {low}", lambda value: value > low)


def between(low: float, high: float, ends: str = "[]") -> Limit:
    """A round bracket in `ends` leaves that end out."""
    excluded = [end for end, bracket in zip((low, high), ends, strict=True) if bracket in "()"]
    text = f"in {ends[0]}{low}, {high}{ends[1]}"
    return Limit(text, lambda value: low <= value <= high and value not in excluded)


def one_of(*choices: str) -> Limit:
    """In any case. The code that reads the value gets it as it is written here."""
    folded = {choice.lower() for choice in choices}
    return Limit(f"one of {', '.join(choices)}", lambda value: value.lower() in folded, choices)


def each(limit: Limit) -> Limit:
    return Limit(f"numbers that are {limit.text}", lambda values: all(map(limit.holds, values)))


class Declared(Param[Any]):
    def __init__(self, kind: Any, doc: str, default: Any, limit: Limit | None) -> None:
        doc = doc if limit is None else f"{doc} It must be {limit.text}."
        super().__init__(Params._dummy(), "", doc, _CONVERTERS[kind])
        self._default = default
        self.limit = limit

    def __set_name__(self, owner: type, name: str) -> None:
        def getter(self: Params) -> Any:
            return self.getOrDefault(name)

        self.name, self._class = name, owner
        add_method(owner, "get", self, getter)

    def __reduce__(self) -> tuple[Any, ...]:
        """By its place in its class, since `pickle` can't take the functions that it holds."""
        return _declared, (self._class, self.name, self.parent)

    def _default_in(self, owner: Params) -> Any:
        return self._default(owner) if callable(self._default) else self._default


def _declared(cls: type, name: str, parent: str) -> Declared:
    return vars(cls)[name]._copy_new_parent(Params._dummy()._resetUid(parent))


def param(kind: Any, doc: str, default: Any = None, limit: Limit | None = None) -> Declared:
    """`default` may be a function of the object. None means that there is none."""
    return Declared(kind, doc, default, limit)


def add_method(owner: type, verb: str, param: Param[Any], method: Callable[..., Any]) -> None:
    """As `getMaxIter` or `setMaxIter`, unless the class has one already."""
    name = verb + param.name[0].upper() + param.name[1:]
    if not hasattr(owner, name):
        method.__name__, method.__qualname__, method.__doc__ = name, f"{owner.__qualname__}.{name}", param.doc
        setattr(owner, name, method)

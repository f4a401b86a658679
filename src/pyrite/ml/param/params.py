"""A parameter, and the objects that have some."""

from __future__ import annotations

import copy
import os
from abc import ABCMeta
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Generic, Self, TypeVar

from pyrite.ml.param.converters import TypeConverters
from pyrite.model.errors import suggestion

T = TypeVar("T")
P = TypeVar("P", bound="Params")

ParamMap = dict["Param[Any]", Any]
_NO_OWNER = "undefined"


class Identifiable:
    """An object with an id, which its copies share."""

    def __init__(self) -> None:
        self.uid = self._randomUID()

    def __repr__(self) -> str:
        return self.uid

    @classmethod
    def _randomUID(cls) -> str:
        return f"{cls.__name__}_{os.urandom(6).hex()}"


class Param(Generic[T]):
    """A parameter of one object. In a class's body its parent is `Params._dummy()`, and each instance gets a copy."""

    def __init__(self, parent: Identifiable, name: str, doc: str, typeConverter: Callable[[Any], T] | None = None):
        if not isinstance(parent, Identifiable):
            raise TypeError(f"A parameter's parent must be a Params object, not {type(parent).__name__}.")
        self.parent = parent.uid
        self.name = str(name)
        self.doc = str(doc)
        self.typeConverter = typeConverter or TypeConverters.identity

    def _copy_new_parent(self, parent: Identifiable) -> Self:
        own = object.__new__(type(self))
        vars(own).update(vars(self), parent=parent.uid)
        return own

    def _default_in(self, owner: Params) -> Any:
        """None if it has none."""
        return None

    def __str__(self) -> str:
        return f"{self.parent}__{self.name}"

    def __repr__(self) -> str:
        return f"Param(parent={self.parent!r}, name={self.name!r}, doc={self.doc!r})"

    def __hash__(self) -> int:
        return hash((self.parent, self.name))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Param) and (self.parent, self.name) == (other.parent, other.name)


@cache
def declared_in(cls: type) -> dict[str, Param[Any]]:
    """The parameters in the bodies of a class and its bases."""
    members = {name: value for base in reversed(cls.__mro__) for name, value in vars(base).items()}
    return {name: value for name, value in members.items() if isinstance(value, Param)}


class Params(Identifiable, metaclass=ABCMeta):
    """An object with parameters. Each may have a default, and a value that was set.

    A subclass can give its bases' parameters other defaults: `class Mine(HasMaxIter, defaults={"maxIter": 5})`.
    """

    _class_defaults: Mapping[str, Any] = {}

    def __init_subclass__(cls, defaults: Mapping[str, Any] | None = None, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls._class_defaults = defaults or {}

    def __init__(self) -> None:
        super().__init__()
        self._paramMap: ParamMap = {}
        self._defaultParamMap: ParamMap = {}
        given = [vars(base).get("_class_defaults", {}) for base in reversed(type(self).__mro__)]
        defaults = {name: value for each in given for name, value in each.items()}
        for name, declared in declared_in(type(self)).items():
            param = vars(self)[name] = declared._copy_new_parent(self)
            if (default := defaults.get(name, declared._default_in(self))) is not None:
                self._defaultParamMap[param] = copy.copy(default)

    @staticmethod
    def _dummy() -> Params:
        dummy = Params()
        dummy.uid = _NO_OWNER
        return dummy

    @property
    def params(self) -> list[Param[Any]]:
        """In the order of their names."""
        return [value for _, value in sorted(vars(self).items()) if isinstance(value, Param)]

    def explainParam(self, param: str | Param[Any]) -> str:
        param = self._resolveParam(param)
        maps = ("default", self._defaultParamMap), ("current", self._paramMap)
        values = ", ".join(f"{label}: {values[param]}" for label, values in maps if param in values)
        return f"{param.name}: {param.doc} ({values or 'undefined'})"

    def explainParams(self) -> str:
        return "\n".join(map(self.explainParam, self.params))

    def getParam(self, paramName: str) -> Param[Any]:
        if not self.hasParam(paramName):
            hint = suggestion(paramName, [param.name for param in self.params])
            raise AttributeError(f"{type(self).__name__} has no parameter `{paramName}`.{hint}")
        return vars(self)[paramName]

    def hasParam(self, paramName: str) -> bool:
        if not isinstance(paramName, str):
            raise TypeError(f"A parameter's name is a string, not {type(paramName).__name__}.")
        return isinstance(vars(self).get(paramName), Param)

    def isSet(self, param: str | Param[Any]) -> bool:
        return self._resolveParam(param) in self._paramMap

    def hasDefault(self, param: str | Param[Any]) -> bool:
        return self._resolveParam(param) in self._defaultParamMap

    def isDefined(self, param: str | Param[Any]) -> bool:
        return self.isSet(param) or self.hasDefault(param)

    def getOrDefault(self, param: str | Param[Any]) -> Any:
        """Raises `KeyError` if it has neither."""
        param = self._resolveParam(param)
        return self._paramMap[param] if param in self._paramMap else self._defaultParamMap[param]

    def extractParamMap(self, extra: ParamMap | None = None) -> ParamMap:
        return self._defaultParamMap | self._paramMap | (extra or {})

    def copy(self, extra: ParamMap | None = None) -> Self:
        """With the same id, and those values of `extra` that are for its own parameters."""
        twin = copy.copy(self)
        twin._paramMap, twin._defaultParamMap = {}, {}
        return self._copyValues(twin, extra)

    def set(self, param: Param[Any], value: Any) -> None:
        self._set(**{self._resolveParam(param).name: value})

    def clear(self, param: Param[Any]) -> None:
        self._paramMap.pop(self._resolveParam(param), None)

    def _resolveParam(self, param: str | Param[Any]) -> Param[Any]:
        if isinstance(param, str):
            return self.getParam(param)
        if not isinstance(param, Param):
            raise TypeError(f"{param!r} is neither a parameter nor the name of one.")
        self._shouldOwn(param)
        return param

    def _shouldOwn(self, param: Param[Any]) -> None:
        if not self._testOwnParam(param.parent, param.name):
            raise ValueError(f"{param} is not a parameter of {self.uid}.")

    def _testOwnParam(self, param_parent: str, param_name: str) -> bool:
        return self.uid == param_parent and self.hasParam(param_name)

    def _set(self, **kwargs: Any) -> Self:
        self._paramMap.update(self._converted(kwargs))
        return self

    def _setDefault(self, **kwargs: Any) -> Self:
        self._defaultParamMap.update(self._converted(kwargs))
        return self

    def _converted(self, values: Mapping[str, Any]) -> ParamMap:
        converted = {}
        for name, value in values.items():
            param = self.getParam(name)
            try:
                converted[param] = None if value is None else param.typeConverter(value)
            except TypeError as error:
                raise TypeError(f"The value for `{name}` is not valid: {error}") from None
        return converted

    def _copyValues(self, to: P, extra: ParamMap | None = None) -> P:
        """Give `to` the defaults and values of the parameters that it has too."""
        if not isinstance(extra, dict | None) or not all(isinstance(key, Param) for key in extra or ()):
            raise TypeError("Extra values must be a dict whose keys are parameters, such as `lr.maxIter`.")
        values = self._paramMap | (extra or {})
        for param in self.params:
            if to.hasParam(param.name):
                if param in self._defaultParamMap:
                    to._defaultParamMap[to.getParam(param.name)] = self._defaultParamMap[param]
                if param in values:
                    to._set(**{param.name: values[param]})
        return to

    def _resetUid(self, newUid: Any) -> Self:
        self.uid = str(newUid)
        moved = {param: param._copy_new_parent(self) for param in self.params}
        vars(self).update({param.name: param for param in moved.values()})
        self._paramMap = {moved[param]: value for param, value in self._paramMap.items()}
        self._defaultParamMap = {moved[param]: value for param, value in self._defaultParamMap.items()}
        return self

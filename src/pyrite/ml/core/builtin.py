"""The bases of Pyrite's own classes. Their declared parameters give them a constructor, setters, checks and saving."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

from pyrite.ml.base import Estimator, Model, Transformer, with_values
from pyrite.ml.param.declaration import Declared, add_method
from pyrite.ml.param.params import Param, ParamMap, Params, declared_in
from pyrite.ml.saving.metadata import DefaultParamsReadable, DefaultParamsWritable
from pyrite.model.errors import IllegalArgumentException, suggestion
from pyrite.sql import DataFrame
from pyrite.sql.arguments import wrong_type

M = TypeVar("M", bound="BuiltinModel")
S = TypeVar("S")


class _Values:
    """An object's parameters as attributes. One that has no value is None, and so is an empty column name."""

    def __init__(self, owner: Params) -> None:
        self._owner = owner

    def __getattr__(self, name: str) -> Any:
        param = self._owner.getParam(name)
        value = self._owner._paramMap.get(param, self._owner._defaultParamMap.get(param))
        if isinstance(value, str) and isinstance(param, Declared) and param.limit and param.limit.choices:
            return next((choice for choice in param.limit.choices if choice.lower() == value.lower()), value)
        return None if name.endswith("Col") and not value else value


class _Signature:
    """Shows the parameters as the constructor's, to `help` and to editors."""

    def __get__(self, instance: object, cls: type[Builtin]) -> inspect.Signature | None:
        if instance is not None or cls.__init__ is not Builtin.__init__ or inspect.isabstract(cls):
            return None
        blank, only = cls(), inspect.Parameter.KEYWORD_ONLY
        defaults = {name: getattr(blank._values, name) for name in declared_in(cls)}
        return inspect.Signature([inspect.Parameter(name, only, default=value) for name, value in defaults.items()])


class Builtin(Params, DefaultParamsReadable[Any], DefaultParamsWritable):
    __signature__ = _Signature()

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        for param in declared_in(cls).values():
            add_method(cls, "set", param, _setter(param))

    def __init__(self, **values: Any) -> None:
        super().__init__()
        Builtin.setParams(self, **values)

    def setParams(self, **values: Any) -> Self:
        """Set several parameters by name."""
        for name in values:
            if not self.hasParam(name):
                hint = suggestion(name, [param.name for param in self.params])
                raise TypeError(f"{type(self).__name__} has no parameter `{name}`.{hint}")
        return self._set(**values)

    def _set(self, **kwargs: Any) -> Self:
        """None takes a value back."""
        super()._set(**kwargs)
        self._paramMap = {param: value for param, value in self._paramMap.items() if value is not None}
        return self

    @property
    def _values(self) -> _Values:
        return _Values(self)

    def _required(self, name: str) -> Any:
        if (value := getattr(self._values, name)) is None:
            raise IllegalArgumentException(f"{type(self).__name__} needs a value for `{name}`.")
        return value

    def _check(self) -> None:
        """Called before it is used. A subclass adds the rules that span several parameters."""
        for param, value in self._paramMap.items():
            if isinstance(param, Declared) and param.limit and not param.limit.holds(value):
                message = f"`{param.name}` of {type(self).__name__} must be {param.limit.text}, not {value!r}."
                raise IllegalArgumentException(message)

    def _ready(self, dataset: DataFrame, params: ParamMap | None) -> Self:
        if not isinstance(dataset, DataFrame):
            raise wrong_type("dataset", "a DataFrame", dataset)
        ready = with_values(self, params)
        ready._check()
        return ready

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """The getters and setters."""


def _setter(param: Param[Any]) -> Any:
    return lambda self, value: self._set(**{param.name: value})


class BuiltinTransformer(Builtin, Transformer):
    def transform(self, dataset: DataFrame, params: ParamMap | None = None) -> DataFrame:
        return self._ready(dataset, params)._transform(dataset)


class BuiltinEstimator(Builtin, Estimator[M]):
    def fit(self, dataset: DataFrame, params: ParamMap | Sequence[ParamMap] | None = None) -> Any:
        """A model; or, given a list of dicts of values, one for each."""
        if isinstance(params, list | tuple):
            return super().fit(dataset, params)
        return self._ready(dataset, params)._fit(dataset)  # type: ignore[arg-type]

    def _adopt(self, model: M) -> M:
        """Give a new model this estimator's id and parameters."""
        return self._copyValues(model._resetUid(self.uid))


class BuiltinModel(BuiltinTransformer, Model):
    """All that it has learned is in `_state`, an instance of the NamedTuple `State` in the subclass's body.

    That is what is saved, so its fields' names are part of the stored format. `saving.values` says what they may hold.
    """

    State: Any
    _summary: Any = None

    def __init__(self, state: Any) -> None:
        super().__init__()
        self._state = state

    def _stored_state(self) -> dict[str, Any]:
        return self._state._asdict()

    @classmethod
    def _from_stored_state(cls, fields: dict[str, Any]) -> Self:
        return cls(cls.State(**fields))

    def _facts(self) -> dict[str, Any]:
        """What its `repr` shows after the id."""
        return {}

    def __repr__(self) -> str:
        facts = {"uid": self.uid} | self._facts()
        return f"{type(self).__name__}: " + ", ".join(f"{name}={value}" for name, value in facts.items())

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """A summary refers to the training data, which stays with the driver."""
        return vars(self) | {"_summary": None}

    def _snapshot(self) -> Self:
        """A copy for a kernel to hold: later calls of setters don't reach it, and it keeps no DataFrame alive."""
        twin = self.copy()
        twin._summary = None
        return twin


class HasTrainingSummary(Generic[S]):
    """For a model that has a summary from when it was fitted until it is saved."""

    _summary: Any = None

    @property
    def hasSummary(self) -> bool:
        return self._summary is not None

    @property
    def summary(self) -> S:
        if self._summary is None:
            raise RuntimeError(f"This {type(self).__name__} has no training summary. A saved model keeps none.")
        return self._summary

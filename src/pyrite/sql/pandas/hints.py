"""Tells from a function's type hints how it wants to be called.

Hints are read as text, so those that are quoted, or that name local imports, work like any other.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable
from typing import Any

from pyrite.planner.python.function import EvalType

_COLUMN = {"PANDAS": r"\b(Series|DataFrame)\b", "ARROW": r"\b(pa|pyarrow|pyarrow\.lib)\.(Chunked)?Array\b"}
_ITERATOR = r"[\w.]*\b(Iterator|Iterable|Generator)\["


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    return list(inspect.signature(function).parameters.values())


def _text(hint: Any) -> str:
    return "" if hint is inspect.Parameter.empty else str(hint).strip("'\"")


def takes_iterator(parameter: inspect.Parameter) -> bool:
    return re.match(_ITERATOR, _text(parameter.annotation)) is not None


def scalar_or_aggregate(function: Callable[..., Any], libraries: tuple[str, ...] = tuple(_COLUMN)) -> EvalType | None:
    """None unless every parameter is hinted as columns of one of `libraries`, and the result has a hint too."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):  # Some built-in functions have none.
        return None
    parameters, result = list(signature.parameters.values()), _text(signature.return_annotation)
    for library in libraries if parameters and result else ():
        if all(re.search(_COLUMN[library], _text(parameter.annotation)) for parameter in parameters):
            role = "SCALAR" if re.search(_COLUMN[library], result) else "GROUPED_AGG"
            return EvalType[f"SQL_{role}_{library}{'_ITER' * takes_iterator(parameters[0])}_UDF"]
    return None

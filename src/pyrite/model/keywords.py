"""The decorator with which users' transformers and estimators take their parameters."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def keyword_only(func: F) -> F:
    """Have a method take only keyword arguments, and keep those that were given in `self._input_kwargs`."""

    @wraps(func)
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        if args:
            raise TypeError(f"{func.__name__} takes only keyword arguments.")
        self._input_kwargs = kwargs
        return func(self, **kwargs)

    return cast(F, method)

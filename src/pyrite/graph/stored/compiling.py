"""Kernels that are compiled only when a graph is large enough to repay it."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

Array: TypeAlias = np.ndarray
Mutable: TypeAlias = np.ndarray
"""Marks the parameters that a kernel writes to."""

_MOST_INTERPRETED = 10_000
"""The interpreter passes over this many elements in a hundredth of the time that Numba takes to load."""
_lock = threading.Lock()


def kernel(function: F) -> F:
    """Arrays that are not `Mutable` are passed read-only, so one compilation serves all. A kernel calls no other."""
    is_mutable = [kind == "Mutable" for name, kind in function.__annotations__.items() if name != "return"]
    compiled: Any = None

    @wraps(function)
    def run(*args: Any) -> Any:
        nonlocal compiled
        if sum(arg.size for arg in args if isinstance(arg, np.ndarray)) <= _MOST_INTERPRETED:
            with np.errstate(all="ignore"):
                return function(*args)
        from pyrite.arrays.jit import jit, read_only

        with _lock:
            compiled = compiled or jit(function)
        is_input = [isinstance(arg, np.ndarray) and not mutable for arg, mutable in zip(args, is_mutable, strict=True)]
        return compiled(*[read_only(arg) if is_read else arg for arg, is_read in zip(args, is_input, strict=True)])

    return cast(F, run)

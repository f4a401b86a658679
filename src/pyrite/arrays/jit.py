"""Loops that Numba compiles. Importing this takes a third of a second, so modules of kernels are imported late."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered, so that they use vector instructions. NaN and infinity keep their meaning.
_ANY_ORDER = {"reassoc", "contract", "nsz"}


def jit(function: F) -> F:
    """Compile at the first call, once for each set of argument types, and keep the code on disk.

    The code runs without Python's lock and checks no bounds. A read-only array is a type of its own. Numba does not
    notice when a kernel in another file changes, so a kernel calls only those of its own module.
    """
    return cast(F, numba.njit(function, cache=True, nogil=True, error_model="numpy"))


def jit_sums(function: F) -> F:
    """Like `jit`, for a kernel whose sums of floats may be added in any order."""
    return cast(F, numba.njit(function, cache=True, nogil=True, error_model="numpy", fastmath=_ANY_ORDER))


def read_only(array: np.ndarray, dtype: Any = None) -> np.ndarray:
    """As the arrays of a block are, so that a kernel is compiled for one type only."""
    view = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view

"""Loops that Numba compiles. Importing this takes a third of a second, so modules of kernels are imported late."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba.extending import register_jitable

from pyrite.native.compiling import compiled

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered, so that they use vector instructions. NaN and infinity keep their meaning.
_ANY_ORDER = {"reassoc", "contract", "nsz"}
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def jit(function: F) -> F:
    """Compile at the first call, once for each set of argument types, and keep the code on disk.

    The code runs without Python's lock and checks no bounds. A read-only array is a type of its own. A kernel may
    use the kernels and constants of its own folder.
    """
    return _compiled(function, False)


def jit_sums(function: F) -> F:
    """Like `jit`, for a kernel whose sums of floats may be added in any order."""
    return _compiled(function, _ANY_ORDER)


def jit_part(function: F) -> F:
    """For what only kernels call. It compiles sooner, since it needs no way in from Python."""
    return cast(F, register_jitable(**_OPTIONS)(function))


def _compiled(function: F, fastmath: object) -> F:
    # Numba names the code on disk by this, and by itself would notice changes only in the kernel's own file.
    function.__qualname__ += _digest_of(Path(function.__code__.co_filename).parent)
    return cast(F, compiled(function, fastmath=fastmath, **_OPTIONS))


@cache
def _digest_of(folder: Path) -> str:
    return f"_{zlib.crc32(b''.join(map(Path.read_bytes, sorted(folder.glob('*.py'))))):x}"


def read_only(array: np.ndarray, dtype: Any = None) -> np.ndarray:
    """As the arrays of a block are, so that a kernel is compiled for one type only."""
    view = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view

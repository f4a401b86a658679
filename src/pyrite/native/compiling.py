"""The one way to Numba's compiler."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """It compiles at its first call, keeps the code on disk, and runs without Python's lock."""
    import numba

    kernel = numba.njit(function, nogil=True, **options)
    with suppress(RuntimeError):  # With no folder that it may write to, each program compiles for itself.
        kernel.enable_caching()
    return kernel

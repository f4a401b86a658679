"""The picklers behind `codec`. They are apart from it because cloudpickle is slow to import."""

from __future__ import annotations

import copyreg
import marshal
import pickle
import sys
from collections.abc import Callable, Iterator
from io import BytesIO
from types import CodeType
from typing import Any

import cloudpickle

_PROTOCOL = 5
_MAX_PACKED_BYTES = 1 << 14

_REDUCERS = {kind: f for kind, f in cloudpickle.Pickler.dispatch_table.items() if kind not in copyreg.dispatch_table}
# cloudpickle's own leaves out the file's name, without which a traceback can't show the user's lines.
_REDUCERS[CodeType] = lambda code: (marshal.loads, (marshal.dumps(code),))


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: BytesIO, buffer_callback: Callable[[pickle.PickleBuffer], Any] | None) -> None:
        self.dispatch_table = copyreg.dispatch_table | _REDUCERS
        super().__init__(file, _PROTOCOL, buffer_callback)


def dump_value(value: object, buffers: list[pickle.PickleBuffer] | None = None) -> bytes:
    """Pickle `value`. If `buffers` is given, the memory of arrays is added to it and left out of the pickle."""
    file = BytesIO()
    _dump(_Pickler(file, None if buffers is None else buffers.append), value)
    return file.getvalue()


def dump_batch(records: list[Any]) -> bytes:
    """Pickle records for `pickle.loads`. Small NumPy arrays are packed together, which loads five times as fast."""
    if "numpy" not in sys.modules:
        return dump_value(records)
    file = BytesIO()
    stacks: dict[tuple[Any, ...], _Stack] = {}
    _dump(_PackingPickler(file, stacks), records)
    if not stacks:
        return file.getvalue()
    return pickle.dumps(_Packed(file.getvalue(), [b"".join(stack.items) for stack in stacks.values()]), _PROTOCOL)


def _dump(pickler: pickle.Pickler, value: object) -> None:
    try:
        pickler.dump(value)
    except (pickle.PicklingError, TypeError, AttributeError, ValueError, RuntimeError) as error:
        raise pickle.PicklingError(f"A function or value can't be sent between processes: {error}") from None


class _Stack:
    """The arrays, or NumPy scalars, of one type and shape in a batch. It unpickles as an iterator over them."""

    PLACEHOLDER = b"filled in on loading"

    def __init__(self, dtype: str, shape: tuple[int, ...]) -> None:
        self.layout = dtype, shape
        self.items: list[bytes] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return _unstack, (pickle.PickleBuffer(self.PLACEHOLDER), *self.layout)


def _unstack(memory: bytes, dtype: str, shape: tuple[int, ...]) -> Iterator[Any]:
    import numpy as np

    stacked = np.frombuffer(memory, dtype).reshape(-1, *shape)
    return map(np.ndarray.copy, stacked) if shape else iter(stacked)


def _stays_in_band(buffer: pickle.PickleBuffer) -> bool:
    return memoryview(buffer).obj is not _Stack.PLACEHOLDER


class _PackingPickler(_Pickler):
    def __init__(self, file: BytesIO, stacks: dict[tuple[Any, ...], _Stack]) -> None:
        super().__init__(file, _stays_in_band)
        import numpy as np

        self._stacks = stacks
        self._array_type = np.ndarray
        self._scalar_types = (np.float64, np.float32, np.int64, np.int32)

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if not (self._is_packable(value) if kind is self._array_type else kind in self._scalar_types):
            return super().reducer_override(value)
        layout = value.dtype.char, value.shape
        stack = self._stacks.get(layout)
        if stack is None:
            stack = self._stacks[layout] = _Stack(*layout)
        stack.items.append(value.tobytes())
        return next, (stack,)

    @staticmethod
    def _is_packable(array: Any) -> bool:
        dtype = array.dtype
        plain = dtype.kind in "biufc" and dtype.isnative and dtype.metadata is None
        return plain and 0 < array.nbytes <= _MAX_PACKED_BYTES and array.ndim > 0 and array.flags.c_contiguous


class _Packed:
    """Unpickles as the records in `data`."""

    def __init__(self, data: bytes, buffers: list[bytes]) -> None:
        self._parts = data, buffers

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, self._parts


def _unpack(data: bytes, buffers: list[bytes]) -> Any:
    return pickle.loads(data, buffers=buffers)

"""Values as JSON. Arrays go into one NumPy archive beside it, and DataFrames and stages into folders. No pickle."""

from __future__ import annotations

import io
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from pyrite.ml.param.params import Param, Params
from pyrite.ml.saving.readwrite import MLWritable, read_file, write_file
from pyrite.model import matrices, mllib_linalg, vectors
from pyrite.sql import DataFrame, SparkSession

R = TypeVar("R", bound=type)

_KIND = "$"
_ARRAYS = "arrays.npz"
_RECORDS: dict[str, type] = {}
_LINALG = {
    f"{package}.{name}": getattr(module, name)
    for package, modules in (("ml", (vectors, matrices)), ("mllib", (mllib_linalg,)))
    for module in modules
    for name in ("DenseVector", "SparseVector", "DenseMatrix", "SparseMatrix")
    if hasattr(module, name)
}


def storable(name: str) -> Callable[[R], R]:
    """Let a model's state hold a NamedTuple. This name and those of the fields are part of the stored format."""

    def register(record: R) -> R:
        _RECORDS[name] = record
        return record

    return register


def _name_in(classes: dict[str, type], value: object) -> str | None:
    return next((name for name, cls in classes.items() if type(value) is cls), None)


class Encoder:
    """Call `finish` after the last value."""

    def __init__(self, folder: str, session: SparkSession) -> None:
        self._folder = folder
        self._session = session
        self._arrays: dict[str, Any] = {}
        self._parts = 0

    def finish(self) -> None:
        if self._arrays:
            archive = io.BytesIO()
            np.savez(archive, **self._arrays)
            write_file(f"{self._folder}/{_ARRAYS}", archive.getvalue(), self._session)

    def __call__(self, value: Any) -> Any:
        match value:
            case np.generic():
                return value.item()
            case None | bool() | int() | float() | str():
                return value
            case list():
                return [self(item) for item in value]
            case dict() if _KIND not in value and all(type(key) is str for key in value):
                return {key: self(item) for key, item in value.items()}
        kind, content = self._tagged(value)
        return {_KIND: kind, "value": content}

    def _tagged(self, value: Any) -> tuple[str, Any]:
        if name := _name_in(_RECORDS, value):
            return name, self(value._asdict())
        if name := _name_in(_LINALG, value):
            return name, self([np.frombuffer(x, np.uint8) if type(x) is bytes else x for x in value.__reduce__()[1]])
        match value:
            case tuple():
                return "tuple", self(list(value))
            case dict():
                return "dict", self([list(item) for item in value.items()])
            case np.ndarray() if not value.dtype.hasobject:
                self._arrays[name := f"a{len(self._arrays)}"] = value
                return "array", name
            case Param():
                return "param", [value.parent, value.name]
            case DataFrame():
                value.write.parquet(f"{self._folder}/{(name := self._new_part())}")
                return "frame", name
            case Params() if isinstance(value, MLWritable):
                value.write().session(self._session).save(f"{self._folder}/{(name := self._new_part())}")
                return "stage", name
            case Params():
                raise ValueError(f"{value.uid} can't be saved. Mix DefaultParamsWritable into its class.")
        raise TypeError(f"A value of type {type(value).__name__} can't be saved.")

    def _new_part(self) -> str:
        self._parts += 1
        return f"parts/{self._parts}"


class Decoder:
    def __init__(self, folder: str, session: SparkSession) -> None:
        self._folder = folder
        self._session = session

    @cached_property
    def _arrays(self) -> Any:
        return np.load(io.BytesIO(read_file(f"{self._folder}/{_ARRAYS}", self._session)), allow_pickle=False)

    def __call__(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self(item) for item in value]
        if not isinstance(value, dict):
            return value
        if _KIND not in value:
            return {key: self(item) for key, item in value.items()}
        return self._untagged(value[_KIND], self(value["value"]))

    def _untagged(self, kind: str, content: Any) -> Any:
        from pyrite.ml.saving.metadata import DefaultParamsReader

        if kind in _LINALG:
            return _LINALG[kind](*[x.tobytes() if isinstance(x, np.ndarray) else x for x in content])
        match kind:
            case "tuple":
                return tuple(content)
            case "dict":
                return dict(content)
            case "array":
                return self._arrays[content]
            case "param":
                parent, name = content
                return Param(Params._dummy()._resetUid(parent), name, "")
            case "frame":
                # Read now, since the model must outlive its files.
                return self._session.read.parquet(f"{self._folder}/{content}").localCheckpoint()
            case "stage":
                return DefaultParamsReader.loadParamsInstance(f"{self._folder}/{content}", self._session)
        return _RECORDS[kind](**content)

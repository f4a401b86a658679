"""The one format: a class's name, its parameters and, for a model, what it has learned."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from typing import Any, TypeVar

from pyrite.ml.param.params import ParamMap, Params
from pyrite.ml.saving.classes import class_named, name_of
from pyrite.ml.saving.readwrite import (
    GeneralMLWriter,
    MLReadable,
    MLReader,
    MLWritable,
    active_session,
    located,
    write_file,
)
from pyrite.ml.saving.values import Decoder, Encoder
from pyrite.model.errors import AnalysisException, IllegalArgumentException, not_implemented
from pyrite.model.version import SPARK_VERSION
from pyrite.sql import SparkSession

T = TypeVar("T")

FORMAT_VERSION = 1
_FILE = "metadata/part-00000"
_VALUES = ("paramMap", "defaultParamMap", "state")


def _session(given: Any) -> SparkSession:
    """Programs pass a SparkSession or a SparkContext."""
    return given if isinstance(given, SparkSession) else active_session()


def _by_name(values: ParamMap) -> dict[str, Any]:
    return {param.name: value for param, value in values.items()}


class DefaultParamsWriter(GeneralMLWriter):
    def __init__(self, instance: Params) -> None:
        super().__init__()
        self.instance = instance

    def saveImpl(self, path: str) -> None:
        self.saveMetadata(self.instance, path, self.sparkSession)

    @staticmethod
    def extractJsonParams(instance: Params, skipParams: Sequence[str]) -> dict[str, Any]:
        return {name: value for name, value in _by_name(instance.extractParamMap()).items() if name not in skipParams}

    @staticmethod
    def saveMetadata(
        instance: Params,
        path: str,
        sc: Any,
        extraMetadata: dict[str, Any] | None = None,
        paramMap: dict[str, Any] | None = None,
    ) -> None:
        metadata = {
            "class": name_of(type(instance)),
            "uid": instance.uid,
            "paramMap": _by_name(instance._paramMap) if paramMap is None else paramMap,
            "defaultParamMap": _by_name(instance._defaultParamMap),
        }
        if hasattr(type(instance), "_stored_state"):
            metadata["state"] = instance._stored_state()  # type: ignore[attr-defined]
        write_metadata(path, metadata | (extraMetadata or {}), _session(sc))


class DefaultParamsReader(MLReader[T]):
    def __init__(self, cls: type) -> None:
        super().__init__()
        self.cls = cls

    def load(self, path: str) -> T:
        metadata = _read(path, self.sparkSession)
        cls: Any = class_named(metadata["class"], Params)
        if not issubclass(cls, self.cls):
            raise IllegalArgumentException(f"{path} holds a {cls.__name__}, not a {self.cls.__name__}.")
        metadata = _decoded(metadata, path, self.sparkSession)
        instance = cls._from_stored_state(metadata["state"]) if "state" in metadata else cls()
        self.getAndSetParams(instance._resetUid(metadata["uid"]), metadata)
        return instance

    @staticmethod
    def loadMetadata(path: str, sc: Any, expectedClassName: str = "") -> dict[str, Any]:
        metadata = _read(path, _session(sc))
        if expectedClassName not in ("", metadata["class"]):
            raise IllegalArgumentException(f"{path} holds a {metadata['class']}, not a {expectedClassName}.")
        return _decoded(metadata, path, _session(sc))

    @staticmethod
    def getAndSetParams(instance: Params, metadata: dict[str, Any], skipParams: Sequence[str] | None = None) -> None:
        instance._setDefault(**metadata.get("defaultParamMap", {}))
        instance._set(**{name: value for name, value in metadata["paramMap"].items() if name not in (skipParams or ())})

    @staticmethod
    def loadParamsInstance(path: str, sc: Any) -> Any:
        """Whatever is saved there, by the reader of its own class."""
        cls: Any = class_named(_read(path, _session(sc))["class"], MLReadable)
        return cls.read().session(_session(sc)).load(path)


def write_metadata(path: str, metadata: dict[str, Any], session: SparkSession) -> None:
    encode = Encoder(path, session)
    encoded = metadata | {key: encode(metadata[key]) for key in _VALUES if key in metadata}
    encode.finish()
    stamp = {"pyriteFormat": FORMAT_VERSION, "timestamp": int(time.time() * 1000), "sparkVersion": SPARK_VERSION}
    write_file(f"{path}/{_FILE}", json.dumps(stamp | encoded).encode() + b"\n", session)


def _read(path: str, session: SparkSession) -> dict[str, Any]:
    folder, fs = located(f"{path}/metadata", session)
    files = [entry.path for entry in fs.children(folder)] if fs.is_folder(folder) else []
    files = [file for file in files if file.rpartition("/")[2].startswith("part-")]
    if not files:
        raise AnalysisException(f"No model is saved at {path}.", "PATH_NOT_FOUND")
    try:
        metadata = json.loads(fs.read(files[0]))
        name, version = metadata["class"], metadata.get("pyriteFormat")
    except (ValueError, KeyError, TypeError) as error:
        raise IllegalArgumentException(f"The metadata of the model at {path} is damaged.") from error
    if version is None and name.startswith(("org.apache.spark.", "pyspark.")):
        raise not_implemented(f"loading the {name.rpartition('.')[2]} that Spark saved at {path}. Fit it again")
    if (version or 0) > FORMAT_VERSION:
        raise IllegalArgumentException(f"A newer Pyrite saved the model at {path}, in format {version}.")
    return metadata


def _decoded(metadata: dict[str, Any], path: str, session: SparkSession) -> dict[str, Any]:
    decode = Decoder(str(path), session)
    return metadata | {key: decode(metadata[key]) for key in _VALUES if key in metadata}


class DefaultParamsWritable(MLWritable):
    """For a class whose parameters are all that it needs."""

    def write(self) -> DefaultParamsWriter:
        if not isinstance(self, Params):
            raise TypeError(f"{type(self).__name__} must derive from Params to be saved by its parameters.")
        return DefaultParamsWriter(self)


class DefaultParamsReadable(MLReadable[T]):
    """For a class that can be made with no arguments."""

    @classmethod
    def read(cls) -> DefaultParamsReader[T]:
        return DefaultParamsReader(cls)

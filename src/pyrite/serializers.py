"""PySpark's serializers, for programs that name one. Pyrite always sends records as pickles or as Arrow."""

from __future__ import annotations

import marshal
import pickle
from typing import Any

from pyrite.engine import codec


class CPickleSerializer:
    def dumps(self, obj: object) -> bytes:
        return pickle.dumps(obj, pickle.HIGHEST_PROTOCOL)

    def loads(self, obj: bytes, encoding: str = "bytes") -> Any:
        return pickle.loads(obj, encoding=encoding)


class CloudPickleSerializer(CPickleSerializer):
    def dumps(self, obj: object) -> bytes:
        return codec.dumps(obj)


class MarshalSerializer:
    def dumps(self, obj: Any) -> bytes:
        return marshal.dumps(obj)

    def loads(self, obj: bytes) -> Any:
        return marshal.loads(obj)


PickleSerializer = CPickleSerializer

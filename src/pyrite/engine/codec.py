"""Turns functions and batches into bytes. A batch is a list of Python records or an Arrow record batch."""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import cloudpickle

from pyrite.model.errors import PySparkException, PySparkPicklingError

Batch = Any

# A pickle starts with this byte; an Arrow stream starts with 0xFF.
_PICKLE_MARK = 0x80
_TARGET_BATCH_BYTES = 1 << 18


def dumps(value: object) -> bytes:
    """Pickle a value, with the functions and classes that the user's script defines."""
    try:
        return cloudpickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    except PySparkException:
        raise
    except (pickle.PicklingError, TypeError, AttributeError, ValueError, RuntimeError) as error:
        message = f"A function or value can't be sent between processes: {error}"
        raise PySparkPicklingError(message, "CANNOT_SERIALIZE") from None


def encode(batch: Batch) -> bytes:
    if isinstance(batch, list):
        return dumps(batch)
    import pyarrow as pa

    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as writer:
        writer.write_batch(batch)
    return sink.getvalue().to_pybytes()


def decode(data: bytes) -> Batch:
    if data[0] == _PICKLE_MARK:
        return pickle.loads(data)
    import pyarrow as pa

    return pa.ipc.open_stream(data).read_next_batch()


def encode_records(records: Iterable[Any]) -> Iterator[bytes]:
    """Encode Python records in batches that grow to a convenient size, however large a record is."""
    records = iter(records)
    length = 16
    while batch := list(islice(records, length)):
        data = dumps(batch)
        yield data
        fitting = length * _TARGET_BATCH_BYTES // len(data)
        length = max(1, min(fitting, length * 8))

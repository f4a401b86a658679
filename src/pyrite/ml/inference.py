"""Running a model from another library over a DataFrame."""

from __future__ import annotations

import inspect
import math
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from pyrite.model import types as t
from pyrite.sql import functions as f

Shapes = Sequence[Sequence[int] | None] | Mapping[int, Sequence[int]] | None

_MODELS_KEPT = 3


@dataclass(frozen=True)
class _Model:
    id: uuid.UUID
    make: Callable[[], Callable[..., Any]] = field(compare=False)


@lru_cache(maxsize=_MODELS_KEPT)
def _loaded(model: _Model) -> Callable[..., Any]:
    return model.make()


def predict_batch_udf(
    make_predict_fn: Callable[[], Callable[..., Any]],
    *,
    return_type: t.DataType | str,
    batch_size: int,
    input_tensor_shapes: Shapes = None,
) -> Any:
    """A UDF that calls `make_predict_fn` once in each worker, and its result on up to `batch_size` rows at a time.

    That function gets a NumPy array for each column; or, if it has one parameter, several columns as one matrix. A
    column of flat arrays needs its shape in `input_tensor_shapes`, by position. The function returns an array with an
    entry for each row; or, for a struct, a dict of such arrays or a list of dicts.
    """
    import pandas as pd

    if batch_size < 1:
        raise ValueError(f"`batch_size` must be at least 1, not {batch_size}.")
    model = _Model(uuid.uuid4(), make_predict_fn)
    kind = t.DataType.fromDDL(return_type) if isinstance(return_type, str) else return_type

    def predict(batches: Iterator[Any]) -> Iterator[Any]:
        function = _loaded(model)
        parameters = len(inspect.signature(function).parameters)
        for batch in batches:
            parts = batch if isinstance(batch, tuple) else [batch]
            rows = pd.concat(parts, axis=1, ignore_index=True)
            for start in range(0, len(rows), batch_size):
                run = rows.iloc[start : start + batch_size]
                yield _result(function(*_arguments(run, parameters, input_tensor_shapes)), len(run), kind)

    predict.__annotations__ = {"batches": Iterator[pd.Series], "return": Iterator[pd.Series]}
    return f.pandas_udf(predict, kind)


def _arguments(rows: Any, parameters: int, given: Shapes) -> list[np.ndarray]:
    count = rows.shape[1]
    shapes = dict(given) if isinstance(given, Mapping) else dict(enumerate(given or [None] * count))
    if not shapes.keys() <= set(range(count)) or (not isinstance(given, Mapping) and len(shapes) != count):
        raise ValueError(f"`input_tensor_shapes` doesn't fit the {count} columns.")
    arrays = [_tensor(rows[n].to_numpy(), shapes.get(n), n) for n in range(count)]
    if parameters == count:
        return arrays
    if parameters != 1 or any(shapes.values()):
        raise ValueError(f"The model takes {parameters} arguments, and it was given {count} columns.")
    return [np.column_stack(arrays)]


def _tensor(values: np.ndarray, shape: Sequence[int] | None, position: int) -> np.ndarray:
    if not shape:
        if isinstance(values[0], np.ndarray | list):
            raise ValueError(f"Column {position} has arrays, so it needs its shape in `input_tensor_shapes`.")
        return values
    if any(not isinstance(value, np.ndarray | list) or len(value) != math.prod(shape) for value in values):
        raise ValueError(f"Column {position} must have arrays of {math.prod(shape)} values, for the shape {shape}.")
    return np.stack(list(values)).reshape(len(values), *shape)


def _result(predictions: Any, count: int, kind: t.DataType) -> Any:
    import pandas as pd

    if isinstance(kind, t.StructType):
        columns = dict(pd.DataFrame(predictions).items()) if isinstance(predictions, list) else predictions
        if not isinstance(columns, Mapping) or columns.keys() != set(kind.names):
            raise ValueError(f"The model must return a dict, or a list of dicts, with the keys {kind.names}.")
        return pd.DataFrame({part.name: _result(columns[part.name], count, part.dataType) for part in kind})
    values, is_array = np.asarray(predictions), isinstance(kind, t.ArrayType)
    if values.shape[:1] != (count,):
        raise ValueError(f"The model returned an array of the shape {values.shape} for {count} rows.")
    if not (values.ndim == 2 or values.dtype == object if is_array else values.size == count):
        raise ValueError(f"An array of the shape {values.shape} can't be a column of {kind.simpleString()}.")
    return pd.Series(list(values) if is_array else values.ravel())

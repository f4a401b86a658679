"""The features that a column's metadata calls categorical."""

from __future__ import annotations

import numpy as np

from pyrite.ml.core import attributes
from pyrite.ml.core.columns import field_of
from pyrite.ml.core.examples import Training
from pyrite.ml.core.vector_arrays import Matrix, bad_column, nonzeros


def arities_of(data: Training) -> dict[int, int]:
    """By its position, how many categories each feature has that the metadata calls categorical."""
    name = data.columns.features
    listed = attributes.vector_attributes(field_of(data.frame, name)) or []
    arities = {position: each.arity or 0 for position, each in enumerate(listed) if each.kind != attributes.NUMERIC}
    for position, arity in arities.items():
        if not arity or position >= data.size:
            raise bad_column(name, f"has metadata that calls feature {position} categorical, but gives it no values")
    return arities


def check_categories(x: Matrix, arities: np.ndarray, name: str) -> None:
    _, features, values = nonzeros(x)
    (wrong,) = ((values < 0) | (values >= arities[features]) | (values != np.floor(values))).nonzero()
    if len(wrong):
        value, last = values[wrong[0]], arities[features[wrong[0]]] - 1
        raise bad_column(name, f"has the value {value} in a feature whose categories are 0 to {last}")

"""Finding strings in a list that a model has."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import repeat

import numpy as np
import pyarrow as pa

from pyrite.arrays.columns import computed
from pyrite.ml.core.vector_arrays import nulls_of
from pyrite.ml.feature.expressions import lowered
from pyrite.model import types as t
from pyrite.native.buffers import as_arrow, slots
from pyrite.native.sql import quote
from pyrite.sql import Column

# Beyond this, DuckDB takes longer to parse a list than a kernel takes to run.
MOST_IN_SQL = 2000


class Terms:
    """Of a term that is listed twice, the last position counts."""

    def __init__(self, terms: Sequence[str]) -> None:
        self._positions = {term: position for position, term in enumerate(terms)}
        self._has_repeats = len(self._positions) < len(terms)

    def positions(self, texts: pa.Array) -> np.ndarray:
        """-1 for NULL and for what is not listed."""
        if texts.null_count == len(texts):
            return np.full(len(texts), -1, np.int32)
        encoded = texts.dictionary_encode()
        distinct = encoded.dictionary.to_pylist()
        found = np.fromiter(map(self._positions.get, distinct, repeat(-1)), np.int32, len(distinct))
        positions = found.take(slots(encoded.indices, np.int32), mode="clip")
        return np.where(nulls_of(texts), -1, positions) if texts.null_count else positions

    def position_of(self, column: Column) -> Column:
        """The same, as an expression."""
        if self._has_repeats or not 0 < len(self._positions) <= MOST_IN_SQL or not all(map(_is_plain, self._positions)):
            return computed(lambda texts: as_arrow(self.positions(texts)), t.INT, column)
        listed = ", ".join(map(quote, self._positions))
        return lowered(
            lambda text: f"coalesce(enum_code(TRY_CAST({text} AS ENUM({listed})))::INTEGER, -1)", t.INT, column
        )


def _is_plain(term: str) -> bool:
    """Whether `quote` makes a single literal of it, as a type needs."""
    return "\0" not in term and "\1" not in term

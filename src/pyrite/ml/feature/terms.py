"""Finding strings in a list that a model has."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import repeat

import numpy as np
import pyarrow as pa

from pyrite.arrays.columns import computed
from pyrite.ml.core.expressions import lowered
from pyrite.ml.core.vector_arrays import nulls_of
from pyrite.model import types as t
from pyrite.model.numbers import format_float
from pyrite.native.arrow import array_of
from pyrite.native.buffers import as_arrow, flags, slots
from pyrite.native.literals import literal
from pyrite.native.sql import quote
from pyrite.sql import Column

# DuckDB compares a string with each term in turn, which beyond this is slower than a kernel.
_MOST_IN_SQL = 256


class Terms:
    """Of a term that is listed twice, the last position counts."""

    def __init__(self, terms: Sequence[str]) -> None:
        self._positions = {term: position for position, term in enumerate(terms)}
        self._suits_sql = 0 < len(self._positions) == len(terms) <= _MOST_IN_SQL

    def positions(self, texts: pa.Array, fold: Callable[[str], str] | None = None) -> np.ndarray:
        """-1 for NULL and for what is not listed. Each text is looked for as `fold` gives it."""
        if texts.null_count == len(texts):
            return np.full(len(texts), -1, np.int32)
        encoded = texts.dictionary_encode()
        distinct: Iterable[str] = encoded.dictionary.to_pylist()
        found = np.fromiter(map(self._positions.get, map(fold, distinct) if fold else distinct, repeat(-1)), np.int32)
        positions = found.take(slots(encoded.indices, np.int32), mode="clip")
        return np.where(nulls_of(texts), -1, positions) if texts.null_count else positions

    def include(self, texts: pa.Array, fold: Callable[[str], str] | None) -> np.ndarray:
        """Whether each has a position. For a short list, Arrow finds that far sooner, but it can fold only ASCII."""
        import pyarrow.compute as pc

        if fold not in (None, str.lower) or len(self._positions) >= len(texts):
            return self.positions(texts, fold) >= 0
        is_listed = flags(pc.is_in(pc.ascii_lower(texts) if fold else texts, self._array))
        if fold and len(others := np.flatnonzero(~flags(pc.string_is_ascii(texts)))):
            is_listed[others] = self.positions(texts.take(as_arrow(others)), fold) >= 0
        return is_listed

    @cached_property
    def _array(self) -> pa.Array:
        return array_of(list(self._positions), t.STRING)

    def position_of(self, column: Column) -> Column:
        """The same, as an expression."""
        if not self._suits_sql:
            return computed(lambda texts: as_arrow(self.positions(texts)), t.INT, column)
        listed = ", ".join(map(quote, self._positions))
        return lowered(lambda text: f"coalesce(list_position([{listed}], {text}), 0) - 1", t.INT, column)

    def position_of_double(self, column: Column) -> Column:
        """That of its text, which takes longer to write than the number takes to find."""
        if not self._suits_sql:
            return self.position_of(column.cast(t.STRING))
        listed = literal(list(map(_double_of, self._positions)), t.ArrayType(t.DOUBLE))

        def sql(number: str) -> str:
            found = f"coalesce(list_position({listed}, {number}), 0) - 1"
            signed = f"WHEN {number} = 0 AND signbit({number}) THEN {self._positions.get('-0.0', -1)}"
            return f"CASE WHEN {number} IS NULL THEN -1 {signed} ELSE {found} END"

        return lowered(sql, t.INT, column)


def _double_of(term: str) -> float | None:
    """The one that has this text, but for -0.0, which SQL takes for 0.0."""
    with suppress(ValueError):
        if format_float(float(term)) == term != "-0.0":
            return float(term)
    return None

"""Patterns that come from a column, run by Arrow's RE2 on all the rows of a batch that have the same one.

Each function has the name of its counterpart in `matching`, and gives None where it would not be exact. Of Arrow's
functions that find every match, only the one that replaces them minds anchors. So it marks them for the others.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pyrite.model import types as t
from pyrite.native.arrow import arrow_type
from pyrite.native.buffers import as_arrow, flags, slots, validity
from pyrite.sql.functions.strings.java_regex.translation import Translation, for_re2, replacement_for_re2
from pyrite.storage.formats import arrays, decoding

_MARK = "\x1e"
# Fewer rows are not worth compiling their pattern.
_ROWS_PER_PATTERN = 20


def by_pattern(
    function: Callable[..., pa.Array | None],
    returns: t.DataType,
    others: tuple[Any, ...],
    texts: pa.Array,
    patterns: pa.Array,
) -> pa.Array:
    """NULL for the rows that are left to `matching`."""
    encoded = patterns.dictionary_encode(null_encoding="encode")
    numbers = slots(encoded.indices, np.int32)
    is_usable = validity(texts) & ~flags(pc.match_substring(texts, _MARK))
    results, places, done = [pa.nulls(0, arrow_type(returns))], np.full(len(texts), -1), 0
    for number in np.flatnonzero(np.bincount(numbers) >= _ROWS_PER_PATTERN):
        written = encoded.dictionary[number].as_py()
        if written is None or (pattern := for_re2(written)) is None:
            continue
        rows = np.flatnonzero((numbers == number) & is_usable)
        if pattern.hazard:
            rows = rows[~flags(pc.match_substring_regex(texts.take(as_arrow(rows)), pattern.hazard))]
        with suppress(pa.ArrowInvalid, pa.ArrowCapacityError):
            if len(rows) and (result := function(texts.take(as_arrow(rows)), pattern, *others)) is not None:
                results.append(result.cast(results[0].type))
                places[rows] = done + np.arange(len(rows))
                done += len(rows)
    return arrays.picked(pa.concat_arrays(results), places)


def matches(texts: pa.Array, pattern: Translation) -> pa.Array:
    return pc.match_substring_regex(texts, pattern.pattern)


def replace(texts: pa.Array, pattern: Translation, replacement: str, position: int) -> pa.Array | None:
    rewrite = replacement_for_re2(replacement, pattern)
    return None if rewrite is None or position != 1 else pc.replace_substring_regex(texts, pattern.pattern, rewrite)


def split(texts: pa.Array, pattern: Translation, limit: int) -> pa.Array | None:
    if limit > 0 or pattern.can_be_empty:
        return None
    return pc.split_pattern(pc.replace_substring_regex(texts, pattern.pattern, _MARK), _MARK)


def count(texts: pa.Array, pattern: Translation) -> pa.Array | None:
    marked = None if pattern.can_be_empty else pc.replace_substring_regex(texts, pattern.pattern, _MARK)
    return None if marked is None else pc.count_substring(marked, _MARK)


def extract_all(texts: pa.Array, pattern: Translation, group: int) -> pa.Array | None:
    if pattern.can_be_empty or not pattern.has_group_for_re2(group):
        return None
    # Every other part is a match.
    parts = pc.split_pattern(pc.replace_substring_regex(texts, pattern.pattern, f"{_MARK}\\{group}{_MARK}"), _MARK)
    counts = np.diff(slots(parts, np.int32, extra=1)) // 2
    positions = 2 * np.arange(counts.sum()) + 1 + np.repeat(np.arange(len(texts)), counts)
    return arrays.lists(arrays.offsets_of(counts), parts.values.take(as_arrow(positions)))


def extract(texts: pa.Array, pattern: Translation, group: int) -> pa.Array | None:
    if not 0 <= group <= pattern.groups:
        return None
    # Arrow wants a name for each group that captures. A bracket that is a literal is written by its code.
    pieces = re.split(r"\((?!\?)", f"({pattern.pattern})")[1:]
    named = "".join(f"({'?P<wanted>' if n == group else '?:'}{piece}" for n, piece in enumerate(pieces))
    return pc.coalesce(pc.extract_regex(texts, named).flatten()[0], decoding.scalar(""))

"""The options that decide how JSON is read and written. They are hashable, to be a kernel's constants."""

from __future__ import annotations

from typing import NamedTuple

from pyrite.native.json.syntax import Dialect
from pyrite.native.time_text import TimeFormats


class JsonOptions(NamedTuple):
    dialect: Dialect
    times: TimeFormats
    mode: str | None
    """One of "permissive", "dropmalformed" and "failfast"; None if the user chose none."""
    corrupt_column: str
    variant_column: str | None
    """The one column that takes each whole document, as a VARIANT."""
    keeps_source: bool
    """Whether a string column takes an object, an array or a number exactly as it was written."""

    primitives_as_strings: bool
    prefers_decimal: bool
    infers_timestamps: bool
    drops_null_fields: bool

    omits_null_fields: bool
    is_pretty: bool
    sorts_keys: bool
    escapes_non_ascii: bool

    @property
    def changes_inference(self) -> bool:
        """Whether a value's type depends on more than its kind of token."""
        return self.primitives_as_strings or self.prefers_decimal or self.infers_timestamps

"""The options that decide how XML is read and written. They are hashable, to be a kernel's constants."""

from __future__ import annotations

from typing import NamedTuple

from pyrite.native.time_text import TimeFormats


class XmlOptions(NamedTuple):
    times: TimeFormats
    mode: str | None
    corrupt_column: str
    is_case_sensitive: bool
    attribute_prefix: str
    value_tag: str
    """The field for an element's own text, where it has attributes or children too."""
    null_text: str | None
    has_attributes: bool
    has_prefixes: bool
    """Whether names keep their namespace prefixes."""
    trims: bool

    infers_types: bool
    prefers_date: bool
    prefers_decimal: bool

    row_tag: str
    item_tag: str
    """For the elements of an array in an array."""
    indent: str
    checks_names: bool

    def fold(self, name: str) -> str:
        return name if self.is_case_sensitive else name.lower()

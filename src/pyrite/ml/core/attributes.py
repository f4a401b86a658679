"""What a column's metadata says of its values, in Spark's form: their names, and which are categories."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from pyrite.model.types import StructField

NUMERIC, NOMINAL, BINARY = "numeric", "nominal", "binary"
_KEY = "ml_attr"


class Attribute(NamedTuple):
    """A column of numbers, or one position of a column of vectors."""

    kind: str = NUMERIC
    name: str | None = None
    values: Sequence[str] | None = None
    """The categories' names."""
    num_values: int | None = None
    is_ordinal: bool | None = None

    @classmethod
    def of(cls, field: StructField) -> Attribute | None:
        described = field.metadata.get(_KEY)
        return None if described is None else cls._read(described, described.get("type", NUMERIC))

    @classmethod
    def _read(cls, described: dict[str, Any], kind: str) -> Attribute:
        return cls(kind, *[described.get(key) for key in ("name", "vals", "num_vals", "ord")])

    @property
    def arity(self) -> int | None:
        """How many categories it has. None if it has none, or if that is not known."""
        if self.kind == NOMINAL:
            return self.num_values if self.values is None else len(self.values)
        return 2 if self.kind == BINARY else None

    def _described(self, described: dict[str, Any]) -> dict[str, Any]:
        """Adds to it. A vector may have millions of attributes, so this makes no other dict."""
        if self.values is not None:
            described["vals"] = list(self.values)
        if self.num_values is not None:
            described["num_vals"] = self.num_values
        if self.is_ordinal is not None:
            described["ord"] = self.is_ordinal
        if self.name is not None:
            described["name"] = self.name
        return described

    def metadata(self) -> dict[str, Any]:
        return {_KEY: self._described({}) | ({} if self.kind == NUMERIC else {"type": self.kind})}


_UNDESCRIBED = Attribute()


def vector_size(field: StructField) -> int | None:
    return field.metadata.get(_KEY, {}).get("num_attrs")


def vector_attributes(field: StructField) -> list[Attribute] | None:
    """One for each position, if the metadata lists them."""
    if "attrs" not in (described := field.metadata.get(_KEY, {})):
        return None
    attributes = [_UNDESCRIBED] * described["num_attrs"]
    for kind, group in described["attrs"].items():
        for each in group:
            attributes[each["idx"]] = Attribute._read(each, kind)
    return attributes


def vector_metadata(attributes: Sequence[Attribute] | int) -> dict[str, Any]:
    """From the attributes of all positions, or from their number."""
    if isinstance(attributes, int):
        return {_KEY: {"num_attrs": attributes}}
    groups: dict[str, list[dict[str, Any]]] = {}
    for position, attribute in enumerate(attributes):
        if attribute != _UNDESCRIBED:
            groups.setdefault(attribute.kind, []).append(attribute._described({"idx": position}))
    return {_KEY: {"attrs": groups, "num_attrs": len(attributes)}}

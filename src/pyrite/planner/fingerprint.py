"""Tells whether two plans compute the same, even if they were built apart and so have different column ids."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from pyrite.model.expressions import Attribute, Expr, OuterReference
from pyrite.model.tree import Node
from pyrite.planner import plans as p
from pyrite.planner.calls import Subquery
from pyrite.storage.source import Source

_NOT_MEANING = ("hides", "opaque", "extra", "label")


def fingerprint(plan: p.Plan) -> Hashable:
    """Equal for plans that give the same rows. Names don't count."""
    if "_fingerprint" not in plan.__dict__:
        plan.__dict__["_fingerprint"] = _compute(plan)
    return plan.__dict__["_fingerprint"]


class _Print:
    """A tuple that remembers its hash, so that a deep plan is hashed in linear time."""

    def __init__(self, *parts: Hashable) -> None:
        self._parts = parts
        self._hash = hash(parts)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Print) and self._hash == other._hash and self._parts == other._parts


def _compute(plan: p.Plan) -> Hashable:
    inputs = [column.id for child in plan.children for column in child.output]
    if isinstance(plan, p.Project) and [item.key for item in plan.items] == [c.key for c in plan.child.output]:
        return fingerprint(plan.child)
    numbers = {id_: position for position, id_ in enumerate(inputs)}

    def renumber(expr: Expr) -> Expr | None:
        if isinstance(expr, Attribute):
            return expr.replace(id=-numbers[expr.id])
        return None

    def part(value: Any) -> Hashable:
        if isinstance(value, p.Plan):
            return fingerprint(value)
        if isinstance(value, Expr):
            # Such expressions match only themselves.
            is_unique = any(each.varies or isinstance(each, Subquery | OuterReference) for each in value.walk())
            return value if is_unique else value.rewrite(renumber).key
        if isinstance(value, Source):
            return value.identity()
        if isinstance(value, list):
            return tuple(item.type if isinstance(item, Node) else item for item in value)  # type: ignore[attr-defined]
        if type(value) is tuple:
            return tuple([part(item) for item in value])
        return value if isinstance(value, str | int | None) else id(value)

    return _Print(
        type(plan).__name__, *[part(getattr(plan, name)) for name in plan._fields if name not in _NOT_MEANING]
    )

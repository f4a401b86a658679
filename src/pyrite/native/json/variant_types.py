"""The types of variants' values, as `schema_of_variant` writes them."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache, wraps
from typing import Any

from pyrite.model import types as t
from pyrite.model import variants
from pyrite.model.numbers import decimal_type_of
from pyrite.native.casts.variant import plain_digits
from pyrite.native.json import inference
from pyrite.native.json.inference import Shape

_LONGEST_REMEMBERED = 2000
_SCALARS = {type(None): t.VOID, bool: t.BOOLEAN, int: t.LONG, float: t.DOUBLE, str: t.STRING}


def _remembered(describe: Callable[[str], str]) -> Callable[[str], str]:
    cached = lru_cache(maxsize=4096)(describe)
    return wraps(describe)(lambda variant: (cached if len(variant) < _LONGEST_REMEMBERED else describe)(variant))


def _shape_of(tree: Any) -> Shape:
    match tree:
        case dict():
            return {key: _shape_of(item) for key, item in tree.items()}
        case list():
            return [inference.merged_all(map(_shape_of, tree), t.VARIANT)]
        case variants.Typed(kind):
            return kind
        case Decimal():
            return decimal_type_of(Decimal(plain_digits(tree)))
    return _SCALARS[type(tree)]


@_remembered
def schema(variant: str) -> str:
    return inference.ddl(_shape_of(variants.decode(variant)), "OBJECT")


@_remembered
def outline(variant: str) -> str:
    return inference.outline_of(_shape_of(variants.decode(variant)))


def merged_schema(outlines: list[str]) -> str:
    return inference.ddl(inference.merged_all(map(inference.shape_in_outline, outlines), t.VARIANT), "OBJECT")

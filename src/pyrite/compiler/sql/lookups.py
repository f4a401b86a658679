"""Looks for a value in a constant set, list or dict."""

from __future__ import annotations

import json
import operator
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from pyrite.compiler import shapes
from pyrite.compiler.shapes import Atom
from pyrite.compiler.sql import strings, symbols, terms
from pyrite.compiler.sql.instance import instance
from pyrite.compiler.sql.numbers import WHOLE
from pyrite.compiler.sql.operations import operation
from pyrite.compiler.sql.symbols import Scalar, boolean, class_of, constant_sql, term_of
from pyrite.compiler.sql.terms import FALSE, Term, exact, never_null
from pyrite.compiler.sql.writer import Writer
from pyrite.compiler.values import ATOMS, Unsupported, is_plain
from pyrite.model import types as t
from pyrite.native.types import duck_type

_FEW = 12
_MAX_ENTRIES = 10_000
"""The entries are part of the statement, which is planned for each batch."""


def _listing(table: Collection[Any]) -> list[Any]:
    """A large table is refused before it is read, since each task asks again, and a broadcast may have millions."""
    if len(table) > _MAX_ENTRIES:
        raise Unsupported(f"looks into a table of more than {_MAX_ENTRIES:,} entries")
    return list(table)


def _listed(values: Sequence[Any], kind: t.DataType) -> Term:
    """A constant list, as JSON: DuckDB takes a hundred times as long to plan a long list of literals."""
    present = [value for value in values if value is not None]
    for extreme in ["".join(present)] if kind == t.STRING else [min(present, default=0), max(present, default=0)]:
        constant_sql(extreme)  # It refuses what DuckDB can't hold.
    return exact(f"""from_json({{0}}, '["{duck_type(kind)}"]')""", term_of(json.dumps(values)))


def _position(keys: Collection[Any], key: Any) -> Term:
    """Where the key is among the distinct `keys`, from 1; or 0."""
    if not isinstance(key, Scalar) or not set(map(type, _listing(keys))) <= {class_of(key)}:
        raise Unsupported("looks for a value among keys of other types")
    if len(keys) <= _FEW:
        found = never_null("coalesce(list_position({0}, {1}), 0)", _listed(list(keys), key.kind), key.term)
    else:
        found = _hashed_position(list(keys), key)
    return terms.passing(symbols.checks_of(key), found)


def _hashed_position(keys: list[Any], key: Scalar) -> Term:
    """DuckDB has no constant hash table. So the keys are listed bucket by bucket, and only one bucket is searched."""
    bucket_of = f"CAST(hash({{0}}) % {len(keys)} AS BIGINT)"
    all_keys = Writer([listed := _listed(keys, key.kind)]).sql(listed)
    buckets = instance().fetch(f"SELECT list_transform({all_keys}, lambda key: {bucket_of.format('key')})")[0][0]
    order = sorted(range(len(keys)), key=buckets.__getitem__)
    sizes = Counter(buckets)
    starts = _listed([0, *accumulate(sizes[bucket] for bucket in range(len(keys)))], t.LONG)
    bucket = never_null(bucket_of, key.term)
    start, end = (never_null(f"({{0}})[{{1}} + {n}]", starts, bucket) for n in (1, 2))
    tables = _listed([keys[n] for n in order], key.kind), _listed([n + 1 for n in order], t.LONG)
    # A slice of a constant list would copy all of it.
    probe = "WHEN {2} + N > {3} THEN 0 WHEN ({0})[{2} + N] = {4} THEN ({1})[{2} + N]"
    probes = [probe.replace("+ N", f"+ {n + 1}") for n in range(max(sizes.values()))]
    return never_null(f"CASE {' '.join(probes)} ELSE 0 END", *tables, start, end, key.term)


@operation(operator.contains, set | frozenset | dict | list | tuple, str | int)
def _contains(keys: Any, key: Any) -> Any:
    if isinstance(keys, symbols.Items) or not is_plain(_listing(keys)):
        return NotImplemented
    return boolean(exact("({0} > 0)", _position(sorted(set(keys), key=repr), key)))


def _entry(values: list[Any], position: Term) -> Any:
    """The constant at a position, which counts from 1 and may be NULL."""
    if not values or not is_plain(values):
        raise Unsupported("looks into a table that is empty or not made of constants")
    samples = {type(value): value for value in values}.values() if set(map(type, values)) <= set(ATOMS) else values
    shape = shapes.unify_all([shapes.without_constants(symbols.shape_of(value)) for value in samples])
    leaves = shapes.leaves_of(shape)
    if not leaves or not all(isinstance(leaf, Atom) for leaf in leaves):
        raise Unsupported("looks into a table of lists")
    columns = zip(*[[part for part, _ in shapes.split(value, shape)] for value in values], strict=True)
    found = []
    for column, leaf in zip(columns, leaves, strict=True):
        assert isinstance(leaf, Atom)
        make = terms.checked if leaf.is_optional else exact
        entry = symbols.from_leaf(make("({0})[{1}]", _listed(column, leaf.kind), position), leaf)
        found.append(replace(entry, none=terms.passing(position.causes, entry.none) if leaf.is_optional else FALSE))
    return shapes.assemble(shape, iter(found))


@operation(operator.getitem, dict, str | int)
def _value(table: dict[Any, Any], key: Any) -> Any:
    return _entry(_listing(table.values()), terms.checked("nullif({0}, 0)", _position(table, key)))


@operation(operator.getitem, list | tuple, WHOLE)
def _item(values: Any, index: Any) -> Any:
    if isinstance(values, symbols.Items):
        return NotImplemented
    return _entry(_listing(values), strings.position(index, term_of(len(values))))


@operation("get", dict, str | int)
def _get(table: dict[Any, Any], key: Any, default: Any = None, /) -> Any:
    position = _position(table, key)
    if is_plain(default):
        return _entry([default, *table.values()], exact("({0} + 1)", position))
    found = _entry([*list(table.values())[:1], *table.values()], exact("({0} + 1)", position))
    return symbols.choose(exact("({0} > 0)", position), found, default)

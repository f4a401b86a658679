"""Making VARIANT values and reading them."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from pyrite.model import types as t
from pyrite.model import variants as held
from pyrite.model.errors import AnalysisException, SparkRuntimeException
from pyrite.model.expressions import Expr
from pyrite.model.semantics import Semantics
from pyrite.model.settings import Setting, boolean
from pyrite.native.casts import Mode, cast
from pyrite.native.kernels import arrow_kernel, distinct_kernel, row_kernel
from pyrite.native.sql import bound
from pyrite.native.types import field_of, struct_of
from pyrite.planner.functions import (
    ANY,
    Apply,
    Part,
    aggregate,
    define,
    exactly,
    mismatch,
    named,
    optional,
    scalar,
)
from pyrite.planner.functions.registry import Kind
from pyrite.sql.functions.build import Column, ColumnOrName, call, literal
from pyrite.sql.functions.collections.lists import each_indexed
from pyrite.sql.functions.documents.arguments import TEXT, schema_at

__all__ = [
    "is_valid_variant",
    "is_variant_null",
    "parse_json",
    "schema_of_variant",
    "schema_of_variant_agg",
    "to_variant_object",
    "try_parse_json",
    "try_variant_get",
    "variant_get",
]

REPEATED_KEYS = Setting("spark.sql.variant.allowDuplicateKeys", "false", boolean)
VARIANT = exactly(t.VARIANT)
_STEP = r"""\[([0-9]+)\]|\.([^.\[]+)|\['([^']*)'\]|\["([^"]*)"\]"""


def _parse(is_strict: bool, allows_repeated_keys: bool, text: str) -> str | None:
    try:
        return held.from_json(text, allows_repeated_keys)
    except ValueError as error:
        if not is_strict:
            return None
        message = f"{text[:200]!r} can't be read as JSON: {error}. Use try_parse_json to get NULL."
        raise SparkRuntimeException(message, "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION") from None


def _parse_json(call: Apply, text: str) -> str:
    from pyrite.native.json.variant_sql import is_held_as_it_is

    constants = (not call.is_try, REPEATED_KEYS.get(call.semantics.settings))
    exact = row_kernel(_parse, t.VARIANT, (text, t.STRING), constants=constants)
    may_be_json = "true" if not call.is_try else rf"""regexp_matches({text}, '^\s*(?:[-\d"[{{]|true|false|null)')"""
    return f"CASE WHEN {is_held_as_it_is(text)} THEN {text} WHEN {may_be_json} THEN {exact} END"


@scalar(takes=[TEXT], returns=t.VARIANT, duckdb=_parse_json)
def parse_json(col: ColumnOrName) -> Column:
    """JSON text as a variant. Text that is not JSON raises."""
    return call("parse_json", col)


@scalar(takes=[TEXT], returns=t.VARIANT, duckdb=_parse_json, nullable=True)
def try_parse_json(col: ColumnOrName) -> Column:
    """Like `parse_json`, but NULL for text that is not JSON."""
    return call("try_parse_json", col)


def cannot_cast(source: t.DataType, target: t.DataType) -> AnalysisException:
    return mismatch("CAST_WITHOUT_SUGGESTION", f"{t.sql_name(source)} can't be cast to {t.sql_name(target)}.")


def _object_type(call: Apply) -> t.DataType:
    kind = call.types[0]
    if isinstance(kind, t.AtomicType) or not held.can_hold(kind, with_objects=True):
        raise cannot_cast(kind, t.VARIANT)
    return t.VARIANT


@scalar(
    takes=[ANY],
    returns=_object_type,
    duckdb=lambda call, value: cast(value, call.types[0], t.VARIANT, Mode.ANSI, call.zone),
)
def to_variant_object(col: ColumnOrName) -> Column:
    """A struct, a map with string keys or an array as a variant."""
    return call("to_variant_object", col)


@scalar(takes=[VARIANT], returns=t.BOOLEAN, duckdb="{0} IS NOT DISTINCT FROM 'null'", nullable=False)
def is_variant_null(v: ColumnOrName) -> Column:
    """Whether the variant is JSON's null. For SQL's NULL it is false."""
    return call("is_variant_null", v)


@scalar(takes=[VARIANT], returns=t.BOOLEAN, duckdb="json_valid({0})")
def is_valid_variant(v: ColumnOrName) -> Column:
    """Whether the variant is well formed."""
    return call("is_valid_variant", v)


@lru_cache(maxsize=256)
def steps_of(path: str) -> tuple[str | int, ...] | None:
    """The keys and indexes of a path such as `$.a[0]`; None if it is not one."""
    # Not `*+`: around capturing groups, that makes some releases of Python raise SystemError.
    if not re.fullmatch(rf"\$(?>{_STEP})*", path):
        return None
    return tuple(int(step[1]) if step[1] else step[step.lastindex or 0] for step in re.finditer(_STEP, path))


def has_step(tree: Any, step: str | int) -> bool:
    if isinstance(step, int):
        return isinstance(tree, list) and step < len(tree)
    return isinstance(tree, dict) and step in tree


def _part_at(variant: str, path: str) -> str | None:
    steps = steps_of(path)
    if steps is None:
        raise SparkRuntimeException(f"{path!r} is not a path such as $.a[0]['b c'].", "INVALID_VARIANT_GET_PATH")
    tree = held.decode(variant)
    for step in steps:
        if not has_step(tree, step):
            return None
        tree = tree[step]
    return held.encode(tree)


def native_steps(call: Apply, position: int) -> Sequence[str | int] | None:
    """The steps of a path that is a literal, if DuckDB takes them as Spark does."""
    from pyrite.native.json.extracting import duckdb_path

    written = call.known(position)
    steps = steps_of(written) if written else None
    return None if steps is None or duckdb_path(steps) is None else steps


def _part(call: Apply, variant: str, path: str) -> str:
    from pyrite.native.json.extracting import duckdb_path, is_simple_path
    from pyrite.native.json.variant_sql import survive

    exact = row_kernel(_part_at, t.VARIANT, (variant, t.VARIANT), (path, t.STRING))

    def finish(part: str) -> str:
        has_fraction = rf"""NOT starts_with({part}, '"') AND regexp_matches({part}, '\d[.eE]')"""
        fraction = f"CASE WHEN {survive(variant, call.type)} THEN {part} ELSE {exact} END"
        return part if call.type == t.DOUBLE else f"CASE WHEN {has_fraction} THEN {fraction} ELSE {part} END"

    def part_at(native_path: str | None) -> str:
        return bound(finish, f"CAST(json_extract({variant}, {native_path}) AS VARCHAR)")

    if (steps := native_steps(call, 1)) is not None:
        return part_at(duckdb_path(steps))
    return exact if call.literal(1) else f"CASE WHEN {is_simple_path(path)} THEN {part_at(path)} ELSE {exact} END"


def _wanted_type(call: Apply) -> t.DataType:
    kind = schema_at(call, 2) if len(call.args) > 2 else t.VARIANT
    if not held.can_hold(kind, with_objects=True):
        raise cannot_cast(t.VARIANT, kind)
    return kind


def _get(call: Apply, variant: str, path: str, *_: str) -> str:
    part = bound(lambda value: _part(call, value, path), variant)
    return cast(part, t.VARIANT, call.type, Mode.TRY if call.is_try else Mode.ANSI, call.zone)


@scalar(
    takes=[VARIANT, TEXT, optional(ANY)],
    returns=_wanted_type,
    duckdb=_get,
    nullable=True,
    shown=lambda call, variant, path, *_: f"{call.name}({variant}, {path})",
    aliases=["try_variant_get"],
)
def variant_get(v: ColumnOrName, path: Column | str, targetType: str) -> Column:
    """The part of a variant at a path such as `$.a[0]`, cast to a type; NULL if there is no such part."""
    return call("variant_get", v, literal(path), literal(targetType))


def try_variant_get(v: ColumnOrName, path: Column | str, targetType: str) -> Column:
    """Like `variant_get`, but NULL where the part can't be cast."""
    return call("try_variant_get", v, literal(path), literal(targetType))


def _before_colon(args: Sequence[Expr], _: Semantics) -> Sequence[Expr]:
    if args[0].type != t.VARIANT:
        message = f"Only a VARIANT can have a path after a colon, and this is a {t.sql_name(args[0].type)}."
        raise AnalysisException(message, "COLUMN_IS_NOT_VARIANT_TYPE")
    return args


# `variant:path`. The last argument is the path's last key, which names the column.
define("$variant_path", takes=_before_colon, formula="variant_get(_0, _1)", shown="{2}")


def _of_skeleton(describe: Callable[[str], str], variant: str) -> str:
    from pyrite.native.json.scanning import skeletons

    return distinct_kernel(describe, t.STRING, (arrow_kernel(skeletons, t.VARIANT, (variant, t.VARIANT)), t.VARIANT))


def _schema(_: Apply, variant: str) -> str:
    from pyrite.native.json.variant_types import schema

    return _of_skeleton(schema, variant)


def _outline(_: Apply, variant: str) -> str:
    from pyrite.native.json.variant_types import outline

    return _of_skeleton(outline, variant)


def _merged_schema(_: Apply, counts: str) -> str:
    from pyrite.native.json.variant_types import merged_schema

    return row_kernel(merged_schema, t.STRING, (f"coalesce(map_keys({counts}), [])", t.ArrayType(t.STRING)))


@scalar(takes=[VARIANT], returns=t.STRING, duckdb=_schema)
def schema_of_variant(v: ColumnOrName) -> Column:
    """The type of a variant's value, as text."""
    return call("schema_of_variant", v)


@aggregate(
    takes=[VARIANT],
    returns=t.STRING,
    parts=[Part("histogram", _outline)],
    duckdb=_merged_schema,
    nullable=False,
)
def schema_of_variant_agg(v: ColumnOrName) -> Column:
    """The type that holds all of the group's variants, as text."""
    return call("schema_of_variant_agg", v)


def _children(_: Apply, variant: str) -> str:
    from pyrite.native.json.variant_sql import elements, members

    def child(n: str, key: str, value: str) -> str:
        return struct_of([f"CAST({n} - 1 AS INTEGER)", key, value])

    def of_object(found: str) -> str:
        pairs = f"list_zip({field_of(found, 0)}, {field_of(found, 1)})"
        return each_indexed(pairs, lambda pair, n: child(n, f"{pair}[1]", f"{pair}[2]"))

    of_array = each_indexed(elements(variant), lambda item, n: child(n, "NULL::VARCHAR", item))
    return f"CASE WHEN starts_with({variant}, '{{') THEN {bound(of_object, members(variant))} ELSE {of_array} END"


_CHILD = t.StructType(
    [t.StructField("pos", t.INT, False), t.StructField("key", t.STRING), t.StructField("value", t.VARIANT, False)]
)

for _name in ("variant_explode", "variant_explode_outer"):
    define(
        _name,
        Kind.GENERATOR,
        takes=[named("input", VARIANT)],
        returns=_CHILD,
        duckdb=_children,
        outer=_name.endswith("outer"),
    )

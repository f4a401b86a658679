"""Changing the parts of a VARIANT."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from pyrite.model import types as t
from pyrite.model import variants as held
from pyrite.model.errors import SparkRuntimeException
from pyrite.native.casts import Mode, cast
from pyrite.native.kernels import row_kernel
from pyrite.native.sql import bound
from pyrite.planner.functions import ANY, Apply, exactly, optional, repeated, scalar
from pyrite.sql.functions.build import Column, ColumnOrName, call, literal
from pyrite.sql.functions.documents.arguments import TEXT
from pyrite.sql.functions.documents.variants import VARIANT, cannot_cast, has_step, native_steps, steps_of

__all__ = [
    "try_variant_array_append",
    "try_variant_insert",
    "try_variant_set",
    "variant_array_append",
    "variant_delete",
    "variant_insert",
    "variant_set",
    "variant_strip_nulls",
]

Step = str | int
_FLAG = optional(exactly(t.BOOLEAN), True)
_MAX_PADDING = 1 << 24


def _steps(path: str, may_be_root: bool = False) -> Sequence[Step]:
    steps = steps_of(path)
    if steps is None or not (steps or may_be_root):
        raise SparkRuntimeException(f"{path!r} is not a path to a part, such as $.a[0].", "INVALID_VARIANT_PATH")
    return steps


def _check_kind(tree: Any, step: Step) -> None:
    if not isinstance(tree, list if isinstance(step, int) else dict):
        wanted = "an array" if isinstance(step, int) else "an object"
        message = f"The path needs {wanted} where the variant has {held.encode(tree)[:200]}."
        raise SparkRuntimeException(message, "VARIANT_PATH_TYPE_MISMATCH")


def _add(tree: Any, steps: Sequence[Step], value: Any) -> None:
    """Put a value at a path whose first step does not exist. Nulls fill the gap in an array."""
    step, *rest = steps
    child = ([] if isinstance(rest[0], int) else {}) if rest else value
    if isinstance(step, str):
        tree[step] = child
    elif step > _MAX_PADDING:
        raise SparkRuntimeException(f"An array in a variant can't reach the index {step}.", "VARIANT_SIZE_LIMIT")
    else:
        tree += [None] * (step - len(tree)) + [child]
    if rest:
        _add(child, rest, value)


def _follow(tree: Any, steps: Sequence[Step]) -> tuple[Any, Sequence[Step]]:
    """The last container on a path that exists, and the steps that are left from there."""
    while True:
        _check_kind(tree, steps[0])
        if len(steps) == 1 or not has_step(tree, steps[0]):
            return tree, steps
        tree, steps = tree[steps[0]], steps[1:]


def _set(tree: Any, steps: Sequence[Step], value: Any, creates: bool) -> None:
    parent, rest = _follow(tree, steps)
    if has_step(parent, rest[0]):
        parent[rest[0]] = value
    elif creates:
        _add(parent, rest, value)


def _insert(tree: Any, steps: Sequence[Step], value: Any) -> None:
    parent, rest = _follow(tree, steps)
    if not has_step(parent, rest[0]):
        _add(parent, rest, value)
    elif isinstance(parent, list):
        parent.insert(int(rest[0]), value)
    else:
        raise SparkRuntimeException(f"The object has the key {rest[0]!r} already.", "VARIANT_DUPLICATE_KEY")


def _append(tree: Any, steps: Sequence[Step], value: Any) -> None:
    items, rest = _follow(tree, [*steps, 0])
    if len(rest) == 1:
        items.append(value)


def _edited(edit: Callable[..., None], strict: bool, variant: str, path: str, value: str, *flags: bool) -> str | None:
    tree, steps = held.decode(variant), _steps(path, may_be_root=edit is _append)
    try:
        edit(tree, steps, held.decode(value), *flags)
    except SparkRuntimeException:
        if strict:
            raise
        return None
    return held.encode(tree)


def _native_edit(
    edit: Callable[..., None], steps: Sequence[Step], variant: str, value: str, creates: str = "true"
) -> tuple[str, str]:
    """For the edits that need no new container: where DuckDB can make one, and how."""
    from pyrite.native.json.extracting import duckdb_path

    path, json = duckdb_path(steps), f"CAST({value} AS JSON)"
    if edit is _append:
        return f"json_type({variant}, {path}) = 'ARRAY'", f"json_insert({variant}, {path} || '[#]', {json})"
    exists, native = f"json_exists({variant}, {path})", f"json_set({variant}, {path}, {json})"
    takes_key = f"json_type({variant}, {duckdb_path(steps[:-1])}) = 'OBJECT'" if isinstance(steps[-1], str) else "false"
    if edit is _insert:
        return f"{takes_key} AND NOT {exists}", native
    return f"{creates} IS NOT NULL AND (({creates} AND {takes_key}) OR {exists})", native


def _natively(applies: str, native: str, exact: str, *variants: str) -> str:
    from pyrite.native.json.variant_sql import survive

    tests = " AND ".join([*map(survive, variants), applies])
    return f"CASE WHEN {tests} THEN CAST({native} AS VARCHAR) ELSE {exact} END"


def _lower_edit(edit: Callable[..., None], call: Apply, variant: str, path: str, value: str, *flags: str) -> str:
    def edited(added: str) -> str:
        arguments = [(variant, t.VARIANT), (path, t.STRING), (added, t.VARIANT), *[(flag, t.BOOLEAN) for flag in flags]]
        exact = row_kernel(_edited, t.VARIANT, *arguments, constants=(edit, not call.is_try))
        steps = native_steps(call, 1)
        if steps is None or not (steps or edit is _append):
            return exact
        return _natively(*_native_edit(edit, steps, variant, added, *flags), exact, variant, added)

    return bound(edited, cast(value, call.types[2], t.VARIANT, Mode.ANSI, call.zone))


def _edited_type(call: Apply) -> t.DataType:
    if call.types[2] != t.VOID and not held.can_hold(call.types[2], with_objects=False):
        raise cannot_cast(call.types[2], t.VARIANT)
    return t.VARIANT


def _editing(name: str, edit: Callable[..., None], *flags: Any) -> dict[str, Any]:
    return {
        "takes": [VARIANT, TEXT, ANY, *flags],
        "returns": _edited_type,
        "duckdb": partial(_lower_edit, edit),
        "nullable": lambda call: call.is_try or any(arg.nullable for arg in call.args),
        "aliases": [f"try_{name}"],
    }


@scalar(**_editing("variant_set", _set, _FLAG))
def variant_set(v: ColumnOrName, path: Column | str, value: ColumnOrName, create_if_missing: bool = True) -> Column:
    """The variant with a value at a path, in place of any that was there."""
    return call("variant_set", v, literal(path), value, literal(create_if_missing))


def try_variant_set(v: ColumnOrName, path: Column | str, value: ColumnOrName, create_if_missing: bool = True) -> Column:
    """Like `variant_set`, but NULL where the variant's shape does not fit the path."""
    return call("try_variant_set", v, literal(path), value, literal(create_if_missing))


@scalar(**_editing("variant_insert", _insert))
def variant_insert(v: ColumnOrName, path: Column | str, value: ColumnOrName) -> Column:
    """The variant with a new key in an object, or with a new element before one of an array."""
    return call("variant_insert", v, literal(path), value)


def try_variant_insert(v: ColumnOrName, path: Column | str, value: ColumnOrName) -> Column:
    """Like `variant_insert`, but NULL where the key exists or the variant's shape does not fit the path."""
    return call("try_variant_insert", v, literal(path), value)


@scalar(**_editing("variant_array_append", _append))
def variant_array_append(v: ColumnOrName, path: Column | str, value: ColumnOrName) -> Column:
    """The variant with a value added to the end of the array at a path, if that path exists."""
    return call("variant_array_append", v, literal(path), value)


def try_variant_array_append(v: ColumnOrName, path: Column | str, value: ColumnOrName) -> Column:
    """Like `variant_array_append`, but NULL where the path does not lead to an array."""
    return call("try_variant_array_append", v, literal(path), value)


def _delete(variant: str, paths: list[str | None]) -> str:
    tree = held.decode(variant)
    for *way, last in (_steps(path) for path in paths if path is not None):
        parent = tree
        for step in way:
            parent = parent[step] if has_step(parent, step) else None
        if has_step(parent, last):
            del parent[last]
    return held.encode(tree)


def _lower_delete(call: Apply, variant: str, *paths: str) -> str:
    from pyrite.native.json.extracting import duckdb_path

    exact = row_kernel(_delete, t.VARIANT, (variant, t.VARIANT), (f"[{', '.join(paths)}]", t.ArrayType(t.STRING)))
    native = variant
    for position in range(1, len(call.args)):
        if not (steps := native_steps(call, position)):
            return exact
        native = f"json_remove({native}, {duckdb_path(steps)})"
    return _natively("true", native, exact, variant)


@scalar(
    takes=[VARIANT, TEXT, repeated(TEXT)],
    returns=t.VARIANT,
    duckdb=_lower_delete,
    nullable=lambda call: call.args[0].nullable,
)
def variant_delete(v: ColumnOrName, *paths: Column | str) -> Column:
    """The variant without the parts at these paths, which are removed one after another."""
    return call("variant_delete", v, *map(literal, paths))


def _strip_nulls(variant: str, in_arrays: bool) -> str:
    def stripped(tree: Any) -> Any:
        if isinstance(tree, dict):
            return {key: stripped(item) for key, item in tree.items() if item is not None}
        if isinstance(tree, list):
            return [stripped(item) for item in tree if item is not None or not in_arrays]
        return tree

    return held.encode(stripped(held.decode(variant)))


def _lower_strip(_: Apply, variant: str, in_arrays: str) -> str:
    """DuckDB leaves the nulls in arrays."""
    exact = row_kernel(_strip_nulls, t.VARIANT, (variant, t.VARIANT), (in_arrays, t.BOOLEAN))
    is_enough = rf"(NOT {in_arrays} OR NOT regexp_matches({variant}, '[,\[]\s*null'))"
    stripped = _natively(is_enough, f"json_strip_nulls({variant})", exact, variant)
    return (
        f"CASE WHEN {in_arrays} IS NULL THEN NULL WHEN contains({variant}, 'null') THEN {stripped} ELSE {variant} END"
    )


@scalar(takes=[VARIANT, _FLAG], returns=t.VARIANT, duckdb=_lower_strip)
def variant_strip_nulls(v: ColumnOrName, include_arrays: bool = True) -> Column:
    """The variant without the keys whose value is null and, by default, without the nulls in its arrays."""
    return call("variant_strip_nulls", v, literal(include_arrays))

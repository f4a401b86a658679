"""SQL for `get_json_object` and its relatives. What DuckDB can't vouch for goes to `paths`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pyrite.model import types as t
from pyrite.native.json import paths
from pyrite.native.json.reading import is_as_spark_writes, is_standard, none_repeats, unquoted
from pyrite.native.kernels import row_kernel
from pyrite.native.sql import bound, each, quote

_TEXTS = t.ArrayType(t.STRING)


def duckdb_path(steps: Sequence[paths.Step]) -> str | None:
    """None for steps that DuckDB would take differently."""
    if not all(isinstance(step, int) or (step and step.isprintable() and not {*step} & {*'"\\*'}) for step in steps):
        return None
    if any(isinstance(step, int) and step >= 2**31 for step in steps):
        return None
    return quote("$" + "".join(f"[{step}]" if isinstance(step, int) else f'."{step}"' for step in steps))


def is_simple_path(path: str) -> str:
    """Whether a path that is no literal means the same to DuckDB."""
    return rf"regexp_full_match({path}, '\$(?:\.[a-zA-Z_]\w*|\[(?:0|[1-9]\d{{0,8}})\])+')"


def _as_text(part: str) -> str:
    return f"CASE WHEN starts_with({part}, '\"') THEN {unquoted(part)} ELSE {part} END"


def _is_sure(part: str) -> str:
    return f"(starts_with({part}, '\"') OR {is_as_spark_writes(part)})"


def _repeats(text: str, keys: Sequence[paths.Step]) -> str:
    """Whether one of the keys may occur twice in the document."""
    spellings = [f'"{key}"' for key in keys if isinstance(key, str)]
    tests = [f"len(string_split({text}, {quote(spelling)})) > 2" for spelling in spellings]
    return f"({' OR '.join(tests) or 'false'})"


def _unless_unusual(text: str, native: str, exact: str) -> str:
    return f"CASE WHEN {is_standard(text)} THEN {native} WHEN {text} IS NOT NULL THEN {exact} END"


def extract_sql(text: str, path: str, known_path: str | None) -> str:
    exact = row_kernel(paths.extract, t.STRING, (text, t.STRING), (path, t.STRING))
    steps = None if known_path is None else paths.steps_of(known_path)
    if known_path is None:
        native = (
            f"CASE WHEN {is_simple_path(path)} THEN {_one_value(text, path, lambda _: exact, exact)} ELSE {exact} END"
        )
    elif steps is not None and (native_path := duckdb_path(steps)):
        # A key's null counts as no value; and where a key has no value, Spark goes on to a repetition of the key.
        null = "NULL" if steps and isinstance(steps[-1], str) else "'null'"
        missing = f"CASE WHEN {_repeats(text, steps)} THEN {exact} "
        native = _one_value(text, native_path, lambda part: f"{missing} WHEN {part} IS NOT NULL THEN {null} END", exact)
    elif steps is not None and (each_value := _each_value(text, steps, exact)):
        native = each_value
    else:
        return exact
    return _unless_unusual(text, native, exact)


def _one_value(text: str, path: str, when_null: Callable[[str], str], exact: str) -> str:
    def finish(part: str) -> str:
        return (
            f"CASE WHEN {part} IS NULL OR {part} = 'null' THEN {when_null(part)} "
            f"WHEN {_is_sure(part)} THEN {_as_text(part)} ELSE {exact} END"
        )

    return bound(finish, f"CAST(json_extract({text}, {path}) AS VARCHAR)")


def _each_value(text: str, steps: Sequence[paths.Step], exact: str) -> str | None:
    """For a path with one `[*]`, which follows no index. A single match is not put in an array."""
    if steps.count(None) != 1:
        return None
    before, after = steps[: steps.index(None)], steps[steps.index(None) + 1 :]
    array, rest = duckdb_path(before), duckdb_path(after)
    if array is None or rest is None or (before and isinstance(before[-1], int)):
        return None

    def finish(count: str, found: str) -> str:
        joined = f"CASE WHEN {count} = 1 THEN {found}[1] ELSE '[' || concat_ws(',', {found}) || ']' END"
        checked = bound(lambda result: f"CASE WHEN {is_as_spark_writes(result)} THEN {result} ELSE {exact} END", joined)
        all_match = f"len({found}) = {count}" + f" AND NOT list_contains({found}, 'null')" * bool(after)
        return (
            f"CASE WHEN {count} > 0 THEN CASE WHEN {all_match} THEN {checked} ELSE {exact} END "
            f"WHEN {_repeats(text, before)} THEN {exact} END"
        )

    found = f"CAST(json_extract({text}, {array} || '[*]' || {rest}[2:]) AS VARCHAR[])"
    return bound(finish, f"json_array_length({text}, {array})", found)


def fields_sql(text: str, keys: Sequence[str], known_keys: Sequence[str | None]) -> str:
    """A list of the values' texts."""
    exact = row_kernel(paths.fields, _TEXTS, (text, t.STRING), (f"[{', '.join(keys)}]", _TEXTS))
    native_paths = [duckdb_path([key]) or "" for key in known_keys]
    if not all(native_paths):
        return exact

    def finish(parts: str) -> str:
        is_sure = f"NOT list_contains({each(parts, _is_sure)}, false)"
        once = bound(lambda found: none_repeats(found, sorted({*map(str, known_keys)})), f"json_keys({text})")
        texts = each(parts, lambda part: _as_text(f"nullif({part}, 'null')"))
        return f"CASE WHEN {is_sure} AND {once} THEN {texts} ELSE {exact} END"

    found = f"CAST(json_extract({text}, [{', '.join(native_paths)}]) AS VARCHAR[])"
    return _unless_unusual(text, bound(finish, found), exact)


def array_length_sql(text: str) -> str:
    native = f"CASE WHEN json_type({text}) = 'ARRAY' THEN CAST(json_array_length({text}) AS INTEGER) END"
    return _unless_unusual(text, native, row_kernel(paths.array_length, t.INT, (text, t.STRING)))


def object_keys_sql(text: str) -> str:
    native = f"CASE WHEN json_type({text}) = 'OBJECT' THEN json_keys({text}) END"
    return _unless_unusual(text, native, row_kernel(paths.object_keys, _TEXTS, (text, t.STRING)))

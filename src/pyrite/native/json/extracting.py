"""SQL for `get_json_object` and its relatives. What DuckDB can't vouch for goes to `paths`."""

from __future__ import annotations

from collections.abc import Sequence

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
    native_path = None if steps is None else duckdb_path(steps)
    if steps is None or native_path is None:
        return exact
    # A key's null counts as no value; and where a key has no value, Spark goes on to a repetition of the key.
    null = "NULL" if steps and isinstance(steps[-1], str) else "'null'"

    def finish(part: str) -> str:
        missing = f"CASE WHEN {_repeats(text, steps)} THEN {exact} WHEN {part} IS NOT NULL THEN {null} END"
        return (
            f"CASE WHEN {part} IS NULL OR {part} = 'null' THEN {missing} "
            f"WHEN {_is_sure(part)} THEN {_as_text(part)} ELSE {exact} END"
        )

    return _unless_unusual(text, bound(finish, f"CAST(json_extract({text}, {native_path}) AS VARCHAR)"), exact)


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

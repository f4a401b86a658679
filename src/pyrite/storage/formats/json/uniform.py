"""DuckDB's own reader, for files whose records are all laid out like a sample.

That reader is several times as fast as the general one, but it is lenient and knows no modes. So a file must first
match a regular expression that admits only valid records whose values DuckDB converts as Spark does.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from pyrite.model import types as t
from pyrite.native.json.inference import Shape
from pyrite.native.json.options import JsonOptions
from pyrite.native.json.reading import has_plain_names
from pyrite.native.json.syntax import quoted
from pyrite.native.json.templates import is_small_enough
from pyrite.native.sql import quote
from pyrite.native.types import duck_type, renamed_fields, typed
from pyrite.storage import lines
from pyrite.storage.formats import decoding
from pyrite.storage.formats.base import FileScan, file_list
from pyrite.storage.formats.conform import map_leaf_types, map_leaves
from pyrite.storage.formats.runs import RUN_BYTES, Piece, in_runs, line_pieces
from pyrite.storage.formats.threads import in_threads
from pyrite.storage.paths import File

_MOST_PATTERN_LENGTH = 200_000
_MOST_REPEATED_LENGTH = 2000
_MOST_LINE_BYTES = 16 << 20
# DuckDB reads a decimal through a double, which holds this many digits.
_EXACT_DIGITS = 15
_MOST_EXACT_SCALE = 6

_BLANKS = "[ \t]*"
_HEX = "[0-9a-fA-F]"
_CODE = f"[0-9a-cA-CefEF]{_HEX}{{3}}|[dD][0-7]{_HEX}{{2}}|[dD][89abAB]{_HEX}{{2}}\\\\u[dD][c-fC-F]{_HEX}{{2}}"
_EXPONENT = r"(?:[eE][+-]?\d\d?)?"
_DAY = r"(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31"
_LEAP_YEAR = r"[1-9]\d(?:0[48]|[2468][048]|[13579][26])|(?:[2468][048]|[13579][26])00"
_DATE = rf"(?:[1-9]\d{{3}}-(?:{_DAY})|(?:{_LEAP_YEAR})-02-29)"
_WALL_TIME = rf"{_DATE}[T ](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{{1,6}})?"
_SCALARS: dict[t.DataType, str] = {
    t.STRING: rf'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u(?:{_CODE}))*"',
    t.VOID: "null",
    t.BOOLEAN: "true|false",
    t.BYTE: r"0|-?[1-9]\d?",
    t.SHORT: r"0|-?[1-9]\d{0,3}|-?[12]\d{4}",
    t.INT: r"0|-?[1-9]\d{0,8}|-?1\d{9}",
    t.LONG: r"0|-?[1-9]\d{0,17}|-?[1-8]\d{18}",
    t.DOUBLE: rf"(?:0|-?[1-9]\d{{0,17}})(?:\.\d+)?{_EXPONENT}|-0\.\d+{_EXPONENT}",
    t.DATE: f'"{_DATE}"',
    t.TIMESTAMP_NTZ: f'"{_WALL_TIME}"',
    t.TIMESTAMP: rf'"{_WALL_TIME}(?:Z|[+-](?:0\d|1[0-7]):[0-5]\d)?"',
}

Checked = dict[File, int | None]
"""For each file, a bound on the length of its lines; or None if it does not match."""


class Uniform:
    """The files that have been seen to hold only records like `sample`, with values that fit `schema`."""

    def __init__(self, sample: Shape, schema: t.StructType, options: JsonOptions) -> None:
        self._options = options
        self._pattern: str | None = None
        if is_small_enough(sample):
            pattern = rf"^(?:{_BLANKS}(?:{self._layout(sample, schema)}{_BLANKS})?\r?\n)*$"
            self._pattern = pattern if len(pattern) <= _MOST_PATTERN_LENGTH else None
        self.longest_pieces: dict[File, int] = {}
        """For each file that matches, a bound on the length of its lines."""
        self._seen: set[File] = set()

    @property
    def checked(self) -> Checked:
        return {file: self.longest_pieces.get(file) for file in self._seen}

    def adopt(self, checked: Checked) -> None:
        """Take over what is known of a stricter pattern."""
        self.longest_pieces |= {file: length for file, length in checked.items() if length is not None}
        self._seen.update(checked)

    def check(self, files: Sequence[File]) -> None:
        files = [f for f in files if f not in self._seen and lines.compression_of(f.path) in (None, "gzip")]
        if self._pattern is None or not files:
            return
        longest: dict[int, int] = {}
        failed: set[int] = set()

        def pieces() -> Iterator[Piece]:
            for number, file in enumerate(files):
                for piece in line_pieces([file]):
                    if number in failed:
                        break
                    yield piece._replace(file=number)

        for results in in_threads(self._matches, in_runs(pieces(), 2 * RUN_BYTES)):
            for number, length, matches in results:
                longest[number] = max(longest.get(number, 0), length)
                if not matches:
                    failed.add(number)
        self._seen.update(files)
        self.longest_pieces |= {files[number]: length for number, length in longest.items() if number not in failed}

    def _matches(self, run: list[Piece]) -> list[tuple[int, int, bool]]:
        import pyarrow as pa
        import pyarrow.compute as pc

        texts = decoding.strings([piece.data[:_MOST_LINE_BYTES] for piece in run]).view(pa.binary())
        found = pc.match_substring_regex(texts, self._pattern).to_pylist()
        return [
            (file, len(data), matches and len(data) < _MOST_LINE_BYTES and decoding.is_utf8(data))
            for (file, data, _), matches in zip(run, found, strict=True)
        ]

    def reads(self, kind: t.DataType) -> bool:
        if isinstance(kind, t.StructType):
            return has_plain_names(kind) and all(self.reads(field.dataType) for field in kind)
        return self.reads(kind.elementType) if isinstance(kind, t.ArrayType) else self._scalar(kind) is not None

    def _scalar(self, kind: t.DataType) -> str | None:
        if isinstance(kind, t.DecimalType):
            exact = _exact_part(kind)
            whole = exact.precision - exact.scale
            digits = f"(?:0|[1-9]\\d{{0,{whole - 1}}})" if whole else "0"
            return f"-?{digits}" + rf"(?:\.\d{{1,{exact.scale}}})?" * (exact.scale > 0)
        return None if self._options.times.pattern(kind) else _SCALARS.get(kind)

    def _layout(self, shape: Shape, kind: t.DataType | None) -> str:
        """The pattern of the values that have `shape` and fit `kind`. Without one, of those that don't widen it."""
        if isinstance(shape, dict) and isinstance(kind, t.StructType | None):
            kinds = {field.name: field.dataType for field in kind or ()}
            members = ""
            for key, part in shape.items():
                member = f"{_BLANKS}{_escaped(key)}{_BLANKS}:{self._value(part, kinds.get(key))}"
                # A member that may come first is written twice, which would double with each level of nesting.
                alone = f"|{member}" if len(member) <= _MOST_REPEATED_LENGTH else ""
                members = f"(?:{members}(?:,{member})?{alone})" if members else f"(?:{member})"
            return rf"\{{(?:{members}|{_BLANKS})\}}"
        if isinstance(shape, list) and isinstance(kind, t.ArrayType | None):
            item = self._value(shape[0], kind.elementType if kind is not None else None)
            return rf"\[(?:{item}(?:,{item})*|{_BLANKS})\]"
        if kind is not None:
            return self._scalar(kind) or "null"
        assert isinstance(shape, t.DataType)
        return '""' if shape == t.VOID else _SCALARS.get(shape, "null")

    def _value(self, shape: Shape, kind: t.DataType | None) -> str:
        # A column that this reader can't give is still checked, so that it can give the others.
        is_checked = isinstance(kind, t.StructType | t.ArrayType) or (kind is not None and self.reads(kind))
        return f"{_BLANKS}(?:{self._layout(shape, kind if is_checked else None)}|null){_BLANKS}"

    def scan(self, files: Sequence[File], columns: t.StructType, alias: str) -> FileScan:
        """The files must match, and it must `read` the columns."""

        def converted(value: str, kind: t.DataType) -> str:
            if kind in (t.TIMESTAMP, t.TIMESTAMP_NTZ):
                return self._options.times.parse_sql(value, kind)
            return typed(value, kind) if isinstance(kind, t.DecimalType) else value

        types, values = [], []
        for n, field in enumerate(columns):
            raw = map_leaf_types(field.dataType, _raw_type)
            types.append(f"{quote(field.name)}: {quote(duck_type(raw, fields='named'))}")
            value = map_leaves(renamed_fields(f"{alias}.f{n}", raw, "numbered"), field.dataType, converted)
            is_corrupt_column = field.name == self._options.corrupt_column
            values.append(typed("NULL" if is_corrupt_column else value, field.dataType))
        # DuckDB's buffer for each file is as large as this allows.
        size = max(self.longest_pieces[file] for file in files) + 64
        settings = (
            f"format = 'newline_delimited', records = true, hive_partitioning = false, maximum_object_size = {size}"
        )
        table = f"read_json({file_list([file.path for file in files])}, {settings}, columns = {{{', '.join(types)}}})"
        names = ", ".join(f"f{n}" for n in range(len(columns)))
        return FileScan(f"{table} AS {alias}({names})", values, f"{alias}.file_index")


def _exact_part(kind: t.DecimalType) -> t.DecimalType:
    scale = min(kind.scale, _MOST_EXACT_SCALE)
    return t.DecimalType(min(kind.precision - kind.scale + scale, _EXACT_DIGITS), scale)


def _raw_type(kind: t.DataType) -> t.DataType:
    """What DuckDB is asked for."""
    if isinstance(kind, t.DecimalType):
        return _exact_part(kind)
    return t.STRING if kind in (t.TIMESTAMP, t.TIMESTAMP_NTZ) else kind


def _escaped(key: str) -> str:
    """The pattern is matched against bytes."""
    spelling = quoted(key).encode(errors="surrogatepass")
    return re.sub(rb"\W", lambda byte: rb"\x%02x" % byte[0][0], spelling).decode()

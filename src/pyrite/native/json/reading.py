"""SQL that reads ordinary documents as values of a schema.

DuckDB's own conversions are looser than Spark's, so it only splits a document, level by level, into the JSON text
of its parts. Each expression here is NULL for a value that it is not sure of, and so is each one around it. The
caller then hands the whole document to `values`.
"""

from __future__ import annotations

import json
from functools import partial

from pyrite.model import types as t
from pyrite.native.json.options import JsonOptions
from pyrite.native.json.state import Place, State
from pyrite.native.json.values import corrupt_position
from pyrite.native.sql import bound, each, quote, sql_lambda, unless_null
from pyrite.native.types import contains, duck_type, field_of, renamed_fields, stored, struct_of, typed

# What DuckDB accepts and Spark may not: a trailing comma, and NaN or infinity in any spelling.
_TRAILING_COMMA = r",\s*[\]}]"
_NON_NUMBER = r"(?:^|[,:\[])\s*-?(?i:nan|inf|infinity)\s*(?:[,\]}]|$)"
# More digits than survive DuckDB's passage through a double.
SIXTEEN_DIGITS = [r"\d{16,}[.eE]", *[rf"\d{{{n}}}\.\d{{{16 - n}}}" for n in range(1, 16)]]
_LONG_FRACTION = rf"[,:\[]\s*-?(?:{'|'.join(SIXTEEN_DIGITS)})"
# A fraction that Java writes with an exponent, or DuckDB does.
_UNUSUAL_FRACTION = r"(?:^|[,:\[])-?(?:\d{8,}\.|[\d.]+e|0\.000)"
_UP_TO_SEPARATOR = r"""((?:"(?:[^"\\]|\\.)*"|[^",:])*[,:])"""
_FEW_FIELDS = 24
# Deeper values go to Python.
_MOST_STRUCT_LEVELS = 20
_MOST_LIST_LEVELS = 5


def is_standard(text: str) -> str:
    """Whether `text` is JSON in every dialect."""
    # Searching for text is several times as fast as that pattern.
    is_suspect = f"contains(lower({text}), 'nan') OR contains(lower({text}), 'inf')"
    has_non_number = f"CASE WHEN {is_suspect} THEN regexp_matches({text}, '{_NON_NUMBER}') ELSE false END"
    return f"(json_valid({text}) AND NOT regexp_matches({text}, '{_TRAILING_COMMA}') AND NOT {has_non_number})"


def is_as_spark_writes(part: str) -> str:
    """Whether JSON that DuckDB wrote is what Spark would write for the same value."""
    return f"NOT regexp_matches({part}, '{_UNUSUAL_FRACTION}')"


def unquoted(part: str) -> str:
    """The text in a JSON string."""
    inside = f"substring({part}, 2, length({part}) - 2)"
    return f"CASE WHEN contains({part}, '\\') THEN json_extract_string({part}, '$') ELSE {inside} END"


def read_ordinary(text: str, kind: t.DataType, options: JsonOptions, fits_template: str = "false") -> str:
    """`text` must be cheap to repeat. `fits_template` is the test of a template for the struct `kind`."""
    if options.variant_column:
        return typed("NULL", kind)
    reader, branches = _Reader(text, options), []
    if contains(kind, t.DecimalType):
        branches.append(f"WHEN regexp_matches({text}, '{_LONG_FRACTION}') THEN NULL")
    if fits_template != "false":
        branches.append(f"WHEN {fits_template} THEN {reader.document(kind, is_vouched=True)}")
    return f"CASE {' '.join(branches)} WHEN {is_standard(text)} THEN {reader.document(kind)} END"


def is_plain(kind: t.DataType) -> bool:
    """Whether DuckDB's own conversion to this type is exact for the values that a template admits."""
    if isinstance(kind, t.StructType):
        return has_plain_names(kind) and all(is_plain(field.dataType) for field in kind)
    if isinstance(kind, t.ArrayType):
        return is_plain(kind.elementType)
    return isinstance(kind, t.IntegralType) or kind in (t.STRING, t.BOOLEAN, t.DOUBLE)


def has_plain_names(kind: t.StructType) -> bool:
    """Whether DuckDB can take them as the names of fields."""
    are_distinct = 0 < len({*map(str.lower, kind.names)}) == len(kind)
    return are_distinct and all(name and name.isprintable() for name in kind.names)


def _structure(kind: t.DataType) -> object:
    """A plain type, as `json_transform` takes it."""
    if isinstance(kind, t.StructType):
        return {field.name: _structure(field.dataType) for field in kind}
    return [_structure(kind.elementType)] if isinstance(kind, t.ArrayType) else duck_type(kind)


class _Node:
    """A value inside the one that is being read."""

    def __init__(self, kind: t.DataType, part: Place | None) -> None:
        self.kind = stored(kind)
        self.part = part
        """Its JSON text, which is NULL for JSON's null. None if it needs no conversion."""
        self.result: Place = partial(typed, "NULL", kind)
        """Its value; or, if it has `fields`, their parts."""
        self.fields: list[_Node] | None = None

    def value(self) -> str:
        if self.fields is None:
            return self.result()
        return unless_null([self.result()], struct_of(field.value() for field in self.fields))

    def tests(self) -> list[str]:
        own = [f"({self.part()} IS NULL) = ({self.result()} IS NULL)"] if self.part else []
        return own + [test for field in self.fields or () for test in field.tests()]


class _Reader:
    def __init__(self, document: str, options: JsonOptions, lists: int = 0) -> None:
        self._document = document
        self._options = options
        self._lists = lists
        """How many arrays and maps are around the value."""

    def document(self, kind: t.DataType, is_vouched: bool = False) -> str:
        """A document that `is_vouched` fits a template, so DuckDB may convert its plain fields."""
        state = State()
        root = self._read(state, kind, corrupt_position(kind, self._options), is_vouched)
        state.finish(f"CASE WHEN {' AND '.join(root.tests())} THEN {root.value()} END")
        return state.of_value(self._document)

    def _read(self, state: State, kind: t.DataType, skipped: int | None = None, is_vouched: bool = False) -> _Node:
        """Add a step for each level of structs, and one that converts all else."""
        root = _Node(kind, partial(state.at, 0))
        level, leaves = [root], []
        while level:
            structs = [node for node in level if _can_split(node.kind) and len(state.steps) < _MOST_STRUCT_LEVELS]
            leaves += [node for node in level if node not in structs]
            vouched = is_vouched and level == [root]
            splits = state.add([_split(node, vouched) for node in structs]) if structs else []
            for node, parts in zip(structs, splits, strict=True):
                node.result, node.fields = parts, _fields(node.kind, parts, skipped if node is root else None, vouched)
            level = [field for node in structs for field in node.fields or () if field.part]
        results = state.add([self._leaf(node.part(), node.kind) for node in leaves if node.part])
        for node, result in zip(leaves, results, strict=True):
            node.result = result
        return root

    def _leaf(self, part: str, kind: t.DataType) -> str:
        if isinstance(kind, t.ArrayType):
            return self._list(f"json_transform({part}, '[\"JSON\"]')", kind.elementType)
        if isinstance(kind, t.MapType):
            parts = each(f"json_extract({part}, '$.*')", lambda item: f"nullif(CAST({item} AS VARCHAR), 'null')")

            def build(keys: str, values: str) -> str:
                is_map = f"starts_with({part}, '{{') AND list_unique({keys}) = len({keys})"
                return f"CASE WHEN {is_map} THEN map({keys}, {values}) END"

            return bound(build, f"json_keys({part})", self._list(parts, kind.valueType))
        # Inside a CASE, each use of a struct's field costs as much as all of its fields.
        return bound(lambda text: self._scalar(text, kind), f"CAST({part} AS VARCHAR)")

    def _list(self, parts: str, element: t.DataType) -> str:
        if self._lists == _MOST_LIST_LEVELS or stored(element) == t.VARIANT:
            return typed("NULL", t.ArrayType(element))
        state = State()
        root = _Reader(self._document, self._options, self._lists + 1)._read(state, element)
        state.finish(struct_of([" AND ".join(root.tests()), root.value()]))

        def checked(pairs: str) -> str:
            fits, values = each(pairs, partial(field_of, position=0)), each(pairs, partial(field_of, position=1))
            return f"CASE WHEN NOT list_contains({fits}, false) THEN {values} END"

        return bound(checked, state.of_each(parts))

    def _scalar(self, part: str, kind: t.DataType) -> str:
        number = f"TRY_CAST({part} AS {duck_type(kind)})"
        match kind:
            case t.StringType():
                return f"CASE WHEN starts_with({part}, '\"') THEN {unquoted(part)} ELSE {self._as_text(part)} END"
            case t.BooleanType():
                return f"CASE {part} WHEN 'true' THEN true WHEN 'false' THEN false END"
            case t.IntegralType():
                return f"CASE WHEN NOT contains({part}, '.') AND NOT contains({part}, 'e') THEN {number} END"
            case t.DecimalType():
                text = f"""trim({part}, '"')"""
                is_plain = rf"regexp_full_match({text}, '-?\d+(?:\.\d{{1,{max(kind.scale, 1)}}})?')"
                return f"CASE WHEN {is_plain} THEN TRY_CAST({text} AS {duck_type(kind)}) END"
            case t.FractionalType():
                return number
            case t.DateType() | t.TimestampType() | t.TimestampNTZType():
                parsed = bound(lambda text: self._options.times.parse_sql(text, kind), unquoted(part))
                is_seconds = rf"regexp_full_match({part}, '-?\d{{1,12}}')"
                counted = f" WHEN {is_seconds} THEN make_timestamptz(CAST({part} AS BIGINT) * 1000000)"
                return f"CASE WHEN starts_with({part}, '\"') THEN {parsed}{counted * (kind == t.TIMESTAMP)} END"
        return typed("NULL", kind)

    def _as_text(self, part: str) -> str:
        """A value that is no string, for a string column."""
        if not self._options.keeps_source:
            return f"CASE WHEN {is_as_spark_writes(part)} THEN {part} END"
        # The part is written as it was if the whole document is.
        rewritten = f"CAST(json_extract({self._document}, '$') AS VARCHAR)"
        return (
            f"CASE WHEN {part} IS NULL THEN NULL "
            rf"WHEN regexp_full_match({part}, '-?[1-9]\d*|true|false') OR {rewritten} = {self._document} THEN {part} "
            f"WHEN {_spaced(rewritten)} = {self._document} THEN {_spaced(part)} END"
        )


def _can_split(kind: t.DataType) -> bool:
    """JSON's null is a value for a variant, and DuckDB does not tell it from a missing key."""
    return isinstance(kind, t.StructType) and has_plain_names(kind) and all(f.dataType != t.VARIANT for f in kind)


def _split(struct: _Node, is_vouched: bool) -> str:
    """A struct of the parts of its fields."""
    assert struct.part and isinstance(struct.kind, t.StructType)
    part, kind = struct.part(), struct.kind
    structure = {f.name: _structure(f.dataType) if is_vouched and is_plain(f.dataType) else "JSON" for f in kind}
    parts = f"json_transform({part}, {quote(json.dumps(structure))})"
    if is_vouched:
        return parts
    once = bound(lambda keys: none_repeats(keys, kind.names), f"json_keys({part})")
    return f"CASE WHEN starts_with({part}, '{{') AND {once} THEN {parts} END"


def _fields(kind: t.DataType, parts: Place, skipped: int | None, is_vouched: bool) -> list[_Node]:
    assert isinstance(kind, t.StructType)

    def field(position: int, field_type: t.DataType) -> _Node:
        def part() -> str:
            return f"struct_extract_at({parts()}, {position + 1})"

        node = _Node(field_type, None)
        if position != skipped and is_vouched and is_plain(field_type):
            node.result = lambda: renamed_fields(part(), field_type, "numbered")
        elif position != skipped:
            node.part = part
        return node

    return [field(n, each.dataType) for n, each in enumerate(kind)]


def _spaced(compact: str) -> str:
    """With a blank after each comma and colon, as Python writes JSON."""
    return rf"regexp_replace({compact} || ',', '{_UP_TO_SEPARATOR}', '\1 ', 'g')[1:-3]"


def none_repeats(keys: str, names: list[str]) -> str:
    """Of a repeated key, DuckDB takes the first value and Spark the last."""
    if len(names) > _FEW_FIELDS:
        return f"list_unique({keys}) = len({keys})"
    present = " + ".join(f"CAST(list_contains({keys}, {quote(name)}) AS INTEGER)" for name in names)
    wanted = sql_lambda(lambda key: f"{key} IN ({', '.join(map(quote, names))})")

    def compare(count: str) -> str:
        return f"CASE WHEN {count} = len({keys}) THEN true ELSE {count} = len(list_filter({keys}, {wanted})) END"

    return bound(compare, present)

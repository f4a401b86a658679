"""CSV in a column. The logic is that of the file format, which is imported when one of these is called."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.native.sql import fail, let, quote, unless_null
from pyrite.native.types import contains, field_of, struct_of
from pyrite.planner.calls import Apply
from pyrite.planner.functions.parameters import ANY, constant, exactly, mismatch
from pyrite.planner.functions.registry import scalar
from pyrite.sql.arguments import wrong_type
from pyrite.sql.column import Column
from pyrite.sql.functions.build import ColumnOrName, call, literal
from pyrite.sql.functions.documents.arguments import OPTIONS, option_map, options_at

if TYPE_CHECKING:
    from pyrite.storage.formats.csv.rows import RowParser

__all__ = ["from_csv", "schema_of_csv", "to_csv"]


def _parser(call: Apply) -> RowParser:
    from pyrite.storage.formats.csv import Csv
    from pyrite.storage.formats.csv.rows import RowParser

    if call.types[1] != t.STRING or call.value(1) is None:
        raise AnalysisException("The schema must be a string.", "INVALID_SCHEMA.NON_STRING_LITERAL")
    schema, options = t.DataType.fromDDL(call.value(1)), options_at(call, 2)
    if not isinstance(schema, t.StructType):
        raise AnalysisException("The schema must be a list of fields.", "INVALID_SCHEMA.NON_STRUCT_TYPE")
    Csv(options).check_types(schema)
    parser = RowParser(schema.toNullable(), options)
    if parser.mode == "dropmalformed":
        raise AnalysisException("from_csv can't drop rows. Use PERMISSIVE or FAILFAST.", "PARSE_MODE_UNSUPPORTED")
    return parser


def _from_csv(call: Apply, text: str, *_: str) -> str:
    from pyrite.storage.formats.csv.dialect import Dialect
    from pyrite.storage.formats.csv.failures import CONDITION
    from pyrite.storage.formats.csv.tokens import cells_sql

    parser = _parser(call)
    positions = range(len(parser.schema))

    def row(cells: str) -> str:
        def cell(number: int) -> str:
            return parser.values.text(f"{cells}[{number + 1}]")

        is_malformed = parser.is_malformed(cell, positions, f"len({cells})")
        fields = [parser.value(cell(parser.cell_number(n)), n) for n in positions]
        if parser.corrupt is not None:
            fields[parser.corrupt] = f"CASE WHEN {is_malformed} THEN {text} END"
        if parser.mode != "failfast":
            return struct_of(fields)
        failure = fail(CONDITION, "'The record does not fit the schema: '", text)
        return f"CASE WHEN {is_malformed} THEN {failure} ELSE {struct_of(fields)} END"

    return unless_null([text], let(row, cells_sql(text, Dialect.of(options_at(call, 2)))))


@scalar(
    takes=(t.STRING, constant(ANY), OPTIONS),
    returns=lambda call: _parser(call).schema,
    duckdb=_from_csv,
    nullable=lambda call: call.args[0].nullable,
    shown="from_csv({0})",
)
def from_csv(col: ColumnOrName, schema: Column | str, options: Mapping[str, str] | None = None) -> Column:
    """Parse a CSV record into a struct. A value that does not fit `schema` becomes NULL."""
    if not isinstance(schema, Column | str):
        raise wrong_type("schema", "a Column or a str", schema, "NOT_EXPECTED_TYPE")
    return call("from_csv", col, literal(schema), *option_map(options))


def _to_csv(call: Apply, struct: str, *_: str) -> str:
    from pyrite.storage.formats.csv.printing import Printer

    kind = call.types[0]
    assert isinstance(kind, t.StructType)
    values = [field_of(struct, n) for n in range(len(kind))]
    line = Printer(options_at(call, 1), trims=True).line([field.dataType for field in kind], values)
    return unless_null([struct], f"nullif({line}, '')")


def _csv_text(call: Apply) -> t.DataType:
    if not isinstance(call.types[0], t.StructType) or contains(call.types[0], t.VariantType):
        raise mismatch("UNSUPPORTED_INPUT_TYPE", f"to_csv takes a struct, not {t.sql_name(call.types[0])}.")
    options_at(call, 1)
    return t.STRING


@scalar(takes=(ANY, OPTIONS), returns=_csv_text, duckdb=_to_csv, nullable=True, shown="to_csv({0})")
def to_csv(col: ColumnOrName, options: Mapping[str, str] | None = None) -> Column:
    """A struct as a CSV record."""
    return call("to_csv", col, *option_map(options))


def _schema_of_csv(call: Apply, *_: str) -> str:
    from pyrite.storage.formats.csv.dialect import Dialect
    from pyrite.storage.formats.csv.tokens import split_record
    from pyrite.storage.formats.csv.values import Values

    options = options_at(call, 1)
    kinds = Values(options).infer([[cell] for cell in split_record(Dialect.of(options), call.value(0))])
    fields = [t.StructField(f"_c{n}", t.STRING if kind == t.VOID else kind) for n, kind in enumerate(kinds)]
    return quote(t.sql_name(t.StructType(fields)))


def _schema_text(call: Apply) -> t.DataType:
    if call.value(0) is None:
        raise mismatch("UNEXPECTED_NULL", "The record that schema_of_csv is given must not be NULL.")
    options_at(call, 1)
    return t.STRING


@scalar(
    takes=(constant(exactly(t.STRING)), OPTIONS),
    returns=_schema_text,
    duckdb=_schema_of_csv,
    nullable=False,
    shown="schema_of_csv({0})",
)
def schema_of_csv(csv: Column | str, options: Mapping[str, str] | None = None) -> Column:
    """The schema, as DDL, that is inferred for a constant CSV record."""
    if not isinstance(csv, Column | str):
        raise wrong_type("csv", "a Column or a str", csv, "NOT_EXPECTED_TYPE")
    return call("schema_of_csv", literal(csv), *option_map(options))

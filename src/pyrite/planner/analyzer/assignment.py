"""Store assignment: which values may be put in a table's column, and how they are converted."""

from __future__ import annotations

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.expressions import Expr
from pyrite.model.semantics import Semantics
from pyrite.native.casts import Mode, cast
from pyrite.native.sql import each, fail, let, or_else, quote, unless_null
from pyrite.native.types import contains, field_of, stored, struct_of
from pyrite.planner import coercion
from pyrite.planner.analyzer.calls import bind
from pyrite.planner.analyzer.expressions import Resolver
from pyrite.planner.functions.parameters import ANY
from pyrite.planner.functions.registry import Function, Kind

_INSTANTS = (t.DATE, t.TIMESTAMP, t.TIMESTAMP_NTZ)
_POLICY = "spark.sql.storeAssignmentPolicy"


def assigned(resolver: Resolver, value: Expr, column: t.StructField, by_name: bool) -> Expr:
    """`value` as the column's type. The fields of structs are matched `by_name`, or else by position."""
    if value.type == column.dataType:
        return value
    assignment = _Assignment(column.name, by_name, resolver.semantics)
    assignment.convert("value", value.type, column.dataType)  # To raise now, not when the query runs.
    function = Function(
        "$assign",
        Kind.SCALAR,
        takes=(ANY,),
        returns=t.plain_strings(column.dataType),
        duckdb=lambda call, sql: assignment.convert(sql, value.type, column.dataType),
    )
    return bind(resolver, function, function.name, [value])


class _Assignment:
    def __init__(self, column: str, by_name: bool, semantics: Semantics) -> None:
        self._column = column
        self._by_name = by_name
        self._semantics = semantics
        self._policy = semantics.settings.get(_POLICY, "ANSI").upper()

    def convert(self, sql: str, source: t.DataType, target: t.DataType) -> str:
        return let(lambda value: self._convert(value, stored(source), stored(target)), sql)

    def _convert(self, value: str, source: t.DataType, target: t.DataType) -> str:
        zone = self._semantics.zone
        match source, target:
            case _, t.CharType() | t.VarcharType() as bounded:
                return let(lambda text: _within(text, bounded), self._convert(value, source, t.STRING))
            case t.NullType(), _:
                return cast(value, source, t.plain_strings(target), Mode.TRY, zone)
            case t.ArrayType(elementType=old), t.ArrayType(elementType=new):
                return each(value, lambda item: self.convert(item, old, new))
            case t.MapType() as old, t.MapType() as new:
                keys = self.convert(f"map_keys({value})", t.ArrayType(old.keyType), t.ArrayType(new.keyType))
                values = self.convert(f"map_values({value})", t.ArrayType(old.valueType), t.ArrayType(new.valueType))
                return f"map({keys}, {values})"
            case t.StructType() as old, t.StructType() as new:
                pairs = zip(self._field_positions(old, new), new, strict=True)
                fields = [self.convert(field_of(value, n), old[n].dataType, field.dataType) for n, field in pairs]
                return unless_null([value], struct_of(fields))
        if not self._allows(source, target):
            reason = f"{t.sql_name(source)} can't safely become {t.sql_name(target)}. Cast it first."
            raise self._incompatible(reason, "CANNOT_SAFELY_CAST")
        if self._policy == "LEGACY":
            return cast(value, source, target, Mode.LEGACY, zone)
        if not isinstance(target, t.IntegralType | t.DecimalType) or source == target:
            return cast(value, source, target, Mode.ANSI, zone)
        place = quote(f" does not fit the column `{self._column}`, which is {t.sql_name(target)}.")
        overflow = fail("CAST_OVERFLOW_IN_TABLE_INSERT@ArithmeticException", "'The value '", value, place)
        return or_else(cast(value, source, target, Mode.TRY, zone), value, overflow)

    def _allows(self, source: t.DataType, target: t.DataType) -> bool:
        if source == target or self._policy == "LEGACY":
            return coercion.can_cast(source, target, False)
        if target == t.STRING:
            return not contains(source, (t.ArrayType, t.MapType, t.StructType))
        if self._policy == "STRICT":
            return coercion.wider_type(source, target, False, promote_strings=False) == target
        families = (t.NumericType, t.DayTimeIntervalType, t.YearMonthIntervalType, t.TimeType)
        same_family = any(isinstance(source, family) and isinstance(target, family) for family in families)
        return same_family or (source in _INSTANTS and target in _INSTANTS)

    def _field_positions(self, old: t.StructType, new: t.StructType) -> list[int]:
        fold = self._semantics.fold
        have = list(map(fold, old.names))
        if len(old) > len(new):
            raise self._incompatible(f"{t.sql_name(old)} has too many fields.", "EXTRA_STRUCT_FIELDS")
        if len(old) < len(new) or (self._by_name and set(have) != set(map(fold, new.names))):
            raise self._incompatible(f"{t.sql_name(old)} lacks fields of {t.sql_name(new)}.", "STRUCT_MISSING_FIELDS")
        return [have.index(fold(name)) for name in new.names] if self._by_name else list(range(len(new)))

    def _incompatible(self, reason: str, condition: str) -> AnalysisException:
        return AnalysisException(
            f"For the column `{self._column}`, {reason}", f"INCOMPATIBLE_DATA_FOR_TABLE.{condition}"
        )


def _within(text: str, kind: t.CharType | t.VarcharType) -> str:
    """Only blanks may be cut off."""
    fitted = f"rpad({text}, {kind.length}, ' ')" if isinstance(kind, t.CharType) else f"left({text}, {kind.length})"
    failure = fail("EXCEED_LIMIT_LENGTH", "'The value '''", text, quote(f"' is too long for {t.sql_name(kind)}."))
    return f"CASE WHEN length(rtrim({text}, ' ')) > {kind.length} THEN {failure} ELSE {fitted} END"

"""`SELECT TRANSFORM … USING`: rows become lines in SQL, pass through the command, and become rows in SQL again."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pyrite.model import types as t
from pyrite.model.errors import ParseException, not_implemented
from pyrite.model.expressions import Alias, Attribute, Expr, Literal
from pyrite.native import hive_text
from pyrite.native.hive_text import Dialect
from pyrite.native.types import inner_types
from pyrite.planner import queries as q
from pyrite.planner.analyzer import Analyzer
from pyrite.planner.analyzer.calls import bind
from pyrite.planner.calls import Apply
from pyrite.planner.functions.parameters import ANY
from pyrite.planner.functions.registry import Function, Kind
from pyrite.planner.plans import MapBatches, Plan, Project
from pyrite.planner.transforming import RunCommand
from pyrite.storage.catalog import serdes
from pyrite.storage.catalog.metastore import has_hive_support

_KEY_AND_VALUE = [t.StructField("key", t.STRING), t.StructField("value", t.STRING)]


def analyze_transform(analyzer: Analyzer, query: q.Transform) -> Plan:
    child, resolver, zone = analyzer.plan(query.child), analyzer.resolver(), analyzer.semantics.zone
    has_hive = has_hive_support(analyzer.semantics.settings)
    sent, received = _dialect(query.sent, has_hive), _dialect(query.received, has_hive)
    if query.columns is None and not received.is_serde:
        received = received._replace(null=None)

    def lowered(name: str, kind: t.DataType, lower: Callable[..., str], args: Sequence[Expr]) -> Expr:
        return bind(resolver, Function(name, Kind.SCALAR, [ANY] * len(args), kind, lower, nullable=True), name, args)

    def as_sent(column: Attribute) -> Expr:
        return resolver.call("to_json", column) if inner_types(column.type) and not sent.is_serde else column

    def as_received(position: int, column: t.StructField) -> Alias:
        kind = t.plain_strings(column.dataType)
        is_json = bool(inner_types(kind)) and not received.is_serde
        read = t.STRING if is_json else kind
        value = lowered(
            "$field", read, lambda _, sql: hive_text.decode(f"{sql}[{position + 1}]", read, received, zone), [fields]
        )
        return Alias.new(
            resolver.call("from_json", value, Literal(kind.json(), t.STRING)) if is_json else value, column.name
        )

    def encode(call: Apply, *values: str) -> str:
        return hive_text.encode(values, call.types, sent, zone, is_strict=False)

    line = Alias.new(lowered("$line", t.STRING, encode, list(map(as_sent, child.output))), "line")
    columns = query.columns or _KEY_AND_VALUE
    fields = Attribute.new(t.StructField("fields", t.ArrayType(t.STRING)))
    piped = MapBatches(
        RunCommand(query.command, received, len(columns)), [fields], Project((line,), child), "TRANSFORM"
    )
    return Project(tuple(as_received(*column) for column in enumerate(columns)), piped, opaque=True)


def _dialect(row_format: q.RowFormat, has_hive: bool) -> Dialect:
    """With Hive's support the default is its SerDe, with tabs. Without, it is ROW FORMAT DELIMITED."""
    properties = row_format.properties or {}
    if row_format.serde is not None:
        if not has_hive:
            raise ParseException("A SerDe needs enableHiveSupport().", "UNSUPPORTED_FEATURE.TRANSFORM_NON_HIVE")
        if row_format.serde != serdes.TEXT.serde:
            raise not_implemented(f"the SerDe {row_format.serde}")
        return Dialect.of({"serialization.format": "\t"} | properties)
    if has_hive and row_format.properties is None:
        return Dialect.of({"field.delim": "\t"})._replace(takes_rest=True)
    null = properties.get("serialization.null.format", "\\N")
    return Dialect([properties.get("field.delim") or "\x01"], null, is_serde=False)

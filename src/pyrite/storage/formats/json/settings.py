"""The options of a read, a write or a function call, checked and gathered for `pyrite.native.json`."""

from __future__ import annotations

from pyrite.model import types as t
from pyrite.model.errors import AnalysisException
from pyrite.model.settings import boolean
from pyrite.native.json.options import JsonOptions
from pyrite.native.json.syntax import Dialect
from pyrite.native.time_text import TimeFormats
from pyrite.storage.formats.csv.values import parser_policy, pattern_of
from pyrite.storage.options import Options

_MODES = ("permissive", "dropmalformed", "failfast")
_TIME_TYPES = (t.DATE, t.TIMESTAMP, t.TIMESTAMP_NTZ, t.TIME)


def _setting(options: Options, name: str, default: str) -> str:
    return options.settings.get(f"spark.sql.{name}", default)


def time_formats(options: Options) -> TimeFormats:
    options.only("locale", "en-US", "en", "en_US", "US")
    patterns = tuple((type(kind), pattern) for kind in _TIME_TYPES if (pattern := pattern_of(kind, options)))
    policy = parser_policy(options)
    return TimeFormats(
        options.zone, policy, patterns, options.flag("enableDateTimeParsingFallback", policy == "LEGACY")
    )


def parse_mode(options: Options) -> str | None:
    """Spark takes a mode that it does not know for PERMISSIVE."""
    mode = options.find("mode")
    return mode and (mode.lower() if mode.lower() in _MODES else "permissive")


def corrupt_column(options: Options) -> str:
    return options.text("columnNameOfCorruptRecord", _setting(options, "columnNameOfCorruptRecord", "_corrupt_record"))


def check_corrupt_column(schema: t.DataType, name: str) -> None:
    if isinstance(schema, t.StructType) and name in schema.names and schema[name].dataType != t.STRING:
        raise AnalysisException(f"The column `{name}` must be a string.", "INVALID_CORRUPT_RECORD_TYPE")


def json_options(options: Options, for_files: bool = False) -> JsonOptions:
    flag = options.flag
    options.only("explodeEmbeddedArray")
    dialect = Dialect(
        single_quotes=flag("allowSingleQuotes", True),
        non_numbers=flag("allowNonNumericNumbers", True),
        control_characters=flag("allowUnquotedControlChars"),
        comments=flag("allowComments"),
        unquoted_names=flag("allowUnquotedFieldNames"),
        leading_zeros=flag("allowNumericLeadingZeros"),
        any_escape=flag("allowBackslashEscapingAnyCharacter"),
    )
    return JsonOptions(
        dialect=dialect,
        times=time_formats(options),
        mode=parse_mode(options),
        corrupt_column=corrupt_column(options),
        variant_column=options.find("singleVariantColumn"),
        keeps_source=for_files and boolean(_setting(options, "json.enableExactStringParsing", "true")),
        primitives_as_strings=flag("primitivesAsString"),
        prefers_decimal=flag("prefersDecimal"),
        infers_timestamps=flag("inferTimestamp"),
        drops_null_fields=flag("dropFieldIfAllNull"),
        omits_null_fields=flag(
            "ignoreNullFields", boolean(_setting(options, "jsonGenerator.ignoreNullFields", "true"))
        ),
        is_pretty=flag("pretty"),
        sorts_keys=flag("sortKeys"),
        escapes_non_ascii=flag("writeNonAsciiCharacterAsCodePoint"),
    )

"""Java's date and time patterns, as Spark uses them. Import this only when a pattern is met."""

from pyrite.native.patterns.parsing_sql import parse_sql
from pyrite.native.patterns.printing_sql import format_each_sql, format_sql

__all__ = ["format_each_sql", "format_sql", "parse_sql"]

"""Turns DuckDB's errors into Spark's."""

from __future__ import annotations

import re

from pyrite.model import errors
from pyrite.native.sql import ERROR_TAG

BATCH_TOO_LARGE = "Arrow Appender: The maximum"

# The class that Spark raises for a condition. The first pattern that matches decides.
_CLASSES: list[tuple[str, type[errors.PySparkException]]] = [
    (r".*OVERFLOW|.*_BY_ZERO|NUMERIC_VALUE_OUT_OF_RANGE|NUMERIC_OUT_OF_SUPPORTED_RANGE", errors.ArithmeticException),
    (r"INVALID_ARRAY_INDEX", errors.ArrayIndexOutOfBoundsException),
    (r"CANNOT_PARSE_TIME|DATETIME_FIELD_OUT_OF_BOUNDS|INVALID_FRACTION_OF|INVALID_TIMEZONE", errors.DateTimeException),
    (r"INVALID_FORMAT|INVALID_INTERVAL_FORMAT|INVALID_URL", errors.IllegalArgumentException),
]

# DuckDB's own failures that are Spark's too: its text, then Spark's condition and our message.
_NATIVE = [
    (
        r"Overflow in (\w+ of DECIMAL|HUGEINT addition)"
        r"|Casting value .* to type DECIMAL|Could not cast value .* to DECIMAL",
        "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION",
        "A result has too many digits for its decimal type.",
    ),
    (
        r"Overflow (in|on) |Type INT\d+ with value .* out of range",
        "ARITHMETIC_OVERFLOW",
        "A result does not fit its type. Use a wider type or a try_ function.",
    ),
    (
        r"(?i)(date|time|timestamp).*out of range|Could not convert .* to (timestamp|date)|not in timestamp range"
        r"|Type INT32 with value -?\d+-\d\d-\d\d",
        "DATETIME_OVERFLOW",
        "A date or time is out of range.",
    ),
    (
        r"More than one row returned by a subquery",
        "SCALAR_SUBQUERY_TOO_MANY_ROWS",
        "A subquery that is used as a value returned more than one row.",
    ),
    (r"Map keys must be unique", "DUPLICATED_MAP_KEY", "A map would have the same key twice."),
    (r"Map keys can ?not be NULL", "NULL_MAP_KEY", "A map's key can't be NULL."),
    (r"^Out of Memory", "UNABLE_TO_ACQUIRE_MEMORY", "The query needs more memory than spark.pyrite.memory allows."),
    (
        BATCH_TOO_LARGE,
        "EXCEED_LIMIT_LENGTH",
        "Some thousand neighbouring rows have over 2 GB in one column. Select the rows with long values apart.",
    ),
    (r"No space left on device", "TASK_WRITE_FAILED", "The disk is full."),
    (r"^INTERRUPT", "SPARK_JOB_CANCELLED", "The job was cancelled."),
]


def tagged(error: errors.PySparkException) -> str:
    """An error as text that `translate` turns back into it. DuckDB keeps only the text of a kernel's error."""
    return f"{ERROR_TAG}{error.getCondition() or ''}@{type(error).__name__}:{error._message}"


def translate(error: Exception) -> errors.PySparkException:
    """A condition may end in `@ClassName`, where the class does not follow from the condition."""
    # DuckDB may append the statement, which holds every guard's tag.
    text = re.split(r"\n+LINE \d+:|\n\nAt:\n", str(error))[0]
    if match := re.search(rf"{ERROR_TAG}([\w.]*)(?:@(\w+))?:(.*)", text, re.DOTALL):
        condition, class_name, message = match.groups("")
        return getattr(errors, class_name, _class_of(condition))(message, condition or None)
    for pattern, condition, message in _NATIVE:
        if re.search(pattern, text):
            return _class_of(condition)(message, condition)
    kind, _, detail = text.partition(" Error: ")
    if kind == "IO" or re.search(r"(?i)\b(parquet|file)\b", detail):
        return errors.SparkRuntimeException(
            f"A file could not be read or written: {detail}", "FAILED_READ_FILE.NO_HINT"
        )
    return errors.QueryExecutionException(f"The query failed: {detail or text}", "INTERNAL_ERROR")


def _class_of(condition: str) -> type[errors.PySparkException]:
    return next((cls for pattern, cls in _CLASSES if re.match(pattern, condition)), errors.SparkRuntimeException)

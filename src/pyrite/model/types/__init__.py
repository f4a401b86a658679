"""Spark's data types.

Inside Pyrite a value has its type's *internal form*, as in Spark: a date is a count of days, a timestamp or a
day-time interval a count of microseconds, a year-month interval a count of months, and a struct a tuple.

Stored pickles name the classes by this module, or by the one that defines them.
"""

from pyrite.model.types.atomic import (
    BINARY,
    BOOLEAN,
    BYTE,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    MAX_PRECISION,
    SHORT,
    STRING,
    VARIANT,
    VOID,
    AtomicType,
    BinaryType,
    BooleanType,
    ByteType,
    CharType,
    DataType,
    DecimalType,
    DoubleType,
    FloatType,
    FractionalType,
    IntegerType,
    IntegralType,
    LongType,
    NullType,
    NumericType,
    ShortType,
    StringType,
    VarcharType,
    VariantType,
)
from pyrite.model.types.bounded import BOUNDED_KEY, plain_strings
from pyrite.model.types.nested import ArrayType, MapType, StructField, StructType, UserDefinedType, from_json
from pyrite.model.types.text import quote_name, sql_name
from pyrite.model.types.times import (
    CALENDAR_INTERVAL,
    DATE,
    DAY_TIME,
    EPOCH,
    EPOCH_UTC,
    MICROSECOND,
    TIME,
    TIMESTAMP,
    TIMESTAMP_NTZ,
    YEAR_MONTH,
    AnsiIntervalType,
    CalendarIntervalType,
    DatetimeType,
    DateType,
    DayTimeIntervalType,
    TimestampNTZType,
    TimestampType,
    TimeType,
    YearMonthIntervalType,
)

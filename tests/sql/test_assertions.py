import pytest

from pyrite.errors import PySparkAssertionError
from pyrite.sql import Row
from pyrite.sql.types import DataType
from pyrite.testing import assertDataFrameEqual, assertSchemaEqual

ROWS = [(1, 9.9999999), (2, 5.0)]


@pytest.mark.parametrize(
    ("rows", "schema", "lenient", "strict", "condition"),
    [
        (ROWS[::-1], "a int, b double", {}, {"checkRowOrder": True}, "ROWS"),
        ([(1, 10.0), (2, 5.0)], "a int, b double", {}, {"rtol": 0}, "ROWS"),
        ([(1, 10.0), (2, 5.4)], "a int, b double", {"atol": 0.5}, {}, "ROWS"),
        (ROWS, "a int not null, b double", {}, {"ignoreNullable": False}, "SCHEMA"),
        ([row[::-1] for row in ROWS], "b double, a int", {"ignoreColumnOrder": True}, {}, "SCHEMA"),
        (ROWS, "x int, y double", {"ignoreColumnName": True}, {}, "SCHEMA"),
        (ROWS, "a long, b double", {"ignoreColumnType": True}, {}, "SCHEMA"),
    ],
)
def test_options(spark, rows, schema, lenient, strict, condition):
    actual, expected = spark.createDataFrame(ROWS, "a int, b double"), spark.createDataFrame(rows, schema)
    assertDataFrameEqual(actual, expected, **lenient)
    with pytest.raises(PySparkAssertionError, match=f"DIFFERENT_{condition}"):
        assertDataFrameEqual(actual, expected, **strict)


def test_the_report(spark):
    expected = [Row(id=0), Row(id=5), Row(id=6)]
    with pytest.raises(AssertionError) as raised:
        assertDataFrameEqual(spark.range(4), expected, maxErrors=2, showOnlyDiff=True, includeDiffRows=True)
    assert raised.value.data == [((1,), (5,)), ((2,), (6,))]
    assert "- Row(id=1)\n+ Row(id=5)" in str(raised.value)
    assert "id=0" not in str(raised.value)


def test_nested_values_and_nan():
    nan = float("nan")
    assertDataFrameEqual([Row(a=[{"k": 1.0}], b=nan)], [Row(a=[{"k": 1.0000001}], b=nan)])
    for other in (1.0, None, float("inf")):
        with pytest.raises(PySparkAssertionError):
            assertDataFrameEqual([Row(b=nan)], [Row(b=other)])


def test_pandas_frames(pd):
    assertDataFrameEqual(pd.DataFrame({"a": [1.0, 2.0]}), pd.DataFrame({"a": [2.0, 1.0000001]}))
    with pytest.raises(PySparkAssertionError):
        assertDataFrameEqual(pd.DataFrame({"a": [1.0]}), pd.DataFrame({"a": [2.0]}))


def test_schemas():
    parse = DataType.fromDDL
    assertSchemaEqual(parse("a array<struct<b: int not null>>"), parse("a array<struct<b: int>>"))
    assertSchemaEqual(parse("a int, b date"), parse("d date, c int"), ignoreColumnOrder=True, ignoreColumnName=True)
    for other in ("a array<struct<c: decimal(5,2)>>", "a array<struct<b: decimal(5,1)>>"):
        with pytest.raises(PySparkAssertionError, match="DIFFERENT_SCHEMA"):
            assertSchemaEqual(parse("a array<struct<b: decimal(5,2)>>"), parse(other))

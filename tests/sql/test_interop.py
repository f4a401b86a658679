import datetime as dt
import random
from collections import namedtuple
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pytest

from pyrite.errors import PySparkTypeError, PySparkValueError, UnsupportedOperationException
from pyrite.sql import Row
from pyrite.sql import functions as F
from pyrite.sql import types as T
from pyrite.sql.pandas.types import from_arrow_schema, to_arrow_schema

MOMENT = dt.datetime(1969, 7, 20, 20, 17, 40, 5)
EVERY_TYPE = {
    "boolean": True,
    "smallint": -3,
    "bigint": 2**62 + 1,
    "float": 1.5,
    "decimal(20,8)": Decimal("-0.00000001"),
    "string": "é",
    "binary": b"\0",
    "date": dt.date(1, 1, 1),
    "timestamp": MOMENT,
    "timestamp_ntz": MOMENT,
    "time": dt.time(1, 2, 3, 4),
    "interval day to second": dt.timedelta(-1, 2, 3),
    "array<bigint>": [2**62 + 1, None],
    "array<array<string>>": [["a", None], None, []],
    "map<string,int>": {"a": 1, "b": None},
    "map<int,array<timestamp>>": {1: [MOMENT, None]},
    "struct<a:int,b:struct<c:date>>": Row(a=None, b=Row(c=dt.date(2020, 1, 2))),
    "array<struct<at:timestamp,d:decimal(3,1)>>": [Row(at=MOMENT, d=Decimal("1.5")), None],
    "void": None,
}


@pytest.fixture
def point_type():
    class PointType(T.UserDefinedType):
        @classmethod
        def sqlType(cls):
            return T.ArrayType(T.DoubleType())

        def serialize(self, point):
            return [point.real, point.imag]

        def deserialize(self, datum):
            return complex(*datum)

    return PointType()


@pytest.mark.parametrize("copies", [1, 700])
@pytest.mark.parametrize("zone", ["UTC", "America/New_York"])
def test_every_type_goes_out_and_comes_back(spark, point_type, zone, copies):
    spark.conf.set("spark.sql.session.timeZone", zone)
    kinds = [*map(T.DataType.fromDDL, EVERY_TYPE), point_type, T.ArrayType(point_type)]
    schema = T.StructType([T.StructField(f"c{n}", kind) for n, kind in enumerate(kinds)])
    rows = [(*EVERY_TYPE.values(), 1 + 2j, [3j, None]), (None,) * len(kinds)] * copies
    frame = spark.createDataFrame(rows, schema)
    assert frame.collect() == rows
    for data in (frame.toArrow(), frame.toArrow().slice(0), frame.rdd):
        assert spark.createDataFrame(data, schema).collect() == rows
    assert spark.createDataFrame(frame.toArrow().slice(1), schema).collect() == rows[1:]
    assert frame.mapInArrow(lambda batches: batches, schema).collect() == rows
    pytest.importorskip("pandas")
    assert spark.createDataFrame(frame.toPandas(), schema).collect() == rows
    assert frame.mapInPandas(lambda batches: batches, schema).collect() == rows
    assert frame.limit(0).toPandas().shape == (0, len(kinds))


def test_rows_of_every_form(spark):
    forms = [(1, "x"), [1, "x"], Row(a=1, b="x"), {"b": "x", "a": 1}, namedtuple("Pair", "a b")(1, "x")]
    forms.append(SimpleNamespace(b="x", a=1))
    assert spark.createDataFrame(forms, "a int, b string").collect() == [(1, "x")] * 6
    for form in forms[2:]:
        assert spark.createDataFrame([form]).dtypes == [("a", "bigint"), ("b", "string")]
        assert spark.sparkContext.parallelize([form]).toDF().collect() == [(1, "x")]
    assert spark.createDataFrame([(Row(a=1, b=2),), (Row(b=3, a=4),)]).collect() == [((1, 2),), ((3, 4),)]
    with pytest.raises(PySparkTypeError, match="CANNOT_INFER_TYPE_FOR_FIELD"):
        spark.createDataFrame([(np.int64(1),)])


def test_types_inferred_from_pandas(spark, pd):
    columns = {
        "c": pd.Categorical(["a", None]),
        "f": [1.0, np.nan],
        "d": [{"a": 1}, {"b": 2}],
        "i": pd.array([1, None], "Int32"),
        "u": np.array([1, 2], "uint8"),
        "t": pd.to_datetime(["2020-01-01 01:00:00.000001999+01:00", None]),
        7: [None, None],
    }
    frame = spark.createDataFrame(pd.DataFrame(columns))
    assert frame.schema.simpleString() == (
        "struct<c:string,f:double,d:struct<a:bigint,b:bigint>,i:int,u:bigint,t:timestamp,7:void>"
    )
    assert frame.collect() == [
        ("a", 1.0, (1, None), 1, 1, dt.datetime(2020, 1, 1, 0, 0, 0, 1), None),
        (None, None, (None, 2), None, 2, None, None),
    ]


def test_pandas_that_arrow_refuses_is_taken_by_rows(spark, pd):
    assert spark.createDataFrame(pd.DataFrame({"a": [1, "x"]})).collect() == [("1",), ("x",)]
    with pytest.raises(PySparkTypeError, match="FIELD_DATA_TYPE_UNACCEPTABLE"):
        spark.createDataFrame(pd.DataFrame({"a": [1.5]}), "a int")
    with pytest.raises(PySparkValueError, match="NOT_NULLABLE"):
        spark.createDataFrame(pd.DataFrame({"a": [1, None]}), "a int not null")


def test_later_changes_to_the_input_do_not_show(spark, pd):
    numbers = np.array([1.0, 2.0])
    frames = spark.createDataFrame(numbers), spark.createDataFrame(pd.DataFrame({"a": numbers}, copy=False))
    numbers[0] = 9
    assert [frame.collect() for frame in frames] == [[(1,), (2,)]] * 2


def test_nan_is_null_only_in_pandas(spark, pd):
    values = np.array([np.nan])
    for data, is_null in [
        (values, False),
        (pa.table({"value": values}), False),
        (pd.DataFrame({"value": values}), True),
    ]:
        assert spark.createDataFrame(data).select(F.isnull("value")).first()[0] is is_null


def test_to_pandas(spark, pd):
    spark.conf.set("spark.sql.session.timeZone", "Europe/Paris")
    query = """SELECT * FROM VALUES (1, 1L, 9007199254740993L, timestamp'2020-01-01 10:00:00', named_struct('x', 1)),
        (2, null, null, null, null) t(a, a, big, t, s)"""
    table = spark.sql(query).toPandas()
    assert [dtype.kind for dtype in table.dtypes] == ["i", "f", "O", "M", "O"]
    assert table.iloc[0].tolist() == [1, 1.0, 9007199254740993, pd.Timestamp("2020-01-01 10:00:00"), {"x": 1}]
    table.iloc[0, 0] = 5
    spark.conf.set("spark.sql.execution.pandas.structHandlingMode", "row")
    assert spark.sql(query).toPandas().s.tolist() == [Row(x=1), None]
    with pytest.raises(UnsupportedOperationException, match="DUPLICATED_FIELD_NAME"):
        spark.sql("SELECT named_struct('a', 1, 'a', 2)").toArrow()


def test_arrow_schemas(spark):
    schema = T.StructType().add("a", "array<timestamp>", False, {"unit": "s"}).add("b", "timestamp_ntz")
    arrow = to_arrow_schema(schema, timezone="UTC")
    assert arrow.types == [pa.list_(pa.timestamp("us", "UTC")), pa.timestamp("us")]
    assert from_arrow_schema(arrow) == schema
    assert spark.createDataFrame(arrow.empty_table()).schema[0] == schema[0]


def test_nested_values_of_many_lengths_keep_their_rows(spark):
    rng = random.Random(3)

    def some(make):
        return None if rng.random() < 0.2 else [make() for _ in range(rng.randrange(4))]

    def entry():
        numbers = some(lambda: rng.choice([None, rng.randrange(99)]))
        return rng.choice([None, (numbers, (numbers and {str(n): some(rng.random) for n in numbers}) or None)])

    rows = [(some(entry),) for _ in range(300)]
    schema = "a array<struct<numbers:array<int>,named:map<string,array<double>>>>"
    for data in (rows, spark.sparkContext.parallelize(rows, 3)):
        assert spark.createDataFrame(data, schema).collect() == rows


@pytest.mark.parametrize(
    ("kind", "good", "bad", "message"),
    [
        ("array<array<int>>", [[1]], [[2], [3, "x"]], "An element of An element of The field `c` is int"),
        ("array<tinyint>", [1], [2, 200], "can't hold 200"),
        ("map<int,int>", {1: 1}, {2: 2, None: 3}, "A key of The field `c` is not nullable"),
        ("array<struct<a:int,b:int>>", [(1, 2)], [(1, 2), (3,)], "1 values, but the schema has 2"),
    ],
)
def test_a_bad_nested_value_among_good_ones_is_refused(spark, kind, good, bad, message):
    with pytest.raises((PySparkTypeError, PySparkValueError), match=message):
        spark.createDataFrame([(good,), (None,), (bad,), (good,)], f"c {kind}")


def test_later_changes_to_nested_input_do_not_show(spark):
    numbers = [1.0, 2.0]
    frame = spark.createDataFrame([([numbers],)], "a array<array<double>>")
    numbers[0] = 9.0
    assert frame.collect() == [([[1.0, 2.0]],)]


def test_a_user_type_may_define_its_own_equality(spark, point_type):
    class ComparedType(type(point_type)):
        def __eq__(self, other):  # This leaves the class with no hash.
            return isinstance(other, ComparedType)

    schema = T.StructType().add("one", ComparedType()).add("many", T.ArrayType(ComparedType()))
    assert spark.createDataFrame([(1j, [2j, None])], schema).collect() == [(1j, [2j, None])]

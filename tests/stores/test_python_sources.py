import datetime as dt
import itertools
import json
import traceback
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
from frames import values

from pyrite.errors import AnalysisException, PySparkException, PythonException
from pyrite.sql import Row
from pyrite.sql import datasource as ds


def load(spark, read, schema="a int, b string", options=None, **methods):
    """A source whose reader has these methods."""
    reader = type("Reader", (ds.DataSourceReader,), {"read": lambda _, partition: read(partition), **methods})

    class Custom(ds.DataSource):
        def schema(self):
            return schema

        def reader(self, schema):
            return reader()

    spark.dataSource.register(Custom)
    return spark.read.format("custom").load(**options or {})


def test_each_partition_is_read_by_a_task(spark):
    frame = load(spark, lambda p: [(p.value, "x")] * p.value, partitions=lambda _: map(ds.InputPartition, range(3)))
    assert frame.rdd.map(lambda row: row.a).glom().collect() == [[], [1], [2, 2]]
    assert values(frame.selectExpr("spark_partition_id()")) == [(1,), (2,), (2,)]
    assert frame.count() == 3


def test_a_limit_ends_the_reading(spark):
    endless = load(spark, lambda _: ((n, "x") for n in itertools.count()))
    assert values(endless.selectExpr("a + 1").offset(1).limit(2)) == [(2,), (3,)]
    assert endless.first() == (0, "x")


def test_rows_and_batches(spark):
    assert values(load(spark, lambda p: [(1, repr(p))], partitions=lambda _: [])) == [(1, "InputPartition(value=None)")]
    assert values(load(spark, lambda _: [Row(b="x", a=1), [2, True]])) == [(1, "x"), (2, "true")]
    assert values(load(spark, lambda _: [pa.record_batch({"a": [1], "b": ["x"]})] * 2)) == [(1, "x")] * 2
    row = ({"k": [Decimal("1.5")]}, Row(at=dt.datetime(2020, 1, 2)), dt.timedelta(days=1))
    schema = "m map<string, array<decimal(3,1)>>, s struct<at: timestamp>, i interval day to second"
    assert values(load(spark, lambda _: [row], schema)) == [row]


@pytest.mark.parametrize(
    ("item", "problem"),
    [
        ((1,), "DATA_SOURCE_RETURN_SCHEMA_MISMATCH"),
        ({"a": 1, "b": "x"}, "DATA_SOURCE_INVALID_RETURN_TYPE"),
        (pa.record_batch({"a": [1], "c": ["x"]}), "DATA_SOURCE_RETURN_SCHEMA_MISMATCH"),
        ((1 << 40, "x"), "`a` does not fit"),
    ],
)
def test_a_bad_row_is_named(spark, item, problem):
    with pytest.raises(PythonException, match=problem):
        load(spark, lambda _: [item]).collect()


def test_the_filters_that_are_offered(spark):
    class Reader(ds.DataSourceReader):
        def pushFilters(self, filters):
            self.filters = filters
            return []

        def partitions(self):
            raise ValueError(repr(getattr(self, "filters", None)))

        def read(self, partition):
            return iter(())

    class Filtered(ds.DataSource):
        def reader(self, schema):
            return Reader()

    spark.dataSource.register(Filtered)
    frame = spark.read.format("filtered").load(schema="a int, b string, t timestamp, m decimal(5,2), s struct<x: int>")
    kept = "1 < A AND a <> 4L AND b LIKE 'x%' AND t > '2020-01-01' AND m IN (1.5, 2) AND s.x <=> 3"
    others = "a < 2.5 AND a < 9999999999 AND b LIKE 'x_%' AND m > 0.001 AND a NOT IN (1, NULL) AND b > 5"
    expected = [
        *[ds.IsNotNull((name,)) for name in "abt"],
        ds.GreaterThan(("a",), 1),
        ds.Not(ds.EqualTo(("a",), 4)),
        ds.StringStartsWith(("b",), "x"),
        ds.GreaterThan(("t",), dt.datetime(2020, 1, 1, tzinfo=dt.UTC)),
        ds.In(("m",), (Decimal("1.50"), Decimal("2.00"))),
        ds.EqualNullSafe(("s", "x"), 3),
    ]
    with pytest.raises(AnalysisException, match="PYTHON_DATA_SOURCE_ERROR") as caught:
        frame.where(f"{kept} AND {others}").collect()
    assert repr(expected) in str(caught.value)


def test_filters_may_change_the_partitions(spark):
    def push(self, filters):
        self.wanted = filters[-1].value
        return filters[:-1]

    def partitions(self):
        return [ds.InputPartition(n) for n in self.wanted]

    frame = load(spark, lambda p: [(p.value, "x")], pushFilters=push, partitions=partitions, wanted=(1, 2))
    chosen = frame.where("a IN (5, 6, 7, 8)").select("a")
    assert values(chosen) == [(5,), (6,), (7,), (8,)]
    assert chosen.cache().rdd.map(lambda row: row.a).collect() == [5, 6, 7, 8]
    assert values(frame.select("a")) == [(1,), (2,)]


def register_sink(spark, base):
    class Message(ds.WriterCommitMessage):
        def __init__(self, ids):
            self.ids = ids

    class Writer(base):
        def __init__(self, path, overwrite):
            self.path, self.overwrite = Path(path), overwrite

        def write(self, items):
            rows = items if base is ds.DataSourceWriter else [row for batch in items for row in batch.to_pylist()]
            ids = [row["id"] for row in rows]
            assert 13 not in ids, "unlucky"
            return Message(ids)

        def commit(self, messages):
            assert all(isinstance(message, Message) for message in messages)
            self.path.write_text(json.dumps([self.overwrite, [message.ids for message in messages]]))

        def abort(self, messages):
            self.path.write_text(json.dumps(["aborted", [message and message.ids for message in messages]]))

    class Notes(ds.DataSource):
        def writer(self, schema, overwrite):
            return Writer(self.options["PATH"], overwrite)

    spark.dataSource.register(Notes)


@pytest.mark.parametrize("base", [ds.DataSourceWriter, ds.DataSourceArrowWriter])
def test_a_write_is_committed_or_aborted(spark, tmp_path, base):
    register_sink(spark, base)
    path = tmp_path / "notes"
    spark.range(0, 2, 1, 3).write.save(str(path), "notes", "overwrite")
    assert json.loads(path.read_text()) == [True, [[], [0], [1]]]
    with pytest.raises(PythonException, match="unlucky"):
        spark.range(0, 14, 1, 14).write.save(str(path), "notes", "append")
    outcome, messages = json.loads(path.read_text())
    assert (outcome, messages[13]) == ("aborted", None)
    assert any(messages)
    with pytest.raises(AnalysisException, match="UNSUPPORTED_DATA_SOURCE_SAVE_MODE"):
        spark.range(1).write.save(str(path), "notes")


def test_registration(spark):
    load(spark, lambda _: [])
    with pytest.raises(AnalysisException, match="DATA_SOURCE_NOT_FOUND"):
        spark.newSession().read.format("custom").load()
    with pytest.raises(AnalysisException, match="DATA_SOURCE_ALREADY_EXISTS"):
        spark.dataSource.register(type("csv", (ds.DataSource,), {}))
    spark.dataSource.register(type("Bare", (ds.DataSource,), {}))
    with pytest.raises(AnalysisException, match="does not define `schema`"):
        spark.read.format("bare").load()


def test_secrets_stay_out_of_errors_and_plans(spark, capsys):
    secrets = ["key-of-these-tests", "hunter2"]
    options = {"apiKey": secrets[0], "path": f"scheme://me:{secrets[1]}@place/table"}

    def fail(_):
        raise OSError(f"refused: {options}")

    frame = load(spark, fail, options=options)
    frame.explain(True)
    with pytest.raises(PySparkException, match="refused") as caught:
        frame.collect()
    shown = capsys.readouterr().out + "".join(traceback.format_exception(caught.value))
    assert "in fail" in shown
    assert not [secret for secret in secrets if secret in shown]

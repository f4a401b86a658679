"""Reading Iceberg tables, which pyiceberg writes."""

import datetime as dt
import os
import shutil
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from frames import rows
from pyiceberg import manifest
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.partitioning import PartitionField, PartitionSpec
from pyiceberg.schema import assign_fresh_schema_ids
from pyiceberg.transforms import IdentityTransform
from pyiceberg.typedef import Record
from pyiceberg.types import LongType

from pyrite.errors import PySparkException


@pytest.fixture
def create(spark, tmp_path):
    """Makes the table `ice.db.t`."""
    catalog = SqlCatalog("ice", uri=f"sqlite:///{tmp_path}/catalog.db", warehouse=f"file://{tmp_path}")
    catalog.create_namespace("db")
    spark.conf.set("spark.sql.catalog.ice", "org.apache.iceberg.spark.SparkCatalog")
    spark.conf.set("spark.sql.catalog.ice.catalog-impl", "org.apache.iceberg.jdbc.JdbcCatalog")
    spark.conf.set("spark.sql.catalog.ice.uri", f"jdbc:sqlite:{tmp_path}/catalog.db")

    def make(data, *partition_by):
        schema = assign_fresh_schema_ids(catalog._convert_schema_if_needed(data.schema))
        ids = {name: schema.find_field(name).field_id for name in partition_by}
        fields = [PartitionField(id_, 1000 + id_, IdentityTransform(), name) for name, id_ in ids.items()]
        return catalog.create_table("db.t", schema, partition_spec=PartitionSpec(*fields))

    return make


def test_types_partitions_and_pruning(spark, create):
    moment = dt.datetime(2020, 1, 2, 3, 4, 5, 6)
    values = {"d": moment.date(), "t": moment.replace(tzinfo=dt.UTC), "n": moment, "m": Decimal("1.50"), "b": True}
    data = pa.table({"id": [1, 2], "f": [1.0, float("nan")]} | {name: [value, None] for name, value in values.items()})
    table = create(data, *values)
    table.append(data)
    frame = spark.table("ice.db.t")
    assert rows(frame.where("f > 5").select("id")) == [(2,)]
    os.remove(next(task.file.file_path for task in table.scan("id = 2").plan_files()).removeprefix("file://"))
    for condition in [
        "id < 2",
        "d = '2020-01-02'",
        "t > '2020-01-01'",
        "n IS NOT NULL",
        "m = 1.5",
        "b",
        "id IN (0, 1)",
    ]:
        assert rows(frame.where(condition)) == [(1, 1.0, moment.date(), moment, moment, Decimal("1.50"), True)]


def test_columns_follow_their_ids_through_time(spark, create):
    data = pa.table({"a": pa.array([1], pa.int32()), "b": [2], "s": [[{"x": 3, "y": 4}]]})
    table = create(data)
    table.append(data)
    first = table.current_snapshot()
    table.manage_snapshots().create_tag(first.snapshot_id, "start").commit()
    with table.update_schema() as schema:
        schema.rename_column("a", "c").delete_column("b").rename_column("s.element.x", "z")
    with table.update_schema() as schema:
        schema.update_column("c", LongType()).add_column("b", LongType())
    table.append(pa.table({"c": [5], "s": [[{"z": 6, "y": 7}]], "b": [8]}))
    assert rows(spark.sql("SELECT c, b, s[0].z FROM ice.db.t")) == [(1, None, 3), (5, 8, 6)]
    moment = f"timestamp_millis({first.timestamp_ms})"
    for past in (f"VERSION AS OF {first.snapshot_id}", "VERSION AS OF 'start'", f"TIMESTAMP AS OF {moment}"):
        assert rows(spark.sql(f"SELECT a, b FROM ice.db.t {past} WHERE b = 2")) == [(1, 2)]
    assert spark.read.format("iceberg").option("snapshot-id", first.snapshot_id).load("ice.db.t").count() == 1
    spark.sql("USE ice.db")
    assert spark.sql("SELECT operation FROM ice.db.t.snapshots").count() == spark.table("t").count() == 2
    with pytest.raises(PySparkException, match="NOT_IMPLEMENTED"):
        spark.sql("DROP TABLE t")


def test_by_path_and_imported_files(spark, create, tmp_path):
    data = pa.table({"a": [1], "s": [[{"x": 2}]]})
    table = create(data)
    pq.write_table(data, tmp_path / "plain.parquet")
    table.add_files([f"file://{tmp_path}/plain.parquet"])
    table.update_schema().rename_column("a", "b").commit()
    read = spark.read.format("iceberg").load
    assert rows(read(table.metadata_location).select("b", "s")) == [(1, [(2,)])]
    with pytest.raises(PySparkException, match="catalog knows"):
        read(table.location())
    shutil.copy(table.metadata_location.removeprefix("file://"), tmp_path / "db/t/metadata/v1.metadata.json")
    spark.conf.set("spark.sql.catalog.local", "org.apache.iceberg.spark.SparkCatalog")
    spark.conf.set("spark.sql.catalog.local.type", "hadoop")
    spark.conf.set("spark.sql.catalog.local.warehouse", str(tmp_path))
    assert read(table.location()).count() == spark.table("local.db.t").count() == 1
    with pytest.raises(PySparkException, match="TABLE_OR_VIEW_NOT_FOUND"):
        spark.table("ice.db.none")


@pytest.mark.parametrize(
    "content", [manifest.DataFileContent.POSITION_DELETES, manifest.DataFileContent.EQUALITY_DELETES]
)
def test_delete_files(spark, create, tmp_path, monkeypatch, content):
    data = pa.table({"v": range(4)})
    table = create(data)
    table.append(data)
    (task,) = table.scan().plan_files()
    pq.write_table(
        pa.table({"file_path": [task.file.file_path] * 2, "pos": [0, 2]}), path := tmp_path / "deletes.parquet"
    )
    facts = {"file_path": f"file://{path}", "record_count": 2, "file_size_in_bytes": path.stat().st_size}
    deletes = manifest.DataFile.from_args(
        content=content, file_format=manifest.FileFormat.PARQUET, partition=Record(), **facts
    )
    # pyiceberg has no writer of delete manifests.
    monkeypatch.setattr(manifest.ManifestWriterV2, "content", lambda self: manifest.ManifestContent.DELETES)
    with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
        append.append_data_file(deletes)
    if content == manifest.DataFileContent.POSITION_DELETES:
        assert rows(spark.table("ice.db.t")) == [(1,), (3,)]
    else:
        with pytest.raises(PySparkException, match="equality deletes"):
            spark.table("ice.db.t").count()

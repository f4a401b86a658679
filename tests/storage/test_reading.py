"""Which files are read, their partition columns, and what is known of each."""

import datetime as dt
import gzip
import os

import pytest

from pyrite.errors import AnalysisException, PySparkException
from pyrite.sql import functions as F


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name + "\n")


def values(frame):
    return sorted(row[0] for row in frame.collect())


def test_selecting_files(spark, tmp_path):
    make(tmp_path, "a.txt", "b.log", "c[1].txt", "c1.txt", "_x", ".y", "sub/d.txt")
    os.utime(tmp_path / "b.log", (0, 0))
    assert values(spark.read.text(tmp_path)) == ["a.txt", "b.log", "c1.txt", "c[1].txt"]
    assert values(spark.read.text(f"{tmp_path}/{{a,b}}.*")) == ["a.txt", "b.log"]
    assert values(spark.read.text(tmp_path, recursiveFileLookup=True, pathGlobFilter="[^ac]*t")) == ["sub/d.txt"]
    assert values(spark.read.text(tmp_path, modifiedBefore="2000-01-01T00:00:00")) == ["b.log"]
    assert values(spark.read.format("binaryFile").load(tmp_path / "c[1].txt").select("content")) == [b"c[1].txt\n"]
    with pytest.raises(AnalysisException, match="PATH_NOT_FOUND"):
        spark.read.text(tmp_path / "z*")


@pytest.mark.parametrize(
    ("texts", "kind", "expected"),
    [
        (["01", "2"], "int", [1, 2]),
        (["1", "1.5"], "double", [1.0, 1.5]),
        (["3000000000", "1.5"], "string", ["1.5", "3000000000"]),
        (["2020-01-02"], "date", [dt.date(2020, 1, 2)]),
        (["2020-01-02 03%3A00%3A00"], "timestamp", [dt.datetime(2020, 1, 2, 3)]),
        (["true"], "string", ["true"]),
    ],
)
def test_partition_types(spark, tmp_path, texts, kind, expected):
    make(tmp_path, *[f"p={text}/f" for text in texts])
    frame = spark.read.text(tmp_path).select("p")
    assert (frame.dtypes, values(frame)) == ([("p", kind)], expected)


def test_base_path_and_a_given_partition_type(spark, tmp_path):
    make(tmp_path, "p=01/q=2/f", "p=02/q=3/f")
    assert spark.read.text(tmp_path / "p=01").columns == ["value", "q"]
    reader = spark.read.schema("p string, value string").option("basePath", str(tmp_path))
    assert list(map(tuple, reader.text(tmp_path / "p=01").collect())) == [("p=01/q=2/f", "01", 2)]
    make(tmp_path, "other=1/f")
    with pytest.raises(PySparkException, match="CONFLICTING_PARTITION_COLUMN_NAMES"):
        spark.read.text(tmp_path)


def test_a_pruned_partition_is_never_opened(spark, tmp_path):
    spark.range(3).selectExpr("id", "id AS p").write.parquet(tmp_path / "t", partitionBy="p")
    (tmp_path / "t/p=2/broken").write_text("not Parquet")
    frame = spark.read.parquet(tmp_path / "t")
    assert values(frame.where("p + 1 < 3 AND id > 0")) == [1]
    assert values(frame.where("p = 7")) == []
    with pytest.raises(PySparkException, match="p=2/broken"):
        frame.collect()


def test_the_file_of_each_row(spark, tmp_path):
    make(tmp_path, "a b", "c")
    frame = spark.read.text(tmp_path)
    assert values(frame.select("_metadata.file_name")) == ["a%20b", "c"]
    uris = [f"file://{tmp_path}/a%20b", f"file://{tmp_path}/c"]
    assert values(frame.select(F.upper("value")).select(F.input_file_name())) == uris
    assert frame.withColumn("f", F.input_file_name()).columns == ["value", "f"]
    assert values(frame.where(F.input_file_name().endswith("c"))) == ["c"]
    assert values(frame.groupBy(F.input_file_name()).count()) == uris
    assert values(spark.sql("SELECT input_file_name(), count(*) FROM {t} GROUP BY input_file_name()", t=frame)) == uris
    assert values(frame.union(spark.sql("SELECT 'x'")).select(F.input_file_name())) == ["", *uris]
    assert values(spark.range(1).select(F.input_file_name())) == [""]


def test_text(spark, tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"\xef\xbb\xbfone\r\n\ntw\xffo"))
    assert [row.value for row in spark.read.text(tmp_path).collect()] == ["one", "", "tw\ufffdo"]
    assert spark.read.text(tmp_path, wholetext=True).count() == 1
    lines = ["a\nb", "", 'c,"']
    for codec in ("none", "gzip", "bzip2", "deflate", "zstd"):
        spark.createDataFrame(lines, "string").write.text(tmp_path / codec, codec, "<>")
        assert [row.value for row in spark.read.text(tmp_path / codec, lineSep="<>").collect()] == lines


def test_missing_and_corrupt_files(spark, tmp_path):
    make(tmp_path, "a", "b")
    (tmp_path / "c.gz").write_bytes(gzip.compress(b"text\n" * 1000)[:-9])
    with pytest.raises(PySparkException, match=r"FAILED_READ_FILE.*c\.gz"):
        spark.read.text(tmp_path).collect()
    tolerant = spark.read.options(ignoreCorruptFiles=True, ignoreMissingFiles=True).text(tmp_path)
    (tmp_path / "b").unlink()
    assert values(tolerant) == ["a"]


def test_a_setting_is_an_options_default(spark, tmp_path):
    (tmp_path / "f").write_text("a\nb\n")
    spark.conf.set("spark.pyrite.read.header", "true")
    assert spark.read.csv(tmp_path).columns == ["a"]
    assert spark.read.option("HEADER", False).csv(tmp_path).columns == ["_c0"]

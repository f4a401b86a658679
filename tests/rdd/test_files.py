import bz2
import gzip
import os
import random
import zlib

import pytest

from pyrite.errors import (
    AnalysisException,
    PySparkNotImplementedError,
    PySparkTypeError,
    PythonException,
    SparkRuntimeException,
)

CODECS = "org.apache.hadoop.io.compress."
OLD_API = "org.apache.hadoop.mapred."
TEXT_CLASSES = "org.apache.hadoop.io.LongWritable", "org.apache.hadoop.io.Text"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_lines_however_they_end_and_are_split(sc, tmp_path, ending, start):
    lines = ["a", "", "", "é\u2028\x0c", "long " * 4, "z"]
    (tmp_path / "text").write_bytes((start + ending.join(lines)).encode())
    for partitions in (1, 2, 3, 7, 100):
        assert sc.textFile(tmp_path, partitions).collect() == lines
    assert sc.textFile(tmp_path, 3).glom().map(len).collect()[0] < len(lines)
    assert sc.textFile(tmp_path, use_unicode=False).collect() == [line.encode() for line in lines]


def test_lists_globs_folders_and_compression(sc, tmp_path):
    contents = {
        "a.txt": b"a",
        "b.gz": gzip.compress(b"b\n") + gzip.compress(b"b2\n"),
        "c.bz2": bz2.compress(b"c\n") + bz2.compress(b"c2"),
        "d.deflate": zlib.compress(b"d\n" * 200_000),
        "empty": b"",
        "_SUCCESS": b"no",
        ".a.txt.crc": b"no",
    }
    for name, data in contents.items():
        (tmp_path / name).write_bytes(data)
    assert sc.textFile(f"file://{tmp_path}").countByValue() == {"a": 1, "b": 1, "b2": 1, "c": 1, "c2": 1, "d": 200_000}
    assert sc.textFile(f"{tmp_path}/{{a,b}}.*,{tmp_path}/c.bz2").collect() == ["a", "b", "b2", "c", "c2"]
    whole = sc.wholeTextFiles(f"{tmp_path}/[abe]*").collect()
    assert whole == [(f"file:{tmp_path}/{n}", s) for n, s in [("a.txt", "a"), ("b.gz", "b\nb2\n"), ("empty", "")]]
    assert sc.binaryFiles(f"{tmp_path}/*.gz").values().collect() == [contents["b.gz"]]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("cut.gz", gzip.compress(b"line\n" * 99, mtime=0)[:-9], "as gzip"),
        ("cut.bz2", bz2.compress(b"line\n" * 99)[:-9], "as bz2"),
        ("cut.deflate", zlib.compress(b"line\n" * 99)[:-9], "as deflate"),
        ("plain.gz", b"line\n", "as gzip"),
        ("wide.txt", "line\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_bad_file_is_named(sc, tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(SparkRuntimeException, match=f"{name} .*{cause}"):
        sc.textFile(tmp_path).count()


def test_a_path_is_listed_when_it_is_first_needed(sc, tmp_path):
    lines = sc.textFile(tmp_path / "later").map(str.upper)
    with pytest.raises(AnalysisException, match="later does not exist"):
        lines.count()
    (tmp_path / "later").write_text("here")
    assert lines.collect() == ["HERE"]


def test_binary_records(sc, tmp_path):
    (tmp_path / "data").write_bytes(b"aabbcc")
    assert sc.binaryRecords(tmp_path, 2).collect() == [b"aa", b"bb", b"cc"]
    with pytest.raises(SparkRuntimeException, match="whole number"):
        sc.binaryRecords(tmp_path, 4).count()


@pytest.mark.parametrize(
    ("codec", "extension"), [(None, ""), ("Gzip", ".gz"), ("BZip2", ".bz2"), ("Default", ".deflate")]
)
def test_save_as_text_file(sc, tmp_path, codec, extension):
    sc.parallelize([1, b"x", None, "é"], 5).saveAsTextFile(tmp_path / "out", codec and f"{CODECS}{codec}Codec")
    assert sorted(os.listdir(tmp_path / "out")) == ["_SUCCESS", *(f"part-0000{n}{extension}" for n in range(5))]
    assert sc.textFile(tmp_path / "out").collect() == ["1", "x", "None", "é"]


def test_output_appears_whole_or_not_at_all_and_replaces_nothing(sc, tmp_path):
    with pytest.raises(PythonException):
        sc.range(8, numSlices=8).map(lambda n: 1 / (n - 7)).saveAsTextFile(tmp_path / "out")
    assert os.listdir(tmp_path) == []
    with pytest.raises(AnalysisException, match="already exists"):
        sc.range(1).saveAsTextFile(tmp_path)


@pytest.mark.parametrize("batch_size", [0, 10])
def test_pickle_files(sc, tmp_path, batch_size):
    records = [(n, {"bytes": random.Random(n).randbytes(500)}) for n in range(2000)]
    sc.parallelize(records, 1).saveAsPickleFile(tmp_path / "out", batch_size)
    back = sc.pickleFile(tmp_path / "out", 3)
    assert back.collect() == records
    assert sum(back.glom().map(bool).collect()) > 1


def test_a_pickle_file_that_spark_wrote(sc, tmp_path):
    (tmp_path / "part-00000").write_bytes(
        b'SEQ\x06!org.apache.hadoop.io.NullWritable"org.apache.hadoop.io.BytesWritable\0\0\0\0\0\0'
        + bytes.fromhex(
            "8a142938aced0b9dcdc4a1180ae6484d0000006c0000000000000068aced0005757200035b5b424bfd19156767db37020000"
            "787000000002757200025b42acf317f8060854e00200007870000000168005950b000000000000005d94284b018c01619465"
            "2e7571007e0002000000158005950a000000000000005d944b024b038694612e"
        )
    )
    assert sc.pickleFile(tmp_path).collect() == [1, "a", (2, 3)]


@pytest.mark.parametrize("codec", [None, CODECS + "GzipCodec"])
def test_sequence_files(sc, tmp_path, codec):
    pairs = [(f"k{n}" * 50, {n: 2**40, "x": 0.5, "y": None, True: bytearray(b"b"), "m": {}}) for n in range(2, 3000)]
    sc.parallelize(pairs, 1).saveAsSequenceFile(tmp_path / "out", codec)
    for splits in (1, 5):
        assert sc.sequenceFile(tmp_path / "out", minSplits=splits).collect() == pairs
    part = tmp_path / "out/part-00000"
    part.write_bytes(part.read_bytes()[:-3])
    with pytest.raises(SparkRuntimeException, match="cut short"):
        sc.sequenceFile(part).count()


def test_a_value_of_another_class_than_the_first_is_refused(sc, tmp_path):
    with pytest.raises(PySparkTypeError, match="IntWritable"):
        sc.parallelize([(1, 1), (2**40, 1)]).saveAsSequenceFile(tmp_path / "out")


def test_hadoop_text_formats(sc, tmp_path):
    pairs = [(1, ""), (None, "a"), (1.5, None), (True, "x"), (None, None), (1e10, "k")]
    sc.parallelize(pairs, 1).saveAsHadoopFile(out := tmp_path / "out", OLD_API + "TextOutputFormat")
    lines = sc.hadoopFile(out, OLD_API + "TextInputFormat", *TEXT_CLASSES).collect()
    assert lines == [(0, "1\t"), (3, "a"), (5, "1.5"), (9, "true\tx"), (16, "1.0E10\tk")]
    conf = {"mapreduce.input.fileinputformat.inputdir": str(out)}
    assert sc.hadoopRDD(OLD_API + "KeyValueTextInputFormat", *TEXT_CLASSES, conf=conf).take(4)[2:] == [
        ("1.5", ""),
        ("true", "x"),
    ]
    with pytest.raises(PySparkNotImplementedError, match=r"com\.example\.Format"):
        sc.hadoopFile(out, "com.example.Format", *TEXT_CLASSES)


@pytest.mark.parametrize("delimiter", ["|", "<>", "\n\n"])
def test_a_record_delimiter(sc, tmp_path, delimiter):
    format_class = "org.apache.hadoop.mapreduce.lib.input.TextInputFormat"
    for seed in range(15):
        text = "".join(random.Random(seed).choices(["a", delimiter, delimiter[0]], k=20)) + "z"
        (tmp_path / "text").write_text(text)
        records = sc.newAPIHadoopFile(
            tmp_path, format_class, *TEXT_CLASSES, conf={"textinputformat.record.delimiter": delimiter}
        )
        assert records.values().collect() == text.split(delimiter)

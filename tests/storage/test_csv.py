"""CSV as people save it, with Spark's options, and where Pyrite refuses what Spark would garble."""

import csv
import datetime as dt
import gzip
import io
import random
from decimal import Decimal

import pytest

from pyrite.errors import PySparkException

CLEAN = [(1, 'say "hi", Zoë'), (2, "two\nlines"), (3, "C:\\dir")]


@pytest.fixture
def read(spark, tmp_path):
    def read(content, name="in.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return spark.read.csv(tmp_path / name, **options)

    return read


def rows(frame):
    return list(map(tuple, frame.collect()))


def saved(data, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(data)
    return text.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        saved([("n", "s"), *CLEAN]),
        "\ufeff" + saved([("n", "s"), *CLEAN], delimiter=";", quoting=csv.QUOTE_ALL),
        "sep=|\n" + saved([("n", "s"), *CLEAN], delimiter="|"),
        "\n\n" + saved([("n", "s"), *CLEAN], delimiter="\t", lineterminator="\n\n"),
        'n,s\n1,"say \\"hi\\", Zoë"\n2,"two\nlines"\n3,C:\\dir',
        'n,s\r\n1,"say ""hi"", Zoë"\r\n2,"two\r\nlines"\r\n3,"C:\\dir"\r\n',
    ],
)
@pytest.mark.parametrize("name", ["in.csv", "in.csv.gz"])
def test_saved_forms_read_as_the_clean_file(read, content, name):
    data = gzip.compress(content.encode()) if name.endswith("gz") else content
    frame = read(data, name, header=True, inferSchema=True)
    assert (frame.dtypes, rows(frame)) == ([("n", "int"), ("s", "string")], CLEAN)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (
            "a,b\n1,2\n\n3,x\n",
            {"header": True, "schema": "a int, b int"},
            r"in\.csv, line 4, column `b`: 'x' is not INT",
        ),
        ("a,b\n1,2\n", {"schema": "a int, b int"}, "set the option header"),
        ("1,2\n3,4,5\n", {}, "line 2 has 3 cells"),
        ("Report,,\na,b,c\n1,2,3\n", {"header": True}, "skipRows"),
        ("Report\na;b;c\n1;2;3\n4;5;6\n", {"header": True}, "skipRows"),
        ("a,b\né,1\n".encode("cp1252"), {}, "option encoding"),
        ("a,b\n".encode("utf-16"), {"mode": "PERMISSIVE"}, "option encoding"),
        ('1,"cut sho', {}, "line 1 is not closed"),
        ("1\n", {"schema": "a int, b int", "mode": "FAILFAST"}, "MALFORMED_RECORD_IN_PARSING"),
        ("b,a\n1,2\n", {"schema": "a int, b int", "header": True, "enforceSchema": False}, "its header has"),
        ("1\n", {"locale": "de-DE", "inferSchema": True}, "option locale"),
    ],
)
def test_what_is_ambiguous_is_named(read, content, options, message):
    with pytest.raises(PySparkException, match=message):
        read(content, **options).collect()


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ('"x""y,z",k\n', {"escape": "\\"}, [('"x""y', 'z"', "k")]),
        ('a, "b,c"\n', {}, [("a", ' "b', 'c"')]),
        (' a , "b " ,  \n', {"ignoreLeadingWhiteSpace": True, "ignoreTrailingWhiteSpace": True}, [("a", "b ", None)]),
        ('a,"",,NA\n', {"nullValue": "NA"}, [("a", "", None, None)]),
        ('a,"",\n', {"emptyValue": "E"}, [("a", "E", None)]),
        ("#x\n1,2 #y\n3\n", {"comment": "#"}, [("1", "2 #y"), ("3", None)]),
        ("a||b;c||d;", {"sep": "||", "lineSep": ";"}, [("a", "b"), ("c", "d")]),
        ('"a,b"\n', {"quote": ""}, [('"a', 'b"')]),
        ('1,"a\nb"\n', {"multiLine": False}, [("1", "a"), ('b"', None)]),
        ("a;b\n", {}, [("a;b",)]),
        ("é,b\n".encode("utf-16"), {"encoding": "UTF-16"}, [("é", "b")]),
        ("02/01/2020\n", {"schema": "d date", "dateFormat": "dd/MM/yyyy"}, [(dt.date(2020, 1, 2),)]),
        ("1,2\nx,2\n3\n4,5,6\n", {"schema": "a int, b int", "mode": "DROPMALFORMED"}, [(1, 2)]),
        ("x,2\n3\n4,5,6\n", {"schema": "a int, b int", "mode": "PERMISSIVE"}, [(None, 2), (3, None), (4, 5)]),
        ("1,2\nx,2\n", {"schema": "a int, _corrupt_record string, b int"}, [(1, None, 2), (None, "x,2", 2)]),
    ],
)
def test_options_mean_what_they_mean_in_spark(read, content, options, expected):
    assert rows(read(content, **options)) == expected


def test_inference_sees_the_last_row(read):
    frame = read("1,1,1,2020-01-01,,1\n" * 5000 + "3000000000,1.5,x,2020-01-01 01:00,true,007\n", inferSchema=True)
    assert [kind for _, kind in frame.dtypes] == ["bigint", "double", "string", "timestamp", "boolean", "int"]
    assert frame.tail(1) == [(3_000_000_000, 1.5, "x", dt.datetime(2020, 1, 1, 1), True, 7)]


def test_files_of_one_folder_may_differ(spark, tmp_path):
    for name, text in enumerate(['n,s\n1,"a""b"\n', 'n,s\r\n2,"a\\"b"\r\n', "n,s\n3\n", "n,s\n", ""]):
        (tmp_path / str(name)).write_bytes(text.encode())
    frame = spark.read.csv(tmp_path, header=True, inferSchema=True).select("*", "_metadata.file_name")
    assert sorted(rows(frame)) == [(1, 'a"b', "0"), (2, 'a"b', "1"), (3, None, "2")]


def test_names(read, spark):
    assert read("a,A,,b\n", header=True).columns == ["a0", "A1", "_c2", "b"]
    assert rows(spark.read.csv(spark.sparkContext.parallelize(["n", "1"]), header=True, inferSchema=True)) == [(1,)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"header": True}, '"a,",b,c,d,e\n"#",a\\b,"\\\\\\"","",\n'),
        ({"escape": '"', "nullValue": "NA", "sep": ";"}, '"#";a\\b;"\\""";"";NA\n'),
        ({"quoteAll": True, "lineSep": "\r\n"}, '"#","a\\\\b","\\\\\\"","",""\r\n'),
    ],
)
def test_writing(spark, tmp_path, options, expected):
    frame = spark.createDataFrame([("#", "a\\b", '\\"', "", None)], "`a,` string, b string, c string, d string, e int")
    frame.write.csv(tmp_path / "t", **options)
    assert [file.read_bytes().decode() for file in (tmp_path / "t").glob("part-*")] == [expected]


@pytest.mark.parametrize("seed", range(8))
def test_random_text_survives(spark, read, tmp_path, seed):
    draw = random.Random(seed)
    alphabet = [*draw.sample(['"', "\\", "\n", " ", "#", "é", "\t"], 4), "a", ","]
    data = [(n, *("".join(draw.choices(alphabet, k=draw.randint(1, 5))) for _ in "ab")) for n in range(150)]
    schema = "n int, a string, b string"
    spark.createDataFrame(data, schema).write.csv(tmp_path / "t")
    assert rows(spark.read.csv(tmp_path / "t", schema)) == data
    assert rows(read(saved(data, lineterminator="\n"), schema=schema)) == data


@pytest.mark.parametrize("kind", ["DECIMAL(11, 11)", "DECIMAL(18, 11)", "DECIMAL(38, 11)"])
def test_tiny_decimals_have_exponents_and_survive(spark, tmp_path, kind):
    texts = ["0E-11", "-1.2300E-7", "9E-11", "0.00000100000"]
    expected = [(Decimal(text),) for text in texts]
    spark.createDataFrame(expected, f"d {kind}").write.csv(tmp_path / "out")
    assert [row.value for row in spark.read.text(tmp_path / "out").collect()] == texts
    assert spark.read.csv(tmp_path / "out", schema=f"d {kind}").collect() == expected


def test_a_header_of_two_rows_is_refused(spark, tmp_path):
    (tmp_path / "in.csv").write_text("Who,,How much,\nid,name,price,tax\n1,a,2.5,0\n")
    with pytest.raises(PySparkException, match="skipRows"):
        spark.read.csv(tmp_path / "in.csv", header=True)
    assert spark.read.option("skipRows", 1).csv(tmp_path / "in.csv", header=True).columns == [
        "id",
        "name",
        "price",
        "tax",
    ]

import datetime as dt
import gzip
import json
import random
from decimal import Decimal

import pytest
from frames import values

from pyrite.errors import AnalysisException, PySparkException
from pyrite.sql import Row

RECORDS = [{"id": 1, "name": "Zoë", "tags": ["a"]}, {"id": 2, "name": "x\ny", "tags": []}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


@pytest.fixture
def read(spark, tmp_path):
    def read(content, schema=None, name="data.json", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return spark.read.options(**options).json(str(path), schema)

    return read


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (LINES.rstrip(), {}),
        (LINES.replace("\n", "\r\n"), {}),
        (LINES.replace("\n", "\r"), {}),
        (LINES.replace("\n", "\n\n  \n"), {}),
        (LINES.replace("\n", ",\n"), {}),
        ("".join("\ufeff" + line for line in LINES.splitlines(True)), {}),
        (LINES.encode("utf-16"), {}),
        (LINES.encode("cp1252"), {"encoding": "windows-1252"}),
        (LINES.replace("\n", "|"), {"lineSep": "|"}),
        (gzip.compress(LINES.encode(), mtime=0), {"name": "data.json.gz"}),
        ("\n".join(map(repr, RECORDS)), {}),
        (json.dumps(RECORDS), {}),
        (json.dumps(RECORDS, indent=2), {"multiLine": True}),
        (json.dumps(RECORDS, indent=2), {"multiLine": True, "mode": "DROPMALFORMED"}),
    ],
)
def test_files_as_people_save_them(read, content, options):
    frame = read(content, **options)
    assert [row.asDict() for row in frame.collect()] == RECORDS
    assert frame.count() == 2


@pytest.mark.parametrize(
    ("content", "schema", "options", "message"),
    [
        ('{"a": 1}\n\n{"a": "x"}', "a int", {}, r'data.json, line 3: in the column `a`, the value "x" does not fit'),
        ('{"s": {"a": 1}}\n{"s": {"a": 1.5}}', "s struct<a: int>", {}, r"line 2: in the column `s.a`, the value 1.5"),
        ('[\n{"a": 1},\n{"b": 0,\n"a": []}]', "a int", {"multiLine": True}, r"line 4: in the column `a`"),
        ('{"a": 1}\n{"a": 2', "a int", {}, "line 2: the text is not valid JSON"),
        ('{"a": 1}\nx', None, {"mode": "FAILFAST"}, "line 2: the text is not valid JSON"),
        ('{"a": 1}{"a": 2}', None, {}, "line 1: more records follow"),
        (LINES, None, {"multiLine": True}, "more records follow the first. Leave the option multiLine off"),
        (json.dumps(RECORDS[0] | {"tags": 1}, indent=2), None, {}, "set the option multiLine"),
        (LINES.encode("cp1252"), None, {}, "Set the option encoding"),
        (gzip.compress(LINES.encode(), mtime=0)[:-12], None, {"name": "cut.json.gz"}, "cut.json.gz"),
        ('{"a":' * 50000 + "1" + "}" * 50000, None, {"mode": "FAILFAST"}, "nested more than"),
        ('{"a":' * 70 + "1" + "}" * 70, None, {}, "may nest 50 levels"),
    ],
    ids=range(12),
)
def test_what_would_be_lost_is_named(read, content, schema, options, message):
    with pytest.raises(PySparkException, match=message):
        read(content, schema, **options).collect()


def test_modes_and_the_corrupt_record(read):
    content = '{"a": 1, "b": 1}\n{"a": "x", "b": 2}\nbad\n[{"a": 3}, {"a": 4}]\n'
    good = [(1, 1), (3, None), (4, None)]
    assert values(read(content, "a int, b int", mode="PERMISSIVE")) == [good[0], (None, 2), (None, None), *good[1:]]
    assert values(read(content, "a int, b int", mode="DROPMALFORMED")) == good
    frame = read(content, "a int, raw string", columnNameOfCorruptRecord="raw")
    assert values(frame) == [(1, None), (None, '{"a": "x", "b": 2}'), (None, "bad"), (3, None), (4, None)]
    with pytest.raises(AnalysisException, match="Cache the DataFrame"):
        frame.select("raw").collect()
    assert frame.cache().where("raw IS NOT NULL").count() == 2
    frame.unpersist()


def test_inference_sees_every_row(read):
    rows = ['{"n": 1, "s": "", "e": {}}'] * 30000 + ['{"n": 0.5, "s": 7, "late": [{"k": 99999999999999999999}]}']
    frame = read("\n".join(rows))
    assert frame.schema.simpleString() == "struct<late:array<struct<k:decimal(20,0)>>,n:double,s:bigint>"
    assert values(frame)[-2:] == [(None, 1.0, None), ([Row(k=Decimal(10**20 - 1))], 0.5, 7)]


def test_a_string_column_keeps_values_as_written(read):
    written = ['{"k": [1, "a, b"]}', '{"k":1}', '{ "k":1.50 }', "1.50", "1e3", "[]", "true"]
    content = "".join(f'{{"v": {text}}}\n{{"v":{text}}}\n' for text in written)
    assert values(read(content, "v string")) == [(text,) for text in written for _ in range(2)]


def test_inference_is_the_same_with_a_tail_on_each_line(read):
    """DuckDB outlines the plain lines, and Python those with a tail."""
    draw = random.Random(3)
    choices = [None, 1, -1, 2**63, 0.5, "", "x", "{}", True, [], [1, None], [1, 0.5], [1, "x"], [""], {}, {"k": 1}]
    choices += [[{}], [{"k": ""}, {"j": 2}], {"k": {}}, {"": 1}]
    columns = {f"c{n}": draw.sample(choices, 2) for n in range(150)}
    lines = [json.dumps({name: value}) for name, pair in columns.items() for value in pair]
    assert read("\n".join(lines)).schema == read(" tail\n".join([*lines, ""])).schema


def test_a_write_reads_back(spark, tmp_path):
    schema = "i int, s string, d date, t timestamp, n decimal(20, 8), b binary, m map<string, array<double>>"
    row = (
        1,
        'a"\n\0é',
        dt.date(2024, 2, 29),
        dt.datetime(2024, 1, 2, 3, 4, 5),
        Decimal("1E-8"),
        b"\xff",
        {"k": [1e30]},
    )
    frame = spark.createDataFrame([row, (None,) * 7], schema)
    frame.write.json(str(tmp_path / "out"), compression="gzip")
    assert spark.read.json(str(tmp_path / "out"), schema).collect() == frame.collect()


def test_documents_in_an_rdd(spark):
    frame = spark.read.json(spark.sparkContext.parallelize(['{"a":\n1}', '{"b": "x"}']))
    assert values(frame) == [(1, None), (None, "x")]


@pytest.mark.parametrize("schema", [None, "i int, s string, o struct<xs: array<smallint>>, d date", "f double, z int"])
def test_rows_unlike_the_first_of_a_large_file_are_read_as_on_their_own(read, schema):
    usual = '{"i": 1, "s": "a", "o": {"xs": [1, 2], "ys": [{"k": true}]}, "d": "2024-01-02", "f": 0.5}\n'
    changes = [
        ('"i": 1', '"i": 2147483648'),
        ('"i": 1', '"i": 1.5'),
        ('"i": 1', '"i": "1"'),
        ('"i": 1', '"i": 1, "i": 2'),
        ('"i": 1, ', ""),
        ('"i": 1, ', '"i": 1 '),
        ('"a"', '"\\"}\\u00e9"'),
        ('"a"', "null"),
        ('"a"', "1.50"),
        ("[1, 2]", "[40000, null]"),
        ("[1, 2]", "[1, 2,]"),
        ("[1, 2]", "[9223372036854775808]"),
        ("true", "nan"),
        ("0.5", "1e999"),
        ("0.5", "123456789012345678901234567890"),
        ("0.5", "9007199254740993"),
        ("2024-01-02", "x"),
        ('"d"', '"z": 3, "d"'),
    ]
    unusual = "".join(usual.replace(old, new) for old, new in changes)
    small = read(usual + unusual, schema, "small.json", mode="PERMISSIVE")
    large = read(usual * 4000 + unusual, schema, "large.json", mode="PERMISSIVE")
    assert large.schema == small.schema
    assert large.collect()[3999:] == small.collect()


@pytest.mark.parametrize("depth", [4, 16])
def test_deeply_nested_records(read, depth):
    text = '{"a": {"b": [' * depth + "1" + "]}}" * depth
    assert read(text).first().asDict(recursive=True) == json.loads(text)

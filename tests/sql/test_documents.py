import datetime as dt
import json
import random
from decimal import Decimal

import pytest

from pyrite.errors import PySparkException
from pyrite.sql import Row
from pyrite.sql import functions as F
from pyrite.sql.types import VariantVal

SCHEMA = "i int, d double, s string, o struct<b: boolean, xs: array<bigint>>, m map<string, string>, n decimal(9, 2)"
SCALARS = [None, True, 0, -7, 2**31, 1.5, 1e21, 1e-5, "", "é\n'", "12", "a, ]"]


def random_value(draw, depth=0):
    keys = ["i", "d", "s", "o", "m", "n", "b", "xs"]
    if depth == 0 or (depth < 3 and draw.random() < 0.25):
        return {key: random_value(draw, depth + 1) for key in draw.sample(keys, draw.randrange(4))}
    if depth < 3 and draw.random() < 0.2:
        return [random_value(draw, depth + 1) for _ in range(draw.randrange(3))]
    return draw.choice(SCALARS)


def random_documents(seed):
    draw = random.Random(seed)
    return [json.dumps(random_value(draw), separators=draw.choice([None, (",", ":")])) for _ in range(600)]


@pytest.mark.parametrize(
    "expression",
    [
        f"from_json(text, '{SCHEMA}')",
        "from_json(text, 'map<string, array<string>>')",
        "get_json_object(text, '$.o.xs')",
        "get_json_object(text, '$.s[0]')",
        "json_object_keys(text)",
    ],
)
def test_what_follows_a_document_changes_nothing(spark, expression):
    """DuckDB reads the plain documents, and Python those with a tail."""
    documents = random_documents(1)
    frame = spark.createDataFrame([(text + tail,) for tail in ("", " tail") for text in documents], "text string")
    results = frame.selectExpr(expression).collect()
    assert results[: len(documents)] == results[len(documents) :]
    assert len(set(map(repr, results))) > 3


def test_a_variant_keeps_any_document(spark):
    documents = random_documents(2)
    frame = spark.createDataFrame([(text,) for text in documents], "text string")
    rows = frame.select(F.parse_json("text"), F.to_json(F.parse_json("text"))).collect()
    assert [json.loads(variant.toJson()) for variant, _ in rows] == list(map(json.loads, documents))
    assert [json.loads(text) for _, text in rows] == list(map(json.loads, documents))


def test_variants_pass_to_and_from_python(spark):
    frame = spark.createDataFrame([(VariantVal.parseJson('{"n": 1.50, "xs": [1e3, "é"]}'),), (None,)], ["v"])
    assert frame.dtypes == [("v", "variant")]
    assert frame.first().v.toPython() == {"n": Decimal("1.50"), "xs": [1000.0, "é"]}
    assert frame.select(F.variant_get("v", "$.xs[0]", "int").alias("x")).collect() == [Row(x=1000), Row(x=None)]
    dated = spark.sql("SELECT CAST(DATE '2024-01-02' AS variant)").first()[0]
    assert dated.toPython() == dt.date(2024, 1, 2)


@pytest.mark.parametrize(
    "expression",
    [
        """from_json('{"a": "x"}', 'a int', map('mode', 'FAILFAST'))""",
        "from_xml('<r><a>x</a></r>', 'a int', map('mode', 'FAILFAST'))",
        "parse_json('{')",
        "parse_json(repeat('[', 100000) || repeat(']', 100000))",
    ],
)
def test_bad_documents_raise_on_request(spark, expression):
    with pytest.raises(PySparkException) as error:
        spark.sql(f"SELECT {expression}").collect()
    assert error.value.getCondition().startswith("MALFORMED_RECORD_IN_PARSING")


def test_an_entity_is_never_resolved(spark, tmp_path):
    secret = tmp_path / "secret.txt"
    secret.write_text("hidden")
    document = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{secret.as_uri()}">]><a><b>&e;</b></a>'
    frame = spark.createDataFrame([(document,)], "x string")
    assert frame.select(F.from_xml("x", "b string")).first()[0] == Row(b=None)
    with pytest.raises(PySparkException, match="undefined entity"):
        frame.select(F.xpath_string("x", F.lit("a/b"))).collect()


def test_rows_as_json(spark):
    frame = spark.createDataFrame([(1, "é", None)], "`a.b` int, s string, n int")
    assert frame.toJSON().collect() == ['{"a.b":1,"s":"é"}']


@pytest.mark.parametrize(
    "odd",
    [
        ["<other><a>1</a></other>", None, '<?xml version="1.0"?>\n<r><a>2</a></r> ', "<r/>", "<r>text</r>"],
        ["", "plain", "<!-- c --><r><a>3</a></r>", "<r><a>4</a></r>tail"],
        ["<r><a>x</a><b>kept</b></r>"],
        ["<r><a>1</a></r><r><a>2</a></r>"],
        ["<r><a>1</a>", "<a>2</a></r>"],
        ["<r><a>1</a></r", "><r><a>2</a></r>"],
        ["<r><b>]]></b></r>"],
        ["<r><b>\uffff</b></r>"],
        ["<r><b><![CDATA[<]]></b></r>"],
    ],
)
def test_from_xml_reads_a_document_among_many_as_it_does_alone(spark, odd):
    def parsed(texts):
        frame = spark.createDataFrame([(text,) for text in texts], "x string")
        return [row[0] for row in frame.select(F.from_xml("x", "_id INT, a INT, b STRING, c ARRAY<DOUBLE>")).collect()]

    usual = [f'<r id="{n}"><a> {n} </a><b>é &amp; {n}</b><c>{n / 4}</c><c>1</c></r>' for n in range(80)]
    assert parsed(usual + odd) == [(n, n, f"é & {n}", [n / 4, 1.0]) for n in range(80)] + parsed(odd)

"""String functions through the Python API, against plain Python."""

import base64
import hashlib
import hmac
import math
import random
import re
import uuid

import pytest

from pyrite.errors import PySparkNotImplementedError, PySparkValueError, SparkRuntimeException
from pyrite.sql import functions as F


def frame_of(spark, texts):
    return spark.createDataFrame([(text,) for text in texts], "s string")


def random_texts(seed, alphabet, count=60):
    rng = random.Random(seed)
    return ["".join(rng.choices(alphabet, k=rng.randrange(8))) for _ in range(count)]


def random_pattern(rng):
    atoms = ["a", "b", "é", ".", "[ab]", "[^a]", r"\s", r"\w", "(a|bb)", "(?:ab|a)", "(|a)", "(b|)"]
    counts = ["", "", "*", "+", "?", "*?", "+?", "{1,2}"]
    body = "".join(rng.choice(atoms) + rng.choice(counts) for _ in range(rng.randint(1, 3)))
    return rng.choice(["", "", "^", r"\b", "(?m)^", "(?i)"]) + body + rng.choice(["", "", "$", r"\b"])


def test_strings_are_text_or_column_names_as_in_pyspark(spark):
    frame = spark.createDataFrame([("a-b", "a", 2)], "s string, p string, n int")
    columns = [
        (F.concat_ws("p", "s", "p"), "a-bpa"),
        (F.lpad("s", 4, "p"), "pa-b"),
        (F.trim("s", "p"), "-b"),
        (F.locate("p", "s"), 0),
        (F.position("p", "s"), 1),
        (F.instr("s", "b", occurrence=1), 3),
        (F.split("s", "-", "n"), ["a", "b"]),
        (F.repeat("p", "n"), "aa"),
        (F.regexp_replace("s", F.col("p"), "n"), "n-b"),
        (F.regexp_count("s", "p"), 1),
        (F.format_string("%s:%d", "p", "n"), "a:2"),
        (F.mask("s", otherChar=F.lit("*")), "x*x"),
        (F.overlay("s", "p", "n"), "aab"),
        (F.substring_index("s", "-", -1), "b"),
        (F.col("s").ilike("A%"), True),
        (F.decode(F.encode("s", "utf-16"), "utf-16"), "a-b"),
    ]
    assert list(frame.select([column for column, _ in columns]).first()) == [value for _, value in columns]


def test_letter_case_follows_unicode(spark):
    # Later blocks gain letters from one version of Unicode to the next.
    letters = [
        chr(code) for code in [*range(1, 0x180), *range(0x370, 0x590), *range(0x1E00, 0x2000), *range(0xFB00, 0xFB18)]
    ]
    texts = [f"{letter}a A{letter}" for letter in letters]
    rows = frame_of(spark, texts).select(F.upper("s"), F.lower("s"), F.initcap("s")).collect()
    assert rows == [(s.upper(), s.lower(), " ".join(map(str.capitalize, s.split(" ")))) for s in texts]


@pytest.mark.parametrize("seed", range(4))
def test_a_literal_pattern_gives_what_the_same_pattern_in_a_column_gives(spark, seed):
    rng = random.Random(seed)
    frame = frame_of(spark, [*random_texts(seed, "aabbA é\n\r"), None, "a\x1eb"])

    def results(pattern):
        whole = F.lit(0)
        return [
            F.rlike("s", pattern),
            F.regexp_replace("s", pattern, "<$0>"),
            F.regexp_replace("s", pattern, ""),
            F.regexp_extract_all("s", pattern, whole),
            F.regexp_instr("s", pattern),
            F.regexp_count("s", pattern),
            F.call_function("regexp_extract", "s", pattern, whole),
            F.split("s", pattern),
        ]

    for pattern in [random_pattern(rng) for _ in range(8)]:
        expected = frame.select(results(F.lit(pattern))).collect()
        # No text has a z. The prefixes only lead to other engines.
        for prefix in ("", "(?!z)", "(?!z)z??"):
            varying = F.when(F.length("s") >= 0, prefix + pattern)
            assert frame.select(results(varying)).collect() == expected, prefix + pattern


def test_each_row_may_have_its_own_pattern(spark):
    rng = random.Random(0)
    common = [r"(a)(b)?", r"^(a|b)", r"(\w+) (\w+)", r"([(])", r"(a)\1", None]
    texts = random_texts(0, "aab (", 1000)
    rows = [(text, rng.choice(common) if n % 9 else f"(b){{{n + 1}}}|a") for n, text in enumerate(texts)]
    calls = ["regexp_extract(s, p, 1)", "regexp_extract_all(s, p, 1)", "regexp_replace(s, p, '<$1>')", "split(s, p)"]

    def expected(text, pattern):
        groups = [match[1] or "" for match in re.finditer(pattern, text)]
        parts = re.split(pattern, text)[:: re.compile(pattern).groups + 1]
        return [*groups, ""][0], groups, re.sub(pattern, r"<\1>", text), parts

    found = spark.createDataFrame(rows, "s string, p string").selectExpr(*calls).collect()
    assert found == [expected(text, pattern) if pattern else (None,) * 4 for text, pattern in rows]


def test_like_matches_as_its_regular_expression_does(spark):
    rng = random.Random(1)
    meanings = {"a": "a", "é": "é", "%": ".*", "_": ".", r"\%": "%", r"\_": "_", r"\\": r"\\"}
    cases = [(text[:3], rng.choices(list(meanings), k=rng.randrange(4))) for text in random_texts(1, "aé%_\\\n", 2000)]
    frame = spark.createDataFrame([(text, "".join(parts)) for text, parts in cases], "s string, p string")
    expected = [re.fullmatch("".join(map(meanings.get, parts)), text, re.DOTALL) is not None for text, parts in cases]
    assert [row[0] for row in frame.select(F.like("s", "p")).collect()] == expected


def test_format_number_rounds_as_python_does(spark):
    rng = random.Random(2)
    values = [round(rng.uniform(-1, 1) * 10 ** rng.randrange(10), rng.randrange(5)) for _ in range(2000)]
    frame = spark.createDataFrame([(value,) for value in values], "x double")
    assert [row[0] for row in frame.select(F.format_number("x", 2)).collect()] == [f"{x:,.2f}" for x in values]


@pytest.mark.parametrize("text", ["'", "\\", "{0}", "'); SELECT 1; --", "\x01x\x02", "%s%"])
def test_literal_arguments_stay_text(spark, text):
    row = frame_of(spark, [f"a{text}b"]).select(
        F.split("s", rf"\Q{text}\E"),
        F.regexp_replace("s", "^a", text.replace("\\", "\\\\")),
        F.format_string(text.replace("%", "%%") + "%s", F.lit("")),
        F.substring_index("s", text, 1),
    )
    assert row.first() == (["a", "b"], f"{text}{text}b", text, "a")


def test_digests_and_encodings_of_any_text(spark):
    texts = random_texts(3, "a é😀+%\0\n~*")
    round_trips = [F.url_decode(F.url_encode("s")), F.unbase64(F.base64(F.repeat("s", 20))).cast("string")]
    rows = frame_of(spark, texts).select(F.sha2("s", 256), *round_trips).collect()
    assert rows == [(hashlib.sha256(text.encode()).hexdigest(), text, text * 20) for text in texts]


def test_uuids_are_distinct_and_stay_the_same_for_a_frame(spark):
    frame = spark.range(0, 3000, 1, 3).select(F.uuid(), F.uuid())
    rows = frame.collect()
    values = [value for row in rows for value in row]
    assert len(set(values)) == 6000
    assert all(str(uuid.UUID(value, version=4)) == value for value in values)
    assert frame.collect() == rows


def test_equal_rows_are_encrypted_with_different_vectors(spark):
    frame = spark.range(500).select(F.aes_encrypt(F.lit("same"), F.lit("sixteen byte key")))
    assert len(set(frame.collect())) == 500


def test_errors_say_what_is_wrong(spark):
    frame = frame_of(spark, ["it's: bad"])
    with pytest.raises(SparkRuntimeException, match=r"\[USER_RAISED_EXCEPTION\] it's: bad$"):
        frame.select(F.raise_error(F.col("s"))).collect()
    with pytest.raises(SparkRuntimeException, match="nested more than 100 deep"):
        frame.select(F.col("s").rlike("(" * 5000 + ")" * 5000)).collect()
    with pytest.raises(PySparkNotImplementedError, match="%t"):
        frame.select(F.format_string("%tY", F.lit(1))).collect()
    with pytest.raises(PySparkValueError, match="numBits"):
        F.sha2("s", 100)


def test_current_database_follows_use(spark):
    session = spark.newSession()
    session.sql("CREATE DATABASE strings_db")
    try:
        session.sql("USE strings_db")
        assert session.range(1).select(F.current_database()).first()[0] == "strings_db"
    finally:
        session.sql("USE default")
        session.sql("DROP DATABASE strings_db")


def test_a_loop_gives_the_same_once_it_is_compiled(spark, monkeypatch):
    texts = [None, "79927398713", '{"a":1,"a":2}', '{"a":{"a":1},"b":2}', *random_texts(1, "abhW18٣=é😀")]
    loops = """jaro_winkler_similarity(s, reverse(s)); soundex(s); luhn_check(s); instr(s, 'a', -1, 2)
        to_json(try_parse_json(s)); string(from_base32(lower(to_base32(binary(s))))); to_base32(binary(s))"""
    frame = frame_of(spark, texts).selectExpr(*re.split("[;\n]", loops))
    monkeypatch.setattr("pyrite.native.loops._INTERPRETED_SECONDS", math.inf)
    interpreted = frame.collect()
    assert [row[-2:] for row in interpreted[1:]] == [(s, base64.b32encode(s.encode()).decode()) for s in texts[1:]]
    monkeypatch.setattr("pyrite.native.loops._INTERPRETED_SECONDS", 0)
    assert frame.collect() == interpreted


@pytest.mark.parametrize("name", ["md5", "sha1", "sha256", "sha512"])
def test_hmac_with_keys_of_any_length(spark, name):
    texts, keys = random_texts(2, "a'é\0"), [b"\0k", b"k" * 64, b"k" * 65]
    rows = frame_of(spark, texts).select([F.hmac(F.lit(key), "s", F.lit(name)) for key in keys]).collect()
    assert rows == [tuple(hmac.digest(key, text.encode(), name) for key in keys) for text in texts]


@pytest.mark.parametrize("mode", ["ECB", "CBC", "GCM"])
def test_a_damaged_value_does_not_affect_the_next(spark, mode):
    texts = [text * 3 for text in random_texts(3, "ab")]
    secret = f"aes_encrypt(s, repeat(length(s) % 2, 16), '{mode}')"
    damaged = f"if(length(s) = 6, substr({secret}, 2), {secret})"
    frame = frame_of(spark, texts).selectExpr(
        f"string(try_aes_decrypt({damaged}, repeat(length(s) % 2, 16), '{mode}'))"
    )
    assert frame.collect() == [(None if len(text) == 6 else text,) for text in texts]

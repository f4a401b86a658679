"""Large inputs take other readers than small ones. They must give the same rows and the same errors."""

import json
import random

from pyrite.errors import PySparkException
from pyrite.storage.formats.csv import cells
from pyrite.storage.formats.json import format as json_format


def outcome(read):
    try:
        frame = read()
        return frame.schema, repr(frame.select("*", "_metadata.file_name").collect()), frame.count()
    except PySparkException as error:
        return str(error)


CELLS = {
    "int": ["1", "-20", "007", ""],
    "double": ["1.5", "-.5", "3.", "12"],
    "decimal(5,2)": ["1.5", "-999.99", "12"],
    "date": ["2020-02-29", "1999-12-31", ""],
    "string": ["a", '"b,c"', '"d""e"', "é", '""', " "],
}
ODD_CELLS = (
    '0x1F|+5| 5|5 |1e3|inf|1.005|1000.0|3000000000|2021-02-29|2020-1-1|0000-01-01|-|.|"x"y|x"y|"a\nb"|"\\""|a,b|\r'
)


def test_csv(spark, tmp_path, monkeypatch):
    rng = random.Random(0)
    schema = ", ".join(f"c{n} {kind}" for n, kind in enumerate(CELLS))
    for trial, odd in enumerate([str(2**128 + 1), "1", *ODD_CELLS.split("|")]):
        for name in "ab":
            rows = [[rng.choice(choices) for choices in CELLS.values()] for _ in range(120)]
            if name == "b":
                rows[-2][rng.randrange(4) if trial % 2 else 2] = odd
            text = rng.choice(["\n", "\r\n"]).join(map(",".join, [list("vwxyz"), *rows]))
            (tmp_path / f"{name}.csv").write_bytes(text.encode())
        options = [{"schema": schema, "mode": "PERMISSIVE"}, {"inferSchema": True}, {"schema": schema}][trial % 3]
        outcomes = []
        for threshold in (0, 1 << 40):
            monkeypatch.setattr(cells, "_PARSE_ONCE_FROM_BYTES", threshold)
            outcomes.append(outcome(lambda: spark.read.csv(tmp_path, header=True, **options)))  # noqa: B023
        assert outcomes[0] == outcomes[1], odd


ODD_VALUES = [
    *["1.0", "-0", "01", "1e400", "9223372036854775808", "0.125", '"1"', '""', "NaN", "[1,]", "{}", '"2021-02-29"'],
    *['"\\ud83d"', '"\\ud83d\\ude00\\u0000"', '1, "n": 2', '1, "N": 2', '"2020-01-01T01:02:03.5+02:00"', "null"],
]


def test_json(spark, tmp_path, monkeypatch):
    rng = random.Random(0)
    schema = "n int, file_index string, x double, p decimal(20,2), d date, t timestamp, o struct<v: array<long>>"
    monkeypatch.setattr(json_format, "_TEMPLATE_BYTES", 0)

    def fields():
        number = rng.randrange(10**15)
        values = {"n": 5, "file_index": 'é"', "x": rng.random() * 10 ** rng.randint(-9, 9), "d": "2020-02-29"}
        values |= {"t": "2020-01-01 01:02:03", "o": {"v": [1, None]}}
        texts = {key: json.dumps(value) for key, value in values.items()} | {"p": f"{number // 100}.{number % 100:02}"}
        return {key: text for key, text in texts.items() if rng.random() < 0.9}

    for trial, odd in enumerate(ODD_VALUES):
        for name in "ab":
            records = [fields() for _ in range(40)]
            if name == "b":
                records[-1][rng.choice(list(records[-1]))] = odd
            lines = ["{" + ", ".join(f'"{key}": {text}' for key, text in record.items()) + "}" for record in records]
            (tmp_path / f"{name}.json").write_text("\ufeff" * (trial % 4 == 0) + "\r\n".join(lines))
        options = {"schema": schema if trial % 3 else None, "mode": "PERMISSIVE"}
        with monkeypatch.context() as patch:
            patch.setattr(json_format.Uniform, "check", lambda *_: None)
            expected = outcome(lambda: spark.read.json(tmp_path, **options))  # noqa: B023
        assert outcome(lambda: spark.read.json(tmp_path, **options)) == expected, odd  # noqa: B023


def test_json_with_many_fields(spark, tmp_path, monkeypatch):
    rng = random.Random(0)
    schema = "n int, s string, x double, b boolean, o struct<v: array<long>>"
    usual = {"n": "5", "s": '"é"', "x": "0.1", "b": "true", "o": '{"v": [1, null]}', "unread": "[{}]"}
    lines = ["", "[]", "null", '[{"n": 1}, {"n": 2}]', '{"n": 1} {"n": 2}', '{"s": "a}\n{"}', "{'n': 1}", ' {"n": 1} ']
    lines += [f'{{"{key}": {odd}}}' for key in usual for odd in [*ODD_VALUES, "Inf", '"\\udc00"', "3000000000"]]

    def outcomes(lines, **options):
        (tmp_path / "a.json").write_text("\n".join(lines))
        for few in (0, 100):
            monkeypatch.setattr(json_format, "_FEW_LEAVES", few)
            yield outcome(lambda: spark.read.json(tmp_path, schema, **options))

    def records(count):
        members = ([f'"{key}": {text}' for key, text in usual.items() if rng.random() < 0.8] for _ in range(count))
        return ["{" + ", ".join(some) + "}" for some in members]

    mixed = [line for odd in lines for line in (*records(16), odd)]
    for options in ({"mode": "PERMISSIVE"}, {"mode": "DROPMALFORMED"}, {}):
        wide, narrow = outcomes(mixed, **options)
        assert wide == narrow

"""The table that the calls read. Most columns have 2% NULLs, and a tenth of the sentences are not ASCII."""

from __future__ import annotations

import random
import re
from pathlib import Path

ROWS = {"all": 1_000_000, "tenth": 100_000, "sample": 20_000}
FILES = 4
_WORDS = 20_000

# `$N` is a random whole number from 0, and `$W` a random word. `$Nk` and `$Wk` differ for each element `k`.
_COLUMNS = {
    "b": "$N % 2 = 0",
    "y": "($N % 200 - 100)::TINYINT",
    "h": "($N % 60000 - 30000)::SMALLINT",
    "i": "($N % 2000000 - 1000000)::INT",
    "n": "($N % 10 + 1)::INT",
    "l": "$N % 2000000000000000 - 1000000000000000",
    "f": "($N % 10000000 / 1000)::FLOAT",
    "d": "($N % 2000000000 - 500000000) / 1000",
    "u": "($N % 9007199254740991 + 1) / 9007199254740993",
    "m": "(($N % 100000000 - 10000000)::DECIMAL(12) * 0.01)::DECIMAL(12, 2)",
    "m2": "(($N % 100000 + 1)::DECIMAL(12) * 0.01)::DECIMAL(12, 2)",
    "wide": "concat($N, '.', $N % 10000000000)::DECIMAL(38, 10)",
    "fine": "concat($N % 1000000 + 1, '.', $N)::DECIMAL(38, 18)",
    "s": "array_to_string([$Wk FOR k IN range($N % 6 + 3)], ' ') || if($N % 10 = 0, ' Größe café 東京', '')",
    "w": "$W",
    "w2": "$W",
    "bin": "encode(concat($W, $N, $W))",
    "dt": "DATE '1990-01-01' + ($N % 15000)::INT",
    "dt2": "DATE '1990-01-01' + ($N % 15000)::INT",
    "ts": "make_timestamp(1000000000000000 + $N % 900000000000000)::TIMESTAMPTZ",
    "ts2": "make_timestamp(1000000000000000 + $N % 900000000000000)::TIMESTAMPTZ",
    "ntz": "make_timestamp(1000000000000000 + $N % 900000000000000)",
    "ints": "[($Nk % 50)::INT FOR k IN range($N % 10 + 1)]",
    "ints2": "[if($Nk % 20 = 0, NULL, ($Nk % 50)::INT) FOR k IN range($N % 10)]",
    "words": "[$Wk FOR k IN range($N % 6 + 1)]",
    "nested": "[[k::INT, ($Nk % 100)::INT] FOR k IN range($N % 4)]",
    "pairs": "[{'k': concat('k', k), 'v': ($Nk % 1000)::INT} FOR k IN range($N % 5)]",
    "mp": "map_from_entries([(concat('k', k), ($Nk % 1000)::INT) FOR k IN range($N % 6)])",
    "mp2": "map_from_entries([(concat('j', k), ($Nk % 1000)::INT) FOR k IN range($N % 4)])",
    "st": "{'a': ($N % 100000)::INT, 'b': $W, 'c': $N % 1000000 / 100}",
    "vec": "[($Nk % 2000 / 1000 - 1)::FLOAT FOR k IN range(16)]",
    "vec2": "[($Nk % 2000 / 1000 - 1)::FLOAT FOR k IN range(16)]",
    "int_text": "($N % 2000000 - 1000000)::VARCHAR",
    "number_text": "concat($N % 1000000, '.', $N % 90 + 10)",
    "dirty_text": "if($N % 2 = 0, $W, ($N % 100000)::VARCHAR)",
    "bool_text": "['true', 'false', 'TRUE', 'no'][$N % 4 + 1]",
    "date_text": "(DATE '1990-01-01' + ($N % 15000)::INT)::VARCHAR",
    "ts_text": "make_timestamp((1000000000 + $N % 900000000) * 1000000)::VARCHAR",
    "iso_text": "strftime(make_timestamp((1000000000000 + $N % 900000000000) * 1000), '%Y-%m-%dT%H:%M:%S.%g+02:00')",
    "log_text": "strftime(make_timestamp((1000000000 + $N % 900000000) * 1000000), '%d/%b/%Y:%H:%M:%S -0700')",
    "time_text": "make_time($N % 24, $N % 60, $N % 60)::VARCHAR",
    "span_text": "concat($N % 1000, ' ', make_time($N % 24, $N % 60, $N % 60))",
    "hex_text": "hex($N)",
    "base64_text": "base64(encode(concat($W, $N, $W)))",
    "map_text": "concat('a:', $W, ',b:', $N % 1000, ',c:', $W)",
    "js": """to_json({'id': $N % 1000000, 'name': $W || if($N % 10 = 0, ' café', ''), 'price': $N % 100000 / 100,
        'tags': [$Wk FOR k IN range($N % 4)], 'at': {'city': $W, 'zip': nullif($N % 20, 0)}})::VARCHAR""",
    "js_array": "to_json([$Nk % 1000 FOR k IN range($N % 8)])::VARCHAR",
    "xml": """concat('<r id="', $N % 1000, '"><a>', $N % 30000, '</a><b>', $W, '</b><c>', $N % 1000 / 8, '</c></r>')""",
    "csv": """concat($N % 100000, ',', if($N % 10 = 0, concat('"', $W, ', ', $W, '"'), $W), ',', $N % 100000 / 100)""",
    "url": """concat('https://www.', $W, '.example/', $W, '/', $N % 10000,
        '?q=', $W, '%20', $W, '&page=', $N % 50, '#top')""",
    "regex": r"['[aeiou]{2}', '(\w+) (\w+)', '^(s|t)', '(a.)e', '(\w)$'][$N % 5 + 1]",
    "wildcard": "['%an%', 's%', '%e', '_a%', '%t_ %'][$N % 5 + 1]",
    "layout": "['yyyy-MM-dd', 'dd MMM yyyy HH:mm', 'EEE, d/M/yy'][$N % 3 + 1]",
    "zone": "['UTC', 'America/New_York', 'Europe/Berlin', 'Asia/Kolkata', '+03:00'][$N % 5 + 1]",
    "unit": "['year', 'month', 'week', 'quarter'][$N % 4 + 1]",
    "path": "['$.id', '$.name', '$.at.city', '$.tags[0]'][$N % 4 + 1]",
}

CACHED = {
    "v": "parse_json(js)",
    "v_number": "parse_json(number_text)",
    "span": "make_dt_interval(n, y, h, m2)",
    "months": "make_ym_interval(n, y)",
    "tm": "to_time(time_text)",
}
"""Columns of the types that not all engines read from Parquet. Each is computed and cached before it is needed."""


def make(folder: Path) -> None:
    """Write a folder of Parquet files for each size. The smaller tables are the first rows of the largest."""
    import duckdb

    if (folder / "sample" / f"{FILES - 1}.parquet").exists():
        return
    columns = ", ".join(f"{_drawn(name, sql)} AS {name}" for name, sql in _COLUMNS.items())
    with duckdb.connect() as connection:
        connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        connection.execute("SET VARIABLE words = ?", [_vocabulary()])
        for size, rows in ROWS.items():
            (folder / size).mkdir(parents=True, exist_ok=True)
            for part in range(FILES):
                ids = f"range({rows // FILES * part}, {rows // FILES * (part + 1)}) t(id)"
                table = f"SELECT id, (hash(id) % 1000)::INT AS g, {columns} FROM {ids}"
                connection.execute(f"COPY ({table}) TO '{folder / size}/{part}.parquet' (ROW_GROUP_SIZE 63488)")


def _drawn(name: str, template: str) -> str:
    def draw(found: re.Match[str]) -> str:
        position = ", k" if found[2] else ""
        number = f"(hash(concat_ws(' ', '{name}', id, {found.start()}{position})) >> 1)::BIGINT"
        return number if found[1] == "N" else f"getvariable('words')[{number} % {_WORDS} + 1]"

    sql = re.sub(r"\$([NW])(k?)", draw, template)
    return f"CASE WHEN hash(concat('{name}', id)) % 50 > 0 THEN {sql} END"


def _vocabulary() -> list[str]:
    draw = random.Random(0)
    syllables = [start + vowel for start in "b c d f g h l m n p r s t v st tr".split() for vowel in "aeiou"]
    words = [
        "".join(draw.choices(syllables, k=draw.randint(1, 4))) + draw.choice(["", *"nrste"]) for _ in range(_WORDS)
    ]
    return [word.title() if draw.random() < 0.2 else word for word in words]

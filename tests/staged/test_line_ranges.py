"""A text file that tasks share gives the rows, types and errors that it gives to one process."""

import random

import pytest
from staging import settings, stages

from pyrite.errors import PySparkException

CUT = {"spark.pyrite.sql.staged.minRangeSize": "1", "spark.sql.files.maxPartitionBytes": "150"}
CELLS = ["1", "", "é", '"a,b"', '"a ""b"""', '""', "\ufeffx", "2.5"]
UNCUT_CELLS = ['"two\nlines"', '"a \\" b"', '5" disk']
LINES = {
    "json": ['{"a": 1}', '{"b": "é", "a": 2.5}', "", '[{"a": 3}, {"a": 4}]', '\ufeff{"a": 5}', '{"c": [1]}'],
    "text": ["", "plain", "\ufeffmarked", "é" * 200],
}


def outcome(read):
    try:
        frame = read()
        return (frame.schema, frame.collect()), stages(frame)
    except PySparkException as error:
        return str(error), []


def compare(spark, read):
    """Returns the outcome, and the number of tasks that read the file."""
    with settings(spark, {"spark.pyrite.sql.staged": "false"}):
        expected, _ = outcome(read)
    with settings(spark, CUT):
        found, ran = outcome(read)
    assert found == expected
    return expected, sum(tasks for tasks, _ in ran)


def write(path, lines, seed):
    start, end, last = [("", "\n", "\n"), ("\ufeff", "\r\n", ""), ("", "\r", "\r\r")][seed % 3]
    path.write_bytes((start + end.join(lines) + last).encode())


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("format", LINES)
def test_lines(spark, tmp_path, format, seed):
    write(tmp_path / "f", random.Random(seed).choices(LINES[format], k=40), seed)
    assert compare(spark, lambda: spark.read.format(format).load(str(tmp_path)))[1] > 2


@pytest.mark.parametrize("seed", range(6))
def test_csv(spark, tmp_path, seed):
    draw = random.Random(seed)
    rows = [f"{n}{'.5' * (n == 39)},{draw.choice(CELLS)},{draw.choice(CELLS)}" for n in range(40)]
    if seed >= 3:
        rows[20] = f"20,{UNCUT_CELLS[seed - 3]},x"
    write(tmp_path / "f", ["n,a,b", *rows], seed)
    _, tasks = compare(spark, lambda: spark.read.csv(str(tmp_path), header=seed != 1, inferSchema=True))
    assert (tasks > 2) == (seed < 3)


@pytest.mark.parametrize(
    ("format", "text", "encoding"),
    [("csv", "\n\nn,a\n" + "1,2\n" * 99, "utf-8"), ("json", '{"n": 1}\n' * 99, "utf-16")],
)
def test_a_start_that_rules_out_cutting(spark, tmp_path, format, text, encoding):
    (tmp_path / "f").write_text(text, encoding)
    (_, rows), _ = compare(spark, lambda: spark.read.load(str(tmp_path), format, header=True))
    assert len(rows) == 99


@pytest.mark.parametrize(
    ("format", "good", "bad"), [("csv", "1,2", "1,x"), ("csv", "1,2", "1,2,3"), ("json", '{"a": 1}', '{"a": "x"}')]
)
def test_an_error_names_the_file_and_its_line(spark, tmp_path, format, good, bad):
    write(tmp_path / "f", [good] * 89 + [bad, good], 1)
    message, _ = compare(spark, lambda: spark.read.load(str(tmp_path), format, "a int, b int", header=True))
    assert f"{tmp_path}/f, line 90" in message


def test_partition_columns_and_metadata(spark, tmp_path):
    (tmp_path / "k=7").mkdir()
    (tmp_path / "k=7/f").write_text("line\n" * 200)
    assert compare(spark, lambda: spark.read.text(str(tmp_path)))[1] > 2
    compare(spark, lambda: spark.read.text(str(tmp_path)).select("k", "_metadata"))

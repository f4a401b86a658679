"""Functions that run in Python, on enough rows for other processes to take over."""

import random
import re

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from servers import is_gone

from pyrite.errors import SparkRuntimeException

REPEAT = r"(\w)\w*\1$"


def pool_processes():
    children = [child for child in psutil.Process().children() if not is_gone(child)]
    return [child for child in children if "kernel_pool" in " ".join(child.cmdline())]


@pytest.fixture
def words(spark, tmp_path):
    """A frame, and how many of its rows match. The pool has started."""
    rng = random.Random(0)
    texts = [f"{rng.getrandbits(64):x}" for _ in range(10_000)]
    table = pa.table({"id": range(80_000), "s": texts * 8})
    pq.write_table(table, tmp_path / "words.parquet", row_group_size=10_000)
    frame = spark.read.parquet(str(tmp_path / "words.parquet"))
    expected = 8 * sum(re.search(REPEAT, text) is not None for text in texts)
    for _ in range(50):
        assert matching(frame) == expected
        if pool_processes():
            return frame, expected
    pytest.skip("DuckDB's threads never ran at once")


def matching(frame):
    return frame.where(frame.s.rlike(REPEAT)).count()


def test_a_killed_process_costs_nothing(words):
    frame, expected = words
    assert [matching(frame) for _ in range(3)] == [expected] * 3
    for process in pool_processes():
        process.kill()
    assert matching(frame) == expected


def test_an_error_keeps_its_class_and_condition(words):
    frame, expected = words
    group = "if(id = 79000, 2, 0)"
    with pytest.raises(SparkRuntimeException) as raised:
        frame.selectExpr(f"max(regexp_extract(s, r'(.)(?!z)', {group}))").collect()
    assert raised.value.getCondition() == "INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX"
    assert matching(frame) == expected

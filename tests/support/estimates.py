"""Checks of one approximate query against the exact one."""

import math

import pytest


def path_of(frame):
    """What `explain` says of how it runs."""
    plan = frame.sparkSession.sql("EXPLAIN SELECT * FROM {frame}", frame=frame).first()[0]
    return plan.partition("== Approximation ==\n")[2].partition("\n")[2]


def check(spark, text, keys=1, error=0.1, path="Estimated"):
    """The groups are the exact query's, each value is within its error of the truth, and that within the bound."""
    exact = spark.sql(text)
    bounded = spark.sql(f"{text} ERROR WITHIN {error * 100:g}% AT CONFIDENCE 99%")
    width = len(exact.columns)
    assert bounded.schema[:width] == exact.schema
    assert bounded.columns[width:] == [f"{name}_error" for name in exact.columns[keys:]]
    rows = bounded.collect()
    assert path in (report := path_of(bounded)), report
    truth = {repr(row[:keys]): row[keys:] for row in exact.collect()}
    assert sorted(repr(row[:keys]) for row in rows) == sorted(truth)
    for row in rows:
        for true, value, reach in zip(truth[repr(row[:keys])], row[keys:width], row[width:], strict=True):
            if reach == 0:
                assert value == (pytest.approx(true, nan_ok=True) if isinstance(true, float) else true)
            else:
                assert path.startswith("Estimated") and math.isfinite(reach)
                assert float(abs(value - true)) <= reach * (1 + 1e-9)
                assert reach <= error * abs(float(true))
    return rows

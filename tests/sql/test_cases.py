"""Runs the SQL cases, whose answers were recorded from Apache Spark."""

from pathlib import Path

import casefile
import pytest

FOLDER = Path(__file__).with_name("cases")


def all_cases():
    for path in sorted(FOLDER.rglob("*.sql")):
        setup, cases = casefile.read(path)
        for case in cases:
            yield pytest.param(setup, case, id=f"{path.relative_to(FOLDER).with_suffix('')}: {case.title}")


@pytest.mark.parametrize(("setup", "case"), list(all_cases()))
def test_case(spark, setup, case):
    assert case.answer, "the case has no recorded answer"
    for optimizer in ("true", "false"):
        session = spark.newSession()
        session.conf.set("spark.pyrite.sql.optimizer.enabled", optimizer)
        answer = casefile.answer(session, setup, case)
        if case.answer == ["-- error: any"]:
            assert answer[0].startswith("-- error:")
            assert answer[0] not in ("-- error: NOT_IMPLEMENTED", "-- error: UNRESOLVED_ROUTINE")
        else:
            assert answer == case.answer

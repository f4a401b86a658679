"""Each program in `cases` gives what it gave on Spark."""

import ml_cases
import pytest

CASES = [
    pytest.param(path, name, case, id=f"{path.stem}-{name}")
    for path in sorted(ml_cases.FOLDER.glob("*.py"))
    for name, case in ml_cases.cases_in(path).items()
]


@pytest.mark.parametrize(("path", "name", "case"), CASES)
def test_case(spark, path, name, case):
    found = ml_cases.plain(case(spark, ml_cases.Library("pyrite")))
    assert ml_cases.differences(found, ml_cases.answers_of(path)[name], getattr(case, "tolerance", 1e-7))[:10] == []

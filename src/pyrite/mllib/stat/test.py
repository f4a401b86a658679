"""The results of tests of hypotheses."""

from __future__ import annotations

from dataclasses import dataclass

__all__ = ["ChiSqTestResult", "KolmogorovSmirnovTestResult"]


@dataclass(frozen=True)
class TestResult:
    pValue: float
    degreesOfFreedom: int
    statistic: float
    nullHypothesis: str

    def __str__(self) -> str:
        facts = [f"{name} = {value}" for name, value in vars(self).items()]
        return "\n".join([f"{type(self).__name__}:", *facts])


@dataclass(frozen=True)
class ChiSqTestResult(TestResult):
    method: str = "pearson"


class KolmogorovSmirnovTestResult(TestResult):
    pass

"""Each example runs, and prints what plain Python or its made-up data says that it should."""

import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
LINKS = {"home": ["docs", "blog"], "docs": ["home"], "blog": ["home", "docs"], "shop": ["home"]}


def page_ranks():
    ranks = dict.fromkeys(LINKS, 1.0)
    for _ in range(20):
        shares = {page: sum(ranks[other] / len(to) for other, to in LINKS.items() if page in to) for page in LINKS}
        ranks = {page: 0.15 + 0.85 * share for page, share in shares.items()}
    return [(page, round(rank, 2)) for page, rank in sorted(ranks.items())]


def moved_by_ring(ring):
    return sum(900 + n % 90 for n in range(300) if n % 15 // 5 == ring)


EXPECTED = {
    "etl": ["Set aside: ['3,ada,2026-03-02,twelve']", "| UK| 2|90.15|", "| US| 1| 5.00|"],
    "log_mining": [f"Errors: {sum(n % 50 < 1 + n % 3 for n in range(100_000))}"],
    "logistic_regression": ["complaints: 0.8 years: -0.5", "curve: 0.8"],
    "pagerank": [f"RDDs: {page_ranks()} Graph: {page_ranks()}"],
    "sql_ml_graph": [f"|[0, 1, 2, 3, 4] |{moved_by_ring(0)}|", f"|[10, 11, 12, 13, 14]|{moved_by_ring(2)}|"],
    "streaming_dashboard": ["| 09:02|/checkout| 60| 50.0| | 09:00|/checkout| 60| 5.0|"],
}


@pytest.mark.parametrize("name", EXPECTED)
def test_an_example(name, tmp_path):
    command = [sys.executable, "-m", "pyrite", "submit", "--master", "local[2]", EXAMPLES / f"{name}.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=240)
    assert (done.returncode, done.stderr) == (0, "")
    for expected in EXPECTED[name]:
        assert expected in " ".join(done.stdout.split())

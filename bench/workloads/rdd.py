"""Classic RDD programs. Sail has no RDDs."""

from __future__ import annotations

from operator import add
from pathlib import Path
from typing import Any

from bench.workload import Job, Workload


def make_words(data: Path) -> None:
    """20 million words, ten a line, drawn from 50,000 with Zipf's law."""
    import numpy as np

    path = data / "words.txt"
    if path.exists():
        return
    random = np.random.default_rng(0)
    letters = list("abcdefghijklmnopqrstuvwxyz")
    vocabulary = np.array(["".join(random.choice(letters, random.integers(2, 11))) for _ in range(50_000)], object)
    weights = 1 / np.arange(1, len(vocabulary) + 1)
    lines = random.choice(vocabulary, (2_000_000, 10), p=weights / weights.sum())
    path.write_text("".join(" ".join(line) + "\n" for line in lines))


def word_count(spark: Any, data: Path) -> Job:
    def job() -> list[tuple[str, int]]:
        words = spark.sparkContext.textFile(str(data / "words.txt")).flatMap(lambda line: line.split(" "))
        return sorted(words.map(lambda word: (word, 1)).reduceByKey(add).collect())

    return job


WORKLOADS = [Workload("rdd/word count", word_count, make_words, peers=("spark",))]

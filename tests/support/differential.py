"""Runs random queries on Apache Spark and on Pyrite, and prints those on which they differ: `make differential`."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import casefile
import random_queries


def write_cases(path, seed, count):
    cases = (f"-- case: {n}\n{random_queries.query(n)}\n" for n in range(seed, seed + count))
    path.write_text(random_queries.setup(seed) + "\n" + "\n".join(cases))


def compare(path):
    """The number of recorded cases on which Pyrite differs."""
    from pyrite.sql import SparkSession

    spark = SparkSession.builder.getOrCreate()
    setup, cases = casefile.read(path)
    differences = 0
    for case in cases:
        try:
            answer = casefile.answer(spark.newSession(), setup, case)
        except Exception as error:
            answer = [f"crashed: {error!r}"]
        if answer != case.answer:
            differences += 1
            print(f"Query {case.title}:", *case.question, sep="\n")
            print(*(f"  only Spark  {line}" for line in case.answer if line not in answer), sep="\n")
            print(*(f"  only Pyrite {line}" for line in answer if line not in case.answer), sep="\n")
    print(f"{len(cases) - differences} of {len(cases)} queries agree")
    return differences


def main():
    from bench.environments import python_of

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=200)
    args = parser.parse_args()
    os.environ["TZ"] = "UTC"
    time.tzset()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "random.sql")
        write_cases(path, args.seed, args.count)
        subprocess.run([python_of("spark"), casefile.__file__, path], cwd=folder, check=True)
        return int(compare(path) > 0)


if __name__ == "__main__":
    sys.exit(main())

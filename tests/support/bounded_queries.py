"""Seeded queries with a bound on their error, beside their exact answers. `make approx-intervals` runs 1,000."""

import argparse
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

DISTRIBUTIONS = ("uniform", "zipf", "lognormal")
SHOPS = 200
# Answers that come from one sample are not independent, so the samples are drawn anew this often.
QUERIES_PER_DRAW = 10


def facts(distribution, rows, seed):
    """The values have the distribution. So have the sizes of the cities, and some of those have a handful of rows."""
    rng = np.random.default_rng([seed, DISTRIBUTIONS.index(distribution)])

    def values(count):
        if distribution == "uniform":
            return rng.uniform(0, 100, count)
        return rng.zipf(2, count).astype(float) if distribution == "zipf" else rng.lognormal(0, 2, count)

    def categories(count):
        shares = {"uniform": np.ones(count), "zipf": 1 / np.arange(1, count + 1) ** 2}
        shares = shares.get(distribution, rng.lognormal(0, 2, count))
        return rng.choice(count, rows, p=shares / shares.sum())

    city, kind = categories(12), categories(4)
    city[rng.choice(rows, 9, replace=False)] = [100, 101, 101, 102, 102, 102, 102, 102, 102]
    columns = {
        "city": city,
        "kind": pa.array(["a", "b", "c", None]).take(kind),
        "channel": rng.integers(0, 5, rows),
        "shop": categories(SHOPS),
        "basket": np.arange(rows) // 3,
        "share": rng.random(rows),
        "x": values(rows) * (1 + city % 3),
        "y": pa.array(values(rows), mask=rng.random(rows) < 0.2),
    }
    return pa.table(columns)


def register(spark, folder, rows, seed=0, distributions=DISTRIBUTIONS):
    shops, baskets = np.arange(SHOPS), np.arange(0, rows // 3)
    tables = {name: facts(name, rows, seed) for name in distributions}
    tables["shops"] = pa.table({"shop": shops, "region": shops % 3, "rate": 1 + shops % 7 / 10})
    tables["baskets"] = pa.table({"basket": baskets, "paid": baskets % 5 < 2}).filter(baskets % 11 > 0)
    for name, table in tables.items():
        if not (path := Path(folder) / f"{name}.parquet").exists():
            pq.write_table(table, path)
        spark.read.parquet(str(path)).createOrReplaceTempView(name)


class Query(NamedTuple):
    text: str
    keys: int
    error: float
    confidence: float

    @property
    def bounded(self):
        return f"{self.text} ERROR WITHIN {self.error * 100:g}% AT CONFIDENCE {self.confidence * 100:g}%"


def random_query(rng, table):
    keys = rng.choice([[], ["kind"], ["kind"], ["city"], ["city"], ["channel"], ["kind", "channel"]])
    measures = ["x", "x", "y", "x * (1 - share)", "x + y", "CASE WHEN channel < 2 THEN x ELSE 0 END"]
    join = rng.choice([None] * 8 + ["shops", "baskets"])
    if join == "shops":
        table, keys = f"{table} JOIN shops USING (shop)", rng.choice([keys, ["region"]])
        measures.append("x * rate")
    elif join:
        table, keys = f"{table} JOIN baskets USING (basket)", rng.choice([[], ["paid"]])
    forms = ["count(*)", "count({})", *["sum({})", "avg({})"] * 3, "variance({})", "stddev({})", "median({})"]
    forms.append(f"percentile({{}}, {rng.choice([0.1, 0.25, 0.75, 0.9])})")
    aggregates = [f"{rng.choice(forms).format(rng.choice(measures))} AS v{n}" for n in range(rng.randint(1, 3))]
    conditions = [
        *["true"] * 3,
        f"share < {rng.uniform(0.05, 1):.2f}",
        f"channel = {rng.randrange(5)}",
        f"channel <> {rng.randrange(5)} AND share > {rng.uniform(0, 0.5):.2f}",
        f"x > {rng.choice([1, 2, 10])}",
        f"city < {rng.randint(1, 12)}",
    ]
    text = f"SELECT {', '.join(keys + aggregates)} FROM {table} WHERE {rng.choice(conditions)}"
    text += f" GROUP BY {', '.join(keys)}" if keys else ""
    return Query(text, len(keys), rng.choice([0.02, 0.05, 0.05, 0.1, 0.1]), rng.choice([0.9, 0.95, 0.95, 0.99]))


def judge(spark, query):
    """The names of what is true of the query's answer. One value outside its interval counts against it all."""
    truth = {row[: query.keys]: row[query.keys :] for row in spark.sql(query.text).collect()}
    found = {row[: query.keys]: row[query.keys :] for row in spark.sql(query.bounded).collect()}
    is_exact = "\nExact: " in spark.sql(f"EXPLAIN {query.bounded}").first()[0]
    verdicts = {"queries", "exact" if is_exact else "estimated"}
    if truth.keys() != found.keys():
        return verdicts | {"wrong groups"}
    for key, values in truth.items():
        estimates, errors = found[key][: len(values)], found[key][len(values) :]
        for true, value, error in zip(values, estimates, errors, strict=True):
            if true is None or value is None:
                verdicts |= set() if true is value else {"outside the interval", "over the error"}
                continue
            miss = abs(value - true) - 1e-9 * abs(true)  # Sums of doubles differ in their last digits.
            verdicts |= {"outside the interval"} if miss > error else set()
            verdicts |= {"over the error"} if miss > query.error * abs(true) else set()
            verdicts |= {"too wide"} if error > query.error * abs(value) else set()
    return verdicts


def run(spark, seed, count, distributions=DISTRIBUTIONS):
    """Counts of each verdict, for each distribution and for each confidence."""
    tallies = {}
    for number in range(seed, seed + count):
        draw = number // QUERIES_PER_DRAW
        if number == seed or number % QUERIES_PER_DRAW == 0:
            spark.conf.set("spark.pyrite.approx.seed", draw)
            for sample in spark.sql("SHOW SAMPLES").collect():
                spark.sql(f"DROP SAMPLE `{sample.name}`")
        table = distributions[draw % len(distributions)]
        query = random_query(random.Random(number), table)
        verdicts = judge(spark, query)
        if verdicts - {"queries", "exact", "estimated"}:
            print(number, sorted(verdicts - {"queries"}), query.bounded, flush=True)
        for name in ("all", table, f"{query.confidence:.0%} confidence"):
            tallies.setdefault(name, Counter()).update(verdicts)
    return tallies


def main():
    from pyrite.sql import SparkSession

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--rows", type=int, default=2_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        spark = SparkSession.builder.config("spark.sql.warehouse.dir", folder).getOrCreate()
        register(spark, folder, options.rows, options.seed)
        tallies = run(spark, options.seed, options.count)
    names = ["queries", "exact", "estimated", "outside the interval", "over the error", "too wide", "wrong groups"]
    print(" | ".join(["", *names]))
    for group, tally in sorted(tallies.items()):
        print(" | ".join([group, *[str(tally[name]) for name in names]]))
    failed = tallies["all"]["wrong groups"] or tallies["all"]["too wide"]
    for group, tally in tallies.items():
        if group.endswith("confidence"):  # Exact answers always hold, so only estimates are counted.
            allowed = (1 - float(group.partition("%")[0]) / 100) * tally["estimated"]
            failed = failed or max(tally["outside the interval"], tally["over the error"]) > allowed
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()

"""Keep a log's errors in memory, and ask several questions of them. Give it a log, or it makes one up."""

import sys
from operator import add

from pyspark import SparkContext

SOURCES = ["database", "cache", "payments", "search"]


def made_up_line(n):
    level = "ERROR" if n % 50 < 1 + n % 3 else "INFO"
    return f"{n // 5000:02}:{n // 100 % 50:02} {level} {SOURCES[n * n % 7 % 4]} {'timeout' if n % 4 else 'refused'}"


sc = SparkContext(appName="log mining")
lines = sc.textFile(sys.argv[1]) if sys.argv[1:] else sc.range(100_000).map(made_up_line)

# Nothing is read until the first count. After that, the questions are answered from the cache.
errors = lines.filter(lambda line: " ERROR " in line).map(lambda line: line.split()).cache()
print("Errors:", errors.count())
print("Timeouts:", errors.filter(lambda fields: "timeout" in fields).count())

by_source = errors.map(lambda fields: (fields[2], 1)).reduceByKey(add)
for source, count in by_source.top(3, key=lambda pair: pair[1]):
    print(f"{count:>6} from {source}")

"""The program whose start is timed: `first_result ENGINE`."""

import os
import sys

from bench import sessions

spark = sessions.start(sys.argv[1], {})
frame = spark.createDataFrame([("a", 1), ("b", 2), ("a", 3)], ["key", "value"])
print(sorted(tuple(row) for row in frame.groupBy("key").sum("value").collect()), flush=True)
# At once, so that no engine's shutdown is timed.
os._exit(0)

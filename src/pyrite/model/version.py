"""The Spark release whose behaviour Pyrite matches. Libraries branch on it."""

SPARK_VERSION = "4.3.0"

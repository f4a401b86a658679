"""Benchmarks: the same PySpark programs on Pyrite and its peers, in one run."""

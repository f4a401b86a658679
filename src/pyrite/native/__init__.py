"""Spark's values in DuckDB and Arrow: types, literals, casts, kernels, errors and the connection."""

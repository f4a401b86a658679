"""Functions that take pandas or Arrow data, under PySpark's import paths."""

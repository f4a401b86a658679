"""JSON, for the functions and the file format alike.

Ordinary documents are read and written by DuckDB. Any other goes to Python, where Spark's rules are written in full.
"""

"""Databases and tables: what is recorded of them, and their files."""

"""PySpark's import paths for the core classes."""

"""Generates DuckDB SQL from plans."""

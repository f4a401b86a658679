"""Statements about databases and tables. Each becomes a `Command`, which `pyrite.sql.catalog` runs."""

from pyrite.planner.parser.catalog.statements import CatalogParser

"""Rewrites of analysed plans. DuckDB optimises inside a statement; these rules do what it can't see or won't do."""

from pyrite.planner.rules.runner import Rule, optimize

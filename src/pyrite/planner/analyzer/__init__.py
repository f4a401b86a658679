"""Gives queries Spark's meaning: resolves names, derives types and adds casts."""

from pyrite.planner.analyzer.analyzer import Analyzer

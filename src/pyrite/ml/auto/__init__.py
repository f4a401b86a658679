"""Finds a good model for a table: it makes features of the columns, and searches algorithms and their parameters."""

from pyrite.ml.auto.filling import FillingModel
from pyrite.ml.auto.search import Found, classify, regress

__all__ = ["Found", "classify", "regress"]

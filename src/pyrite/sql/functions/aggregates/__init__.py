"""Aggregate and window functions."""

from pyrite.sql.functions.aggregates.common import *
from pyrite.sql.functions.aggregates.ranking import *

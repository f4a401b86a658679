"""PySpark's second import path for the functions."""

from pyrite.sql.functions import *  # noqa: F403
from pyrite.sql.functions import chr, random, uuid  # noqa: F401

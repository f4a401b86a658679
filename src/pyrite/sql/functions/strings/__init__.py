"""Functions on strings and binary values."""

from pyrite.sql.functions.strings.like import *
from pyrite.sql.functions.strings.slicing import *

"""Functions on dates, times and intervals."""

from pyrite.sql.functions.time.arithmetic import *
from pyrite.sql.functions.time.fields import *

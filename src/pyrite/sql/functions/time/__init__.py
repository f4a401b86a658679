"""Functions on dates, times and intervals."""

from pyrite.sql.functions.partitioning import *
from pyrite.sql.functions.time import operators
from pyrite.sql.functions.time.arithmetic import *
from pyrite.sql.functions.time.clock import *
from pyrite.sql.functions.time.current import *
from pyrite.sql.functions.time.epoch import *
from pyrite.sql.functions.time.fields import *
from pyrite.sql.functions.time.making import *
from pyrite.sql.functions.time.text import *
from pyrite.sql.functions.time.truncation import *
from pyrite.sql.functions.time.windows import *
from pyrite.sql.functions.time.zones import *

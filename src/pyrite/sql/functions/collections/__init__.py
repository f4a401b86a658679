"""Functions on arrays, maps and structs, and generators."""

from pyrite.sql.functions.collections.arrays import *
from pyrite.sql.functions.collections.generators import *
from pyrite.sql.functions.collections.higher_order import *
from pyrite.sql.functions.collections.lookup import *
from pyrite.sql.functions.collections.maps import *
from pyrite.sql.functions.collections.sequences import *
from pyrite.sql.functions.collections.sets import *
from pyrite.sql.functions.collections.sorting import *
from pyrite.sql.functions.collections.structs import *
from pyrite.sql.functions.collections.vectors import *

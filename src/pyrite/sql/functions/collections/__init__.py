"""Functions on arrays, maps and structs, and generators."""

from pyrite.sql.functions.collections.generators import *
from pyrite.sql.functions.collections.higher_order import *

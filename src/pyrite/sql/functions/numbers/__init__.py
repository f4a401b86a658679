"""Mathematical, bitwise, hash and random functions."""

from pyrite.sql.functions.numbers.bits import *
from pyrite.sql.functions.numbers.elementary import *
from pyrite.sql.functions.numbers.hashing import *
from pyrite.sql.functions.numbers.operations import *
from pyrite.sql.functions.numbers.randomness import *
from pyrite.sql.functions.numbers.rounding import *

"""Mathematical, bitwise, hash and random functions."""

from pyrite.sql.functions.numbers.math import *

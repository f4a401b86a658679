"""Spark's built-in functions, a module per family. Importing a family registers it for SQL too."""

from pyrite.sql.column import Column
from pyrite.sql.functions.aggregates import *
from pyrite.sql.functions.basics import *
from pyrite.sql.functions.collections import *
from pyrite.sql.functions.delimited import *
from pyrite.sql.functions.documents import *
from pyrite.sql.functions.files import *
from pyrite.sql.functions.misc import *
from pyrite.sql.functions.numbers import *
from pyrite.sql.functions.strings import *
from pyrite.sql.functions.time import *
from pyrite.sql.functions.user_defined import *
